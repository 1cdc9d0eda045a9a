import json

import pytest

from docscore.transforms import storage
from docscore.transforms.schema.tables import TABLES
from tests.transforms.publish.nights import (
    Nights,
    assert_same_tables,
    day,
    label,
    labels,
    prediction,
    predictions,
)


def write_weeks(nights, days, documents=60):
    """Days that differ a little, and a model that breaks two thirds of the way through."""
    for on in range(days):
        wrong = documents * 3 // 4 if 3 * on >= 2 * days else on % 3
        predicted = [
            prediction(n, on, "9" if n < wrong else "10.5", 0.5 + n % 5 / 10, shop=f"shop {n % 2}")
            for n in range(documents + on % 4)
        ]
        nights.write(labels(documents, on), predicted, name=str(on))
    return nights.config('slices = ["shop"]\n[automation]\nwindow_days = 4')


@pytest.mark.parametrize(
    ("days", "alerting"), [(5, False), pytest.param(90, True, marks=pytest.mark.external)]
)
def test_a_backfill_equals_single_runs_in_date_order(nights, days, alerting):
    config = write_weeks(nights, days)
    backfill = nights.json(config)
    single = Nights(nights.root, "single")
    new_alerts = [single.json(config, "--date", day(on))["new_alerts"] for on in range(days)]

    assert len(nights.tables()) == days * len(TABLES)
    assert_same_tables(single.tables(), nights.tables())
    found = [alert["alert_id"] for alerts in new_alerts for alert in alerts]
    assert bool(found) == alerting
    assert found == [alert["alert_id"] for alert in backfill["new_alerts"]]


def test_only_a_new_alert_fails_the_run(nights):
    config = write_weeks(nights, 12)
    nights.run(config, "--end-date", day(7), "--fail-on-alert")
    assert (
        "New alerts" in nights.run(config, "--date", day(8), "--fail-on-alert", exit_code=3).stdout
    )
    assert nights.rows("alerts", 8)
    again = nights.json(config, "--date", day(8), "--fail-on-alert")
    assert (bool(again["alerts"]), again["new_alerts"]) == (True, [])


def test_lookback_takes_in_late_and_corrected_labels(nights):
    nights.write(labels(2) + labels(2, 1), [p for on in range(3) for p in predictions(4, on)]).run()
    untouched = nights.files()[f"documents/date={day(0)}/data.parquet"]
    corrected = [label(0, on, "99", labeled_at="2026-04-01") for on in (0, 1)]
    nights.write([row | {"labeled_at": "2026-03-05"} for row in labels(2) + labels(2, 1)])
    nights.write(corrected, name="corrected").write([label(3, 1), label(0, 2)], name="late")

    assert list(nights.json("--date", day(2), "--lookback", 1)["days"]) == [
        "2026-03-03",
        "2026-03-04",
    ]
    outcomes = {row["document_id"]: row["wrong"] for row in nights.rows("documents", 1)}
    assert outcomes == {"1-0": 1, "1-1": 0, "1-2": None, "1-3": 0}
    assert nights.rows("quality", 2)[0]["labeled"] == 1
    assert nights.files()[f"documents/date={day(0)}/data.parquet"] == untouched


def test_scoring_an_old_day_again_brings_later_days_up_to_date(nights):
    config = write_weeks(nights, 6)
    nights.write(labels(20, 1), name="1").run(config)
    nights.write(labels(60, 1), name="1")
    assert "2026-03-04" in nights.json(config, "--date", day(1))["updated_days"]

    afresh = Nights(nights.root, "afresh")
    afresh.run(config)
    assert_same_tables(nights.tables(), afresh.tables())


def test_a_dry_run_reports_the_same_and_writes_nothing(nights, tmp_path):
    nights.write(labels(3), predictions(4, total="1"))
    dry = nights.json("--dry-run")
    assert not (tmp_path / "out").exists()
    real = nights.json()
    assert (dry["status"], real["status"]) == ("dry_run", "published")
    for part in ("counts", "days", "headline", "models", "guidance", "notes", "new_alerts"):
        assert dry[part] == real[part]


def test_an_output_in_a_newer_format_is_refused(nights):
    nights.write(labels(1), predictions(1))
    storage.write_bytes(f"{nights.output}/_runs/000007.json", b'{"table_format": 999}')
    assert "format 999" in nights.refused(exit_code=2)
    storage.write_bytes(f"{nights.output}/_runs/000007.json", b"{")
    assert "000007.json is not a run record" in nights.refused()


def test_a_damaged_stored_file_is_named_and_can_be_replaced(nights):
    nights.write(labels(2), predictions(2)).run()
    expected = nights.tables()
    for table in TABLES:
        storage.write_bytes(f"{nights.output}/{table}/date={day(0)}/data.parquet", b"PAR1")
    assert f"quality/date={day(0)}/data.parquet" in nights.refused()
    nights.run("--replace")
    assert nights.tables() == expected


def test_the_record_says_what_was_done(nights):
    nights.write(labels(2), predictions(3)).run(nights.config("max_reject_rate = 0.5"))
    record = json.loads(nights.files()["_runs/000001.json"])
    assert (record["ground_truth"], record["predictions"]) == (nights.truth, nights.predicted)
    assert record["settings"]["max_reject_rate"] == 0.5
    counts = {"documents": 3, "labeled": 2, "no_prediction": 0, "rejected": 0}
    assert (record["counts"], record["days"]) == (counts, {"2026-03-02": counts})
    assert {target for _, target in record["moves"]} == set(nights.tables())
    assert nights.json()["number"] == 2
