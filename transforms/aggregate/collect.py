"""Adding up a scored bucket into each day's sums."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

import pyarrow as pa

from ..schema import sums as kinds
from ..schema.declaration import SumKind
from ..score.scored import Scored
from ..settings.models import Settings
from ..stats.group_by import split_by
from ..store.sums import Sums
from . import groups
from .cluster_sums import cluster_sums
from .document_sums import copy_sums, document_sums
from .error_sums import UNDATED, confusion_sums, disagreement_sums, reject_sums, suggestion_sums
from .monitor_sums import monitor_sums
from .surplus_sums import surplus_sums
from .value_sums import value_sums


def sum_up(scored: Scored, settings: Settings) -> dict[date | None, Sums]:
    """Return the bucket's sums by day. Rejects that have no day are under None."""
    days: dict[date | None, dict[SumKind, list[pa.Table]]] = defaultdict(lambda: defaultdict(list))
    for kind, rows in _all_kinds(scored, settings):
        for day, part in split_by(rows, "day"):
            days[None if day == UNDATED else day][kind].append(part)
    return {
        day: Sums({kind: pa.concat_tables(parts) for kind, parts in tables.items()})
        for day, tables in days.items()
    }


def _all_kinds(scored: Scored, settings: Settings) -> Iterator[tuple[SumKind, pa.Table]]:
    if len(scored.rejects):
        yield kinds.REJECT_SUMS, reject_sums(scored.rejects)
    if len(scored.units):
        whole, slicings = groups.whole(scored), groups.slicings(scored, settings)
        yield from document_sums(scored.units, slicings)
        if not settings.automation.independent_labels:
            yield kinds.COPY_SUMS, copy_sums(scored.units, whole)
        yield from value_sums(scored, settings, whole, slicings)
        yield kinds.CONFUSION_SUMS, confusion_sums(scored, whole)
        yield kinds.SUGGESTION_SUMS, suggestion_sums(scored, whole)
        yield kinds.SUGGESTION_SUMS, surplus_sums(scored, whole)
        yield from ((kinds.DISAGREEMENT_SUMS, rows) for rows in disagreement_sums(scored, whole))
        yield from monitor_sums(scored, settings, whole, slicings)
        yield from cluster_sums(scored, settings, slicings)
