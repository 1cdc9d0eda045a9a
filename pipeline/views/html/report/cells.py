"""The report's cells for a metric: its value, its interval and its change."""

from collections.abc import Callable, Sequence
from typing import Any

from docscore.transforms.core.fields import Row
from docscore.transforms.schema.metrics import Metric

from ...formatting import NOTHING, metric_value
from ...listing import Cell, Listing
from .figures import Change

_MOST_ROWS = 500


def figure(metric: Metric, row: Row) -> Cell:
    value = row[metric.name]
    if value is None:
        return Cell(NOTHING)
    return Cell(metric_value(metric, value), order=round(value, 6))


def interval(metric: Metric, row: Row) -> Cell:
    if row[metric.name] is None:
        return Cell(NOTHING)
    low, high = row[f"{metric.name}_low"], row[f"{metric.name}_high"]
    return Cell(f"{metric_value(metric, low)}–{metric_value(metric, high)}", "quiet", round(low, 6))


def difference(metric: Metric, change: Change | None) -> Cell:
    if change is None:
        return Cell(NOTHING)
    text = f"{100 * change.amount:+z.1f} pts" if metric.percent else f"{change.amount:+z.3f}"
    text, style = text.replace("-", "−"), "quiet"
    if change.clear:
        rose = change.amount > 0
        text = f"{'▲' if rose else '▼'} {text}"
        style = "good" if rose == metric.higher_is_better else "bad"
    return Cell(text, style, round(change.amount, 6))


def capped_listing(items: Sequence[Any], describe: Callable[[Any], dict[str, Cell]]) -> Listing:
    """Make a table with a row for each of the first items, and a remark on the rest."""
    rest = len(items) - _MOST_ROWS
    remarks = [f"Not shown: {rest} more, which the tables have."] if rest > 0 else []
    return Listing.of(map(describe, items[:_MOST_ROWS]), remarks=remarks)
