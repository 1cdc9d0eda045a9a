"""Each value's outcome within its pair of groups, and the fields that were taken for others."""

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import kernel
from .assignment import BLOCK, pair_values
from .groups import ENTITY_GROUP, HEADER_GROUP, Groups
from .line_items import RowPairs
from .scored import CORRECT, ERROR, MISSING, SPURIOUS, WRONG
from .similarity import anls, similarities

# A value that has no equal in the other group.
_LEFT_OVER = np.dtype(
    [
        ("unit", "i8"),
        ("pair", "i8"),  # the predicted group; for an unassigned true one, a number of its own
        ("rank", "i8"),
        ("hash", "u8"),
        ("value", "i8"),
        ("cell", "i8"),
        ("entity", "?"),
    ],
    align=True,
)


def judge(truth: Groups, predicted: Groups, rows: RowPairs, outcomes: Array) -> Array:
    """Write the outcome of each predicted cell into `outcomes`, and return the errors."""
    partner = -1 - np.arange(len(truth.first_value) - 1)
    partner[rows.true_group] = rows.predicted_group
    for group in (HEADER_GROUP, ENTITY_GROUP):
        partner[truth.first_group[:-1] + group] = predicted.first_group[:-1] + group
    found, right = np.zeros(len(truth.values), bool), np.zeros(len(predicted.values), bool)
    _pair_equal_values(
        (truth.first_value, truth.values, predicted.first_value, predicted.values),
        partner,
        found,
        right,
        outcomes[predicted.first_cell :],
    )
    missed = _left_over(truth, found, partner)
    extra = _left_over(predicted, right, np.arange(len(predicted.first_value) - 1))
    errors = _errors(truth, missed, predicted, extra)
    outcomes[extra["cell"]] = errors["outcome"][: len(extra)]
    return errors.take(errors["unit"].argsort(kind="stable"))


def _left_over(side: Groups, paired: Array, pair_of_group: Array) -> Array:
    """The values without an equal, in order of pair, then of field name."""
    left = np.empty(len(paired) - np.count_nonzero(paired), _LEFT_OVER)
    _list_unpaired(side.first_group, side.first_value, side.values, paired, pair_of_group, left)
    left["cell"] += side.first_cell
    return left.take(left["pair"].argsort(kind="stable"))


def _errors(truth: Groups, missed: Array, predicted: Groups, extra: Array) -> Array:
    """An error for each of `extra`, followed by those of `missed` that pair with none."""
    true_cells, predicted_cells = missed["cell"], extra["cell"]
    blocks = _shared_runs(*((left["pair"] << 16) + left["rank"] for left in (missed, extra)))
    wrong = pair_values(
        blocks[~missed["entity"][blocks["true"]]],
        lambda t, p: similarities(truth, missed["value"][t], predicted, extra["value"][p]),
    )
    missing = np.ones(len(missed), bool)
    missing[wrong.true] = False
    error_of_missed = len(extra) + missing.cumsum() - 1
    error_of_missed[wrong.true] = wrong.predicted

    true_fields = truth.source.cells["field"][true_cells]
    predicted_fields = predicted.source.cells["field"][predicted_cells]
    errors = np.zeros(len(extra) + missing.sum(), ERROR)
    for link in ("true_cell", "predicted_cell", "true_field", "predicted_field"):
        errors[link] = -1
    errors["outcome"] = MISSING
    own = errors[: len(extra)]
    own["unit"], own["field"], own["outcome"] = extra["unit"], predicted_fields, SPURIOUS
    own["predicted_cell"] = predicted_cells
    errors["unit"][error_of_missed], errors["field"][error_of_missed] = missed["unit"], true_fields
    errors["true_cell"][error_of_missed] = true_cells
    if len(wrong.true):
        own["outcome"][wrong.predicted], own["similarity"][wrong.predicted] = WRONG, wrong.gain
        own["anls"][wrong.predicted] = anls(
            truth, missed["value"][wrong.true], predicted, extra["value"][wrong.predicted]
        )
    true, guess = _taken_for_others(missed, extra)
    own["true_field"][guess] = true_fields[true]
    errors["predicted_field"][error_of_missed[true]] = predicted_fields[guess]
    return errors


def _taken_for_others(missed: Array, extra: Array) -> tuple[Array, Array]:
    """Match equal values within a pair, in order of field name. Their fields must differ."""
    keys = [left["hash"].view(np.int64) + left["pair"] for left in (missed, extra)]
    true_order, predicted_order = (key.argsort(kind="stable") for key in keys)
    blocks = _shared_runs(keys[0][true_order], keys[1][predicted_order])
    count = np.minimum(blocks["true_count"], blocks["predicted_count"])
    return (
        true_order[segments.spread(blocks["true"], count)],
        predicted_order[segments.spread(blocks["predicted"], count)],
    )


def _shared_runs(true_keys: Array, predicted_keys: Array) -> Array:
    """A block for each key that both sorted arrays hold."""
    bounds = segments.equal_segments(true_keys)
    keys = true_keys[bounds[:-1]]
    blocks = np.empty(len(keys), BLOCK)
    blocks["true"], blocks["true_count"] = bounds[:-1], np.diff(bounds)
    blocks["predicted"] = predicted_keys.searchsorted(keys)
    blocks["predicted_count"] = predicted_keys.searchsorted(keys, "right") - blocks["predicted"]
    return blocks.compress(blocks["predicted_count"] > 0)


@kernel
def _pair_equal_values(
    sides: tuple[Array, Array, Array, Array],
    partner: Array,
    found: Array,
    right: Array,
    outcomes: Array,
) -> None:
    first_true, truth, first_guess, predicted = sides
    for group in range(len(partner)):
        if partner[group] < 0:
            continue
        true, true_end = first_true[group], first_true[group + 1]
        guess, guess_end = first_guess[partner[group]], first_guess[partner[group] + 1]
        while true < true_end and guess < guess_end:
            t, p = truth[true], predicted[guess]
            if t["rank"] == p["rank"] and t["hash"] == p["hash"]:
                found[true] = right[guess] = True
                outcomes[p["cell"]] = CORRECT
                true, guess = true + 1, guess + 1
            elif t["rank"] < p["rank"] or (t["rank"] == p["rank"] and t["hash"] < p["hash"]):
                true += 1
            else:
                guess += 1


@kernel
def _list_unpaired(
    first_group: Array, first_value: Array, values: Array, paired: Array, pairs: Array, left: Array
) -> None:
    unit = group = count = 0
    for index in range(len(paired)):
        if not paired[index]:
            while first_value[group + 1] <= index:
                group += 1
            while first_group[unit + 1] <= group:
                unit += 1
            value, own = values[index], left[count]
            own["unit"], own["pair"], own["value"] = unit, pairs[group], index
            own["rank"], own["hash"], own["cell"] = value["rank"], value["hash"], value["cell"]
            own["entity"] = group - first_group[unit] == ENTITY_GROUP
            count += 1
