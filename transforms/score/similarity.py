"""Levenshtein similarity: 1 − distance ÷ the longer length, in code points."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ..core.arrays import Array
from ..core.compiled import kernel
from .groups import Groups

_ANLS_CUTOFF = 0.5
_SEPARATOR = 10  # a line break, which no normalised text holds


def similarities(truth: Groups, true: Array, predicted: Groups, guess: Array) -> Array:
    """Compare values pair by pair or, given a column and a row of them, each with each."""
    compare = process.cdist if true.ndim == 2 else process.cpdist
    texts = _texts(truth, true.ravel()), _texts(predicted, guess.ravel())
    return np.asarray(compare(*texts, scorer=Levenshtein.normalized_similarity, dtype=np.float64))


def anls(truth: Groups, true: Array, predicted: Groups, guess: Array) -> Array:
    """The similarity of each pair in lower case, or 0 where that is 0.5 or less."""
    texts = _texts(truth, true, lower=True), _texts(predicted, guess, lower=True)
    result = process.cpdist(*texts, scorer=Levenshtein.normalized_similarity, dtype=np.float64)
    return np.where(result > _ANLS_CUTOFF, result, 0.0)


def _texts(side: Groups, chosen: Array, *, lower: bool = False) -> list[str]:
    """Python strings are made fastest by splitting one long one, in which each stands once."""
    lines = np.empty(len(chosen), np.int32)
    line_of_cell = np.zeros(len(side.first_byte), np.int32)
    encoded = _join(side.values, side.first_byte, side.text, chosen, line_of_cell, lines)
    joined = str(encoded.data, "utf-8")
    texts = (joined.lower() if lower else joined).split(chr(_SEPARATOR))[:-1]
    if len(texts) < len(chosen):
        texts = np.array(texts, object)[lines].tolist()
    return texts


@kernel
def _join(
    values: Array, first_byte: Array, text: Array, chosen: Array, line_of_cell: Array, lines: Array
) -> Array:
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
