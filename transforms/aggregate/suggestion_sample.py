"""Which wrong values are tried under other spellings, since trying all of them is slow.

Each value has a level, from a hash. The more wrong values a field has, the higher the lowest level
that is sampled. A part therefore samples at least what the whole does, and merging forgets the
rest. The result is the same however the documents fell into parts.
"""

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from ..schema.sum_kind import MODEL_KEYS
from ..stats.group_by import group_rows, numbers, total, with_constant

SAMPLE = 128  # a field with fewer wrong values has all tried; others have about half to all of this
_ONE_IN = 2 ** np.arange(32)


def levels(hashes: Array) -> Array:
    trailing_zeros: Array = np.bitwise_count(~hashes & (hashes - np.uint64(1)))
    return trailing_zeros.astype(np.int64)


def lowest_level(wrong_values: Array) -> Array:
    return np.searchsorted(SAMPLE * _ONE_IN, wrong_values, side="right")


def sampled(rows: pa.Table) -> Array:
    """Whether each row of SPELLING_SUMS is in its field's sample."""
    field, fields = group_rows(rows, (*MODEL_KEYS, "section", "field"))
    wrong_values = total(field, numbers(rows, "unweighted_count"), len(fields))
    inside: Array = numbers(rows, "level") >= lowest_level(wrong_values)[field]
    return inside


def forget_unsampled(rows: pa.Table) -> pa.Table:
    inside = sampled(rows)
    return pa.concat_tables([rows.filter(inside), with_constant(rows.filter(~inside), mend="")])
