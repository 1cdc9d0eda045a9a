"""Where in a document's tree an importer is, and the value rows that it adds there."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from .vendor import Document, Scalar, Types, Value

LINE_ITEMS = "line_items"
_SCALARS = (str, int, float, Decimal, date)


class Place(NamedTuple):
    """The header of a document, or a row of one of its tables."""

    document: Document
    table: str | None = None
    line_item: str | None = None

    def row(self, table: str, label: int | str) -> "Place":
        if self.table is None:
            return Place(self.document, table, str(label))
        return Place(self.document, f"{self.table}.{table}", f"{self.line_item}/{label}")

    def path(self, name: str) -> str:
        """A field's key in a vendor's `types`."""
        return name if self.table is None else f"{self.table}.{name}"

    def add(self, name: str, value: Scalar | None, confidence: float | None = None) -> None:
        if value is None or value == "":
            return
        if not (isinstance(name, str) and isinstance(value, _SCALARS)):
            raise TypeError("a field's name or value has the wrong shape")
        self.document.values.append(
            Value(name, value, _checked(confidence), self.table, self.line_item)
        )

    def add_currency(self, amount: str, code: str | None, confidence: float | None) -> None:
        """Amounts are compared without their currency, so it is a field of its own."""
        self.add(f"{amount}.currency", code, confidence)

    def add_entity(
        self, kind: str, text: str | None, confidence: float | None, start: int, end: int
    ) -> None:
        if not (isinstance(kind, str) and type(start) is int and type(end) is int):
            raise TypeError("an entity needs a type and a span of two whole numbers")
        if not isinstance(text, str | None):
            raise TypeError("an entity's text has the wrong shape")
        self.document.values.append(Value(kind, text, _checked(confidence), start=start, end=end))

    def report(self, key: str) -> None:
        self.document.unknown_keys.add(key)

    def report_no_value(self, name: str) -> None:
        """For a field that was marked or named, but has nothing to compare."""
        self.report(f"{self.path(name)} (no value)")

    def check(self, item: Mapping[str, Any], known: frozenset[str], within: str = "") -> None:
        """Reports the keys of `item` that the importer neither reads nor knows to pass over."""
        if not known.issuperset(item):
            self.document.unknown_keys.update(within + key for key in item if key not in known)


def _checked(confidence: float | None) -> float | None:
    return None if confidence is None else float(confidence)  # raises on any other shape


def field_types(*, numbers: str, dates: str) -> Types:
    return {**dict.fromkeys(numbers.split(), "number"), **dict.fromkeys(dates.split(), "date")}


def is_percentage(text: str | None) -> bool:
    """The vendors give `20%` as 20 or as 0.2, so only the page's text is safe to compare."""
    return text is not None and ("%" in text or "％" in text)
