"""Giving each unit the number of its cluster: the documents that share a value of `cluster_by`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, flags
from ..core.batch import Cells, slice_column
from ..core.fields import Field
from ..core.hashing import hash_texts
from ..settings.models import Settings

# Values share these numbers at random. That leaves variances unbiased, bounds the sums, and keeps
# a number from standing for a value.
CLUSTERS = 4096
NO_CLUSTER = -1


def cluster_numbers(
    ids: pa.Array,
    sides: Sequence[tuple[pa.RecordBatch, Cells]],
    fields: Sequence[Field],
    settings: Settings,
) -> Array:
    """Take the value of the first side that has one. Without any, a document is by itself."""
    if not settings.cluster_by:
        return np.full(len(ids), NO_CLUSTER, np.int16)
    hashes = hash_texts(ids)
    is_named = np.array([*map(settings.clusters_by, fields)], np.bool_)
    for columns, cells in reversed(sides):
        column = columns[slice_column(settings.cluster_by)]
        hashes = np.where(flags(column.is_valid()), hash_texts(column), hashes)
        chosen = np.flatnonzero(is_named[cells.cells["field"]])
        units = np.searchsorted(cells.first, chosen, "right") - 1
        hashes[units] = np.iinfo(np.uint64).max  # of several values, any order gives the same
        np.minimum.at(hashes, units, hash_texts(cells.texts.take(chosen).cast(pa.string())))
    return (hashes % np.uint64(CLUSTERS)).astype(np.int16)
