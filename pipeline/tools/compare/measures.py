"""The differences in the compared figures, over any set of documents."""

import math
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.batch import Array
from docscore.transforms.stats.paired import (
    Difference,
    Terms,
    paired_difference,
    score,
    unpaired_difference,
)
from docscore.transforms.stats.ratio import PRIOR

from .sample import Arm
from .tolerances import BRIER, F1, SAFE_AUTOMATION, SILENT_ERRORS, Measure, Q


@dataclass(frozen=True)
class Scores:
    """What each of an arm's documents adds to each figure."""

    terms: dict[Measure, Terms]
    automated: Array
    weight: Array
    volume: Array

    @classmethod
    def of(cls, arm: Arm) -> "Scores":
        columns = arm.columns
        judged = columns["automated"] & columns["fully_checked"]
        terms = {
            Q: Terms.of_mean(columns["q"]),
            F1: Terms.of_f1(*(columns[n] for n in ("correct", "wrong", "missing", "spurious"))),
            BRIER: Terms(columns["brier_sum"], columns["brier_count"]),
            SILENT_ERRORS: Terms(judged & ~columns["perfect"], judged),
        }
        if not arm.weight.all():
            labeled = arm.weight > 0
            terms = {m: Terms(*(part * labeled for part in both)) for m, both in terms.items()}
        return cls(terms, columns["automated"], arm.weight, arm.volume)

    def take(self, documents: Array) -> "Scores":
        terms = {m: Terms(*(part.take(documents) for part in t)) for m, t in self.terms.items()}
        return Scores(
            terms, *(a.take(documents) for a in (self.automated, self.weight, self.volume))
        )

    def weighted_terms(self, measure: Measure) -> tuple[Terms, Array]:
        if measure == SAFE_AUTOMATION:
            return self._safe_automation(), self.volume
        return self.terms[measure], self.weight

    def _safe_automation(self) -> Terms:
        """Terms whose mean is automation × (1 − silent errors), with that product's variance."""
        if not self.automated.any():
            return Terms.of_mean(np.zeros(len(self.automated)))
        flawed, judged = errors = self.terms[SILENT_ERRORS]
        error_rate = score(errors, self.weight)
        stands_for = (self.volume @ self.automated) / (self.weight @ judged or math.nan)
        surprise = (flawed - error_rate * judged) * (stands_for * self.weight / self.volume)
        return Terms.of_mean(self.automated * (1 - error_rate) - surprise)


def difference(measure: Measure, before: Scores, after: Scores, paired: bool) -> Difference:
    sides = before.weighted_terms(measure), after.weighted_terms(measure)
    if paired:
        plain = paired_difference(sides[0][0], sides[1][0], sides[0][1])
    else:
        plain = unpaired_difference(*sides[0], *sides[1])
    labels = [
        effective(scores.weight * (terms.denominator > 0))
        for scores, (terms, _) in zip((before, after), sides, strict=True)
    ]
    return with_doubt(plain, labels[0], labels[1], 1 if measure.of_documents else PRIOR / 2)


def with_doubt(plain: Difference, before: float, after: float, prior: float) -> Difference:
    """Add one unseen document's variance to each side: a few that agree prove little.

    `before` and `after` are the effective numbers of documents behind the two figures.
    """
    fewer = min(before, after)
    variance = plain.standard_error**2 + prior * (before**-2 + after**-2) if fewer > 1 else math.nan
    return Difference(plain.before, plain.after, math.sqrt(variance), fewer)


def effective(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights or 1))
