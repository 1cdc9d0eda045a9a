"""A table for people to read, which the terminal, Markdown and the pages each draw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .formatting import NOTHING, number


class Cell(NamedTuple):
    text: str
    style: str = ""  # such as good, bad, warn or quiet; the text says as much without it
    order: float | None = None  # what a column of numbers sorts by
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    remarks: Sequence[str] = ()

    @classmethod
    def of(cls, rows: Iterable[dict[str, Cell]], **details: Any) -> Self:
        """Make a table from rows that are keyed by heading, without the columns that are empty."""
        rows = list(rows)
        headings = [
            heading
            for position, heading in enumerate(rows[0] if rows else ())
            if position == 0 or any(row[heading].text not in ("", NOTHING) for row in rows)
        ]
        return cls(headings, [[row[heading] for heading in headings] for row in rows], **details)

    @property
    def is_text(self) -> list[bool]:
        """Tell for each column whether it holds words, which align left, or numbers."""
        return ["text" in cell.style for cell in self.rows[0]] if self.rows else []


def words(text: str, **tags: bool) -> Cell:
    """Make a cell of words, with a tag for each keyword that is true."""
    return Cell(text, "text", tags=tuple(tag.replace("_", " ") for tag in tags if tags[tag]))


def count(value: float | None) -> Cell:
    return Cell(number(value, ",.0f"), order=None if value is None else round(value))
