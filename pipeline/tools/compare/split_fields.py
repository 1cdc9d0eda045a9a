"""Each field's F1 in the two arms of a traffic split, from the `fields` table's sums."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.rates import field_f1
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.fields import ALL, Field
from docscore.transforms.schema.summaries import FIELDS
from docscore.transforms.stats.group_by import equals, group_rows, total
from docscore.transforms.stats.paired import Difference
from docscore.transforms.stats.ratio import Ratio, divide

from .inventory import Inventory
from .measures import with_prior
from .rows import BASELINE, CANDIDATE, NO_MODEL, day_positions
from .sample import Arm, Sample
from .slices import Slicing, slicings

_COLUMNS = (
    *("model_version", "slice_name", "slice_value", "section", "field"),
    *("correct", "wrong", "missing", "spurious", "f1_nn", "f1_nd", "f1_dd"),
)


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
    factors: Array = np.nan_to_num(divide(now, stored))
    return factors
