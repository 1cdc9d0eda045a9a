"""The graph of `docscore shift`, and running it. An element is a batch of pages, never one."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import apache_beam as beam

from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.core.progress import Progress, Step
from docscore.transforms.storage.blocks import BlockStore, Handle

from ..tools.shift import source, stability
from ..tools.shift.bucket import shift_bucket
from ..tools.shift.job import Request, ShiftJob, plan_job
from ..tools.shift.output import Part
from . import runners
from .read_steps import KEYED_BLOCK
from .scratch import scratch_folder

Block = tuple[int, int, Handle]  # the read task, the batch within it, and the rows
Watch = Callable[[ShiftJob, Progress], AbstractContextManager[Any]]


def build(pipeline: Any, job: ShiftJob, store: BlockStore, progress: Progress) -> Any:
    return (
        pipeline
        | "Tasks" >> beam.Create(range(len(job.source.tasks) + len(job.prediction_tasks)))
        | "Read" >> beam.FlatMap(_read, job, store, progress).with_output_types(KEYED_BLOCK)
        | "Key by document" >> beam.GroupByKey()
        | "Shift" >> beam.FlatMap(_shift, job, store, progress)
        | "Gather" >> beam.combiners.ToList()
        | "Publish" >> beam.Map(job.output.publish, job.shifts, job.request.seed)
    )


def _read(
    task: int, job: ShiftJob, store: BlockStore, progress: Progress
) -> Iterator[tuple[int, Block]]:
    if task < len(job.source.tasks):
        dealt = (source.deal_pages(rows, job.source) for rows in source.read_rows(job.source, task))
    else:
        predictions = job.prediction_tasks[task - len(job.source.tasks)]
        attempts = stability.read_attempts(predictions, job.request.settings, job.request.model)
        dealt = (
            source.deal(rows, rows["source"].to_numpy(), job.source.buckets) for rows in attempts
        )
    for number, blocks in enumerate(dealt):
        progress.tick(Step.READ, 0)
        for bucket, handle in zip(blocks, store.put(list(blocks.values())), strict=True):
            yield bucket, (task, number, handle)


def _shift(
    keyed: tuple[int, Iterable[Block]], job: ShiftJob, store: BlockStore, progress: Progress
) -> Iterator[Part]:
    bucket, blocks = keyed
    in_order = sorted(blocks, key=lambda block: block[:2])
    batches = source.unpack(store.get(handle) for _, _, handle in in_order)
    own = sum(task < len(job.source.tasks) for task, _, _ in in_order)
    if own:
        pages = source.gather_pages(batches[:own], job.source.columns)
        yield from shift_bucket(job, bucket, pages, batches[own:], progress)


def run(
    request: Request,
    beam_flags: Sequence[str] = (),
    watch: Watch = lambda job, progress: contextlib.nullcontext(),
) -> dict[str, Any]:
    """Write the copies, and give the output's record."""
    options = runners.beam_options(beam_flags)
    if runners.only_writes_job(options):
        raise UsageError("docscore shift runs its job; it does not write it to a file.")
    job = plan_job(request)
    with scratch_folder() if runners.is_local(options) else contextlib.nullcontext() as scratch:
        store = BlockStore(scratch and f"{scratch}/blocks")
        progress = Progress(scratch and f"{scratch}/progress")
        progress.start()
        try:
            with watch(job, progress):
                runners.execute(
                    lambda p: build(p, job, store, progress), options, stop=progress.stop
                )
        except BaseException:
            if scratch is not None:  # a cluster's job may still be running
                job.output.discard()
            raise
    record = job.output.record()
    if record is None or record["run"] != job.output.run:
        raise DocscoreError(
            f"The job ended, but its copies are not in {job.output.folder}. "
            "On a cluster, give a place that the workers and this machine both see, such as gs://."
        )
    return record | {"output": job.output.folder, "notes": job.source.notes}
