"""Reading one task of the plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, sorted_distinct
from ..core.batch import Batch
from ..core.days import Days
from ..core.fields import Side
from ..settings.models import Settings
from .arrow_types import naming
from .convert import Converter
from .parts import CHUNK_BYTES, Chunk, Part, concatenate, read_chunks, read_keys
from .records import Dating
from .selection import IdFilter, Selection
from .sources.source import reading

_MOST_CHUNKS = 500  # each holds far more memory than its few rows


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
    """The task's records, without predictions of other days. `only` narrows them further."""
    converter, selection = Converter(settings, task.dating), Selection(task.dating, days, only)

    def convert(alike: list[Chunk]) -> Batch:
        source = _describe(chunk.part for chunk in alike)
        with naming(source), reading(source):
            return converter.to_batch(*concatenate(alike), alike[0].part.layout)

    yield from map(convert, _gather(read_chunks(task.parts, selection)))
    if not only:
        converter.check_confidence_scale(_describe(task.parts), task.alone)


def read_tasks(tasks: Iterable[ReadTask], settings: Settings, days: Days) -> Iterator[Batch]:
    """Read the tasks one after another, in this thread."""
    return (batch for task in tasks for batch in read_task(task, settings, days))


def read_id_hashes(task: ReadTask, days: Days) -> Array:
    """The sorted, distinct hashes of the ids that `read_task` would give."""
    selection, hashes = Selection(task.dating, days), [np.zeros(0, np.uint64)]
    for part in task.parts:
        with naming(part.source.file.path):
            hashes += [selection.id_hashes(keys, part.layout) for keys in read_keys(part)]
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
