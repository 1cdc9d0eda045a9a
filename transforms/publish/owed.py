"""Alerts that people are still owed.

Each run record carries on what earlier runs left untold, so only the newest is needed. A record
never changes, so an empty marker in `OUTPUT/_told/` says that the telling was done. It is written
afterwards: a kill in between repeats an alert, and never loses one.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence

from .. import storage
from ..core.fields import Row
from ..store.records import Delivery, RunRecord
from .job import Job


def left_by(record: RunRecord | None, output: str, notifies: bool) -> tuple[list[Row], Delivery]:
    """Return the new alerts that a run never reported, and the delivery that the next inherits."""
    if record is None or record.delivery is None:  # no marker was written in table format 1
        return [], Delivery(notifies=notifies)
    reported = not record.new_alerts or storage.exists(_marker(output, _report_key(record)))
    unreported = [] if reported else record.new_alerts
    waiting = unsent(record, output)
    if notifies and not record.delivery.notifies:
        waiting = _queued(waiting, unreported, record.run_id)
    return unreported, Delivery(notifies=notifies, alerts=waiting)


def with_owed(found: Sequence[Row], job: Job) -> tuple[list[Row], Delivery]:
    """Add what the job inherited to the alerts that it found. Return them, and their delivery."""
    new_alerts = [*_without(job.unreported, found), *found]
    if not job.delivery.notifies:
        return new_alerts, job.delivery
    queued = _queued(job.delivery.alerts, found, job.run_id)
    return new_alerts, Delivery(notifies=True, alerts=queued)


def mark_reported(record: RunRecord, output: str) -> None:
    """Note that the record's new alerts have reached whoever started the run."""
    if record.new_alerts and record.status == "published":
        storage.write_bytes(_marker(output, _report_key(record)), b"")


def unsent(record: RunRecord, output: str, recipient: str = "") -> dict[str, Row]:
    """Return, by key, the alerts that are yet to be sent: to anyone, or to this recipient."""
    if record.delivery is None or not record.delivery.alerts:
        return {}
    told = set(storage.list_names(_marker(output, "")))
    alerts = record.delivery.alerts.items()
    return {key: row for key, row in alerts if told.isdisjoint({key, f"{key}.{recipient}"})}


def mark_sent(keys: Iterable[str], output: str, recipient: str = "") -> None:
    """Note that the alerts have been sent: to everyone, or to this recipient."""
    for key in keys:
        storage.write_bytes(_marker(output, f"{key}.{recipient}" if recipient else key), b"")


def _queued(waiting: Mapping[str, Row], alerts: Sequence[Row], run_id: str) -> dict[str, Row]:
    added = _without(alerts, waiting.values())
    return {**waiting, **{_sending_key(alert, run_id): alert for alert in added}}


def _without(alerts: Sequence[Row], others: Collection[Row]) -> list[Row]:
    known = set(map(_identity, others))
    return [alert for alert in alerts if _identity(alert) not in known]


def _identity(alert: Row) -> str:
    """Days without input have no id, but their message names them."""
    return str(alert.get("alert_id") or alert["message"])


def _sending_key(alert: Row, run_id: str) -> str:
    # An id that the monitor raises a second time is news. The same missing day is not, though
    # every run that misses it lists it.
    occasion = run_id if alert.get("alert_id") else ""
    digest = hashlib.sha256(f"{occasion} {_identity(alert)}".encode()).hexdigest()
    return f"sent-{alert['date']}-{digest[:16]}"


def _report_key(record: RunRecord) -> str:
    return f"reported-{record.number:06d}-{record.run_id}"


def _marker(output: str, name: str) -> str:
    # Not in `_runs`, where schedulers take every file for a record.
    return storage.join(output, "_told", name)
