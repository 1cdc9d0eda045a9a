"""Notices of what the monitor could not test, so that silence is never taken for health."""

import itertools
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..core.days import WEEK, Days
from ..core.fields import ALL, Model
from ..core.holidays import is_holiday
from ..core.text import counted
from ..schema.monitoring import (
    SETTINGS_CHANGED,
    TESTED,
    TOO_FEW_DOCUMENTS,
    TOO_LITTLE_HISTORY,
)
from . import outlook
from .profile import TRAFFIC
from .reference import earlier

_NO_HISTORY = (TOO_LITTLE_HISTORY, SETTINGS_CHANGED)

Kind = Literal[
    "no_input", "too_little_history", "settings_changed", "too_few_documents", "slices_left_out",
    "labels_set_aside", "unwatched", "suspect", "note",
]  # fmt: skip


class Notice(NamedTuple):
    kind: Kind
    day: date
    message: str
    is_alert: bool = False  # counts as a new alert for --fail-on-alert


def count_checks(drift: pa.Table) -> int:
    """Count the rows of `drift` that were tested."""
    return sum(status in TESTED for status in drift["status"].to_pylist())


def is_monitored(drift: pa.Table, *, dated: bool) -> bool:
    """Tell whether drift is a question at all. Without dates it is, once there is a history."""
    return dated or count_checks(drift) > 0


def notices_of(day: date, drift: pa.Table) -> list[Notice]:
    """Return what a day's `drift` table says besides its alerts."""
    untested = _untested(day, drift)
    if unwatched := outlook.unwatched(drift):
        untested.append(Notice("unwatched", day, unwatched))
    elif not untested and outlook.lacks_reference(drift):  # as after an upgrade from format 1
        message = f"Too little history to add up confident errors on {day}."
        untested.append(Notice("too_little_history", day, message))
    return [
        *(Notice("suspect", day, message) for message in outlook.suspicions(drift)),
        *untested,
        *(Notice("note", day, message) for message in outlook.changes(drift)),
    ]


def _untested(day: date, drift: pa.Table) -> list[Notice]:
    """Return a notice for what a day's `drift` table did not test over all documents."""
    whole = drift.filter(pc.and_(pc.equal(drift["slice_name"], ALL), drift["field"].is_null()))
    columns = ("model_version", "shadow", "signal", "status", "reference_days", "documents")
    rows = [row for row in whole.select(columns).to_pylist() if row["documents"] is not None]
    if any(row["status"] == SETTINGS_CHANGED for row in rows):
        message = (
            f"The settings changed, so earlier days cannot be compared with {day}, and some or all "
            "signals were not tested. Score the last four weeks again to bring the reference back."
        )
        return [Notice("settings_changed", day, message)]

    notices = []
    for model, group in itertools.groupby(rows, Model.of):
        by_signal = {row["signal"]: row for row in group}
        subjects = {"automation_rate": f"drift in {model}", "q": f"the labelled quality of {model}"}
        for signal, what in subjects.items():
            row = by_signal.get(signal, {"status": None})
            if row["status"] in _NO_HISTORY:
                days = counted(row["reference_days"], "day")
                message = f"Too little history to test {what} on {day}: the reference has {days}."
                notices.append(Notice("too_little_history", day, message))
                break
            if row["status"] == TOO_FEW_DOCUMENTS:
                few = "labels" if signal == "q" else "documents"
                message = f"Too few {few} to test {what} on {day}."
                notices.append(Notice("too_few_documents", day, message))
                break
    volume = [r for r in rows if (r["model_version"], r["signal"]) == (TRAFFIC.version, "volume")]
    reported = any(notice.kind == "too_little_history" for notice in notices)
    if not reported and any(row["status"] in _NO_HISTORY for row in volume):
        message = f"Too little history to test volume and mix on {day}: they need about two weeks."
        notices.append(Notice("too_little_history", day, message))
    return notices


def labels_set_aside(day: date, model: Model) -> Notice:
    message = (
        f"On {day}, far more documents of {model} have a label than before, and its silent errors "
        "have gone. Such labels may copy the predictions, so the monitor does not use them. If a "
        "person checked them all, set `history_start` to the day on which that began."
    )
    return Notice("labels_set_aside", day, message)


def slices_left_out(day: date, model: Model, monitored: int, seen: int) -> Notice:
    """Return the notice that a model has too many slices. Both counts include the whole."""
    message = (
        f"Only the {monitored - 1:,} largest slices of {model} were monitored on {day}; "
        f"{seen - monitored:,} more count in the whole alone."
    )
    return Notice("slices_left_out", day, message)


def missing_days(
    days: Days,
    run_days: Collection[date],
    stored_days: Collection[date],
    holidays: Sequence[str] = (),
) -> list[Notice]:
    """Return a notice for each stretch of the run's days that had no input.

    It counts as an alert unless the days are stored, or an earlier run has passed them, or their
    weekday is always empty, or they are holidays.
    """
    fresh, known = set(run_days), {*run_days, *stored_days}
    first = days.first if days.first != date.min else min(fresh, default=days.last)
    last = days.last if days.last != date.max else max(fresh, default=first)
    first_run = not any(day in days for day in stored_days)
    oldest = min(known, default=date.max)

    def is_news(day: date) -> bool:
        weeks = [earlier(day, WEEK * number) for number in range(1, 5)]
        weeks = [other for other in weeks if other >= oldest]
        day_off = is_holiday(day, holidays) or (len(weeks) >= 2 and known.isdisjoint(weeks))
        return day not in known and not day_off and (day == last or (first_run and day > oldest))

    notices = []
    bounds = [first.toordinal() - 1, *(d.toordinal() for d in sorted(fresh)), last.toordinal() + 1]
    for before, after in itertools.pairwise(bounds):
        if after - before > 1:
            start, end = date.fromordinal(before + 1), date.fromordinal(after - 1)
            latest = (end - timedelta(n) for n in range(min(after - before - 1, WEEK)))
            span = f"on {end}" if start == end else f"from {start} to {end}"
            is_alert = days.bounded and any(map(is_news, latest))
            notices.append(Notice("no_input", end, f"There was no input {span}.", is_alert))
    return notices
