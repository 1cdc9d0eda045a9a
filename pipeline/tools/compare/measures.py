"""The differences in the compared figures, over any set of documents."""

import math
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema.metrics import (
    METRICS,
    SAFE_AUTOMATION_RATE,
    SILENT_ERROR_RATE,
    Metric,
    Rate,
)
from docscore.transforms.stats.paired import Difference, paired_difference, unpaired_difference
from docscore.transforms.stats.ratio import PRIOR, Terms, effective

from .sample import Arm
from .tolerances import TOLERANCES

GATED = {name: METRICS[name] for name in TOLERANCES}


@dataclass(frozen=True)
class Scores:
    """What each of an arm's documents adds to each figure."""

    terms: dict[Metric, Terms]
    automated: Array
    weight: Array
    volume: Array

    @classmethod
    def of(cls, arm: Arm) -> "Scores":
        terms: dict[Metric, Terms] = {
            m: m.terms(arm.columns) for m in GATED.values() if isinstance(m, Rate)
        }
        if not arm.weight.all():
            labeled = arm.weight > 0
            terms = {m: Terms(*(part * labeled for part in both)) for m, both in terms.items()}
        return cls(terms, arm.columns["automated"], arm.weight, arm.volume)

    def take(self, documents: Array) -> "Scores":
        terms = {metric: terms.take(documents) for metric, terms in self.terms.items()}
        return Scores(
            terms, *(a.take(documents) for a in (self.automated, self.weight, self.volume))
        )

    def weighted_terms(self, metric: Metric) -> tuple[Terms, Array]:
        if metric == SAFE_AUTOMATION_RATE:
            return self._safe_automation(), self.volume
        return self.terms[metric], self.weight

    def _safe_automation(self) -> Terms:
        """Terms whose mean is automation × (1 − silent errors), with that product's variance."""
        if not self.automated.any():
            return Terms.of_mean(np.zeros(len(self.automated)))
        imperfect, fully_checked = errors = self.terms[SILENT_ERROR_RATE]
        error_rate = errors.value(self.weight)
        stands_for = (self.volume @ self.automated) / (self.weight @ fully_checked or math.nan)
        surprise = (imperfect - error_rate * fully_checked) * (
            stands_for * self.weight / self.volume
        )
        return Terms.of_mean(self.automated * (1 - error_rate) - surprise)


def difference(metric: Metric, before: Scores, after: Scores, paired: bool) -> Difference:
    sides = before.weighted_terms(metric), after.weighted_terms(metric)
    if paired:
        plain = paired_difference(sides[0][0], sides[1][0], sides[0][1])
    else:
        plain = unpaired_difference(*sides[0], *sides[1])
    labels = [
        effective(scores.weight * (terms.denominator > 0))
        for scores, (terms, _) in zip((before, after), sides, strict=True)
    ]
    return with_prior(plain, labels[0], labels[1], 1 if metric.percent else PRIOR / 2)


def with_prior(plain: Difference, before: float, after: float, prior: float) -> Difference:
    """Add one unseen document's variance to each side: a few that agree prove little.

    `before` and `after` are the effective numbers of documents behind the two figures.
    """
    fewer = min(before, after)
    variance = plain.standard_error**2 + prior * (before**-2 + after**-2) if fewer > 1 else math.nan
    return Difference(plain.before, plain.after, math.sqrt(variance), fewer)
