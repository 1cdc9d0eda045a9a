"""Which days a run or a command covers."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from .errors import UsageError

WEEK = 7


@dataclass(frozen=True)
class Days:
    """The days from `first` to `last`, both included. The default is every day in the input."""

    first: date = date.min
    last: date = date.max

    def __post_init__(self) -> None:
        if type(self.first) is not date or type(self.last) is not date:
            raise UsageError("A day must be a datetime.date, such as date(2026, 3, 2).")

    @property
    def bounded(self) -> bool:
        return self != Days()

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last


EVERY_DAY = Days()


def today(timezone: str) -> date:
    return datetime.now(ZoneInfo(timezone)).date()


def parse_day(text: str, timezone: str = "UTC") -> date:
    """Read an ISO date, `today` or `yesterday`."""
    days_ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    if days_ago is not None:
        return today(timezone) - timedelta(days=days_ago)
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(f"{text!r} is not a day. Write YYYY-MM-DD or yesterday.") from None


def choose_days(
    *,
    day: str | None = None,
    lookback: int = 0,
    start: str | None = None,
    end: str | None = None,
    timezone: str = "UTC",
) -> Days:
    """Turn `--date`, `--lookback`, `--start-date` and `--end-date` into days."""
    if day and (start or end):
        raise UsageError("Give either --date, or --start-date and --end-date.")
    if lookback and not day:
        raise UsageError("--lookback counts back from --date. Add one, such as --date yesterday.")
    if day:
        last = parse_day(day, timezone)
        return Days(date.fromordinal(max(1, last.toordinal() - lookback)), last)
    days = Days(
        parse_day(start, timezone) if start else date.min,
        parse_day(end, timezone) if end else date.max,
    )
    if days.first > days.last:
        raise UsageError(f"--start-date {days.first} is after --end-date {days.last}.")
    return days


def span(days: Collection[date]) -> str:
    """Write the range that some days cover, for a message."""
    return str(min(days)) if min(days) == max(days) else f"{min(days)} to {max(days)}"
