"""The gate's figures and intervals against independent calculations."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy import stats

from benchmarks.gate import store
from docscore import Settings
from docscore.tools.compare.gate import compare
from tests.pipeline.tools.compare.models import make_documents, read

SETTINGS = Settings(slices=("customer", ("customer", "size")))
COUNT = 1500


def rows_of(table, **keys):
    return [row for row in table.to_pylist() if all(row[k] == v for k, v in keys.items())]


def half_width(change):
    return (change.high - change.low) / 2


@pytest.fixture(scope="module")
def models():
    rng = np.random.default_rng(1)
    documents = make_documents(rng, COUNT, customers=3)
    return documents, read(rng, documents, 0.03), read(rng, documents, 0.05)


@pytest.fixture(scope="module")
def weighted(models, tmp_path_factory):
    """The comparison and the tables, with a third of the documents unlabelled."""
    documents, old, new = models
    weight = np.arange(COUNT) % 3
    size = pa.array(np.where(np.bincount(documents.owner) > 14, "long / wide", "short"))
    truth = documents.rows(sample_weight=weight.astype(float)).filter(weight[documents.owner] > 0)
    answers = (
        rows.append_column("size", size.take(documents.owner))
        for rows in (old.rows("old"), new.rows("new", live=False))
    )
    folder = tmp_path_factory.mktemp("weighted")
    tables = store(folder, truth, *answers, settings=SETTINGS)
    return compare(str(folder), "old", "new"), tables


@pytest.mark.parametrize(("side", "model"), [("baseline", "old"), ("candidate", "new")])
def test_every_figure_equals_the_tables(weighted, side, model):
    result, tables = weighted
    found = {(s.slice_name, s.slice_value): s.measures for s in result.slices}
    found["all", "all"] = result.measures
    stored = rows_of(tables["quality"], model_version=model)
    assert len(found) == len(stored) == 10
    for row in stored:
        row["flawed_rate"] = 1 - row["perfect_rate"]
        for name, change in found[row["slice_name"], row["slice_value"]].items():
            assert getattr(change, side) == pytest.approx(row[name]), name
    fields = rows_of(tables["fields"], model_version=model, slice_name="all")
    assert {f.field: getattr(f.f1, side) for f in result.fields} == pytest.approx(
        {row["field"]: row["f1"] for row in fields}
    )


def test_intervals_match_a_bootstrap_over_documents(weighted):
    result, tables = weighted
    draws = np.random.default_rng(0).multinomial(COUNT, np.full(COUNT, 1 / COUNT), 1500)

    def figures(model):
        rows = tables["documents"].filter(pc.equal(tables["documents"]["model_version"], model))
        rows = rows.sort_by("document_id")

        def column(name):
            return rows[name].cast(pa.float64()).fill_null(0).to_numpy()

        weights = draws * column("sample_weight")
        errors = 2 * column("wrong") + column("missing") + column("spurious")
        automated = column("automated")
        silent = weights @ (automated * (1 - column("perfect"))) / (weights @ automated)
        return {
            "flawed_rate": weights @ (1 - column("perfect")) / weights.sum(axis=1),
            "q": weights @ column("q") / weights.sum(axis=1),
            "f1": 1 - weights @ errors / (weights @ (2 * column("correct") + errors)),
            "brier": weights @ column("brier_sum") / (weights @ column("brier_count")),
            "silent_error_rate": silent,
            "safe_automation_rate": draws @ automated / COUNT * (1 - silent),
        }

    old, new = figures("old"), figures("new")
    for name, check in result.measures.items():
        assert half_width(check) == pytest.approx(1.96 * np.std(new[name] - old[name]), rel=0.06)


def test_q_has_the_bounds_of_a_paired_t_test(models, tmp_path):
    documents, old, new = models
    tables = store(tmp_path, documents.rows(), old.rows("old"), new.rows("new"))
    after, before = np.split(
        tables["documents"]
        .sort_by([("model_version", "ascending"), ("document_id", "ascending")])["q"]
        .to_numpy(),
        2,
    )
    q = compare(str(tmp_path), "old", "new").measures["q"]
    two_sided = stats.ttest_rel(after, before).confidence_interval()
    one_sided = stats.ttest_rel(after, before, alternative="greater").confidence_interval()
    assert (q.low, q.high) == pytest.approx(two_sided, abs=1e-5)
    assert q.worst_case == pytest.approx(one_sided.low, abs=1e-5)


def without(rows, documents, dropped):
    """The rows with an empty prediction, written out, for the dropped documents."""
    gone = dropped[documents.owner]
    for name in ("field", "value"):
        column = pc.if_else(gone, None, rows[name])
        rows = rows.set_column(rows.schema.get_field_index(name), name, column)
    return rows


@pytest.mark.parametrize(("baseline_drops", "tolerance"), [(False, 1e-9), (True, 0.001)])
def test_no_answer_scores_like_an_empty_one_in_every_field(
    models, tmp_path, baseline_drops, tolerance
):
    documents, old, new = models
    dropped = (np.arange(COUNT) % 50 == 1) & baseline_drops, np.arange(COUNT) % 10 == 0
    sides = list(zip((old, new), ("old", "new"), dropped, strict=True))
    truth = documents.rows(sample_weight=1.0 + np.arange(COUNT) % 3)
    store(tmp_path / "absent", truth, *(m.rows(name, only=~gone) for m, name, gone in sides))
    store(tmp_path / "empty", truth, *(without(m.rows(n), documents, g) for m, n, g in sides))
    absent, empty = (compare(str(tmp_path / name), "old", "new") for name in ("absent", "empty"))

    for name, check in empty.measures.items():
        assert vars(absent.measures[name]) == pytest.approx(vars(check))
    expected = {field.field: field.f1 for field in empty.fields}
    for field in absent.fields:
        assert field.f1.baseline == pytest.approx(expected[field.field].baseline, abs=tolerance)
        assert field.f1.candidate == pytest.approx(expected[field.field].candidate, abs=tolerance)
        assert half_width(field.f1) == pytest.approx(half_width(expected[field.field]), rel=0.1)
    assert any("estimated" in note for note in absent.notes) == baseline_drops


@pytest.mark.parametrize("field", ["total", "price"])
def test_a_fields_interval_is_that_of_scoring_it_alone(models, tmp_path, field):
    documents, old, new = models
    inputs = documents.rows(), old.rows("old"), new.rows("new")
    store(tmp_path / "all", *inputs)
    store(tmp_path / "one", *(rows.filter(pc.equal(rows["field"], field)) for rows in inputs))
    alone = compare(str(tmp_path / "one"), "old", "new").measures["f1"]
    [among] = (
        f.f1 for f in compare(str(tmp_path / "all"), "old", "new").fields if f.field == field
    )
    assert among.difference == pytest.approx(alone.difference, abs=0.001)
    assert half_width(among) == pytest.approx(half_width(alone), rel=0.03)
