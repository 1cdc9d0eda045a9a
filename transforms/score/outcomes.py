"""Each value's outcome within its pair of groups, and which fields were confused."""

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import kernel
from .assignment import BLOCK, pair_values
from .groups import Groups
from .line_items import RowPairs
from .numbering import ENTITY_GROUP, HEADER_GROUP
from .scored import CORRECT, ERROR, MISSING, SPURIOUS, WRONG
from .similarity import similarities

_ANLS_CUTOFF = 0.5  # ANLS gives nothing for this similarity or less

# A value that has no equal in the other group.
_LEFT_OVER = np.dtype(
    [
        ("unit", "i8"),
        ("pair", "i8"),  # the predicted group; an unassigned true one has a negative number
        ("rank", "i8"),
        ("hash", "u8"),
        ("value", "i8"),
        ("cell", "i8"),
        ("entity", "?"),
        ("repeated", "?"),
    ],
    align=True,
)


def find_outcomes(truth: Groups, predicted: Groups, rows: RowPairs, outcomes: Array) -> Array:
    """Write the outcome of each predicted cell into `outcomes`, and return the errors."""
    partner = -1 - np.arange(len(truth.first_value) - 1)
    partner[rows.true_group] = rows.predicted_group
    for group in (HEADER_GROUP, ENTITY_GROUP):
        partner[truth.first_group[:-1] + group] = predicted.first_group[:-1] + group
    found, right = np.zeros(len(truth.values), bool), np.zeros(len(predicted.values), bool)
    outcomes = outcomes[predicted.first_cell :]
    _pair_equal_values(truth, predicted, partner, found, right, outcomes)
    missed = _left_over(truth, found, partner)
    extra = _left_over(predicted, right, np.arange(len(predicted.first_value) - 1))
    errors = _errors(truth, missed, predicted, extra)
    outcomes[extra["cell"]] = errors["outcome"][: len(extra)]
    return errors.take(errors["unit"].argsort(kind="stable"))


def _left_over(side: Groups, paired: Array, pair_of_group: Array) -> Array:
    """Return the values that have no equal, in order of pair and then of field name."""
    left = np.empty(len(paired) - np.count_nonzero(paired), _LEFT_OVER)
    _list_unpaired(side, paired, pair_of_group, left)
    return left.take(left["pair"].argsort(kind="stable"))


def _errors(truth: Groups, missed: Array, predicted: Groups, extra: Array) -> Array:
    """Return an error for each of `extra`, and then for each of `missed` that pairs with none."""
    blocks = _shared_segments(*((left["pair"] << 16) + left["rank"] for left in (missed, extra)))
    wrong = pair_values(
        blocks[~missed["entity"][blocks["true"]]],
        lambda t, p: similarities(truth, missed["value"][t], predicted, extra["value"][p]),
    )
    missing = np.ones(len(missed), bool)
    missing[wrong.true] = False
    error_of_missed = len(extra) + missing.cumsum() - 1
    error_of_missed[wrong.true] = wrong.predicted

    true_fields = truth.cells["field"][missed["cell"]]
    predicted_fields = predicted.cells["field"][extra["cell"]]
    errors = np.zeros(len(extra) + missing.sum(), ERROR)
    for link in ("true_cell", "predicted_cell", "true_field", "predicted_field"):
        errors[link] = -1
    errors["outcome"] = MISSING
    of_extra = errors[: len(extra)]
    of_extra["unit"], of_extra["field"] = extra["unit"], predicted_fields
    of_extra["outcome"], of_extra["predicted_cell"] = SPURIOUS, extra["cell"] + predicted.first_cell
    errors["unit"][error_of_missed], errors["field"][error_of_missed] = missed["unit"], true_fields
    errors["repeated"][error_of_missed], of_extra["repeated"] = (
        missed["repeated"],
        extra["repeated"],
    )
    errors["true_cell"][error_of_missed] = missed["cell"] + truth.first_cell
    if len(wrong.true):
        true_at, predicted_at = missed["value"][wrong.true], extra["value"][wrong.predicted]
        anls = similarities(truth, true_at, predicted, predicted_at, lower=True)
        errors["anls"][wrong.predicted] = np.where(anls > _ANLS_CUTOFF, anls, 0.0)
        errors["outcome"][wrong.predicted] = WRONG
        errors["similarity"][wrong.predicted] = wrong.gain
    missed_at, extra_at = _confused_values(missed, extra)
    errors["true_field"][extra_at] = true_fields[missed_at]
    errors["predicted_field"][error_of_missed[missed_at]] = predicted_fields[extra_at]
    return errors


def _confused_values(missed: Array, extra: Array) -> tuple[Array, Array]:
    """Match equal values within a pair of groups. Being left over, they differ in field."""
    keys = [left["hash"].view(np.int64) + left["pair"] for left in (missed, extra)]
    true_order, predicted_order = (key.argsort(kind="stable") for key in keys)
    blocks = _shared_segments(keys[0][true_order], keys[1][predicted_order])
    count = np.minimum(blocks["true_count"], blocks["predicted_count"])
    return (
        true_order[segments.spread(blocks["true"], count)],
        predicted_order[segments.spread(blocks["predicted"], count)],
    )


def _shared_segments(true_keys: Array, predicted_keys: Array) -> Array:
    """Return a block for each key that both sorted arrays hold."""
    bounds = segments.equal_segments(true_keys)
    keys = true_keys[bounds[:-1]]
    blocks = np.empty(len(keys), BLOCK)
    blocks["true"], blocks["true_count"] = bounds[:-1], np.diff(bounds)
    blocks["predicted"] = predicted_keys.searchsorted(keys)
    blocks["predicted_count"] = predicted_keys.searchsorted(keys, "right") - blocks["predicted"]
    return blocks.compress(blocks["predicted_count"] > 0)


@kernel
def _pair_equal_values(
    truth: Groups, predicted: Groups, partner: Array, found: Array, right: Array, outcomes: Array
) -> None:
    first_true, true_values = truth.first_value, truth.values
    first_predicted, predicted_values = predicted.first_value, predicted.values
    for group in range(len(partner)):
        other = partner[group]
        if other < 0:
            continue
        true, true_end = first_true[group], first_true[group + 1]
        predicted_at, predicted_end = first_predicted[other], first_predicted[other + 1]
        while true < true_end and predicted_at < predicted_end:
            t, p = true_values[true], predicted_values[predicted_at]
            if t["rank"] == p["rank"] and t["hash"] == p["hash"]:
                found[true] = right[predicted_at] = True
                outcomes[p["cell"]] = CORRECT
                true, predicted_at = true + 1, predicted_at + 1
            elif t["rank"] < p["rank"] or (t["rank"] == p["rank"] and t["hash"] < p["hash"]):
                true += 1
            else:
                predicted_at += 1


@kernel
def _list_unpaired(side: Groups, paired: Array, pairs: Array, left: Array) -> None:
    first_group, first_value, values = side.first_group, side.first_value, side.values
    unit = group = count = 0
    for index in range(len(paired)):
        if not paired[index]:
            while first_value[group + 1] <= index:
                group += 1
            while first_group[unit + 1] <= group:
                unit += 1
            value, row = values[index], left[count]
            row["unit"], row["pair"], row["value"] = unit, pairs[group], index
            row["rank"], row["hash"], row["cell"] = value["rank"], value["hash"], value["cell"]
            row["entity"] = group - first_group[unit] == ENTITY_GROUP
            row["repeated"] = index > first_value[group] and (
                values[index - 1]["rank"] == value["rank"]
                and values[index - 1]["hash"] == value["hash"]
            )
            count += 1
