"""What each figure is held to in one comparison: the flags, the settings and the two models."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from docscore.transforms.core.fields import ENTITIES, Field
from docscore.transforms.schema.metrics import SILENT_ERROR_RATE, Metric, Q, predicted_values
from docscore.transforms.settings.models import Settings

from .sample import Arm, Sample
from .tolerances import TOLERANCES, Tolerance


@dataclass(frozen=True)
class Limits:
    target: float  # `target_error_rate`
    given: Mapping[str, float]
    incomparable: Mapping[Metric, str]  # why such a figure means something else for each model

    @classmethod
    def of(cls, sample: Sample, fields: Collection[Field], given: Mapping[str, float]) -> "Limits":
        settings, days = sample.rows.inventory.settings, sample.rows.inventory.days
        incomparable: dict[Metric, str] = {}
        if role := _only_one_with_confidences(*sample.arms):
            known = all(days[day].settings_hash == settings.hash for day in sample.days)
            if not known or _q_counts_confidences(settings, fields):
                incomparable[Q] = (
                    f"only the {role} gives confidences throughout, and Q takes a value without "
                    "one as certain"
                )
        return cls(settings.automation.target_error_rate, given, incomparable)

    def tolerance(self, metric: Metric, baseline: float) -> Tolerance:
        """Return the tolerance of a figure, overall or in a part, from the baseline's there."""
        if metric.name in self.given:
            return Tolerance(self.given[metric.name], "as given", given=True)
        if metric == SILENT_ERROR_RATE and math.isnan(baseline):
            return Tolerance(self.target, "target_error_rate, since the baseline has no figure")
        return TOLERANCES[metric.name].at(baseline, self.target)


def _only_one_with_confidences(baseline: Arm, candidate: Arm) -> str | None:
    """Name the model that gives a confidence over twice as often as the other, if one does."""

    def share(arm: Arm) -> float:
        values = float(arm.weight @ predicted_values(arm.columns))
        return float(arm.weight @ arm.columns["brier_count"]) / (values or math.nan)

    old, new = share(baseline), share(candidate)
    return "baseline" if old > 2 * new else "candidate" if new > 2 * old else None


def _q_counts_confidences(settings: Settings, fields: Collection[Field]) -> bool:
    in_q = [field for field in fields if field.kind != ENTITIES]
    return any(
        one.rule(field).compare == "exact" for one in settings.alternatives for field in in_q
    )
