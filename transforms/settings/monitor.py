"""The `[monitor]` section of the settings."""

from datetime import date
from typing import Annotated

import pydantic

LONGEST_REFERENCE = 92  # days; the reference is held in memory

Size = Annotated[float, pydantic.Field(gt=0)]


class _Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class EffectSizes(_Section):
    """The smallest change that is worth an alert. The last three are shares of the reference."""

    q: Size = 0.01
    f1: Size = 0.03
    overconfidence: Size = 0.02
    silent_error_rate: Size = 0.02
    estimate_gap: Size = 0.01
    automation_rate: Size = 0.05
    confidence: Size = 0.02
    confidence_share: Size = 0.1
    presence: Size = 0.05
    characters: Size = 0.1
    script: Size = 0.02
    mix: Size = 0.1
    no_prediction_rate: Size = 0.01
    reject_rate: Size = 0.005
    length: Size = 0.2
    line_items: Size = 0.2
    volume: Size = 0.5


class MonitorSettings(_Section):
    reference_days: Annotated[int, pydantic.Field(ge=3, le=LONGEST_REFERENCE)] = 28
    reference_start: date | None = None
    reference_end: date | None = None
    min_days: Annotated[int, pydantic.Field(ge=3)] = 7
    history_start: date | None = None
    significance: Annotated[float, pydantic.Field(gt=0, lt=1)] = 0.01
    effects: EffectSizes = EffectSizes()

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
