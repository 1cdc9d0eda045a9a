"""The reader's compiled loops, which measure columns of values and copy them into cells."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, read_only
from ..core.batch import MICROS, NO_CONFIDENCE
from ..core.compiled import kernel
from ..core.limits import MAX_VALUE_CHARACTERS

BAD_CONFIDENCE, TOO_LONG = 1, 2
SIZE = np.dtype([("cells", "i8"), ("bytes", "i8")])  # of a record, or where its next value goes
# The confidences seen: how many, how many of them look like percentages, and the highest.
CONFIDENCE_RANGE = np.dtype([("given", "i8"), ("percentages", "i8"), ("highest", "f8")])


class Values(NamedTuple):
    """Where a column's values belong. Each array has an entry for each value, unless noted."""

    record: Array  # int32
    line_item: Array  # int32
    field: Array  # int32 codes, where -1 drops the value; just one if all are of one field
    confidence: Array = read_only(np.zeros(0))  # float64, as given; NaN or empty for none
    keep_absent: bool = False  # an absent value is a deletion, and gets a cell of no length

    def take(self, indices: Array) -> "Values":
        return Values(
            self.record[indices],
            self.line_item[indices],
            self.field[indices] if len(self.field) == len(self.record) else self.field,
            self.confidence[indices] if len(self.confidence) else self.confidence,
            self.keep_absent,
        )

    def repeat(self, counts: Array) -> "Values":
        """Repeat each place, for the items of a list. The fields are left as they are."""
        confidence = self.confidence.repeat(counts) if len(self.confidence) else self.confidence
        record, line_item = self.record.repeat(counts), self.line_item.repeat(counts)
        return Values(record, line_item, self.field, confidence, self.keep_absent)

    def rated(self, given: Array) -> "Values":
        """Set the confidences. Where none is given, that of the object or row stays."""
        if len(self.confidence):
            given = np.where(np.isnan(given), self.confidence, given)
        return self._replace(confidence=given)


class Texts(NamedTuple):
    """The texts of a column's values, as the buffers of a string array."""

    entry: Array  # each value's index into the array, or -1; empty if value i has entry i
    offsets: Array
    data: Array


@kernel
def measure_cells(
    values: Values, texts: Texts, scale: float, sizes: Array, faults: Array, tally: Array
) -> None:
    """Add each record's cells and bytes to `sizes`, and mark the records that are at fault."""
    record, _, field, confidence, keep_absent = values
    entry, offsets, data = texts
    factor = MICROS / scale
    given, percentages, highest = 0, 0, tally[0]["highest"]
    for i in range(len(record)):
        if field[i if len(field) > 1 else 0] < 0:
            continue
        index = entry[i] if len(entry) else i
        length = offsets[index + 1] - offsets[index] if index >= 0 else 0
        if length == 0 and not keep_absent:
            continue
        owner = np.uint32(record[i])
        sizes[owner]["cells"] += 1
        sizes[owner]["bytes"] += length
        if length > MAX_VALUE_CHARACTERS:
            characters = 0
            for position in range(offsets[index], offsets[index + 1]):
                characters += (data[position] & 0xC0) != 0x80
            if characters > MAX_VALUE_CHARACTERS:
                faults[owner] = TOO_LONG
        if length and len(confidence) and confidence[i] == confidence[i]:
            given += 1
            highest = max(highest, confidence[i])
            if not -0.5 <= confidence[i] * factor <= MICROS + 0.5:
                faults[owner] = BAD_CONFIDENCE
                percentages += 0 < confidence[i] <= 100 * scale
    tally[0]["given"] += given
    tally[0]["percentages"] += percentages
    tally[0]["highest"] = highest


@kernel
def scatter_cells(
    values: Values, texts: Texts, scale: float, cursors: Array, cells: Array, text: Array
) -> None:
    """Write each value at its record's next cell and byte. A negative cursor drops the record."""
    record, line_item, field, confidence, keep_absent = values
    entry, offsets, data = texts
    factor = MICROS / scale
    for i in range(len(record)):
        code = field[i if len(field) > 1 else 0]
        index = entry[i] if len(entry) else i
        length = offsets[index + 1] - offsets[index] if index >= 0 else 0
        owner = np.uint32(record[i])
        if code < 0 or cursors[owner]["cells"] < 0 or (length == 0 and not keep_absent):
            continue
        cell = cells[np.uint64(cursors[owner]["cells"])]
        cell["field"] = code
        cell["line_item"] = line_item[i]
        cell["length"] = length
        if length and len(confidence) and confidence[i] == confidence[i]:
            cell["confidence"] = np.rint(confidence[i] * factor)
        else:
            cell["confidence"] = NO_CONFIDENCE
        source, target = np.uint64(offsets[index]), np.uint64(cursors[owner]["bytes"])
        for step in range(np.uint64(length)):  # unsigned, to spare the check for negative indices
            text[target + step] = data[source + step]
        cursors[owner]["cells"] += 1
        cursors[owner]["bytes"] += length
