"""Fetching footers, and telling from them each file's shape."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ... import storage
from ..arrow_types import plain_schema
from ..layout import Shape
from ..listing import InputFile
from .parquet_reader import check_footer, fetch_footer, open_reader, parse_footer, reading

_CODEC = pa.Codec("snappy")
_REQUESTS = 32  # footers fetched from a bucket at once


class Footer(NamedTuple):
    file: InputFile
    shape: int  # index into `FooterReader.shapes`
    rows: int
    row_groups: int
    stored: int  # bytes of the first row group, uncompressed
    length: int
    packed: bytes  # 20,000 parsed footers would take a gigabyte

    def parse(self) -> pq.FileMetaData:
        metadata = parse_footer(_CODEC.decompress(self.packed, self.length))
        check_footer(metadata, self.file.size)
        return metadata


class FooterReader:
    """Reads one side's footers, and collects their distinct shapes."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self._numbers: dict[tuple[bytes, tuple[str, ...]], int] = {}

    def read(self, files: Sequence[InputFile]) -> list[Footer]:
        """The footers of the files that have rows. The columns of an empty file say nothing."""
        footers, last_shape, shape = [], None, 0
        for file, raw in zip(files, _fetch_all(files), strict=True):
            with reading(file.path):
                metadata = parse_footer(raw)
                if not (metadata.num_rows and metadata.num_row_groups):
                    continue
                keys = tuple(file.keys)
                if last_shape != (metadata.schema, keys):
                    last_shape, shape = (metadata.schema, keys), self._shape(metadata, keys)
                stored = metadata.row_group(0).total_byte_size
                counts = metadata.num_rows, metadata.num_row_groups, stored, len(raw)
                footers.append(Footer(file, shape, *counts, _CODEC.compress(raw, asbytes=True)))
        return footers

    def _shape(self, metadata: pq.FileMetaData, keys: tuple[str, ...]) -> int:
        schema = open_reader(pa.BufferReader(b""), metadata).schema_arrow.remove_metadata()
        key = schema.serialize().to_pybytes(), keys
        if key not in self._numbers:
            for leaf in range(metadata.num_columns):
                _ = metadata.schema.column(leaf).path  # fails on a name that is not UTF-8
            self._numbers[key] = len(self.shapes)
            self.shapes.append(Shape(plain_schema(schema), keys))
        return self._numbers[key]


def read_footers(files: Sequence[InputFile]) -> Iterator[tuple[InputFile, pq.FileMetaData]]:
    for file, raw in zip(files, _fetch_all(files), strict=True):
        with reading(file.path):
            metadata = parse_footer(raw)
            check_footer(metadata, file.size)
        yield file, metadata


def _fetch_all(files: Sequence[InputFile]) -> Iterator[bytes]:
    def fetch(file: InputFile) -> bytes:
        with reading(file.path):
            return fetch_footer(file)

    if not files or not storage.is_remote(files[0].path):
        yield from map(fetch, files)
        return
    with ThreadPoolExecutor(_REQUESTS) as pool:
        yield from pool.map(fetch, files)
