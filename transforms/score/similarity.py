"""Levenshtein similarity: 1 − distance ÷ the longer length, in code points."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ..core.arrays import Array
from ..core.compiled import kernel
from .groups import Groups

_SEPARATOR = 10  # a line break, which no normalised text holds


def similarities(
    truth: Groups, true_at: Array, predicted: Groups, predicted_at: Array, *, lower: bool = False
) -> Array:
    """Compare values pair by pair or, given a column and a row of positions, each with each."""
    compare = process.cdist if true_at.ndim == 2 else process.cpdist
    texts = _texts(truth, true_at.ravel(), lower), _texts(predicted, predicted_at.ravel(), lower)
    return np.asarray(compare(*texts, scorer=Levenshtein.normalized_similarity, dtype=np.float64))


def _texts(side: Groups, chosen: Array, lower: bool) -> list[str]:
    """Return the chosen values as strings. The fastest way is to split one long string."""
    lines = np.empty(len(chosen), np.int32)
    line_of_cell = np.zeros(len(side.first_byte), np.int32)
    encoded = _join(side, chosen, line_of_cell, lines)
    joined = str(encoded.data, "utf-8")
    texts = (joined.lower() if lower else joined).split(chr(_SEPARATOR))[:-1]
    if len(texts) < len(chosen):
        texts = np.array(texts, object)[lines].tolist()
    return texts


@kernel
def _join(side: Groups, chosen: Array, line_of_cell: Array, lines: Array) -> Array:
    """Return the text of each chosen cell once, a line each, and fill in each value's line."""
    values, first_byte, text = side.values, side.first_byte, side.text
    count = size = 0
    for index in range(len(chosen)):
        cell = values[chosen[index]]["cell"]
        if not line_of_cell[cell]:
            count, size = count + 1, size + first_byte[cell + 1] - first_byte[cell] + 1
            line_of_cell[cell] = count
        lines[index] = line_of_cell[cell] - 1
    joined = np.empty(size, np.uint8)
    count = size = 0
    for index in range(len(chosen)):
        if lines[index] == count:
            cell = values[chosen[index]]["cell"]
            length = first_byte[cell + 1] - first_byte[cell]
            for step in range(np.uint64(length)):
                joined[np.uint64(size) + step] = text[np.uint64(first_byte[cell]) + step]
            joined[size + length] = _SEPARATOR
            count, size = count + 1, size + length + 1
    return joined
