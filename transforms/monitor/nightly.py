"""Monitoring a run's days, and the later days that they bear on, in order of date.

A day's result depends only on the sums of that day and earlier ones, and on the causes that the
day before left in `drift`. So a backfill equals as many single runs.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from ..core.fields import Row
from ..schema.declaration import Table
from ..schema.monitoring import ALERTS, DRIFT
from ..settings.models import Settings
from . import rows
from .checks import Cause, Checks
from .findings import find
from .incidents import QUIET_DAYS, Identities, carry_forward, gather
from .model_checks import check_model
from .notices import Notice, notices_of, slices_left_out
from .profile import TRAFFIC, Profile
from .reference import History, ProfileLoader
from .traffic_checks import check_traffic

TableLoader = Callable[[Table, date], pa.Table | None]


@dataclass(frozen=True)
class MonitoredDay:
    day: date
    drift: pa.Table
    alerts: pa.Table
    estimates: pa.Table  # the keys of `quality`, and its estimate columns
    new_alerts: pa.Table  # the rows of `alerts` that no earlier day or run reported
    notices: tuple[Notice, ...]


def monitor_days(
    run_days: Collection[date],
    stored_days: Collection[date],
    load: ProfileLoader,
    load_stored: TableLoader,
    settings: Settings,
) -> Iterator[MonitoredDay]:
    """Yield every run day, and each later stored day whose monitoring may have changed.

    `load` gives the profile of a day's fresh or else stored sums. `load_stored` gives `drift` or
    `alerts` as they stood before this run.
    """
    if not run_days:
        return
    fresh, first = set(run_days), min(run_days)
    history = History(fresh.union(stored_days), load, settings.monitor)
    monitor = _Monitor(history, {day for day in stored_days if day >= first}, load_stored)
    last_fresh = first
    for day in sorted(fresh | monitor.replaced):
        result = monitor.check_day(day)
        last_fresh = day if day in fresh else last_fresh
        feeds_estimate = (day - last_fresh).days <= settings.monitor.reference_days
        if feeds_estimate or not all(
            (before := load_stored(table, day)) is not None and before.equals(after)
            for table, after in ((DRIFT, result.drift), (ALERTS, result.alerts))
        ):
            yield result


class _Monitor:
    def __init__(self, history: History, replaced: set[date], load_stored: TableLoader) -> None:
        self.history, self.load_stored = history, load_stored
        self.replaced = replaced  # the stored days that are monitored again
        self.stored_alerts = functools.cache(self._stored_alerts)
        self.states: dict[date, tuple[list[Cause], list[Row]]] = {}
        self.taken: set[str] = set()

    def check_day(self, day: date) -> MonitoredDay:
        history, previous = self.history, self.history.previous(day)
        causes, alerts = self._state(previous) if previous else ([], [])
        start = history.settings.history_start
        if start and start <= day:  # what had begun by then is accepted
            causes = [cause for cause in causes if cause.first_day > start]
            alerts = [alert for alert in alerts if alert["first_day"] > start]
        if previous:
            causes = _with_heirs(causes, history[previous], history[day])

        all_checks = [check_traffic(history, day, [c for c in causes if c.place.model == TRAFFIC])]
        estimates = [rows.ESTIMATES.schema.empty_table()]
        left_out = []
        for model, profile in history[day].models.items():
            model_causes = [cause for cause in causes if cause.place.model == model]
            checks, columns = check_model(history, day, model, model_causes)
            all_checks.append(checks)
            estimates.append(rows.estimate_rows(checks, columns))
            if profile.all_slices > len(checks.slices):
                left_out.append(slices_left_out(day, model, len(checks.slices), profile.all_slices))

        open_ids = {alert["alert_id"] for alert in alerts}
        open_places = [cause.place for cause in causes if cause.alert_id in open_ids]
        findings = [finding for checks in all_checks for finding in find(checks, open_places)]
        self.taken.update(cause.alert_id for cause in causes)
        identities = Identities(self._stored_near, self.taken)
        incidents = gather(day, findings, causes, identities)
        causes = carry_forward(day, incidents, causes, history.settings.reference_days)

        open_ids -= {incident.alert_id for incident in incidents}
        alerts = [a for a in alerts if a["alert_id"] in open_ids and _untested(a, day, all_checks)]
        alerts += [rows.alert_row(day, incident) for incident in incidents]
        alerts.sort(key=lambda alert: (alert["first_day"], alert["alert_id"]))
        drift = rows.drift_table(day, all_checks, causes, history.settings_changed(day))
        self.states[day] = rows.read_causes(drift), alerts
        notices = (*notices_of(day, drift), *left_out)
        history.forget_unused()
        table = pa.Table.from_pylist(alerts, ALERTS.schema)
        is_new = pc.is_in(table["alert_id"], pa.array(identities.new, pa.string()))
        new_alerts = table.filter(is_new)
        return MonitoredDay(day, drift, table, pa.concat_tables(estimates), new_alerts, notices)

    def _state(self, day: date) -> tuple[list[Cause], list[Row]]:
        if day in self.states:
            return self.states[day]
        drift = self.load_stored(DRIFT, day)
        return ([] if drift is None else rows.read_causes(drift)), self.stored_alerts(day)

    def _stored_alerts(self, day: date) -> list[Row]:
        alerts = self.load_stored(ALERTS, day)
        return [] if alerts is None else list(alerts.to_pylist())

    def _stored_near(self, day: date) -> list[Row]:
        """Return the alerts that this run replaces on the days around this one, nearest first."""
        near = [other for other in self.replaced if abs((other - day).days) <= QUIET_DAYS]
        near.sort(key=lambda other: (abs(other - day), other))
        return [alert for other in near for alert in self.stored_alerts(other)]


def _with_heirs(causes: list[Cause], yesterday: Profile, today: Profile) -> list[Cause]:
    """Copy the served model's causes to each new live model, until it proves free of them."""
    served, taken = yesterday.served, {cause.place.model for cause in causes}
    heirs = [m for m in today.models if not (m.shadow or m in yesterday.models or m in taken)]
    return causes + [
        replace(cause, place=cause.place._replace(model=heir))
        for heir in heirs
        for cause in causes
        if served and cause.place.model == served.model
    ]


def _untested(alert: Row, day: date, all_checks: Sequence[Checks]) -> bool:
    """Tell whether an alert stays open for now, for lack of documents or labels to test it."""
    place = rows.place_of(alert)
    of_model = [checks for checks in all_checks if checks.model == place.model]
    tested = any((cell := c.cell(place)) and c.evidence.has_today[cell] for c in of_model)
    return bool(of_model) and not tested and (day - alert["last_drift_day"]).days <= QUIET_DAYS
