"""The one columnar form that every input layout is turned into.

A *record* is one document row, or the value rows that one read found for one document (with the
same file, timestamp and other columns). Its values are *cells*. They are packed into two binary
columns, so that taking, joining and shipping records moves whole documents and never single values.
"""

import functools
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from . import segments
from .arrays import Array, allocate, from_buffers, read_only
from .fields import SECTIONS, Field, first_step

MOST_NOTES = 20
MICROS = 1_000_000  # confidences are whole millionths
NO_CONFIDENCE = -1
NO_LINE_ITEM = -1
NO_SPAN = -1  # both ends of a predicted entity that has none
ANY_TABLE = 1 << len(SECTIONS)  # a bit of `sections`: the names of the file's tables are data
REPEATS_HEADER = 2 * ANY_TABLE  # another bit: a vendor gives a value again for each page
COUNTS_AS_EMPTY = ", so it counts as an empty prediction"  # ends such a record's `reason`
_END_OF_STREAM = 8  # bytes

CELL = np.dtype(
    [
        ("field", "<u2"),  # index into the batch's fields
        ("line_item", "<i4"),  # any number that tells a document's rows apart
        ("confidence", "<i4"),
        ("length", "<i4"),  # bytes of text; 0 only for a deletion under revisions = "value"
    ]
)

RECORD = pa.schema(
    [
        ("document_id", pa.string()),  # null only on a rejected record
        ("day", pa.date32()),  # of `processed_at`; null on an undated label or rejected record
        ("adjoins", pa.int8()),  # -1 on a prediction just after midnight, 1 on one just before
        ("timestamp", pa.int64()),  # orders revisions: `processed_at` or `labeled_at`, in µs
        ("model_version", pa.string()),  # null on labels
        ("shadow", pa.bool_()),  # never null
        ("auto_processed", pa.bool_()),
        ("sample_weight", pa.float64()),  # null where none is given
        ("labeled_fields", pa.string()),  # a sorted JSON list; null where all were checked
        ("sections", pa.uint8()),  # bit i is set if the file has a column for SECTIONS[i]
        ("tables", pa.string()),  # a JSON list of the `first_step` of a label's other tables
        ("whole", pa.bool_()),  # a document row; value rows may go on in other records
        ("file", pa.int32()),  # index into the run's list of files
        ("reason", pa.string()),  # why the reader rejects the record, without its values
    ]
)


def is_covered(field: Field, sections: int, tables: Collection[str]) -> bool:
    """Tell from a label's `sections` and `tables` whether its file has a column for the field."""
    outermost = (field.tables or [field.section])[0]
    if outermost in SECTIONS:
        return bool(sections >> SECTIONS.index(outermost) & 1)
    return bool(sections & ANY_TABLE) or first_step(outermost) in tables


def slice_column(name: str) -> str:
    """Return the name of the text column that holds a slice. These follow RECORD's columns."""
    return f"slice:{name}"


@dataclass(frozen=True)
class Cells:
    """The cells of consecutive records, flat, and in no particular order within a record.

    Each text is normalised UTF-8 and starts where that of the cell before ends. The text of an
    entity is its span, as `start:end`.
    """

    first: Array  # int64: record i has cells[first[i] : first[i + 1]]
    cells: Array  # CELL
    first_byte: Array  # int64: record i has text[first_byte[i] : first_byte[i + 1]]
    text: Array  # uint8

    @functools.cached_property
    def texts(self) -> pa.LargeStringArray:
        """The text of every cell, without a copy."""
        offsets = allocate(len(self.cells) + 1, np.int64)
        offsets[0], offsets[1:] = 0, self.cells["length"]
        offsets.cumsum(out=offsets)
        return from_buffers(pa.large_string(), offsets, self.text)

    def keep(self, mask: Array) -> "Cells":
        """Return the same records with only the cells that the mask selects."""
        first_byte = segments.offsets(self.cells["length"] * mask)[self.first]
        text = self.text[mask.repeat(self.cells["length"])]
        return Cells(
            segments.offsets(mask)[self.first], self.cells.compress(mask), first_byte, text
        )


@dataclass(frozen=True)
class Batch:
    """Records of one side: RECORD's columns, the slice columns, then `cells` and `text`."""

    records: pa.RecordBatch
    fields: tuple[Field, ...]
    notes: frozenset[str] = frozenset()  # of the reader, for the run's summary

    @classmethod
    def pack(
        cls,
        records: pa.RecordBatch,
        fields: Sequence[Field],
        cells: Cells,
        notes: Iterable[str] = (),
    ) -> "Batch":
        """Attach cells to records that have none, without a copy."""
        kind = pa.large_binary()
        packed = from_buffers(kind, cells.first * CELL.itemsize, cells.cells.view(np.uint8))
        text = from_buffers(kind, cells.first_byte, cells.text)
        records = records.append_column("cells", packed).append_column("text", text)
        return cls(records, (*fields,), frozenset(sorted(notes)[:MOST_NOTES]))

    def __len__(self) -> int:
        return int(self.records.num_rows)

    @functools.cached_property
    def cells(self) -> Cells:
        first, packed = _unpack(self.records["cells"])
        return Cells(first // CELL.itemsize, packed.view(CELL), *_unpack(self.records["text"]))

    def take(self, indices: Array | pa.Array) -> "Batch":
        """Return the records at `indices`. A null index gives a null record with no cells."""
        return Batch(self.records.take(indices), self.fields, self.notes)

    def __getitem__(self, part: slice) -> "Batch":
        return Batch(self.records[part], self.fields, self.notes)

    def to_ipc(self) -> pa.Buffer:
        schema = self.records.schema.with_metadata(
            {"fields": json.dumps(self.fields), "notes": json.dumps(sorted(self.notes))}
        )
        size = schema.serialize().size + pa.ipc.get_record_batch_size(self.records)
        block = pa.allocate_buffer(size + _END_OF_STREAM)  # a growing one would be copied often
        with pa.ipc.new_stream(pa.FixedSizeBufferWriter(block), schema) as writer:
            writer.write_batch(self.records)
        return block

    @classmethod
    def from_ipc(cls, data: bytes | pa.Buffer) -> "Batch":
        records = pa.ipc.open_stream(data).read_next_batch()
        about = records.schema.metadata
        return cls(records, _parse_fields(about[b"fields"]), frozenset(json.loads(about[b"notes"])))


@functools.lru_cache(maxsize=64)
def _parse_fields(text: bytes) -> tuple[Field, ...]:
    return tuple(Field(*field) for field in json.loads(text))


def _unpack(column: pa.Array) -> tuple[Array, Array]:
    if not len(column):
        return np.zeros(1, np.int64), read_only(np.zeros(0, np.uint8))
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return bounds - bounds[0], read_only(content)
