"""Telling whether two copies of a document hold the same values."""

import numpy as np

from ..core import segments
from ..core.batch import Array, Cells
from ..core.hashing import hash_texts, mix


def combine(*columns: Array) -> Array:
    """One 64-bit hash per row of integer columns."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = mix(state + column.astype(np.uint64) + np.uint64(1))
    return state


class Fingerprints:
    """Of the records of `cells`. None depends on the order of the cells."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._values = combine(hash_texts(cells), cells.cells["field"])
        self.record_of_cell = segments.owners(segments.lengths(cells.first))
        self.placed_values = combine(self._values, cells.cells["line_item"])

    def exact(self) -> Array:
        """Equal if the same values stand in the same line items."""
        return _totals(
            combine(self.placed_values, self._cells.cells["confidence"]), self._cells.first
        )

    def in_any_row_order(self) -> Array:
        rows = (self.record_of_cell << 32) + self._cells.cells["line_item"] + 2**31
        order = rows.argsort()
        bounds = segments.equal_segments(rows[order])
        values = combine(self._values, self._cells.cells["confidence"])[order]
        return _totals(combine(_totals(values, bounds)), bounds.searchsorted(self._cells.first))


def _totals(hashes: Array, first: Array) -> Array:
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return segments.lengths(running[first])
