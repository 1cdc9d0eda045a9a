"""The day's coverage, and its main figures with their change."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa

from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.documents import REJECTS

from ... import formatting as cells
from ...formatting import Cell
from . import figures
from .figures import SLICE_KEYS, Measure, on_days, pool
from .periods import Periods
from .stored import Row, Stored

_SHOWN_IF_KNOWN = (figures.ESTIMATED_Q, figures.UNREVIEWED, figures.UNREVIEWED_ERRORS)
_NEED_NO_LABELS = (figures.ESTIMATED_Q, figures.AUTOMATED, figures.UNREVIEWED)


class Tile(NamedTuple):
    name: str
    title: str
    figure: str
    remarks: list[Cell]


class Totals(NamedTuple):
    """Of all live documents. Each is None where its days have none."""

    day: Row | None
    recent: Row | None
    reference: Row | None
    models: int  # that answered on the day


def totals_of(quality: pa.Table, periods: Periods) -> Totals:
    rows = figures.whole(figures.live(quality))
    spans = ([periods.day], periods.recent, periods.reference)
    pooled = (pool(on_days(rows, days), SLICE_KEYS).to_pylist() for days in spans)
    day, recent, reference = (next(iter(found), None) for found in pooled)
    models = set(on_days(rows, [periods.day])["model_version"].to_pylist()) - {NONE}
    return Totals(day, recent, reference, len(models))


def reject_reasons(stored: Stored, periods: Periods) -> Counter[str]:
    return Counter(stored.rows(REJECTS, [periods.day], ["reason"])["reason"].to_pylist())


def coverage_tiles(totals: Totals, rejected: int) -> list[Tile]:
    documents, labeled, unanswered = (
        totals.day[name] if totals.day else 0 for name in ("documents", "labeled", "no_prediction")
    )
    share = f"{labeled / documents:.0%} of the documents" if documents else ""
    by = f"once for each of {totals.models} live models" if totals.models > 1 else "by a live model"
    return [
        Tile(title.lower(), title, f"{number:,}", [Cell(remark, style="quiet")])
        for title, number, remark in (
            ("Predicted", documents - unanswered, by),
            ("Labelled", labeled, share),
            ("Unanswered", unanswered, "labelled, but not predicted"),
            ("Rejected", rejected, "could not be scored"),
        )
    ]


def headline_tiles(totals: Totals, periods: Periods, measures: list[Measure]) -> list[Tile]:
    tiles = []
    for measure in (*measures, *_SHOWN_IF_KNOWN):
        of_day = measure in _NEED_NO_LABELS
        row = totals.day if of_day else totals.recent
        if not row or row[measure.name] is None:
            continue
        remarks = [cells.interval(measure, row)]
        if change := figures.change(measure, row, totals.reference):
            remarks.insert(0, cells.difference(measure, change))
        if not of_day and periods.recent != [periods.day]:
            remarks.append(Cell(f"labels of {cells.span(periods.recent)}", style="quiet"))
        tiles.append(Tile(measure.name, measure.title, cells.figure(measure, row).text, remarks))
    return tiles
