"""Telling whether two copies of a document hold the same values."""

import numpy as np

from ..core import segments
from ..core.arrays import Array, read_only
from ..core.batch import Cells
from ..core.hashing import combine, hash_cells


class Fingerprints:
    """Of the records of `cells`. None depends on the order of the cells."""

    def __init__(self, cells: Cells) -> None:
        hashes, _ = hash_cells(read_only(cells.cells), read_only(cells.text))
        self._cells = cells
        self._values = combine(hashes, cells.cells["field"])
        self.record_of_cell = segments.owners(np.diff(cells.first))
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
        return _totals(combine(_totals(values, bounds), 0), bounds.searchsorted(self._cells.first))


def _totals(hashes: Array, first: Array) -> Array:
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return np.diff(running[first])
