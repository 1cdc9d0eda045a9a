"""Staging what depends on earlier days: drift, alerts, and some columns of `quality`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa

from ..aggregate.summary import fill_quality
from ..aggregate.window import WINDOW_KINDS, trailing_thresholds
from ..core.days import Days
from ..core.fields import Row
from ..monitor.nightly import MonitoredDay, monitor_days
from ..monitor.notices import Notice, missing_days
from ..schema.monitor_sums import MONITORED_KINDS
from ..schema.monitoring import ALERTS, DRIFT
from ..schema.summaries import QUALITY
from ..settings.models import Settings
from ..store.sums import Sums
from .staged_output import StagedOutput


@dataclass
class Monitored:
    alerts: list[Row] = field(default_factory=list)
    new_alerts: list[Row] = field(default_factory=list)
    notices: list[Row] = field(default_factory=list)


def stage_monitoring(output: StagedOutput, days: Days, settings: Settings) -> Monitored:
    """For the run's days, and for the later stored ones whose past has thereby changed."""
    monitored = Monitored()
    notices: list[Notice] = missing_days(days, output.fresh_days, output.stored_days)
    estimates = {}
    for result in _monitor(output, settings):
        output.restage(DRIFT, result.day, result.drift)
        output.restage(ALERTS, result.day, result.alerts)
        estimates[result.day] = result.estimates
        monitored.new_alerts += _dated(result.new_alerts, result.day)
        if result.day == output.fresh_days[-1]:
            monitored.alerts = _dated(result.alerts, result.day)
            notices += result.notices
    for day, window in _windows(output, settings):
        _fill_quality(output, day, window, *([estimates.pop(day)] if day in estimates else []))
    for day, columns in estimates.items():
        _fill_quality(output, day, columns)
    for notice in notices:
        row = {"date": str(notice.day), "signal": notice.kind, "message": notice.message}
        (monitored.new_alerts if notice.trips else monitored.notices).append(row)
    return monitored


def _monitor(output: StagedOutput, settings: Settings) -> Iterator[MonitoredDay]:
    return monitor_days(
        output.fresh_days,
        output.stored_days,
        lambda day: output.sums(day, MONITORED_KINDS),
        output.rows_before,
        settings,
    )


def _windows(output: StagedOutput, settings: Settings) -> Iterator[tuple[date, pa.Table]]:
    def load(day: date) -> Sums | None:
        sums, settings_hash = output.sums(day, WINDOW_KINDS)
        return sums if settings_hash == settings.hash else None

    length = settings.automation.window_days
    later = [
        day
        for day in set(output.stored_days).difference(output.fresh_days)
        if any(0 < (day - fresh).days < length for fresh in output.fresh_days)
        and output.sums(day, ())[1] == settings.hash
    ]
    return trailing_thresholds([*output.fresh_days, *later], load, settings)


def _fill_quality(output: StagedOutput, day: date, *columns: pa.Table) -> None:
    if output.has(QUALITY, day):
        output.restage(QUALITY, day, fill_quality(output.whole_day(QUALITY, day), *columns))


def _dated(alerts: pa.Table, day: date) -> list[Row]:
    return [{"date": str(day), **alert} for alert in alerts.to_pylist()]
