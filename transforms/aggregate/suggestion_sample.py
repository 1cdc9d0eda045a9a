"""Choosing the wrong values for which to suggest a setting, since trying all is slow.

Each value has a level, from a hash. The more wrong values a field has, the higher the lowest level
that is sampled. A part therefore samples at least what the whole does, and merging forgets the
rest. The result is the same however the documents were partitioned.
"""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema.declaration import FIELD_KEYS, MODEL_KEYS
from ..schema.sums import SUGGESTION_SUMS
from ..stats.group_by import add_up, group_rows, numbers, total, with_constant
from ..store.sums import Sums

SAMPLE = 128  # a field with fewer wrong values has all tried; others have about half to all of this

# The settings that remove spurious and missing values. These are counted without sampling.
ABSENT, MERGE_REPEATS, SHIFTED_SPANS = "absent", 'repeats = "merge"', "span_offset"
INCLUSIVE_LABELS, INCLUSIVE_PREDICTIONS = "ground_truth.span_end", "predictions.span_end"
SURPLUS = (ABSENT, MERGE_REPEATS, SHIFTED_SPANS, INCLUSIVE_LABELS, INCLUSIVE_PREDICTIONS)
COUNTED_IN_FULL = 99
_ONE_IN = 2 ** np.arange(32)


def levels(hashes: Array) -> Array:
    trailing_zeros: Array = np.bitwise_count(~hashes & (hashes - np.uint64(1)))
    return trailing_zeros.astype(np.int64)


def lowest_level(wrong_values: Array) -> Array:
    return np.searchsorted(SAMPLE * _ONE_IN, wrong_values, side="right")


def sampled(rows: pa.Table) -> Array:
    """Return whether each row of SUGGESTION_SUMS is in its field's sample."""
    field, fields = group_rows(rows, (*MODEL_KEYS, *FIELD_KEYS))
    is_wrong = numbers(rows, "level") != COUNTED_IN_FULL
    wrong_values = total(field, numbers(rows, "unweighted_count") * is_wrong, len(fields))
    return np.asarray(numbers(rows, "level") >= lowest_level(wrong_values)[field])


def without_unsampled(day: Sums) -> Sums:
    """Blank the suggestions outside the day's sample, so that bucket sizes have no effect."""
    rows = day[SUGGESTION_SUMS]
    inside = sampled(rows)
    rows = pa.concat_tables([rows.filter(inside), with_constant(rows.filter(~inside), mend="")])
    rows = add_up(rows, SUGGESTION_SUMS.key_names, SUGGESTION_SUMS.measure_names)
    return Sums({**day.tables, SUGGESTION_SUMS: rows})
