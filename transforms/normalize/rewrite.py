"""One pass over the bytes of a string array: white space, numbers and all-digit dates."""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, from_buffers, text_buffers
from ..core.compiled import helper, kernel
from .characters import DASH, DOT, PLUS, SPACE, UNREAD, ZERO, Bytes, at, is_digit, three_bytes
from .dates import rewrite_date
from .locales import NO_CURRENCIES, Conventions
from .numbers import MAX_EXPONENT, rewrite_number, trim_decimal

TEXT, AUTO, NUMBER, DATE = range(4)

# What is left to do for a value.
MAY_COMPOSE, MAY_NAME_MONTH, MAY_NAME_WEEKDAY, MAY_BE_NOISY = 1, 2, 4, 8

_FIRST_COMBINING_BYTE = 0xCC  # text below U+0300 is always in NFC
_SURE_DECIMALS = 4  # more than these may be the noise of a binary float
_SPARE_BYTES = 2 * MAX_EXPONENT


def rewrite(
    texts: pa.StringArray, mode: int, conventions: Conventions, currencies: Array = NO_CURRENCIES
) -> tuple[pa.StringArray, Bytes | None]:
    """Return the rewritten texts, with "" for null, and what is left to do for each, if any."""
    count = len(texts)
    bounds, data = text_buffers(texts)
    validity = np.frombuffer(memoryview(texts.buffers()[0] or b"").toreadonly(), np.uint8)
    source = data, bounds, validity, texts.offset
    new_bounds, left = np.empty(count + 1, np.int32), np.empty(count, np.uint8)
    room = int(bounds[-1] - bounds[0]) + 4 * _SPARE_BYTES + count
    while True:
        out = np.empty(room, np.uint8)
        any_left = _rewrite(source, mode, conventions, currencies, out, new_bounds, left)
        if any_left != UNREAD:
            break
        room *= 2
    return from_buffers(texts.type, new_bounds, out[: new_bounds[-1]]), left if any_left else None


@kernel
def _rewrite(
    source: tuple[Bytes, Array, Bytes, int],
    mode: int,
    conventions: Conventions,
    currencies: Array,
    out: Bytes,
    new_bounds: Array,
    left: Bytes,
) -> int:
    """Fill `out`, `new_bounds` and `left`. Return the OR of `left`, or UNREAD if `out` is full."""
    data, bounds, validity, skipped = source
    end = any_left = 0
    new_bounds[0] = 0
    for row in range(len(left)):
        position, stop = bounds[row] + 0, bounds[row + 1] + 0  # as int64
        if len(validity) and not at(validity, (row + skipped) >> 3) >> ((row + skipped) & 7) & 1:
            stop = position
        if end + 2 * (stop - position) + _SPARE_BYTES > len(out):
            return UNREAD

        start, highest, digits, last_other = end, 0, 0, end
        while position < stop:
            byte = at(data, position)
            if not SPACE < byte < 0xC2:
                width = _white_space(data, position)
                if width:
                    position += width
                    if end > start and at(out, end - 1) != SPACE:
                        out[np.uint64(end)] = SPACE
                        last_other = end
                        end += 1
                    continue
                is_soft_hyphen = byte == 0xC2 and at(data, position + 1) == 0xAD
                highest = max(highest, _FIRST_COMBINING_BYTE if is_soft_hyphen else byte)
            out[np.uint64(end)] = byte
            digits += is_digit(byte)
            last_other = last_other if is_digit(byte) else end
            position += 1
            end += 1
        if end > start and at(out, end - 1) == SPACE:
            end -= 1

        to_do = MAY_COMPOSE if highest >= _FIRST_COMBINING_BYTE else 0
        if digits and mode != TEXT:
            out[np.uint64(end)] = 0
            lead, others, new_end = at(out, start), end - start - digits, UNREAD
            if others == 0 and mode != DATE and lead != ZERO:
                new_end = end
            elif others == 1 and mode != DATE and last_other < end:
                new_end = trim_decimal(out, start, last_other, end)
            elif others == 2 and digits == 8 and at(out, start + 4) == at(out, start + 7) == DASH:
                new_end = end  # an ISO date, or no date at all
            may_be_plain = mode == AUTO and (PLUS <= lead <= ZERO + 9 or lead == 0xE2)
            if new_end == UNREAD and (may_be_plain or mode == NUMBER):
                new_end = rewrite_number(out, start, end, mode == NUMBER, conventions, currencies)
            if new_end == UNREAD and digits >= 4 and is_digit(lead):
                new_end = rewrite_date(out, start, end, mode == DATE, conventions.order)
            if new_end != UNREAD:
                end, to_do = new_end, 0
                if others and digits > _SURE_DECIMALS and _has_many_decimals(out, start, end):
                    to_do = MAY_BE_NOISY
            elif 3 <= digits <= 14 and mode != NUMBER:
                to_do |= MAY_NAME_MONTH if mode == DATE else 0
                if others >= 5 and digits >= 4 and _is_word_and_date(out, start, end):
                    to_do |= MAY_NAME_WEEKDAY
        new_bounds[row + 1] = end
        left[row] = to_do
        any_left |= to_do
    return any_left


@helper
def _has_many_decimals(text: Bytes, start: int, end: int) -> bool:
    position = end - 1
    while position > start and is_digit(at(text, position)):
        position -= 1
    return at(text, position) == DOT and end - 1 - position > _SURE_DECIMALS


@helper
def _is_word_and_date(text: Bytes, start: int, end: int) -> bool:
    """Tell whether a short text has a space, and two marks between digits as a date has."""
    spaces = marks = 0
    for position in range(start + 1, min(end - 1, start + 48)):
        byte = at(text, position)
        spaces += byte == SPACE
        if DASH <= byte < ZERO:
            marks += is_digit(at(text, position - 1)) & is_digit(at(text, position + 1))
    return spaces > 0 and marks >= 2


@helper
def _white_space(text: Bytes, position: int) -> int:
    """Return the length in bytes of the white space character at `position`, or 0."""
    byte = at(text, position)
    if byte <= SPACE:
        return 1 if byte >= 0x1C or 0x09 <= byte <= 0x0D else 0
    if byte == 0xC2:
        return 2 if at(text, position + 1) == 0x85 or at(text, position + 1) == 0xA0 else 0
    if not 0xE1 <= byte <= 0xE3:
        return 0
    wide = three_bytes(text, position)
    is_space = 0xE28080 <= wide <= 0xE2808A or wide in (
        0xE19A80,  # Ogham space mark
        0xE280A8,  # line separator
        0xE280A9,  # paragraph separator
        0xE280AF,  # narrow no-break space
        0xE2819F,  # medium mathematical space
        0xE38080,  # ideographic space
    )
    return 3 if is_space else 0
