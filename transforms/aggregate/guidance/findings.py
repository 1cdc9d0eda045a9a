"""What the guidance rules read, and what they write."""

from dataclasses import dataclass
from typing import NamedTuple

from ...core.fields import Field, Row
from ...settings.fields import settings_key
from ...settings.toml import toml_key

ENOUGH_VALUES = 15


class Finding(NamedTuple):
    rule: str
    message: str
    field: Field | None = None
    other_field: Field | None = None
    casts_doubt: bool = False


@dataclass(frozen=True)
class ModelSums:
    """One model version's sums over all slices, as plain rows."""

    version: str
    shadow: bool
    documents: Row  # of DOCUMENT_SUMS
    fields: dict[Field, Row]  # of FIELD_SUMS
    confidences: dict[Field, Row]  # of FIELD_CALIBRATION_SUMS, over the bins with a confidence
    confusion: dict[tuple[Field, Field], Row]  # by predicted and true field
    suggestions: dict[Field, dict[str, int]]  # sampled wrong values, by suggested setting or ""
    other_slices: dict[str, int]  # by slice column: the labels that disagree with the prediction
    representative: bool
    late_days: int  # whose labels are still arriving
    uncorrected_days: int  # those with too few labels to allow for it


def named(field: Field) -> str:
    """Return the field as it is written in the settings."""
    return toml_key(*settings_key(field))


def rounded_share(part: float, whole: float) -> float:
    """Divide and round, so that the order in which sums were added cannot tip a comparison."""
    return round(part / whole, 9) if whole else 0.0
