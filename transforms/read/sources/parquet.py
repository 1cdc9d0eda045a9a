"""A Parquet file as a source. Planning needs only its footer, and a split is a row group."""

import functools
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ... import storage
from ...core.batch import CELL
from ...core.limits import MAX_VALUE_CHARACTERS
from .. import times
from ..arrow_types import leaf_paths, plain_schema
from ..times import DayFilter, Kept
from .parquet_reader import arrow_schema, check_footer, parse_footer, read_row_group
from .source import InputFile, Opening, Projection, ReadSplit, Source, Split, reading

_MAGIC, _ENCRYPTED = b"PAR1", b"PARE"
_TRAILER = 8  # the footer's length and the magic
_FOOTER_GUESS = 8 << 10
_TINY_ROWS, _TINY_BYTES = 200, 64 << 10  # measuring such a file costs as much as reading it
_CODEC = pa.Codec("snappy")

_MANY_VALUES = 2_000  # below this, a dictionary saves less than it costs
_LENGTH_BYTES = 4  # a plain text takes this for its length alone
_TEXT_BYTES = 8
_ALWAYS_NULL = ("UNKNOWN", "NULL")  # Parquet's name for that logical type, and Arrow's
_NANOSECONDS = {"milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}


@dataclass
class ParquetSource(Source):
    footer_length: int
    packed_footer: bytes  # 20,000 parsed footers would take a gigabyte
    tiny: tuple[int, int] | None  # the rows and the bytes of a file that is not worth measuring

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the footer, which would make the graph large. A worker fetches it again."""
        return vars(self) | {"packed_footer": b""}

    def splits(self, wanted: Projection, days: DayFilter | None = None) -> Iterator[Split]:
        if self.tiny and days is None and wanted.values is not None:
            rows, stored = self.tiny
            yield Split(0, rows, rows * wanted.row_bytes + 2 * stored)
            return
        footer = self._footer()
        check_footer(footer, self.file.size)
        yield from _measure_row_groups(footer, wanted, days)

    @contextmanager
    def open(self) -> Iterator[ReadSplit]:
        with storage.open_input(self.file.path, self.file.size) as opened:
            yield functools.partial(read_row_group, opened, self._footer())

    def count_values(self, path: tuple[str, ...]) -> int:
        """Ask the footer, since a column that is not scored may be large. It may count nulls."""
        paths = enumerate(leaf_paths(plain_schema(self.schema)))
        leaves, footer = (
            [leaf for leaf, found in paths if found[: len(path)] == path],
            self._footer(),
        )
        check_footer(footer, self.file.size)
        count = 0
        for group, leaf in itertools.product(range(footer.num_row_groups), leaves):
            if footer.schema.column(leaf).logical_type.type not in _ALWAYS_NULL:
                known = _statistics(footer, group, leaf)
                nulls = known.null_count if known and known.has_null_count else 0
                count += footer.row_group(group).column(leaf).num_values - nulls
        return count

    def _footer(self) -> pq.FileMetaData:
        if self.packed_footer:
            return _unpack(self.packed_footer, self.footer_length)
        return parse_footer(_fetch_footer(self.file, self.footer_length))


def parquet_sources(files: Sequence[InputFile], _: Opening) -> Iterator[ParquetSource]:
    """Read the footers. A file without rows is left out, since its columns say nothing."""

    def fetch(file: InputFile) -> bytes:
        with reading(file.path):
            return _fetch_footer(file)

    # Files of one shape share a schema object, by which the plan then groups them.
    schemas: dict[bytes, pa.Schema] = {}
    last_outline, schema = None, None
    for file, raw in zip(files, storage.in_parallel(files[0].path, fetch, files), strict=True):
        with reading(file.path):
            footer = parse_footer(raw)
            # Some writers leave the footer's own count of rows at 0.
            rows = sum(footer.row_group(n).num_rows for n in range(footer.num_row_groups))
            if not rows:
                continue
            # Comparing the Parquet schemas themselves would overlook the names of groups.
            if (outline := str(footer.schema).partition("\n")[2]) != last_outline:
                last_outline, schema = outline, arrow_schema(footer)
                schema = schemas.setdefault(schema.serialize().to_pybytes(), schema)
            size = rows, footer.row_group(0).total_byte_size
        tiny = footer.num_row_groups == 1 and size[0] <= _TINY_ROWS and size[1] <= _TINY_BYTES
        packed = _CODEC.compress(raw, asbytes=True)
        yield ParquetSource(file, schema, len(raw), packed, size if tiny else None)


@functools.lru_cache(maxsize=4)
def _unpack(packed: bytes, length: int) -> pq.FileMetaData:
    return parse_footer(_CODEC.decompress(packed, length))


def _fetch_footer(file: InputFile, length: int = _FOOTER_GUESS) -> bytes:
    """Return the end of a file from its footer on, in one request if `length` is enough."""

    def tail(count: int) -> bytes:
        count = min(count, file.size)
        return storage.read_bytes(file.path, file.size - count, count) if count else b""

    data = tail(length)
    if data.endswith(_ENCRYPTED):
        raise OSError("it is encrypted, and docscore takes no keys")
    if not data.endswith(_MAGIC):
        other = "" if file.path.endswith(".parquet") else "; for another format set `format`"
        raise OSError(f"it is not a Parquet file, or it is cut short{other}")
    if (actual := int.from_bytes(data[-_TRAILER:-4], "little") + _TRAILER) > length:
        data = tail(actual)
    return data[-actual:]


def _measure_row_groups(
    footer: pq.FileMetaData, wanted: Projection, days: DayFilter | None
) -> Iterator[Split]:
    """Yield a split for each row group that may hold rows of the run."""
    for number in range(footer.num_row_groups):
        group = footer.row_group(number)
        kept: Kept | None = "all"
        if days and wanted.time is not None:
            kept = _kept_by_statistics(_statistics(footer, number, wanted.time), days)
        if kept and group.num_rows:
            size = _size(group, wanted)
            yield Split(number, group.num_rows, size, kept, _repeating(group, wanted))


def _statistics(footer: pq.FileMetaData, group: int, leaf: int) -> pq.Statistics | None:
    column = footer.row_group(group).column(leaf)
    if column.physical_type != footer.schema.column(leaf).physical_type:
        raise OSError("its footer is damaged")  # asking for statistics would abort
    return column.statistics


def _kept_by_statistics(statistics: pq.Statistics | None, days: DayFilter) -> Kept | None:
    """Return how many rows the run keeps, or None for none. Undatable ones stay, to be rejected."""
    if statistics is None or not statistics.has_min_max or statistics.null_count != 0:
        return "some"
    kind = json.loads(statistics.logical_type.to_json())
    is_date = kind["Type"] == "Date"
    if not is_date and kind["Type"] != "Timestamp":
        return "some"
    unit = times.DAY * 1000 if is_date else _NANOSECONDS[kind["timeUnit"]]
    low, high = (raw * unit // 1000 for raw in (statistics.min_raw, statistics.max_raw))
    return days.kept(low, high, is_date)


def _size(group: pq.RowGroupMetaData, wanted: Projection) -> int:
    """Estimate the bytes of a row group as a Batch, or as Arrow columns if no cells are wanted."""
    if wanted.values is None:
        columns = map(group.column, wanted.needed)
        return sum(max(c.total_uncompressed_size, c.num_values * _TEXT_BYTES) for c in columns)
    size: int = group.num_rows * wanted.row_bytes
    for column in map(group.column, wanted.values):
        count, stored = column.num_values, column.total_uncompressed_size
        text = max(stored, count * _TEXT_BYTES)
        if count >= _MANY_VALUES and _is_dictionary(column) and (known := column.statistics):
            count -= known.null_count or 0
            text = max(stored, count * _text_length(column, known))
        size += count * CELL.itemsize + text
    return size


def _text_length(column: pq.ColumnChunkMetaData, statistics: pq.Statistics) -> int:
    """Estimate the length of texts that a dictionary has made look small."""
    if not statistics.has_min_max:  # writers leave out long texts
        dictionary = column.data_page_offset - (column.dictionary_page_offset or 0)
        index_bits = 8 * (column.total_compressed_size - dictionary) / column.num_values
        entries = 2 ** min(max(index_bits, 0), 32)
        return min(int(column.total_uncompressed_size / entries), MAX_VALUE_CHARACTERS)
    lengths = (max(len(text), _TEXT_BYTES) for text in (statistics.min_raw, statistics.max_raw))
    return math.isqrt(math.prod(lengths))


def _repeating(group: pq.RowGroupMetaData, wanted: Projection) -> tuple[int, ...]:
    """Return the leaves to read as dictionaries, so that each distinct text is normalised once."""
    if wanted.values is None or group.num_rows * 10 < _MANY_VALUES:
        return ()
    return tuple(
        leaf
        for leaf in wanted.needed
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
