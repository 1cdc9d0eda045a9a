"""Reading one task of the plan: its parts of sources, a chunk at a time, into batches."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .. import storage
from ..core import segments
from ..core.arrays import Array, filled, sorted_distinct
from ..core.batch import Batch
from ..core.days import Days
from ..core.fields import Side
from ..settings.models import Settings
from .arrow_types import as_plain, naming, take_rows
from .convert import Converter
from .layout import Layout, key_column
from .records import Dating
from .selection import IdFilter, Selection
from .sources.source import ROW_FILE, Projection, ReadSplit, Source, Split, reading

CHUNK_BYTES = 16 << 20  # converted at a time
_KEY_ROWS = 1 << 20
_SMALL_BYTES = 1 << 20
_SMALL_PARTS_AT_ONCE = 64
_MOST_CHUNKS = 500  # each holds far more memory than its few rows


class Part(NamedTuple):
    source: Source
    number: int  # of its first file, in the plan's list of files
    layout: Layout
    projection: Projection
    splits: tuple[Split, ...]

    @property
    def size(self) -> int:
        return sum(split.size for split in self.splits)


class Chunk(NamedTuple):
    part: Part
    rows: pa.RecordBatch
    size: float


def _read_chunks(parts: Sequence[Part], selection: Selection) -> Iterator[Chunk]:
    """Yield the selected rows in order. From a bucket, several small parts are read at once."""
    for small, alike in itertools.groupby(parts, lambda part: part.size <= _SMALL_BYTES):
        if not small:
            yield from (chunk for part in alike for chunk in _read_part(part, selection))
            continue
        while window := list(itertools.islice(alike, _SMALL_PARTS_AT_ONCE)):
            path = window[0].source.file.path
            for chunks in storage.in_parallel(path, lambda p: [*_read_part(p, selection)], window):
                yield from chunks


def _concatenate(chunks: Sequence[Chunk]) -> tuple[pa.RecordBatch, Array]:
    """Return chunks of one schema as one plain batch with their hive keys, and each row's file."""
    batches = as_plain([chunk.rows for chunk in chunks])
    rows = pa.concat_batches(batches) if len(batches) > 1 else batches[0]
    lengths, first = np.array([len(batch) for batch in batches]), chunks[0].part
    rows = first.layout.unmixed(rows)
    for key in first.source.file.keys:
        if key_column(key) in first.layout.columns.values():
            values = pa.array([chunk.part.source.file.keys[key] for chunk in chunks], pa.string())
            column = values.dictionary_encode().take(segments.owners(lengths))
            rows = rows.append_column(key_column(key), column)
    files = np.array([chunk.part.number for chunk in chunks], np.int32).repeat(lengths)
    return rows, files + filled(rows[ROW_FILE], 0) if ROW_FILE in rows.schema.names else files


def _read_part(part: Part, selection: Selection) -> Iterator[Chunk]:
    """Yield a part's selected rows. Keys are read first where that may spare decoding the rest."""
    with _opened(part) as read:
        for split in part.splits:
            batches = read(split, part.projection.needed, _rows_at_once(split))
            selects = selection.only or split.kept != "all"
            if selects and part.source.columnar:
                masks = [selection.keep(keys, part.layout) for keys in _keys(part, read, split)]
                batches = take_rows(batches, np.flatnonzero(np.concatenate(masks)))
            elif selects:
                kept = (r.filter(selection.keep(_with_keys(part, r), part.layout)) for r in batches)
                batches = filter(len, kept)
            for rows in batches:
                expected = split.size * len(rows) / split.rows
                yield Chunk(part, rows, max(expected, rows.get_total_buffer_size()))


def _keys(part: Part, read: ReadSplit, split: Split) -> Iterator[pa.RecordBatch]:
    most = _KEY_ROWS if part.source.columnar else _rows_at_once(split)
    for rows in read(split, part.projection.keys or part.projection.needed[:1], most):
        yield _with_keys(part, rows)


def _with_keys(part: Part, rows: pa.RecordBatch) -> pa.RecordBatch:
    return _concatenate([Chunk(part, rows, 0)])[0]


def _rows_at_once(split: Split) -> int:
    return -(-split.rows // max(1, round(split.size / CHUNK_BYTES)))


@contextmanager
def _opened(part: Part) -> Iterator[ReadSplit]:
    path = part.source.file.path
    with naming(path), reading(path), part.source.open() as read:
        yield read


@dataclass(frozen=True)
class ReadTask:
    side: Side
    dating: Dating
    parts: tuple[Part, ...]
    alone: bool  # it reads the whole of its side

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def read_task(
    task: ReadTask, settings: Settings, days: Days, only: IdFilter | None = None
) -> Iterator[Batch]:
    """Yield the task's records, without predictions of other days. `only` narrows them further."""
    converter, selection = Converter(settings, task.dating), Selection(task.dating, days, only)

    def convert(alike: list[Chunk]) -> Batch:
        source = _describe(chunk.part for chunk in alike)
        with naming(source), reading(source):
            return converter.to_batch(*_concatenate(alike), alike[0].part.layout)

    yield from map(convert, _gather(_read_chunks(task.parts, selection)))
    if not only or only.or_in_days:
        converter.check_confidence_scale(_describe(task.parts), task.alone)


def read_tasks(tasks: Iterable[ReadTask], settings: Settings, days: Days) -> Iterator[Batch]:
    """Read the tasks one after another, in this thread."""
    return (batch for task in tasks for batch in read_task(task, settings, days))


def read_id_hashes(task: ReadTask, days: Days) -> Array:
    """Return the sorted, distinct hashes of the ids that `read_task` would give."""
    selection, hashes = Selection(task.dating, days), [np.zeros(0, np.uint64)]
    for part in task.parts:
        with _opened(part) as read:
            batches = (keys for split in part.splits for keys in _keys(part, read, split))
            hashes += [selection.id_hashes(keys, part.layout) for keys in batches]
    return sorted_distinct(np.concatenate(hashes))


def _gather(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Group chunks of one schema up to about CHUNK_BYTES, so that tiny files cost little."""
    waiting: dict[int, list[Chunk]] = {}
    size, count = 0.0, 0
    for chunk in chunks:
        layout = id(chunk.part.layout)
        if layout in waiting and waiting[layout][0].rows.schema != chunk.rows.schema:
            yield waiting.pop(layout)
        waiting.setdefault(layout, []).append(chunk)
        size, count = size + chunk.size, count + 1
        if size >= CHUNK_BYTES / 2 or count >= _MOST_CHUNKS:
            yield from waiting.values()
            waiting, size, count = {}, 0.0, 0
    yield from waiting.values()


def _describe(parts: Iterable[Part]) -> str:
    first, *others = dict.fromkeys(part.source.file.path for part in parts)
    return f"{first} and {len(others):,} more file(s)" if others else first
