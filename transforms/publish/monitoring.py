"""Staging what depends on earlier days."""

from collections.abc import Iterator
from datetime import date

import pyarrow as pa

from ..aggregate.tables import fill_quality
from ..aggregate.threshold import WINDOW_KINDS, trailing_thresholds
from ..core.fields import Row
from ..monitor.nightly import monitor_days
from ..monitor.notices import is_monitored, missing_days
from ..monitor.profile import Profile, reduce_day
from ..schema.monitoring import ALERTS, DRIFT
from ..schema.sums import MONITORED_KINDS
from ..schema.tables import QUALITY
from ..settings.models import Settings
from ..store.acknowledgements import read_acknowledgements
from ..store.sums import Sums
from .job import Job
from .staged import StagedOutput


def stage_monitoring(output: StagedOutput, job: Job) -> tuple[list[Row], list[Row], list[Row]]:
    """Monitor the run's days, and the later stored days whose past they change.

    Return the alerts of the run's last day, the new alerts of any day, and the notices.
    """
    settings = job.settings

    def load(day: date) -> Profile:
        sums, settings_hash = output.sums(day, MONITORED_KINDS)
        if settings_hash != settings.hash:
            # Another threshold alone leaves most signals comparable.
            for used in output.thresholds(day):
                if settings.with_threshold(used).hash == settings_hash:
                    return reduce_day(sums, settings.hash, used)
        return reduce_day(sums, settings_hash, settings.automation.threshold)

    fresh, stored = output.fresh_days, output.stored_days
    notices = missing_days(job.days, fresh, stored, settings.monitor.holidays)
    alerts, new_alerts, estimates = [], [], {}
    accepted = read_acknowledgements(job.output)
    for result in monitor_days(fresh, stored, load, output.rows_before, settings, accepted):
        output.restage(DRIFT, result.day, result.drift)
        output.restage(ALERTS, result.day, result.alerts)
        estimates[result.day] = [result.estimates]
        new_alerts += _dated(result.new_alerts, result.day)
        if result.day == fresh[-1]:
            alerts = _dated(result.alerts, result.day)
            if is_monitored(result.drift, dated=job.is_dated):
                notices += result.notices
    for day, window in _windows(output, settings):
        _fill_quality(output, day, window, *estimates.pop(day, []))
    for day, columns in estimates.items():
        _fill_quality(output, day, *columns)
    notice_rows: list[Row] = []
    for notice in notices:
        row = {"date": str(notice.day), "signal": notice.kind, "message": notice.message}
        (new_alerts if notice.is_alert else notice_rows).append(row)
    return alerts, new_alerts, notice_rows


def _windows(output: StagedOutput, settings: Settings) -> Iterator[tuple[date, pa.Table]]:
    """Yield the recommended thresholds of each day whose window includes a day of this run."""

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
