"""Assigning predicted rows to true ones, within each table: for Q, and for the most equal values.

Both assignments are exact. If every row's first choice among upper bounds is distinct, and its
bound is its real score, nothing can beat them. Only other tables are compared in full. The real
score of two rows that hold tables needs the assignment of those, so this file calls itself.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core import segments
from ..core.arrays import Array, allocate
from ..core.compiled import kernel
from .assignment import BLOCK, Shapes, best_assignments, first_choices
from .group_scores import agreement, bound_rows, compare_groups, mean_score
from .groups import Groups

_ENTRIES_AT_ONCE = 1 << 19
_PAIRS_AT_ONCE = 1 << 17
_LONG_TABLE = 2_000  # entries from which a whole grid is worked out faster than a list of them


class RowPairs(NamedTuple):
    table: Array  # the position in `Assigned.parent`
    true_group: Array
    predicted_group: Array
    score: Array
    equal: Array  # values, with those of the rows within


class Assigned(NamedTuple):
    """The tables that lie directly within some pairs of groups, on either side or both."""

    parent: Array  # each table's pair of groups
    rows: Array  # the larger of its two counts of rows
    for_q: RowPairs  # with the highest total score
    for_outcomes: RowPairs  # with the most equal values


def assign_rows(
    truth: Groups, true_parents: Array, predicted: Groups, predicted_parents: Array
) -> Assigned:
    """Assign the rows directly within each pair of parents, which are headers or rows."""
    most = truth.links["inner_tables"][true_parents].sum()
    most += predicted.links["inner_tables"][predicted_parents].sum()
    tables, parent = np.empty(most, BLOCK), np.empty(most, np.int64)
    count = _list_tables(
        truth.links, true_parents, predicted.links, predicted_parents, tables, parent
    )
    tables, parent = tables[:count], parent[:count]
    sizes = segments.offsets(tables["true_count"] * tables["predicted_count"])
    parts = [
        tuple(_Matrices(truth, predicted, tables, chosen).assign())
        for chosen in [*segments.chunks(sizes, _ENTRIES_AT_ONCE)] or [slice(0, 0)]
    ]
    for_q, for_outcomes = map(_concatenate, zip(*parts, strict=True))
    rows = np.maximum(tables["true_count"], tables["predicted_count"])
    return Assigned(parent, rows, for_q, for_outcomes)


def with_inner_rows(truth: Groups, predicted: Groups, pairs: RowPairs) -> RowPairs:
    """Add the rows within the paired ones, at every depth, paired for the most equal values."""
    nested = truth.links["inner_tables"][pairs.true_group].nonzero()[0]
    if not len(nested):
        return pairs
    inner = assign_rows(truth, pairs.true_group[nested], predicted, pairs.predicted_group[nested])
    return _concatenate([pairs, with_inner_rows(truth, predicted, inner.for_outcomes)])


def _concatenate(parts: Sequence[RowPairs]) -> RowPairs:
    return RowPairs(*map(np.concatenate, zip(*parts, strict=True)))


class _Matrices:
    """Each table's matrix of true by predicted rows. An entry is an upper bound until `exact`."""

    def __init__(self, truth: Groups, predicted: Groups, tables: Array, chosen: slice) -> None:
        self.truth, self.predicted, self.first_table = truth, predicted, chosen.start
        self.tables = tables = tables[chosen]
        self.shapes = Shapes.packed(tables["true_count"].copy(), tables["predicted_count"].copy())
        entries = self.shapes.sizes.sum()
        self.scores, self.agreements = allocate(entries, float), allocate(entries, float)
        self.exact = np.empty(entries, bool)
        bound_rows(truth, predicted, tables, self.scores, self.agreements, self.exact)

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
            scores = self.scores[picks]
            equal = np.rint((self.agreements[picks] - scores) / (shapes.pairs[owner] + 1))
            yield RowPairs(owner + self.first_table, *self._groups(picks, owner), scores, equal)

    def _choose_again(self, gains: Array, tables: Array) -> Array:
        shapes = self.shapes[tables]
        owner = segments.owners(shapes.pairs)
        picks, proven = first_choices(gains, shapes)
        proven[owner[~self.exact[picks]]] = False
        if not proven.all():
            self._score_tables(tables[~proven])
            picks[~proven[owner]] = best_assignments(gains, shapes[~proven])
        return picks

    def _score_tables(self, tables: Array) -> None:
        long = self.shapes.sizes[tables] >= _LONG_TABLE
        for table in tables[long].tolist():
            self._score_grid(table)
        short = self.shapes[tables[~long]]
        entries, owner = (
            segments.spread(short.start, short.sizes),
            tables[~long].repeat(short.sizes),
        )
        bounded = ~self.exact[entries]
        self._score_entries(entries[bounded], owner[bounded])

    def _score_grid(self, table: int) -> None:
        shape = self.shapes[np.array([table])]
        (top,), (left,) = self._groups(shape.start, np.array([table]))
        start, rows, columns = int(shape.start[0]), int(shape.rows[0]), int(shape.columns[0])
        step = max(1, _PAIRS_AT_ONCE // columns)
        for row in range(0, rows, step):
            true = top + np.arange(row, min(row + step, rows))
            entries = slice(start + row * columns, start + (row + len(true)) * columns)
            if not self.exact[entries].all():
                self._score(entries, true[:, None], left + np.arange(columns)[None], shape.pairs)

    def _score_entries(self, entries: Array, tables: Array) -> None:
        for start in range(0, len(entries), _PAIRS_AT_ONCE):
            entry, table = (array[start : start + _PAIRS_AT_ONCE] for array in (entries, tables))
            self._score(entry, *self._groups(entry, table), self.shapes.pairs[table])

    def _score(self, entries: Array | slice, true: Array, predicted: Array, pairs: Array) -> None:
        total, weight, equal = compare_groups(self.truth, true, self.predicted, predicted)
        sides = (
            self.truth.links["inner_tables"][true],
            self.predicted.links["inner_tables"][predicted],
        )
        if any(map(np.any, sides)):
            true, predicted = (side.flatten() for side in np.broadcast_arrays(true, predicted))
            parent, rows, for_q, best = assign_rows(self.truth, true, self.predicted, predicted)
            # Each table within the two rows is one more term of their mean.
            terms = np.bincount(for_q.table, for_q.score, len(rows)) / rows
            total += np.bincount(parent, terms, len(total))
            weight += np.bincount(parent, None, len(total))
            equal = equal + np.bincount(parent[best.table], best.equal, len(total))
        self.scores[entries], self.exact[entries] = mean_score(total, weight), True
        self.agreements[entries] = agreement(self.scores[entries], equal, pairs)

    def _groups(self, entries: Array, tables: Array) -> tuple[Array, Array]:
        """Return the true and the predicted group of each entry."""
        row, column = np.divmod(entries - self.shapes.start[tables], self.shapes.columns[tables])
        return self.tables["true"][tables] + row, self.tables["predicted"][tables] + column


@kernel
def _list_tables(
    truth: Array,
    true_parents: Array,
    predicted: Array,
    predicted_parents: Array,
    tables: Array,
    parent: Array,
) -> int:
    """Walk the links of each pair's rows. Fill in a block for each table, and return the count."""
    count = 0
    for pair in range(len(true_parents)):
        t, p = truth[true_parents[pair]], predicted[predicted_parents[pair]]
        row, column = np.int64(t["first_child"]), np.int64(p["first_child"])
        while row < t["end_child"] or column < p["end_child"]:
            table = truth[row]["table"] if row < t["end_child"] else predicted[column]["table"]
            if column < p["end_child"]:
                table = min(table, predicted[column]["table"])
            block, parent[count] = tables[count], pair
            block["true"], block["predicted"] = row, column
            while row < t["end_child"] and truth[row]["table"] == table:
                row += 1
            while column < p["end_child"] and predicted[column]["table"] == table:
                column += 1
            block["true_count"] = row - block["true"]
            block["predicted_count"] = column - block["predicted"]
            count += 1
    return count
