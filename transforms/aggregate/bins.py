"""The lower edges of the bins of confidence, in millionths. Each set refines the tenths."""

import numpy as np

from ..core.arrays import Array
from ..core.batch import MICROS, NO_CONFIDENCE

TENTHS = np.arange(0, MICROS, MICROS // 10)
HUNDREDTHS = np.arange(0, MICROS, MICROS // 100)
THRESHOLDS = np.concatenate([HUNDREDTHS, np.arange(991_000, MICROS + 1, 1_000)])

# Beyond 0.9 and 0.1, steps of 0.1 in the logit are finer than hundredths.
_HIGH = np.rint(MICROS / (1 + np.exp(-np.arange(23, 139) / 10))).astype(np.int64)
FINE_EDGES = np.array(sorted({*THRESHOLDS.tolist(), *_HIGH.tolist(), *(MICROS - _HIGH).tolist()}))


def with_no_confidence(edges: Array) -> Array:
    """Return the edges with an extra first bin, for values that have no confidence."""
    return np.concatenate([[NO_CONFIDENCE], edges])


def bin_of(edges: Array, confidences: Array) -> Array:
    """Return the position of each confidence's bin, or -1 if it is below the first edge."""
    return np.searchsorted(edges, confidences, side="right") - 1


THRESHOLD_BINS = with_no_confidence(THRESHOLDS)
