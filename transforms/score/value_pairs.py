"""The best one-to-one pairing of the values that a field has in two groups."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import kernel
from .assignment import Shapes, best_assignments

# A run of true values, to be paired with a run of predicted ones.
BLOCK = np.dtype(
    [("true", "i8"), ("true_count", "i8"), ("predicted", "i8"), ("predicted_count", "i8")]
)

_LARGE_BLOCK = 400  # entries from which comparing each with each beats listing the pairs
_ENTRIES_AT_ONCE = 1 << 18

Gain = Callable[[Array, Array], Array]  # of true and predicted values; broadcasts


class ValuePairs(NamedTuple):
    block: Array
    true: Array
    predicted: Array
    gain: Array


def pair_values(blocks: Array, gain: Gain) -> ValuePairs:
    """Pair as many values of each block as its shorter side has, for the highest total gain."""
    parts = list(_pair(blocks, gain))
    if not parts:
        nothing = np.zeros(0, np.int64)
        return ValuePairs(nothing, nothing, nothing, np.zeros(0))
    return ValuePairs(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _pair(blocks: Array, gain: Gain) -> Iterator[ValuePairs]:
    sizes = blocks["true_count"] * blocks["predicted_count"]
    small = (sizes < _LARGE_BLOCK).nonzero()[0]
    for chunk in segments.chunks(segments.offsets(sizes[small]), _ENTRIES_AT_ONCE):
        chosen = small[chunk]
        shapes = Shapes.packed(blocks["true_count"][chosen], blocks["predicted_count"][chosen])
        true, predicted = _each_with_each(blocks, chosen, shapes.sizes.sum())
        gains = gain(true, predicted)
        picks = best_assignments(gains, shapes)
        yield ValuePairs(chosen.repeat(shapes.pairs), true[picks], predicted[picks], gains[picks])
    for large in (sizes >= _LARGE_BLOCK).nonzero()[0]:
        true_start, height, predicted_start, width = blocks[large].tolist()
        true, predicted = true_start + np.arange(height), predicted_start + np.arange(width)
        gains = gain(true[:, None], predicted[None, :]).ravel()
        picks = best_assignments(gains, Shapes.packed(np.array([height]), np.array([width])))
        row, column = np.divmod(picks, width)
        yield ValuePairs(np.full(len(picks), large), true[row], predicted[column], gains[picks])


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
