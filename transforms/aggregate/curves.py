"""Sums by threshold: what each would automate, and whether the labels represent that."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import NO_CONFIDENCE
from ..schema.metrics import Documents, imperfect_among
from ..schema.sums import THRESHOLD_SUMS
from ..stats.group_by import numbers, total
from ..stats.ratio import Ratio, divide
from . import bins

# For each measure, an array with a row per group. Column 0 sums all predicted documents, and
# column i + 1 those that THRESHOLDS[i] automates.
Curves = dict[str, Array]

CLEAR_DEVIANCE = 15  # a fair sample passes this at some threshold about once in 1,000
LARGE_GAP = 0.05
SMALL_GAP = 0.01  # enough where a range has under half, or over twice, its share of the labels


def curves_of(
    rows: pa.Table,
    group: Array,
    groups: int,
    measures: Sequence[str] = THRESHOLD_SUMS.measure_names,
) -> Curves:
    """Add up rows that have a `bin` from the highest threshold down, given each row's group."""
    width = len(bins.THRESHOLDS) + 1
    cell = group * width + bins.bin_of(bins.THRESHOLDS, numbers(rows, "bin")) + 1
    counts = (total(cell, numbers(rows, name), groups * width) for name in measures)
    return {
        name: np.cumsum(count.reshape(groups, width)[:, ::-1], axis=1)[:, ::-1]
        for name, count in zip(measures, counts, strict=True)
    }


def silent_errors(curves: Curves) -> Ratio:
    """Return the silent error rate of each group at each threshold, without column 0."""
    names = ("flawed", "judged", "flawed_squared", "flawed_squared", "judged_squared")
    return Ratio(*(curves[name][:, 1:] for name in names))


def highest_threshold(documents: Documents) -> Array:
    """Return the highest threshold that automates each document, or NO_CONFIDENCE if none does."""
    return np.where(documents["complete"], documents["min_confidence"], NO_CONFIDENCE)


def threshold_terms(documents: Documents) -> dict[str, Array]:
    """Return what each document adds to each measure of THRESHOLD_SUMS."""
    weight = documents["sample_weight"]
    unreviewed = weight * (documents["auto_processed"] == 1)
    imperfect, fully_checked = (weight * flag for flag in imperfect_among(documents, True))
    return count_terms(documents) | {
        "auto_processed_weight": unreviewed,
        "auto_processed_squared": unreviewed * weight,
        "judged_labels": fully_checked > 0,
        "judged": fully_checked,
        "judged_squared": fully_checked * weight,
        "judged_cubed": fully_checked * weight * weight,
        "flawed": imperfect,
        "flawed_squared": imperfect * weight,
    }


def count_terms(documents: Documents) -> dict[str, Array]:
    weight = documents["sample_weight"]
    return {
        "documents": np.ones(len(weight), np.int64),
        "labeled": weight > 0,
        "auto_processed": documents["auto_processed"] == 1,
        "weight": weight,
        "weight_squared": weight**2,
    }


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
    divergence = kl_term(label_share, share) + kl_term(1 - label_share, 1 - share)
    return np.asarray((large & (2 * labels * divergence > CLEAR_DEVIANCE)).any(axis=1))


def kl_term(seen: Array, expected: Array) -> Array:
    return np.asarray(seen * np.log(np.maximum(seen, 1e-12) / np.maximum(expected, 1e-12)))
