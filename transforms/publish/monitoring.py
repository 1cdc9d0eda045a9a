"""Staging what depends on earlier days: drift, alerts, and some columns of `quality`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa

from ..aggregate.summary import fill_quality
from ..aggregate.window import WINDOW_KINDS, trailing_thresholds
from ..core.days import Days
from ..monitor.nightly import MonitoredDay, monitor_days
from ..monitor.notices import Notice, missing_days
from ..schema.monitor_sums import MONITORED_KINDS
from ..schema.monitoring import ALERTS, DRIFT
from ..schema.summaries import QUALITY
from ..settings.models import Settings
from ..store.records import Row
from ..store.sums import Sums
from .staged_output import History


@dataclass
class Findings:
    alerts: list[Row] = field(default_factory=list)
    new_alerts: list[Row] = field(default_factory=list)
    notices: list[Row] = field(default_factory=list)


def stage_monitoring(history: History, days: Days, settings: Settings) -> Findings:
    """For the run's days, and for the later stored ones whose past has thereby changed."""
    findings = Findings()
    notices: list[Notice] = missing_days(days, history.fresh_days, history.stored_days)
    estimates = {}
    for result in _monitor(history, settings):
        history.restage(DRIFT, result.day, result.drift)
        history.restage(ALERTS, result.day, result.alerts)
        estimates[result.day] = result.estimates
        findings.new_alerts += _dated(result.new_alerts, result.day)
        if result.day == history.fresh_days[-1]:
            findings.alerts = _dated(result.alerts, result.day)
            notices += result.notices
    for day, window in _windows(history, settings):
        _fill_quality(history, day, window, *([estimates.pop(day)] if day in estimates else []))
    for day, columns in estimates.items():
        _fill_quality(history, day, columns)
    for notice in notices:
        row = {"date": str(notice.day), "signal": notice.kind, "message": notice.message}
        (findings.new_alerts if notice.trips else findings.notices).append(row)
    return findings


def _monitor(history: History, settings: Settings) -> Iterator[MonitoredDay]:
    return monitor_days(
        history.fresh_days,
        history.stored_days,
        lambda day: history.sums(day, MONITORED_KINDS),
        history.rows_before,
        settings,
    )


def _windows(history: History, settings: Settings) -> Iterator[tuple[date, pa.Table]]:
    def load(day: date) -> Sums | None:
        sums, settings_hash = history.sums(day, WINDOW_KINDS)
        return sums if settings_hash == settings.hash else None

    length = settings.automation.window_days
    later = [
        day
        for day in set(history.stored_days).difference(history.fresh_days)
        if any(0 < (day - fresh).days < length for fresh in history.fresh_days)
        and history.sums(day, ())[1] == settings.hash
    ]
    return trailing_thresholds([*history.fresh_days, *later], load, settings)


def _fill_quality(history: History, day: date, *columns: pa.Table) -> None:
    quality = history.rows(QUALITY, day)
    if quality is not None:
        history.restage(QUALITY, day, fill_quality(quality, *columns))


def _dated(alerts: pa.Table, day: date) -> list[Row]:
    return [{"date": str(day), **alert} for alert in alerts.to_pylist()]
