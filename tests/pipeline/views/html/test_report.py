import re
import shutil
import subprocess
import sys
from datetime import datetime

import pyarrow.parquet as pq
import pytest

from docscore.transforms.core.days import Days
from docscore.transforms.core.text import printable
from docscore.views.html.report.morning import render_report
from tests.pipeline.views.html import cases
from tests.pipeline.views.html.pages import HOSTILE, Page, docscore, report_of, text_of
from tests.transforms.publish.nights import Nights, labels, prediction, predictions

SECTIONS_WITH_FIGURES = ("headline", "confidence", "slices", "fields", "confusion", "documents")


@pytest.fixture
def page_of(scored):
    return lambda case: Page(f"{scored(case).output}/report.html")


@pytest.fixture
def copy_of(scored, tmp_path):
    def copy(case):
        shutil.copytree(scored(case).root, tmp_path / "copy")
        return Nights(tmp_path / "copy")

    return copy


@pytest.mark.parametrize("case", cases.CASES)
def test_no_figure_is_a_leftover_of_python(page_of, case):
    page = page_of(case)
    text = " ".join(text_of(section) for section in page.root.iter("section"))
    assert not re.search(r"\b(None|nan|inf|False|True)\b", text)


def test_too_little_history_is_not_health(page_of):
    page = page_of(cases.one_day)
    assert page.verdict == ("warn", "No alert, but too little could be checked")
    assert "Too little history" in page.text("verdict")
    assert "no earlier days" in page.text("headline")
    assert [row["Document"] for row in page.rows("documents")] == ["0-39 automated"]
    assert page_of(cases.quiet).verdict == ("good", "All is well: no alert")


def test_without_labels_it_shows_what_needs_none(page_of):
    page = page_of(cases.no_labels)
    assert page.verdict[0] == "warn"
    assert (page.tile("q"), page.tile("automation_rate")[0]) == (None, "100.0%")
    assert "accuracy is unknown" in page.text("headline")
    assert "Least confident documents" in page.text("documents")


def test_labels_that_are_late_are_dated(page_of):
    page = page_of(cases.late_labels)
    assert page.tile("labelled")[0] == "0"
    assert "hidden" in page["headline"].find("p[@class='caution']").attrib
    assert page.tile("q")[-1] == "labels of 3 Mar"
    assert page.tile("automation_rate")[:2] == ["0.0%", "▼ −100.0 pts"]


def test_without_confidences_nothing_is_said_to_be_automated(page_of):
    page = page_of(cases.no_confidences)
    assert (page.tile("f1")[0], page.tile("automation_rate")) == ("0.500", None)
    assert "no threshold to choose" in page.text("automation")


def test_entities_are_judged_by_f1(page_of):
    page = page_of(cases.entities_only)
    assert (page.tile("f1")[0], page.tile("q")) == ("0.500", None)
    assert page.rows("confusion")[2] == {
        "Entities": "place",
        "group": "8",
        "person": "",
        "place": "",
        "(none)": "",
    }
    assert len(page.rows("documents")) == 8


def test_a_shadow_model_is_listed_but_is_not_the_live_traffic(page_of):
    page = page_of(cases.shadow_only)
    assert page.tile("predicted")[0] == "0"
    assert [(row["Model"], row["F1"]) for row in page.rows("headline")] == [
        ("v1 (shadow)", "1.000")
    ]


@pytest.mark.parametrize(
    ("case", "unfair"), [(cases.only_doubtful_reviewed, True), (cases.quiet, False)]
)
def test_every_view_says_when_figures_are_for_reviewed_documents_only(page_of, case, unfair):
    page = page_of(case)
    for section in SECTIONS_WITH_FIGURES:
        shown = [
            p for p in page[section].findall("p[@class='caution']") if "hidden" not in p.attrib
        ]
        assert len(shown) == unfair, section
    assert page.data["automation"]["models"][0]["reviewedOnly"] == unfair
    assert page.data["trend"]["slices"][0]["reviewedOnlyDays"] == 2 * unfair


def test_rejects_are_counted_with_their_reason(page_of):
    page = page_of(cases.last_day_rejected)
    assert (page.tile("predicted")[0], page.tile("rejected")[0]) == ("0", "2")
    assert "2 rejected: a confidence is not a number from 0 to 1" in page.text("coverage")


def test_hostile_names_stay_text(page_of):
    page = page_of(cases.hostile)
    assert page.verdict[0] == "bad"
    assert not [element for element in page.root.iter() if element.tag == "img"]
    assert len(list(page.root.iter("script"))) == len(
        list(page_of(cases.quiet).root.iter("script"))
    )
    assert not re.search("[\x1b\u202e]", page.source)
    for name in map(printable, HOSTILE):
        assert all(name in page.text(section) for section in ("slices", "fields", "confusion"))
    assert "&lt;i&gt;wrong" not in page.source  # a document's value


def test_a_night_without_input_is_an_alert(copy_of):
    nights = copy_of(cases.quiet)
    nights.run("--date=2026-03-18", "--lookback=1")
    page = Page(f"{nights.output}/report.html")
    assert page.verdict == ("bad", "Alert: no input since 17 Mar")
    assert report_of(nights.output, "--end-date=2026-03-17").verdict[0] == "good"


def test_an_alert_that_has_ended_is_history(copy_of):
    nights = copy_of(cases.quiet)
    nights.write(labels(40, 16), predictions(40, 16, total="3"), name=16)
    nights.write(labels(40, 17), predictions(40, 17), name=17)
    nights.run("--date=2026-03-19", "--lookback=1")
    page = Page(f"{nights.output}/report.html")
    assert page.verdict[0] == "good"
    assert "18 Mar. Over all documents" in page.text("ended")


def test_other_settings_are_marked_and_not_compared_with(copy_of):
    nights = copy_of(cases.quiet)
    nights.run("--date=2026-03-17", nights.config("[automation]\nthreshold = 0.95"))
    page = Page(f"{nights.output}/report.html")
    assert page.data["trend"]["changes"] == [{"day": 15, "text": "new settings"}]
    assert page.data["automation"]["models"][0]["documents"] == 40
    assert "no earlier days" in page.text("headline")


def test_a_day_in_the_future_does_not_take_the_report_over(copy_of):
    nights = copy_of(cases.one_day)
    nights.write(None, [prediction(99, processed_at=datetime(2999, 1, 1))], name="stray").run()
    assert "2 Mar 2026" in Page(f"{nights.output}/report.html").text("verdict")


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("?")])
@pytest.mark.parametrize("table", ["alerts", "drift", "fields", "sums", "documents", "guidance"])
def test_a_file_that_cannot_be_read_is_owned_up_to(copy_of, tmp_path, table, damage):
    nights = copy_of(cases.quiet)
    damage(tmp_path / "copy/out" / table / "date=2026-03-17/data.parquet")
    page = report_of(nights.output)
    assert page.verdict[0] == "warn"
    assert f"The {table} table is missing or unreadable" in page.text("verdict")


def test_the_worst_are_found_in_any_row_group(demo, tmp_path):
    tables = shutil.copytree(demo.tables, tmp_path / "tables")
    for file in tables.glob("documents/date=2026-03-2*/data.parquet"):
        pq.write_table(pq.ParquetFile(file).read(), file, row_group_size=97)
    found, expected = (
        [(row["Document"], row["Q"], row["Slice"]) for row in page.rows("documents")]
        for page in (report_of(tables), Page(demo.tables / "report.html"))
    )
    assert found == expected


def test_trends_are_bounded_unless_a_first_day_is_given(scored, tmp_path):
    output, path = scored(cases.quiet).output, tmp_path / "page.html"
    path.write_text(render_report(output, Days(), longest_trend=3))
    assert Page(path).data["trend"]["days"] == ["15 Mar", "16 Mar", "17 Mar"]
    path.write_text(render_report(output, Days(first=datetime(2026, 1, 1).date()), longest_trend=3))
    assert len(Page(path).data["trend"]["days"]) == 16


def test_wrong_places_and_days_are_named(scored, tmp_path):
    output = scored(cases.one_day).output
    for place in (tmp_path / "absent", f"{output}/report.html"):
        assert "holds no tables" in docscore("report", place, exit_code=2).stderr
    refused = docscore("report", output, "--start-date=2026-04-01", exit_code=2)
    assert "It has 2026-03-02." in refused.stderr
    assert str(tmp_path) in docscore("report", output, "--html", tmp_path, exit_code=1).stderr


def test_the_command_needs_neither_beam_nor_numba(scored, tmp_path):
    script = (
        "import sys; from docscore.cli import main; main(sys.argv[1:], standalone_mode=False); "
        "assert not {'apache_beam', 'numba', 'scipy'} & set(sys.modules)"
    )
    arguments = ["report", scored(cases.quiet).output, "--html", tmp_path / "page.html"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    assert Page(tmp_path / "page.html").verdict[0] == "good"
