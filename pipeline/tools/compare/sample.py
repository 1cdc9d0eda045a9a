"""The documents on which two models are compared."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from docscore.transforms.aggregate.curves import curves_of
from docscore.transforms.aggregate.representative import representative
from docscore.transforms.core.batch import MICROS, NO_CONFIDENCE, Array

from .rows import Columns, Rows

LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Arm:
    """One model's documents, each once."""

    columns: Columns  # those of `Rows`; an unanswered document has an empty prediction's
    answered: Array
    weight: Array  # in the figures that need a label; 0 without one
    volume: Array  # in the automation rate


@dataclass(frozen=True)
class Sample:
    """If `paired`, both arms hold the same documents in the same order, with the same weights."""

    rows: Rows
    arms: tuple[Arm, Arm]
    paired: bool
    leaning: tuple[bool, bool]  # the labels are not a fair sample of that model's documents
    notes: tuple[str, ...]

    @property
    def days(self) -> list[date]:
        used = sum(np.bincount(a.columns["day"], minlength=len(self.rows.days)) for a in self.arms)
        return [self.rows.days[day] for day in np.flatnonzero(used)]


def labels_lean(rows: Rows, chosen: Array, weight: Array) -> bool:
    """Whether the weighted labels clearly differ from these rows in confidence or routing."""
    if weight.all():
        return False
    confidence = rows["min_confidence"][chosen]
    usable = rows["complete"][chosen] & (confidence >= 0)
    unreviewed = rows["auto_processed"][chosen]
    measures = {
        "documents": np.ones(len(chosen)),
        "labeled": np.sign(weight),
        "weight": weight,
        "weight_squared": weight**2,
        "auto_processed": unreviewed.astype(float),
        "auto_processed_weight": unreviewed * weight,
        "auto_processed_squared": unreviewed * weight**2,
    }
    table = pa.table(
        {"bin": np.where(usable, np.rint(confidence * MICROS), NO_CONFIDENCE)} | measures
    )
    curves = curves_of(table, np.zeros(len(chosen), np.int64), 1, list(measures))
    return bool(representative(curves)[0] == 0)


def counted(count: float, noun: str = "labelled document") -> str:
    return f"{int(count):,} {noun}{'s' * bool(count != 1)}"
