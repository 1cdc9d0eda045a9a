"""Sums by threshold: what would be automated, and with which labels, at each one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from ..schema.sums import THRESHOLD_SUMS
from ..stats.group_by import numbers, total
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
    """Cumulate rows that have a `bin`, given each row's group."""
    width = len(bins.THRESHOLDS) + 1
    cell = group * width + bins.bin_of(bins.THRESHOLDS, numbers(rows, "bin")) + 1
    counts = (total(cell, numbers(rows, name), groups * width) for name in measures)
    return {
        name: np.cumsum(count.reshape(groups, width)[:, ::-1], axis=1)[:, ::-1]
        for name, count in zip(measures, counts, strict=True)
    }
