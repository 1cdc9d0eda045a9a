"""Values are compared by a 64-bit hash of their text."""

from typing import Any

import numba
import numpy as np

from .batch import Array, Cells, read_only
from .compiled import helper, kernel

_WORD = 8


def hash_texts(cells: Cells) -> Array:
    """A hash per cell. Texts of one length that differ within one 8-byte word never collide."""
    return hash_cells(read_only(cells.cells), read_only(cells.text))[0]


@helper
def mix(number: Any) -> Any:
    """Scramble unsigned 64-bit numbers, one to one."""
    number = (number ^ (number >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    number = (number ^ (number >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return number ^ (number >> np.uint64(32))


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _word_at(_context: Any, text: Any, position: Any) -> Any:
    def load(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(text)(context, builder, arguments[0]).data
        word_pointer = context.get_value_type(numba.uint64).as_pointer()
        address = builder.bitcast(builder.gep(data, [arguments[1]]), word_pointer)
        return builder.load(address, align=1)

    return numba.uint64(text, position), load


@kernel
def hash_cells(cells: Array, text: Array) -> tuple[Array, Array]:
    """Each cell's hash, and the offsets of the cells' texts."""
    hashes, first_byte = np.empty(len(cells), np.uint64), np.empty(len(cells) + 1, np.int64)
    position = first_byte[0] = 0
    for cell in range(len(cells)):
        end = position + cells[cell]["length"]
        state = np.uint64(end - position) * np.uint64(0x9E3779B97F4A7C15)
        while end - position >= _WORD:
            state = mix(state ^ _word_at(text, position))
            position += _WORD
        tail = np.uint64(0)
        if position + _WORD <= len(text):
            wanted = (np.uint64(1) << np.uint64(8 * (end - position))) - np.uint64(1)
            tail = _word_at(text, position) & wanted
        else:
            for byte in range(end - position):
                tail |= np.uint64(text[position + byte]) << np.uint64(8 * byte)
        hashes[cell] = mix(state ^ tail)
        position = first_byte[cell + 1] = end
    return hashes, first_byte
