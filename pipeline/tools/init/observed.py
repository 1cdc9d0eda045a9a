"""A sample as the reader sees it under some settings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.batch import Batch
from docscore.transforms.core.days import EVERY_DAY
from docscore.transforms.core.fields import SIDES, Field, Side
from docscore.transforms.read.arrow_types import naming
from docscore.transforms.read.checks import choose_dating
from docscore.transforms.read.convert import Converter
from docscore.transforms.read.layout import Layout, lay_out_all
from docscore.transforms.settings.models import Settings

from .sample import Rows

Sample = Mapping[Side, Sequence[Rows]]


class Values(NamedTuple):
    """The values of one field, an entry for each."""

    documents: list[str]
    line_items: list[int]
    texts: list[str]

    def pairs(self) -> set[tuple[str, str]]:
        return set(zip(self.documents, self.texts, strict=True))


def no_values() -> Values:
    return Values([], [], [])


@dataclass
class Observed:
    layouts: list[Layout] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    documents: set[str] = field(default_factory=set)
    values: dict[Field, Values] = field(default_factory=lambda: defaultdict(no_values))
    reasons: Counter[str] = field(default_factory=Counter)

    def of(self, field: Field) -> Values:
        return self.values.get(field) or no_values()

    @property
    def confidences(self) -> Array:
        """In millionths of `confidence_scale`."""
        given = np.concatenate([batch.cells.cells["confidence"] for batch in self.batches])
        return np.asarray(given[given >= 0])


class Both(NamedTuple):
    labels: Observed
    predictions: Observed

    @property
    def shared_documents(self) -> set[str]:
        return self.labels.documents & self.predictions.documents

    def agreement(self, field: Field) -> int:
        """How many of a field's distinct values in a document are on both sides."""
        return len(self.labels.of(field).pairs() & self.predictions.of(field).pairs())


def observe(sample: Sample, settings: Settings) -> Both:
    shapes = {side: [rows.shape for rows in own] for side, own in sample.items()}
    layouts = lay_out_all(shapes, settings)
    seen = {side: Observed(layouts[side]) for side in SIDES}
    converter = Converter(settings, choose_dating(layouts["predictions"], settings, EVERY_DAY))
    for side, own in sample.items():
        for rows, layout in zip(own, seen[side].layouts, strict=True):
            with naming(rows.shape.path):
                files = np.zeros(len(rows.batch), np.int32)
                _add(seen[side], converter.to_batch(rows.batch, files, layout))
    return Both(seen["ground_truth"], seen["predictions"])


def _add(seen: Observed, batch: Batch) -> None:
    ids, reasons = (batch.records[name].to_pylist() for name in ("document_id", "reason"))
    seen.batches.append(batch)
    seen.reasons.update(filter(None, reasons))
    seen.documents.update(one for one, reason in zip(ids, reasons, strict=True) if not reason)
    cells = batch.cells.cells
    documents = np.repeat(np.array(ids, object), np.diff(batch.cells.first))
    present = np.flatnonzero(cells["length"])
    order = present[np.argsort(cells["field"][present], kind="stable")]
    bounds = np.searchsorted(cells["field"][order], np.arange(len(batch.fields) + 1))
    for index, name in enumerate(batch.fields):
        if len(own := order[bounds[index] : bounds[index + 1]]):
            values = seen.values[name]
            values.documents.extend(documents[own].tolist())
            values.line_items.extend(cells["line_item"][own].tolist())
            values.texts.extend(batch.cells.texts.take(own).to_pylist())
