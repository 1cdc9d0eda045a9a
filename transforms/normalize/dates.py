"""Kernels that rewrite an all-digit date in place, as `2026-03-04` or `2026-03-04 10:30:00`.

Each reads `text[start:end]`, which has a zero byte and free room after it.
"""

import numpy as np

from ..core.compiled import helper
from .characters import DASH, DOT, PLUS, SPACE, UNREAD, ZERO, Bytes, at, is_digit
from .locales import DAY_FIRST, MONTH_FIRST, YEAR_FIRST

_SLASH, _COLON, _T, _Z = b"/:TZ"


@helper
def rewrite_date(text: Bytes, start: int, end: int, declared: bool, order: int) -> int:
    """Rewrite a date, and return its new end or UNREAD. The locale's `order` settles `03/04/26`.

    Only a `declared` date may be `20260304`, lie in a far century or, with no locale, have a
    two-digit year.
    """
    position, one, one_digits = _integer(text, start)
    separator = at(text, position)
    if declared and one_digits == 8:
        day = _day(one // 10000, one // 100 % 100, one % 100) if _is_near(one // 10000) else 0
    elif (separator == DOT) | (separator == DASH) | (separator == _SLASH):
        dotted = separator == DOT
        position += 1 + (dotted and at(text, position + 1) == SPACE)
        position, two, two_digits = _integer(text, position)
        if at(text, position) != separator or not 1 <= two_digits <= 2:
            return UNREAD
        position += 1 + (dotted and at(text, position + 1) == SPACE)
        position, three, three_digits = _integer(text, position)
        if dotted and at(text, position) == DOT and (declared or one_digits == 4):
            position += 1  # `2026. 03. 04.`
        if one_digits == 4 and three_digits <= 2:
            day = _day(one, two, three)
        elif one_digits <= 2 and three_digits == 4:
            by_day, by_month = _day(three, two, one), _day(three, one, two)
            if by_day == 0 or by_month == 0 or by_day == by_month:
                day = max(by_day, by_month)
            elif dotted or order == DAY_FIRST:
                day = by_day
            else:
                day = by_month if order == MONTH_FIRST else 0
        elif 1 <= one_digits <= 2 and 1 <= three_digits <= 2:
            if dotted and not declared and one_digits + two_digits + three_digits < 6:
                return UNREAD  # `1.2.10` is a version
            by_year = _day(full_year(one), two, three) if one_digits == 2 else 0
            by_day = _day(full_year(three), two, one) if three_digits == 2 else 0
            by_month = _day(full_year(three), one, two) if three_digits == 2 else 0
            day = _choose(by_day, by_month, by_year, dotted, declared, order)
        else:
            return UNREAD
    else:
        return UNREAD
    if day == 0 or not (declared or _is_near(day // 10000)):
        return UNREAD

    seconds = nanoseconds = 0
    if position < end:
        position, seconds, nanoseconds = _time(text, position)
        if position != end:
            return UNREAD
    position = _put(text, start, day // 10000, 4, DASH)
    position = _put(text, position, day // 100 % 100, 2, DASH)
    position = _put(text, position, day % 100, 2, SPACE)
    if seconds or nanoseconds:
        position = _put(text, position, seconds // 3600, 2, _COLON)
        position = _put(text, position, seconds // 60 % 60, 2, _COLON)
        position = _put(text, position, seconds % 60, 2, DOT)
    if nanoseconds:
        position = _put(text, position, nanoseconds, 9, SPACE)
        while at(text, position - 2) == ZERO:
            position -= 1
    return position - 1


@helper
def full_year(two_digits: int) -> int:
    """Add the century as POSIX does. A pivot that moved with today would change old scores."""
    return two_digits + (2000 if two_digits < 69 else 1900)


@helper
def _choose(
    by_day: int, by_month: int, by_year: int, dotted: bool, declared: bool, order: int
) -> int:
    """Choose the locale's reading of a date with a two-digit year, or else the only valid one."""
    if order == YEAR_FIRST and by_year:
        return by_year
    if dotted and by_day and (declared or order == MONTH_FIRST):
        return by_day
    if order == DAY_FIRST and by_day:
        return by_day
    if order == MONTH_FIRST and by_month:
        return by_month
    day = max(by_day, by_month, by_year)
    others = (0 < by_day < day) | (0 < by_month < day) | (0 < by_year < day)
    return day if declared and not others else 0


@helper
def _is_near(year: int) -> bool:
    return 1800 <= year < 2200 or year == 9999  # 9999 is how ledgers write "never"


@helper
def _day(year: int, month: int, day: int) -> int:
    """Return the date as the number yyyymmdd, or 0 if there is no such date."""
    if month == 2:
        last = 28 + (year % 4 == 0 and (year % 100 != 0 or year % 400 == 0))
    else:
        last = 30 + (month + month // 8) % 2
    return year * 10000 + month * 100 + day if year and 1 <= month <= 12 and 1 <= day <= last else 0


@helper
def _integer(text: Bytes, start: int) -> tuple[int, int, int]:
    """Parse up to nine digits, and return their end, their value and their count."""
    position, value = start, 0
    while is_digit(at(text, position)) and position - start < 9:
        value = value * 10 + at(text, position) - ZERO
        position += 1
    return position, value, position - start


@helper
def _time(text: Bytes, position: int) -> tuple[int, int, int]:
    """Parse `T10:30:00.5Z` or ` 10:30`. Return its end (or UNREAD), seconds and nanoseconds."""
    if at(text, position) != SPACE and at(text, position) != _T:
        return UNREAD, 0, 0
    position, hour, digits = _integer(text, position + 1)
    if not 1 <= digits <= 2 or hour > 23 or at(text, position) != _COLON:
        return UNREAD, 0, 0
    position, minute, digits = _integer(text, position + 1)
    second = fraction = 0
    if digits == 2 and at(text, position) == _COLON:
        position, second, digits = _integer(text, position + 1)
        if at(text, position) == DOT and is_digit(at(text, position + 1)):
            position, fraction, places = _integer(text, position + 1)
            for _ in range(9 - places):
                fraction *= 10
    if digits != 2 or minute > 59 or second > 59:
        return UNREAD, 0, 0
    if at(text, position) == _Z:
        position += 1
    elif at(text, position) == PLUS or at(text, position) == DASH:
        position, offset, digits = _integer(text, position + 1)
        if at(text, position) == _COLON and digits == 2:
            position, minutes, digits = _integer(text, position + 1)
            offset += minutes
        # Midnight names its day in any zone. Another time is a moment, which the offset moves.
        if digits not in (2, 4) or (offset and (hour or minute or second or fraction)):
            return UNREAD, 0, 0
    return position, hour * 3600 + minute * 60 + second, fraction


@helper
def _put(text: Bytes, position: int, value: int, digits: int, then: int) -> int:
    rest, ten = np.uint64(value), np.uint64(10)
    for place in range(digits):
        text[np.uint64(position + digits - 1 - place)] = np.uint64(ZERO) + rest % ten
        rest //= ten
    text[np.uint64(position + digits)] = then
    return position + digits + 1
