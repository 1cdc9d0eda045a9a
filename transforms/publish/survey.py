"""Once every bucket is scored: add up the counts, run the guards, and plan the merging."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from .. import storage
from ..core.errors import DocscoreError
from ..join.tally import Tally
from ..schema import documents
from ..schema.summaries import SUMS
from . import guards
from .counts import DayCounts, add_all
from .job import Job
from .pieces import Piece, StagedBucket


@dataclass(frozen=True)
class Survey:
    days: dict[date, DayCounts]  # in order
    notes: list[str]
    scored_at: float


@dataclass(frozen=True)
class MergeTask:
    table: str
    day: date
    pieces: list[Piece]


def take_survey(buckets: Iterable[StagedBucket], job: Job) -> tuple[Survey, list[MergeTask]]:
    """Raises if a guard fails. It reads nothing staged, so a retry fails in the same words."""
    buckets = sorted(buckets, key=lambda bucket: bucket.order)
    last_day = max((day for b in buckets for day in b.counts if day), default=job.days.last)
    counts: dict[date, DayCounts] = defaultdict(DayCounts)
    pieces: dict[tuple[str, date], list[Piece]] = defaultdict(list)
    for bucket in buckets:
        for day, part in bucket.counts.items():
            counts[day or last_day].add(part)
        for piece in bucket.pieces:
            pieces[piece.table, piece.day or last_day].append(piece)
    days = dict(sorted(counts.items()))
    try:
        notes = _check(days, sum((bucket.tally for bucket in buckets), Tally()), job)
    except DocscoreError:
        storage.delete_folder(job.staging)
        raise
    tasks = [
        MergeTask(table.name, day, pieces[table.name, day])
        for table in (SUMS, *documents.TABLES)
        for day in days
    ]
    # Dealt out in turn, tasks in order of size give each worker a like share.
    tasks.sort(key=lambda task: (task.table != SUMS.name, -sum(p.size for p in task.pieces)))
    return Survey(days, notes, time.time()), tasks


def _check(days: dict[date, DayCounts], tally: Tally, job: Job) -> list[str]:
    whole = add_all(days.values())
    guards.check_something_counted(whole, job.days)
    guards.check_rejects(days, job.settings.max_reject_rate)
    guards.check_label_dates(tally, job.days)
    notes = guards.check_common_ids(tally, whole, job.days)
    if not job.replace:
        guards.check_nothing_lost(days, job.output)
    if tally.unchecked_values:
        notes.append(
            "Predicted values in labelled documents that were not scored, since the labels do "
            f"not cover their section or field: {tally.unchecked_values:,}."
        )
    unmatched = tally.labels - tally.matched_labels
    if unmatched and not job.days.bounded and not job.inputs.labels_dated:
        notes.append(
            f"Labels whose id no prediction has, and that are not counted: {unmatched:,} of "
            f"{tally.labels:,}."
        )
    return notes + [f"Rejected: {line}" for line in guards.reject_reasons(whole)]
