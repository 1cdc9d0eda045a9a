"""Reading a table that is already in memory."""

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...core.days import Days
from ...core.fields import Side
from ...settings.models import Settings
from ..arrow_types import naming, plain_schema
from ..checks import check_fields_found, check_settings_apply, choose_dating, notes_on
from ..convert import Converter
from ..layout import Layout, Shape, lay_out, learn_vocabulary
from ..selection import Selection

_CHUNK_BYTES = 64 << 20


def read_table(
    table: pa.Table, side: Side, settings: Settings, days: Days, counterpart: pa.Schema
) -> list[Batch]:
    """One side's records. `counterpart` is the schema of the other side's table."""
    source = f"the {side.replace('_', ' ')}"
    with naming(source):
        layout, schema, predictions_dated = _understand(table.schema, side, settings, counterpart)
        dating = choose_dating(predictions_dated, settings, days)
        converter, selection = Converter(settings, dating), Selection(dating, days)
        if table.schema != schema:
            table = table.cast(schema)
        batches = []
        for rows in _chunks(table):
            if side == "predictions" and days.bounded:
                rows = rows.filter(selection.keep(rows, layout))
            batches.append(converter.to_batch(rows, np.zeros(len(rows), np.int32), layout))
    converter.check_confidence_scale(source)
    return batches


def review_tables(
    truth: pa.Schema, predicted: pa.Schema, settings: Settings, days: Days
) -> list[str]:
    """Check two tables' columns against the settings, and give the notes that a run would."""
    sides: dict[Side, tuple[pa.Schema, pa.Schema]] = {
        "ground_truth": (truth, predicted),
        "predictions": (predicted, truth),
    }
    layouts: dict[Side, list[Layout]] = {}
    for side, (own, other) in sides.items():
        with naming(f"the {side.replace('_', ' ')}"):
            layout, _, dated = _understand(own, side, settings, other)
        layouts[side] = [layout]
    check_settings_apply(layouts, settings)
    return notes_on(layouts, settings, choose_dating(dated, settings, days))


def _chunks(table: pa.Table) -> list[pa.RecordBatch]:
    if not table.num_rows:
        return [pa.RecordBatch.from_pylist([], table.schema)]
    pieces = 1 + table.get_total_buffer_size() // _CHUNK_BYTES
    chunks: list[pa.RecordBatch] = table.combine_chunks().to_batches(-(-table.num_rows // pieces))
    return chunks


def _understand(
    schema: pa.Schema, side: Side, settings: Settings, counterpart: pa.Schema
) -> tuple[Layout, pa.Schema, bool]:
    """The layout, the plain schema, and whether predictions are dated."""
    other: Side = "predictions" if side == "ground_truth" else "ground_truth"
    shapes = {side: [Shape(plain_schema(schema))], other: [Shape(plain_schema(counterpart))]}
    vocabulary = learn_vocabulary(shapes, settings)
    layout = lay_out(shapes[side][0], side, settings, vocabulary)
    check_fields_found([layout])
    predicted = shapes["predictions"][0].schema
    dated = vocabulary.names["predictions"].column("processed_at", predicted.names) is not None
    return layout, shapes[side][0].schema, dated
