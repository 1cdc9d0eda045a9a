"""One side's records from many batches, read as one list without copying their cells."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array, allocate, read_only
from ..core.batch import CELL, RECORD, Batch, Cells, slice_column
from ..core.compiled import kernel
from ..core.fields import Field
from ..core.limits import check_field_count
from ..settings.models import Settings


def shared_fields(batches: Sequence[Batch], settings: Settings) -> tuple[Field, ...]:
    """Return the batches' fields and any required or critical ones, by section and name."""
    fields = {field for known in {batch.fields for batch in batches} for field in known}
    for alternative in settings.alternatives:
        named = alternative.named_among(fields)
        fields.update(field for field, given in named.items() if given.required or given.critical)
    check_field_count(len(fields))
    return tuple(sorted(fields))


class Records:
    def __init__(
        self, batches: Sequence[Batch], fields: tuple[Field, ...], settings: Settings
    ) -> None:
        self.fields = fields
        self.notes = frozenset[str]().union(*(batch.notes for batch in batches))
        self._batches = [batch for batch in batches if len(batch)]
        self._first_record = segments.offsets(np.array([len(b) for b in self._batches], np.int64))
        names = RECORD.names + [slice_column(name) for name in settings.document_columns]
        parts = [batch.records.select(names) for batch in self._batches]
        if not parts:
            schema = pa.schema([*RECORD, *((name, pa.string()) for name in names[len(RECORD) :])])
            parts = [pa.RecordBatch.from_pylist([], schema)]
        self.columns: pa.RecordBatch = parts[0] if len(parts) == 1 else pa.concat_batches(parts)
        cells, nothing = [batch.cells for batch in self._batches], np.zeros(0, np.int64)
        self.cell_counts = np.concatenate([nothing, *(np.diff(c.first) for c in cells)])
        self.byte_counts = np.concatenate([nothing, *(np.diff(c.first_byte) for c in cells)])

    def __len__(self) -> int:
        return int(self._first_record[-1])

    def gather(self, members: Array, first_member: Array | None = None) -> Cells:
        """Copy the cells of `members`. With `first_member`, each segment becomes one record."""
        first = segments.offsets(self.cell_counts[members])
        first_byte = segments.offsets(self.byte_counts[members])
        cells, text = allocate(first[-1], CELL), allocate(first_byte[-1], np.uint8)
        order = members.argsort()
        wanted = members[order]
        bounds = wanted.searchsorted(self._first_record).tolist()
        index = {field: position for position, field in enumerate(self.fields)}
        numbers = {
            fields: np.array([index[field] for field in fields], np.uint16)
            for fields in {batch.fields for batch in self._batches}
        }
        for batch, base, start, end in zip(
            self._batches, self._first_record, bounds, bounds[1:], strict=False
        ):
            source = batch.cells
            _copy(
                (source.first, source.first_byte, read_only(source.cells), read_only(source.text)),
                wanted[start:end] - base,
                numbers[batch.fields],
                (first, first_byte, cells, text),
                order[start:end],
            )
        if first_member is not None:
            first, first_byte = first[first_member], first_byte[first_member]
        return Cells(first, read_only(cells), first_byte, read_only(text))


@kernel
def _copy(
    source: tuple[Array, Array, Array, Array],
    records: Array,
    field_numbers: Array,
    target: tuple[Array, Array, Array, Array],
    places: Array,
) -> None:
    first, first_byte, cells, text = source
    new_first, new_first_byte, new_cells, new_text = target
    for index in range(len(records)):
        record, place = records[index], places[index]
        start, new_start = np.uint64(first[record]), np.uint64(new_first[place])
        for step in range(np.uint64(first[record + 1] - first[record])):
            cell, new_cell = cells[start + step], new_cells[new_start + step]
            new_cell["field"], new_cell["length"] = field_numbers[cell["field"]], cell["length"]
            new_cell["line_item"], new_cell["confidence"] = cell["line_item"], cell["confidence"]
        start, new_start = np.uint64(first_byte[record]), np.uint64(new_first_byte[place])
        for step in range(np.uint64(first_byte[record + 1] - first_byte[record])):
            new_text[new_start + step] = text[start + step]
