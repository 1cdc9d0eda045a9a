"""A scored bucket's share of each day's tables, put aside as Arrow blocks until they are merged."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import storage
from ..aggregate.collect import sum_up
from ..core.batch import Array
from ..core.progress import Step
from ..join.tally import Tally
from ..schema.documents import DOCUMENTS, ERRORS, REJECTS
from ..schema.summaries import SUMS
from ..schema.sums import DOCUMENT_SUMS
from ..score.scored import Scored
from ..score.tables import document_rows, error_rows
from ..storage.blocks import BlockStore, Handle
from .counts import DayCounts
from .job import Job


@dataclass(frozen=True)
class Piece:
    table: str
    day: date | None  # None for rejects that have none
    handle: Handle
    size: int


@dataclass(frozen=True)
class StagedBucket:
    order: tuple[str, ...]  # merging in a fixed order makes reruns agree to the last bit
    tally: Tally
    counts: dict[date | None, DayCounts]
    pieces: tuple[Piece, ...]


def piece_store(job: Job) -> BlockStore:
    """Workers that share a scratch folder use it, which spares a trip to the output's storage."""
    scratch = job.shuffle.folder
    return BlockStore(f"{scratch}-pieces" if scratch else storage.join(job.staging, "pieces"))


def stage_bucket(scored: Scored, job: Job) -> StagedBucket:
    store = piece_store(job)
    options = pa.ipc.IpcWriteOptions(compression=None if job.shuffle.folder else "lz4")
    counts: dict[date | None, DayCounts] = defaultdict(DayCounts)
    blocks: dict[tuple[str, date | None], pa.Buffer | bytes] = {}
    for table, day, rows in _rows_by_day(scored, job):
        blocks[table, day] = _to_ipc(rows, options)
        if table == REJECTS.name:
            counts[day].add_rejects(rows)
    for day, sums in sum_up(scored, job.settings).items():
        blocks[SUMS.name, day] = sums.to_ipc()
        counts[day].add_models(sums[DOCUMENT_SUMS])
    job.progress.tick(Step.SCORE)
    handles = store.put(list(blocks.values()))
    pieces = (
        Piece(table, day, handle, len(block))
        for ((table, day), block), handle in zip(blocks.items(), handles, strict=True)
    )
    first_ids = [*scored.keys["document_id"][:1], *scored.rejects["document_id"][:1]]
    return StagedBucket(tuple(map(str, first_ids)), scored.tally, dict(counts), tuple(pieces))


def _rows_by_day(scored: Scored, job: Job) -> Iterator[tuple[str, date | None, pa.Table]]:
    unit_days = scored.keys["day"].to_numpy(zero_copy_only=False)
    for day, rows in _split(document_rows(scored, job.settings), unit_days):
        yield DOCUMENTS.name, day, rows
    for day, rows in _split(error_rows(scored, job.settings), unit_days[scored.errors["unit"]]):
        yield ERRORS.name, day, rows
    if len(scored.rejects):
        rejects = scored.rejects.take(pc.sort_indices(scored.rejects["day"]))
        for day, rows in _split(rejects.select(REJECTS.schema.names), rejects["day"].to_numpy()):
            yield REJECTS.name, day, rows


def _split(rows: pa.Table, days: Array) -> Iterator[tuple[date | None, pa.Table]]:
    """Cut rows that are in order of day."""
    if len(rows):
        starts = [0, *(np.flatnonzero(np.diff(days.view(np.int64))) + 1)]
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
            yield days[start].item(), rows.slice(start, end - start)


def _to_ipc(rows: pa.Table, options: pa.ipc.IpcWriteOptions) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
        writer.write_table(rows)
    return sink.getvalue()
