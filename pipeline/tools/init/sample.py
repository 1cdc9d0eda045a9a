"""A bounded sample of both inputs, holding the same documents on both sides where it can."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.batch import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Side
from docscore.transforms.read.arrow_types import plain_schema
from docscore.transforms.read.ids import IdFilter, hash_ids
from docscore.transforms.read.layout import Shape, key_column
from docscore.transforms.read.listing import InputFile, list_input
from docscore.transforms.read.names import find
from docscore.transforms.read.sources.parquet import read_footers
from docscore.transforms.read.sources.parquet_reader import open_reader, reading

SIDES: tuple[Side, ...] = ("ground_truth", "predictions")

MOST_FILES = 240
MOST_PIECES = 240
PIECE_BYTES = 16 << 20
SIDE_BYTES = 96 << 20
GLIMPSE_BYTES = 8 << 20
DOCUMENTS_BYTES = 2 << 20
FEWEST_DOCUMENTS, MOST_DOCUMENTS = 200, 2000

_VALUE_BYTES = 8  # a dictionary-coded value is small in the file only
_REQUESTS, _LOCAL_READS = 8, 2

Result = TypeVar("Result")


class Piece(NamedTuple):
    """The first rows of a row group."""

    file: InputFile
    footer: pq.FileMetaData
    group: int
    rows: int
    size: float


class Rows(NamedTuple):
    """Rows of files of one shape, with a column for each hive key."""

    shape: Shape
    batch: pa.RecordBatch
    path: str


@dataclass(frozen=True)
class Source:
    files: int
    pieces: tuple[Piece, ...]  # in random order
    notes: tuple[str, ...]


def open_source(location: str) -> Source:
    files, notes = list_input(location)
    shuffle = random.Random(0)
    chosen = files
    if len(files) > MOST_FILES:  # runs of neighbours, so that both sides cover the same days
        end = MOST_FILES // 4
        chosen = [*files[:end], *shuffle.sample(files[end:-end], 2 * end), *files[-end:]]
    pieces = [piece for found in read_footers(chosen) for piece in _pieces_of(*found)]
    if not pieces:
        raise UsageError(f"The files at {location} have no rows to propose settings from.")
    shuffle.shuffle(pieces)
    return Source(len(files), tuple(pieces[:MOST_PIECES]), tuple(notes))


def glimpse(source: Source) -> list[Rows]:
    """Enough rows to tell what each column is, with every shape of file among them."""
    by_shape = {
        (str(piece.footer.schema.names), *piece.file.keys): piece for piece in source.pieces
    }
    pieces = list(
        {id(piece): piece for piece in (*by_shape.values(), *source.pieces[:32])}.values()
    )
    each = GLIMPSE_BYTES / len(pieces)
    shortened = [p._replace(rows=max(1, int(p.rows * min(1, each / p.size)))) for p in pieces]
    return _merge(_in_threads(_read, shortened))


def sample_documents(
    sources: Mapping[Side, Source], id_columns: Mapping[Side, str]
) -> dict[Side, list[Rows]]:
    """The rows of documents that both sides have, and of some of each side's own."""
    ids = {side: _read_ids(source, id_columns[side]) for side, source in sources.items()}
    chosen: dict[Side, list[int]] = {}
    held: dict[Side, Array] = {"predictions": _distinct(np.concatenate(ids["predictions"]))}
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        chosen[side] = _richest(sources[side].pieces, ids[side], held[other])
        held[side] = _distinct(np.concatenate([ids[side][index] for index in chosen[side]]))
    # The lowest hashes are a random choice on which both sides agree.
    shared = np.intersect1d(held["ground_truth"], held["predictions"], assume_unique=True)
    each = max(
        sum(sources[s].pieces[i].size for i in chosen[s]) / max(1, len(held[s])) for s in SIDES
    )
    count = max(FEWEST_DOCUMENTS, min(MOST_DOCUMENTS, int(DOCUMENTS_BYTES / each)))
    return {
        side: _read_documents(
            [source.pieces[index] for index in chosen[side]],
            id_columns[side],
            np.union1d(shared[:count], held[side][: count // 4]),
        )
        for side, source in sources.items()
    }


def _read_ids(source: Source, id_column: str) -> list[Array]:
    def read(piece: Piece) -> Array:
        return _distinct(_id_hashes(_read(piece, only=id_column), id_column))

    return _in_threads(read, source.pieces)


def _richest(pieces: Sequence[Piece], ids: Sequence[Array], wanted: Array) -> list[int]:
    """The pieces with the largest share of wanted ids, as many as the budget allows."""
    holds = IdFilter(wanted).holds
    shares = [holds(own).sum() / max(1, len(own)) for own in ids]
    order = sorted(range(len(pieces)), key=lambda index: -shares[index])
    within = np.cumsum([pieces[index].size for index in order]) <= SIDE_BYTES
    return order[: max(1, int(within.sum()))]


def _read_documents(pieces: Sequence[Piece], id_column: str, wanted: Array) -> list[Rows]:
    def read(piece: Piece) -> Rows:
        rows = _read(piece)
        kept = IdFilter(wanted).holds(_id_hashes(rows, id_column))
        # A file without the id column is kept, for the reader to name.
        return rows._replace(batch=rows.batch.filter(kept) if len(kept) else rows.batch[:1])

    return _merge(_in_threads(read, pieces))


def _distinct(hashes: Array) -> Array:
    """In order. NumPy's own `unique` takes many times as long on millions of hashes."""
    ordered: Array = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def _id_hashes(rows: Rows, id_column: str) -> Array:
    names = rows.batch.schema.names
    name = find(id_column, names) or find(key_column(id_column), names)
    return hash_ids(rows.batch.column(name)) if name else np.zeros(0, np.uint64)


def _pieces_of(file: InputFile, footer: pq.FileMetaData) -> list[Piece]:
    pieces = []
    groups = range(footer.num_row_groups)
    for number in random.Random(0).sample(groups, min(len(groups), MOST_PIECES)):
        group = footer.row_group(number)
        values = sum(group.column(leaf).num_values for leaf in range(group.num_columns))
        size = max(group.total_byte_size, _VALUE_BYTES * values, 1)
        if group.num_rows:
            rows = max(1, int(group.num_rows * min(1, PIECE_BYTES / size)))
            pieces.append(Piece(file, footer, number, rows, min(size, PIECE_BYTES)))
    return pieces


def _read(piece: Piece, only: str | None = None) -> Rows:
    file = piece.file
    with reading(file.path), storage.open_input(file.path, file.size) as source:
        reader = open_reader(source, piece.footer, stream=piece.size >= PIECE_BYTES)
        leaves = None
        if only is not None:
            name = find(only, reader.schema_arrow.names)
            leaves = [i for i, path in enumerate(reader.column_paths) if path == [name]] or [0]
        batch = next(reader.iter_batches(piece.rows, [piece.group], leaves, use_threads=False))
        shape = Shape(plain_schema(batch.schema), tuple(file.keys))
        if shape.schema != batch.schema:
            batch = batch.cast(shape.schema)
    for key, value in file.keys.items():
        batch = batch.append_column(key_column(key), pa.array([value] * len(batch), pa.string()))
    return Rows(shape, batch, file.path)


def _merge(parts: Iterable[Rows]) -> list[Rows]:
    alike: dict[Shape, list[Rows]] = {}
    for rows in parts:
        alike.setdefault(rows.shape, []).append(rows)
    return [
        first._replace(batch=pa.concat_batches([first.batch, *(rows.batch for rows in others)]))
        for first, *others in alike.values()
    ]


def _in_threads(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    remote = bool(pieces) and storage.is_remote(pieces[0].file.path)
    with ThreadPoolExecutor(_REQUESTS if remote else _LOCAL_READS) as pool:
        return list(pool.map(function, pieces))
