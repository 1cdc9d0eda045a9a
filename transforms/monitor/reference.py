"""Which earlier days a day is compared with. Each is loaded when first needed."""

import bisect
import calendar
from collections.abc import Callable, Collection, Sequence
from datetime import date

from ..core.days import WEEK
from ..core.fields import Model
from ..settings.models import Settings
from .checks import Cause
from .profile import Profile

DECAY_DAYS = 180  # how far back the baseline of a trend may lie
_MONTH_END, _TWO_MONTHS = 3, 65  # days
MOST_HELD_WINDOWS = 3  # later incidents make do with these and the trailing days

ProfileLoader = Callable[[date], Profile]


def earlier(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))


def is_month_end(day: date) -> bool:
    return calendar.monthrange(day.year, day.month)[1] - day.day < _MONTH_END


class History:
    """The profiles of all known days, by date."""

    def __init__(self, days: set[date], load: ProfileLoader, settings: Settings) -> None:
        self.days, self._load = sorted(days), load
        self.all_settings, self.settings = settings, settings.monitor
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

    def trailing(self, day: date, end: date | None = None) -> list[date]:
        """Return the days comparable with `day` in the window before `end`, or else before it."""
        end = end or day
        window = self._between(day, earlier(end, self.settings.reference_days), end)
        return self._comparable(day, window)

    def reference(self, day: date) -> list[date]:
        return self._comparable(day, self._reference_window(day))

    def before_faults(self, day: date, causes: Sequence[Cause]) -> list[date]:
        """Return the trailing days as they stood when each lasting fault began."""
        if self.settings.reference_start:
            return []
        starts = sorted({cause.held_from for cause in causes if cause.held_from})
        return [other for end in starts[:MOST_HELD_WINDOWS] for other in self.trailing(day, end)]

    def baseline(self, day: date, model: Model, since: date) -> list[date]:
        """Return the model's first days on record or, for a young model, its predecessor's."""
        week = earlier(day, WEEK - 1)
        if self.settings.reference_start:
            return [other for other in self.reference(day) if other < week]
        days, today = self._between(day, earlier(since, DECAY_DAYS), week), self[day].settings_hash
        days = _from_first(days, lambda other: self[other].settings_hash == today)
        with_model = _from_first(days, lambda other: model in self[other].models)
        days = with_model if len(with_model) >= self.settings.min_days else days
        return self._comparable(day, days[: self.settings.reference_days])

    def after(self, day: date, starts: Collection[date]) -> list[date]:
        """Return the first days after each start that lie before the last week: new baselines."""
        week, count = earlier(day, WEEK - 1), self.settings.reference_days
        days = (other for start in starts for other in self._between(day, start, week)[:count])
        return self._comparable(day, [*days])

    def month_ends(self, day: date) -> list[date]:
        """Return the earlier days that end a month, if this one does."""
        days = self._between(day, earlier(day, _TWO_MONTHS), day) if is_month_end(day) else []
        return [*filter(is_month_end, days)]

    def previous(self, day: date) -> date | None:
        """Return the last day before this one, however long ago and under whatever settings."""
        return next(reversed(self._between(day, date.min, day)), None)

    def settings_changed(self, day: date) -> bool:
        """Tell whether days that would be in the reference were scored under other settings."""
        usual = self.reference(day)
        thresholds = {m.threshold for one in (*usual, day) for m in self[one].models.values()}
        return len(self._reference_window(day)) > len(usual) or len(thresholds) > 1

    def _comparable(self, day: date, others: list[date]) -> list[date]:
        return [other for other in others if self[other].settings_hash == self[day].settings_hash]

    def _reference_window(self, day: date) -> list[date]:
        first = self.settings.reference_start or earlier(day, self.settings.reference_days)
        last = self.settings.reference_end or day
        return [other for other in self._between(day, first, day) if other <= last]

    def _between(self, day: date, first: date, end: date) -> list[date]:
        """Return the known days from `first` to before `end` that `day` may look back on."""
        start = self.settings.history_start
        first = max(first, start) if start and start <= day else first
        return self.days[bisect.bisect_left(self.days, first) : bisect.bisect_left(self.days, end)]


def _from_first(days: list[date], holds: Callable[[date], bool]) -> list[date]:
    """Return the days from the first on which a condition holds, without loading them all."""
    if not days or holds(days[0]):
        return days
    return days[bisect.bisect_left(days, True, key=holds) :]
