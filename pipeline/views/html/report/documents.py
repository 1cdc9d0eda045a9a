"""The documents to open first. A day may hold millions, so few columns and row groups are read."""

import json
from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.fields import ALL, Row
from docscore.transforms.read.arrow_types import take_rows
from docscore.transforms.schema.declaration import FIELD_KEYS, Table, slices_of
from docscore.transforms.schema.metrics import ERROR_COUNTS, Q
from docscore.transforms.schema.tables import DOCUMENTS, ERRORS
from docscore.transforms.stats.group_by import equals, numbers
from docscore.transforms.store.tables import Store

from ...commands import ExplainCommands
from ...formatting import day_name
from ...listing import Cell, Listing, count, words
from . import cells

_WORST, _EXAMPLES = 15, 3
_SEARCHED_ROWS = 100_000  # rows are in order of hashed id, so the first are a fair sample
_DETAILS = ("document_id", "model_version", "q", "min_confidence", "automated", "slices")
_SHOWN = (*_DETAILS, *ERROR_COUNTS)

# What a document can be ranked by, and the columns that each ranking reads.
RANKINGS = {"q": ("q",), "errors": ERROR_COUNTS, "confidence": ("min_confidence",)}


def worst_documents(store: Store, days: Sequence[date], ranking: str) -> list[Row]:
    """Return the live models' worst answers, each with its `day`."""

    def read(parquet: pq.ParquetFile) -> list[Row]:
        rows = parquet.read(["shadow", "status", *RANKINGS[ranking]])
        answered = ~(equals(rows, "status", "no_prediction") | numbers(rows, "shadow"))
        badness = np.where(answered, _badness(rows, ranking), 0)
        return _fetch(parquet, _largest(badness, _WORST), badness)

    by_day = store.load(DOCUMENTS, days[::-1], read)
    found: list[Row] = [row | {"day": day} for day, rows in by_day.items() for row in rows]
    return sorted(found, key=lambda row: -row["badness"])[:_WORST]


def alert_examples(store: Store, day: date, alerts: Sequence[Row]) -> list[list[Row]]:
    """Find poor documents of each alert's model and slice, with errors in its field if any."""

    def first_rows(table: Table, columns: Sequence[str]) -> pa.Table | None:
        def read(parquet: pq.ParquetFile) -> pa.RecordBatch | None:
            return next(parquet.iter_batches(_SEARCHED_ROWS, columns=columns), None)

        found = store.load(table, [day], read)
        return pa.table(found[day]) if found else None

    documents = errors = None
    if any(alert["model_version"] != ALL for alert in alerts):
        documents = first_rows(DOCUMENTS, ["shadow", *_SHOWN])
    if documents is None:
        return [[] for _ in alerts]
    if any(alert["field"] is not None for alert in alerts):
        errors = first_rows(ERRORS, ["document_id", "model_version", *FIELD_KEYS])
    return [[row | {"day": day} for row in _examples(a, documents, errors)] for a in alerts]


def explain_command(commands: ExplainCommands, document: Row) -> str:
    return commands.command(document["document_id"], document["day"], document["model_version"])


def document_listing(documents: Sequence[Row], commands: ExplainCommands) -> Listing:
    days, models = ({row[key] for row in documents} for key in ("day", "model_version"))

    def describe(row: Row) -> dict[str, Cell]:
        silent_error = row["automated"] and any(row[name] for name in ERROR_COUNTS)
        lowest, day = row["min_confidence"], row["day"]
        return {
            "Document": words(row["document_id"], automated=silent_error),
            "Q": cells.figure(Q, row),
            **{name.capitalize(): count(row[name]) for name in ERROR_COUNTS},
            "Lowest confidence": Cell("" if lowest is None else f"{lowest:.3f}", order=lowest),
            "Day": Cell(day_name(day) if len(days) > 1 else "", order=day.toordinal()),
            "Model": words(row["model_version"] if len(models) > 1 else ""),
            "Slice": words(", ".join(json.loads(row["slices"]).values())),
            "See why": Cell(explain_command(commands, row), style="text shell"),
        }

    return Listing.of(map(describe, documents))


def _examples(alert: Row, documents: pa.Table, errors: pa.Table | None) -> list[Row]:
    of_model = equals(documents, "model_version", alert["model_version"])
    of_model &= numbers(documents, "shadow") == alert["shadow"]
    slices = documents["slices"].combine_chunks()
    values = ({ALL: ALL} | slices_of(text) for text in slices.dictionary.to_pylist())
    inside = np.array([each.get(alert["slice_name"]) == alert["slice_value"] for each in values])
    rows = documents.filter(of_model & inside[slices.indices.to_numpy()])
    if errors is not None and alert["field"] is not None:
        same = [equals(errors, key, alert[key]) for key in ("model_version", "section", "field")]
        ids = errors["document_id"].filter(np.logical_and.reduce(same))
        if len(erring := rows.filter(pc.is_in(rows["document_id"], ids.combine_chunks()))):
            # With the fewest other errors, the incident is the easiest to see.
            clearest = np.argsort(_badness(erring, "errors"), kind="stable")[:_EXAMPLES]
            return list(erring.take(clearest).to_pylist())
    for ranking in RANKINGS:
        if len(worst := _largest(_badness(rows, ranking), _EXAMPLES)):
            return list(rows.take(worst).to_pylist())
    return []


def _badness(rows: pa.Table, ranking: str) -> Array:
    """Score each row by the ranking: 0 for a flawless document, and more for a worse one."""
    values = np.sum([numbers(rows, name) for name in RANKINGS[ranking]], axis=0)
    return np.asarray(np.nan_to_num(values if ranking == "errors" else 1 - values))


def _largest(badness: Array, count: int) -> Array:
    """Return the worst rows. Ties go to the first rows, which keeps them in few row groups."""
    least = np.partition(badness, -count)[-count] if len(badness) > count else 0
    rows = np.flatnonzero((badness >= least) & (badness > 1e-9))
    return rows[np.argsort(-badness[rows], kind="stable")[:count]]


def _fetch(parquet: pq.ParquetFile, rows: Array, badness: Array) -> list[Row]:
    found: list[pa.RecordBatch] = []
    start, rows = 0, np.sort(rows)
    for group in range(parquet.num_row_groups):
        end = start + parquet.metadata.row_group(group).num_rows
        batches = parquet.iter_batches(row_groups=[group], columns=_SHOWN)
        found += take_rows(batches, rows[(rows >= start) & (rows < end)] - start)
        start = end
    taken = (row for batch in found for row in batch.to_pylist())
    return [row | {"badness": badness[n]} for n, row in zip(rows, taken, strict=True)]
