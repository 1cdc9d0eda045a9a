"""From rows in either layout to a Batch."""

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import Batch
from ..core.errors import DocscoreError
from ..core.fields import SECTIONS
from ..settings.models import Settings
from .document_rows import add_document_rows
from .kernels import CONFIDENCE_RANGE
from .layout import VALUE_ROLES, Layout
from .packing import CellPacker
from .records import Dating, Reasons, assemble, labeled_as_text, read_records
from .sources.source import ROW_FAULT, ROW_NOTE
from .value_rows import add_value_rows, find_records

_ENOUGH_CONFIDENCES = 1_000  # fewer may all come from a stray document or two
_SOME_CONFIDENCES = 20


class Converter:
    """Converts the rows of one task or table, and watches the range of their confidences."""

    def __init__(self, settings: Settings, dating: Dating) -> None:
        self._settings = settings
        self._dating = dating
        self._tally = np.zeros(1, CONFIDENCE_RANGE)

    def to_batch(self, rows: pa.RecordBatch, files: Array, layout: Layout) -> Batch:
        """Convert rows that have a plain schema. `files` says which file each row is from."""
        columns = {
            role: rows.column(name)
            for role, name in layout.columns.items()
            if role not in SECTIONS and role not in VALUE_ROLES
        }
        if "labeled_fields" in columns:
            columns["labeled_fields"] = labeled_as_text(columns["labeled_fields"])
        if ROW_FAULT in rows.schema.names and rows[ROW_FAULT].null_count < len(rows):
            columns[ROW_FAULT] = rows[ROW_FAULT]
        if layout.value_rows:
            examples, record = find_records(rows, [*columns.values(), pa.array(files)], layout)
            columns = {role: column.take(examples) for role, column in columns.items()}
            files = files[examples]
        reasons = Reasons(len(files))
        records = read_records(columns, layout, self._settings, self._dating, reasons)
        packer = CellPacker(self._settings, layout, reasons)
        if layout.value_rows:
            add_value_rows(packer, rows, record)
        else:
            add_document_rows(packer, rows)
        cells = packer.pack(self._tally)
        notes = (
            rows[ROW_NOTE].drop_null().unique().to_pylist() if ROW_NOTE in rows.schema.names else []
        )
        return Batch.pack(assemble(records, files, reasons), packer.fields, cells, notes)

    def check_confidence_scale(self, source: str, whole_input: bool = True) -> None:
        """Fail if the confidences as a whole are on another scale. Outliers are only rejected."""
        scale = self._settings.predictions.confidence_scale
        given, highest = self._tally[0]["given"], self._tally[0]["highest"]
        if given < _ENOUGH_CONFIDENCES and not whole_input:
            return
        if self._tally[0]["percentages"] > given / 2:
            raise DocscoreError(
                f"Most confidences in {source} are above {scale:g}. If they run from 0 to 100, "
                "set `confidence_scale = 100` under [predictions] in the settings."
            )
        if scale >= 100 and given >= _SOME_CONFIDENCES and 0.5 < highest <= 1:
            raise DocscoreError(
                f"No confidence in {source} is above 1, yet `confidence_scale` is {scale:g}. "
                "Remove that setting."
            )
