import io
from collections import Counter
from datetime import date

import pydantic
import pytest

from docscore.transforms.core.days import Days
from docscore.transforms.monitor.nightly import monitor_days
from docscore.transforms.monitor.notices import missing_days, notices_of
from docscore.transforms.monitor.profile import reduce_day
from docscore.transforms.schema.sums import MONITORED_KINDS
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.sums import read_settings_hash, read_sums, write_sums
from tests.builders import sums_file
from tests.transforms.monitor.helpers import (
    day,
    drift_row,
    healthy_days,
    healthy_store,
    settings_with,
    sums_of,
    world,
)
from tests.transforms.monitor.pool import SETTINGS
from tests.transforms.monitor.world import Fault, Store


def test_a_backfill_of_90_days_equals_90_single_runs():
    def sums(number):
        fault = 20 <= number < 60 or number == 80
        order = {"header": {"po": ("A-1", 0.9)}, "model_version": f"v{number // 40}"}
        labels = [order | {"customer": f"c{n % 2}"} for n in range(60 + number % 7)]
        lost = [d | {"header": {}} if fault and d["customer"] == "c1" else d for d in labels]
        return sums_of(labels, lost)

    days = {number: sums(number) for number in range(91) if number != 33}
    nightly = Store()
    singles = [nightly.run({number: each})[0] for number, each in days.items()]
    backfill = Store().run(days)
    assert backfill == singles
    assert [result.day for result in backfill if len(result.new_alerts)] == [day(20), day(80)]
    assert sum(len(result.alerts) for result in backfill) == 40


def test_stored_sums_are_each_read_once_and_give_the_same_result():
    files, loads = {}, Counter()
    for number, sums in healthy_days().items():
        write_sums(sums, SETTINGS.hash, files.setdefault(day(number), io.BytesIO()))

    def load(wanted):
        loads[wanted] += 1
        file = sums_file(files[wanted])
        return reduce_day(read_sums(file, MONITORED_KINDS), read_settings_hash(file))

    fresh = [day(number) for number in (25, 26, 27)]
    results = list(monitor_days(fresh, list(files), load, lambda table, day: None, SETTINGS))
    assert results == healthy_store().run({n: healthy_days()[n] for n in (25, 26, 27)})
    assert set(loads.values()) == {1}


def test_rescoring_a_day_brings_later_days_up_to_date_and_leaves_the_rest():
    settings, source = settings_with(reference_days=7), world(documents=2_000)
    days = {number: source.day(number).sums() for number in range(28)}
    mended = days[9]
    store = Store(settings)
    store.run(days | {9: source.day(9, Fault("vanished")).sums()})
    results = store.run({9: mended})
    assert [result.day for result in results] == [day(number) for number in range(9, 17)]
    clean = Store(settings)
    clean.run(days)
    assert store.tables == clean.tables


def test_too_little_history_is_said_and_not_passed_as_healthy():
    results = Store().run({number: healthy_days()[number] for number in range(13)})
    assert "ok" not in results[6].drift["status"].to_pylist()
    assert results[6].notices[0].message == (
        "Too little history to test drift in model 'v1' on 2026-03-08: the reference has 6 days."
    )
    assert drift_row(results[7], "q")["status"] == "ok"
    assert "volume and mix" in results[7].notices[0].message
    assert "too_little_history" not in [notice.kind for notice in results[12].notices]


def test_a_change_of_settings_is_reported_as_that_and_not_as_drift():
    store = healthy_store()
    store.settings = Settings(slices=SETTINGS.slices, quality={"beta": 0.9})
    (result,) = store.run({28: world().day(28, Fault("failed")).sums()})
    assert len(result.alerts) == 0
    assert drift_row(result, "q")["status"] == "settings_changed"
    assert [notice.kind for notice in notices_of(result.day, result.drift)] == ["settings_changed"]


WORKDAYS = [number for number in range(19) if number % 7 < 5]


@pytest.mark.parametrize(
    ("asked", "fresh", "stored", "expected"),
    [
        ((8, 10), [8, 9, 10], range(10), []),
        ((8, 10), [8, 9], range(10), [("on 2026-03-12", True)]),
        ((9, 11), [9, 11], range(10), [("on 2026-03-12", False)]),  # last night's run said so
        ((8, 10), [8, 9], range(11), [("on 2026-03-12", False)]),
        ((0, 9), [0, 1, 9], [], [("from 2026-03-04 to 2026-03-10", True)]),
        ((18, 19), [18], WORKDAYS, [("on 2026-03-21", False)]),
        (None, [0, 2], [], [("on 2026-03-03", False)]),
    ],
)
def test_days_with_no_input(asked, fresh, stored, expected):
    days = Days(*map(day, asked)) if asked else Days()
    notices = missing_days(days, list(map(day, fresh)), list(map(day, stored)))
    assert [(n.message, n.is_alert) for n in notices] == [
        (f"There was no input {when}.", is_alert) for when, is_alert in expected
    ]


@pytest.mark.parametrize(
    ("monitor", "complaint"),
    [
        ({"reference_start": date(2026, 1, 1)}, "needs both"),
        ({"reference_start": date(2026, 2, 1), "reference_end": date(2026, 1, 1)}, "must span"),
        ({"reference_days": 5}, "min_days"),
        ({"effects": {"q": 0}}, "greater than 0"),
        ({"effects": {"accuracy": 1}}, "not permitted"),
    ],
)
def test_unusable_settings_are_refused(monitor, complaint):
    with pytest.raises(pydantic.ValidationError, match=complaint):
        Settings(monitor=monitor)
