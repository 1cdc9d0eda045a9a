"""Stored rows of the `documents` table, in the form that the metrics' formulas take."""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, filled, flags
from ..core.batch import MICROS, NO_CONFIDENCE
from ..schema.metrics import OUTCOME_COUNTS

_COUNTS = (*OUTCOME_COUNTS, "true_line_items", "brier_count")
_FLAGS = ("shadow", "complete", "automated", "auto_processed", "fully_checked", "perfect")
_NUMBERS = ("q", "min_confidence", "sample_weight", "anls_sum", "confidence_sum", "brier_sum")
SCORE_COLUMNS = (*_COUNTS, *_FLAGS, *_NUMBERS)


def score_columns(rows: pa.Table) -> dict[str, Array]:
    """Convert SCORE_COLUMNS to NumPy as the scorer holds them. Most nulls become 0 or false."""
    lowest = np.rint(filled(rows["min_confidence"], NO_CONFIDENCE / MICROS) * MICROS)
    return {
        **{name: filled(rows[name], 0).astype(np.int32) for name in _COUNTS},
        **{name: flags(rows[name]) for name in _FLAGS},
        **{name: filled(rows[name], 0) for name in _NUMBERS[2:]},
        "q": filled(rows["q"], np.nan),
        "min_confidence": lowest.astype(np.int32),
    }
