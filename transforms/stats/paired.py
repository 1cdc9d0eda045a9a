"""The difference between two rates, with Student's interval at the effective sample size."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..core.arrays import Array
from .group_by import distinct_codes
from .ratio import PRIOR, Terms, effective, share

_LARGEST_SHARE = 0.9  # a residual says nothing about a cluster that is nearly all there is


@dataclass(frozen=True)
class Difference:
    """`after - before`. A figure is NaN where there is too little to work it out from."""

    before: float
    after: float
    standard_error: float
    effective_documents: float
    cluster_degrees: float = math.inf  # of freedom, where the variance rests on a few clusters

    @property
    def value(self) -> float:
        return self.after - self.before

    @property
    def degrees(self) -> float:
        return min(self.effective_documents - 1, self.cluster_degrees)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = float(stdtrit(self.degrees, (1 + level) / 2)) * self.standard_error
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the hypothesis that there is no difference."""
        if self.standard_error == 0:
            return float(self.value == 0)
        statistic = abs(self.value) / self.standard_error
        return 2 * float(stdtr(self.degrees, -statistic))


def cluster_units(day: Array, cluster: Array) -> Array | None:
    """Number the clusters of each day. A document whose cluster is -1 is a unit by itself.

    Returns None if no document has a cluster.
    """
    alone = cluster < 0
    if alone.all():
        return None
    codes = (day - day.min()).astype(np.int64) * (int(cluster.max()) + 1) + cluster
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return distinct_codes(codes, int(codes.max()) + 1)[0]


class Clusters(NamedTuple):
    """One set of documents, added up by unit."""

    influence: Array
    size: Array  # each unit's part of the denominators
    document_variance: float  # what the same influences give with the document as the unit

    @classmethod
    def of(cls, units: Array, influence: Array, size: Array) -> "Clusters":
        index, _ = distinct_codes(units, int(units.max(initial=0)) + 1)
        sums = np.bincount(index, influence), np.bincount(index, size)
        return cls(*sums, float(influence @ influence))

    @property
    def excess(self) -> float:
        """What clusters add to the variance. As in the tables, it is never below 0."""
        # A large cluster pulls the rate towards itself. This undoes it (Bell and McCaffrey).
        kept = 1 - np.minimum(share(self.size, self.size.sum()), _LARGEST_SHARE)
        return max(0, float(self.influence @ (self.influence / kept)) - self.document_variance)


def with_clusters(plain: Difference, *sets: Clusters) -> Difference:
    """Add the clusters' variance, with Satterthwaite's degrees of freedom for that part."""
    added = [(one.excess, max(effective(one.size) - 1, 1)) for one in sets]
    variance = plain.standard_error**2 + sum(excess for excess, _ in added)
    doubt = sum(excess**2 / degrees for excess, degrees in added)
    if not doubt > 0:
        return plain
    return replace(plain, standard_error=math.sqrt(variance), cluster_degrees=variance**2 / doubt)


def paired_difference(
    before: Terms, after: Terms, weights: Array, units: Array | None = None
) -> Difference:
    """Compare two rates over the same documents, given in the same order."""
    documents = effective(weights[(before.denominator > 0) | (after.denominator > 0)])
    influence = after.influence(weights) - before.influence(weights)
    error = math.sqrt(_variance(influence, documents))
    plain = Difference(before.value(weights), after.value(weights), error, documents)
    if units is None:
        return plain
    size = weights * before.denominator + weights * after.denominator
    return with_clusters(plain, Clusters.of(units, influence, size))


def unpaired_difference(
    before: Terms,
    before_weights: Array,
    after: Terms,
    after_weights: Array,
    units: tuple[Array | None, Array | None] = (None, None),
) -> Difference:
    """Compare the rates of two separate sets of documents, at the size of the smaller."""
    sides = ((before, before_weights), (after, after_weights))
    sizes = [effective(weights[terms.denominator > 0]) for terms, weights in sides]
    variance = sum(_variance(t.influence(w), n) for (t, w), n in zip(sides, sizes, strict=True))
    values = before.value(before_weights), after.value(after_weights)
    sets = (
        Clusters.of(unit, terms.influence(weights), weights * terms.denominator)
        for (terms, weights), unit in zip(sides, units, strict=True)
        if unit is not None
    )
    return with_clusters(Difference(*values, math.sqrt(variance), min(sizes)), *sets)


def with_prior(plain: Difference, before: float, after: float, prior: float) -> Difference:
    """Add one unseen document's variance to each side: a few that agree prove little.

    `before` and `after` are the effective numbers of documents behind the two figures.
    """
    fewer = min(before, after)
    variance = plain.standard_error**2 + prior * (before**-2 + after**-2) if fewer > 1 else math.nan
    return replace(plain, standard_error=math.sqrt(variance), effective_documents=fewer)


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
    # One document that holds most of the values is still one document.
    old, new = (effective(weights * terms.denominator) for terms, weights in sides)
    return with_prior(plain, old, new, 1 if percent else PRIOR / 2)


def _variance(influence: Array, documents: float) -> float:
    if documents <= 1 + 1e-9:
        return math.nan
    return float(influence @ influence) * documents / (documents - 1)
