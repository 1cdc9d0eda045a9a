"""Rates over several days or models, from the sums that stand beside them in `quality`."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.rates import (
    DOCUMENT_COUNTS,
    flawed_figures,
    rate_figures,
    unless_copied,
)
from docscore.transforms.core.arrays import Array, flags
from docscore.transforms.core.fields import ALL, NONE, Model, Row
from docscore.transforms.schema import metrics
from docscore.transforms.schema.declaration import GROUP_KEYS
from docscore.transforms.schema.metrics import Metric, Q
from docscore.transforms.schema.sums import rate_columns
from docscore.transforms.stats.group_by import equals, group_rows, numbers, total, with_columns
from docscore.transforms.stats.ratio import divide

THIN = 30  # labels
_SMALLEST_MARKED_CHANGE = 0.002

_RATES = (Q, metrics.F1, metrics.PERFECT_RATE, *metrics.SILENT_RATES)
_SUMS = (*DOCUMENT_COUNTS, *(column.name for rate in _RATES for column in rate_columns(rate)))
ENDS = ("", "_low", "_high")
_ESTIMATES = [
    f"estimated_{metric.name}{end}" for metric in (Q, metrics.SILENT_ERROR_RATE) for end in ENDS
]
QUALITY_COLUMNS = (
    *GROUP_KEYS,
    *_SUMS,
    *_ESTIMATES,
    *("threshold", "window_recommended_threshold", "labels_representative", "settings_hash"),
    *("labels_copied", "provisional", "reweighted"),
)


class Change(NamedTuple):
    amount: float
    clear: bool  # the two intervals do not overlap, and the amount is large enough to matter


def live(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.invert(rows["shadow"]))


def of_model(rows: pa.Table, model: Model | None) -> pa.Table:
    """Return one model's rows, or with None those of all live models."""
    if model is None:
        return live(rows)
    same = equals(rows, "model_version", model.version) & (numbers(rows, "shadow") == model.shadow)
    return rows.filter(same)


def whole(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.equal(rows["slice_name"], ALL))


def on_days(rows: pa.Table, days: Collection[date]) -> pa.Table:
    return rows.filter(np.isin(numbers(rows, "day"), [day.toordinal() for day in days]))


def pool(quality: pa.Table, keys: Sequence[str]) -> pa.Table:
    """Add up the rows that share their keys, and work out every metric with its interval."""
    group, distinct = group_rows(quality, keys)

    def added(values: Array) -> Array:
        return total(group, values, len(distinct))

    sums = pa.table({name: added(numbers(quality, name)) for name in _SUMS})
    columns = rate_figures(sums, _RATES) | {name: numbers(sums, name) for name in DOCUMENT_COUNTS}

    answered = ~equals(quality, "model_version", NONE)
    for name in _ESTIMATES:
        weight = answered * numbers(quality, "documents" if "_q" in name else "automated")
        # One model without an estimate leaves the pool without one.
        terms = np.where(weight > 0, weight * numbers(quality, name), 0)
        columns[name] = divide(added(terms), added(weight))
    biased = pc.invert(quality["labels_representative"].fill_null(True))
    provisional = flags(quality["provisional"])
    columns["reviewed_only"] = added(biased.to_numpy() & ~provisional) > 0
    columns["provisional"] = added(provisional) > 0
    columns["uncorrected"] = added(provisional & ~flags(quality["reweighted"])) > 0
    columns["labels_copied"] = added(flags(quality["labels_copied"])) > 0
    columns |= flawed_figures(columns) | unless_copied(columns, columns["labels_copied"])
    return with_columns(distinct, columns)


def by_key(table: pa.Table, keys: Sequence[str]) -> dict[tuple[str, ...], Row]:
    return {tuple(row[key] for key in keys): row for row in table.to_pylist()}


def change(metric: Metric, now: Row, before: Row | None) -> Change | None:
    if not before or now[metric.name] is None or before[metric.name] is None:
        return None
    value, low, high = (now[metric.name + end] for end in ENDS)
    old, old_low, old_high = (before[metric.name + end] for end in ENDS)
    apart = high < old_low or low > old_high
    return Change(value - old, apart and abs(value - old) >= _SMALLEST_MARKED_CHANGE)


def rounded(values: Array, digits: int = 6) -> list[float | None]:
    """Round the values for JSON, with None in place of NaN."""
    return list(pa.array(values.round(digits), from_pandas=True).to_pylist())
