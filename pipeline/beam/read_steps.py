"""Reading both inputs and keying their documents by bucket, as Beam steps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
import numpy as np

from docscore.transforms.core.batch import Array, Batch
from docscore.transforms.core.fields import Side
from docscore.transforms.core.progress import Step
from docscore.transforms.join.partition import deal
from docscore.transforms.publish.job import Job
from docscore.transforms.read.ids import IdFilter
from docscore.transforms.read.tasks import ReadTask, read_id_hashes, read_task
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import BlockStore, Handle

Block = tuple[Side, Handle]
KEYED_BLOCK = tuple[int, Any]  # Beam needs a plain int to choose a deterministic key coder


class ReadDocuments(beam.PTransform):
    """Reads the job's files into (bucket, block) pairs."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job

    def expand(self, start: Any) -> Any:
        inputs = self._job.inputs
        predicted_ids = None
        if inputs.filter_labels:
            predicted_ids = beam.pvalue.AsSingleton(
                start
                | "Prediction tasks" >> _Spread(inputs.prediction_tasks)
                | "Read predicted ids" >> beam.Map(_read_ids, self._job)
                | "Gather ids" >> beam.CombineGlobally(_gather_ids)
            )
        return (
            start
            | "Tasks" >> _Spread(inputs.prediction_tasks + inputs.label_tasks)
            | "Read" >> beam.FlatMap(_read, self._job, predicted_ids).with_output_types(KEYED_BLOCK)
        )


class _Spread(beam.PTransform):
    """The positions of `tasks`, dealt over the workers. Without a shuffle, one would get all."""

    def __init__(self, tasks: Sequence[ReadTask]) -> None:
        super().__init__()
        # The local runner deals in turn, so tasks in order of size give each worker a like share.
        self._order = sorted(range(len(tasks)), key=lambda n: (tasks[n].side, tasks[n].size))

    def expand(self, start: Any) -> Any:
        numbers = beam.FlatMap(lambda _, order: ((n, None) for n in order), self._order)
        return (
            start
            | beam.Impulse()
            | "Number" >> numbers.with_output_types(tuple[int, None])
            | beam.GroupByKey()
            | beam.Keys()
        )


def keyed_blocks(
    batches: Iterable[Batch], side: Side, buckets: int, settings: Settings, store: BlockStore
) -> Iterator[tuple[int, Block]]:
    for blocks in deal(batches, buckets, settings):
        handles = dict(zip(blocks, store.put(list(blocks.values())), strict=True))
        blocks.clear()
        yield from ((bucket, (side, handle)) for bucket, handle in handles.items())


def _read(number: int, job: Job, predicted_ids: Array | None) -> Iterator[tuple[int, Block]]:
    task = (*job.inputs.prediction_tasks, *job.inputs.label_tasks)[number]
    only = None
    if predicted_ids is not None and task.side == "ground_truth":
        only = IdFilter(predicted_ids, dated_labels=True)

    def batches() -> Iterator[Batch]:
        for batch in read_task(task, job.settings, job.days, only):
            job.progress.tick(Step.READ, 0)
            yield batch

    yield from keyed_blocks(batches(), task.side, job.inputs.buckets, job.settings, job.shuffle)
    job.progress.tick(Step.READ)


def _read_ids(number: int, job: Job) -> Any:
    return read_id_hashes(job.inputs.prediction_tasks[number], job.settings, job.days)


def _gather_ids(parts: Any) -> Any:
    return np.sort(np.concatenate([np.zeros(0, np.uint64), *parts]))
