"""Timestamps, and the day that each falls on in the configured time zone."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, decoded, filled, flags
from ..core.days import Days
from .arrow_types import ShapeError, is_text
from .scalars import as_distinct

MISSING = np.iinfo(np.int64).min
UNREADABLE = MISSING + 1
DAY = 86_400_000_000
GRACE = DAY // 24  # this near to midnight, a row may belong with rows of the other day

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DATE_LENGTH = len("2026-03-04")


def day_number(day: date) -> int:
    return (day - _EPOCH.date()).days


# Beyond these lie placeholders such as 0001-01-01 and 9999-12-31.
FIRST_DAY, LAST_DAY = day_number(date(1900, 1, 1)), day_number(date(2999, 12, 31))


Kept = Literal["all", "some", "few"]  # how many of a split's rows likely fall on the run's days


class DayFilter(NamedTuple):
    """The days whose rows are wanted."""

    days: Days
    timezone: str
    grace: bool = False  # so are the rows within GRACE of them

    def kept(self, earliest: int, latest: int, is_date: bool) -> Kept | None:
        """Return how many rows between two moments are wanted, or None for none."""
        if not FIRST_DAY <= earliest // DAY <= latest // DAY <= LAST_DAY:
            return "some"  # undatable rows stay, to be rejected
        reach = GRACE if self.grace and not is_date else 0
        ends = np.array([earliest, latest, earliest - reach, latest + reach])
        first, last, lowest, highest = local_days(Moments(ends, np.full(4, is_date)), self.timezone)
        start, end = day_number(self.days.first), day_number(self.days.last)
        if lowest > end or highest < start:
            return None
        if first > end or last < start:
            return "few"
        return "all" if start <= first and last <= end else "some"


class Moments(NamedTuple):
    micros: Array  # int64 since 1970 in UTC, or MISSING or UNREADABLE
    is_date: Array  # a plain date names its day in every time zone


def read_moments(array: pa.Array, column: str) -> Moments:
    """Read timestamps, dates or ISO text. A timestamp without a zone is UTC."""
    kind = array.type.value_type if isinstance(array, pa.DictionaryArray) else array.type
    if is_text(kind):
        return _parse(array, column)
    array, is_date = decoded(array), np.full(len(array), pa.types.is_date(kind))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        micros = array.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        return Moments(filled(micros.view(pa.int64()), MISSING), is_date)
    if not flags(array.is_null(nan_is_null=True)).all():
        raise ShapeError(
            f"column `{column}` holds {kind}. Write it as a timestamp, a date or ISO text."
        )
    return Moments(np.full(len(array), MISSING), is_date)


def _parse(array: pa.Array, column: str) -> Moments:
    texts, codes, broken = as_distinct(array, column)
    micros = np.append(_parse_all(texts), MISSING)[codes]
    if broken is not None:
        micros[broken] = UNREADABLE
    is_date = pc.binary_length(texts).to_numpy() <= _DATE_LENGTH
    return Moments(micros, np.append(is_date, False)[codes])


def _parse_all(texts: pa.Array) -> Array:
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        try:
            texts[:1].cast(kind)  # a cast that fails on every row is slow
            return filled(texts.cast(kind).view(pa.int64()), MISSING)
        except pa.ArrowInvalid:
            continue
    return np.array([_parse_one(text) for text in texts.to_pylist()], np.int64)


def _parse_one(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        return UNREADABLE
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def local_days(moments: Moments, timezone: str) -> Array:
    """Return each moment's day in the time zone, counted from 1970, or MISSING or UNREADABLE."""
    days = moments.micros // DAY
    real = (days >= FIRST_DAY) & (days <= LAST_DAY)
    if timezone != "UTC":
        timed = real & ~moments.is_date
        near = np.unique(np.unique(days[timed])[:, None] + np.arange(-1, 2))
        zone = ZoneInfo(timezone)
        midnights = np.array([_midnight(day, zone) for day in near.tolist()], np.int64)
        days[timed] = near[np.searchsorted(midnights, moments.micros[timed], "right") - 1]
    return np.where(real, days, np.where(moments.micros == MISSING, MISSING, UNREADABLE))


def adjoining_days(moments: Moments, timezone: str) -> Array:
    """Return -1 for each moment just after midnight, 1 for one just before it, and else 0."""
    micros = np.where(moments.micros > UNREADABLE, moments.micros, DAY // 2)
    before, day, after = (
        local_days(Moments(micros + step, moments.is_date), timezone) for step in (-GRACE, 0, GRACE)
    )
    timed = ~moments.is_date & (moments.micros > UNREADABLE)
    return np.asarray(((after > day).astype(np.int8) - (before < day)) * timed)


def _midnight(day: int, zone: ZoneInfo) -> int:
    start = datetime.combine(_EPOCH.date() + timedelta(day), time(), zone)
    return (start - _EPOCH) // _MICROSECOND


def folder_day(text: str | None) -> int:
    """Return the day of a `date=` folder, ignoring the time of day that pandas adds."""
    if text is None:
        return MISSING
    micros = _parse_one(text.strip()[:_DATE_LENGTH])
    return micros // DAY if FIRST_DAY <= micros // DAY <= LAST_DAY else UNREADABLE


def within(day: Array, days: Days) -> Array:
    return (day >= day_number(days.first)) & (day <= day_number(days.last))
