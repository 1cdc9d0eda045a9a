import shlex
from datetime import timedelta

import pytest

from docscore.tools.demo import story
from tests.pipeline.tools.demo.scored import scored_demo
from tests.pipeline.views.html.pages import Page, docscore, wrong_fields


@pytest.fixture
def demo(tmp_path_factory):
    return scored_demo(tmp_path_factory.getbasetemp())


def test_the_incident_is_one_alert_and_the_quiet_days_have_none(demo):
    rows = demo.query("alerts", "date, alert_id, slice_value, field", "order by date")
    assert [row[0] for row in rows] == [story.INCIDENT_DAY + timedelta(n) for n in range(3)]
    assert {row[1:] for row in rows} == {
        (rows[0][1], story.INCIDENT_CUSTOMER, story.INCIDENT_FIELD)
    }


def test_labels_are_fair_but_partial_and_late(demo):
    where = "where slice_name = 'all' and not shadow group by date order by date"
    days = demo.query(
        "quality", "sum(labeled) / sum(documents), bool_and(labels_representative)", where
    )
    assert all(fair for _, fair in days)
    assert days[-1][0] < 0.8 * days[0][0] < 0.8
    assert demo.query("documents", "count(*)", "where status = 'scored' and not fully_checked")[0][
        0
    ]


def test_the_suggested_commands_work(demo):
    lines = [line for line in demo.printed.splitlines() if line.startswith("  docscore ")]
    commands = {words[1]: words[1:] for words in map(shlex.split, lines)}
    assert wrong_fields(commands["explain"]) == [story.INCIDENT_FIELD]
    assert "PASS" in docscore(*commands["compare"]).stdout
    assert "Q" in docscore(*commands["run"], "--dry-run", "--date", story.LAST_DAY).stdout
    assert f"{demo.tables.resolve()}/report.html" in demo.printed


def test_a_second_run_tells_the_same_and_keeps_the_users_files(demo):
    before = Page(demo.tables / "report.html").data
    (note := demo.folder / "notes.txt").write_text("mine")
    assert docscore("demo", "--output", demo.folder.resolve()).stdout == demo.printed
    assert Page(demo.tables / "report.html").data == before
    assert note.read_text() == "mine"


@pytest.mark.parametrize("taken", ["docscore-demo", "docscore-demo/docscore.toml"])
def test_a_place_that_is_not_its_own_is_left_alone(tmp_path, monkeypatch, taken):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / taken).parent.mkdir(exist_ok=True)
    file.write_text("mine")
    assert "the demo did not make it" in docscore("demo", exit_code=2).stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [file]
    assert file.read_text() == "mine"


@pytest.mark.parametrize("place", ["gs://bucket/demo", ""])
def test_it_needs_a_local_folder(place):
    assert "local folder" in docscore("demo", "--output", place, exit_code=2).stderr
