"""Quality without labels: what documents of each slice and confidence scored on earlier days.

Arrays end in the axes [slice, bin], where slice 0 is the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..schema.sums import BINS, LEVEL_SUMS, LEVELS
from ..stats.ratio import Ratio, Z, divide, share
from .evidence import FEWEST_REFERENCE_DOCUMENTS, Moments, learn

MOST_UNCOVERED = 0.05  # of a slice's documents, at confidences that no label covers
PRIOR_LABELS = 10  # a slice or bin with this many labels stands halfway between itself and the rest
ASSUMED_DAY_DEVIATION = 0.005  # until three labelled days show the real one

_LEVEL, _AUTOMATED = np.divmod(np.arange(BINS), 2)
_POSITION = np.where(_LEVEL < LEVELS, _LEVEL, 2 * _LEVEL - LEVELS + 2)  # others lie apart
_DISTANCE = abs(_POSITION[:, None] - _POSITION) + 1.5 * (_AUTOMATED[:, None] != _AUTOMATED)
_NEAREST = 1e-6**_DISTANCE  # a bin with no label takes after the nearest that has one


@dataclass(frozen=True)
class _ScoreMap:
    """What a document scores on average, by slice and bin."""

    values: Array
    slicing: Array  # the rows of the slicing that tells most about the whole

    @classmethod
    def fit(
        cls, hits: Array, trials: Array, labels: float, slicings: Sequence[Array]
    ) -> "_ScoreMap":
        overall = share(_NEAREST @ hits[0], _NEAREST @ trials[0])
        prior = PRIOR_LABELS * trials[0].sum() / max(labels, 1)
        offset = share((hits - trials * overall).sum(1), trials.sum(1) + prior)
        usual = overall + offset[:, None]
        values = np.clip(usual + share(hits - trials * usual, trials + prior), 0, 1)
        explained = (trials * (values - overall) ** 2).sum(1)
        none = np.zeros(0, np.int64)
        return cls(values, max(slicings, key=lambda rows: explained[rows].sum(), default=none))

    def total(self, counts: Array) -> Array:
        """Return the expected sum for each slice. The whole's is built up from its slices."""
        totals: Array = np.einsum("...sb,sb->...s", counts, self.values)
        offsets = self.values[self.slicing] - self.values[0]
        totals[..., 0] += np.einsum("...sb,sb->...", counts[..., self.slicing, :], offsets)
        return totals


def estimate(
    levels: Array, learning: Array, slicings: Sequence[Array]
) -> tuple[dict[str, Array], Moments]:
    """Return the last day's estimate columns, and every day's labelled Q less its estimate.

    `levels` is [day, measure of LEVEL_SUMS, slice, bin], and `learning` the days to learn from.
    """
    daily = dict(zip(LEVEL_SUMS.measure_names, levels.swapaxes(0, 1), strict=True))
    learnt = dict(zip(daily, levels[learning].sum(0, dtype=float), strict=True))
    documents = daily["documents"][-1].astype(float)
    labels = share(learnt["q_denominator"] ** 2, learnt["q_dd"])
    populations = {
        "q": documents,
        "precision": daily["predicted"][-1].astype(float),
        "silent_error_rate": documents * _AUTOMATED,
    }
    columns: dict[str, Array] = {}
    gaps = {}
    for name, population in populations.items():
        hits, trials = learnt[f"{name}_numerator"], learnt[f"{name}_denominator"]
        labeled = labels * (trials > 0)
        fitted = _ScoreMap.fit(hits, trials, labeled[0].sum(), slicings)
        value = np.clip(divide(fitted.total(population), population.sum(1)), 0, 1)
        mix = share(population, population.sum(1, keepdims=True))
        uncovered = mix @ ((_DISTANCE <= 1) @ trials[0] == 0)
        too_few_labels = labeled[0].sum() < FEWEST_REFERENCE_DOCUMENTS
        value[(uncovered > MOST_UNCOVERED) | too_few_labels] = np.nan

        spread = _spread(name, fitted.values, learnt, labeled, share(population[0], documents[0]))
        gap = gaps[name] = _gaps(name, fitted, daily, spread)
        days = learn(gap, learning[:, None])
        between = np.where(days.days < 3, ASSUMED_DAY_DEVIATION**2, days.day_variance)
        between = np.maximum(between, between[0])
        counted = np.maximum((documents * (population > 0)).sum(1), 1)
        variance = (mix @ spread) * (1 / counted + 1 / (labeled.sum(1) + PRIOR_LABELS))
        variance += mix**2 @ (spread / np.maximum(labeled[0], 1)) + between
        reach = (Z + 3 / np.maximum(days.days - 1, 2)) * np.sqrt(variance)  # about Student's t
        columns |= {
            f"estimated_{name}": value,
            f"estimated_{name}_low": np.maximum(value * (1 - uncovered) - reach, 0),
            f"estimated_{name}_high": np.minimum(value + uncovered * (1 - value) + reach, 1),
        }
    gaps["q"].size[-1, np.isnan(columns["estimated_q"])] = 0
    return columns, gaps["q"]


def _spread(
    name: str, values: Array, learnt: dict[str, Array], labels: Array, values_per_document: Array
) -> Array:
    """Return the variance of one document's score in each bin."""
    if name == "q":
        squares = Ratio.of(learnt, "q").squared_residuals(values)[0]
        overall = squares.sum() / max(learnt["q_dd"][0].sum(), 1e-300)
        in_bin = share(squares, learnt["q_dd"][0])
        return share(in_bin * labels[0] + overall * PRIOR_LABELS, labels[0] + PRIOR_LABELS)
    half_an_event = 0.5 / (labels[0].sum() + 1)
    per_value = values[0] * (1 - values[0]) + half_an_event
    return share(per_value, np.maximum(values_per_document, 1))


def _gaps(name: str, fitted: _ScoreMap, daily: dict[str, Array], spread: Array) -> Moments:
    """Return, by day and slice, what the labelled documents scored less what was expected."""
    trials = daily[f"{name}_denominator"]
    weight = trials.sum(2, dtype=float)
    mean = share(daily[f"{name}_numerator"].sum(2, dtype=float) - fitted.total(trials), weight)
    counted = _AUTOMATED.astype(float) if name == "silent_error_rate" else np.ones(BINS)
    squared_weights = daily["q_dd"] @ counted
    size = share((daily["q_denominator"] @ counted) ** 2, squared_weights)
    if name == "q":
        squares = Ratio.of(daily, "q").squared_residuals(fitted.values.astype(np.float32)).sum(2)
        variance = np.maximum(share(squares, squared_weights) - mean**2, 0)
    else:
        variance = share(trials @ spread, weight)
    return Moments(weight, size, mean, variance)
