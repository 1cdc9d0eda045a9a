"""The documents on which two models are compared."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from docscore.transforms.aggregate.curves import curves_of, highest_threshold, threshold_terms
from docscore.transforms.aggregate.representative import representative
from docscore.transforms.core.arrays import Array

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
    biased: tuple[bool, bool]  # the labels are not a fair sample of that model's documents
    notes: tuple[str, ...]

    @property
    def days(self) -> list[date]:
        used = sum(np.bincount(a.columns["day"], minlength=len(self.rows.days)) for a in self.arms)
        return [self.rows.days[day] for day in np.flatnonzero(used)]


def has_label_bias(rows: Rows, chosen: Array, weight: Array) -> bool:
    """Whether the weighted labels clearly differ from these rows in confidence or routing."""
    if weight.all():
        return False
    documents = rows.take(chosen) | {"sample_weight": weight}
    table = pa.table({"bin": highest_threshold(documents), **threshold_terms(documents)})
    curves = curves_of(table, np.zeros(len(chosen), np.int64), 1)
    return bool(representative(curves)[0] == 0)
