"""An output that commit 560ed54 wrote, in table format 1, must work in every later release."""

import json
import tarfile
from datetime import date
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from docscore.cli import main
from docscore.transforms.schema.tables import TABLES
from docscore.transforms.store.records import load_settings
from docscore.transforms.store.tables import Store
from tests.pipeline.views.sql.engines import connect, rows
from tests.transforms.publish.nights import Nights, assert_same_tables
from tests.transforms.store.released import DAYS, FOLDER, run_arguments, write_day


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for day in DAYS:
        write_day(tmp_path, day)
    return tmp_path


def docscore(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def next_night(folder):
    flags = [f"--date={DAYS[6]}", "--fail-on-alert", "--json"]
    return json.loads(docscore(*run_arguments(folder), *flags))


def stored(folder, table, day, output="scores"):
    return pq.ParquetFile(folder / output / table / f"date={day}" / "data.parquet").read()


def test_every_stored_value_is_read(folder):
    store = Store(str(folder / "scores"))
    files = sorted(folder.glob("scores/*/date=*/data.parquet"))
    assert len(files) == 12 * 6
    for file in files:
        written = pq.ParquetFile(file).read()
        day = date.fromisoformat(file.parent.name.removeprefix("date="))
        read = store.whole_day(TABLES[file.parents[1].name], day)
        assert read.select(written.column_names).equals(written), file


def test_the_report_shows_the_open_alerts(folder):
    docscore("report", folder / "scores")
    page = (folder / "scores" / "report.html").read_text(encoding="utf-8")
    assert "2 alerts are open" in page
    assert "total for customer south" in page
    assert "unreadable" not in page.partition("<script")[0]


def test_the_gate_compares_its_models(folder):
    arguments = ["compare", str(folder / "scores"), "--baseline=v1", "--candidate=v2", "--json"]
    q = json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)["measures"][
        "q"
    ]
    assert q["difference"] == 0
    assert q["effective_documents"] == pytest.approx(6 * 78)


def test_a_run_record_still_serves_as_settings(folder):
    assert load_settings(str(folder / "scores" / "_runs" / "000002.json")).slices == ("customer",)


def test_the_next_night_keeps_the_alerts_and_the_reference(folder):
    before = stored(folder, "alerts", DAYS[5])["alert_id"].to_pylist()
    record = next_night(folder)
    assert (record["number"], record["new_alerts"], record["updated_days"]) == (3, [], [])
    assert [alert["alert_id"] for alert in record["alerts"]] == before
    assert all("against 1.000 on 5 reference days" in a["message"] for a in record["alerts"])


def test_the_next_night_equals_that_of_an_output_made_afresh(folder):
    next_night(folder)
    docscore(*run_arguments(folder, "afresh"))
    upgraded, afresh = (
        {
            # Format 1 has no sums of confident errors, so their reference starts at the upgrade.
            name: [row for row in rows if row.get("signal") != "confident_errors"]
            for name, rows in Nights(folder, output).tables().items()
            if str(DAYS[6]) in name
        }
        for output in ("scores", "afresh")
    )
    assert len(upgraded) == len(TABLES)
    assert_same_tables(upgraded, afresh)


@pytest.mark.parametrize("script", ["released", "current"])
def test_sql_views_span_old_days_and_new(folder, script):
    next_night(folder)
    if script == "current":
        database = connect(folder / "scores")
    else:
        database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        database.execute((folder / "views.sql").read_text("utf-8").replace(FOLDER, str(folder)))
    daily = rows(database, "SELECT date, documents FROM quality_daily ORDER BY date")
    assert daily == [{"date": day, "documents": 79} for day in DAYS]
    query = (
        "SELECT f1 FROM fields_daily_by_customer WHERE slice_value = 'south' AND field = 'total'"
    )
    assert [row["f1"] > 0.9 for row in rows(database, f"{query} ORDER BY date")] == [
        day < DAYS[5] for day in DAYS
    ]
