"""Weighted ratios of sums over documents, with their variances and 95% intervals.

Every rate is Σ weight·numerator ÷ Σ weight·denominator. Its variance is that of the linearised
ratio (the delta method), with the document as the unit: the sum of the squared residuals
weight·(numerator − rate·denominator), divided by the squared denominator. `Terms` holds each
document's numerator and denominator, and `Ratio` holds the five sums that can stand in for them.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import Array

Z = 1.959963984540054
FEW_EFFECTIVE_LABELS = 500
FEWEST_LABELS = 30  # effective ones; with fewer, no comparison of two models is conclusive
LEAST_OVERLAP = 0.5  # the share of their documents that two models must have in common
# This share of one document's variance is added to both parts of the effective sample size. Where
# no spread has been seen, that size is then the number of documents, and not 0 ÷ 0.
PRIOR = 0.01


def divide(numerator: Array, denominator: Array, empty: float = np.nan) -> Array:
    """Divide, giving `empty` where the denominator is 0. Tables store NaN as null."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, empty, float)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


def share(part: Array, whole: Array) -> Array:
    """Divide, giving 0 where the whole is 0."""
    return divide(part, whole, 0)


def effective(weights: Array) -> float:
    """Return how many documents of equal weight these weights are worth: (Σw)² ÷ Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights or 1))


class Terms(NamedTuple):
    """What each document adds to the numerator and to the denominator of a rate, unweighted."""

    numerator: Array
    denominator: Array

    @classmethod
    def of_mean(cls, values: Array) -> "Terms":
        """Return the terms of a mean, which leaves out NaN."""
        given = ~np.isnan(values)
        return cls(np.where(given, values, 0.0), given)

    def take(self, documents: Array) -> "Terms":
        return Terms(self.numerator[documents], self.denominator[documents])

    def value(self, weights: Array) -> float:
        """Return the rate, or NaN if its denominator is 0."""
        return float(weights @ self.numerator) / (float(weights @ self.denominator) or math.nan)

    def influence(self, weights: Array) -> Array:
        """Return how far each document pulls the rate. The squares add up to its variance."""
        residuals = weights * (self.numerator - self.value(weights) * self.denominator)
        return np.divide(residuals, float(weights @ self.denominator) or math.nan)

    def weighted(self, weights: Array) -> "Ratio":
        """Return each document's part of the five sums."""
        n, d = weights * self.numerator, weights * self.denominator
        return Ratio(n, d, n * n, n * d, d * d)


class Ratio(NamedTuple):
    """The sums of the weighted numerators (n), denominators (d) and their products, by group."""

    numerator: Array
    denominator: Array
    nn: Array
    nd: Array
    dd: Array

    @classmethod
    def of(cls, sums: pa.Table | Mapping[str, Array], name: str) -> "Ratio":
        """Read the five columns that `Ratio.sums` writes under this name."""
        return cls(*(np.asarray(sums[f"{name}_{part}"]) for part in cls._fields))

    @classmethod
    def of_counts(cls, hits: Array, trials: Array) -> "Ratio":
        """Return the ratio of hits to trials, where each trial is a document of weight 1."""
        hits, trials = hits.astype(float), trials.astype(float)
        return cls(hits, trials, hits, hits, trials)

    def sums(self, name: str) -> dict[str, Array]:
        """Return the five sums as columns, such as `q_numerator` and `q_nn`."""
        return {f"{name}_{part}": values for part, values in self._asdict().items()}

    @property
    def value(self) -> Array:
        return np.clip(divide(self.numerator, self.denominator), 0, 1)

    @property
    def effective_documents(self) -> Array:
        return divide(self.denominator**2, self.dd)

    def squared_residuals(self, value: Array) -> Array:
        """Return Σ (n − value·d)²."""
        return np.asarray(self.nn - 2 * value * self.nd + value**2 * self.dd).clip(0)

    @property
    def variance(self) -> Array:
        return divide(self.squared_residuals(self.value), self.denominator**2)

    def interval(self) -> tuple[Array, Array]:
        """Return a score interval, which for a plain share of documents is Wilson's.

        Call the rarer outcome an error. A sample can miss a few heavy errors, so the end that
        allows for more of them is the more cautious one.
        """
        value, documents, variance = self.value, self.effective_documents, self.variance
        is_high, rare = value > 0.5, np.minimum(value, 1 - value)
        # As many independent trials as would give this variance.
        trials = (rare * (1 - rare) + PRIOR / documents) / (variance + PRIOR / documents**2)
        # A variance that rests on a few bad documents is itself unsure, as with Student's t.
        errors = trials * rare
        trials = np.maximum(trials * (errors + 8) / (errors + 16), np.minimum(trials, documents))
        # A handful of documents that happen to agree proves little.
        pull = Z**2 / np.minimum(trials, documents**2)
        # The errors seen may all have light weights, and those missed be as large but heavy.
        size = np.where(
            is_high,
            share(self.dd - 2 * self.nd + self.nn, self.dd - self.nd),
            share(self.nn, self.nd),
        )
        more = _reach(rare, pull, np.maximum(Z**2 * np.minimum(size, 1) / documents, pull), 1)
        # The errors seen are certain, so fewer needs no caution, until neither outcome is rare.
        plain = Z**2 * np.maximum(share(variance, rare * (1 - rare)), 1 / documents**3)
        plain = (1 - 2 * rare) * plain + 2 * rare * pull
        fewer = _reach(rare, plain, plain, -1)
        down, up = np.where(is_high, more, fewer), np.where(is_high, fewer, more)
        return np.clip(value - down, 0, value), np.clip(value + up, value, 1)

    def figures(self, name: str) -> dict[str, Array]:
        """Return the rate and the two ends of its interval as columns."""
        low, high = self.interval()
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


def _reach(rate: Array, pull: Array, lean: Array, side: int) -> Array:
    """Return how far an end lies from a rate of at most ½. In Wilson's, both are Z² ÷ trials.

    `pull` gives the variance at the rate, and `lean` how fast that grows towards ½.
    """
    shift = side * (0.5 - rate) * lean / (1 + lean)
    return np.asarray(shift + np.sqrt(shift**2 + rate * (1 - rate) * pull / (1 + pull)))
