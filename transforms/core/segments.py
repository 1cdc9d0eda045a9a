"""Arithmetic on runs: consecutive stretches of a flat array."""

from collections.abc import Iterator

import numpy as np

from .batch import Array


def offsets(lengths: Array) -> Array:
    """Where each run starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def lengths(starts: Array) -> Array:
    result: Array = starts[1:] - starts[:-1]
    return result


def owners(sizes: Array) -> Array:
    """The run of each element."""
    return np.arange(len(sizes)).repeat(sizes)


def spread(starts: Array, sizes: Array) -> Array:
    """Every index from `starts[i]` up to `starts[i] + sizes[i]`, run after run."""
    bounds = offsets(sizes)
    indices: Array = (starts - bounds[:-1]).repeat(sizes) + np.arange(bounds[-1])
    return indices


def equal_segments(ordered: Array) -> Array:
    """The offsets of the runs of equal values."""
    changes = np.ones(len(ordered) + 1, bool)
    changes[1:-1] = ordered[1:] != ordered[:-1]
    return changes.nonzero()[0]


def chunks(starts: Array, limit: int) -> Iterator[slice]:
    """Consecutive runs that hold at most `limit` elements together, or one that holds more."""
    first = 0
    while first < len(starts) - 1:
        end = max(first + 1, int(starts.searchsorted(starts[first] + limit, "right")) - 1)
        yield slice(first, end)
        first = end
