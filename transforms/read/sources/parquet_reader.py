"""All that relies on `ParquetReader`, the undocumented class behind Arrow's `ParquetFile`.

Only that class selects leaf columns by position, and reads a footer without the file around it.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from .source import Split

STREAM_BYTES = 96 << 20  # a larger row group is not fetched whole
_STREAM_BUFFER = 1 << 20


def parse_footer(data: bytes | pa.Buffer) -> pq.FileMetaData:
    reader = pq.ParquetReader()
    reader.open(pa.BufferReader(data))
    return reader.metadata


def check_footer(footer: pq.FileMetaData, size: int) -> None:
    """Raise on a damaged column entry, which aborts the process if it is asked for directly.

    A read checks all entries before it fetches anything, so one is begun and cut short.
    """
    with suppress(_Fetched):
        source = pa.PythonFile(_NoContent(size), mode="r")
        _open_reader(source, footer).read_all(use_threads=False)


class _Fetched(Exception):
    pass


class _NoContent(io.BytesIO):
    def __init__(self, size: int) -> None:
        self._size = size

    def tell(self) -> int:
        return self._size

    def read(self, size: int | None = -1) -> bytes:
        raise _Fetched


def _open_reader(
    source: pa.NativeFile,
    footer: pq.FileMetaData,
    dictionaries: Sequence[int] = (),
    stream: bool = False,
) -> pq.ParquetReader:
    """Open a reader that fetches a row group's columns ahead, or with `stream` bit by bit."""
    reader = pq.ParquetReader()
    reader.open(
        source,
        metadata=footer,
        read_dictionary=list(dictionaries),
        pre_buffer=not stream,
        buffer_size=_STREAM_BUFFER if stream else 0,
        coerce_int96_timestamp_unit="us",  # nanoseconds wrap round after the year 2262
        page_checksum_verification=True,
        arrow_extensions_enabled=True,  # or JSON could not be told from text
    )
    return reader


def arrow_schema(footer: pq.FileMetaData) -> pa.Schema:
    """Return the schema that a read would give."""
    for leaf in range(footer.num_columns):
        _ = footer.schema.column(leaf).path  # fails on a name that is not UTF-8
    return _open_reader(pa.BufferReader(b""), footer).schema_arrow.remove_metadata()


def read_row_group(
    source: pa.NativeFile, footer: pq.FileMetaData, split: Split, leaves: Sequence[int], rows: int
) -> Iterator[pa.RecordBatch]:
    """Read one row group, and never several: Arrow cannot read nested dictionaries across them."""
    reader = _open_reader(source, footer, split.dictionaries, stream=split.size > STREAM_BYTES)
    read = 0
    for batch in reader.iter_batches(rows, [split.number], list(leaves), use_threads=False):
        read += len(batch)
        yield batch
    if read != split.rows:
        raise OSError("it holds fewer rows than its footer says")
