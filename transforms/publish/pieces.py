"""A scored bucket's share of each day's tables, put aside as Arrow blocks until they are merged."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from .. import storage
from ..aggregate.collect import sum_up
from ..core.progress import Step
from ..join.tally import Tally
from ..schema.documents import REJECTS
from ..schema.summaries import SUMS
from ..schema.sums import DOCUMENT_SUMS
from ..score.scored import Scored
from ..score.tables import document_tables
from ..stats.group_by import split_by
from ..storage.blocks import BlockStore, Handle, to_block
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


def summarise_bucket(scored: Scored, job: Job) -> StagedBucket:
    """Put aside the bucket's rows and sums as a piece for each table and day."""
    counts: dict[date | None, DayCounts] = defaultdict(DayCounts)
    blocks: dict[tuple[str, date | None], pa.Buffer] = {}
    for table, dated_rows in document_tables(scored, job.settings):
        for day, rows in split_by(dated_rows, "date"):
            blocks[table, day] = to_block(rows, None if job.shuffle.folder else "lz4")
            if table == REJECTS.name:
                counts[day].add_rejects(rows)
    for day, sums in sum_up(scored, job.settings).items():
        blocks[SUMS.name, day] = sums.to_ipc()
        counts[day].add_models(sums[DOCUMENT_SUMS])
    job.progress.tick(Step.SCORE)
    handles = piece_store(job).put(blocks)
    pieces = (Piece(*key, handle, len(blocks[key])) for key, handle in handles.items())
    first_ids = [*scored.keys["document_id"][:1], *scored.rejects["document_id"][:1]]
    return StagedBucket(tuple(map(str, first_ids)), scored.tally, dict(counts), tuple(pieces))
