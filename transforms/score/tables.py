"""The rows of the `documents`, `errors` and `rejects` tables."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, nullable
from ..core.batch import MICROS, NO_SPAN, Cells, slice_column
from ..core.fields import ENTITIES, TABLE
from ..schema.metrics import OUTCOME_COUNTS
from ..schema.tables import DOCUMENTS, ERRORS, REJECTS, STATUSES, UNLABELED
from ..settings.models import Settings
from .scored import OUTCOMES, WRONG, Scored

_KEYS = ("document_id", "model_version", "shadow")
_SUMS = ("anls_sum", "confidence_sum", "brier_sum", "brier_count")
_NEED_A_LABEL = (*OUTCOME_COUNTS, "true_line_items", "sample_weight", *_SUMS)


def document_tables(scored: Scored, settings: Settings) -> Iterator[tuple[str, pa.Table]]:
    """Yield the name and the rows of each table, with a column `date`, in order of that date."""
    days = scored.keys["day"]
    error_days = days.take(np.ascontiguousarray(scored.errors["unit"]))
    yield DOCUMENTS.name, document_rows(scored, settings).append_column("date", days)
    yield ERRORS.name, error_rows(scored, settings).append_column("date", error_days)
    rejects = scored.rejects.take(pc.sort_indices(scored.rejects["day"]))
    yield REJECTS.name, rejects.rename_columns({"day": "date"})


def document_rows(scored: Scored, settings: Settings) -> pa.Table:
    units = scored.units
    unlabeled = units["status"] == UNLABELED
    columns: dict[str, Any] = {name: scored.keys[name] for name in _KEYS}
    for name in ("q", "q_header", "q_line_items", "predicted_line_items", "complete", "automated"):
        columns[name] = np.ascontiguousarray(units[name])
    columns["fully_checked"] = np.ascontiguousarray(units["fully_checked"])
    for name in _NEED_A_LABEL:
        columns[name] = nullable(units[name], unlabeled)
    for name in ("perfect", "auto_processed"):
        columns[name] = nullable(units[name] == 1, units[name] < 0)
    columns["status"] = pa.array(STATUSES).take(np.ascontiguousarray(units["status"]))
    columns["min_confidence"] = _confidences(units["min_confidence"])
    columns["cluster"] = nullable(scored.cluster, scored.cluster < 0)
    columns["slices"] = _slices(scored.keys, settings)
    return DOCUMENTS.build(columns)


def error_rows(scored: Scored, settings: Settings) -> pa.Table:
    errors = scored.errors
    unit, field = np.ascontiguousarray(errors["unit"]), np.ascontiguousarray(errors["field"])
    true, predicted = errors["true_cell"], errors["predicted_cell"]
    kinds = np.array([one.kind for one in scored.fields], int)[field]
    outside_rows, entity = kinds != TABLE, kinds == ENTITIES
    true_row = _of_cells(scored.truth, "line_item", true)
    predicted_row = _of_cells(scored.predicted, "line_item", predicted)
    columns: dict[str, Any] = {name: scored.keys[name].take(unit) for name in _KEYS} | {
        "section": pa.array([one.shown.section for one in scored.fields], pa.string()).take(field),
        "field": pa.array([name for _, name in scored.fields], pa.string()).take(field),
        "line_item": nullable(np.where(true < 0, predicted_row, true_row), outside_rows),
        "predicted_line_item": nullable(predicted_row, outside_rows | (predicted < 0)),
        "outcome": pa.array(OUTCOMES).take(np.ascontiguousarray(errors["outcome"])),
        "confidence": _confidences(_of_cells(scored.predicted, "confidence", predicted)),
        "similarity": nullable(errors["similarity"], errors["outcome"] != WRONG),
    }
    columns["span_start"] = columns["span_end"] = pa.nulls(len(errors))
    if entity.any():
        spans = pc.coalesce(
            _texts(scored.truth, true, entity), _texts(scored.predicted, predicted, entity)
        )
        bounds = pc.split_pattern(spans, ":")
        for position, name in enumerate(("span_start", "span_end")):
            bound = pc.list_element(bounds, position).cast(pa.int64())
            columns[name] = pc.if_else(pc.equal(bound, NO_SPAN), None, bound)
    columns["true_value"] = columns["predicted_value"] = pa.nulls(len(errors))
    if settings.store_values:
        columns["true_value"] = _texts(scored.truth, true, ~entity)
        columns["predicted_value"] = _texts(scored.predicted, predicted, ~entity)
    return ERRORS.build(columns)


def _confidences(micros: Array) -> pa.Array:
    return nullable(micros / MICROS, micros < 0)


def _of_cells(cells: Cells, name: str, chosen: Array) -> Array:
    """Return an attribute of each chosen cell, or -1 where there is no cell."""
    result = np.full(len(chosen), -1)
    result[chosen >= 0] = cells.cells[name][chosen[chosen >= 0]]
    return result


def _texts(cells: Cells, chosen: Array, wanted: Array) -> pa.Array:
    return cells.texts.take(nullable(chosen, (chosen < 0) | ~wanted))


def _slices(keys: pa.RecordBatch, settings: Settings) -> pa.Array:
    members = []
    for name in settings.slice_columns:
        values = pc.dictionary_encode(keys[slice_column(name)])
        texts = [f"{_json(name)}: {_json(value)}" for value in values.dictionary.to_pylist()]
        members.append(pa.array(texts, pa.string()).take(values.indices))
    if not members:
        return pa.repeat("{}", len(keys))
    return pc.binary_join_element_wise("{", pc.binary_join_element_wise(*members, ", "), "}", "")


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
