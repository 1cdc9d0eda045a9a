"""Columns of records as numbers that NumPy can sort and compare."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.batch import Array

EPOCH = date(1970, 1, 1).toordinal()
NO_DAY = 0  # days are ordinals, which start at 1


def first_given(first: pa.Array, *others: pa.Array | str | bool) -> pa.Array:
    return pc.coalesce(first, *others) if first.null_count else first


def to_numbers(column: pa.Array, kind: pa.DataType, null: int) -> Array:
    if column.null_count == len(column):
        return np.full(len(column), null)
    numbers: Array = first_given(column.cast(kind), pa.scalar(null, kind)).to_numpy()
    return numbers


def ordinal_days(columns: pa.RecordBatch) -> Array:
    return to_numbers(columns["day"], pa.int32(), NO_DAY - EPOCH).astype(np.int64) + EPOCH


def ranks(texts: pa.Array) -> tuple[Array, int]:
    """Number the distinct texts in order, with -1 for null, and count them."""
    encoded = pc.dictionary_encode(texts)
    count = len(encoded.dictionary)
    rank = np.full(count + 1, -1)
    rank[pc.array_sort_indices(encoded.dictionary).to_numpy()] = np.arange(count)
    return rank[to_numbers(encoded.indices, pa.int32(), count)], count
