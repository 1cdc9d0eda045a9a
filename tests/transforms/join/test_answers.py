"""Rows on both sides of midnight, and corrections on later days, belong to one answer."""

import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from docscore import Settings, score_tables
from tests.transforms.publish.nights import Nights, day

VALUES = [
    (None, "po", "7"),
    (None, "total", "5"),
    (None, "net", "4"),
    (0, "sku", "a"),
    (1, "sku", "b"),
]
SECOND, HOUR = timedelta(seconds=1), timedelta(hours=1)
MIDNIGHT = datetime.combine(day(1), time(), UTC)


def rows(values, at=None, id="1"):
    when = {"processed_at": at} if at else {}
    return [
        {"document_id": id, "line_item": n, "field": f, "value": v} | when for n, f, v in values
    ]


def units(truth, predicted, on=None, revisions=None, **chosen):
    settings = Settings(predictions={"revisions": revisions}, **chosen)
    found = score_tables(*map(pa.Table.from_pylist, (truth, predicted)), settings, day=on)
    scored = [
        (r["date"], r["status"], r["correct"], r["missing"]) for r in found["documents"].to_pylist()
    ]
    return scored + [(r["date"], "rejected") for r in found["rejects"].to_pylist()]


@pytest.mark.parametrize("revisions", [None, "document", "value"])
@pytest.mark.parametrize("timezone", ["UTC", "Asia/Kolkata"])
@pytest.mark.parametrize("cut", [1, 3, 4, -1, -2])
def test_rows_across_midnight_count_as_they_do_within_a_day(cut, timezone, revisions):
    first, second = (VALUES[:cut], VALUES[cut:]) if cut > 0 else (VALUES[cut:], VALUES[:cut])

    def scored(at, on=None):
        predicted = rows(first, at - SECOND) + rows(second, at)
        return units(rows(VALUES), predicted, on, revisions, timezone=timezone)

    midnight = datetime.combine(day(1), time(), ZoneInfo(timezone))
    [expected] = scored(midnight - 5 * HOUR)
    assert scored(midnight) == scored(midnight, day(0)) == [expected]
    assert scored(midnight, day(1)) == []


@pytest.mark.parametrize("revisions", [None, "document", "value"])
@pytest.mark.parametrize("gap", [SECOND, 9 * HOUR])
@pytest.mark.parametrize(
    ("again", "counts"), [(VALUES, (5, 0)), (VALUES[:3], (3, 2)), ([(None,) * 3], (0, 5))]
)
def test_a_new_answer_counts_on_its_own_day(again, counts, gap, revisions):
    predicted = rows(VALUES, MIDNIGHT - gap) + rows(again, MIDNIGHT + gap)
    assert units(rows(VALUES), predicted, None, revisions) == [
        (day(0), "scored", 5, 0),
        (day(1), "scored", *counts),
    ]


@pytest.mark.parametrize("later", [1, 40])
def test_a_correction_on_a_later_day_mends_the_first_answer(tmp_path, later):
    wrong = [(None, "po", "8"), *VALUES[1:]]
    noon = MIDNIGHT - 12 * HOUR
    nights = Nights(tmp_path).write(rows(VALUES) + rows(VALUES, id="2"), rows(wrong, noon))
    then = noon + timedelta(later)
    nights.write(None, rows(VALUES[:1], then), name="correction")
    nights.write(None, rows(VALUES, then, id="2"), name="new")
    config = nights.config('[predictions]\nrevisions = "value"')
    for on, id in ((0, "1"), (later, "2")):
        nights.run(f"--date={day(on)}", config)
        assert [(row["document_id"], row["correct"]) for row in nights.rows("documents", on)] == [
            (id, 5)
        ]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("gap", "crashes"), [(SECOND, 0), (2 * HOUR, 1)])
def test_a_label_is_answered_by_a_prediction_just_across_midnight(tmp_path, gap, crashes, sign):
    def document(id, at):
        return {"document_id": id, "processed_at": at, "header": {"po": "7"}}

    others = [document(f"{on}-{n}", MIDNIGHT + on * 12 * HOUR) for on in (-1, 1) for n in range(2)]
    nights = Nights(tmp_path).write([*others, document("1", MIDNIGHT - sign * SECOND)], others)
    nights.write(None, [document("1", MIDNIGHT + sign * gap)], name="late")
    on = int(sign < 0)
    for flags in ([], [f"--date={day(on)}"]):
        nights.run(*flags)
        statuses = sorted(row["status"] for row in nights.rows("documents", on))
        assert statuses == ["no_prediction"] * crashes + ["scored"] * 2


def test_a_plain_date_is_not_near_midnight():
    truth, predicted = rows(VALUES, day(0)), rows(VALUES, day(1))
    assert [unit[1] for unit in units(truth, predicted)] == ["no_prediction", "scored"]


@pytest.mark.parametrize("revisions", [None, "document", "value"])
def test_a_day_scores_the_same_whichever_days_are_run(revisions):
    rng, truth, predicted = random.Random(0), [], []

    def moment():
        return MIDNIGHT + timedelta(
            rng.randrange(3), rng.choice([1, 3_000, 40_000]) * rng.uniform(-1, 1)
        )

    for id in map(str, range(300)):
        truth += rows(VALUES, moment(), id)
        for _ in range(rng.randint(1, 4)):
            predicted += rows(rng.sample(VALUES, rng.choice([1, 2, 5])), moment(), id)
    by_day = [unit for on in range(4) for unit in units(truth, predicted, day(on), revisions)]
    assert sorted(by_day) == sorted(units(truth, predicted, None, revisions))
