"""The sums over documents: each rate's numerator and denominator, and the automation curve."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array
from ..schema.declaration import SumKind
from ..schema.metrics import OUTCOME_COUNTS, RATES, Documents
from ..schema.sums import COPY_SUMS, DOCUMENT_SUMS, ROUTE_SUMS, THRESHOLD_SUMS
from ..schema.tables import NO_PREDICTION
from ..stats.group_by import total_by_pair
from . import bins
from .copies import copy_terms
from .curves import count_terms, highest_threshold, threshold_terms
from .groups import Grouping


def document_sums(units: Array, slicings: Sequence[Grouping]) -> Iterator[tuple[SumKind, pa.Table]]:
    unreviewed = np.where(units["auto_processed"] < 0, units["automated"], units["auto_processed"])
    for groups in slicings:
        route = (2 * groups.index + unreviewed).astype(np.min_scalar_type(2 * len(groups)))
        order = np.argsort(route, kind="stable")  # NumPy sorts narrow integers by radix
        documents = {name: units[name][order] for name in units.dtype.names or ()}
        group, starts = groups.index[order], segments.equal_starts(route[order])
        sums = {name: np.add.reduceat(terms, starts) for name, terms in _document_terms(documents)}
        keys = {"unreviewed": unreviewed[order[starts]] == 1}
        yield ROUTE_SUMS, groups.rows(ROUTE_SUMS, group[starts], sums | keys)

        starts = segments.equal_starts(group[starts])
        sums = {name: np.add.reduceat(values, starts) for name, values in sums.items()}
        yield DOCUMENT_SUMS, groups.rows(DOCUMENT_SUMS, np.arange(len(groups)), sums)

        if not (answered := documents["status"] != NO_PREDICTION).all():
            group, documents = group[answered], {n: c[answered] for n, c in documents.items()}
        position = bins.bin_of(bins.THRESHOLD_BINS, highest_threshold(documents))
        group, position, sums = total_by_pair(group, position, threshold_terms(documents))
        sums["bin"] = bins.THRESHOLD_BINS[position]
        yield THRESHOLD_SUMS, groups.rows(THRESHOLD_SUMS, group, sums)


def copy_sums(units: Array, whole: Grouping) -> pa.Table:
    answered = units["status"] != NO_PREDICTION
    position, terms = copy_terms(units)
    terms = {name: values[answered] for name, values in terms.items()}
    group, position, sums = total_by_pair(whole.index[answered], position[answered], terms)
    return whole.rows(COPY_SUMS, group, sums | {"bin": bins.THRESHOLD_BINS[position]})


def _document_terms(documents: Documents) -> Iterator[tuple[str, Array]]:
    yield from count_terms(documents).items()
    yield "no_prediction", documents["status"] == NO_PREDICTION
    yield "automated", documents["automated"]
    yield "automated_excess", np.zeros(len(documents["automated"]))
    yield "routed", documents["auto_processed"] >= 0
    for name in OUTCOME_COUNTS:
        yield name, documents["sample_weight"] * documents[name]
    yield "anls_numerator", documents["sample_weight"] * documents["anls_sum"]
    for rate in RATES:
        yield from rate.sums(documents).items()
