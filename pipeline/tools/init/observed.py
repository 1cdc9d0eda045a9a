"""The documents and values that the reader finds in a sample under given settings."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.batch import Batch
from docscore.transforms.core.days import EVERY_DAY
from docscore.transforms.core.fields import SIDES, Field, Side
from docscore.transforms.read.arrow_types import naming
from docscore.transforms.read.checks import choose_dating
from docscore.transforms.read.columns import lay_out_all
from docscore.transforms.read.convert import Converter
from docscore.transforms.read.layout import Layout
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import indices_by_code

from .sample import Rows

Sample = Mapping[Side, Sequence[Rows]]


@dataclass
class Values:
    """The values of one field, as parallel lists."""

    documents: list[str] = field(default_factory=list)
    line_items: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def pairs(self) -> set[tuple[str, str]]:
        return set(zip(self.documents, self.texts, strict=True))


@dataclass
class Observed:
    layouts: list[Layout] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    documents: set[str] = field(default_factory=set)
    values: dict[Field, Values] = field(default_factory=lambda: defaultdict(Values))
    reasons: Counter[str] = field(default_factory=Counter)

    def of(self, field: Field) -> Values:
        return self.values.get(field) or Values()

    @functools.cached_property
    def by_model(self) -> list["Observed"]:
        models = {
            name for batch in self.batches for name in batch.records["model_version"].to_pylist()
        }
        parts = [Observed(self.layouts) for _ in models]
        for model, part in zip(sorted(models), parts, strict=True) if len(models) > 1 else ():
            for batch in self.batches:
                _add(
                    part,
                    batch.take(pc.indices_nonzero(pc.equal(batch.records["model_version"], model))),
                )
        return parts if len(models) > 1 else [self]

    @property
    def confidences(self) -> Array:
        """Return the confidences that were given, in millionths of `confidence_scale`."""
        given = np.concatenate([batch.cells.cells["confidence"] for batch in self.batches])
        return np.asarray(given[given >= 0])


class Both(NamedTuple):
    labels: Observed
    predictions: Observed

    @property
    def shared_documents(self) -> set[str]:
        return self.labels.documents & self.predictions.documents

    def agreement(self, field: Field) -> int:
        """Count the field's distinct pairs of document and text that both sides have."""
        return len(self.labels.of(field).pairs() & self.predictions.of(field).pairs())


def observe(sample: Sample, settings: Settings) -> Both:
    shapes = {side: [rows.shape for rows in sample[side]] for side in SIDES}
    layouts = lay_out_all(shapes, settings)
    seen = {side: Observed(layouts[side]) for side in SIDES}
    converter = Converter(settings, choose_dating(layouts, settings, EVERY_DAY))
    for side in SIDES:
        for rows, layout in zip(sample[side], layouts[side], strict=True):
            with naming(rows.shape.path):
                files = np.zeros(len(rows.batch), np.int32)
                _add(seen[side], converter.to_batch(layout.unmixed(rows.batch), files, layout))
    return Both(seen["ground_truth"], seen["predictions"])


def _add(seen: Observed, batch: Batch) -> None:
    ids, reasons = (batch.records[name].to_pylist() for name in ("document_id", "reason"))
    seen.batches.append(batch)
    seen.reasons.update(filter(None, reasons))
    seen.documents.update(one for one, reason in zip(ids, reasons, strict=True) if not reason)
    cells = batch.cells.cells
    documents = np.array(ids, object).repeat(np.diff(batch.cells.first))
    present = np.flatnonzero(cells["length"])
    by_field = indices_by_code(cells["field"][present], len(batch.fields))
    for name, positions in zip(batch.fields, by_field, strict=False):
        if len(of_field := present[positions]):
            values = seen.values[name]
            values.documents.extend(documents[of_field].tolist())
            values.line_items.extend(cells["line_item"][of_field].tolist())
            values.texts.extend(batch.cells.texts.take(of_field).to_pylist())
