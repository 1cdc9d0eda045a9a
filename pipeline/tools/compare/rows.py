"""Rows of the `documents` table as NumPy columns, with every text turned into a number."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms.core.batch import Array
from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.documents import DOCUMENTS
from docscore.transforms.schema.table import Table
from docscore.transforms.store import tables as stored

from .inventory import each_day

Columns = dict[str, Array]

BASELINE, CANDIDATE, NO_MODEL = range(3)  # other models follow

_REPEATING = ("model_version", "slices", "section", "field", "outcome")
_COUNTS = ("correct", "wrong", "missing", "spurious", "true_line_items", "brier_count")
_FLAGS = ("shadow", "complete", "automated", "auto_processed", "fully_checked", "perfect")
_WHEN_NULL = {"q": np.nan, "min_confidence": -1.0, "sample_weight": 0.0, "brier_sum": 0.0}
_COLUMNS = ("document_id", "model_version", "slices", *_COUNTS, *_FLAGS, *_WHEN_NULL)


@dataclass(frozen=True)
class Rows:
    """`document`, `model`, `day` and `slices` index the lists of the same meaning."""

    columns: Columns
    ids: pa.Array
    models: tuple[str, ...]
    days: tuple[date, ...]
    slices: tuple[dict[str, str], ...]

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


def read_coded(output: str, table: Table, day: date, columns: Sequence[str]) -> pa.Table:
    """A day's rows, with the texts that repeat left dictionary-coded."""
    with stored.open_stored(stored.day_path(output, table.name, day)) as file:
        repeating = [name for name in columns if name in _REPEATING]
        return pq.ParquetFile(file, read_dictionary=repeating, pre_buffer=True).read(columns)


def read_documents(output: str, days: Sequence[date]) -> dict[date, pa.Table]:
    tables = each_day(lambda day: read_coded(output, DOCUMENTS, day, _COLUMNS), days)
    return dict(zip(days, tables, strict=True))


def as_rows(tables: dict[date, pa.Table], baseline: str, candidate: str) -> Rows:
    days = tuple(sorted(tables))
    table = pa.concat_tables(tables[day] for day in days)
    model, names = codes(table["model_version"])
    models = tuple(dict.fromkeys([baseline, candidate, NONE, *names]))
    slices, texts = codes(table["slices"])
    ids = pc.dictionary_encode(table["document_id"]).combine_chunks()
    columns = {
        "document": ids.indices.to_numpy(),
        "model": np.array([models.index(name) for name in names], np.int32)[model],
        "day": np.arange(len(days), dtype=np.int32).repeat([len(tables[day]) for day in days]),
        "slices": slices,
        **{name: filled(table[name], 0, np.int32) for name in _COUNTS},
        **{name: filled(table[name], False, np.bool_) for name in _FLAGS},
        **{name: filled(table[name], null, np.float64) for name, null in _WHEN_NULL.items()},
    }
    return Rows(columns, ids.dictionary, models, days, tuple(map(json.loads, texts)))


def codes(column: pa.ChunkedArray) -> tuple[Array, list[str]]:
    """Each row's index into the distinct texts of a dictionary-coded column, and those texts."""
    whole = column.combine_chunks()
    return whole.indices.to_numpy(), whole.dictionary.to_pylist()


def filled(column: pa.ChunkedArray, null: float, kind: type) -> Array:
    chunks = (chunk.fill_null(null) if chunk.null_count else chunk for chunk in column.chunks)
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks]
    return np.concatenate([np.zeros(0, kind), *parts], dtype=kind, casting="unsafe")


def true_values(columns: Columns) -> Array:
    total: Array = columns["correct"] + columns["wrong"] + columns["missing"]
    return total


def corrections(columns: Columns) -> Array:
    total: Array = columns["wrong"] + columns["missing"] + columns["spurious"]
    return total
