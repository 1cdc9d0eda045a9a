"""Labels that copy the predictions give no silent error rate, threshold or all-clear."""

import json
from datetime import timedelta

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.traffic import Traffic, generate
from docscore import score_tables
from docscore.transforms import storage
from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.aggregate.threshold import trailing_thresholds
from docscore.transforms.settings.models import Settings
from tests.pipeline.views.sql.engines import connect, rows
from tests.transforms.aggregate import label_trials as trials
from tests.transforms.aggregate.summaries import as_rows, header, one, tables_of, where
from tests.transforms.publish.nights import Nights

UNKNOWN = ("silent_error_rate", "safe_automation_rate", "threshold")
SUMS = ("_numerator", "_denominator", "_nn", "_nd", "_dd")


def silent_figures(row):
    names = (name for name in row if any(part in name for part in UNKNOWN) and name != "threshold")
    return {row[name] or None if name.endswith(SUMS) else row[name] for name in names}


@pytest.fixture(scope="module")
def busy_day():
    return generate(Traffic(seed=21, days=1, weekday_documents=3000, calendar=False))[0]


@pytest.mark.parametrize("routed", [True, False])
@pytest.mark.parametrize("audit", [0, 0.05])
def test_an_export_gives_a_doubt_and_no_figure(busy_day, routed, audit):
    predictions = busy_day["predictions"].drop_columns([] if routed else ["auto_processed"])
    # Production's threshold need not be that of the settings.
    settings = Settings(slices=["customer"], automation={"threshold": 0.7})
    tables = as_rows(score_tables(trials.final_values(busy_day, audit), predictions, settings))
    assert one(tables["guidance"], rule="labels_copied")["casts_doubt"]
    assert all(row["labels_copied"] for row in tables["quality"])
    for row in (*tables["quality"], *tables["automation"]):
        assert not row.get("meets_target")
        assert silent_figures(row) <= (
            {None} if row["automated"] else {None, 0, row.get("automation_rate_high")}
        )


def test_a_user_can_vouch_for_the_labels(busy_day):
    settings = Settings(automation={"independent_labels": True})
    tables = as_rows(score_tables(trials.final_values(busy_day), busy_day["predictions"], settings))
    assert one(tables["quality"])["silent_error_rate"] == 0
    assert not where(tables["guidance"], rule="labels_copied")


@pytest.mark.parametrize("confidences", trials.CONFIDENCES)
@pytest.mark.parametrize("routed", [True, False])
def test_exports_are_told_from_checked_labels(confidences, routed):
    _, facts = generate(Traffic(seed=22, days=2, confidences=confidences))
    model, rng = (facts["lowest"], trials.flawed_in_labels(facts)), np.random.default_rng(0)
    assert trials.accused(*model, "export", routed, 1000 if routed else 5000, 5, rng) == 1
    for kind in ("all checked", "audit"):
        assert not any(trials.accused(*model, kind, routed, n, 5, rng) for n in (100, 400, 5000))


@pytest.mark.parametrize("routed", [True, False])
def test_flawless_and_modest_models_and_small_samples_are_not_accused(routed):
    rng = np.random.default_rng(0)
    lowest, flawed = trials.modest_model(20_000, 2, rng)
    assert not trials.accused(lowest, flawed, "all checked", routed, 5000, 10, rng)
    assert not trials.accused(lowest, flawed & False, "all checked", routed, 5000, 10, rng)
    assert not trials.accused(lowest, lowest < 0.8, "all checked", routed, 150, 10, rng)


def test_copies_of_predictions_without_confidences_and_their_shadows_give_no_rate():
    live = [
        header(a="x" if n < 100 else "1") | {"document_id": str(n), "auto_processed": n >= 200}
        for n in range(3000)
    ]
    shadow = [row | header(a=("1", 0.9)) | {"model_version": "v2", "shadow": True} for row in live]
    for row in tables_of([header(a="1")] * 3000, live + shadow)["quality"]:
        assert row["labels_copied"] and silent_figures(row) <= {
            None,
            0,
            row["automation_rate_high"],
        }
        assert row["silent_error_rate"] is row["actual_silent_error_rate"] is None


@pytest.fixture(scope="module")
def small_days():
    return generate(Traffic(seed=23, days=9, weekday_documents=100, calendar=False))[0]


def test_small_days_are_told_together_by_every_reader(small_days, tmp_path):
    nights = Nights(tmp_path)
    sides = {
        nights.truth: trials.final_values(small_days),
        nights.predicted: small_days["predictions"],
    }
    for folder, table in sides.items():
        with storage.open_output(f"{folder}/part.parquet") as file:
            pq.write_table(table, file)
    summary = nights.run().stdout
    assert "v1 !" in summary and "Such labels cannot show errors" in summary
    record = json.loads((tmp_path / "out/_runs/000001.json").read_text())
    assert silent_figures(record["headline"]) == {None}

    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Such labels cannot show errors" in page and "All is well" not in page
    [curve] = json.loads(page.partition('id="data">')[2].partition("</")[0])["automation"]["models"]
    assert curve["copied"] and {curve["recommended"], *curve["errors"]} == {None}

    database = connect(nights.output)
    days = rows(database, "FROM quality ORDER BY date")
    assert not days[0]["labels_copied"] and days[-1]["labels_copied"]
    assert days[-1]["silent_error_rate"] is days[-1]["estimated_silent_error_rate"] is None
    assert {day["window_recommended_threshold"] for day in days} == {None}
    last = f"WHERE date = '{days[-1]['date']}' AND"
    for view in ("quality", "automation"):
        for source in (f"{view}_monthly WHERE", f"{view}_daily {last}"):
            for row in rows(database, f"FROM {source} automated > 0"):
                assert silent_figures(row) == {None}
                assert row["figures_hold_for"] == "reviewed documents only"
        assert rows(database, f"FROM dashboard_{view} {last} labels_copied")


def test_an_audit_that_follows_copies_has_its_rate_at_once(small_days):
    settings = Settings()
    copied, audited = (
        trials.day_sums(labels, small_days["predictions"], settings)
        for labels in (trials.final_values(small_days), small_days["labels"])
    )
    last = max(copied)
    stored = {day: merge_day([sums]) for day, sums in (copied | {last: audited[last]}).items()}
    windows = trailing_thresholds([last - timedelta(1), last], stored.get, settings)
    assert [one(window.to_pylist())["labels_copied"] for _, window in windows] == [True, False]
