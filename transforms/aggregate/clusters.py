"""Making the cluster the unit of a day's variances, once all its buckets are merged.

A variance is a sum of squared residuals. What that sum gains when each cluster's residuals are
added up first goes into the stored moments. Those still add up over days, so every interval, view
and test follows. Clusters never narrow an interval.
"""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema import sums as kinds
from ..schema.declaration import FIELD_KEYS, GROUP_KEYS
from ..schema.metrics import PERFECT_RATE, SILENT_ERROR_RATE
from ..stats.group_by import find_rows, group_rows, numbers, total, with_columns
from ..stats.ratio import Ratio, divide, share
from ..store.sums import Sums
from .rates import field_f1

# How alike the monitor takes a cluster's documents to be. One cluster counts for at most 1 ÷ this.
CORRELATION = 0.15


def with_clusters_as_units(sums: Sums) -> Sums:
    """Return the sums with those by cluster folded in."""
    if kinds.CLUSTER_SUMS not in sums.tables:
        return sums
    clusters, errors = sums[kinds.CLUSTER_SUMS], sums[kinds.CLUSTER_ERROR_SUMS]
    documents = sums[kinds.DOCUMENT_SUMS]
    owner = find_rows(errors, clusters, kinds.CLUSTER_SUMS.key_names)
    widened = _widened_rates(documents, clusters)
    tables = {
        **sums.tables,
        kinds.DOCUMENT_SUMS: widened,
        kinds.THRESHOLD_SUMS: _widened_curves(sums[kinds.THRESHOLD_SUMS], documents, widened),
        kinds.FIELD_SUMS: _widened_fields(sums[kinds.FIELD_SUMS], clusters, errors, owner),
        kinds.SIGNAL_SUMS: _independent_counts(sums[kinds.SIGNAL_SUMS], clusters),
        kinds.CONFIDENT_ERROR_SUMS: _independent_errors(
            sums[kinds.CONFIDENT_ERROR_SUMS], errors, numbers(clusters, "labeled")[owner]
        ),
    }
    return Sums(tables).only(*kinds.SUM_KINDS)


def _widened_rates(documents: pa.Table, clusters: pa.Table) -> pa.Table:
    group = find_rows(clusters, documents, GROUP_KEYS)

    def excess(ratio: Ratio, numerator: str, denominator: str) -> Array:
        value, parts = np.nan_to_num(ratio.value), numbers(clusters, denominator)
        squares = (numbers(clusters, numerator) - value[group] * parts) ** 2
        by_cluster = total(group, squares, len(documents))
        return np.asarray(np.maximum(by_cluster - ratio.squared_residuals(value), 0))

    automation = Ratio.of_counts(*(numbers(documents, n) for n in ("automated", "documents")))
    columns = {"automated_excess": excess(automation, "automated", "documents")}
    for name in (rate.name for rate in kinds.CLUSTERED_RATES):
        ratio = Ratio.of(documents, name)
        columns[f"{name}_nn"] = ratio.nn + excess(ratio, f"{name}_numerator", f"{name}_denominator")
    return with_columns(documents, columns)


def _widened_curves(rows: pa.Table, before: pa.Table, after: pa.Table) -> pa.Table:
    """Let the labels at every threshold count for as much less as they do for flawed documents.

    Silent errors may cluster more than all errors do, or be too few to show it.
    """
    effects = (
        divide(Ratio.of(after, rate.name).variance, Ratio.of(before, rate.name).variance, empty=1)
        for rate in (PERFECT_RATE, SILENT_ERROR_RATE)
    )
    effect = np.maximum(*effects)[find_rows(rows, before, GROUP_KEYS)]
    powers = {"judged_squared": 1, "flawed_squared": 1, "judged_cubed": 2}
    return with_columns(rows, {name: numbers(rows, name) * effect**n for name, n in powers.items()})


def _widened_fields(
    fields: pa.Table, clusters: pa.Table, errors: pa.Table, owner: Array
) -> pa.Table:
    """Only errors are known by cluster and field. A field's values are spread by weight."""
    group, groups = group_rows(clusters, GROUP_KEYS)
    weight = numbers(clusters, "weight")
    part = share(weight, total(group, weight, len(groups))[group])
    field, count = find_rows(errors, fields, (*GROUP_KEYS, *FIELD_KEYS)), numbers(errors, "errors")
    all_errors = total(field, count, len(fields))
    # Σ (errors − expected)² over all clusters, from those that have errors.
    terms = count * (count - 2 * all_errors[field] * part[owner])
    spread = total(group, part**2, len(groups))[find_rows(fields, groups, GROUP_KEYS)]
    squares = total(field, terms, len(fields)) + all_errors**2 * spread
    f1 = field_f1(fields)
    excess = np.maximum(squares - f1.squared_residuals(np.nan_to_num(f1.value)), 0)
    return with_columns(fields, {"f1_nn": f1.nn + excess})


def _worth(documents: Array) -> Array:
    """Return what one document counts for in a cluster of this size."""
    return np.asarray(1 / (1 + CORRELATION * np.maximum(documents - 1, 0)))


def _independent_counts(signals: pa.Table, clusters: pa.Table) -> pa.Table:
    group = find_rows(clusters, signals, GROUP_KEYS)
    names = {"independent_documents": "documents", "independent_labels": "labeled"}
    sizes = {name: numbers(clusters, counted) for name, counted in names.items()}
    columns = {
        name: total(group, size * _worth(size), len(signals)) for name, size in sizes.items()
    }
    return with_columns(signals, columns)


def _independent_errors(rows: pa.Table, errors: pa.Table, labeled: Array) -> pa.Table:
    row = find_rows(errors, rows, kinds.CONFIDENT_ERROR_SUMS.key_names)
    counts = numbers(errors, "independent_errors") * _worth(labeled)
    return with_columns(
        rows, {"independent_errors": total(row[row >= 0], counts[row >= 0], len(rows))}
    )
