"""The settings of the monitor."""

from datetime import date
from typing import Annotated, Any

import pydantic

from ..core.holidays import check_holiday
from .base import Positive, SettingsTable

LONGEST_REFERENCE = 92  # days; the reference is held in memory


class EffectSizes(SettingsTable):
    """The smallest change that is worth an alert. The last three are shares of the reference.

    Those that are None follow the reference and `target_error_rate`.
    """

    q: Positive = 0.01
    f1: Positive = 0.03
    overconfidence: Positive = 0.02
    silent_error_rate: Positive | None = None
    confident_errors: Positive | None = None
    estimate_gap: Positive = 0.01
    automation_rate: Positive | None = None
    confidence: Positive = 0.02
    confidence_share: Positive = 0.1
    presence: Positive = 0.05
    characters: Positive = 0.1
    script: Positive = 0.02
    mix: Positive = 0.1
    no_prediction_rate: Positive = 0.01
    reject_rate: Positive = 0.005
    length: Positive = 0.2
    line_items: Positive = 0.2
    volume: Positive = 0.35


class MonitorSettings(SettingsTable):
    reference_days: Annotated[int, pydantic.Field(ge=3, le=LONGEST_REFERENCE)] = 28
    reference_start: date | None = None
    reference_end: date | None = None
    min_days: Annotated[int, pydantic.Field(ge=3)] = 7
    history_start: date | None = None
    significance: Annotated[float, pydantic.Field(gt=0, lt=1)] = 0.01
    holidays: tuple[str, ...] = ()
    effects: EffectSizes = EffectSizes()

    @pydantic.field_validator("holidays", mode="before")
    @classmethod
    def _known_holidays(cls, given: Any) -> Any:
        entries = [given] if isinstance(given, str | date) else given
        if not isinstance(entries, list | tuple):
            return given
        return [check_holiday(str(entry)) for entry in entries]

    @pydantic.model_validator(mode="after")
    def _usable_reference(self) -> "MonitorSettings":
        if self.min_days > self.reference_days:
            raise ValueError(f"min_days ({self.min_days}) must not exceed reference_days")
        first, last = self.reference_start, self.reference_end
        if (first is None) != (last is None):
            raise ValueError("a fixed reference needs both reference_start and reference_end")
        if first and last and not self.min_days <= (last - first).days + 1 <= LONGEST_REFERENCE:
            raise ValueError(
                f"reference_start to reference_end must span {self.min_days} (min_days) "
                f"to {LONGEST_REFERENCE} days"
            )
        if first and self.history_start and first < self.history_start:
            raise ValueError("reference_start lies before history_start")
        return self
