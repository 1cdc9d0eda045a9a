"""Reading one task of the plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core.batch import Array, Batch
from ..core.days import Days
from ..core.fields import Side
from ..core.segments import equal_segments
from ..settings.models import Settings
from .arrow_types import naming
from .convert import Converter
from .ids import IdFilter
from .parts import CHUNK_BYTES, FilePart, Piece, combine, read_keys, read_pieces
from .records import Dating
from .selection import Selection
from .sources.parquet_reader import reading

__all__ = ["IdFilter", "ReadTask", "read_id_hashes", "read_task"]

_MOST_PIECES = 500  # each holds far more memory than its few rows


@dataclass(frozen=True)
class ReadTask:
    side: Side
    dating: Dating
    parts: tuple[FilePart, ...]
    alone: bool  # it reads the whole of its side

    @property
    def size(self) -> int:
        return sum(group.size for part in self.parts for group in part.row_groups)


def read_task(
    task: ReadTask, settings: Settings, days: Days, only: IdFilter | None = None
) -> Iterator[Batch]:
    """The task's records, without predictions of other days. `only` narrows them further."""
    converter, selection = Converter(settings, task.dating), Selection(task.dating, days, only)

    def convert(alike: list[Piece]) -> Batch:
        source = _describe(piece.part for piece in alike)
        with naming(source), reading(source):
            return converter.to_batch(*combine(alike), alike[0].part.layout)

    yield from map(convert, _gather(read_pieces(task.parts, selection)))
    if not only:
        converter.check_confidence_scale(_describe(task.parts), task.alone)


def read_id_hashes(task: ReadTask, settings: Settings, days: Days) -> Array:
    """The sorted, distinct hashes of the ids that `read_task` would give."""
    selection, hashes = Selection(task.dating, days), [np.zeros(0, np.uint64)]
    for part in task.parts:
        with naming(part.file.path):
            hashes += [selection.id_hashes(keys, part.layout) for keys in read_keys(part)]
    ordered = np.sort(np.concatenate(hashes))
    return ordered[equal_segments(ordered)[:-1]]


def _gather(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Lists of pieces of one schema, of about a chunk in all, so that tiny files cost little."""
    waiting: dict[int, list[Piece]] = {}
    size, count = 0.0, 0
    for piece in pieces:
        layout = id(piece.part.layout)
        if layout in waiting and waiting[layout][0].rows.schema != piece.rows.schema:
            yield waiting.pop(layout)
        waiting.setdefault(layout, []).append(piece)
        size, count = size + piece.size, count + 1
        if size >= CHUNK_BYTES / 2 or count >= _MOST_PIECES:
            yield from waiting.values()
            waiting, size, count = {}, 0.0, 0
    yield from waiting.values()


def _describe(parts: Iterable[FilePart]) -> str:
    first, *others = dict.fromkeys(part.file.path for part in parts)
    return f"{first} and {len(others):,} more file(s)" if others else first
