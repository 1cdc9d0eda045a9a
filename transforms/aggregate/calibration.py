"""Calibration and AUROC, worked out from the histograms of confidence."""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..core.fields import ALL
from ..schema.sums import CONFIDENCE_SUMS, FIELD_CALIBRATION_SUMS
from ..schema.tables import CALIBRATION
from ..stats.group_by import add_up, numbers, total, with_columns, with_constant
from ..stats.ratio import divide
from ..store.sums import Sums
from . import bins


def calibration_error(rows: pa.Table, group: Array, groups: int) -> dict[str, Array]:
    """Return each group's columns of ECE and its largest gap, over ten bins."""
    tenth = bins.bin_of(bins.TENTHS, numbers(rows, "bin")) + 1
    cell = group * 11 + tenth

    def by_tenth(values: Array) -> Array:
        return total(cell, values, groups * 11).reshape(groups, 11)[:, 1:]

    checked = by_tenth(numbers(rows, "checked"))
    excess = numbers(rows, "checked_confidence") - MICROS * numbers(rows, "correct")
    gaps = np.abs(by_tenth(excess)) / MICROS
    largest = np.fmax.reduce(divide(gaps, checked), axis=1)
    return ece_columns(gaps.sum(axis=1), checked.sum(axis=1)) | {"max_calibration_gap": largest}


def ece_columns(gaps: Array, checked: Array) -> dict[str, Array]:
    return {"ece": divide(gaps, checked), "ece_numerator": gaps, "ece_denominator": checked}


def auroc(rows: pa.Table, group: Array, groups: int) -> dict[str, Array]:
    """Return each group's AUROC and its error bound. Values in one bin count as tied."""
    edge = numbers(rows, "bin")
    position = bins.bin_of(bins.FINE_EDGES, edge)
    checked, correct = (numbers(rows, name) * (position >= 0) for name in ("checked", "correct"))
    errors = np.maximum(checked - correct, 0)

    by_bin = np.zeros((groups, len(bins.FINE_EDGES) + 1))
    by_bin[group, position + 1] = errors
    errors_so_far = np.cumsum(by_bin, axis=1)
    pairs = total(group, correct, groups) * errors_so_far[:, -1]
    wins = correct * (errors_so_far[group, position + 1] - errors / 2)
    # Where all values sit on the bin's edge, as rounded confidences do, the ties are real.
    spread = numbers(rows, "predicted_confidence") != edge * numbers(rows, "predicted")
    return {
        "auroc": np.minimum(divide(total(group, wins, groups), pairs), 1),
        "auroc_error_bound": divide(total(group, correct * errors * spread, groups) / 2, pairs),
    }


def calibration_table(sums: Sums) -> pa.Table:
    parts = (sums[CONFIDENCE_SUMS], sums[FIELD_CALIBRATION_SUMS])
    return pa.concat_tables([_reliability(rows) for rows in parts])


def _reliability(rows: pa.Table) -> pa.Table:
    """Return rows of `calibration` in hundredths. A slice or field that they lack is `all`."""
    position = bins.bin_of(bins.HUNDREDTHS, numbers(rows, "bin"))
    rows = with_columns(rows, {"bin": position})
    keys = [name for name in CALIBRATION.key if name in rows.column_names]
    rows = add_up(rows, keys, ("checked", "checked_confidence", "correct", "predicted"))
    rows = rows.filter(numbers(rows, "bin") >= 0)
    rows = with_constant(rows, **{name: ALL for name in CALIBRATION.key if name not in keys})
    count, confidence = numbers(rows, "checked"), numbers(rows, "checked_confidence") / MICROS
    return CALIBRATION.build(
        {
            **{name: rows[name] for name in (*CALIBRATION.key, "correct", "predicted")},
            "bin_low": numbers(rows, "bin") / 100,
            "bin_high": (numbers(rows, "bin") + 1) / 100,
            "count": count,
            "confidence_sum": confidence,
            "mean_confidence": divide(confidence, count),
            "accuracy": divide(numbers(rows, "correct"), count),
        }
    )
