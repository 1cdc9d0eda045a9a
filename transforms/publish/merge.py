"""Merging the pieces of a day into one staged Parquet file for each table."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import storage
from ..aggregate.merge import merge_day
from ..aggregate.tables import day_tables
from ..core.progress import Step
from ..core.segments import gathered
from ..schema.declaration import COUNT
from ..schema.tables import SUMS, TABLES
from ..storage.blocks import from_block
from ..store.sums import Sums, write_sums
from .guards import MergeTask
from .job import Job
from .pieces import piece_store

_ROW_GROUP_BYTES = 32 << 20


@dataclass(frozen=True)
class StagedFile:
    table: str
    day: date
    path: str


def merge_pieces(task: MergeTask, job: Job) -> list[StagedFile]:
    blocks = (piece_store(job).get(p.handle) for p in job.progress.until_stopped(task.pieces))
    if task.table == SUMS.name:
        files = _stage_summaries(merge_day(map(Sums.from_ipc, blocks)), task, job)
    else:
        files = [stage_rows(task.table, task.day, map(from_block, blocks), job)]
    job.progress.tick(Step.WRITE_FILE)
    return files


def _stage_summaries(sums: Sums, task: MergeTask, job: Job) -> list[StagedFile]:
    day = task.day
    with _new_file(SUMS.name, day, job) as (staged, file):
        write_sums(sums, job.settings.hash, file)
    tables = day_tables(sums, job.settings, job.training, job.inputs.unscored, task.doubts)
    return [staged, *(stage_rows(name, day, [rows], job) for name, rows in tables.items())]


def stage_rows(table: str, day: date, parts: Iterable[pa.Table], job: Job) -> StagedFile:
    """Write rows as they come, holding one row group at a time."""
    schema, text = TABLES[table].schema, TABLES[table].coded_names
    counts = [c.name for c in schema if c.type == COUNT]
    # Rows come in order of hashed id, so the range of a figure would rule out no row group.
    encoding = {"use_dictionary": text + counts, "write_statistics": text}
    with (
        _new_file(table, day, job) as (staged, file),
        pq.ParquetWriter(file, schema, compression="zstd", **encoding) as writer,
    ):
        for rows in gathered(filter(len, parts), lambda part: part.nbytes, _ROW_GROUP_BYTES):
            writer.write_table(pa.concat_tables(rows))
    return staged


@contextlib.contextmanager
def _new_file(table: str, day: date, job: Job) -> Iterator[tuple[StagedFile, Any]]:
    # A fresh name per attempt, and no `.parquet` for a user's `**/*.parquet` to pick up.
    path = storage.join(job.staging, f"{table}-{day}-{uuid.uuid4().hex}")
    with storage.open_output(path, durable=not job.dry_run) as file:
        yield StagedFile(table, day, path), file
