import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

from tests.pipeline.tools.shift.study import docscore, write

DOCUMENTS = 40
TRUE = {"kind": "invoice", "name": "Alpha Works", "total": "1234"}
SETS = {
    "original": [""],
    "digits": ["~shift~digits~1"],
    "shuffle": [f"~shift~shuffle~{n}" for n in (1, 2, 3)],
}


def rows(document, values, **columns):
    return [{"document_id": document, "field": k, "value": v, **columns} for k, v in values.items()]


def answer(model, shift, number, suffix):
    """`steady` never errs. The others misread half of the digits copies; only `aware` knows."""
    values, confidence = dict(TRUE), 0.9
    if model != "steady" and shift == "digits" and number % 2:
        values |= {"total": "1239", "name": "ALPHA WORKS"}
        confidence = 0.3 if model == "aware" else 0.9
    if model == "blind" and suffix.endswith("shuffle~1") and number < 10:
        values["kind"] = "order"
    if model == "crashing" and shift == "shuffle" and number < 4:
        return []
    return rows(f"d{number}{suffix}", values, model_version=model, confidence=confidence)


def score(folder, truth, predictions, *flags):
    inputs = (
        write(folder / "truth.parquet", truth),
        write(folder / "predictions.parquet", predictions),
    )
    (folder / "settings.toml").write_text('slices = ["shift"]')
    docscore(
        "run",
        "--ground-truth",
        inputs[0],
        "--predictions",
        inputs[1],
        "--output",
        folder / "tables",
        *flags,
    )
    return folder / "tables"


def study(tables, *flags):
    found = json.loads(docscore("robustness", tables, "--json", *flags).stdout)
    return {(row["model"], row["shift"]): row for row in found["results"]} | {
        "notes": " ".join(found["notes"])
    }


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    copies = [
        (shift, n, suffix) for shift in SETS for suffix in SETS[shift] for n in range(DOCUMENTS)
    ]
    truth = [row for shift, n, suffix in copies for row in rows(f"d{n}{suffix}", TRUE, shift=shift)]
    models = ("steady", "aware", "blind", "crashing")
    predictions = [row for model in models for copy in copies for row in answer(model, *copy)]
    for n in range(10):
        truth += rows(f"fax{n}", TRUE, shift="faxes")
        predictions += rows(f"fax{n}", {"kind": "invoice"}, model_version="steady")
    return score(folder, truth, predictions, "--config", folder / "settings.toml")


@pytest.fixture(scope="module")
def results(tables):
    return study(tables, "--class-field", "kind")


def test_scores_are_those_worked_out_by_hand(results):
    metrics = results["blind", "digits"]["metrics"]
    assert metrics["q"]["value"] == pytest.approx((1 + (1 + 3 / 11 + 3 / 4) / 3) / 2)
    assert metrics["f1"]["value"] == pytest.approx(2 / 3)
    assert metrics["anls"]["value"] == pytest.approx((1 + (1 + 1 + 3 / 4) / 3) / 2)
    assert metrics["accuracy"]["value"] == 1
    assert metrics["f1"]["original"] == results["blind", "original"]["metrics"]["f1"]["value"] == 1


def test_scores_agree_with_the_quality_table(tables, results):
    quality = pq.read_table(tables / "quality").to_pylist()
    sliced = [
        r
        for r in quality
        if r["slice_name"] == "shift" and r["model_version"] in ("blind", "steady")
    ]
    assert len(sliced) == 7
    for row in sliced:
        metrics = results[row["model_version"], row["slice_value"]]["metrics"]
        for name in ("q", "f1", "anls", "precision"):
            assert metrics[name]["value"] == pytest.approx(row[name])


def test_the_copies_of_a_document_count_as_one_in_the_interval(results):
    accuracy = results["blind", "shuffle"]["metrics"]["accuracy"]
    drops = np.array([1 / 3] * 10 + [0] * 30)
    assert accuracy["drop"] == pytest.approx(drops.mean())
    expected = stats.ttest_1samp(drops, 0).confidence_interval()
    assert (accuracy["drop_low"], accuracy["drop_high"]) == pytest.approx(tuple(expected))


def test_an_untouched_model_has_no_drop(results):
    q = results["steady", "shuffle"]["metrics"]["q"]
    assert (q["drop"], q["drop_low"], q["drop_high"]) == (0, 0, 0)


def test_it_tells_whose_confidence_fell(results):
    verdicts = [
        results[model, "digits"]["confidence_verdict"] for model in ("aware", "blind", "steady")
    ]
    assert verdicts == ["fell", "held", "no_clear_drop"]
    assert results["aware", "digits"]["metrics"]["confidence"]["drop"] == pytest.approx(0.3)


def test_errors_are_counted_by_field_and_document(results):
    by_field = {
        row["field"]: (row["errors"]["original"], row["wrong"], row["missing"])
        for row in results["blind", "digits"]["fields"]
    }
    assert by_field == {"name": (0, 0.5, 0), "total": (0, 0.5, 0)}
    (kind,) = results["blind", "shuffle"]["fields"]
    assert kind["errors"]["value"] == pytest.approx(10 / 120)


def test_an_unanswered_copy_counts_as_empty_unless_skipped(tables, results):
    crashed = results["crashing", "shuffle"]
    assert crashed["unanswered"] == 12 and "12 of shuffle" in results["notes"]
    assert [
        crashed["metrics"][name]["value"] for name in ("q", "anls", "accuracy")
    ] == pytest.approx([0.9] * 3)
    skipped = study(tables, "--skip-unanswered")["crashing", "shuffle"]
    assert (skipped["documents"], skipped["metrics"]["q"]["value"]) == (36, 1)


@pytest.mark.parametrize("others", [[], ["steady"]])
def test_a_shift_that_a_model_never_answered_is_named_and_counts_as_empty(tmp_path, others):
    originals = [f"d{n}" for n in range(DOCUMENTS)]
    every = originals + [f"{id}~shift~shuffle~{n}" for id in originals for n in (1, 2)]
    given = {"mute": originals, **dict.fromkeys(others, every)}
    predictions = [r for m in given for id in given[m] for r in rows(id, TRUE, model_version=m)]
    tables = score(tmp_path, [row for id in every for row in rows(id, TRUE)], predictions)

    def page(*flags):
        docscore("robustness", tables, "--html", tmp_path / "page.html", *flags)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    found = study(tables)
    mute = found["mute", "shuffle"]
    assert (mute["predictions"], mute["unanswered"], mute["metrics"]["q"]["drop"]) == (0, 80, 1)
    assert "mute answered none of the copies of shuffle. They count as empty" in found["notes"]
    assert "Accuracy drops under shift" in page()
    assert "A shift went unanswered" in page("--skip-unanswered")


def test_the_originals_of_one_cluster_count_as_one_in_the_interval(tmp_path):
    """One supplier's ten documents break. The shift has changed the name in every copy."""
    truth, predictions = [], []
    for n in range(DOCUMENTS):
        for id, name in ((f"d{n}", f"supplier {n // 10}"), (f"d{n}~shift~digits~1", f"copy {n}")):
            truth += rows(id, {"name": name})
            predictions += rows(id, {"name": "?" if "~" in id and n < 10 else name})
    (tmp_path / "clusters.toml").write_text('cluster_by = "name"')
    tables = score(tmp_path, truth, predictions, "--config", tmp_path / "clusters.toml")
    f1 = study(tables)["default", "digits"]["metrics"]["f1"]
    assert f1["drop"] == 0.25 and f1["drop_low"] < 0


def test_a_real_set_is_one_more_row(results):
    faxes = results["steady", "faxes"]
    assert (faxes["paired"], faxes["documents"]) == (False, 10)
    assert faxes["metrics"]["q"]["drop"] == pytest.approx(2 / 3)
    assert ("blind", "faxes") not in results
    assert "blind has no predictions on faxes" in results["notes"]


def test_the_terminal_shows_each_table(tables):
    lines = [
        " ".join(line.split())
        for line in docscore("robustness", tables, "--class-field", "kind").stdout.splitlines()
    ]
    assert "shift aware drop blind drop crashing drop steady drop" in lines
    assert any(line.startswith("digits 66.7 33.3 (22.5 to 44.1)") for line in lines)
    assert any(line.startswith("Accuracy of kind") for line in lines)
    assert "blind digits 33.3 0.0 did not fall" in lines
    assert "blind digits header.total 0.00 0.50" in lines


def test_weights_and_the_latest_day_count_with_no_settings_and_strangers_stay_apart(tmp_path):
    ids = {"a": 3.0, "b": 1.0, "a~shift~merge~1": 3.0, "b~shift~merge~1": 1.0, "stranger": 1.0}
    truth = [
        row for id, weight in ids.items() for row in rows(id, {"x": "right"}, sample_weight=weight)
    ]
    first = [row for id in ids for row in rows(id, {"x": "right"}, processed_at="2026-01-01")]
    tables = score(
        tmp_path, truth, first + rows("a~shift~merge~1", {"x": "?"}, processed_at="2026-01-02")
    )
    results = study(tables)
    assert results["default", "merge"]["metrics"]["q"]["drop"] == 0.75
    assert results["default", "merge"]["fields"][0]["wrong"] == 0.75
    assert [results["default", name]["documents"] for name in ("original", "(other)")] == [2, 1]
    assert (
        study(tables, "--end-date", "2026-01-01")["default", "merge"]["metrics"]["q"]["drop"] == 0
    )


def test_tables_that_cannot_give_a_study_say_why(tmp_path, tables):
    def refusal(*arguments):
        return docscore("robustness", *arguments, exit_code=2).stderr

    assert "no scored documents" in refusal(tmp_path / "absent")
    assert "fields are: kind, name, total" in refusal(tables, "--class-field", "type")
    plain = rows("a", TRUE) + rows("b", {"name": "x"})
    plain_tables = score(tmp_path, plain, plain)
    assert "no shifted documents" in refusal(plain_tables)
    assert "0.5 on average" in refusal(plain_tables, "--class-field", "kind")
