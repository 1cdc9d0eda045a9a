"""The scorer: it assigns rows, works out Q, and gives each value its outcome."""

from dataclasses import replace

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..join.joined import Joined
from ..schema.tables import UNLABELED
from ..settings.models import Settings
from ..stats.ratio import divide
from .automation import sum_confidences
from .group_scores import compare_groups, mean_score
from .groups import Groups, arrange
from .line_items import Assigned, RowPairs, assign_rows, with_inner_rows
from .numbering import HEADER_GROUP, number_groups
from .outcomes import find_outcomes
from .rules import field_rules
from .scored import ERROR, OUTCOMES, UNCHECKED, UNIT, Scored

_CELLS_AT_ONCE = 1 << 18  # a few thousand documents, so that the work stays in the CPU's cache

# Both sides, the tables within their headers, and the pairs of rows at every depth.
Assignment = tuple[Groups, Groups, Assigned, RowPairs]


def score(joined: Joined, settings: Settings, trace: list[Assignment] | None = None) -> Scored:
    """Score joined units. `trace` receives the groups and their two assignments, for `explain`."""
    rules = np.stack([field_rules(joined.fields, one) for one in joined.variants])
    units = np.zeros(len(joined.status), UNIT)
    units["status"], units["sample_weight"] = joined.status, joined.sample_weight
    units["auto_processed"], units["variant"] = joined.auto_processed, joined.variant
    true_groups, predicted_groups = (
        number_groups(s, rules[0]) for s in (joined.truth, joined.predicted)
    )
    units["predicted_line_items"] = np.diff(predicted_groups.first_row)
    outcomes = np.full(len(joined.predicted.cells), UNCHECKED, np.uint8)

    parts = []
    for chunk in segments.chunks(joined.truth.first + joined.predicted.first, _CELLS_AT_ONCE):
        checked = chunk, joined.covered, joined.coverage, rules, joined.variant, settings.quality
        truth = arrange(joined.truth, true_groups, *checked)
        predicted = arrange(joined.predicted, predicted_groups, *checked)
        headers = [side.first_group[:-1] + HEADER_GROUP for side in (truth, predicted)]
        tables = assign_rows(truth, headers[0], predicted, headers[1])
        header = mean_score(*compare_groups(truth, headers[0], predicted, headers[1])[:2])
        for_outcomes = with_inner_rows(truth, predicted, tables.for_outcomes)
        results = units[chunk]
        results["q"], results["q_header"], results["q_line_items"] = quality(
            header, tables, settings.quality.beta
        )
        results["true_line_items"] = truth.rows
        parts.append(find_outcomes(truth, predicted, for_outcomes, outcomes))
        parts[-1]["unit"] += chunk.start
        if trace is not None:
            trace.append((truth, predicted, tables, for_outcomes))
    errors = _concatenate(parts)

    unchecked = sum_confidences(
        joined.predicted, predicted_groups, outcomes, rules, settings.automation.threshold, units
    )
    _count_errors(units, errors, rules, unchecked | _named_field_unchecked(joined))
    sizes = np.diff(joined.predicted.first) * (units["status"] != UNLABELED)
    checked_values = (units["correct"] + units["wrong"] + units["spurious"]).sum()
    unlisted = (
        len(joined.truth.cells) - (units["correct"] + units["wrong"] + units["missing"]).sum()
    )
    tally = replace(
        joined.tally,
        unchecked_values=int(sizes.sum() - checked_values),
        unlisted_values=int(unlisted),
    )
    return Scored(
        **vars(replace(joined, tally=tally)), units=units, outcomes=outcomes, errors=errors
    )


def _concatenate(errors: list[Array]) -> Array:
    # As bytes: NumPy copies records one field at a time.
    return np.concatenate([np.zeros(0, np.uint8), *(e.view(np.uint8) for e in errors)]).view(ERROR)


def _named_field_unchecked(joined: Joined) -> Array:
    """Return whether each unit's label leaves out a field that the settings call critical."""
    named = [
        [bool(one.given(field).critical) for field in joined.fields] for one in joined.variants
    ]
    left_out = ~joined.covered @ np.array(named, bool).T
    return np.asarray(left_out[joined.coverage, joined.variant])


def _count_errors(units: Array, errors: Array, rules: Array, unchecked: Array) -> None:
    kinds = len(OUTCOMES)
    counts = np.bincount(errors["unit"] * kinds + errors["outcome"], minlength=len(units) * kinds)
    for name in ("wrong", "missing", "spurious"):
        units[name] = counts[OUTCOMES.index(name) :: kinds]
    units["anls_sum"] = units["correct"] + np.bincount(errors["unit"], errors["anls"], len(units))
    units["fully_checked"] = ~unchecked & (units["status"] != UNLABELED)
    units["perfect"] = np.where(units["fully_checked"], 1, -1)
    critical = rules["critical"][units["variant"][errors["unit"]], errors["field"]]
    units["perfect"][errors["unit"][critical]] = 0


def quality(header: Array, tables: Assigned, beta: float) -> tuple[Array, ...]:
    """Return Q = β·Q_header + (1−β)·Q_line_items and those two parts, each from 0 to 1.

    Q_line_items is the total score of the assigned rows over the larger count of rows, both added
    up over the tables: 4 exact rows out of 6 give 4/6. A part that is empty on both sides is NaN,
    and the other takes all the weight.
    """
    total = np.bincount(tables.parent[tables.for_q.table], tables.for_q.score, len(header))
    line_items = divide(total, np.bincount(tables.parent, tables.rows, len(header)))
    both = beta * header + (1 - beta) * line_items
    return np.where(np.isnan(both), np.fmax(header, line_items), both), header, line_items
