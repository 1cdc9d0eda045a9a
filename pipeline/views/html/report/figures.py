"""Rates over several days or models, from the sums that stand beside them in `quality`."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.batch import Array
from docscore.transforms.core.fields import ALL, NONE
from docscore.transforms.schema.sum_kind import GROUP_KEYS
from docscore.transforms.schema.sums import rate_columns
from docscore.transforms.stats.group_by import equals, group_rows, numbers, total
from docscore.transforms.stats.ratio import Ratio, divide

from .stored import Row

SLICE_KEYS = ("slice_name", "slice_value")
THIN = 30  # labels
_SMALLEST_MARKED_CHANGE = 0.002


class Measure(NamedTuple):
    name: str
    title: str
    percent: bool = True
    higher_is_better: bool = True


Q = Measure("q", "Q", percent=False)
F1 = Measure("f1", "F1", percent=False)
AUTOMATED = Measure("automation_rate", "Automated")
SILENT_ERRORS = Measure("silent_error_rate", "Silent errors", higher_is_better=False)
ESTIMATED_Q = Measure("estimated_q", "Estimated Q", percent=False)
UNREVIEWED = Measure("actual_automation_rate", "Went unreviewed")
UNREVIEWED_ERRORS = Measure("actual_silent_error_rate", "Errors in those", higher_is_better=False)

_RATES = (Q.name, F1.name, SILENT_ERRORS.name, UNREVIEWED_ERRORS.name)
_SUMS = (
    *("documents", "labeled", "no_prediction", "automated", "routed", "auto_processed"),
    *(column.name for name in _RATES for column in rate_columns(name)),
)
ENDS = ("", "_low", "_high")
_ESTIMATES = [f"estimated_{measure.name}{end}" for measure in (Q, SILENT_ERRORS) for end in ENDS]
QUALITY_COLUMNS = (
    *GROUP_KEYS,
    *_SUMS,
    *_ESTIMATES,
    *("threshold", "window_recommended_threshold", "labels_representative", "settings_hash"),
)


class Change(NamedTuple):
    amount: float
    clear: bool  # the two intervals do not overlap, and the amount is not trifling


def live(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.invert(rows["shadow"]))


def whole(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.equal(rows["slice_name"], ALL))


def on_days(rows: pa.Table, days: Collection[date]) -> pa.Table:
    return rows.filter(np.isin(numbers(rows, "day"), [day.toordinal() for day in days]))


def pool(quality: pa.Table, keys: Sequence[str]) -> pa.Table:
    """A row for each value of the keys, with every measure and its interval."""
    group, distinct = group_rows(quality, keys)

    def added(values: Array) -> Array:
        return total(group, values, len(distinct))

    sums = pa.table({name: added(numbers(quality, name)) for name in _SUMS})
    columns = {name: numbers(sums, name) for name in ("documents", "labeled", "no_prediction")}
    for name in _RATES:
        columns |= Ratio.of(sums, name).columns(name)
    automated, routed = numbers(sums, "automated"), numbers(sums, "routed")
    columns |= Ratio.of_counts(automated, columns["documents"]).columns(AUTOMATED.name)
    known = np.where(routed > 0, routed + columns["no_prediction"], 0)
    columns |= Ratio.of_counts(numbers(sums, "auto_processed"), known).columns(UNREVIEWED.name)

    answered = ~equals(quality, "model_version", NONE)
    for name in _ESTIMATES:
        weight = answered * numbers(quality, "documents" if "_q" in name else "automated")
        # One model without an estimate leaves the pool without one.
        terms = np.where(weight > 0, weight * numbers(quality, name), 0)
        columns[name] = divide(added(terms), added(weight))
    unfair = pc.invert(quality["labels_representative"].fill_null(True))
    columns["reviewed_only"] = added(unfair.to_numpy()) > 0
    return with_columns(distinct, columns)


def with_columns(table: pa.Table, columns: dict[str, Array]) -> pa.Table:
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, from_pandas=True))
    return table


def by_key(table: pa.Table, keys: Sequence[str]) -> dict[tuple[str, ...], Row]:
    return {tuple(row[key] for key in keys): row for row in table.to_pylist()}


def change(measure: Measure, now: Row | None, before: Row | None) -> Change | None:
    if not now or not before or now[measure.name] is None or before[measure.name] is None:
        return None
    value, low, high = (now[measure.name + end] for end in ENDS)
    old, old_low, old_high = (before[measure.name + end] for end in ENDS)
    apart = high < old_low or low > old_high
    return Change(value - old, apart and abs(value - old) >= _SMALLEST_MARKED_CHANGE)


def rounded(values: Array, digits: int = 6) -> list[float | None]:
    """For JSON, which has no NaN."""
    return list(pa.array(values.round(digits), from_pandas=True).to_pylist())
