"""Arithmetic on segments: consecutive stretches of a flat array, such as each document's cells."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from .arrays import Array

Item = TypeVar("Item")


def offsets(lengths: Array) -> Array:
    """Return where each segment starts, and where the last one ends: [2, 1] gives [0, 2, 3]."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def owners(lengths: Array) -> Array:
    """Return the segment that each element is in: [2, 1] gives [0, 0, 1]."""
    return np.arange(len(lengths)).repeat(lengths)


def spread(starts: Array, lengths: Array) -> Array:
    """List the indices of all the segments: starts [5, 9] and lengths [2, 1] give [5, 6, 9]."""
    bounds = offsets(lengths)
    return np.asarray((starts - bounds[:-1]).repeat(lengths) + np.arange(bounds[-1]))


def equal_segments(*keys: Array) -> Array:
    """Return the offsets of the segments within which none of the keys changes."""
    changes = np.zeros(len(keys[0]) + 1, bool)
    changes[0] = changes[-1] = True
    for key in keys:
        changes[1:-1] |= key[1:] != key[:-1]
    return changes.nonzero()[0]


def equal_starts(*keys: Array) -> Array:
    """Return the starts of the segments within which none of the keys changes."""
    return equal_segments(*keys)[:-1]


def chunks(starts: Array, limit: int) -> Iterator[slice]:
    """Group consecutive segments into chunks of at most `limit` elements, or of one segment."""
    first = 0
    while first < len(starts) - 1:
        end = max(first + 1, int(starts.searchsorted(starts[first] + limit, "right")) - 1)
        yield slice(first, end)
        first = end


def gathered(
    items: Iterable[Item], size: Callable[[Item], int], limit: int
) -> Iterator[list[Item]]:
    """Yield the items in lists, each of which ends once their total size reaches `limit`."""
    held, total = [], 0
    for item in items:
        held.append(item)
        if (total := total + size(item)) >= limit:
            yield held
            held, total = [], 0
    if held:
        yield held
