import pytest

from docscore.tools.demo import story
from docscore.transforms.core.text import printable
from tests.pipeline.views.html import cases
from tests.pipeline.views.html.browser import DESKTOP, PHONE, open_page
from tests.pipeline.views.html.pages import HOSTILE, docscore

pytestmark = pytest.mark.external

CHART = "Chart.getChart(document.querySelector('{} canvas'))"


def lines(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_threshold_control_shows_what_the_automation_table_says(browser, demo):
    own = f"slice_name = 'all' and model_version = '{story.NEW_MODEL}' and not shadow"
    rate = "sum(silent_error_rate_numerator) / sum(silent_error_rate_denominator)"
    sums = f"sum(automated), sum(documents), {rate}, count(*)"

    def check(threshold):
        where = f"where {own} and threshold = {threshold}"
        [(automated, documents, errors, days)] = demo.query("automation", sums, where)
        assert page.text_content("#threshold-value") == str(threshold)
        assert lines(page, "#would-automate dd")[:2] == [
            f"{automated / documents:.1%}",
            f"{int(automated / days + 0.5):,} documents a day",
        ]
        share, slipped, _ = lines(page, "#would-slip dd")
        assert share == f"{errors:.1%}"
        assert float(slipped.split()[0]) == pytest.approx(errors * automated / days, abs=0.5)
        [chosen] = page.evaluate(CHART.format("#automation") + ".data.datasets[0].data")
        assert (chosen["x"], chosen["y"]) == pytest.approx(
            (automated / documents, errors), abs=1e-7
        )

    with open_page(browser, demo.tables / "report.html") as page:
        check(0.8)
        page.fill("#threshold", "50")
        check(0.5)
        page.press("#threshold", "ArrowRight")
        check(0.51)
        page.click("#to-recommended")
        last = f"where {own} and date = '{story.LAST_DAY}'"
        check(demo.query("quality", "window_recommended_threshold", last)[0][0])
        page.press("#threshold", "End")
        assert lines(page, "#would-slip dd")[:2] == ["–", "nothing is automated"]


def test_a_slice_can_be_traced_and_tables_sorted(browser, demo):
    with open_page(browser, demo.tables / "report.html") as page:
        page.select_option("#trend-slice", "customer: alpine-tools")
        where = "where slice_value = 'alpine-tools' and not shadow group by date order by date"
        expected = demo.query("quality", "sum(q_numerator) / sum(q_denominator)", where)
        drawn = page.evaluate(CHART.format("#trends") + ".data.datasets[0].data")
        assert drawn == pytest.approx([q for (q,) in expected], abs=1e-5)

        for descending in (False, True):
            page.click("#fields th >> text=Predicted")
            counts = [int(n.replace(",", "")) for n in lines(page, "#fields td:nth-child(6)")]
            assert counts == sorted(counts, reverse=descending)
        page.click("#fields th >> text=Field")
        assert (names := lines(page, "#fields td:first-child .name")) == sorted(names)

        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.click("#verdict .command button >> nth=0")
        page.wait_for_selector("text=Copied")
        assert page.evaluate("navigator.clipboard.readText()") == lines(page, "#verdict code")[0]


def use_everything(page):
    for choice in page.locator("select:visible").all():
        for index in range(choice.locator("option").count()):
            choice.select_option(index=index)
    for canvas in page.locator("canvas").all():
        canvas.click()
    for control in page.locator("#automation button:visible, th button >> nth=0").all():
        control.click()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize("case", cases.CASES)
def test_every_kind_of_data_opens_without_a_fault(browser, scored, case, width):
    with open_page(browser, f"{scored(case).output}/report.html", width) as page:
        use_everything(page)
        assert page.locator("h1").is_visible()
        assert page.locator("figure").count() == page.locator("figure canvas").count()
        unfair = case is cases.only_doubtful_reviewed
        assert page.is_visible("#trends .caution") == unfair
        # The curve also counts the last day's doubtful documents, which no label covers yet.
        assert page.is_visible("#automation .caution") == (unfair or case is cases.late_labels)


def test_the_demo_fits_a_phone(browser, demo):
    with open_page(browser, demo.tables / "report.html", PHONE) as page:
        use_everything(page)
        assert page.locator("#verdict canvas").bounding_box()["y"] + page.evaluate("scrollY") < 900


def test_hostile_names_stay_text(browser, scored, tmp_path):
    nights = scored(cases.hostile)
    with open_page(browser, f"{nights.output}/report.html") as page:
        titles = {f"customer: {printable(name)}" for name in HOSTILE}
        assert titles < set(lines(page, "#trend-slice option"))
        assert printable(HOSTILE[1]) in page.text_content("#automation-basis")
        assert page.evaluate("window.injected") is None

    inputs = "--ground-truth", nights.truth, "--predictions", nights.predicted
    docscore("explain", f"{HOSTILE[0]}8-0", *inputs, "--html", tmp_path / "explain.html")
    with open_page(browser, tmp_path / "explain.html", PHONE) as page:
        assert HOSTILE[0] in page.title()
        assert {"<b>right</b>", "<i>wrong</i>"} == set(lines(page, "td.value"))
        assert page.evaluate("window.injected") is None


def test_the_policy_stops_a_script_that_got_into_the_page(browser, scored, tmp_path):
    docscore("report", scored(cases.one_day).output, "--html", tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    (tmp_path / "page.html").write_text(
        text.replace("<main>", "<main><script>window.injected=1</script>")
    )
    with (
        pytest.raises(AssertionError, match="Content Security Policy"),
        open_page(browser, tmp_path / "page.html") as page,
    ):
        assert page.evaluate("window.injected") is None
