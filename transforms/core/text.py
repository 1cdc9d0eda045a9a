"""Pieces of the sentences that users read."""

import difflib
import re
from collections.abc import Iterable, Sequence

# Control characters, and those that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Return one line of text, with whatever a terminal would act on written as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(count: float, noun: str = "labelled document") -> str:
    """Write a count with its noun: `1 value`, `1,200 values`."""
    return f"{int(count):,} {noun}" if count == 1 else f"{int(count):,} {noun}s"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def first_few(items: Sequence[str], most: int, rest: str = "and {:,} more") -> list[str]:
    """Return at most `most` of the items, and then one that counts the rest."""
    return [*items[:most], rest.format(len(items) - most)] if len(items) > most else [*items]


def listed(names: Sequence[str], most: int = 12) -> str:
    """Write the names of columns or fields for a message."""
    return ", ".join(first_few([f"`{name}`" for name in names], most)) or "none"


def indented(lines: Sequence[str], most: int = 5) -> str:
    """Write a list that follows the colon of a message, with each item on its own line."""
    return "".join(f"\n  {line}" for line in first_few(lines, most))


def closest(name: str, known: Iterable[str], *, cutoff: float = 0.7) -> str | None:
    """Return the known name that is most like `name`, whatever the case, if any is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    found = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[found[0]] if found else None
