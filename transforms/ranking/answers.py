"""Which model answered which document, and with what scores."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..core.arrays import Array
from ..core.fields import Model
from ..core.hashing import hash_texts
from ..schema.declaration import COUNT, MODEL_KEYS
from ..schema.metrics import OUTCOME_COUNTS
from ..schema.tables import DOCUMENTS, REJECTS
from ..stats.group_by import equals, group_rows, indices_by_code
from ..store.tables import Store, score_columns

_SCORES = ("q", *OUTCOME_COUNTS, "fully_checked", "perfect", "sample_weight", "cluster")


class _Day(NamedTuple):
    columns: dict[str, Array]  # `_SCORES`, and `id` as a hash, which takes far less memory
    rows: dict[Model, Array]


class Answers:
    """The rows of `documents` on some days, and the rejected predictions. Ids become numbers."""

    def __init__(self, store: Store, days: Sequence[date]) -> None:
        by_day = store.load(DOCUMENTS, days, _read_day)
        lengths = [len(held.columns["id"]) for held in by_day.values()]
        self.day = np.repeat(np.array([day.toordinal() for day in by_day], np.int32), lengths)
        rows: dict[Model, list[Array]] = defaultdict(list)
        for start, held in zip(itertools.accumulate([0, *lengths]), by_day.values(), strict=False):
            for model, found in held.rows.items():
                rows[model].append(found + start)
        self._rows = {model: _joined(parts) for model, parts in rows.items()}

        def column(name: str) -> Array:
            """Join one column, and free its parts before the next is copied."""
            return _joined([held.columns.pop(name) for held in by_day.values()])

        self.scores = {name: column(name) for name in _SCORES}
        rejects = store.rows(REJECTS, days, ["document_id", *MODEL_KEYS, "side"]).drop_null()
        rejects = rejects.filter(equals(rejects, "side", "predictions"))  # a bad label is nobody's
        ids = _joined([column("id"), hash_texts(rejects["document_id"].combine_chunks())])
        numbers, self.size = _numbered(ids)
        self.document, rejected = np.split(numbers, [len(self.day)])
        self._rejected = {model: rejected[rows] for model, rows in _by_model(rejects).items()}
        self.models = sorted({*self._rows, *self._rejected})

        # A weight derived from `audit_rate` is known only on the day that production routed it.
        weights = self.scores.pop("sample_weight")
        self.weight, self._has_label = np.zeros(self.size), weights > 0
        np.maximum.at(self.weight, self.document, weights)
        self.labeled = self.weight > 0
        self.cluster = self.scores.pop("cluster")

    def rows(self, model: Model) -> Array:
        """Return the model's rows, in order of day."""
        return self._rows.get(model, np.zeros(0, np.int32))

    def answered(self, *models: Model) -> Array:
        """Mark the documents that any of these models has a row for."""
        return self._marked([self.document[self.rows(model)] for model in models])

    def rejected(self, *models: Model) -> Array:
        return self._marked([self._rejected[model] for model in models if model in self._rejected])

    def given(self, *models: Model) -> Array:
        """Mark the documents that any of these models answered, readably or not."""
        return np.asarray(self.answered(*models) | self.rejected(*models))

    def latest(self, *models: Model) -> Array:
        """Return each document's last labelled row among those of the models, or -1."""
        latest = np.full(self.size, -1, np.int32)
        for rows in map(self.rows, models):
            rows = rows[self._has_label[rows]]
            np.maximum.at(latest, self.document[rows], rows)
        return latest

    def _marked(self, documents: Sequence[Array]) -> Array:
        marked = np.zeros(self.size, bool)
        for some in documents:
            marked[some] = True
        return marked


def _read_day(parquet: pq.ParquetFile) -> _Day | None:
    """Read a batch at a time into the final arrays, so that no column is in memory twice."""
    columns: dict[str, Array] = {}
    rows: dict[Model, list[Array]] = defaultdict(list)
    start, names = 0, ["document_id", *MODEL_KEYS, *_SCORES]
    for batch in parquet.iter_batches(columns=names, use_threads=False):
        table = pa.table(batch)
        if "cluster" not in table.column_names:  # a day of format 1
            table = table.append_column("cluster", pa.nulls(len(table), COUNT))
        found = score_columns(table) | {"id": hash_texts(batch["document_id"])}
        for name, values in found.items():
            if name not in columns:
                columns[name] = np.empty(parquet.metadata.num_rows, values.dtype)
            columns[name][start : start + len(batch)] = values
        for model, of_model in _by_model(table).items():
            rows[model].append(of_model + start)
        start += len(batch)
    return _Day(columns, {m: _joined(parts) for m, parts in rows.items()}) if start else None


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, bool), *parts])


def _numbered(ids: Array) -> tuple[Array, int]:
    """Number the distinct ids from 0, and count them. `np.unique` takes twice the memory."""
    order = ids.argsort()
    ordered = ids[order]
    numbers = np.zeros(len(ids), np.int32)
    numbers[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1], dtype=np.int32)
    return numbers, int(numbers.max(initial=-1)) + 1


def _by_model(table: pa.Table) -> dict[Model, Array]:
    if not len(table):
        return {}
    group, models = group_rows(table, MODEL_KEYS)
    rows = (rows.astype(np.int32) for rows in indices_by_code(group, len(models)))
    return dict(zip(map(Model.of, models.to_pylist()), rows, strict=True))
