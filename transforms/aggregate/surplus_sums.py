"""Counting the spurious and missing values that a setting would remove."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags
from ..core.fields import ENTITIES
from ..core.hashing import combine
from ..normalize.suggested_settings import PLACEHOLDERS
from ..schema.sums import SUGGESTION_SUMS
from ..score.scored import WRONG, Scored
from ..stats.group_by import coded
from .error_sums import count_by_key, texts_of
from .groups import Grouping, field_columns
from .suggestion_sample import (
    ABSENT,
    COUNTED_IN_FULL,
    INCLUSIVE_LABELS,
    INCLUSIVE_PREDICTIONS,
    MERGE_REPEATS,
    SHIFTED_SPANS,
    SURPLUS,
)

# By how much a predicted span's start and end differ from the true one's, and what that suggests.
_SPAN_FAULTS = {
    **{(shift, shift): SHIFTED_SPANS for shift in (-4, -3, -2, -1, 1, 2, 3, 4)},
    (0, -1): INCLUSIVE_PREDICTIONS,
    (0, 1): INCLUSIVE_LABELS,
}


def surplus_sums(scored: Scored, whole: Grouping) -> pa.Table:
    errors = scored.errors[scored.errors["outcome"] != WRONG]
    cause = np.where(errors["repeated"], SURPLUS.index(MERGE_REPEATS), -1)
    is_entity = np.array([field.kind == ENTITIES for field in scored.fields], bool)
    spans = []
    for cells, name in ((scored.truth, "true_cell"), (scored.predicted, "predicted_cell")):
        if len(own := np.flatnonzero(errors[name] >= 0)):
            texts = pc.utf8_lower(texts_of(cells, errors[name][own]))
            cause[own[flags(pc.is_in(texts, pa.array(PLACEHOLDERS)))]] = SURPLUS.index(ABSENT)
            if (chosen := is_entity[errors["field"][own]]).any():
                ends = pc.split_pattern(texts.filter(chosen), ":").flatten().cast(pa.int64())
                spans.append((own[chosen], ends.to_numpy().reshape(-1, 2)))
    if len(spans) == 2:
        _mark_displaced_spans(cause, combine(errors["unit"], errors["field"]), *spans)
    errors, cause = errors[cause >= 0], cause[cause >= 0]
    keys = errors["field"].astype(np.int64) * len(SURPLUS) + cause
    group, key, counts = count_by_key(scored, whole, errors["unit"], keys)
    field, cause = np.divmod(key, len(SURPLUS))
    columns = {"level": np.full(len(key), COUNTED_IN_FULL), "mend": coded(SURPLUS, cause)}
    columns |= field_columns(scored.fields, field)
    return whole.rows(SUGGESTION_SUMS, group, columns | counts)


def _mark_displaced_spans(
    cause: Array, place: Array, missing: tuple[Array, Array], spurious: tuple[Array, Array]
) -> None:
    """Mark the pairs of entities that differ by a known fault. Each side is (errors, spans)."""
    found = combine(place[spurious[0]], *spurious[1].T)
    for shift, fault in _SPAN_FAULTS.items():
        expected = combine(place[missing[0]], *(missing[1] + shift).T)
        cause[missing[0][np.isin(expected, found)]] = SURPLUS.index(fault)
        cause[spurious[0][np.isin(found, expected)]] = SURPLUS.index(fault)
