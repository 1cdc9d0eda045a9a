"""The scorer's results for a batch of documents, from which every table is made."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..join.joined import Joined

OUTCOMES = ("correct", "wrong", "missing", "spurious", "unchecked")
CORRECT, WRONG, MISSING, SPURIOUS, UNCHECKED = range(5)

UNIT = np.dtype(
    [
        ("status", "u1"),
        ("q", "f8"),  # NaN for null, as are its two parts
        ("q_header", "f8"),
        ("q_line_items", "f8"),
        ("correct", "i4"),
        ("wrong", "i4"),
        ("missing", "i4"),
        ("spurious", "i4"),
        ("anls_sum", "f8"),
        ("confidence_sum", "f8"),
        ("brier_sum", "f8"),
        ("brier_count", "i4"),
        ("true_line_items", "i4"),
        ("predicted_line_items", "i4"),
        ("min_confidence", "i4"),  # in millionths, or NO_CONFIDENCE
        ("complete", "?"),  # every required field is there
        ("automated", "?"),  # at the threshold of the settings
        ("fully_checked", "?"),  # the label covers every critical field
        ("perfect", "i1"),  # 1, 0, or -1 for null
        ("auto_processed", "i1"),  # 1, 0, or -1 for null
        ("blocker", "i4"),  # the field that alone keeps it from automation, or -1
        ("variant", "i4"),  # as in `Joined`
        ("sample_weight", "f8"),  # 0 without a label
    ],
    align=True,
)

ERROR = np.dtype(
    [
        ("unit", "i4"),
        ("field", "i4"),
        ("outcome", "u1"),  # WRONG, MISSING or SPURIOUS
        ("repeated", "?"),  # a spurious or missing value that its header or row has once more
        ("true_cell", "i8"),  # -1 if spurious
        ("predicted_cell", "i8"),  # -1 if missing
        ("similarity", "f8"),  # 0 unless wrong
        ("anls", "f8"),  # the value's term of ANLS; 0 unless wrong
        ("true_field", "i4"),  # the other field that this predicted value belongs to, or -1
        ("predicted_field", "i4"),  # the other field that this true value was predicted as, or -1
    ],
    align=True,
)


@dataclass(frozen=True)
class Scored(Joined):
    """The joined units with their results."""

    units: Array  # UNIT
    outcomes: Array  # uint8 per predicted cell; UNCHECKED where no label covers it
    errors: Array  # ERROR, in order of unit
