"""The steps of the nightly graph. They only wire up `transforms`, and each may be retried.

Guarding and monitoring need to see everything, so the steps before them give all their results one
key. Beam's combiners would gather them too, but with three times the steps.
"""

import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.batch import Batch
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import SIDES, Side
from docscore.transforms.core.progress import Step
from docscore.transforms.join.joined import join
from docscore.transforms.join.partition import partition
from docscore.transforms.publish import commit, owed
from docscore.transforms.publish.guards import MergeTask, take_survey
from docscore.transforms.publish.job import Job
from docscore.transforms.publish.merge import merge_pieces
from docscore.transforms.publish.pieces import summarise_bucket
from docscore.transforms.publish.record import monitor_run
from docscore.transforms.read.selection import IdFilter
from docscore.transforms.read.tasks import ReadTask, read_id_hashes, read_task
from docscore.transforms.score.scored import Scored
from docscore.transforms.score.scorer import score
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import BlockStore, Handle
from docscore.transforms.store.records import RunRecord

from ..views.html.report.morning import render_report

Block = tuple[Side, Handle]
KEYED_BLOCK = tuple[int, Any]  # Beam needs a plain int to choose a deterministic key coder
Keyed = tuple[int, Any]
Group = tuple[int, Iterable[Any]]

_EVERYTHING = 0


# Beam writes a first positional argument into the graph as a label, so large ones go by keyword.
@beam.ptransform_fn  # type: ignore[untyped-decorator]
def Read(start: Any, *, job: Job) -> Any:
    """Read the job's files and partition their documents, giving (bucket, block) pairs."""
    predicted_ids = None
    if job.inputs.filtered:
        predicted_ids = beam.pvalue.AsSingleton(
            start
            | "Prediction tasks" >> _Spread(tasks=job.inputs.prediction_tasks)
            | "Read predicted ids" >> beam.Map(_read_ids, job)
            | "Gather ids" >> beam.CombineGlobally(_gather_ids)
        )
    read = beam.FlatMap(_read, job, predicted_ids).with_output_types(KEYED_BLOCK)
    tasks = _Spread(tasks=job.inputs.prediction_tasks + job.inputs.label_tasks)
    return start | "Tasks" >> tasks | "Read and partition" >> read


def join_and_score(
    bucket: Any,
    settings: Settings,
    days: Days,
    store: BlockStore,
    files: Sequence[str] = (),
    labeled_paths: Collection[str] | None = None,
) -> Scored:
    """Turn a bucket and all its blocks into the scores of its documents."""
    # The blocks are freed before scoring starts.
    joined = join(*_sides(bucket[1], store), settings, days, files, labeled_paths)
    return score(joined, settings)


def keyed_blocks(
    batches: Iterable[Batch], side: Side, buckets: int, settings: Settings, store: BlockStore
) -> Iterator[tuple[int, Block]]:
    for handles in map(store.put, partition(batches, buckets, settings)):
        yield from ((bucket, (side, handle)) for bucket, handle in handles.items())


@beam.ptransform_fn  # type: ignore[untyped-decorator]
def _Spread(start: Any, *, tasks: Sequence[ReadTask]) -> Any:
    """Spread the positions of `tasks` over the workers. Without a shuffle, one would get all."""
    # The local runner assigns them in turn, so this order gives each worker a similar share.
    order = sorted(range(len(tasks)), key=lambda n: (tasks[n].side, tasks[n].size))
    numbers = beam.FlatMap(lambda _, order: ((n, None) for n in order), order)
    keyed = start | beam.Impulse() | "Number" >> numbers.with_output_types(tuple[int, None])
    return keyed | beam.GroupByKey() | beam.Keys()


def _read(number: int, job: Job, predicted_ids: Array | None) -> Iterator[tuple[int, Block]]:
    task = (*job.inputs.prediction_tasks, *job.inputs.label_tasks)[number]
    only = None
    if predicted_ids is not None and task.side in job.inputs.filtered:
        only = IdFilter(predicted_ids, or_in_days=True)
    batches = job.progress.until_stopped(read_task(task, job.settings, job.days, only))
    yield from keyed_blocks(batches, task.side, job.inputs.buckets, job.settings, job.shuffle)
    job.progress.tick(Step.READ)


def _read_ids(number: int, job: Job) -> Any:
    return read_id_hashes(job.inputs.prediction_tasks[number], job.days)


def _gather_ids(parts: Any) -> Any:
    return np.sort(np.concatenate([np.zeros(0, np.uint64), *parts]))


def _sides(blocks: Iterable[Block], store: BlockStore) -> tuple[list[Batch], list[Batch]]:
    sides: dict[Side, list[Batch]] = {side: [] for side in SIDES}
    for side, handle in blocks:
        sides[side].append(Batch.from_ipc(store.get(handle)))
    return sides["ground_truth"], sides["predictions"]


class _ScoredCoder(beam.coders.Coder):
    """Beam sizes a sample of all elements, by default by pickling them: a whole bucket each."""

    def encode(self, value: Scored) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: Scored) -> int:
        return sum(side.cells.nbytes + side.text.nbytes for side in (value.truth, value.predicted))


beam.coders.registry.register_coder(Scored, _ScoredCoder)


def summarise(scored: Any, job: Job) -> Keyed:
    return _EVERYTHING, summarise_bucket(scored, job)


@beam.ptransform_fn  # type: ignore[untyped-decorator]
def Guard(buckets: Any, job: Job) -> Any:
    """Check the counts of all buckets together, and give a task for each file to be merged."""
    # A lone None makes sure that the guards run even if there is no bucket at all.
    seed = buckets.pipeline | beam.Impulse() | "Seed" >> beam.Map(_seed)
    gathered = (buckets, seed) | beam.Flatten() | "Gather buckets" >> beam.GroupByKey()
    return gathered | "Run the guards" >> beam.FlatMap(_guard, job)


@beam.ptransform_fn  # type: ignore[untyped-decorator]
def Merge(tasks: Any, job: Job) -> Any:
    """Merge each table's pieces of each day into a staged file."""
    spread = tasks | "Spread files" >> beam.GroupByKey()
    return spread | "Merge each day" >> beam.FlatMap(_merge, job)


@beam.ptransform_fn  # type: ignore[untyped-decorator]
def Monitor(files: Any, job: Job) -> Any:
    """Compare the staged days with earlier ones, and give the run's one `RunRecord`."""
    gathered = files | "Gather files" >> beam.GroupByKey()
    return gathered | "Test for drift" >> beam.Map(_monitor, job)


def report(record: RunRecord, job: Job) -> RunRecord:
    """Write the report on the whole output, so that rescoring an old day hides no newer one."""
    if not job.dry_run:
        commit.publish_report(record, job, render_report)
        if not job.awaited:  # a scheduler reads the record once the job has succeeded
            owed.mark_reported(record, job.output)
    return record


def _seed(_: bytes) -> Keyed:
    return _EVERYTHING, None


def _guard(buckets: Group, job: Job) -> Iterator[Keyed]:
    if record := commit.committed_record(job):  # a runner is redoing lost work after the commit
        commit.check_not_relaunched(record)
        yield _EVERYTHING, None
        return
    job.shuffle.discard()  # every bucket is scored
    survey, tasks = take_survey([bucket for bucket in buckets[1] if bucket], job)
    job.progress.tick(Step.PLAN_FILE, len(tasks))
    # The survey travels along with the files, so that the graph needs no side input.
    yield from enumerate([*tasks, survey])


def _merge(group: Group, job: Job) -> Iterator[Keyed]:
    [work] = group[1]
    if not isinstance(work, MergeTask):
        yield _EVERYTHING, work
        return
    try:
        yield from ((_EVERYTHING, file) for file in merge_pieces(work, job))
    except FileNotFoundError:
        if commit.committed_record(job) is None:  # whoever commits deletes the pieces
            raise


def _monitor(results: Group, job: Job) -> RunRecord:
    return commit.unless_committed(job, lambda: monitor_run(list(results[1]), job))
