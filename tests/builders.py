"""Batches and scores from plain dictionaries in the document-row layout.

Values go in as they are, unnormalised. A cell is a text, `(text, confidence)`,
`{"value": ..., "confidence": ...}` or a list of these. `day` is a date and `timestamp` a number.
"""

import json
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms.core.batch import CELL, MICROS, RECORD, Batch, Cells, slice_column
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import SIDES, Field
from docscore.transforms.join.joined import join
from docscore.transforms.read.plan import plan_reading
from docscore.transforms.read.sources.memory import table_input
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.schema.tables import SUMS
from docscore.transforms.score.scorer import score
from docscore.transforms.settings.models import Settings
from tests.transforms.score.reference import TABLES

DAY = date(2026, 3, 2)


def rows_within(group, section="", number=0):
    for table in TABLES:
        inner = f"{section}[].{table}" if section else table
        for position, row in enumerate(group.get(table) or []):
            yield inner, number * 1000 + position, row
            yield from rows_within(row, inner, number * 1000 + position)


def values_of(document):
    """Yield (field, line item, text, confidence) for every value."""
    groups = [("header", -1, document.get("header") or {})]
    groups += rows_within(document)
    for section, line_item, group in groups:
        for name, cells in group.items():
            for cell in () if name in TABLES else cells if isinstance(cells, list) else [cells]:
                if isinstance(cell, dict):
                    cell = (cell["value"], cell.get("confidence"))
                text, confidence = cell if isinstance(cell, tuple) else (cell, None)
                if text is not None:
                    yield Field(section, name), line_item, text, confidence
    for entity in document.get("entities") or []:
        span = f"{entity['start']}:{entity['end']}"
        yield Field("entities", entity["type"]), -1, span, entity.get("confidence")


def batch(documents, side, settings=None):
    settings = settings or Settings()
    fields, cells, texts, first, first_byte, records = {}, [], [], [0], [0], []
    for number, document in enumerate(documents):
        size = 0
        for field, line_item, text, confidence in values_of(document):
            texts.append(text.encode())
            size += len(texts[-1])
            micros = -1 if confidence is None else round(confidence * MICROS)
            cells.append((fields.setdefault(field, len(fields)), line_item, micros, len(texts[-1])))
        first.append(len(cells))
        first_byte.append(first_byte[-1] + size)
        record = {"document_id": str(number), "shadow": False, "whole": True, "file": 0}
        record |= {"sections": 0b1111, "adjoins": 0}
        if side == "predictions":
            record |= {"day": DAY, "model_version": "default"}
        record |= document | {slice_column(s): document.get(s) for s in settings.document_columns}
        if record.get("labeled_fields") is not None:
            record["labeled_fields"] = json.dumps(sorted(record["labeled_fields"]))
        records.append(record)
    schema = pa.schema(
        [*RECORD, *((slice_column(s), pa.string()) for s in settings.document_columns)]
    )
    text = np.frombuffer(b"".join(texts), np.uint8)
    packed = Cells(np.array(first), np.array(cells, CELL), np.array(first_byte), text)
    return Batch.pack(pa.RecordBatch.from_pylist(records, schema), list(fields), packed)


def scored(truth, predicted, settings=None, days=None):
    """Score two lists of documents. Those without a `document_id` are matched by position."""

    settings = settings or Settings()
    sides = [batch(truth, "ground_truth", settings)], [batch(predicted, "predictions", settings)]
    return score_batches(*sides, settings, days or Days(), [f"file-{n}" for n in range(9)])


def read_tables(truth, predicted, settings, days=None):
    """The batches of two tables in memory: the labels', then the predictions'."""
    inputs = {
        side: table_input(side, [t]) for side, t in zip(SIDES, (truth, predicted), strict=True)
    }
    plan = plan_reading(inputs, settings, days or Days())
    sides = plan.label_tasks, plan.prediction_tasks
    return [list(read_tasks(tasks, settings, days or Days())) for tasks in sides]


def sums_file(file):
    return pq.ParquetFile(file, read_dictionary=SUMS.coded_names)


def score_batches(truth, predicted, settings, days=None, files=()):
    return score(join(truth, predicted, settings, days or Days(), files), settings)
