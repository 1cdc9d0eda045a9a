"""Which earlier days a day is compared with. Each is loaded when first needed."""

import bisect
from collections.abc import Callable, Collection, Iterable
from datetime import date

from ..core.days import WEEK
from ..core.fields import Model
from ..settings.models import MonitorSettings
from .profile import Profile

DECAY_DAYS = 180  # how far back the baseline of a trend may lie
MOST_HELD_WINDOWS = 3  # later incidents make do with these and the trailing days

ProfileLoader = Callable[[date], Profile]


def earlier(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))


class History:
    def __init__(
        self, days: Collection[date], load: ProfileLoader, settings: MonitorSettings
    ) -> None:
        self.days, self.settings, self._load = sorted(days), settings, load
        self._profiles: dict[date, Profile] = {}
        self._used: set[date] = set()

    def __getitem__(self, day: date) -> Profile:
        if day not in self._profiles:
            self._profiles[day] = self._load(day)
        self._used.add(day)
        return self._profiles[day]

    def forget_unused(self) -> None:
        """Keep only the days that were asked for since the last call."""
        self._profiles, self._used = {day: self._profiles[day] for day in self._used}, set()

    def trailing(self, day: date) -> list[date]:
        return self._comparable(day, earlier(day, self.settings.reference_days), day)

    def reference(self, day: date) -> list[date]:
        first, last = self.settings.reference_start, self.settings.reference_end
        if first is None or last is None:
            return self.trailing(day)
        return self._comparable(day, first, day, last)

    def before(self, day: date, starts: Iterable[date]) -> list[date]:
        """The trailing days as they stood when each lasting fault began."""
        if self.settings.reference_start:
            return []
        length = self.settings.reference_days
        oldest = sorted(set(starts))[:MOST_HELD_WINDOWS]
        return [d for end in oldest for d in self._comparable(day, earlier(end, length), end)]

    def baseline(self, day: date, model: Model, since: date) -> list[date]:
        """The model's first days on record, or for a young model those of the one before it."""
        week = earlier(day, WEEK - 1)
        if self.settings.reference_start:
            return [other for other in self.reference(day) if other < week]
        days, today = self._between(day, earlier(since, DECAY_DAYS), week), self[day].settings_hash
        days = _from_first(days, lambda other: self[other].settings_hash == today)
        own = _from_first(days, lambda other: model in self[other].models)
        days = own if len(own) >= self.settings.min_days else days
        return [d for d in days[: self.settings.reference_days] if self[d].settings_hash == today]

    def previous(self, day: date) -> date | None:
        """The last day before this one, however long ago, that can be compared with it."""
        days = self.trailing(day) or self._between(day, date.min, day)[-1:]
        return (
            days[-1] if days and self[days[-1]].settings_hash == self[day].settings_hash else None
        )

    def settings_changed(self, day: date) -> bool:
        """Days that would be in the reference were scored under other settings."""
        first = self.settings.reference_start or earlier(day, self.settings.reference_days)
        days = self._between(day, first, day, self.settings.reference_end)
        return len(days) > len(self.reference(day))

    def _comparable(
        self, day: date, first: date, end: date, last: date | None = None
    ) -> list[date]:
        today = self[day].settings_hash
        return [d for d in self._between(day, first, end, last) if self[d].settings_hash == today]

    def _between(self, day: date, first: date, end: date, last: date | None = None) -> list[date]:
        """From `first` to before `end`, and not past `last`."""
        start = self.settings.history_start
        first = max(first, start) if start and start <= day else first
        days = self.days[bisect.bisect_left(self.days, first) : bisect.bisect_left(self.days, end)]
        return [other for other in days if last is None or other <= last]


def _from_first(days: list[date], holds: Callable[[date], bool]) -> list[date]:
    """The days from which on a condition holds, found without loading them all."""
    if not days or holds(days[0]):
        return days
    return days[bisect.bisect_left(days, True, key=holds) :]
