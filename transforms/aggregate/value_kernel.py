"""The one pass over a bucket's values. It takes the units group by group.

An output row is a group, a key within it, and its kind's measures in order. A `slots` array keeps
each key's row, and a row before the group's first is stale. So only rows in use are made, however
many slices, fields and bins there could be. The loop calls no helper, because passing arrays to
one costs several times the work itself.
"""

import numpy as np

from ..core.batch import MICROS, NO_CONFIDENCE, Array
from ..core.compiled import kernel
from ..score.scored import CORRECT, MISSING, UNCHECKED, WRONG

GROUP, KEY, MEASURES = range(3)
PER_FIELD = 101  # keys in `calibration`: no confidence, then the hundredths

# What one document holds of one field. The first six are 2 × (error, correct, unchecked) + doubt.
_SURE_ERRORS, _DOUBTFUL_ERRORS, _SURE_CORRECT, _DOUBTFUL_CORRECT, _UNCHECKED = range(5)
_WRONG, _MISSING, _SPURIOUS, _ANLS, _BLOCKS, _TALLIES = range(6, 12)
_RATED, _GAPS = MEASURES + 18, MEASURES + 19  # in a row of `fields`


@kernel
def sum_values(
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
    field_slots, field_rows, first_field = np.full(len(critical), -1), 0, 0
    fine_slots, fine_rows, first_fine = np.full(np.int64(fine_bins[-1]) + 1, -1), 0, 0
    coarse_slots, coarse_rows, first_coarse = np.full(len(critical) * PER_FIELD, -1), 0, 0
    held = np.zeros((len(critical), _TALLIES))
    held_by, present = np.full(len(critical), -1), np.full(len(critical) + 1, -1)
    group = whole = -1

    for unit in order:
        if groups[unit] != group:
            group, first_field, first_fine = groups[unit], field_rows, fine_rows
        if wholes[unit] != whole:
            whole, first_coarse = wholes[unit], coarse_rows
        weight, listed = units[unit]["sample_weight"], 0

        # Unsigned indices spare the check for negative ones.
        for cell in range(np.uint64(first_cell[unit]), np.uint64(first_cell[unit + 1])):
            field, confidence = cells[cell]["field"], cells[cell]["confidence"]
            right, unchecked = outcomes[cell] == CORRECT, outcomes[cell] == UNCHECKED
            present[np.uint64(listed)] = field
            listed += held_by[field] != unit
            held_by[field] = unit
            held[field, np.uint64(2 * right + 4 * unchecked + (confidence < threshold))] += 1

            rated, micros = confidence != NO_CONFIDENCE, np.uint32(max(confidence, 0))
            hundredth = np.minimum(micros // np.uint32(MICROS // 100), np.uint32(99))
            checked, correct = weight * (not unchecked), weight * right
            claimed = checked * micros  # in millionths: whole weights then add up exactly

            if field_slots[field] < first_field:
                fields[field_rows, GROUP], fields[field_rows, KEY] = group, field
                field_slots[field], field_rows = field_rows, field_rows + 1
            row = np.uint64(field_slots[field])
            fields[row, _RATED] += rated * checked
            tenth = np.uint64(hundredth // np.uint32(10))
            fields[row, np.uint64(_GAPS) + tenth] += claimed - rated * correct * MICROS

            key = np.uint64(fine_bins[np.uint64(confidence + 1)])
            if fine_slots[key] < first_fine:
                confidences[fine_rows, GROUP], confidences[fine_rows, KEY] = group, key
                fine_slots[key], fine_rows = fine_rows, fine_rows + 1
            row = np.uint64(fine_slots[key])
            confidences[row, MEASURES] += 1
            confidences[row, MEASURES + 1] += checked
            confidences[row, MEASURES + 2] += claimed
            confidences[row, MEASURES + 3] += correct
            confidences[row, MEASURES + 4] += micros
            confidences[row, MEASURES + 5] += critical[field]

            key = np.uint64(field * PER_FIELD + rated + hundredth)
            if coarse_slots[key] < first_coarse:
                calibration[coarse_rows, GROUP], calibration[coarse_rows, KEY] = whole, key
                coarse_slots[key], coarse_rows = coarse_rows, coarse_rows + 1
            row = np.uint64(coarse_slots[key])
            calibration[row, MEASURES] += 1
            calibration[row, MEASURES + 1] += checked
            calibration[row, MEASURES + 2] += claimed
            calibration[row, MEASURES + 3] += correct

        for position in range(first_error[unit], first_error[unit + 1]):
            faulty, outcome = errors[position]["field"], errors[position]["outcome"]
            present[listed] = faulty
            listed += held_by[faulty] != unit
            held_by[faulty] = unit
            tally = _WRONG if outcome == WRONG else _MISSING if outcome == MISSING else _SPURIOUS
            held[faulty, tally] += 1
            held[faulty, _ANLS] += errors[position]["anls"]

        blocker = units[unit]["blocker"]
        if blocker >= 0:
            present[listed] = blocker
            listed += held_by[blocker] != unit
            held[blocker, _BLOCKS] = 1

        for position in range(listed):
            own = np.uint64(present[position])
            if field_slots[own] < first_field:
                fields[field_rows, GROUP], fields[field_rows, KEY] = group, own
                field_slots[own], field_rows = field_rows, field_rows + 1
            hits = held[own, _SURE_CORRECT] + held[own, _DOUBTFUL_CORRECT]
            wrong, missing, spurious = held[own, _WRONG], held[own, _MISSING], held[own, _SPURIOUS]
            predicted = hits + wrong + spurious + held[own, _UNCHECKED] + held[own, _UNCHECKED + 1]
            labeled = hits + wrong + missing
            above, below = weight * 2 * hits, weight * (labeled + hits + wrong + spurious)
            row = np.uint64(field_slots[own])
            fields[row, MEASURES] += predicted
            fields[row, MEASURES + 1] += min(predicted, 1.0)
            fields[row, MEASURES + 2] += min(predicted, 1.0) * units[unit]["automated"]
            fields[row, MEASURES + 3] += held[own, _BLOCKS]
            fields[row, MEASURES + 4] += labeled
            fields[row, MEASURES + 5] += min(labeled, 1.0)
            fields[row, MEASURES + 6] += weight * hits
            fields[row, MEASURES + 7] += weight * wrong
            fields[row, MEASURES + 8] += weight * missing
            fields[row, MEASURES + 9] += weight * spurious
            fields[row, MEASURES + 10] += weight * held[own, _SURE_ERRORS]
            fields[row, MEASURES + 11] += weight * held[own, _DOUBTFUL_ERRORS]
            fields[row, MEASURES + 12] += weight * held[own, _DOUBTFUL_CORRECT]
            fields[row, MEASURES + 13] += weight * held[own, _SURE_CORRECT]
            fields[row, MEASURES + 14] += weight * (hits + held[own, _ANLS])
            fields[row, MEASURES + 15] += above * above
            fields[row, MEASURES + 16] += above * below
            fields[row, MEASURES + 17] += below * below
            for tally in range(_TALLIES):
                held[own, tally] = 0
    return field_rows, fine_rows, coarse_rows
