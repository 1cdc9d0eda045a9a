"""A task's share of one file, and reading its rows."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .. import storage
from ..core.batch import Array
from ..core.segments import owners
from .arrow_types import naming, plain_schema
from .layout import Layout, key_column
from .leaves import Leaves
from .listing import InputFile
from .selection import Selection
from .sources.parquet_reader import fetch_footer, open_reader, parse_footer, reading

CHUNK_BYTES = 16 << 20  # converted at a time
STREAM_BYTES = 96 << 20  # a larger row group is not fetched whole
_KEY_ROWS = 1 << 20
_SMALL_BYTES = 1 << 20
_REQUESTS = 16

Kept = Literal["all", "some", "few"]  # how many rows are likely to be of the run's days


class RowGroup(NamedTuple):
    number: int
    rows: int
    size: int  # roughly, as a Batch
    dictionaries: tuple[int, ...]  # the leaves that repeat their texts
    kept: Kept


class FilePart(NamedTuple):
    file: InputFile
    number: int  # in the plan's list of files
    footer_length: int
    layout: Layout
    leaves: Leaves
    row_groups: tuple[RowGroup, ...]


class Piece(NamedTuple):
    part: FilePart
    rows: pa.RecordBatch
    size: float


def read_pieces(parts: Sequence[FilePart], selection: Selection) -> Iterator[Piece]:
    """The selected rows, in order and at most a chunk at a time."""
    for together, run in itertools.groupby(parts, _is_small_and_remote):
        if not together:
            yield from (piece for part in run for piece in _read_part(part, selection))
            continue
        with ThreadPoolExecutor(_REQUESTS) as pool:
            while window := list(itertools.islice(run, 4 * _REQUESTS)):
                for pieces in pool.map(lambda part: [*_read_part(part, selection)], window):
                    yield from pieces


def _is_small_and_remote(part: FilePart) -> bool:
    """Such a part is nearly all waiting, so several are read at once."""
    size = sum(group.size for group in part.row_groups)
    return size <= _SMALL_BYTES and storage.is_remote(part.file.path)


def _read_part(part: FilePart, selection: Selection) -> Iterator[Piece]:
    """Keys come first where they may spare decoding the rest."""
    with _opened(part) as file:
        for group in part.row_groups:
            if selection.only or group.kept != "all":
                masks = [selection.keep(keys, part.layout) for keys in file.keys(group)]
                batches = _take(file.rows(group), np.flatnonzero(np.concatenate(masks)))
            else:
                batches = file.rows(group)
            for rows in batches:
                expected = group.size * len(rows) / group.rows
                yield Piece(part, rows, max(expected, rows.get_total_buffer_size()))


def read_keys(part: FilePart) -> Iterator[pa.RecordBatch]:
    """The id and time columns of every row."""
    with _opened(part) as file:
        for group in part.row_groups:
            yield from file.keys(group)


def _take(batches: Iterator[pa.RecordBatch], wanted: Array) -> Iterator[pa.RecordBatch]:
    """The rows at the sorted positions `wanted`, decoding no further than the last of them."""
    while len(wanted):
        rows = next(batches)
        count = wanted.searchsorted(len(rows))
        if count:
            yield rows if count == len(rows) else _plain([rows])[0].take(wanted[:count])
        wanted = wanted[count:] - len(rows)


def combine(pieces: Sequence[Piece]) -> tuple[pa.RecordBatch, Array]:
    """Pieces of one schema as one plain batch with their hive keys, and the file of each row."""
    batches = _plain([piece.rows for piece in pieces])
    rows = pa.concat_batches(batches) if len(batches) > 1 else batches[0]
    lengths, first = [len(batch) for batch in batches], pieces[0].part
    for key in first.file.keys:
        if key_column(key) in first.layout.columns.values():
            values = pa.array([piece.part.file.keys[key] for piece in pieces], pa.string())
            column = values.dictionary_encode().take(owners(np.array(lengths)))
            rows = rows.append_column(key_column(key), column)
    return rows, np.repeat(np.array([piece.part.number for piece in pieces], np.int32), lengths)


def _plain(alike: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    schema = plain_schema(alike[0].schema)
    return alike if schema == alike[0].schema else [rows.cast(schema) for rows in alike]


class _OpenPart:
    def __init__(self, part: FilePart, source: pa.NativeFile, footer: pq.FileMetaData) -> None:
        self._part, self._source, self._footer = part, source, footer

    def rows(self, group: RowGroup) -> Iterator[pa.RecordBatch]:
        chunks = max(1, round(group.size / CHUNK_BYTES))
        yield from self._read(group, self._part.leaves.needed, -(-group.rows // chunks))

    def keys(self, group: RowGroup) -> Iterator[pa.RecordBatch]:
        leaves = self._part.leaves.keys or self._part.leaves.needed[:1]
        for rows in self._read(group, leaves, _KEY_ROWS):
            yield combine([Piece(self._part, rows, 0)])[0]

    def _read(self, group: RowGroup, leaves: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        # One row group at a time: Arrow cannot read nested dictionaries across them.
        stream = group.size > STREAM_BYTES
        reader = open_reader(self._source, self._footer, group.dictionaries, stream)
        read = 0
        for batch in reader.iter_batches(rows, [group.number], list(leaves), use_threads=False):
            read += len(batch)
            yield batch
        if read != group.rows:
            raise OSError("it holds fewer rows than its footer says")


@contextmanager
def _opened(part: FilePart) -> Iterator[_OpenPart]:
    file = part.file
    with naming(file.path), reading(file.path):
        footer = parse_footer(fetch_footer(file, part.footer_length))
        with storage.open_input(file.path, file.size) as source:
            yield _OpenPart(part, source, footer)
