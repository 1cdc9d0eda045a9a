"""Opening Parquet files."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet as pq

from ... import storage
from ...core.errors import DocscoreError
from ..listing import InputFile

_MAGIC = b"PAR1"
_TRAILER = 8  # the footer's length and the magic
_FOOTER_GUESS = 8 << 10
_STREAM_BUFFER = 1 << 20


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Report a failure to fetch or decode as that of the file."""
    try:
        yield
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError):
            raise
        if isinstance(error, OSError) and error.errno:  # the system's refusal, not the content
            raise DocscoreError(f"Cannot read {path}: {os.strerror(error.errno)}.") from None
        detail = "".join(filter(str.isprintable, str(error).partition("\n")[0]))
        raise DocscoreError(
            f"Cannot read {path}: {detail.rstrip('.')}. "
            "Export it again, or move it out of the input."
        ) from None


def fetch_footer(file: InputFile, length: int = _FOOTER_GUESS) -> bytes:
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
        open_reader(source, footer).read_all(use_threads=False)


class _Fetched(Exception):
    pass


class _NoContent(io.BytesIO):
    def __init__(self, size: int) -> None:
        self._size = size

    def tell(self) -> int:
        return self._size

    def read(self, size: int | None = -1) -> bytes:
        raise _Fetched


def open_reader(
    source: pa.NativeFile,
    footer: pq.FileMetaData,
    dictionaries: Sequence[int] = (),
    stream: bool = False,
) -> pq.ParquetReader:
    """A reader that fetches a row group's columns ahead, or with `stream` a little at a time."""
    reader = pq.ParquetReader()
    reader.open(
        source,
        metadata=footer,
        read_dictionary=list(dictionaries),
        pre_buffer=not stream,
        buffer_size=_STREAM_BUFFER if stream else 0,
        coerce_int96_timestamp_unit="us",  # nanoseconds wrap round after the year 2262
        page_checksum_verification=True,
    )
    return reader
