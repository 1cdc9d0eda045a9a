"""Assigning predicted rows to true ones: once for Q, and once for the most equal values.

Both assignments are exact. If every row's first choice among upper bounds is distinct, and its
bound is its real score, nothing can beat them. Only other documents are compared in full.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core import segments
from ..core.arrays import Array, allocate
from .assignment import Shapes, best_assignments, first_choices
from .group_scores import agreement, bound_rows, score_groups
from .groups import FIRST_ROW, Groups

_ENTRIES_AT_ONCE = 1 << 19
_PAIRS_AT_ONCE = 1 << 17
_LONG_DOCUMENT = 2_000  # entries from which a whole grid is worked out faster than a list of them


class RowPairs(NamedTuple):
    unit: Array
    true_group: Array
    predicted_group: Array
    score: Array


def assign_rows(truth: Groups, predicted: Groups) -> tuple[RowPairs, RowPairs]:
    """Return the pairs with the highest total score, and those with the most equal values."""
    sizes = segments.offsets(truth.rows * predicted.rows)
    parts = [
        tuple(_Matrices(truth, predicted, units).assign())
        for units in segments.chunks(sizes, _ENTRIES_AT_ONCE)
    ]
    for_q, for_outcomes = (
        RowPairs(*map(np.concatenate, zip(*pairs, strict=True)))
        for pairs in zip(*parts, strict=True)
    )
    return for_q, for_outcomes


class _Matrices:
    """Each unit's matrix of true by predicted rows. An entry is an upper bound until `exact`."""

    def __init__(self, truth: Groups, predicted: Groups, units: slice) -> None:
        self.truth, self.predicted, self.first_unit = truth, predicted, units.start
        self.shapes = Shapes.packed(truth.rows[units], predicted.rows[units])
        entries = self.shapes.sizes.sum()
        self.scores, self.agreements = allocate(entries, float), allocate(entries, float)
        self.exact = np.empty(entries, bool)
        bound_rows(truth, predicted, units, self.scores, self.agreements, self.exact)

    def assign(self) -> Iterator[RowPairs]:
        shapes = self.shapes
        owner = segments.owners(shapes.pairs)
        for gains in (self.scores, self.agreements):
            picks, proven = first_choices(gains, shapes)
            bounded = ~self.exact[picks]
            if bounded.any() or not proven.all():
                self._score_entries(picks[bounded], owner[bounded])
                again = ~proven
                again[owner[bounded]] = True
                picks[again[owner]] = self._choose_again(gains, again.nonzero()[0])
            yield RowPairs(owner + self.first_unit, *self._groups(picks, owner), self.scores[picks])

    def _choose_again(self, gains: Array, units: Array) -> Array:
        shapes = self.shapes[units]
        owner = segments.owners(shapes.pairs)
        picks, proven = first_choices(gains, shapes)
        proven[owner[~self.exact[picks]]] = False
        if not proven.all():
            self._score_units(units[~proven])
            picks[~proven[owner]] = best_assignments(gains, shapes[~proven])
        return picks

    def _score_units(self, units: Array) -> None:
        long = self.shapes.sizes[units] >= _LONG_DOCUMENT
        for unit in units[long].tolist():
            self._score_grid(unit)
        short = self.shapes[units[~long]]
        entries, owner = segments.spread(short.start, short.sizes), units[~long].repeat(short.sizes)
        bounded = ~self.exact[entries]
        self._score_entries(entries[bounded], owner[bounded])

    def _score_grid(self, unit: int) -> None:
        shape = self.shapes[np.array([unit])]
        (top,), (left,) = self._groups(shape.start, np.array([unit]))
        start, rows, columns = int(shape.start[0]), int(shape.rows[0]), int(shape.columns[0])
        step = max(1, _PAIRS_AT_ONCE // columns)
        for row in range(0, rows, step):
            true = top + np.arange(row, min(row + step, rows))
            entries = slice(start + row * columns, start + (row + len(true)) * columns)
            if not self.exact[entries].all():
                self._score(entries, true[:, None], left + np.arange(columns)[None], shape.pairs)

    def _score_entries(self, entries: Array, units: Array) -> None:
        for start in range(0, len(entries), _PAIRS_AT_ONCE):
            entry, unit = (array[start : start + _PAIRS_AT_ONCE] for array in (entries, units))
            self._score(entry, *self._groups(entry, unit), self.shapes.pairs[unit])

    def _score(self, entries: Array | slice, true: Array, predicted: Array, pairs: Array) -> None:
        scores, equal = score_groups(self.truth, true, self.predicted, predicted)
        self.scores[entries], self.exact[entries] = scores, True
        self.agreements[entries] = agreement(scores, equal, pairs)

    def _groups(self, entries: Array, units: Array) -> tuple[Array, Array]:
        """Return the true and the predicted group of each entry."""
        row, column = np.divmod(entries - self.shapes.start[units], self.shapes.columns[units])
        units = units + self.first_unit
        return (
            self.truth.first_group[units] + FIRST_ROW + row,
            self.predicted.first_group[units] + FIRST_ROW + column,
        )
