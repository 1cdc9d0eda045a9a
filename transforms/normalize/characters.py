"""The bytes and codes that the kernels share."""

import numpy as np
from numpy.typing import NDArray

from ..core.compiled import helper

Bytes = NDArray[np.uint8]

SPACE, DOT, COMMA, DASH, PLUS, SLASH, COLON, APOSTROPHE, ZERO = b" .,-+/:'0"
LOWER_CASE = 0x20  # the bit that sets an ASCII letter in lower case
UNREAD = -1  # in place of a position: the text is not what was looked for

# What a locale says of the mark in `1.234`, and of the order in `03/04/26`.
UNSETTLED, DECIMAL, GROUPING, DAY_FIRST, MONTH_FIRST, YEAR_FIRST = range(6)

# The hash table of currency signs.
SIGN_SLOTS = 4096
SIGN_HASH_FACTOR = 263
SIGN_HASH_MASK = (1 << 54) - 1


@helper
def at(text: Bytes, position: int) -> int:
    """The unsigned index spares Numba's test for a negative one."""
    return np.int64(text[np.uint64(position)])  # type: ignore[return-value]


@helper
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= ZERO + 9)


@helper
def is_mark(byte: int) -> bool:
    return (byte == DOT) | (byte == COMMA)


@helper
def three_bytes(text: Bytes, position: int) -> int:
    """A character from U+0800 to U+FFFF as one number, such as 0xE282AC for the euro sign."""
    return at(text, position) << 16 | at(text, position + 1) << 8 | at(text, position + 2)
