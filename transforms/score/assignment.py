"""The one-to-one assignment with the highest total, for many matrices at once."""

from dataclasses import dataclass

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import kernel

_LARGE = 100  # rows from which SciPy's time outweighs that of preparing the matrix


@dataclass(frozen=True)
class Shapes:
    """Where matrices stand in a flat array of gains, each row by row."""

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
        sizes: Array = self.rows * self.columns
        return sizes

    @property
    def pairs(self) -> Array:
        """How many entries of each matrix an assignment picks."""
        pairs: Array = np.minimum(self.rows, self.columns)
        return pairs


def first_choices(gains: Array, shapes: Shapes) -> tuple[Array, Array]:
    """Let each line of a matrix's shorter side pick its best entry.

    Returns the picked entries, matrix after matrix, and whether each matrix's picks are an
    assignment. If they are, no other has a higher total.
    """
    picks = np.empty(shapes.pairs.sum(), np.int64)
    taken = np.empty(max(shapes.rows.max(initial=0), shapes.columns.max(initial=0)), bool)
    return picks, _first_choices(gains, shapes.start, shapes.rows, shapes.columns, taken, picks)


def best_assignments(gains: Array, shapes: Shapes) -> Array:
    """The entries of an optimal assignment, matrix after matrix."""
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
    """Costs with the same optimum, for a matrix that is no taller than wide.

    Rows that all want the same columns are the solver's slow case. Once the matrix is made square
    with rows of no gain, each column can be given a price, which ends their rivalry.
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
