"""Finding the one-to-one assignment with the highest total, for many matrices at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import kernel

_LARGE = 100  # rows from which SciPy's time outweighs that of preparing the matrix

# A segment of true values, to be paired with a segment of predicted ones.
BLOCK = np.dtype(
    [("true", "i8"), ("true_count", "i8"), ("predicted", "i8"), ("predicted_count", "i8")]
)

_LARGE_BLOCK = 400  # entries from which comparing each with each beats listing the pairs
_ENTRIES_AT_ONCE = 1 << 18

Gain = Callable[[Array, Array], Array]  # takes true and predicted positions, and broadcasts


@dataclass(frozen=True)
class Shapes:
    """The places and sizes of matrices that are stored row by row in one flat array of gains."""

    start: Array
    rows: Array
    columns: Array

    @classmethod
    def packed(cls, rows: Array, columns: Array) -> "Shapes":
        return cls(segments.offsets(rows * columns)[:-1], rows, columns)

    def __getitem__(self, chosen: Array) -> "Shapes":
        return Shapes(self.start[chosen], self.rows[chosen], self.columns[chosen])

    @property
    def sizes(self) -> Array:
        return np.asarray(self.rows * self.columns)

    @property
    def pairs(self) -> Array:
        """How many entries of each matrix an assignment picks."""
        return np.asarray(np.minimum(self.rows, self.columns))


def first_choices(gains: Array, shapes: Shapes) -> tuple[Array, Array]:
    """Let each row of a matrix pick its best entry, or each column if there are fewer columns.

    Returns the picked entries, matrix after matrix, and whether each matrix's picks are an
    assignment. If they are, no other has a higher total.
    """
    picks = np.empty(shapes.pairs.sum(), np.int64)
    taken = np.empty(max(shapes.rows.max(initial=0), shapes.columns.max(initial=0)), bool)
    return picks, _first_choices(gains, shapes.start, shapes.rows, shapes.columns, taken, picks)


def best_assignments(gains: Array, shapes: Shapes) -> Array:
    """Return the entries of an optimal assignment of each matrix, one matrix after another."""
    picks, proven = first_choices(gains, shapes)
    if proven.all():
        return picks
    # Importing SciPy's solver takes longer than scoring a small input that never needs it.
    from scipy.optimize import linear_sum_assignment

    rest = shapes[~proven]
    solutions = []
    for start, rows, columns in np.stack([rest.start, rest.rows, rest.columns], 1).tolist():
        matrix = gains[start : start + rows * columns].reshape(rows, columns)
        if rows < _LARGE or columns < _LARGE:
            solutions.append(linear_sum_assignment(matrix, True))
        else:
            wide = matrix if rows <= columns else matrix.T
            pairs = [side[: len(wide)] for side in linear_sum_assignment(_costs(wide))]
            solutions.append(pairs if rows <= columns else pairs[::-1])
    row, column = (np.concatenate(part) for part in zip(*solutions, strict=True))
    owner = segments.owners(rest.pairs)
    picks[(~proven).repeat(shapes.pairs)] = rest.start[owner] + row * rest.columns[owner] + column
    return picks


def _costs(gains: Array) -> Array:
    """Return costs that have the same optimum, for a matrix that is no taller than wide.

    Rows that all want the same columns are the solver's slow case. Once the matrix is made square
    with rows of no gain, each column can be given a price, so the rows no longer compete.
    """
    rows, columns = gains.shape
    if rows < columns and len({int(row.argmax()) for row in gains}) > rows / 4:
        return np.negative(gains, order="C")
    best = gains.max(axis=0)
    costs = np.tile(np.maximum(best, np.sort(best)[-rows]), (columns, 1))
    costs[:rows] -= gains
    costs -= costs.min(axis=1, keepdims=True)
    return costs


@kernel
def _first_choices(
    gains: Array, start: Array, rows: Array, columns: Array, taken: Array, picks: Array
) -> Array:
    proven = np.empty(len(start), np.bool_)
    first_pick = 0
    for matrix in range(len(start)):
        height, width = rows[matrix], columns[matrix]
        lines, options = min(height, width), max(height, width)
        distinct = False
        for attempt in range(2 if height == width else 1):
            by_row = attempt == 0 and height <= width
            line_step, option_step = (width, 1) if by_row else (1, width)
            distinct = True
            for option in range(options):
                taken[option] = False
            for line in range(lines):
                origin = start[matrix] + line * line_step
                best, choice = gains[origin], 0
                for option in range(1, options):
                    best = max(best, gains[np.uint64(origin + option * option_step)])
                for option in range(options):
                    if gains[np.uint64(origin + option * option_step)] == best:
                        choice = option
                        if not taken[option]:
                            break
                distinct = distinct and not taken[choice]
                taken[choice] = True
                picks[first_pick + line] = origin + choice * option_step
            if distinct:
                break
        proven[matrix] = distinct
        first_pick += lines
    return proven


class ValuePairs(NamedTuple):
    block: Array
    true: Array
    predicted: Array
    gain: Array


def pair_values(blocks: Array, gain: Gain) -> ValuePairs:
    """Pair as many values of each block as its shorter side has, for the highest total gain."""
    nothing = np.zeros(0, np.int64)
    parts = [ValuePairs(nothing, nothing, nothing, np.zeros(0))]
    sizes = blocks["true_count"] * blocks["predicted_count"]
    small = (sizes < _LARGE_BLOCK).nonzero()[0]
    for chunk in segments.chunks(segments.offsets(sizes[small]), _ENTRIES_AT_ONCE):
        chosen = small[chunk]
        shapes = Shapes.packed(blocks["true_count"][chosen], blocks["predicted_count"][chosen])
        true, predicted = _each_with_each(blocks, chosen, shapes.sizes.sum())
        gains = gain(true, predicted)
        picks = best_assignments(gains, shapes)
        block = chosen.repeat(shapes.pairs)
        parts.append(ValuePairs(block, true[picks], predicted[picks], gains[picks]))
    for large in (sizes >= _LARGE_BLOCK).nonzero()[0]:
        true_start, height, predicted_start, width = blocks[large].tolist()
        true, predicted = true_start + np.arange(height), predicted_start + np.arange(width)
        gains = gain(true[:, None], predicted[None, :]).ravel()
        picks = best_assignments(gains, Shapes.packed(np.array([height]), np.array([width])))
        row, column = np.divmod(picks, width)
        block = np.full(len(picks), large)
        parts.append(ValuePairs(block, true[row], predicted[column], gains[picks]))
    return ValuePairs(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _each_with_each(blocks: Array, chosen: Array, entries: int) -> tuple[Array, Array]:
    true, predicted = np.empty(entries, np.int64), np.empty(entries, np.int64)
    entry = 0
    for index in chosen:
        block = blocks[index]
        for row in range(block["true_count"]):
            for column in range(block["predicted_count"]):
                true[entry], predicted[entry] = block["true"] + row, block["predicted"] + column
                entry += 1
    return true, predicted
