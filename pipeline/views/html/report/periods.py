"""Which days each part of the report covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa

from docscore.transforms.core.days import WEEK, Days, today
from docscore.transforms.core.fields import Row
from docscore.transforms.stats.group_by import add_up
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS
from docscore.transforms.store.tables import Store

from .figures import live, whole


@dataclass(frozen=True)
class Periods:
    day: date  # the one reported on
    recent: list[date]  # the latest with labels; with none at all, the day itself
    reference: list[date]  # what changes are measured against


def trend_days(store: Store, days: Days, longest: int) -> list[date]:
    """Return the days that the report shows. Its verdict is about the last of them."""
    chosen = store.days_within(days)
    if days.last == date.max:
        # One document with a wrong clock would otherwise be the subject of every report.
        tomorrow = today("UTC") + timedelta(1)
        chosen = [day for day in chosen if day <= tomorrow] or chosen
    return [day for day in chosen if days.first != date.min or (chosen[-1] - day).days < longest]


def choose_periods(shown: Sequence[date], quality: pa.Table, open_alerts: Sequence[Row]) -> Periods:
    day = shown[-1]
    totals = add_up(whole(live(quality)), ["day", "settings_hash"], ["labeled"]).to_pylist()
    labels = {
        date.fromordinal(row["day"]): row["labeled"]
        for row in totals
        if row["settings_hash"] == totals[-1]["settings_hash"]
    }
    # An incident is compared with the days before it, and not diluted with them.
    starts = [alert["first_day"] for alert in open_alerts if not alert["shadow"]]
    recent: list[date] = []
    for labeled in (other for other in reversed(shown) if labels.get(other)):
        enough = len(recent) == WEEK or sum(map(labels.__getitem__, recent)) >= FEW_EFFECTIVE_LABELS
        if enough or (recent and any(labeled < start <= recent[0] for start in starts)):
            break
        recent.insert(0, labeled)
    recent = recent or [day]

    def week_before(end: date) -> list[date]:
        earlier = [other for other in labels if other < end]
        return ([other for other in earlier if labels[other]] or earlier)[-WEEK:]

    reference = week_before(min([recent[0], *starts])) or week_before(recent[0])
    return Periods(day, recent, reference)
