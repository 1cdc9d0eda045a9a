"""How far a day stands from its reference, allowing for sampling and for day-to-day variation.

Arrays end in the axes [slice, column], where slice 0 is the whole and a column is a signal of one
field or of none.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import Ratio, divide, share

FEWEST_DOCUMENTS = 5
FEWEST_REFERENCE_DOCUMENTS = 30
MOST_DEGREES = 200


class Moments(NamedTuple):
    """The mean and variance of a signal over documents. All four are 0 without documents."""

    weight: Array  # the denominator
    size: Array  # effective documents
    mean: Array
    variance: Array  # of one document

    @classmethod
    def of_sums(cls, size: Array, total: Array, squares: Array) -> "Moments":
        mean = share(total, size)
        return cls(size, size, mean, np.maximum(share(squares, size) - mean**2, 0))

    @classmethod
    def of_ratio(cls, ratio: Ratio) -> "Moments":
        mean = share(ratio.numerator, ratio.denominator)  # `Ratio.value` cannot be negative
        size = share(ratio.denominator**2, ratio.dd)
        return cls(ratio.denominator, size, mean, share(ratio.squared_residuals(mean), ratio.dd))

    def at(self, *index: Any) -> "Moments":
        return Moments(*(part[index] for part in self))

    def pooled(self, days: Array) -> "Moments":
        """Pool the days that the mask selects, as if they were one day."""
        size = self.size * days
        mean = share(_over_days(size, self.mean), size.sum(0))
        spread = _over_days(size, self.variance + (self.mean - mean) ** 2)
        return Moments((self.weight * days).sum(0), size.sum(0), mean, share(spread, size.sum(0)))


class Reference(NamedTuple):
    """What a signal was like on the reference days."""

    days: Array
    size: Array
    mean: Array
    variance: Array  # between the documents of a day
    day_variance: Array  # between days, beyond what sampling explains
    error: Array  # the variance of `mean`

    def suffices(self, min_days: int) -> Array:
        return np.asarray((self.days >= min_days) & (self.size >= FEWEST_REFERENCE_DOCUMENTS))


class Evidence(NamedTuple):
    """The figures of a test for each slice and column."""

    documents: Array
    weight: Array  # a slice's share of the whole
    today: Array
    reference: Array
    expected: Array  # the reference at today's mix of slices
    days: Array
    has_today: Array
    has_reference: Array
    t: Array  # of today − expected; never negative
    degrees: Array
    standard_error: Array  # if nothing had changed
    smallest_step: Array  # a rare event needs t² times this to reach t


def side_by_side(*parts: Evidence) -> Evidence:
    """Join the columns of several tests. One-dimensional arrays count as a single column."""
    return Evidence(*map(np.column_stack, zip(*parts, strict=True)))


def learn(past: Moments, days: Array) -> Reference:
    """Pool the days of the mask. The variance between them is DerSimonian and Laird's."""
    size = past.size * days
    count, total = np.count_nonzero(size, axis=0), size.sum(0, dtype=float)
    mean = share(_over_days(size, past.mean), total)
    variance = share(_over_days(size, past.variance), np.maximum(total - count, 1))
    scatter = _over_days(size, np.square(past.mean - mean.astype(np.float32)))
    concentration = share(_over_days(size, size), total**2)
    excess = np.maximum(scatter - (count - 1) * variance, 0) * (count > 1)
    day_variance = share(excess, total * (1 - concentration))
    error = share(variance, total) + day_variance * concentration
    return Reference(count, total, mean, variance, day_variance, error)


def compare(
    today: Moments,
    past: Moments,
    days: Array,
    slicings: Sequence[Array],
    is_rate: Array,
    min_days: int,
    spanned: Array | float = 1,
) -> Evidence:
    """Test today against the past days of the mask. `slicings` gives each slicing's rows.

    `spanned` is how many usual days `today` is worth. A small one varies more, since one burst can
    fill it, and several together vary less.
    """
    reference = learn(past, days)
    pooled = reference.mean.copy()
    if slicings and len(days):
        whole = _at_todays_mix(today, past, days, reference, slicings, min_days)
        for part, adjusted in zip(reference, whole, strict=True):
            part[0] = adjusted
    expected = np.where(is_rate, np.clip(reference.mean, 0, 1), reference.mean)
    size, known = np.maximum(today.size, 1), np.maximum(reference.size, 1)

    # Half an event on either side keeps a rate of 0 or 1 from seeming certain. A mean gets a
    # hundred-thousandth of itself, which is above the rounding of stored moments.
    rate = (expected * known + 0.5) / (known + 1)
    usual = np.where(is_rate, rate * (1 - rate), reference.variance)
    day_variance = reference.day_variance / spanned
    beyond_sampling = day_variance + reference.error - reference.variance / known
    beyond_sampling = np.maximum(beyond_sampling, ~is_rate * (1e-5 * (1 + abs(expected))) ** 2)
    sampling = usual * (1 / size + 1 / known)
    null_variance = sampling + beyond_sampling

    # A few very bad documents widen today's own spread, so they cannot pass for a shift.
    variance = null_variance + ~is_rate * np.maximum(today.variance - usual, 0) / size
    of_rate = deviance(today.mean, size, expected, known) * sampling / null_variance
    t = np.sqrt(np.where(is_rate, of_rate, (today.mean - expected) ** 2 / variance))

    # Satterthwaite: only the part of the variance estimated from reference days is uncertain.
    estimated = usual * reference.days / known / np.maximum(spanned, 1) + day_variance
    certainty = np.clip(share(variance, estimated), 1, MOST_DEGREES) ** 2
    return Evidence(
        documents=today.size,
        weight=share(today.weight, today.weight[0]),
        today=today.mean,
        reference=pooled,
        expected=expected,
        days=reference.days,
        has_today=today.size >= FEWEST_DOCUMENTS,
        has_reference=reference.suffices(min_days),
        t=t,
        degrees=np.clip((reference.days - 1) * certainty, 1, MOST_DEGREES),
        standard_error=np.sqrt(null_variance),
        smallest_step=is_rate / (2 * size * np.log1p(known / size)),
    )


def _at_todays_mix(
    today: Moments,
    past: Moments,
    days: Array,
    reference: Reference,
    slicings: Sequence[Array],
    min_days: int,
) -> Reference:
    """Return the whole's reference, with each day's mix of slices replaced by today's.

    Of several slicings, each column takes the one that leaves least of today's change unexplained.
    """
    known, whole, options = reference.suffices(min_days), past.at(slice(None), 0), []
    offsets = known * (reference.mean - reference.mean[0])
    usual = np.einsum("dsc,dc->sc", past.weight, days[:, 0].astype(np.float32))
    for rows in slicings:
        shifts = np.einsum("dsc,sc->dc", past.weight[:, rows], offsets[rows])
        level = learn(whole._replace(mean=whole.mean - share(shifts, whole.weight)), days[:, 0])
        weights = share(today.weight[rows], today.weight[0])
        moved = weights - share(usual[rows], usual[0])
        error = (moved**2 * known[rows] * reference.error[rows]).sum(0)
        mean = level.mean + (weights * offsets[rows]).sum(0)
        options.append(level._replace(mean=mean, error=level.error + error))
    best = np.argmin([abs(today.mean[0] - option.mean) for option in options], axis=0)
    return Reference(*np.array(options)[best, :, np.arange(len(best))].T)


def deviance(rate: Array, size: Array, other: Array, other_size: Array) -> Array:
    """Return the G statistic of two shares, which stays finite at 0 and at 1."""
    pooled = (rate * size + other * other_size) / (size + other_size)
    total = np.zeros(pooled.shape)
    for seen, count in ((rate, size), (other, other_size)):
        for part, usual in ((seen, pooled), (1 - seen, 1 - pooled)):
            total += count * part * np.log(np.where(part > 0, divide(part, usual), 1))
    return 2 * np.fmax(total, 0)


def _over_days(weights: Array, values: Array) -> Array:
    return np.asarray(np.einsum("d...,d...->...", weights, values).astype(float))
