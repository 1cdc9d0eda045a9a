"""Whether each unit could skip review, and the sums for its Brier score."""

import numpy as np

from ..core.arrays import Array, read_only
from ..core.batch import MICROS, NO_CONFIDENCE, Cells
from ..core.compiled import kernel
from .numbering import FIRST_ROW, Numbering
from .scored import CORRECT, UNCHECKED

_NO_FIELD, _SEVERAL_FIELDS = -1, -2


def sum_confidences(
    predicted: Cells,
    numbering: Numbering,
    outcomes: Array,
    rules: Array,
    threshold: float,
    units: Array,
) -> Array:
    """Fill in the automation, `correct` and Brier columns of `units`.

    Returns whether each unit has a critical value that no label covers.
    """
    first, cells = read_only(predicted.first), read_only(predicted.cells)
    units["complete"], units["blocker"] = True, _NO_FIELD
    anywhere = rules["required"].any(axis=0)
    required = np.flatnonzero(anywhere)
    if len(required):
        seen = np.zeros(
            (len(required), units["predicted_line_items"].max(initial=0) + FIRST_ROW), np.int64
        )
        slot_of_field = np.where(anywhere, anywhere.cumsum() - 1, -1)
        _find_required(first, cells, numbering, rules, required, slot_of_field, seen, units)
    return _sum_confidences(first, cells, outcomes, rules, round(threshold * MICROS), units)


@kernel
def _find_required(
    first: Array,
    cells: Array,
    numbering: Numbering,
    rules: Array,
    required: Array,
    slot_of_field: Array,
    seen: Array,
    units: Array,
) -> None:
    group_of_cell, first_row, rows = numbering
    groups_with = np.empty(len(required), np.int64)
    for index in range(len(units)):
        unit = units[index]
        for slot in range(len(required)):
            groups_with[slot] = 0
        for cell in range(first[index], first[index + 1]):
            slot = slot_of_field[cells[cell]["field"]]
            if slot >= 0 and seen[slot, group_of_cell[cell]] != index + 1:
                seen[slot, group_of_cell[cell]] = index + 1
                groups_with[slot] += 1
        for slot in range(len(required)):
            rule, rows_of_table = rules[unit["variant"], required[slot]], 0
            for row in range(first_row[index], first_row[index + 1] if rule["depth"] else 0):
                rows_of_table += rows[row]["table"] == rule["tables"][rule["depth"] - 1]
            if rule["required"] and groups_with[slot] < max(1, rows_of_table):
                unit["blocker"] = required[slot] if unit["complete"] else _SEVERAL_FIELDS
                unit["complete"] = False


@kernel
def _sum_confidences(
    first: Array, cells: Array, outcomes: Array, rules: Array, threshold: int, units: Array
) -> Array:
    unchecked = np.empty(len(units), np.bool_)
    for index in range(len(units)):
        unit = units[index]
        lowest, blocker, variant = MICROS + 1, int(unit["blocker"]), np.uint64(unit["variant"])
        correct = rated = total = squares = 0  # integers, so the order cannot matter
        unchecked[index] = False
        for cell in range(first[index], first[index + 1]):
            field, confidence = int(cells[cell]["field"]), int(cells[cell]["confidence"])
            right = outcomes[cell] == CORRECT
            correct += right
            if outcomes[cell] == UNCHECKED:
                unchecked[index] |= rules[variant, field]["critical"]
            elif confidence != NO_CONFIDENCE:
                gap = confidence - right * MICROS
                rated, total, squares = rated + 1, total + confidence, squares + gap * gap
            if rules[variant, field]["critical"]:
                lowest = min(lowest, confidence)
                if confidence < threshold and blocker != field:
                    blocker = field if blocker == _NO_FIELD else _SEVERAL_FIELDS
        unit["min_confidence"] = NO_CONFIDENCE if lowest > MICROS else lowest
        unit["automated"] = unit["complete"] and unit["min_confidence"] >= threshold
        unit["blocker"] = max(blocker, _NO_FIELD)
        unit["correct"], unit["brier_count"] = correct, rated
        unit["confidence_sum"], unit["brier_sum"] = total / MICROS, squares / (MICROS * MICROS)
    return unchecked
