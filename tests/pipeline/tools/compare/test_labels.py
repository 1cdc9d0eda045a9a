"""Labels that began as the live model's answers: copies of them, or reviews that miss errors."""

import json
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.gate import BASELINE, inputs, store
from benchmarks.traffic import Traffic
from docscore.tools.compare.gate import compare
from docscore.views.html.comparison import as_page
from docscore.views.markdown import as_markdown
from tests.pipeline.tools.compare.outputs import answers, labels, output, table
from tests.pipeline.views.html.pages import docscore

TRAFFIC = Traffic(days=2, audit_rate=1, reviewer_misses=0)
LABELS = 6000


@pytest.fixture(scope="module")
def exported():
    """Final values: the reviewed documents' are true, and the others' are the baseline's."""
    truth, predictions = inputs(TRAFFIC, ["better"], LABELS)
    copies, _ = inputs(replace(TRAFFIC, reviewer_misses=1), ["better"], LABELS)
    automated = predictions[BASELINE]["auto_processed"].to_numpy()
    final = pa.concat_tables([truth.filter(~automated), copies.filter(automated)])
    return truth, final, *predictions.values()


@pytest.mark.parametrize("marked", [True, False])
def test_an_export_of_final_values_gives_no_pass_and_no_fail(tmp_path, exported, marked):
    store(tmp_path, *exported[1:])
    for file in () if marked else tmp_path.glob("quality/*/data.parquet"):  # as in format 1
        pq.write_table(pq.ParquetFile(file).read().drop_columns("labels_copied"), file)
    for models in ((BASELINE, "better"), ("better", BASELINE)):
        result = compare(str(tmp_path), *models)
        assert (result.verdict, result.labels_copied) == ("inconclusive", True)
        assert {(c.status, c.baseline) for c in result.measures.values()} == {
            ("inconclusive", None)
        }
        for shown in (as_markdown(result, []), as_page(result, [])):
            assert "export of final values" in shown and "FAIL" not in shown


def test_an_export_of_final_values_makes_no_leader(tmp_path, exported):
    pq.write_table(exported[1], tmp_path / "truth.parquet")
    pq.write_table(pa.concat_tables(exported[2:]), tmp_path / "answers.parquet")
    said = docscore(
        *("run", "--ground-truth", tmp_path / "truth.parquet", "--output", tmp_path / "scores"),
        *("--predictions", tmp_path / "answers.parquet"),
    )
    assert "No clear leader" in said.stdout


def test_the_same_documents_with_true_labels_pass(tmp_path, exported):
    store(tmp_path, exported[0], *exported[2:])
    assert compare(str(tmp_path), BASELINE, "better").passed


def test_a_known_miss_rate_gives_the_figures_of_flawless_labels(tmp_path):
    for rate in (0, 0.2):
        truth, predictions = inputs(replace(TRAFFIC, reviewer_misses=rate), ["equal"], LABELS)
        store(tmp_path / str(rate), truth, *predictions.values())
    true, raw = (compare(str(tmp_path / name), BASELINE, "equal") for name in ("0", "0.2"))
    told = compare(str(tmp_path / "0.2"), BASELINE, "equal", miss_rate=0.2)
    assert raw.verdict == "fail" and "--reviewer-miss-rate" in raw.notes[-1]
    assert told.verdict != "fail" and "corrected for reviewers" in told.notes[-1]
    for name, check in true.measures.items():
        bias = abs(raw.measures[name].difference - check.difference)
        assert told.measures[name].difference == pytest.approx(check.difference, abs=bias / 3)


def test_a_miss_rate_hides_no_more_errors_than_the_shadow_is_seen_to_make(tmp_path):
    ids = range(100)
    models = answers("a", ids, wrong=range(40)), answers("b", ids, wrong=[99], shadow=True)
    result = compare(output(tmp_path, labels(ids), *models), "a", "b", miss_rate=0.2)
    flawed, total = result.measures["flawed_rate"], result.fields[-1].f1
    assert (flawed.baseline, flawed.candidate) == pytest.approx((0.41, 0))
    assert (total.baseline, total.candidate) == pytest.approx((0.59, 1))


def test_the_setting_only_ever_makes_the_gate_stricter(tmp_path):
    ids = range(100)
    live, shadow = answers("a", ids, wrong=range(8)), answers("b", ids, wrong=ids[88:], shadow=True)
    pq.write_table(table(labels(ids)), tmp_path / "truth.parquet")
    pq.write_table(table(live + shadow), tmp_path / "answers.parquet")
    (tmp_path / "settings.toml").write_text("automation.reviewer_miss_rate = 0.2")
    docscore(
        *("run", "--ground-truth", tmp_path / "truth.parquet", "--output", tmp_path / "scores"),
        *("--predictions", tmp_path / "answers.parquet", "--config", tmp_path / "settings.toml"),
    )

    def change(baseline, candidate, *flags):
        models = "--baseline", baseline, "--candidate", candidate
        said = docscore("compare", tmp_path / "scores", *models, "--json", *flags, exit_code=3)
        return json.loads(said.stdout)["measures"]["flawed_rate"]["difference"]

    assert change("a", "b") == pytest.approx(0.04)
    assert change("b", "a") == change("a", "b", "--reviewer-miss-rate=0.2") == pytest.approx(0)
