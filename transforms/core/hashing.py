"""The 64-bit hashes of ids, values and keys. They are the same on every machine.

Stored results depend on each of them, so none may change. The hash of an id decides which wrong
values are sampled and how `docscore shift` alters a page. The hash of a value orders the rows of a
document, and so settles ties between equally good pairings.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from .arrays import Array, read_only, text_buffers
from .batch import Cells
from .compiled import helper, kernel, word_at

_WORD = 8


def hash_texts(texts: pa.Array) -> Array:
    """Hash each entry of a string array. Null hashes as the empty text."""
    hashes = np.empty(len(texts), np.uint64)
    _hash_texts(*text_buffers(texts.fill_null("") if texts.null_count else texts), hashes)
    return hashes


def hash_values(cells: Cells) -> Array:
    """Hash the text of each cell."""
    return hash_cells(read_only(cells.cells), read_only(cells.text))[0]


def combine(first: Array, *others: Array | int) -> Array:
    """Hash each row of two or more integer columns, by a step of SplitMix64 for each."""
    state = first.astype(np.uint64, copy=False)
    for column in others:
        step = np.atleast_1d(np.asarray(column).astype(np.uint64)) + np.uint64(1)
        state = state + step * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


@kernel
def _hash_texts(offsets: Array, data: Array, hashes: Array) -> None:
    """FNV-1a, then MurmurHash3's finaliser, so that every bit depends on every byte."""
    shift = np.uint64(33)
    for i in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325)
        for position in range(offsets[i], offsets[i + 1]):
            state = (state ^ np.uint64(data[position])) * np.uint64(0x100000001B3)
        state = (state ^ (state >> shift)) * np.uint64(0xFF51AFD7ED558CCD)
        state = (state ^ (state >> shift)) * np.uint64(0xC4CEB9FE1A85EC53)
        hashes[i] = state ^ (state >> shift)


@kernel
def hash_cells(cells: Array, text: Array) -> tuple[Array, Array]:
    """Return each cell's hash, and the offsets of the cells' texts. It reads 8 bytes at a time."""
    hashes, first_byte = np.empty(len(cells), np.uint64), np.empty(len(cells) + 1, np.int64)
    position = first_byte[0] = 0
    for cell in range(len(cells)):
        end = position + cells[cell]["length"]
        state = np.uint64(end - position) * np.uint64(0x9E3779B97F4A7C15)
        while end - position >= _WORD:
            state = mix(state ^ word_at(text, position))
            position += _WORD
        tail = np.uint64(0)
        if position + _WORD <= len(text):
            wanted = (np.uint64(1) << np.uint64(8 * (end - position))) - np.uint64(1)
            tail = word_at(text, position) & wanted
        else:
            for byte in range(end - position):
                tail |= np.uint64(text[position + byte]) << np.uint64(8 * byte)
        hashes[cell] = mix(state ^ tail)
        position = first_byte[cell + 1] = end
    return hashes, first_byte


@helper
def mix(number: Any) -> Any:
    """Scramble unsigned 64-bit numbers, one to one."""
    number = (number ^ (number >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    number = (number ^ (number >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return number ^ (number >> np.uint64(32))
