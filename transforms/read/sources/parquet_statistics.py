"""What a footer says of each row group: its days, its size, and which of its texts repeat."""

import functools
import json
import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...core.batch import CELL
from ...core.days import Days
from ...core.limits import MAX_VALUE_CHARACTERS
from .. import times
from ..layout import DATE_ROLES, Layout, key_column
from ..leaves import Leaves
from ..parts import Kept, RowGroup
from .parquet import Footer

_TINY_ROWS, _TINY_BYTES = 200, 64 << 10  # measuring such a file costs as much as reading it
_MANY_VALUES = 2_000  # below this, a dictionary saves less than it costs
_LENGTH_BYTES = 4  # a plain text takes this for its length alone
_TEXT_BYTES = 8
_DOCUMENT_BYTES, _VALUE_ROW_BYTES = 100, 8
_NANOSECONDS = {"milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}


def plan_row_groups(
    footer: Footer, layout: Layout, leaves: Leaves, days: Days, zone: str
) -> Iterator[RowGroup]:
    """The row groups that may hold rows of the run."""
    by_day = layout.side == "predictions" and layout.dated and days.bounded
    keys = {key_column(key): value for key, value in footer.file.keys.items()}
    time, folder = (keys.get(layout.columns.get(role, "")) for role in DATE_ROLES)
    elsewhere = by_day and _keys_name_other_day(time, folder, days, zone)
    # Stragglers are filed late, so a folder rules out only files with no time of their own.
    if elsewhere and leaves.time is None:
        return
    time_leaf = leaves.time if by_day else None
    tiny = footer.row_groups == 1 and footer.rows <= _TINY_ROWS and footer.stored <= _TINY_BYTES
    if tiny and time_leaf is None:
        yield RowGroup(0, footer.rows, footer.rows * _DOCUMENT_BYTES + 2 * footer.stored, (), "all")
        return
    metadata = footer.parse()
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        kept: Kept | None = "all"
        if time_leaf is not None:
            column = group.column(time_leaf)
            if column.physical_type != metadata.schema.column(time_leaf).physical_type:
                raise OSError("its footer is damaged")  # asking for statistics would abort
            kept = _kept_by_statistics(column.statistics, days, zone)
        if kept and group.num_rows:
            kept = "few" if elsewhere and kept == "some" else kept
            size, dictionaries = _size(group, layout, leaves), _repeating(group, leaves)
            yield RowGroup(number, group.num_rows, size, dictionaries, kept)


@functools.lru_cache(maxsize=1024)
def _keys_name_other_day(time: str | None, folder: str | None, days: Days, zone: str) -> bool:
    day = np.array([times.folder_day(folder)])
    if time is not None:
        day = times.local_days(times.read_moments(pa.array([time]), "processed_at"), zone)
    return bool(day[0] > times.UNREADABLE and not times.within(day, days)[0])


def _kept_by_statistics(statistics: pq.Statistics | None, days: Days, zone: str) -> Kept | None:
    """How many rows the run keeps. Undatable ones are kept, to be rejected."""
    if statistics is None or not statistics.has_min_max or statistics.null_count != 0:
        return "some"
    kind = json.loads(statistics.logical_type.to_json())
    is_date = kind["Type"] == "Date"
    if not is_date and kind["Type"] != "Timestamp":
        return "some"
    unit = times.DAY * 1000 if is_date else _NANOSECONDS[kind["timeUnit"]]
    low, high = (raw * unit // 1000 for raw in (statistics.min_raw, statistics.max_raw))
    if not times.FIRST_DAY <= low // times.DAY <= high // times.DAY <= times.LAST_DAY:
        return "some"
    first, last = times.local_days(times.Moments(np.array([low, high]), np.full(2, is_date)), zone)
    if first > times.day_number(days.last) or last < times.day_number(days.first):
        return None
    return "all" if times.within(np.array([first, last]), days).all() else "some"


def _size(group: pq.RowGroupMetaData, layout: Layout, leaves: Leaves) -> int:
    """Roughly the bytes of a row group as a Batch."""
    size: int = group.num_rows * (_VALUE_ROW_BYTES if layout.value_rows else _DOCUMENT_BYTES)
    for column in map(group.column, leaves.values):
        count, stored = column.num_values, column.total_uncompressed_size
        text = max(stored, count * _TEXT_BYTES)
        if count >= _MANY_VALUES and _is_dictionary(column) and (known := column.statistics):
            count -= known.null_count or 0
            text = max(stored, count * _text_length(column, known))
        size += count * CELL.itemsize + text
    return size


def _text_length(column: pq.ColumnChunkMetaData, statistics: pq.Statistics) -> int:
    """A guess at the length of texts that a dictionary has made look small."""
    if not statistics.has_min_max:  # writers leave out long texts
        dictionary = column.data_page_offset - (column.dictionary_page_offset or 0)
        index_bits = 8 * (column.total_compressed_size - dictionary) / column.num_values
        entries = 2 ** min(max(index_bits, 0), 32)
        return min(int(column.total_uncompressed_size / entries), MAX_VALUE_CHARACTERS)
    lengths = (max(len(text), _TEXT_BYTES) for text in (statistics.min_raw, statistics.max_raw))
    return math.isqrt(math.prod(lengths))


def _repeating(group: pq.RowGroupMetaData, leaves: Leaves) -> tuple[int, ...]:
    """The leaves to read as dictionaries, so that each distinct text is normalised once."""
    if group.num_rows * 10 < _MANY_VALUES:
        return ()
    return tuple(
        leaf
        for leaf in leaves.needed
        if (column := group.column(leaf)).num_values >= _MANY_VALUES
        and column.total_uncompressed_size < column.num_values * _LENGTH_BYTES
        and _is_dictionary(column)
    )


def _is_dictionary(column: pq.ColumnChunkMetaData) -> bool:
    # Arrow cannot go on with a dictionary where the writer fell back on a delta encoding.
    return (
        column.physical_type == "BYTE_ARRAY"
        and any("DICTIONARY" in encoding for encoding in column.encodings)
        and not any(encoding.startswith("DELTA") for encoding in column.encodings)
    )
