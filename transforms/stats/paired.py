"""Differences between two scores, with intervals that treat the document as the unit.

Every score is a weighted ratio of sums over documents; a mean is the ratio whose denominators
are 1. The variance is that of the linearised ratio (the delta method), and the interval is
Student's at the effective number of documents, (Σw)² / Σw².
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..core.batch import Array


class Terms(NamedTuple):
    """What each document adds above and below the line of a score."""

    numerator: Array
    denominator: Array

    @classmethod
    def of_mean(cls, values: Array) -> "Terms":
        """The terms of a mean, which leaves out NaN."""
        given = ~np.isnan(values)
        return cls(np.where(given, values, 0.0), given.astype(np.float64))

    @classmethod
    def of_f1(cls, correct: Array, wrong: Array, missing: Array, spurious: Array) -> "Terms":
        return cls(2.0 * correct, 2.0 * (correct + wrong) + missing + spurious)

    def clustered(self, document: Array, documents: int) -> "Terms":
        """Add up the rows of each document, which are not independent of one another."""
        return Terms(*(np.bincount(document, part, documents) for part in self))


@dataclass(frozen=True)
class Difference:
    """`after - before`. A figure is NaN where there is too little to work it out from."""

    before: float
    after: float
    standard_error: float
    effective_documents: float

    @property
    def value(self) -> float:
        return self.after - self.before

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = float(stdtrit(self.effective_documents - 1, (1 + level) / 2)) * self.standard_error
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """Two-sided, against no difference."""
        if self.standard_error == 0:
            return float(self.value == 0)
        return 2 * float(
            stdtr(self.effective_documents - 1, -abs(self.value) / self.standard_error)
        )


def score(terms: Terms, weights: Array) -> float:
    total = float(weights @ terms.denominator)
    return float(weights @ terms.numerator) / total if total else math.nan


def paired_difference(before: Terms, after: Terms, weights: Array) -> Difference:
    """Compare two scores of the same documents, given in the same order."""
    documents = _effective(weights[(before.denominator > 0) | (after.denominator > 0)])
    variance = _variance(_influence(after, weights) - _influence(before, weights), documents)
    return Difference(score(before, weights), score(after, weights), math.sqrt(variance), documents)


def unpaired_difference(
    before: Terms, before_weights: Array, after: Terms, after_weights: Array
) -> Difference:
    """Compare the scores of two separate sets of documents, at the size of the smaller."""
    sides = ((before, before_weights), (after, after_weights))
    sizes = [_effective(weights[terms.denominator > 0]) for terms, weights in sides]
    variance = sum(_variance(_influence(*side), n) for side, n in zip(sides, sizes, strict=True))
    return Difference(score(*sides[0]), score(*sides[1]), math.sqrt(variance), min(sizes))


def _influence(terms: Terms, weights: Array) -> Array:
    """How far each document pulls the score."""
    total = float(weights @ terms.denominator) or math.nan
    pull: Array = weights * (terms.numerator - score(terms, weights) * terms.denominator) / total
    return pull


def _variance(influence: Array, documents: float) -> float:
    if documents <= 1 + 1e-9:
        return math.nan
    return float(influence @ influence) * documents / (documents - 1)


def _effective(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0
