"""Kernels that rewrite a number in place, digit by digit and never through a float.

Each reads `text[start:end]`, which has a zero byte and free room after it.
"""

import numpy as np

from ..core.arrays import Array
from ..core.compiled import helper
from .characters import DASH, DOT, PLUS, SPACE, UNREAD, ZERO, Bytes, at, is_digit, three_bytes
from .locales import DECIMAL, UNSETTLED, Conventions, extend_hash, find_slot

MAX_EXPONENT = 330  # past the smallest double

_LOWER_CASE = 0x20  # the bit that puts an ASCII letter in lower case

# The bits for what can stand before or after the digits.
_MINUS, _PLUS, _OPEN, _CLOSE, _PERCENT, _DECORATED, _UNKNOWN = (1 << bit for bit in range(7))
_COMMA, _APOSTROPHE, _OPEN_BYTE, _CLOSE_BYTE, _PERCENT_BYTE, _E, _A, _Z = b",'()%eaz"
_MINUS_SIGN, _EN_DASH, _EM_DASH, _CURLY_APOSTROPHE, _LEFT_TO_RIGHT, _RIGHT_TO_LEFT = (
    int.from_bytes(character.encode()) for character in "\u2212\u2013\u2014\u2019\u200e\u200f"
)


@helper
def _is_mark(byte: int) -> bool:
    return (byte == DOT) | (byte == _COMMA)


@helper
def trim_decimal(text: Bytes, start: int, point: int, end: int) -> int:
    """Do `rewrite_number` faster for a number such as `12,50`, whose one mark is at `point`."""
    padded = at(text, start) == ZERO and point > start + 1
    if padded or not _is_mark(at(text, point)) or not start < point < end - 1 or end - point == 4:
        return UNREAD
    text[np.uint64(point)] = DOT
    while at(text, end - 1) == ZERO:
        end -= 1
    return point if end == point + 1 else end


@helper
def rewrite_number(
    text: Bytes, start: int, end: int, declared: bool, conventions: Conventions, currencies: Array
) -> int:
    """Rewrite the text as a plain decimal number, and return its new end or UNREAD.

    Only a `declared` number may have a currency, brackets, a trailing minus, leading zeros or
    an exponent.
    """
    first = start
    while first < end and not is_digit(at(text, first)):
        first += 1
    if first == end:
        return UNREAD
    if first > start and _is_mark(at(text, first - 1)):
        before = at(text, first - 2) | _LOWER_CASE if first - 1 > start else 0
        if not _A <= before <= _Z:  # the dot of `Rp.500` is the currency's
            first -= 1

    stop = last_at = first
    separators = first_kind = last_kind = 0
    while True:
        while is_digit(at(text, stop)):
            stop += 1
        kind, width = at(text, stop), 1
        if kind == 0xE2 and three_bytes(text, stop) == _CURLY_APOSTROPHE:
            kind, width = _APOSTROPHE, 3
        separates = _is_mark(kind) | (kind == SPACE) | (kind == _APOSTROPHE)
        if not (separates and is_digit(at(text, stop + width))):
            break
        first_kind = first_kind if separators else kind
        separators, last_kind, last_at = separators + 1, kind, stop
        stop += width

    rest, exponent, closing_mark, scientific = stop, 0, 0, False
    if rest < end:
        if not declared:
            return UNREAD
        if at(text, rest) | _LOWER_CASE == _E and separators <= 1:
            rest, exponent = _exponent(text, rest)
            scientific = rest > stop
        elif _is_mark(at(text, rest)):
            rest = _after_dashes(text, rest + 1)
            closing_mark = at(text, stop) if rest > stop + 1 else 0  # `12,-`

    point = stop
    if _is_mark(last_kind) and (separators == 1 or last_kind != first_kind):
        point = last_at
        if separators == 1 and stop - point == 4 and point - first <= 3:
            whole = 0
            for position in range(first, point):
                whole |= at(text, position) - ZERO
            if whole and not scientific:
                meaning = conventions.dot if last_kind == DOT else conventions.comma
                if closing_mark and closing_mark != last_kind:
                    point = stop
                elif meaning == UNSETTLED:
                    return UNREAD
                elif meaning != DECIMAL:
                    point = stop
    if point < stop and closing_mark:
        return UNREAD
    if separators > (point < stop) and not _well_grouped(text, first, point, first_kind):
        return UNREAD

    before = _affix(text, start, first, currencies) if first > start else 0
    after = _affix(text, rest, end, currencies) if rest < end else 0
    if not declared:
        padded = at(text, first) == ZERO and point - first > 1
        signs = _MINUS | _PLUS if point < stop else _MINUS  # `+49 301 234` is a telephone
        if padded or before & ~signs:
            return UNREAD
        if separators == 3 and last_kind == DOT and _is_address(text, first, stop):
            return UNREAD
    if (before | after) & _UNKNOWN or before & _CLOSE or after & _OPEN:
        return UNREAD
    bracketed = before & _OPEN != 0
    signed = (before & (_MINUS | _PLUS) != 0) + (after & (_MINUS | _PLUS) != 0) + bracketed
    if signed > 1 or bracketed != (after & _CLOSE != 0):
        return UNREAD
    negative = bracketed or (before | after) & _MINUS != 0
    end = _write(text, start, end, first, point, stop, exponent, negative)
    if (before | after) & _PERCENT:
        text[end] = _PERCENT_BYTE
        end += 1
    return end


@helper
def _exponent(text: Bytes, letter: int) -> tuple[int, int]:
    """Return the end and value of an exponent such as `e-07`, or `letter` and 0 if it is none."""
    sign = at(text, letter + 1)
    first = position = letter + 1 + ((sign == DASH) | (sign == PLUS))
    value = 0
    while is_digit(at(text, position)) and value <= MAX_EXPONENT:
        value = value * 10 + at(text, position) - ZERO
        position += 1
    if position == first or value > MAX_EXPONENT:
        return letter, 0
    return position, -value if sign == DASH else value


@helper
def _after_dashes(text: Bytes, position: int) -> int:
    while True:
        if at(text, position) == DASH:
            position += 1
        elif at(text, position) == 0xE2 and _EN_DASH <= three_bytes(text, position) <= _EM_DASH:
            position += 3
        else:
            return position


@helper
def _well_grouped(text: Bytes, first: int, stop: int, kind: int) -> bool:
    """Tell whether one kind of separator groups the digits in threes, or as in `12,34,567`."""
    groups = length = 0
    western, indian = True, kind == _COMMA
    position = first
    while position < stop:
        byte = at(text, position)
        position += 1
        if is_digit(byte):
            length += 1
            continue
        if byte == 0xE2:
            byte = _APOSTROPHE
            position += 2
        if byte != kind:
            return False
        western &= length == 3 if groups else 1 <= length <= 3
        indian &= length == 2 if groups else 1 <= length <= 2
        groups, length = groups + 1, 0
    return length == 3 and (western or indian)


@helper
def _is_address(text: Bytes, first: int, stop: int) -> bool:
    """Tell whether four groups of digits could also be an IP address."""
    octet = 0
    for position in range(first, stop):
        byte = at(text, position)
        if byte == DOT:
            octet = 0
            continue
        octet = octet * 10 + byte - ZERO
        if not is_digit(byte) or not 0 < octet <= 255:
            return False
    return True


@helper
def _affix(text: Bytes, position: int, stop: int, currencies: Array) -> int:
    """Return the bits for the signs, brackets and currencies on one side of the digits."""
    found = word = 0
    while position <= stop:
        byte = at(text, position) if position < stop else 0
        wide = three_bytes(text, position) if byte == 0xE2 else 0
        if byte == DASH or wide == _MINUS_SIGN:
            mark = _MINUS
        elif wide == _EN_DASH:
            mark = _MINUS | _DECORATED
        elif byte == PLUS:
            mark = _PLUS
        elif byte == _OPEN_BYTE:
            mark = _OPEN
        elif byte == _CLOSE_BYTE:
            mark = _CLOSE
        elif byte == _PERCENT_BYTE:
            mark = _PERCENT
        elif byte == SPACE:
            mark = _DECORATED
        elif position == stop or _LEFT_TO_RIGHT <= wide <= _RIGHT_TO_LEFT:
            mark = 0
        else:
            if byte != DOT or not word:
                byte |= _LOWER_CASE if _A <= byte | _LOWER_CASE <= _Z else 0
                word = extend_hash(word, byte)
            position += 1
            continue
        if word:
            found |= _DECORATED if currencies[find_slot(currencies, word)] else _UNKNOWN
            word = 0
        if found & mark & ~_DECORATED or ((found | mark) & _MINUS and (found | mark) & _PLUS):
            found |= _UNKNOWN
        found |= mark
        position += 3 if wide else 1
    return found


@helper
def _write(
    text: Bytes,
    start: int,
    end: int,
    first: int,
    point: int,
    stop: int,
    exponent: int,
    negative: bool,
) -> int:
    """Write the number in `text[first:stop]` at `start` without spare zeros. Return its end."""
    digits = end + MAX_EXPONENT + 8  # out of the way of what is written
    count, whole = 0, exponent
    for position in range(first, stop):
        byte = at(text, position)
        if is_digit(byte):
            whole += position < point
            if count or byte != ZERO:
                text[np.uint64(digits + count)] = byte
                count += 1
            else:
                whole -= 1
    while count and at(text, digits + count - 1) == ZERO:
        count -= 1
    if count == 0:
        text[start] = ZERO
        return start + 1
    text[np.uint64(start)] = DASH
    position = start + negative
    for place in range(min(whole - 1, 0), max(whole, count)):
        if place == whole:
            text[np.uint64(position)] = DOT
            position += 1
        text[np.uint64(position)] = at(text, digits + place) if 0 <= place < count else ZERO
        position += 1
    return position
