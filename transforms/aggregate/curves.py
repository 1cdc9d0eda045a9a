"""Sums by threshold: what would be automated, and with which labels, at each one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import NO_CONFIDENCE
from ..schema.metrics import Documents, imperfect_among
from ..schema.sums import THRESHOLD_SUMS
from ..stats.group_by import numbers, total
from ..stats.ratio import Ratio
from . import bins

# For each measure, an array with a row per group. Column 0 sums all predicted documents, and
# column i + 1 those that THRESHOLDS[i] automates.
Curves = dict[str, Array]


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
