"""What the guards and the run record need to know about a day. Counts add up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..core.fields import ALL, Model

MODEL_COLUMNS = ("model_version", "shadow", "slice_name", "documents", "labeled", "no_prediction")
_REASONS_KEPT = 20


class RejectSample(NamedTuple):
    side: str
    file: str
    document_id: str


@dataclass
class DayCounts:
    documents: Counter[Model] = field(default_factory=Counter)
    labeled: Counter[Model] = field(default_factory=Counter)
    no_prediction: int = 0
    rejected: int = 0
    reasons: Counter[str] = field(default_factory=Counter)  # the commonest of each bucket
    samples: dict[str, RejectSample] = field(default_factory=dict)  # one for each of those

    def add(self, other: "DayCounts") -> None:
        self.documents.update(other.documents)
        self.labeled.update(other.labeled)
        self.no_prediction += other.no_prediction
        self.rejected += other.rejected
        self.reasons.update(other.reasons)
        self.samples = other.samples | self.samples

    def add_models(self, rows: pa.Table) -> None:
        """Count rows of `quality`, or of the sums behind it."""
        rows = rows.select(MODEL_COLUMNS)
        for row in rows.filter(pc.equal(rows["slice_name"], ALL)).to_pylist():
            model = Model.of(row)
            self.documents[model] += row["documents"]
            self.labeled[model] += row["labeled"]
            self.no_prediction += row["no_prediction"]

    def add_rejects(self, rejects: pa.Table) -> None:
        self.rejected += len(rejects)
        found = pc.value_counts(rejects["reason"]).sort("descending", by="counts")
        for entry in found[:_REASONS_KEPT].to_pylist():
            reason = entry["values"]
            [row] = rejects.slice(pc.index(rejects["reason"], reason).as_py(), 1).to_pylist()
            self.reasons[reason] += entry["counts"]
            self.samples[reason] = RejectSample(*(row[name] or "" for name in RejectSample._fields))


def add_all(days: Iterable[DayCounts]) -> DayCounts:
    whole = DayCounts()
    for counts in days:
        whole.add(counts)
    return whole
