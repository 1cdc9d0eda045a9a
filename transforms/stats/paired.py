"""The difference between two rates, with Student's interval at the effective sample size."""

import math
from dataclasses import dataclass

from scipy.special import stdtr, stdtrit

from ..core.arrays import Array
from .ratio import PRIOR, Terms, effective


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
        """The two-sided p-value for the hypothesis that there is no difference."""
        if self.standard_error == 0:
            return float(self.value == 0)
        statistic = abs(self.value) / self.standard_error
        return 2 * float(stdtr(self.effective_documents - 1, -statistic))


def paired_difference(before: Terms, after: Terms, weights: Array) -> Difference:
    """Compare two rates over the same documents, given in the same order."""
    documents = effective(weights[(before.denominator > 0) | (after.denominator > 0)])
    variance = _variance(after.influence(weights) - before.influence(weights), documents)
    return Difference(before.value(weights), after.value(weights), math.sqrt(variance), documents)


def unpaired_difference(
    before: Terms, before_weights: Array, after: Terms, after_weights: Array
) -> Difference:
    """Compare the rates of two separate sets of documents, at the size of the smaller."""
    sides = ((before, before_weights), (after, after_weights))
    sizes = [effective(weights[terms.denominator > 0]) for terms, weights in sides]
    variance = sum(_variance(t.influence(w), n) for (t, w), n in zip(sides, sizes, strict=True))
    values = before.value(before_weights), after.value(after_weights)
    return Difference(*values, math.sqrt(variance), min(sizes))


def with_prior(plain: Difference, before: float, after: float, prior: float) -> Difference:
    """Add one unseen document's variance to each side: a few that agree prove little.

    `before` and `after` are the effective numbers of documents behind the two figures.
    """
    fewer = min(before, after)
    variance = plain.standard_error**2 + prior * (before**-2 + after**-2) if fewer > 1 else math.nan
    return Difference(plain.before, plain.after, math.sqrt(variance), fewer)


def with_rate_prior(
    plain: Difference,
    before: Terms,
    before_weights: Array,
    after: Terms,
    after_weights: Array,
    *,
    percent: bool,
) -> Difference:
    """Apply `with_prior` to two rates. In a share of documents, one is all right or all wrong."""
    sides = ((before, before_weights), (after, after_weights))
    old, new = (effective(weights * (terms.denominator > 0)) for terms, weights in sides)
    return with_prior(plain, old, new, 1 if percent else PRIOR / 2)


def _variance(influence: Array, documents: float) -> float:
    if documents <= 1 + 1e-9:
        return math.nan
    return float(influence @ influence) * documents / (documents - 1)
