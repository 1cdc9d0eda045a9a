"""Whether the day was fine, and what to do if not. What was not checked never counts as fine."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import ALL, Model, Row
from docscore.transforms.monitor.notices import count_checks, is_monitored, notices_of
from docscore.transforms.monitor.outlook import visible_rise
from docscore.transforms.schema.declaration import Table
from docscore.transforms.schema.monitoring import DRIFT
from docscore.transforms.schema.tables import GUIDANCE
from docscore.transforms.store.records import RunRecord
from docscore.transforms.store.tables import Store

from ...formatting import day_name, model_title, short_span

_MOST_OF_A_RULE = 100


class ReportStore(Store):
    def __init__(self, output: str) -> None:
        super().__init__(output)
        self.unreadable: set[tuple[str, date]] = set()  # the verdict names these

    def may_skip(self, table: Table, day: date) -> bool:
        self.unreadable.add((table.name, day))
        return True


@dataclass(frozen=True)
class Verdict:
    tone: str
    heading: str
    unchecked: list[str]
    suspicions: list[str]
    changes: list[str]  # that are no alert
    visible: str | None  # what the labels could have shown
    checks: int
    monitored: bool  # False where there are no dates, so that drift is no question


def decide(
    store: ReportStore,
    day: date,
    alerts: Sequence[Row],
    notices: list[Row],
    *,
    doubted: bool,
    dated: bool,
) -> Verdict:
    """Return the verdict. Call this last, when `store` knows every file that was unreadable."""
    drift = store.rows(DRIFT, [day])
    checks = count_checks(drift)
    monitored = is_monitored(drift, dated=dated)
    unchecked = [notice["message"] for notice in notices]
    found = notices_of(day, drift) if monitored else []
    suspicions, changes = ([n.message for n in found if n.kind == k] for k in ("suspect", "note"))
    unchecked += [n.message for n in found if n.kind not in ("suspect", "note")]
    if monitored and not checks and not unchecked:
        unchecked.append(f"Nothing could be tested for drift on {day}.")
    for table in sorted({table for table, _ in store.unreadable}):
        days = [lost for name, lost in store.unreadable if name == table]
        unchecked.append(
            f"The {table} table is missing or unreadable on {len(days)} of its days "
            f"({short_span(days)}), which this page leaves out. Score them again with --replace."
        )

    if len(alerts) > 1:
        tone, heading = "bad", f"{len(alerts):,} alerts are open"
    elif alerts:
        tone, heading = "bad", f"Alert: {alert_title(alerts[0])}"
    elif any(notice["trips"] for notice in notices):
        tone, heading = "bad", f"Alert: no input since {day_name(day)}"
    elif not monitored and (unchecked or doubted):
        tone, heading = "warn", "The figures may mislead"
    elif not monitored:
        tone, heading = "plain", "How the predictions scored"
    elif suspicions:
        tone, heading = "warn", "No alert yet, but errors may be rising"
    elif unchecked:
        much = "not everything" if checks else "too little"
        tone, heading = "warn", f"No alert, but {much} could be checked"
    elif doubted:
        tone, heading = "warn", "No alert, but the figures may mislead"
    else:
        tone, heading = "good", "All is well: no alert"
    visible = None if doubted else visible_rise(drift)
    return Verdict(tone, heading, unchecked, suspicions, changes, visible, checks, monitored)


def run_notices(run: RunRecord | None, day: date, days: Days) -> list[Row]:
    """Return the notices that only the run's record has, such as later days without input."""
    if run is None:
        return []

    def matters(notice: Row) -> bool:
        when = date.fromisoformat(str(notice["date"]))
        if notice["signal"] == "no_input":
            return day < when <= days.last
        return notice["signal"] in ("slices_left_out", "labels_set_aside") and when == day

    found = filter(matters, [*run.new_alerts, *run.notices])
    return [notice | {"trips": notice in run.new_alerts} for notice in found]


def alert_title(alert: Row) -> str:
    signal = alert["signal"].replace("_", " ")
    what = alert["field"] or (f"Q{signal[1:]}" if signal.split()[0] == "q" else signal)
    where = f"{alert['slice_name']} {alert['slice_value']}"
    where = "all documents" if alert["slice_name"] == ALL else where
    return f"{what} for {where}{' (shadow model)' if alert['shadow'] else ''}"


class Advice(NamedTuple):
    doubts: dict[str, list[str]]  # messages by rule
    remedies: dict[str, list[str]]
    praise: dict[str, list[str]]


def advice_of(store: Store, day: date, *, name_models: bool) -> Advice:
    rows = store.rows(GUIDANCE, [day]).to_pylist()
    models = {model_title(*Model.of(row)) for row in rows if row["model_version"] is not None}
    advice = Advice({}, {}, {})
    for row in sorted(rows, key=lambda row: (row["model_version"] is None, row["shadow"])):
        kind = advice.praise if row["rule"] == "handled_well" else advice.remedies
        messages = (advice.doubts if row["casts_doubt"] else kind).setdefault(row["rule"], [])
        named = (name_models or len(models) > 1) and row["model_version"] is not None
        prefix = f"Model {model_title(*Model.of(row))}: " if named else ""
        if len(messages) < _MOST_OF_A_RULE:
            messages.append(prefix + row["message"])
    return advice
