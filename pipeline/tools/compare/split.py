"""The two arms of a traffic split, weighted to the same mix of days and slices."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.rates import field_f1
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.days import span
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import ALL, NONE, Field
from docscore.transforms.core.text import counted
from docscore.transforms.schema.summaries import FIELDS
from docscore.transforms.stats.group_by import equals, group_rows, total
from docscore.transforms.stats.paired import Difference
from docscore.transforms.stats.ratio import Ratio, divide

from .checks import with_prior
from .inventory import Inventory
from .sample import (
    BASELINE,
    CANDIDATE,
    LEAST_OVERLAP,
    NO_MODEL,
    Arm,
    Rows,
    Sample,
    Slicing,
    as_rows,
    day_positions,
    has_label_bias,
    read_documents,
    slicings,
)

_MOST_ROUNDS = 50
_CLOSE_ENOUGH = 1e-6

_COLUMNS = (
    *("model_version", "slice_name", "slice_value", "section", "field"),
    *("correct", "wrong", "missing", "spurious", "f1_nn", "f1_nd", "f1_dd"),
)


def split_sample(inventory: Inventory, baseline: str, candidate: str) -> Sample:
    days = inventory.days_of(baseline, candidate)
    if not days:
        raise UsageError(
            f"{baseline!r} ({span(inventory.days_of(baseline))}) and {candidate!r} "
            f"({span(inventory.days_of(candidate))}) share no day, so a change of model cannot be "
            "told from a change in the documents. Run them side by side."
        )
    rows = as_rows(read_documents(inventory.store, days), days, baseline, candidate)
    best = [rows.best_of_each_document(rows.of_model(m)) for m in (BASELINE, CANDIDATE, NO_MODEL)]
    *everything, lost = (row[row >= 0] for row in best)
    strata = [rows["day"], *(s.value[rows["slices"]] + 1 for s in slicings(inventory, rows))]

    chosen = _common_ground(rows, everything, strata)
    notes = _check_common_ground(rows, everything, chosen)
    labels = [rows["sample_weight"][own] for own in chosen]
    weights = _standardise(labels, chosen, strata)
    # With no unlabelled documents, the weights alone say what the traffic was.
    counts = [own if own.all() else np.ones(len(own)) for own in labels]
    volumes = _standardise(counts, chosen, strata)
    biased = [has_label_bias(rows, own, rows["sample_weight"][own]) for own in chosen]

    if shared := ((best[BASELINE] >= 0) & (best[CANDIDATE] >= 0)).sum():
        notes.append(
            f"Both models answered {counted(shared, 'document')}. Without --unpaired those are "
            "compared one by one, which is more exact."
        )
    if blame := _candidates_blame(inventory, days, baseline, candidate):
        notes.append(
            f"No model answered {counted(len(lost))}, and a split does not say whose they were. "
            f"{blame:.0%} of them count against the candidate: all that the baseline's earlier "
            "days do not explain. To charge a crash to its model, write an empty prediction for it."
        )
        charged = blame * rows["sample_weight"][lost]
        chosen[CANDIDATE] = np.concatenate([chosen[CANDIDATE], lost])
        weights[CANDIDATE] = np.concatenate([weights[CANDIDATE], charged])
        volume = charged if labels[CANDIDATE].all() else np.full(len(lost), blame)
        volumes[CANDIDATE] = np.concatenate([volumes[CANDIDATE], volume])
    elif len(lost):
        notes.append(
            f"Left out: {counted(len(lost))} that no model answered, which is no more than before "
            "the split."
        )
    first, second = (
        Arm(rows.take(own), rows["model"][own] != NO_MODEL, weight, volume)
        for own, weight, volume in zip(chosen, weights, volumes, strict=True)
    )
    return Sample(rows, (first, second), False, (biased[0], biased[1]), tuple(notes))


def _common_ground(rows: Rows, arms: list[Array], strata: Sequence[Array]) -> list[Array]:
    """Each arm's rows from the days and slices in which both arms have a label."""
    while True:
        before = sum(map(len, arms))
        for stratum in strata:
            labeled = [
                np.bincount(stratum[own], rows["sample_weight"][own], stratum.max() + 1) > 0
                for own in arms
            ]
            arms = [own[(labeled[0] & labeled[1])[stratum[own]]] for own in arms]
        if sum(map(len, arms)) == before:
            return arms


def _check_common_ground(rows: Rows, everything: list[Array], chosen: list[Array]) -> list[str]:
    had, kept = (
        np.array([np.count_nonzero(rows["sample_weight"][own]) for own in arms])
        for arms in (everything, chosen)
    )
    if had.all() and kept[CANDIDATE] < LEAST_OVERLAP * had[CANDIDATE]:
        raise UsageError(
            f"Only {kept[CANDIDATE]:,} of the candidate's {counted(had[CANDIDATE])} come from days "
            "and slices in which the baseline has labels too. Send each model a share of every "
            "slice, or score with coarser `slices`."
        )
    if (had == kept).all():
        return []
    return [
        f"Left out: {counted(had[BASELINE] - kept[BASELINE])} of the baseline and "
        f"{had[CANDIDATE] - kept[CANDIDATE]:,} of the candidate, from days or slices in which the "
        "other has no label. The verdict says nothing about those."
    ]


def _standardise(weights: list[Array], arms: list[Array], strata: Sequence[Array]) -> list[Array]:
    """Rake each arm's weights to the pooled share of every day and slice, keeping their sum."""
    if not all(len(own) for own in arms):
        return weights
    targets = [
        np.bincount(stratum[np.concatenate(arms)], np.concatenate(weights)) for stratum in strata
    ]
    raked = []
    for own, weight in zip(arms, weights, strict=True):
        scale, indices = weight.sum() / targets[0].sum(), [stratum[own] for stratum in strata]
        for _ in range(_MOST_ROUNDS):
            gap = 0.0
            for index, target in zip(indices, targets, strict=True):
                factor = scale * target[index] / np.bincount(index, weight)[index]
                weight, gap = weight * factor, max(gap, np.abs(factor - 1).max())
            if gap < _CLOSE_ENOUGH:
                break
        raked.append(weight)
    return raked


def _candidates_blame(
    inventory: Inventory, days: list[date], baseline: str, candidate: str
) -> float:
    """The share of unanswered labels beyond the baseline's rate before the split."""

    def weight(period: list[date], *models: str) -> float:
        return sum(inventory.days[day].weight.get(model, 0) for day in period for model in models)

    lost = weight(days, NONE)
    if not lost:
        return 0
    earlier = [day for day in inventory.days_of(baseline) if day < days[0]]
    usual = weight(earlier, NONE) / (weight(earlier, baseline) or np.inf)
    return max(0, 1 - usual * weight(days, baseline, candidate) / lost)


def split_fields(inventory: Inventory, sample: Sample) -> dict[Field, Difference]:
    rows = sample.rows
    slicing = _most_telling(inventory, sample)
    values = pa.array(slicing.values, pa.string())

    in_slicing = (pc.field("slice_name") == slicing.name) & pc.field("slice_value").isin(values)
    sums = inventory.store.rows(FIELDS, sample.days, _COLUMNS, in_slicing)
    if not len(sums):
        return {}
    cell = (
        day_positions(sums, rows.days) * len(values)
        + pc.index_in(sums["slice_value"], values).to_numpy()
    )
    field, names = group_rows(sums, ["section", "field"])
    stored = field_f1(sums)

    def f1(arm: Arm, *models: int) -> Ratio:
        factor = np.zeros(len(sums))
        for model in models:
            own = equals(sums, "model_version", rows.models[model])
            factor[own] = _factors(sample, arm, model, slicing)[cell[own]]
        sides = (part * factor for part in (stored.numerator, stored.denominator))
        moments = (part * factor**2 for part in (stored.nn, stored.nd, stored.dd))
        return Ratio(*(total(field, part, len(names)) for part in (*sides, *moments)))

    before, after = f1(sample.arms[0], BASELINE), f1(sample.arms[1], CANDIDATE, NO_MODEL)
    figures = before.value, after.value, before.variance + after.variance
    sizes = np.nan_to_num([before.effective_documents, after.effective_documents]).T
    return {
        Field(name["section"], name["field"]): with_prior(
            Difference(float(old), float(new), math.sqrt(variance), min(size)), size[0], size[1], 1
        )
        for name, old, new, variance, size in zip(
            names.to_pylist(), *figures, sizes.tolist(), strict=True
        )
        if max(size)
    }


def _most_telling(inventory: Inventory, sample: Sample) -> Slicing:
    """The sums come by one slicing at a time: take that in which the arms differ most."""

    def imbalance(slicing: Slicing) -> float:
        before, after = (
            np.bincount(
                slicing.value[arm.columns["slices"]],
                arm.columns["sample_weight"] / (arm.columns["sample_weight"].sum() or 1),
                len(slicing.values),
            )
            for arm in sample.arms
        )
        return float(np.abs(before - after).sum())

    days = [inventory.days[day] for day in sample.rows.days]
    usable = [
        s for s in slicings(inventory, sample.rows) if all(s.name in d.slice_names for d in days)
    ]
    whole = Slicing(ALL, [ALL], np.zeros(len(sample.rows.slices), np.int32))
    return max(usable, key=imbalance, default=whole)


def _factors(sample: Sample, arm: Arm, model: int, slicing: Slicing) -> Array:
    """For each day and slice, the weight that a model's documents have in the arm ÷ as stored."""
    rows, width = sample.rows, len(slicing.values)
    now, stored = (
        np.bincount(
            columns["day"] * width + slicing.value[columns["slices"]],
            weight * (columns["model"] == model),
            len(rows.days) * width,
        )
        for columns, weight in ((arm.columns, arm.weight), (rows.columns, rows["sample_weight"]))
    )
    return np.asarray(np.nan_to_num(divide(now, stored)))
