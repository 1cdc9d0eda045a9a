"""The integer keys by which the records of a bucket are sorted and matched."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, filled

EPOCH = date(1970, 1, 1).toordinal()
NO_DAY = 0  # days are ordinals, which start at 1


class PredictionKey(NamedTuple):
    """What tells one prediction from another. Documents and models are numbered within a bucket."""

    day: Array
    document: Array
    model: Array
    shadow: Array

    def pack(self, documents: int, models: int) -> Array:
        """Return one number for each key, which sorts by day first and by `shadow` last."""
        return np.asarray(np.ravel_multi_index(self, _shape(documents, models)))

    @classmethod
    def unpack(cls, packed: Array, documents: int, models: int) -> "PredictionKey":
        day, document, model, shadow = np.unravel_index(packed, _shape(documents, models))
        return cls(day, document, model, shadow == 1)


def _shape(documents: int, models: int) -> tuple[int, ...]:
    return date.max.toordinal(), max(documents, 1), max(models, 1), 2


def ordinal_days(columns: pa.RecordBatch) -> Array:
    """Return the `day` column as ordinals, with NO_DAY for null."""
    return filled(columns["day"].cast(pa.int32()), NO_DAY - EPOCH).astype(np.int64) + EPOCH


def ranks(texts: pa.Array) -> tuple[Array, int]:
    """Number the distinct texts in alphabetical order, with -1 for null, and count them."""
    encoded = pc.dictionary_encode(texts)
    count = len(encoded.dictionary)
    rank = np.full(count + 1, -1)
    rank[pc.array_sort_indices(encoded.dictionary).to_numpy()] = np.arange(count)
    return rank[filled(encoded.indices, count)], count
