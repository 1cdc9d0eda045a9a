"""The Beam steps from scored buckets to the published tables. Each of them may be retried.

Guarding and monitoring need to see everything, so the steps before them give all their results one
key. Beam's combiners would gather them too, but with three times the steps.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from docscore.transforms.core.progress import Step
from docscore.transforms.publish import commit
from docscore.transforms.publish.job import Job
from docscore.transforms.publish.merge import merge_pieces
from docscore.transforms.publish.pieces import summarise_bucket
from docscore.transforms.publish.record import monitor_run
from docscore.transforms.publish.survey import MergeTask, take_survey
from docscore.transforms.store.records import RunRecord

from ..views.html.report.morning import render_report

Keyed = tuple[int, Any]
Group = tuple[int, Iterable[Any]]

_EVERYTHING = 0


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
    """The report covers the whole output, so scoring an old day again does not hide the newest."""
    if not job.dry_run:
        commit.publish_report(record, job, render_report)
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
