"""Correcting a day whose weighted labels have not all arrived.

Weights assume that every label is in, but an audit takes longer than a review. How many documents
were reviewed and how many were not is known, so each kind's weights are scaled to its count.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema.declaration import GROUP_KEYS, MODEL_KEYS
from ..schema.sums import (
    CLUSTERED_RATES,
    DOCUMENT_SUMS,
    LATE_SUMS,
    ROUTE_SUMS,
    THRESHOLD_SUMS,
    WEIGHTED_MEASURES,
)
from ..stats.group_by import find_rows, numbers, total, with_columns
from ..stats.ratio import Ratio, divide, share
from ..store.sums import Sums
from .curves import curves_of, kl_term, representative

NEARLY_ALL = 0.9  # of the labels that are due, or of the other route's share of them
CLEAR = 4.5  # −log of a bound on the chance that a complete sample falls so short
AUDIT_WEIGHT = 1.5  # times that of a reviewed label; below it, the labels are not weighted
FEWEST_LABELS = 5  # on each route, to stand for all its documents

_SQUARED = ("_squared", "_nn", "_nd", "_dd")


def with_late_labels(sums: Sums) -> Sums:
    """Return one day's sums with LATE_SUMS, for the models whose labels are still arriving."""
    whole = sums.only(DOCUMENT_SUMS, ROUTE_SUMS, THRESHOLD_SUMS).without_slices()
    late, factors = _factors(whole)
    if not late.any():
        return sums
    groups, routes = sums[DOCUMENT_SUMS], sums[ROUTE_SUMS]
    model = find_rows(groups, whole[DOCUMENT_SUMS], MODEL_KEYS)
    group = find_rows(routes, groups, GROUP_KEYS)
    # Slices take the factors of the whole, so that they still add up to it.
    factor = np.nan_to_num(factors, nan=1)[model[group], _route(routes)]
    plain, scaled = {}, {}
    for name in (column.name for column in WEIGHTED_MEASURES):
        power = 2 if name.endswith(_SQUARED) else 1
        plain[name] = total(group, numbers(routes, name), len(groups))
        scaled[name] = total(group, numbers(routes, name) * factor**power, len(groups))
    changes = {name: scaled[name] - plain[name] for name in plain}
    for name in (rate.name for rate in CLUSTERED_RATES):
        stored, before, after = (Ratio.of(each, name) for each in (groups, plain, scaled))
        changes[f"{name}_nn"] += _more_for_clusters(stored, before, after)
    changes["late_days"] = np.ones(len(groups), np.int64)
    changes["uncorrected_days"] = np.isnan(factors[model, 0]).astype(np.int64)
    rows = with_columns(groups, changes).select(LATE_SUMS.schema.names).filter(late[model])
    return Sums({**sums.tables, LATE_SUMS: rows})


def late_changes(sums: Sums) -> dict[str, Array]:
    """Return the measures of LATE_SUMS for each row of DOCUMENT_SUMS."""
    groups, rows = sums[DOCUMENT_SUMS], sums[LATE_SUMS]
    group = find_rows(rows, groups, GROUP_KEYS)
    return {n: total(group, numbers(rows, n), len(groups)) for n in LATE_SUMS.measure_names}


def corrected(groups: pa.Table, changes: Mapping[str, Array]) -> pa.Table:
    """Add what `late_changes` gave to the weighted sums of those rows."""
    names = (column.name for column in WEIGHTED_MEASURES)
    return with_columns(groups, {n: np.maximum(numbers(groups, n) + changes[n], 0) for n in names})


def _route(rows: pa.Table) -> Array:
    return numbers(rows, "unreviewed").astype(np.int64)


def _factors(whole: Sums) -> tuple[Array, Array]:
    """Return whether each model's labels are late, and its two factors; NaN with too few labels."""
    models, routes, curve = whole[DOCUMENT_SUMS], whole[ROUTE_SUMS], whole[THRESHOLD_SUMS]
    cell = 2 * find_rows(routes, models, MODEL_KEYS) + _route(routes)
    documents, labels, weight, squares = (
        total(cell, numbers(routes, name), 2 * len(models)).reshape(-1, 2)
        for name in ("documents", "labeled", "weight", "weight_squared")
    )
    arrived, typical = share(weight, documents), divide(squares, weight, empty=1)
    # A label of weight w adds w·(w − 1) to the variance of the total.
    evidence = (kl_term(weight, documents) + documents - weight) / np.maximum(typical - 1, 0.1)
    short = (arrived < NEARLY_ALL) & (evidence >= CLEAR)
    uneven = (arrived.min(1) < NEARLY_ALL * arrived.max(1)) & documents.all(1)
    weighted = typical[:, 1] >= AUDIT_WEIGHT * typical[:, 0]
    # Before the first audit label, only the reviews can show that labels are on their way. Labels
    # that are already known to be unrepresentative keep that graver mark.
    fair = representative(curves_of(curve, find_rows(curve, models, MODEL_KEYS), len(models))) == 1
    awaited = (labels[:, 1] == 0) & short[:, 0] & fair
    late = uneven & ((weighted & short.any(1)) | awaited)
    enough = labels.min(1, keepdims=True) >= FEWEST_LABELS
    return late, np.where(enough, divide(documents, weight), np.nan)


def _more_for_clusters(widened: Ratio, plain: Ratio, scaled: Ratio) -> Array:
    """Return what to add to `nn`, so that clusters widen the variance by the same factor."""
    before, after = (r.squared_residuals(np.nan_to_num(r.value)) for r in (plain, scaled))
    excess = np.maximum(widened.nn - plain.nn, 0)
    return np.asarray(excess * (divide(after, before, empty=1) - 1))
