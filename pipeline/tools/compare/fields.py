"""Each field's F1 under two models.

A traffic split reweights the daily totals in `fields`. A paired comparison also reads `errors`,
which gives every error by document and field. No table says which document a correct value was in,
so those are spread over the documents by their size. That affects only the interval, unless the
totals cover other documents than the compared ones.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.rates import field_f1
from docscore.transforms.core.arrays import Array, filled
from docscore.transforms.core.fields import ALL, Field
from docscore.transforms.schema.declaration import FIELD_KEYS, SLICE_KEYS
from docscore.transforms.schema.metrics import ERROR_COUNTS, F1, OUTCOME_COUNTS, true_values
from docscore.transforms.schema.tables import ERRORS, FIELDS
from docscore.transforms.stats.group_by import (
    distinct_codes,
    equals,
    group_rows,
    indices_by_code,
    numbers,
    total,
)
from docscore.transforms.stats.paired import Clusters, Difference, with_clusters, with_prior
from docscore.transforms.stats.ratio import Ratio, Terms, effective, share

from .misses import Misses
from .sample import BASELINE, CANDIDATE, NO_MODEL, Arm, Columns, Sample, Slicing, day_positions

_ERROR_COLUMNS = ("document_id", "model_version", "shadow", *FIELD_KEYS, "outcome")
_TOTAL_COLUMNS = ("model_version", "slice_name", *FIELD_KEYS, "correct")
_F1_SUMS = (*OUTCOME_COUNTS, "f1_nn", "f1_nd", "f1_dd")
_SPLIT_COLUMNS = ("model_version", *SLICE_KEYS, *FIELD_KEYS, *_F1_SUMS)
_ESTIMATED = (
    "The fields' F1 is estimated: their errors are counted exactly, but the tables give their "
    "true values only for all of a model's documents of a day."
)


def field_differences(
    sample: Sample, misses: Misses | None
) -> tuple[dict[Field, Difference], list[str]]:
    """Return the difference in each field's F1, and a note if the figures are estimates."""
    if not sample.arms[BASELINE].weight.any():
        return {}, []
    if not sample.paired:
        return _split_fields(sample), []
    tally, errors = _Tally(sample, misses), dict(_errors(sample))
    fields = sorted({*tally.sides[0].correct, *tally.sides[1].correct, *errors})
    none = np.zeros(0, np.int64)
    differences = {f: tally.compare(f, *errors.get(f, (none, none))) for f in fields}
    return differences, [] if tally.exact else [_ESTIMATED]


def _sizes(columns: Columns) -> dict[int, Array]:
    """Estimate for each kind of section how many values of one field each document can hold."""
    sizes = np.ones(len(columns["day"]), np.int32), columns["true_line_items"], true_values(columns)
    return dict(enumerate(sizes))


class _Side:
    """One model's totals over all its labelled rows of the compared days."""

    def __init__(self, sample: Sample, side: int) -> None:
        rows, arm = sample.rows, sample.arms[side]
        used = np.bincount(arm.columns["day"][arm.answered], minlength=len(rows.days)) > 0
        stored = rows["sample_weight"] * ((rows["model"] == side) & used[rows["day"]])
        compared = arm.weight * arm.answered
        self.size = {name: float(stored @ size) for name, size in _sizes(rows.columns).items()}
        self.exact = np.count_nonzero(stored) == np.count_nonzero(compared) and np.array_equal(
            compared, arm.columns["sample_weight"] * arm.answered
        )
        self.coverage = compared.sum() / (stored.sum() or 1)
        self.correct: dict[Field, float] = defaultdict(float)
        days = [rows.days[day] for day in np.flatnonzero(used)]
        whole = (pc.field("model_version") == rows.models[side]) & (pc.field("slice_name") == ALL)
        for row in rows.inventory.store.rows(FIELDS, days, _TOTAL_COLUMNS, whole).to_pylist():
            self.correct[Field(row["section"], row["field"])] += row["correct"]

    def correct_in(self, field: Field, size: float) -> float:
        """Estimate the field's weighted correct values in documents of this weighted size."""
        whole = self.size[field.kind]
        return self.correct.get(field, 0) * size / whole if whole else 0


def _errors(sample: Sample) -> Iterator[tuple[Field, tuple[Array, Array]]]:
    """Yield each field with its errors' places in the arms and kinds (3 × side + outcome)."""
    rows = sample.rows
    errors = rows.inventory.store.rows(ERRORS, sample.days, _ERROR_COLUMNS)
    if not len(errors):
        return
    place_of = np.full(len(rows.ids) + 1, -1)
    place_of[sample.arms[0].columns["document"]] = np.arange(len(sample.arms[0].weight))
    place = place_of[filled(pc.index_in(errors["document_id"], rows.ids), -1)]
    day, shadow = day_positions(errors, rows.days), numbers(errors, "shadow")
    kind = np.full(len(errors), -1, np.int8)
    for side, arm in enumerate(sample.arms):
        in_arm = equals(errors, "model_version", rows.models[side]) & (place >= 0)
        in_arm &= (arm.answered & (arm.weight > 0))[place]
        in_arm &= (arm.columns["day"][place] == day) & (arm.columns["shadow"][place] == shadow)
        kind[in_arm] = 3 * side
    outcome = equals(errors, "outcome", "missing") + 2 * equals(errors, "outcome", "spurious")
    field, names = group_rows(errors, FIELD_KEYS)
    groups = indices_by_code(np.where(kind < 0, len(names), field), len(names) + 1)
    for name, group in zip(names.to_pylist(), groups[:-1], strict=True):
        if len(group):
            yield (
                Field(name["section"], name["field"]),
                (place[group], kind[group] + outcome[group]),
            )


class _Listed(NamedTuple):
    """The documents that have an error in a field or lack an answer. All others are the rest."""

    answered: list[Array]  # by each model
    weight: Array
    size: Array
    rest_size: float  # Σ weight × size


class _Tally:
    """Compares a field's F1 on paired documents, from its errors and the models' totals."""

    def __init__(self, sample: Sample, misses: Misses | None) -> None:
        self.misses = misses
        self.sides = sides = [_Side(sample, side) for side in (0, 1)]
        self.weight = sample.arms[0].weight
        self.answered = [arm.answered for arm in sample.arms]
        self.unanswered = np.flatnonzero(~(self.answered[0] & self.answered[1]) & (self.weight > 0))
        self.sizes = _sizes(sample.arms[0].columns)
        self.total_size = {name: float(self.weight @ size) for name, size in self.sizes.items()}
        self.squares = {n: np.square(self.weight * size).sum() for n, size in self.sizes.items()}
        self.documents = effective(self.weight)
        self.units = units = sample.arms[0].units
        self.unit_sizes = {
            name: np.bincount(units, self.weight * size)
            for name, size in self.sizes.items()
            if units is not None
        }
        # The model whose totals come closest to the compared documents says what those hold.
        self.trusted = max((0, 1), key=lambda s: (sides[s].exact, sides[s].coverage))
        missed = [not answered[self.unanswered].all() for answered in self.answered]
        self.exact = sides[self.trusted].exact and (
            not any(missed) or (sides[1 - self.trusted].exact and not all(missed))
        )

    def compare(self, field: Field, places: Array, kinds: Array) -> Difference:
        index, chosen = distinct_codes(np.concatenate([places, self.unanswered]), len(self.weight))
        counts = np.bincount(kinds * len(chosen) + index[: len(places)], None, 6 * len(chosen))
        errors = counts.reshape(2, len(ERROR_COUNTS), len(chosen))
        weight, size = self.weight[chosen], self.sizes[field.kind][chosen]
        answered = [flags[chosen] for flags in self.answered]
        rest_size = self.total_size[field.kind] - weight @ size
        rest_squares = self.squares[field.kind] - np.square(weight * size).sum()
        listed = _Listed(answered, weight, size, rest_size)
        true, per_size = self._true_values(field, errors, listed)

        # The rest joins as one last document, for the figures. Its variance is scaled separately.
        weight, terms = np.append(weight, 1), []
        for (wrong, missing, spurious), has_answer in zip(errors, answered, strict=True):
            missing = np.where(has_answer, missing, true)
            outcomes = true - wrong - missing, wrong, missing, spurious
            parts = F1.terms(dict(zip(OUTCOME_COUNTS, outcomes, strict=True)))
            terms.append(Terms(*(np.append(part, 2 * per_size * rest_size) for part in parts)))
        if self.misses:  # any document may stand in for the rest, which has no error to correct
            terms = self.misses.take(np.append(chosen, 0)).corrected(F1, terms, weight)
        f1 = [side.value(weight) for side in terms]
        before, after = (side.influence(weight) for side in terms)
        influence, held = after - before, weight * np.maximum(*(t.denominator for t in terms))
        rest_root = math.sqrt(max(rest_squares, 0)) / rest_size if rest_size > 1e-9 else 0
        variance, squares = (_sum_of_squares(part, rest_root) for part in (influence, held))
        values = max(weight @ side.denominator for side in terms) / 2
        documents = self.documents * min(1, values / self.weight.sum())
        plain = Difference(f1[0], f1[1], math.sqrt(variance), documents)
        if self.units is not None:
            unit, whole = self.units[chosen], self.unit_sizes[field.kind]
            rest = (whole - np.bincount(unit, listed.weight * size, len(whole))).clip(0)
            rest = rest / rest_size if rest_root else np.zeros(len(whole))
            sums = (np.bincount(unit, p[:-1], len(whole)) + p[-1] * rest for p in (influence, held))
            plain = with_clusters(plain, Clusters(next(sums), next(sums), variance))
        # A field has no more evidence than the documents that hold it, however many rows they have.
        holders = min(documents, held.sum() ** 2 / (squares or 1))
        return replace(with_prior(plain, documents, documents, 1 / 2), effective_documents=holders)

    def _true_values(self, field: Field, errors: Array, listed: _Listed) -> tuple[Array, float]:
        """Estimate the true values in each listed document, and per unit of size in the rest."""
        answered, weight, size, rest_size = listed
        seen = errors[:, 0] + errors[:, 1]

        def held(side: int, chosen: Array, more_size: float = 0) -> float:
            correct = self.sides[side].correct_in(field, (weight * chosen) @ size + more_size)
            return float(correct + (weight * chosen) @ seen[side])

        totals = [held(side, answered[side], rest_size) for side in (0, 1)]
        alone = [held(side, ~answered[1 - side]) for side in (0, 1)]
        shared = totals[self.trusted] - alone[self.trusted]
        if self.sides[0].exact and self.sides[1].exact:
            # The two totals differ by just the documents that one model alone answered.
            fewer = int(answered[1].sum() < answered[0].sum())
            shared = totals[fewer] - alone[fewer]
            alone[1 - fewer] = totals[1 - fewer] - shared

        true = seen.max(axis=0).astype(float)
        room = np.maximum(size - true, 0)
        for side in (0, 1):
            only = ~answered[1 - side]
            unseen = alone[side] - weight[only] @ true[only]
            true[only] += _spread_in_whole_values(unseen, room[only], weight[only])
        both = answered[0] & answered[1]
        if weight[both] @ room[both] + rest_size < 1e-9:
            room = np.ones(len(room))
        space = weight[both] @ room[both] + rest_size
        left = shared - weight[both] @ true[both]
        per_size = left / space if space and left > 1e-9 * shared else 0
        return true + both * room * per_size, per_size


def _sum_of_squares(parts: Array, rest_root: float) -> float:
    """Add up the documents' squares. The last part is the rest's, which many documents share."""
    return float(parts[:-1] @ parts[:-1] + (parts[-1] * rest_root) ** 2)


def _spread_in_whole_values(amount: float, room: Array, weight: Array) -> Array:
    """Spread a weighted total in about whole values, since thin shares would hide its variance."""
    if amount < 1e-9 or not len(room):
        return np.zeros(len(room))
    room = room if room.any() else np.ones(len(room))
    whole = np.diff(np.rint(np.cumsum(room * amount / (weight @ room))), prepend=0)
    shares = whole if whole.any() else room
    return np.asarray(shares * amount / (weight @ shares))


def _split_fields(sample: Sample) -> dict[Field, Difference]:
    rows, slicing = sample.rows, _least_balanced(sample)
    values = pa.array(slicing.values, pa.string())
    in_slicing = (pc.field("slice_name") == slicing.name) & pc.field("slice_value").isin(values)
    sums = rows.inventory.store.rows(FIELDS, sample.days, _SPLIT_COLUMNS, in_slicing)
    if not len(sums):
        return {}
    value = pc.index_in(sums["slice_value"], values).to_numpy()
    cell = day_positions(sums, rows.days) * len(values) + value
    field, names = group_rows(sums, FIELD_KEYS)
    stored = field_f1(sums)

    def f1(arm: Arm, *models: int) -> Ratio:
        factor = np.zeros(len(sums))
        for model in models:
            of_model = equals(sums, "model_version", rows.models[model])
            factor[of_model] = _factors(sample, arm, model, slicing)[cell[of_model]]
        sides = (part * factor for part in (stored.numerator, stored.denominator))
        moments = (part * factor**2 for part in (stored.nn, stored.nd, stored.dd))
        return Ratio(*(total(field, part, len(names)) for part in (*sides, *moments)))

    before, after = f1(sample.arms[0], BASELINE), f1(sample.arms[1], CANDIDATE, NO_MODEL)
    old, new, error = before.value, after.value, np.sqrt(before.variance + after.variance)
    sizes = np.nan_to_num([before.effective_documents, after.effective_documents]).T.tolist()
    differences = {}
    for n, (name, size) in enumerate(zip(names.to_pylist(), sizes, strict=True)):
        if max(size):
            plain = Difference(float(old[n]), float(new[n]), float(error[n]), min(size))
            differences[Field(name["section"], name["field"])] = with_prior(
                plain, size[0], size[1], 1
            )
    return differences


def _least_balanced(sample: Sample) -> Slicing:
    """Return the slicing in which the arms differ most. The sums can be reweighted by only one."""

    def shares(arm: Arm, slicing: Slicing) -> Array:
        value, weight = slicing.value[arm.columns["slices"]], arm.columns["sample_weight"]
        return np.bincount(value, weight / (weight.sum() or 1), len(slicing.values))

    def imbalance(slicing: Slicing) -> float:
        before, after = (shares(arm, slicing) for arm in sample.arms)
        return float(np.abs(before - after).sum())

    days = [sample.rows.inventory.days[day] for day in sample.rows.days]
    usable = [s for s in sample.rows.slicings if all(s.name in day.slice_names for day in days)]
    whole = Slicing(ALL, [ALL], np.zeros(len(sample.rows.slices), np.int32))
    return max(usable, key=imbalance, default=whole)


def _factors(sample: Sample, arm: Arm, model: int, slicing: Slicing) -> Array:
    """Return for each day and slice the model's weight in the arm ÷ its stored weight."""
    rows, width = sample.rows, len(slicing.values)

    def by_cell(columns: Columns, weight: Array) -> Array:
        cell = columns["day"] * width + slicing.value[columns["slices"]]
        return np.bincount(cell, weight * (columns["model"] == model), len(rows.days) * width)

    return share(by_cell(arm.columns, arm.weight), by_cell(rows.columns, rows["sample_weight"]))
