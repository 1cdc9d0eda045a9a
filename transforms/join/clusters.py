"""Giving each unit the number of its cluster: the documents that share a value of `cluster_by`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags
from ..core.batch import Cells, slice_column
from ..core.errors import Doubt
from ..core.fields import Field
from ..core.hashing import hash_texts
from ..settings.models import Settings
from .match import Tally

# Values share these numbers at random. That leaves variances unbiased, bounds the sums, and keeps
# a number from standing for a value.
CLUSTERS = 4096
NO_CLUSTER = -1
FEWEST_CLUSTERS = 10  # fewer say little about how much clusters differ
_MOST_WITHOUT_VALUE = 0.1

Side = tuple[pa.RecordBatch, Cells]


def cluster_numbers(
    ids: pa.Array, labels: Side, predictions: Side, fields: Sequence[Field], settings: Settings
) -> tuple[Array, Array]:
    """Return each unit's number, and whether it has a value. Without one, its id stands in.

    A column is the prediction's first, as a slice is. A field is the label's, which is not misread.
    """
    if not settings.cluster_by:
        return np.full(len(ids), NO_CLUSTER, np.int16), np.zeros(len(ids), np.bool_)
    name = slice_column(settings.cluster_by)
    column = pc.coalesce(predictions[0][name], labels[0][name])
    hashes, has_value = hash_texts(pc.coalesce(column, ids)), flags(column.is_valid()).copy()
    is_named = np.array([*map(settings.clusters_by, fields)], np.bool_)
    for _, cells in (labels, predictions) if is_named.any() else ():
        chosen = np.flatnonzero(is_named[cells.cells["field"]])
        units = np.searchsorted(cells.first, chosen, "right") - 1
        chosen, units = chosen[~has_value[units]], units[~has_value[units]]
        hashes[units] = np.iinfo(np.uint64).max  # of several values, any order gives the same
        np.minimum.at(hashes, units, hash_texts(cells.texts.take(chosen).cast(pa.string())))
        has_value[units] = True
    return (hashes % np.uint64(CLUSTERS)).astype(np.int16), has_value


def with_clusters_counted(tally: Tally, cluster: Array, has_value: Array) -> Tally:
    some = np.flatnonzero(np.bincount(cluster[has_value]))[:FEWEST_CLUSTERS]
    clustered = int(has_value.sum())
    return replace(
        tally,
        clustered=clustered,
        unclustered=len(cluster) - clustered,
        some_clusters=frozenset(some.tolist()),
    )


def cluster_notes(tally: Tally, settings: Settings) -> Iterator[str]:
    """Say where `cluster_by` does less than it seems to, which no schema could show at launch."""
    name, documents = settings.cluster_by, tally.clustered + tally.unclustered
    if not (name and documents):
        return
    if not tally.clustered:
        yield Doubt(
            f"`cluster_by` names `{name}`, but no document has a value for it, so intervals may be "
            "too narrow. Name a column, or a header field that is not ignored."
        )
    elif tally.unclustered > _MOST_WITHOUT_VALUE * documents:
        yield (
            f"Documents with no value of `{name}`, which `cluster_by` takes to be independent: "
            f"{tally.unclustered:,} of {documents:,}."
        )
    if 0 < (values := len(tally.some_clusters)) < FEWEST_CLUSTERS <= tally.clustered / values:
        yield (
            f"Distinct values of `{name}`: {values}. `cluster_by` needs dozens, or intervals are "
            "unsure and the monitor sees little. A column with so few is better as a slice."
        )
