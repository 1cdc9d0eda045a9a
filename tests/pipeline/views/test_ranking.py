"""The ranking as people see it, in the summary and in the report."""

import json
import re
from pathlib import Path

import pytest

from docscore.transforms.core.text import printable
from tests.pipeline.views.html.pages import HOSTILE, Page, report_of, text_of
from tests.transforms.publish.nights import Nights
from tests.transforms.ranking.contests import answers, labels, vendors, write

DRIFT_TALK = re.compile(r"drift|all is well|no alert|history|reference|earlier days", re.IGNORECASE)


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


def page_of(nights):
    return Page(f"{nights.output}/report.html")


def sections(page):
    return [section.get("id") for section in page.root.iter("section")]


def words_of(page):
    return " ".join(map(text_of, page.root.iter("section")))


def test_the_summary_opens_with_the_ranking(nights):
    summary = vendors(nights).run().stdout.partition("\nTables ")[0]
    lines = [" ".join(line.split()) for line in summary.splitlines()]
    assert lines[3:6] == [
        "steady leads",
        "steady is ahead of easy by 0.150 ± 0.092 in Q, which is beyond chance.",
        "3 models on the same 50 labelled documents.",
    ]
    assert "2. easy 0.800 −0.150 ± 0.092 0.889 80.0% 10 0" in lines
    assert "1.0000" not in summary
    assert "all live" not in summary
    assert not DRIFT_TALK.search(summary)


def test_the_report_opens_with_the_ranking_and_pools_nothing(nights):
    vendors(nights).run()
    page = page_of(nights)
    assert sections(page)[0] == "ranking"
    assert text_of(page.root.find(".//title")).startswith("steady leads")
    assert [(r["Model"], r["Q"], r["Skipped"], r["Rejected"]) for r in page.rows("ranking")] == [
        ("1. steady", "0.950", "0", "0"),
        ("2. easy", "0.800", "10", "0"),
        ("3. sloppy", "0.640", "0", "3"),
    ]
    assert page.tile("q") is page.tile("unanswered") is None
    assert "Q" not in page.rows("headline")[0]
    [total] = (row for row in page.rows("fields") if row["Field"] == "total")
    assert (total["F1 of steady"], total["F1 of sloppy"]) == ("0.900", f"{17 / 47:.3f}")
    assert "Model steady" in page.text("confusion")
    assert not DRIFT_TALK.search(words_of(page))


def test_slices_are_shown_for_each_model(nights):
    north, south = range(40), range(40, 80)
    truth = labels(north, customer="north") + labels(south, customer="south")
    write(nights, truth, answers("a", range(80), wrong=north), answers("b", range(80)))
    nights.run(nights.config('slices = ["customer"]'))
    assert page_of(nights).rows("slices") == [
        {"Slice": "customer: north", "Labels": "40", "Q of b": "1.000", "Q of a": "0.500"},
        {"Slice": "customer: south", "Labels": "40", "Q of b": "1.000", "Q of a": "1.000"},
    ]


@pytest.mark.parametrize("days", [(None, None, None), (0, 1, 2)])
def test_the_command_gives_the_runs_ranking_even_from_an_older_record(nights, days):
    vendors(nights, days).run()
    expected = words_of(page_of(nights))
    assert words_of(report_of(nights.output)) == expected
    path = Path(nights.output, "_runs", "000001.json")
    record = json.loads(path.read_text())
    del record["ranking"], record["dated"]
    path.write_text(json.dumps(record))
    assert words_of(report_of(nights.output)) == expected


def test_a_range_of_days_is_ranked_alone_unless_a_day_is_damaged(nights):
    vendors(nights, (0, 1, 2)).run()
    page = report_of(nights.output, "--end-date=2026-03-03")
    assert [row["Model"] for row in page.rows("ranking")] == ["1. steady", "2. easy"]
    Path(nights.output, "rejects/date=2026-03-04/data.parquet").write_text("?")
    page = report_of(nights.output, "--start-date=2026-03-03")
    assert page["ranking"] is None
    assert "The rejects table is missing or unreadable" in page.text("verdict")


def test_one_model_without_dates_gets_no_verdict_on_drift(nights):
    write(nights, labels(range(40)), answers("a", range(40)))
    assert not DRIFT_TALK.search(nights.run().stdout.partition("\nTables ")[0])
    page = page_of(nights)
    assert (page.verdict[0], page.tile("q")[0], page["ranking"]) == ("plain", "1.000", None)
    assert not DRIFT_TALK.search(words_of(page))


def test_a_named_day_is_a_date(nights):
    write(nights, labels(range(40)), answers("a", range(40)))
    assert "Too little history" in nights.run("--date=2026-03-02").stdout
    assert page_of(nights).verdict == ("warn", "No alert, but too little could be checked")


def test_a_shadow_on_a_sample_follows_the_verdict_and_is_called_a_sample(nights):
    sample = answers("v2", range(0, 400, 10), 0, shadow=True)
    summary = write(nights, labels(range(400)), answers("v1", range(400), 0), sample).run().stdout
    page = page_of(nights)
    assert sections(page)[:4] == ["verdict", "ranking", "coverage", "headline"]
    for text in (summary, page.text("ranking")):
        assert "only the 40 labelled documents of 2 Mar that v2 (shadow) answered" in text
        assert "Left out: 360 labelled documents outside the sample." in text
    assert [row["Model"] for row in page.rows("ranking")] == ["1. v1", "1. v2 (shadow)"]


def test_an_open_alert_leads(nights):
    for on in range(9):
        ids = range(100 * on, 100 * on + 100)
        both = answers("a", ids, on, wrong=ids if on == 8 else ()) + answers("b", ids, on)
        nights.write(labels(ids), both, name=on)
    summary = nights.run().stdout
    assert summary.index("New alerts") < summary.index("b leads")
    page = page_of(nights)
    assert (sections(page)[:2], page.verdict[0]) == (["verdict", "ranking"], "bad")


@pytest.mark.parametrize(
    ("documents", "wrong", "finding"),
    [(50, 1, "that may be chance"), (20, 20, "too few labels"), (1, 1, "too few labels")],
)
def test_a_lead_that_is_not_shown_is_not_called_one(nights, documents, wrong, finding):
    ids = range(documents)
    write(nights, labels(ids), answers("a", ids), answers("b", ids, wrong=range(wrong))).run()
    assert re.match(f"No clear leader a is ahead of b .*{finding}", page_of(nights).text("ranking"))


def test_labels_from_the_review_queue_name_no_leader(nights):
    reviewed, sure = range(100), range(100, 400)
    live = answers("v1", reviewed, 0, wrong=reviewed, auto_processed=False)
    live += answers("v1", sure, 0, auto_processed=True)
    write(nights, labels(reviewed), live, answers("v2", range(400), 0, shadow=True)).run()
    assert re.match("No clear leader .* reviewed documents only", page_of(nights).text("ranking"))


def test_a_leader_in_q_that_has_fewer_right_values_is_said_to(nights):
    ids = range(100)
    near = answers("near", ids)
    for row in near:
        row["header"]["total"] = "aaab"
    write(nights, labels(ids), near, answers("exact", ids, wrong=range(60))).run()
    assert page_of(nights).text("ranking").startswith("near leads in Q, and exact in F1")


def test_names_stay_text(nights):
    ids = range(40)
    given = (answers(name, ids[n:], wrong=range(5 * n)) for n, name in enumerate(HOSTILE))
    summary = write(nights, labels(ids), *given).run().stdout
    page = page_of(nights)
    assert not re.search("[\x1b\u202e]", summary + page.source)
    assert not list(page.root.iter("img"))
    for name in map(printable, HOSTILE):
        assert name in summary
        assert name in page.text("ranking")
        assert name in page.text("fields")
