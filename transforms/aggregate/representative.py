"""Checking that the weighted labels look like all documents, in confidence and in routing."""

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import divide
from .curves import Curves

CLEAR_DEVIANCE = 15  # a fair sample passes this at some threshold about once in 1,000
LARGE_GAP = 0.05
SMALL_GAP = 0.01  # enough where a range has under half, or over twice, its share of the labels


def representative(curves: Curves) -> Array:
    """Return for each group 1 if its labels are representative, 0 if not, and NaN without any."""
    labeled = np.flatnonzero(curves["labeled"][:, 0])
    verdict = np.full(len(curves["labeled"]), np.nan)
    verdict[labeled] = ~labels_are_biased(curves, labeled, np.zeros_like(labeled), SMALL_GAP)
    return verdict


def labels_are_biased(curves: Curves, groups: Array, column: Array, small_gap: float) -> Array:
    """Return whether the labels clearly differ from the documents in a column of the curves.

    Those documents are split in two at every higher threshold, and by `auto_processed`.
    """
    splits = np.maximum(np.arange(curves["documents"].shape[1]), column[:, None])

    def split(name: str, routed_name: str) -> tuple[Array, Array]:
        parts = curves[name][groups[:, None], splits], curves[routed_name][groups, column]
        return np.column_stack(parts), curves[name][groups, column][:, None]

    weight, all_weight = split("weight", "auto_processed_weight")
    squares, all_squares = split("weight_squared", "auto_processed_squared")
    share = divide(*split("documents", "auto_processed"))
    label_share = np.clip(divide(weight, all_weight), 0, 1)

    gap = np.round(np.abs(label_share - share), 9)
    smaller = np.minimum(np.minimum(share, 1 - share), np.minimum(label_share, 1 - label_share))
    large = (gap > LARGE_GAP) | (gap > np.maximum(np.round(smaller, 9), small_gap))

    spread = (1 - share) ** 2 * squares + share**2 * (all_squares - squares)
    labels = np.fmin(
        divide(all_weight**2, all_squares), divide(share * (1 - share) * all_weight**2, spread)
    )
    divergence = _kl_term(label_share, share) + _kl_term(1 - label_share, 1 - share)
    return np.asarray((large & (2 * labels * divergence > CLEAR_DEVIANCE)).any(axis=1))


def _kl_term(seen: Array, expected: Array) -> Array:
    return np.asarray(seen * np.log(np.maximum(seen, 1e-12) / np.maximum(expected, 1e-12)))
