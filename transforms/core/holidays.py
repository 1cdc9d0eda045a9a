"""Days off, given as countries (`DE`), regions (`DE-BY`), yearly days (`12-24`) or dates."""

import functools
import re
from collections.abc import Container, Sequence
from datetime import date

_YEARLY = re.compile(r"\d\d-\d\d")
_LEAP_YEAR = 2000


def check_holiday(entry: str) -> str:
    """Return the entry as `is_holiday` takes it, or raise a ValueError."""
    entry = entry.strip().upper()
    try:
        if _YEARLY.fullmatch(entry):
            date.fromisoformat(f"{_LEAP_YEAR}-{entry}")
        elif entry[:1].isdigit():
            return str(date.fromisoformat(entry))
        else:
            _calendar(entry)
    except (ValueError, NotImplementedError):
        raise ValueError(
            f'has "{entry}", which is neither a country such as "DE", a region such as "DE-BY", '
            'a month and day such as "12-24", nor a date such as "2026-05-15"'
        ) from None
    return entry


def is_holiday(day: date, entries: Sequence[str]) -> bool:
    text = day.isoformat()
    return any(
        entry in (text, text[5:]) if entry[0].isdigit() else day in _calendar(entry)
        for entry in entries
    )


@functools.cache
def _calendar(place: str) -> Container[date]:
    import holidays  # slow to import, and often not needed

    country, _, region = place.partition("-")
    if country not in holidays.list_supported_countries():
        raise ValueError(country)
    return holidays.country_holidays(country, subdiv=region or None)
