"""Each field's F1 for two models on the same documents.

`errors` gives every error by document and field, and `fields` each day's totals. No table says
which document a correct value was in, so those are spread over the documents by their size. That
touches the interval only, unless the totals cover other documents than the compared ones.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array, filled
from docscore.transforms.core.fields import ALL, SECTIONS, Field
from docscore.transforms.schema.documents import ERRORS
from docscore.transforms.schema.metrics import ERROR_COUNTS, F1, OUTCOME_COUNTS, true_values
from docscore.transforms.schema.summaries import FIELDS
from docscore.transforms.stats.group_by import distinct_codes, equals, group_rows, numbers
from docscore.transforms.stats.paired import Difference
from docscore.transforms.stats.ratio import Terms, effective
from docscore.transforms.store.tables import Store

from .checks import with_prior
from .sample import Columns, Sample, day_positions

_ERROR_COLUMNS = ("document_id", "model_version", "shadow", "section", "field", "outcome")
_TOTAL_COLUMNS = ("model_version", "slice_name", "section", "field", "correct")


def paired_fields(store: Store, sample: Sample) -> tuple[dict[Field, Difference], bool]:
    """The differences, and whether the figures themselves are exact."""
    sides = [_Side(store, sample, side) for side in (0, 1)]
    tally = _Tally(sample, sides)
    errors = dict(_errors(store, sample))
    fields = sorted({*sides[0].correct, *sides[1].correct, *errors})
    none = np.zeros(0, np.int64)
    return {f: tally.compare(f, *errors.get(f, (none, none))) for f in fields}, tally.exact


def _sizes(columns: Columns) -> dict[str, Array]:
    """About how many values of one field of each section a document can hold."""
    sizes = np.ones(len(columns["day"]), np.int32), columns["true_line_items"], true_values(columns)
    return dict(zip(SECTIONS, sizes, strict=True))


class _Side:
    """One model's totals over all its labelled rows of the compared days."""

    def __init__(self, store: Store, sample: Sample, side: int) -> None:
        rows, arm = sample.rows, sample.arms[side]
        used = np.bincount(arm.columns["day"][arm.answered], minlength=len(rows.days)) > 0
        stored = rows["sample_weight"] * ((rows["model"] == side) & used[rows["day"]])
        compared = arm.weight * arm.answered
        self.size = {name: float(stored @ size) for name, size in _sizes(rows.columns).items()}
        self.exact = np.count_nonzero(stored) == np.count_nonzero(compared) and np.array_equal(
            compared, arm.columns["sample_weight"] * arm.answered
        )
        self.coverage = compared.sum() / (stored.sum() or 1)
        self.correct: dict[Field, float] = {}
        days = [rows.days[day] for day in np.flatnonzero(used)]
        whole = (pc.field("model_version") == rows.models[side]) & (pc.field("slice_name") == ALL)
        for row in store.rows(FIELDS, days, _TOTAL_COLUMNS, whole).to_pylist():
            field = Field(row["section"], row["field"])
            self.correct[field] = self.correct.get(field, 0) + row["correct"]

    def correct_in(self, field: Field, size: float) -> float:
        """The weighted correct values in documents of this weighted size."""
        whole = self.size[field.section]
        return self.correct.get(field, 0) * size / whole if whole else 0


def _errors(store: Store, sample: Sample) -> Iterator[tuple[Field, tuple[Array, Array]]]:
    """For each field, its errors' places in the arms, and their kinds: 3 × side + outcome."""
    rows, errors = sample.rows, store.rows(ERRORS, sample.days, _ERROR_COLUMNS)
    if not len(errors):
        return
    place_of = np.full(len(rows.ids) + 1, -1)
    place_of[sample.arms[0].columns["document"]] = np.arange(len(sample.arms[0].weight))
    place = place_of[filled(pc.index_in(errors["document_id"], rows.ids), -1)]
    day, shadow = day_positions(errors, rows.days), numbers(errors, "shadow")
    kind = np.full(len(errors), -1, np.int8)
    for side, arm in enumerate(sample.arms):
        own = equals(errors, "model_version", rows.models[side]) & (place >= 0)
        own &= (arm.answered & (arm.weight > 0))[place]
        own &= (arm.columns["day"][place] == day) & (arm.columns["shadow"][place] == shadow)
        kind[own] = 3 * side
    outcome = equals(errors, "outcome", "missing") + 2 * equals(errors, "outcome", "spurious")
    field, names = group_rows(errors, ["section", "field"])
    field = np.where(kind < 0, len(names), field).astype(np.min_scalar_type(len(names)))
    groups = np.split(field.argsort(kind="stable"), np.bincount(field, None, len(names)).cumsum())
    for name, its in zip(names.to_pylist(), groups, strict=False):
        if len(its):
            yield Field(name["section"], name["field"]), (place[its], kind[its] + outcome[its])


@dataclass(frozen=True)
class _Rest:
    """The documents in which both models got a field right, or that do not have it."""

    size: float  # Σ weight × size
    squares: float


class _Tally:
    def __init__(self, sample: Sample, sides: list[_Side]) -> None:
        self.sides, self.weight = sides, sample.arms[0].weight
        self.answered = [arm.answered for arm in sample.arms]
        self.unanswered = np.flatnonzero(~(self.answered[0] & self.answered[1]) & (self.weight > 0))
        self.sizes = _sizes(sample.arms[0].columns)
        self.whole = {
            section: _Rest(float(self.weight @ size), float(np.square(self.weight * size).sum()))
            for section, size in self.sizes.items()
        }
        self.documents = effective(self.weight)
        # The model whose totals come closest to the compared documents says what those hold.
        self.trusted = max((0, 1), key=lambda s: (sides[s].exact, sides[s].coverage))
        missed = [not answered[self.unanswered].all() for answered in self.answered]
        self.exact = sides[self.trusted].exact and (
            not any(missed) or (sides[1 - self.trusted].exact and not all(missed))
        )

    def compare(self, field: Field, places: Array, kinds: Array) -> Difference:
        index, listed = distinct_codes(np.concatenate([places, self.unanswered]), len(self.weight))
        counts = np.bincount(kinds * len(listed) + index[: len(places)], None, 6 * len(listed))
        errors = counts.reshape(2, len(ERROR_COUNTS), len(listed))
        weight, size = self.weight[listed], self.sizes[field.section][listed]
        answered = [own[listed] for own in self.answered]
        whole = self.whole[field.section]
        rest = _Rest(whole.size - weight @ size, whole.squares - np.square(weight * size).sum())
        true, per_size = self._true_values(field, errors, answered, weight, size, rest)

        # The rest joins as one last document, for the figures. Its variance is added apart.
        weight, terms = np.append(weight, 1), []
        for (wrong, missing, spurious), own in zip(errors, answered, strict=True):
            missing = np.where(own, missing, true)
            outcomes = true - wrong - missing, wrong, missing, spurious
            parts = F1.terms(dict(zip(OUTCOME_COUNTS, outcomes, strict=True)))
            terms.append(Terms(*(np.append(part, 2 * per_size * rest.size) for part in parts)))
        f1 = [side.value(weight) for side in terms]
        before, after = (side.influence(weight) for side in terms)
        pull = after - before
        pull[-1] *= math.sqrt(max(rest.squares, 0)) / rest.size if rest.size > 1e-9 else 0
        values = max(weight @ own.denominator for own in terms) / 2
        documents = self.documents * min(1, values / self.weight.sum())
        plain = Difference(f1[0], f1[1], math.sqrt(pull @ pull), documents)
        return with_prior(plain, documents, documents, 1 / 2)

    def _true_values(
        self,
        field: Field,
        errors: Array,
        answered: list[Array],
        weight: Array,
        size: Array,
        rest: _Rest,
    ) -> tuple[Array, float]:
        """The field's true values in each listed document, and for a unit of size in the rest."""
        seen = errors[:, 0] + errors[:, 1]

        def held(side: int, chosen: Array, more_size: float = 0) -> float:
            correct = self.sides[side].correct_in(field, (weight * chosen) @ size + more_size)
            return float(correct + (weight * chosen) @ seen[side])

        totals = [held(side, answered[side], rest.size) for side in (0, 1)]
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
            own = ~answered[1 - side]
            true[own] += _spread_in_whole_values(
                alone[side] - weight[own] @ true[own], room[own], weight[own]
            )
        both = answered[0] & answered[1]
        if weight[both] @ room[both] + rest.size < 1e-9:
            room = np.ones(len(room))
        space = weight[both] @ room[both] + rest.size
        left = shared - weight[both] @ true[both]
        per_size = left / space if space and left > 1e-9 * shared else 0
        return true + both * room * per_size, per_size


def _spread_in_whole_values(total: float, room: Array, weight: Array) -> Array:
    """Spread a weighted total in about whole values, since thin shares would hide its variance."""
    if total < 1e-9 or not len(room):
        return np.zeros(len(room))
    room = room if room.any() else np.ones(len(room))
    whole = np.diff(np.rint(np.cumsum(room * total / (weight @ room))), prepend=0)
    shares = whole if whole.any() else room
    return np.asarray(shares * total / (weight @ shares))
