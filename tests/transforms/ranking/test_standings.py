import json

import numpy as np
import pytest
from scipy import stats

from tests.pipeline.views.html.pages import docscore
from tests.transforms.ranking.contests import answers, labels, vendors, write


def by_model(ranking):
    return {standing["model_version"]: standing for standing in ranking["standings"]}


@pytest.mark.parametrize("days", [(None, None, None), (0, 0, 0), (0, 1, 2)])
def test_skipped_and_rejected_documents_count_as_empty(nights, days):
    ranking = vendors(nights, days).json()["ranking"]
    found = [
        (s["model_version"], s["answered"], s["skipped"], s["rejected"], *s["figures"].values())
        for s in ranking["standings"]
    ]
    near = pytest.approx
    assert found == [
        ("steady", 50, 0, 0, near(47.5 / 50), near(190 / 200), near(45 / 50)),
        ("easy", 40, 10, 0, near(0.8), near(160 / 180), near(0.8)),
        ("sloppy", 47, 0, 3, near(32 / 50), near(128 / 194), near(17 / 50)),
    ]
    assert (ranking["documents"], ranking["all_answered"], ranking["left_out"]) == (50, 40, 0)
    assert [s["where_all_answered"] for s in ranking["standings"]] == near([1, 1, 25 / 40])


def test_an_interval_is_the_paired_t_interval_with_one_unseen_document(nights):
    easy = by_model(vendors(nights).json()["ranking"])["easy"]
    for name, differences, prior in (
        ("q", [0] * 40 + [-1] * 5 + [-0.5] * 5, 0.01),
        ("perfect_rate", [0] * 45 + [-1] * 5, 2),
    ):
        margin = stats.t.ppf(0.975, 49) * np.sqrt(stats.sem(differences) ** 2 + prior / 50**2)
        mean = np.mean(differences)
        expected = {"difference": mean, "low": mean - margin, "high": mean + margin}
        assert easy["gaps"][name] == pytest.approx(expected)


def test_weights_decide_the_order_and_the_intervals_match_a_bootstrap(nights):
    ids = np.arange(600)
    weight = np.where(ids < 200, 5.0, 1.0)
    wrong = {"a": (ids < 200) & (ids % 3 == 0), "b": (ids >= 200) & (ids % 4 == 0)}
    answered = {"a": ids >= 0, "b": ids % 50 != 1}
    given = (answers(m, ids[answered[m]].tolist(), wrong=set(ids[wrong[m]])) for m in "ab")
    ranking = write(nights, labels(ids.tolist(), weight.item), *given).json()["ranking"]
    assert list(by_model(ranking)) == ["b", "a"]  # though `b` errs on more documents

    def figures(model, weights):
        right = (2 - wrong[model]) * answered[model]
        return {
            "q": weights @ (right / 2) / weights.sum(-1),
            "f1": weights @ (2 * right) / (weights @ (2 + 2 * answered[model])),
            "perfect_rate": weights @ (right == 2) / weights.sum(-1),
        }

    draws = np.random.default_rng(0).multinomial(600, [1 / 600] * 600, 10_000) * weight
    for name, gap in by_model(ranking)["a"]["gaps"].items():
        assert gap["difference"] == pytest.approx(
            figures("a", weight)[name] - figures("b", weight)[name]
        )
        spread = np.std(figures("a", draws)[name] - figures("b", draws)[name])
        assert gap["high"] - gap["low"] == pytest.approx(2 * 1.96 * spread, rel=0.03)


def test_the_gaps_are_those_of_the_release_gate(nights):
    gaps = by_model(vendors(nights).json()["ranking"])["easy"]["gaps"]
    flags = ["--baseline=steady", "--candidate=easy", "--json"]
    gate = json.loads(docscore("compare", nights.output, *flags, exit_code=3).stdout)["measures"]
    for name in ("q", "f1"):
        assert gaps[name] == pytest.approx({key: gate[name][key] for key in gaps[name]})


@pytest.mark.parametrize("clustered", [False, True])
def test_one_clusters_failure_is_no_clear_gap(nights, tmp_path, clustered):
    truth = [row | {"supplier": f"s{n // 10}"} for n, row in enumerate(labels(range(100)))]
    write(nights, truth, answers("a", range(100)), answers("b", range(100), wrong=range(10)))
    (tmp_path / "units.toml").write_text('cluster_by = "supplier"' * clustered)
    ranking = nights.json(f"--config={tmp_path / 'units.toml'}")["ranking"]
    assert (by_model(ranking)["b"]["gaps"]["q"]["high"] > 0) == clustered


def test_a_label_that_nobody_answered_counts_against_all(nights):
    write(nights, labels(range(50)), answers("a", range(45)), answers("b", range(40)))
    ranking = nights.json()["ranking"]
    assert [s["figures"]["q"] for s in ranking["standings"]] == pytest.approx([0.9, 0.8])


def test_a_model_whose_every_answer_is_rejected_comes_last(nights):
    few = range(6)
    write(nights, labels(few), answers("a", few), answers("b", few, rejected=few))
    last = nights.json()["ranking"]["standings"][-1]
    assert (last["model_version"], last["rejected"], last["figures"]["q"]) == ("b", 6, 0)


def test_a_document_that_is_answered_twice_counts_once_with_its_latest_answer(nights):
    every = range(40)
    again = answers("a", range(10), 1)
    write(nights, labels(every), answers("a", every, 0, wrong=every), again, answers("b", every, 0))
    ranking = nights.json()["ranking"]
    assert (ranking["documents"], by_model(ranking)["a"]["figures"]["q"]) == (40, 25 / 40)


def test_a_dry_run_ranks_alike(nights):
    assert vendors(nights).json("--dry-run")["ranking"] == nights.json()["ranking"]


@pytest.mark.parametrize(("name", "metric"), [("cord", "q"), ("wnut17", "f1")])
def test_public_systems_keep_their_figures(nights, shared_data, name, metric):
    nights.truth = str(shared_data / name / "ground_truth.parquet")
    nights.predicted = str(shared_data / name / "predictions.parquet")
    record = nights.json()
    ranking, models = record["ranking"], sorted(record["models"], key=lambda m: -m[metric])
    assert ranking["metric"] == metric
    assert list(by_model(ranking)) == [model["model_version"] for model in models]
    for standing, model in zip(ranking["standings"], models, strict=True):
        assert standing["figures"] == pytest.approx({n: model[n] for n in standing["figures"]})
