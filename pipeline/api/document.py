"""Scoring one document that is given as plain Python data."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from docscore.transforms.core.days import EVERY_DAY, today
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import SIDES, Side
from docscore.transforms.join.joined import join
from docscore.transforms.read.arrow_types import count_leaves, naming
from docscore.transforms.read.columns import lay_out_all
from docscore.transforms.read.convert import Converter
from docscore.transforms.read.inference import from_python
from docscore.transforms.read.layout import DOCUMENT_ROLES, Layout, Shape
from docscore.transforms.read.names import fold
from docscore.transforms.read.records import Dating
from docscore.transforms.score.explanation import DocumentScore, explain
from docscore.transforms.settings.loading import given_settings
from docscore.transforms.settings.models import Settings

Document = Mapping[str, Any]

_NAMES: dict[Side, str] = {"ground_truth": "the ground truth", "predictions": "the prediction"}


def score_document(
    ground_truth: Document, prediction: Document, settings: Settings | None = None
) -> DocumentScore:
    """Score one prediction. Each side is a tree of dictionaries and lists.

    A cell is a scalar, `{"value": ..., "confidence": ...}` or a list of either. A section that
    the ground truth has no key for is not scored.

    >>> score_document({"header": {"total": 12.5}}, {"header": {"total": "12,50"}}).q
    1.0
    """
    settings = given_settings(settings)
    if not (isinstance(ground_truth, Mapping) and isinstance(prediction, Mapping)):
        raise UsageError("Give each side as a dictionary; an empty prediction is {}.")
    documents = dict(zip(SIDES, (ground_truth, prediction), strict=True))
    rows = {side: _as_row(document, side, settings) for side, document in documents.items()}
    schemas = tuple(rows[side].schema.serialize().to_pybytes() for side in SIDES)
    converter = Converter(settings, Dating(settings.timezone, today(settings.timezone)))
    batches = []
    for side, [layout] in _layouts(schemas, settings.model_dump_json()).items():
        if not layout.holds_fields and (layout.unused or side == "ground_truth"):
            raise UsageError(
                f"No key of {_NAMES[side]} is a field. Give both sides the same keys, or each a "
                "`header`, `line_items` or `entities`."
            )
        if side == "ground_truth":
            unscored = [
                f.name
                for (top, *inner), f in layout.unused.items()
                if count_leaves(rows[side][top], tuple(inner))
            ]
        with naming(_NAMES[side]):
            batches.append([converter.to_batch(rows[side], np.zeros(1, np.int32), layout)])
    joined = join(batches[0], batches[1], settings, EVERY_DAY, ())
    for reject in joined.rejects.to_pylist():
        raise UsageError(f"In {_NAMES[reject['side']]}, {reject['reason']}.")
    return replace(explain(joined, settings)[0], document_id="", unscored=tuple(unscored))


@functools.lru_cache(maxsize=256)
def _layouts(schemas: tuple[bytes, ...], settings: str) -> dict[Side, list[Layout]]:
    """Return the layouts for a pair of schemas. A caller's documents mostly share their shape."""
    shapes = {
        side: [Shape(pa.ipc.read_schema(pa.py_buffer(schema)), (), _NAMES[side])]
        for side, schema in zip(SIDES, schemas, strict=True)
    }
    return lay_out_all(shapes, Settings.model_validate_json(settings), whole_labels=True)


def _as_row(document: Document, side: Side, settings: Settings) -> pa.RecordBatch:
    """Make a document row. Its id, time and model are left out, since both sides are one pair."""
    names = settings.side(side).columns
    roles = {*DOCUMENT_ROLES[side], *settings.slice_columns} - {
        "labeled_fields",
        *settings.header,
        *settings.where_columns,
    }
    left_out = {fold(name) for role in roles for name in (role, names.get(role, role))}
    try:
        columns = {
            str(key): from_python([value], names.get("value", "value"))
            for key, value in document.items()
            if fold(str(key)) not in left_out
        }
    except (TypeError, ValueError, OverflowError, NotImplementedError, RecursionError) as error:
        # Arrow's own message quotes the value.
        raise UsageError(
            f"Cannot read {_NAMES[side]} ({type(error).__name__}). "
            "A value must be a text, a number, a boolean or a date."
        ) from None
    return pa.record_batch({"document_id": ["0"], **columns})
