"""The day's coverage, and its main figures with their change."""

from typing import NamedTuple

import pyarrow as pa

from docscore.transforms.core.fields import NONE, Row
from docscore.transforms.schema import metrics
from docscore.transforms.schema.declaration import SLICE_KEYS
from docscore.transforms.schema.metrics import Metric

from ...formatting import NOTHING, short_span
from ...listing import Cell
from . import cells, figures
from .figures import on_days, pool
from .periods import Periods

_LEADING = (metrics.FLAWED_RATE, metrics.SILENT_ERROR_RATE)
_SHOWN_IF_KNOWN = (
    metrics.ESTIMATED_Q,
    metrics.ACTUAL_AUTOMATION_RATE,
    metrics.ACTUAL_SILENT_ERROR_RATE,
)
_NEED_NO_LABELS = (metrics.ESTIMATED_Q, metrics.AUTOMATION_RATE, metrics.ACTUAL_AUTOMATION_RATE)


class Tile(NamedTuple):
    name: str
    title: str
    figure: str
    remarks: list[Cell]


class Totals(NamedTuple):
    """The figures of all live documents in each period, or None if the period has none."""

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


def leading_first(shown: list[Metric]) -> list[Metric]:
    return sorted(shown, key=lambda metric: metric not in _LEADING)


def headline_tiles(totals: Totals, periods: Periods, shown: list[Metric]) -> list[Tile]:
    tiles = []
    for metric in (*leading_first(shown), *_SHOWN_IF_KNOWN):
        of_day = metric in _NEED_NO_LABELS
        row = totals.day if of_day else totals.recent
        if row and row["labels_copied"] and metric is metrics.SILENT_ERROR_RATE:
            remark = Cell("these labels cannot show them", style="quiet")
            tiles.append(Tile(metric.name, metric.heading, NOTHING, [remark]))
        if not row or row[metric.name] is None:
            continue
        remarks = [cells.interval(metric, row)]
        if change := figures.change(metric, row, totals.reference):
            remarks.insert(0, cells.difference(metric, change))
        if not of_day and periods.recent != [periods.day]:
            remarks.append(Cell(f"labels of {short_span(periods.recent)}", style="quiet"))
        if not of_day and row["provisional"]:
            remarks.append(Cell("provisional", style="quiet"))
        tiles.append(Tile(metric.name, metric.heading, cells.figure(metric, row).text, remarks))
    return tiles
