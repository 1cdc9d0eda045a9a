"""A Parquet file as a source. Planning needs only its footer, and a split is a row group."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ... import storage
from ..times import DayFilter
from .parquet_reader import arrow_schema, check_footer, parse_footer, read_row_group
from .parquet_statistics import measure_row_groups
from .source import InputFile, Projection, ReadSplit, Source, Split, reading

_MAGIC = b"PAR1"
_TRAILER = 8  # the footer's length and the magic
_FOOTER_GUESS = 8 << 10
_TINY_ROWS, _TINY_BYTES = 200, 64 << 10  # measuring such a file costs as much as reading it
_CODEC = pa.Codec("snappy")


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
        yield from measure_row_groups(footer, wanted, days)

    @contextmanager
    def open(self) -> Iterator[ReadSplit]:
        with storage.open_input(self.file.path, self.file.size) as opened:
            yield functools.partial(read_row_group, opened, self._footer())

    def _footer(self) -> pq.FileMetaData:
        if self.packed_footer:
            return _unpack(self.packed_footer, self.footer_length)
        return parse_footer(_fetch_footer(self.file, self.footer_length))


def parquet_sources(files: Sequence[InputFile]) -> Iterator[ParquetSource]:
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
            if not (footer.num_rows and footer.num_row_groups):
                continue
            # Comparing the Parquet schemas themselves would overlook the names of groups.
            if (outline := str(footer.schema).partition("\n")[2]) != last_outline:
                last_outline, schema = outline, arrow_schema(footer)
                schema = schemas.setdefault(schema.serialize().to_pybytes(), schema)
            size = footer.num_rows, footer.row_group(0).total_byte_size
        tiny = footer.num_row_groups == 1 and size[0] <= _TINY_ROWS and size[1] <= _TINY_BYTES
        packed = _CODEC.compress(raw, asbytes=True)
        yield ParquetSource(file, schema, len(raw), packed, size if tiny else None)


@functools.lru_cache(maxsize=4)
def _unpack(packed: bytes, length: int) -> pq.FileMetaData:
    return parse_footer(_CODEC.decompress(packed, length))


def _fetch_footer(file: InputFile, length: int = _FOOTER_GUESS) -> bytes:
    """The end of a file from its footer on, fetched in one request if `length` is enough."""

    def tail(count: int) -> bytes:
        count = min(count, file.size)
        return storage.read_bytes(file.path, file.size - count, count) if count else b""

    data = tail(length)
    if not data.endswith(_MAGIC):
        raise OSError("it is not a Parquet file, or it is cut short")
    if (actual := int.from_bytes(data[-_TRAILER:-4], "little") + _TRAILER) > length:
        data = tail(actual)
    return data[-actual:]
