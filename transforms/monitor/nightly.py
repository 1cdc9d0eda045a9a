"""Monitoring a run's days, and the later days that they bear on, in order of date.

A day's result depends on the sums of that day and earlier ones, and on the causes that the day
before left in `drift`. So a backfill equals as many single runs. Beyond that, an alert that a run
has reported is not taken back without evidence.
"""

import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from ..core.fields import Row
from ..schema.declaration import Table
from ..schema.monitoring import ALERTS, DRIFT
from ..settings.models import Settings
from ..store.acknowledgements import Acknowledgement
from . import rows
from .accepted import accepted_causes
from .checks import Cause, Checks
from .findings import find
from .incidents import QUIET_DAYS, Identities, Incident, carry_forward, gather
from .messages import unconfirmed
from .model_checks import check_model
from .notices import Notice, labels_set_aside, notices_of, slices_left_out
from .profile import TRAFFIC, Profile
from .recovery import recovered_on
from .reference import History, ProfileLoader
from .traffic_checks import check_traffic

TableLoader = Callable[[Table, date], pa.Table | None]
_State = tuple[list[Cause], list[Row]]  # what a day leaves for the next: causes and open alerts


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
    acknowledgements: Sequence[Acknowledgement] = (),
) -> Iterator[MonitoredDay]:
    """Yield every run day, and each later stored day whose monitoring may have changed.

    `load` gives the profile of a day's fresh or else stored sums. `load_stored` gives `drift` or
    `alerts` as they stood before this run.
    """
    if not run_days:
        return
    fresh, first = set(run_days), min(run_days)
    history = History(fresh.union(stored_days), load, settings)
    replaced = {day for day in stored_days if day >= first}
    monitor = _Monitor(history, replaced, load_stored, acknowledgements)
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
    def __init__(
        self,
        history: History,
        replaced: set[date],
        load_stored: TableLoader,
        acknowledgements: Sequence[Acknowledgement],
    ) -> None:
        self.history, self.load_stored = history, load_stored
        self.acknowledgements = acknowledgements
        self.replaced = replaced  # the stored days that are monitored again
        self.stored_alerts = functools.cache(self._stored_alerts)
        self.states: dict[date, _State] = {}
        self.taken: set[str] = set()
        self.withdrawn: set[str] = set()

    def check_day(self, day: date) -> MonitoredDay:
        history, previous = self.history, self.history.previous(day)
        causes, alerts = self._unaccepted(day, self._state(previous) if previous else ([], []))
        open_ids = {alert["alert_id"] for alert in alerts}
        causes = [replace(cause, is_open=cause.alert_id in open_ids) for cause in causes]
        if previous:
            causes = _with_heirs(causes, history[previous], history[day])
        all_checks, estimates, left_out = self._test(day, causes)

        open_places = [cause.place for cause in causes if cause.is_open]
        found = [find(checks, open_places) for checks in all_checks]
        findings, notes = ([*itertools.chain(*lists)] for lists in zip(*found, strict=True))
        self.taken.update(cause.alert_id for cause in causes)
        identities = Identities(self._stored_near, self.taken)
        incidents = gather(day, findings, causes, identities)
        causes = carry_forward(day, incidents, causes, history.settings.reference_days)

        open_ids -= {incident.alert_id for incident in incidents}
        earlier = {alert["alert_id"]: alert for alert in alerts}
        found_today = [_row_of(day, one, earlier.get(one.alert_id)) for one in incidents]
        quiet = [alert for alert in alerts if alert["alert_id"] in open_ids]
        causes, alerts = _unrecovered(day, (causes, quiet), all_checks)
        reported_causes, reported = self._reported_before(day, all_checks, causes)
        alerts += [*reported, *found_today]
        alerts.sort(key=lambda alert: (alert["first_day"], alert["alert_id"]))
        drift = rows.drift_table(
            day, all_checks, causes + reported_causes, notes, history.settings_changed(day)
        )
        self.states[day] = rows.read_causes(drift), alerts
        notices = (*notices_of(day, drift), *left_out)
        history.forget_unused()
        table = pa.Table.from_pylist(alerts, ALERTS.schema)
        is_new = pc.is_in(table["alert_id"], pa.array(identities.new, pa.string()))
        return MonitoredDay(day, drift, table, estimates, table.filter(is_new), notices)

    def _test(self, day: date, causes: list[Cause]) -> tuple[list[Checks], pa.Table, list[Notice]]:
        """Return the traffic's tests and each model's, the estimates, and what was left out."""
        history, accepted = self.history, [*accepted_causes(self.acknowledgements, day)]
        of_traffic = [cause for cause in causes if cause.place.model == TRAFFIC]
        all_checks = [check_traffic(history, day, of_traffic, accepted)]
        estimates, left_out = [rows.ESTIMATES.schema.empty_table()], []
        for model, profile in history[day].models.items():
            of_model = [cause for cause in causes if cause.place.model == model]
            checks, columns = check_model(history, day, model, of_model, accepted)
            all_checks.append(checks)
            estimates.append(rows.estimate_rows(checks, columns))
            if checks.relabeled:
                left_out.append(labels_set_aside(day, model))
            if profile.all_slices > len(checks.slices):
                left_out.append(slices_left_out(day, model, len(checks.slices), profile.all_slices))
        return all_checks, pa.concat_tables(estimates), left_out

    def _unaccepted(self, day: date, state: _State) -> _State:
        """Leave out what was acknowledged, and what had begun by `history_start`."""
        start = self.history.settings.history_start
        start = start if start and start <= day else date.min
        ids = {one.alert_id for one in self.acknowledgements if one.day <= day}
        self.taken |= ids
        return (
            [c for c in state[0] if c.first_day > start and c.alert_id not in ids],
            [a for a in state[1] if a["first_day"] > start and a["alert_id"] not in ids],
        )

    def _reported_before(
        self, day: date, all_checks: Sequence[Checks], known: Sequence[Cause]
    ) -> _State:
        """Keep the day's stored alerts that this run did not find again, unless they are disproved.

        Under new settings there may be no reference to find them by.
        """
        gone = self.taken | self.withdrawn
        if day not in self.replaced or all(a["alert_id"] in gone for a in self.stored_alerts(day)):
            return [], []
        causes, alerts = self._unaccepted(day, self._stored_state(day))
        kept: _State = [], []
        places = {cause.place for cause in known}
        for alert in (alert for alert in alerts if alert["alert_id"] not in gone):
            its = [cause for cause in causes if cause.alert_id == alert["alert_id"]]
            if rows.place_of(alert) in places or recovered_on(alert, its, all_checks, day, day):
                self.withdrawn.add(alert["alert_id"])
            else:
                kept[0].extend(cause for cause in its if cause.place not in places)
                kept[1].append(alert)
                self.taken.add(alert["alert_id"])
        return kept

    def _state(self, day: date) -> _State:
        return self.states[day] if day in self.states else self._stored_state(day)

    def _stored_state(self, day: date) -> _State:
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


def _row_of(day: date, incident: Incident, earlier: Row | None) -> Row:
    """A trend alone keeps an alert open, but says less than the words that it had."""
    if (
        earlier
        and incident.lead.place.signal.is_trend
        and not rows.place_of(earlier).signal.is_trend
    ):
        return unconfirmed(earlier)
    return rows.alert_row(day, incident)


def _unrecovered(day: date, state: _State, all_checks: Sequence[Checks]) -> _State:
    """Keep those of the alerts that are not shown to be over. A fault lasted until it was."""
    causes, still_open = state[0], []
    for alert in state[1]:
        its = [cause for cause in causes if cause.alert_id == alert["alert_id"]]
        first = alert["last_drift_day"] + timedelta(1)
        if back := recovered_on(alert, its, all_checks, first, day):
            causes = [replace(c, last_day=back - timedelta(1)) if c in its else c for c in causes]
        else:
            still_open.append(unconfirmed(alert))
    return causes, still_open
