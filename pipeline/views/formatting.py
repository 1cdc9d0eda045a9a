"""Figures as the reader sees them, and the tables that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from docscore.transforms.core.fields import ALL

from .html.report.figures import Change, Measure
from .html.report.stored import Row

NOTHING = "–"
SECTION_TITLES = {"header": "Header", "line_items": "Line items", "entities": "Entities"}


class Cell(NamedTuple):
    text: str
    order: float | None = None  # what a column of numbers sorts by
    style: str = ""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing:
    columns: list[tuple[str, str]]  # each one's heading and style
    rows: list[list[Cell]]
    left_out: int = 0


def listing(rows: Sequence[dict[str, Cell]], left_out: int = 0) -> Listing:
    """Rows are keyed by heading. A column with nothing in it is dropped."""
    filled = [
        (heading, "text" * ("text" in cell.style))
        for position, (heading, cell) in enumerate(rows[0].items() if rows else ())
        if position == 0 or any(row[heading].text not in ("", NOTHING) for row in rows)
    ]
    return Listing(filled, [[row[heading] for heading, _ in filled] for row in rows], left_out)


def words(text: str, *tags: str) -> Cell:
    return Cell(text, style="text", tags=tuple(filter(None, tags)))


def count(number: float | None) -> Cell:
    return Cell(NOTHING) if number is None else Cell(f"{number:,.0f}", round(number))


def figure(measure: Measure, row: Row | None) -> Cell:
    value = row[measure.name] if row else None
    return Cell(NOTHING) if value is None else Cell(number(measure, value), round(value, 6))


def interval(measure: Measure, row: Row | None) -> Cell:
    if not row or row[measure.name] is None:
        return Cell(NOTHING)
    low, high = row[f"{measure.name}_low"], row[f"{measure.name}_high"]
    return Cell(f"{number(measure, low)}–{number(measure, high)}", round(low, 6), "quiet")


def difference(measure: Measure, change: Change | None) -> Cell:
    if change is None:
        return Cell(NOTHING)
    text = f"{100 * change.amount:+z.1f} pts" if measure.percent else f"{change.amount:+z.3f}"
    text, style = text.replace("-", "−"), "quiet"
    if change.clear:
        rose = change.amount > 0
        text = f"{'▲' if rose else '▼'} {text}"
        style = "good" if rose == measure.higher_is_better else "bad"
    return Cell(text, round(change.amount, 6), style)


def number(measure: Measure, value: float) -> str:
    """With a digit more where rounding would claim that there are no errors."""
    close = 0 < min(value, 1 - value) < 0.001
    return f"{value:.{1 + close}%}" if measure.percent else f"{value:.{3 + close}f}"


def day_name(day: date, year: bool = False) -> str:
    return f"{day.day} {day:%b}" + f" {day.year}" * year


def span(days: Sequence[date]) -> str:
    first, last = min(days), max(days)
    if first != last and first.replace(day=1) == last.replace(day=1):
        return f"{first.day}–{day_name(last)}"
    ends = (day_name(day, first.year != last.year) for day in (first, last))
    return " – ".join(dict.fromkeys(ends))


def slice_title(name: str, value: str) -> str:
    return "All documents" if name == ALL else f"{name}: {value}"


def model_title(row: Row) -> str:
    return f"{row['model_version']}{' (shadow)' * row['shadow']}"
