"""The demo's report against SQL over its tables."""

import shlex

import pytest

from docscore.tools.demo import story
from tests.pipeline.views.html.pages import Page, docscore, report_of, wrong_fields

RECENT = "not shadow and date >= '2026-03-26'"
BEFORE = "not shadow and date between '2026-03-18' and '2026-03-24'"
MEAN_Q = "sum(q * sample_weight) / sum(sample_weight) filter (q is not null)"
F1 = "2 * sum(correct) / sum(2 * (correct + wrong) + missing + spurious)"


@pytest.fixture
def page(demo):
    return Page(demo.tables / "report.html")


def signed(number):
    return f"{number:+.3f}".replace("-", "−")


def test_the_verdict_names_the_incident_and_documents_that_show_it(page):
    assert page.verdict == ("bad", "Alert: delivery_date for customer harbour-marine")
    assert "Since 25 Mar" in page.text("verdict")
    commands = page.commands("verdict")
    assert len(commands) == 3
    for command in commands:
        assert wrong_fields(shlex.split(command)[1:]) == [story.INCIDENT_FIELD]


def test_coverage(page, demo):
    last = f"where date = '{story.LAST_DAY}'"
    unanswered = "count_if(status = 'no_prediction')"
    counts = f"count(*) - {unanswered}, count(correct), {unanswered}"
    expected = demo.query("documents", counts, last)[0] + demo.query("rejects", "count(*)", last)[0]
    shown = [page.tile(name)[0] for name in ("predicted", "labelled", "unanswered", "rejected")]
    assert shown == [f"{count:,}" for count in expected]


@pytest.mark.parametrize(("name", "formula"), [("q", MEAN_Q), ("f1", F1)])
def test_the_headline_sets_the_incident_against_the_week_before_it(page, demo, name, formula):
    [(now,)], [(before,)] = (
        demo.query("documents", formula, f"where {w}") for w in (RECENT, BEFORE)
    )
    figure, change, _, days = page.tile(name)
    assert (figure, change, days) == (
        f"{now:.3f}",
        f"▼ {signed(now - before)}",
        "labels of 26–27 Mar",
    )


def test_slices_and_fields_lead_with_the_loss(page, demo):
    by_customer = f"where {RECENT} group by 1"
    expected = demo.query("documents", f"slices ->> 'customer', {MEAN_Q}", by_customer)
    slices = page.rows("slices")
    assert {row["Slice"].split()[1]: row["Q"] for row in slices} == {
        c: f"{q:.3f}" for c, q in expected
    }
    assert slices[0]["Slice"] == "customer: harbour-marine alert"
    assert slices[0]["Field that lost most"].startswith("delivery_date ▼")
    assert slices[-1]["Slice"] == "customer: quarry-works thin"

    fields = page.rows("fields")
    expected = demo.query(
        "fields", f"field, {F1}", f"where slice_name = 'all' and {RECENT} group by 1"
    )
    assert {row["Field"].split()[0]: row["F1"] for row in fields} == {
        f: f"{x:.3f}" for f, x in expected
    }
    assert [row["Field"] for row in fields if "▼" in row["Change"]] == [fields[0]["Field"]]
    assert fields[0]["Field"] == "delivery_date alert"


def test_trends_equal_the_quality_table_and_mark_the_events(page, demo):
    trend = page.data["trend"]
    assert trend["changes"] == [{"day": trend["days"].index("16 Mar"), "text": "model v2"}]
    struck = trend["slices"][1]
    assert [trend["days"][day] for day in struck["alertDays"]] == ["25 Mar", "26 Mar", "27 Mar"]
    assert trend["slices"][2]["alertDays"] == []

    names = ["q", "q_low", "q_high", "estimated_q", "estimated_q_high", "silent_error_rate_high"]
    one_model = f"where slice_value = '{story.INCIDENT_CUSTOMER}' and not shadow"
    one_model += " qualify count(*) over (partition by date) = 1"
    rows = demo.query("quality", f"date, {', '.join(names)}", one_model)
    assert len(rows) > 15
    for day, *expected in rows:
        shown = [struck["series"][name][(day - story.FIRST_DAY).days] for name in names]
        assert shown == pytest.approx(expected, abs=1e-5)


def test_calibration_and_confusion(page, demo):
    where = f"where slice_name = 'all' and field = 'all' and {RECENT} group by bin // 10"
    tenths = demo.query("calibration", "abs(sum(confidence_sum - correct)), sum(count)", where)
    gaps, values = map(sum, zip(*tenths, strict=True))
    assert page.text("ece") == f"{gaps / values:.4f}"

    where = f"where section = 'header' and {RECENT} group by 1, 2"
    cells = demo.query("confusion", "true_field, predicted_field, sum(count)", where)
    matrix = {row.pop("Header"): row for row in page.rows("confusion")}
    shown = {(true, other): n for true, row in matrix.items() for other, n in row.items() if n}
    assert shown == {(true, predicted): f"{count:,.0f}" for true, predicted, count in cells}


def test_the_worst_documents_and_their_commands(page, demo):
    worst = demo.query(
        "documents", "document_id, q", f"where status = 'scored' and {RECENT} order by q limit 15"
    )
    shown = [(row["Document"].split()[0], row["Q"]) for row in page.rows("documents")]
    assert shown == [(name, f"{q:.3f}") for name, q in worst]
    # Only with the run's settings does `explain` arrive at the stored Q.
    explained = docscore(*shlex.split(page.commands("documents")[0])[1:]).stdout
    assert f"= {worst[0][1]:.4f}" in explained


def test_a_range_is_judged_on_its_last_day(demo):
    page = report_of(demo.tables, "--start-date=2026-03-23", "--end-date=2026-03-24")
    assert page.verdict == ("good", "All is well: no alert")
    assert page.data["trend"]["days"] == ["23 Mar", "24 Mar"]
    assert "the change from 17–23 Mar" in page.text("headline")
