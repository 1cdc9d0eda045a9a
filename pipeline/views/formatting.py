"""The one way in which numbers, days, slices and models are written for people."""

from collections.abc import Collection
from datetime import date

from docscore.transforms.core.fields import ALL
from docscore.transforms.schema.metrics import Metric

NOTHING = "–"
_SECTION_TITLES = {"header": "Header", "line_items": "Line items", "entities": "Entities"}


def day_name(day: date, year: bool = False) -> str:
    return f"{day.day} {day:%b} {day.year}" if year else f"{day.day} {day:%b}"


def short_span(days: Collection[date]) -> str:
    first, last = min(days), max(days)
    if first != last and first.replace(day=1) == last.replace(day=1):
        return f"{first.day}–{day_name(last)}"
    ends = (day_name(day, first.year != last.year) for day in (first, last))
    return " – ".join(dict.fromkeys(ends))


def section_title(section: str) -> str:
    return _SECTION_TITLES.get(section, section)


def slice_title(name: str, value: str) -> str:
    return "All documents" if name == ALL else f"{name}: {value}"


def number(value: float | None, form: str) -> str:
    return NOTHING if value is None else format(value, form)


def metric_value(metric: Metric, value: float) -> str:
    """Write a metric's value, with one more digit where rounding would hide the last errors."""
    extra = 1 if 0 < min(value, 1 - value) < 0.001 else 0
    return f"{value:.{1 + extra}%}" if metric.percent else f"{value:.{3 + extra}f}"


def model_title(version: str, shadow: bool) -> str:
    return f"{version} (shadow)" if shadow else version
