"""What the guidance rules read, and what they write."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...core.fields import Field
from ...settings.toml import toml_key

ENOUGH_VALUES = 15

Row = dict[str, Any]


class Finding(NamedTuple):
    rule: str
    message: str
    field: Field | None = None
    other_field: Field | None = None
    casts_doubt: bool = False


@dataclass(frozen=True)
class Model:
    """One model version's sums over all slices, as plain rows."""

    version: str
    shadow: bool
    documents: Row  # of DOCUMENT_SUMS
    fields: dict[Field, Row]  # of FIELD_SUMS
    confidences: dict[Field, Row]  # of FIELD_CALIBRATION_SUMS, over the bins with a confidence
    confusion: dict[tuple[Field, Field], Row]  # by predicted and true field
    spellings: dict[Field, dict[str, int]]  # a sample of wrong values, by what mends them or ""
    representative: bool


def named(field: Field) -> str:
    """The field as the settings spell it."""
    return toml_key(field.section, field.name)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def true_values(row: Row) -> float:
    return float(row["correct"] + row["wrong"] + row["missing"])


def share(part: float, whole: float) -> float:
    """Rounded, so that the order in which sums were added cannot tip a comparison."""
    return round(part / whole, 9) if whole else 0.0
