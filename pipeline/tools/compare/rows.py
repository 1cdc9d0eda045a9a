"""Rows of the `documents` table as NumPy columns, with every text turned into a number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.documents import DOCUMENTS
from docscore.transforms.schema.slices import slices_of
from docscore.transforms.stats.group_by import numbers
from docscore.transforms.store.documents import SCORE_COLUMNS, score_columns
from docscore.transforms.store.tables import Store

Columns = dict[str, Array]

BASELINE, CANDIDATE, NO_MODEL = range(3)  # other models follow

_COLUMNS = ("document_id", "model_version", "slices", *SCORE_COLUMNS)


@dataclass(frozen=True)
class Rows:
    """`document`, `model`, `day` and `slices` index the lists of the same meaning."""

    columns: Columns
    ids: pa.Array
    models: tuple[str, ...]
    days: tuple[date, ...]
    slices: tuple[dict[str, str], ...]  # from `slice_name` to `slice_value`

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, rows: Array) -> Columns:
        return {name: values.take(rows) for name, values in self.columns.items()}

    def of_model(self, model: int) -> Array:
        return np.flatnonzero(self["model"] == model)

    def best_of_each_document(self, rows: Array, preferred: Array | bool = False) -> Array:
        """For each document one of `rows`, or -1: labelled, then preferred, latest and live."""
        rank = (self["sample_weight"][rows] > 0) * 2 + preferred
        rank = (rank * len(self.days) + self["day"][rows]) * 2 + ~self["shadow"][rows]
        size = len(self["day"])
        best = np.full(len(self.ids), -1)
        np.maximum.at(best, self["document"][rows], rank * size + rows)
        return np.where(best < 0, -1, best % size)


def read_documents(store: Store, days: Iterable[date]) -> pa.Table:
    return store.rows(DOCUMENTS, sorted(days), _COLUMNS)


def as_rows(table: pa.Table, days: Iterable[date], baseline: str, candidate: str) -> Rows:
    """Number the texts of what `read_documents` gave for these days."""
    days = tuple(sorted(days))
    model, slices = (table[name].combine_chunks() for name in ("model_version", "slices"))
    names = model.dictionary.to_pylist()
    models = tuple(dict.fromkeys([baseline, candidate, NONE, *names]))
    ids = pc.dictionary_encode(table["document_id"]).combine_chunks()
    columns = score_columns(table) | {
        "document": ids.indices.to_numpy(),
        "model": np.array([models.index(name) for name in names], np.int32)[model.indices],
        "day": day_positions(table, days),
        "slices": slices.indices.to_numpy(),
    }
    by_name = tuple(map(slices_of, slices.dictionary.to_pylist()))
    return Rows(columns, ids.dictionary, models, days, by_name)


def day_positions(table: pa.Table, days: Sequence[date]) -> Array:
    """Return where each row's day stands among `days`, which are in order."""
    ordinals = [day.toordinal() for day in days]
    return np.searchsorted(ordinals, numbers(table, "day")).astype(np.int32)
