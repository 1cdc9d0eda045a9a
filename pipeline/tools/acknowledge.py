"""Accepting an open alert's change as the new normal."""

import pyarrow.compute as pc

from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Row
from docscore.transforms.core.text import indented
from docscore.transforms.publish.commit import make_moves
from docscore.transforms.schema.monitoring import ALERTS, DRIFT
from docscore.transforms.store.acknowledgements import (
    Acknowledgement,
    read_acknowledgements,
    write_acknowledgement,
)
from docscore.transforms.store.records import newest_record
from docscore.transforms.store.tables import Store


def open_alerts(output: str) -> list[Row]:
    """Return the alerts of the last stored day that nobody has accepted."""
    if record := newest_record(output):
        make_moves(record, output)  # a run that was killed may have left the tables behind
    store, accepted = Store(output), {one.alert_id for one in read_acknowledgements(output)}
    alerts = store.whole_day(ALERTS, store.days_within()[-1]).to_pylist()
    return [alert for alert in alerts if alert["alert_id"] not in accepted]


def acknowledge(output: str, alert_id: str) -> Row | None:
    """Record the acceptance, and return the alert. None means that it was accepted before."""
    alerts, alert_id = open_alerts(output), alert_id.strip().lower()
    if any(one.alert_id == alert_id for one in read_acknowledgements(output)):
        return None
    alert = next((alert for alert in alerts if alert["alert_id"] == alert_id), None)
    if alert is None:
        others = f" These are:{indented([*map(describe, alerts)])}" if alerts else " None is."
        raise UsageError(f"No alert with the id {alert_id!r} is open in {output}.{others}")
    store = Store(output)
    drift = store.whole_day(DRIFT, day := store.days()[-1])
    causes = drift.filter(
        (pc.field("alert_id") == alert_id) & pc.field("last_drift_day").is_valid()
    )
    places = causes.select(DRIFT.key).to_pylist()
    write_acknowledgement(
        output,
        Acknowledgement(alert_id=alert_id, first_day=alert["first_day"], day=day, places=places),
    )
    return dict(alert)


def describe(alert: Row) -> str:
    return f"{alert['alert_id']}, since {alert['first_day']}: {alert['message']}"
