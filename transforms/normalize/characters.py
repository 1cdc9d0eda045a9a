"""The byte constants and small helpers that the normalising kernels share."""

import numpy as np
from numpy.typing import NDArray

from ..core.compiled import helper

Bytes = NDArray[np.uint8]

SPACE, DOT, DASH, PLUS, ZERO = b" .-+0"
UNREAD = -1  # returned in place of a position when the text cannot be parsed


@helper
def at(text: Bytes, position: int) -> int:
    """Return one byte. The unsigned index spares Numba's test for a negative one."""
    return np.int64(text[np.uint64(position)])  # type: ignore[return-value]


@helper
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= ZERO + 9)


@helper
def three_bytes(text: Bytes, position: int) -> int:
    """Return the three bytes of a character as one number, such as 0xE282AC for the euro sign."""
    return at(text, position) << 16 | at(text, position + 1) << 8 | at(text, position + 2)
