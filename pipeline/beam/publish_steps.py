"""The steps from scored buckets to published tables."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from docscore.transforms.core.progress import Step
from docscore.transforms.publish.commit import check_not_relaunched, own_record
from docscore.transforms.publish.conclude import conclude
from docscore.transforms.publish.job import Job
from docscore.transforms.publish.merge import merge_pieces
from docscore.transforms.publish.pieces import stage_bucket
from docscore.transforms.publish.survey import MergeTask, take_survey

Keyed = tuple[int, Any]
Group = tuple[int, Iterable[Any]]

# Grouping under one key gathers everything in one place. A lone None makes sure that the next step
# runs even if there is nothing else. Beam's combiners would do the same with thrice the steps.
_EVERYTHING = 0


class PublishTables(beam.PTransform):
    """From a `Scored` for each bucket to the run's one `RunRecord`. Every step may be retried."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        # Each step carries a copy of the job, and Dataflow limits the size of a graph.
        inputs = dataclasses.replace(job.inputs, files=(), label_tasks=(), prediction_tasks=())
        self._job = dataclasses.replace(job, inputs=inputs)

    def expand(self, scored: Any) -> Any:
        buckets = scored | "Stage rows and sums" >> beam.Map(_stage, self._job)
        seed = scored.pipeline | beam.Impulse() | "Seed" >> beam.Map(_seed)
        return (
            (buckets, seed)
            | beam.Flatten()
            | "Gather buckets" >> beam.GroupByKey()
            | "Run the guards" >> beam.FlatMap(_plan, self._job)
            | "Spread files" >> beam.GroupByKey()
            | "Merge each day" >> beam.FlatMap(_merge, self._job)
            | "Gather files" >> beam.GroupByKey()
            | "Monitor and publish" >> beam.Map(_conclude, self._job)
        )


def _stage(scored: Any, job: Job) -> Keyed:
    return _EVERYTHING, stage_bucket(scored, job)


def _seed(_: bytes) -> Keyed:
    return _EVERYTHING, None


def _plan(buckets: Group, job: Job) -> Iterator[Keyed]:
    if (record := own_record(job)) is not None:  # a runner is redoing lost work after the commit
        check_not_relaunched(record)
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
        if own_record(job) is None:  # whoever commits deletes the pieces
            raise


def _conclude(results: Group, job: Job) -> Any:
    return conclude(results[1], job)
