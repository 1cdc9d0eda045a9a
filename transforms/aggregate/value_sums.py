"""The sums over values: each field's outcomes, and the histograms of confidence.

One kernel fills all three kinds. It takes the units group by group. A `slots` array keeps the row
of each key, and a row before the group's first is stale. So only rows in use are made, however many
slices, fields and bins there could be. The loop calls no helper, because passing arrays to one
costs several times the work.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array, read_only
from ..core.batch import MICROS, NO_CONFIDENCE
from ..core.compiled import kernel
from ..schema.declaration import COUNT, SumKind
from ..schema.metrics import OUTCOME_COUNTS
from ..schema.sums import CONFIDENCE_SUMS, FIELD_CALIBRATION_SUMS, FIELD_SUMS, TENTH_GAPS
from ..score.scored import CORRECT, MISSING, SPURIOUS, UNCHECKED, WRONG, Scored
from ..settings.models import Settings
from . import bins
from .groups import Grouping, field_columns

_FINE = bins.with_no_confidence(bins.FINE_EDGES)
_EDGES = {
    FIELD_SUMS: np.zeros(1, np.int64),
    CONFIDENCE_SUMS: _FINE,
    FIELD_CALIBRATION_SUMS: bins.with_no_confidence(bins.HUNDREDTHS),
}

PER_FIELD = 101  # keys in `calibration`: no confidence, then the hundredths

# What one document holds of one field. Doubtful values were checked, and are below the threshold.
_HELD_COUNTS = ("predicted", "doubtful", "doubtful_correct", *OUTCOME_COUNTS)
_HELD = np.dtype([(name, "f8") for name in (*_HELD_COUNTS, "anls", "blocks")])


def value_sums(
    scored: Scored, settings: Settings, whole: Grouping, slicings: Sequence[Grouping]
) -> Iterator[tuple[SumKind, pa.Table]]:
    critical = np.array(
        [[one.rule(f).critical for f in scored.fields] for one in scored.variants], float
    )
    for groups in slicings:
        owners = {FIELD_SUMS: groups, CONFIDENCE_SUMS: groups, FIELD_CALIBRATION_SUMS: whole}
        outputs = [_empty_rows(kind, len(owner), scored) for kind, owner in owners.items()]
        counts = _sum_values(
            groups.order,
            groups.index,
            whole.index,
            read_only(scored.units),
            read_only(scored.predicted.first),
            read_only(scored.predicted.cells),
            read_only(scored.outcomes),
            segments.offsets(np.bincount(scored.errors["unit"], minlength=len(scored.units))),
            read_only(scored.errors),
            critical,
            round(settings.automation.threshold * MICROS),
            _fine_bins(),
            *outputs,
        )
        for kind, output, count in zip(owners, outputs, counts, strict=True):
            if "slice_name" in kind.key_names or groups is slicings[0]:
                yield kind, _as_table(kind, output[:count], owners[kind], scored)


def _empty_rows(kind: SumKind, groups: int, scored: Scored) -> Array:
    """Return as many rows as could be needed. The system gives memory only to those in use."""
    keys = len(_EDGES[kind]) * (len(scored.fields) if "field" in kind.key_names else 1)
    rows = min(groups * keys, len(scored.outcomes) + len(scored.errors) + len(scored.units))
    return np.zeros(rows, _row_type(kind))


@functools.cache
def _fine_bins() -> Array:
    return np.repeat(np.arange(len(_FINE), dtype=np.uint16), np.diff(_FINE, append=MICROS + 1))


def _as_table(kind: SumKind, rows: Array, groups: Grouping, scored: Scored) -> pa.Table:
    field, position = np.divmod(rows["key"], len(_EDGES[kind]))
    columns = {"bin": _EDGES[kind][position]}
    if "field" in kind.key_names:
        columns |= field_columns(scored.fields, field)
    for measure in kind.measures:
        is_gap = measure in TENTH_GAPS
        values = rows["gaps"][:, TENTH_GAPS.index(measure)] if is_gap else rows[measure.name]
        columns[measure.name] = values.astype(np.int64 if measure.type == COUNT else float)
    return groups.rows(kind, rows["group"], columns)


def _row_type(kind: SumKind) -> np.dtype[Any]:
    """Return the kernel's record for a row: a group, a key within it, and the kind's measures."""
    measures = [(column.name, "f8") for column in kind.measures if column not in TENTH_GAPS]
    gaps = [("gaps", "f8", (len(TENTH_GAPS),))] if kind is FIELD_SUMS else []
    return np.dtype([("group", "i8"), ("key", "i8"), *measures, *gaps])


@kernel
def _sum_values(
    order: Array,
    groups: Array,
    wholes: Array,
    units: Array,
    first_cell: Array,
    cells: Array,
    outcomes: Array,
    first_error: Array,
    errors: Array,
    critical: Array,
    threshold: int,
    fine_bins: Array,
    fields: Array,
    confidences: Array,
    calibration: Array,
) -> tuple[int, int, int]:
    """Fill the last three arrays with rows, and return how many each got.

    `calibration` goes by `wholes` and the others by `groups`. `fine_bins` is indexed by
    confidence + 1.
    """
    field_count = critical.shape[1]
    field_slots, field_rows, first_field = np.full(field_count, -1), 0, 0
    fine_slots, fine_rows, first_fine = np.full(np.int64(fine_bins[-1]) + 1, -1), 0, 0
    coarse_slots, coarse_rows, first_coarse = np.full(field_count * PER_FIELD, -1), 0, 0
    holdings, nothing = np.zeros(field_count, _HELD), np.zeros(1, _HELD)
    held_by, present = np.full(field_count, -1), np.full(field_count + 1, -1)
    group = whole = -1
    for unit in order:
        if groups[unit] != group:
            group, first_field, first_fine = groups[unit], field_rows, fine_rows
        if wholes[unit] != whole:
            whole, first_coarse = wholes[unit], coarse_rows
        weight, variant, listed = units[unit]["sample_weight"], np.uint64(units[unit]["variant"]), 0

        # Unsigned indices spare the check for negative ones.
        for cell in range(np.uint64(first_cell[unit]), np.uint64(first_cell[unit + 1])):
            field, confidence = cells[cell]["field"], cells[cell]["confidence"]
            right, is_checked = outcomes[cell] == CORRECT, outcomes[cell] != UNCHECKED
            present[np.uint64(listed)] = field
            listed += held_by[field] != unit
            held_by[field] = unit
            held = holdings[field]
            held["predicted"] += 1
            held["correct"] += right
            if confidence < threshold:
                held["doubtful"] += is_checked
                held["doubtful_correct"] += right

            rated, micros = confidence != NO_CONFIDENCE, np.uint32(max(confidence, 0))
            hundredth = np.minimum(micros // np.uint32(MICROS // 100), np.uint32(99))
            checked, correct = weight * is_checked, weight * right
            claimed = checked * micros  # in millionths: whole weights then add up exactly

            if field_slots[field] < first_field:
                fields[field_rows]["group"], fields[field_rows]["key"] = group, field
                field_slots[field], field_rows = field_rows, field_rows + 1
            row = fields[np.uint64(field_slots[field])]
            row["ece_denominator"] += rated * checked
            row["gaps"][np.uint64(hundredth // np.uint32(10))] += claimed - rated * correct * MICROS

            key = np.uint64(fine_bins[np.uint64(confidence + 1)])
            if fine_slots[key] < first_fine:
                confidences[fine_rows]["group"], confidences[fine_rows]["key"] = group, key
                fine_slots[key], fine_rows = fine_rows, fine_rows + 1
            fine = confidences[np.uint64(fine_slots[key])]
            fine["predicted"] += 1
            fine["checked"] += checked
            fine["checked_confidence"] += claimed
            fine["correct"] += correct
            fine["predicted_confidence"] += micros
            fine["critical"] += critical[variant, field]

            key = np.uint64(field * PER_FIELD + rated + hundredth)
            if coarse_slots[key] < first_coarse:
                calibration[coarse_rows]["group"], calibration[coarse_rows]["key"] = whole, key
                coarse_slots[key], coarse_rows = coarse_rows, coarse_rows + 1
            coarse = calibration[np.uint64(coarse_slots[key])]
            coarse["predicted"] += 1
            coarse["checked"] += checked
            coarse["checked_confidence"] += claimed
            coarse["correct"] += correct

        for position in range(first_error[unit], first_error[unit + 1]):
            error_field, outcome = errors[position]["field"], errors[position]["outcome"]
            present[listed] = error_field
            listed += held_by[error_field] != unit
            held_by[error_field] = unit
            held = holdings[error_field]
            held["wrong"] += outcome == WRONG
            held["missing"] += outcome == MISSING
            held["spurious"] += outcome == SPURIOUS
            held["anls"] += errors[position]["anls"]

        blocker = units[unit]["blocker"]
        if blocker >= 0:
            present[listed] = blocker
            listed += held_by[blocker] != unit
            holdings[blocker]["blocks"] = 1

        for position in range(listed):
            found = np.uint64(present[position])
            if field_slots[found] < first_field:
                fields[field_rows]["group"], fields[field_rows]["key"] = group, found
                field_slots[found], field_rows = field_rows, field_rows + 1
            row, held = fields[np.uint64(field_slots[found])], holdings[found]
            hits, false_positives = held["correct"], held["wrong"] + held["spurious"]
            labeled = hits + held["wrong"] + held["missing"]
            doubtful_errors = held["doubtful"] - held["doubtful_correct"]
            numerator, denominator = weight * 2 * hits, weight * (labeled + hits + false_positives)
            row["predicted"] += held["predicted"]
            row["predicted_documents"] += min(held["predicted"], 1.0)
            row["automated_documents"] += min(held["predicted"], 1.0) * units[unit]["automated"]
            row["blocked_documents"] += held["blocks"]
            row["labeled_values"] += labeled
            row["labeled_documents"] += min(labeled, 1.0)
            row["correct"] += weight * hits
            row["wrong"] += weight * held["wrong"]
            row["missing"] += weight * held["missing"]
            row["spurious"] += weight * held["spurious"]
            row["confident_errors"] += weight * (false_positives - doubtful_errors)
            row["doubtful_errors"] += weight * doubtful_errors
            row["doubtful_correct"] += weight * held["doubtful_correct"]
            row["confident_correct"] += weight * (hits - held["doubtful_correct"])
            row["anls_numerator"] += weight * (hits + held["anls"])
            row["f1_nn"] += numerator * numerator
            row["f1_nd"] += numerator * denominator
            row["f1_dd"] += denominator * denominator
            holdings[found] = nothing[0]
    return field_rows, fine_rows, coarse_rows
