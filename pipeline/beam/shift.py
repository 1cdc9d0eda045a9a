"""The graph of `docscore shift`, and running it. An element is a batch of pages, never one."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import apache_beam as beam

from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.core.hashing import hash_texts
from docscore.transforms.core.progress import Progress
from docscore.transforms.storage.blocks import BlockStore, Handle, from_block

from ..tools.shift import source, stability
from ..tools.shift.bucket import shift_bucket
from ..tools.shift.job import Request, ShiftJob, plan_job
from ..tools.shift.output import Part
from . import runners
from .flags import beam_options, is_local, only_writes_job
from .scratch import open_workspace
from .steps import KEYED_BLOCK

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
        batches = source.read_rows(job.source, task)
        hashed = ((rows, hash_texts(rows["document_id"])) for rows in batches)
    else:
        predictions = job.prediction_tasks[task - len(job.source.tasks)]
        attempts = stability.read_attempts(predictions, job.request.settings, job.request.model)
        hashed = ((rows, rows["source"].to_numpy()) for rows in attempts)
    for number, (rows, hashes) in enumerate(progress.until_stopped(hashed)):
        handles = store.put(source.partition_rows(rows, hashes, job.source.buckets))
        yield from ((bucket, (task, number, handle)) for bucket, handle in handles.items())


def _shift(
    keyed: tuple[int, Iterable[Block]], job: ShiftJob, store: BlockStore, progress: Progress
) -> Iterator[Part]:
    bucket, blocks = keyed
    in_order = sorted(blocks, key=lambda block: block[:2])
    batches = [from_block(store.get(handle)).to_batches()[0] for _, _, handle in in_order]
    of_pages = sum(task < len(job.source.tasks) for task, _, _ in in_order)
    if of_pages:
        pages = source.gather_pages(batches[:of_pages], job.source.columns)
        yield from shift_bucket(job, bucket, pages, batches[of_pages:], progress)


def run(
    request: Request,
    beam_flags: Sequence[str] = (),
    watch: Watch = lambda job, progress: contextlib.nullcontext(),
) -> dict[str, Any]:
    """Write the copies, and return the output's record."""
    options = beam_options(beam_flags)
    if only_writes_job(options):
        raise UsageError("docscore shift runs its job; it does not write it to a file.")
    job = plan_job(request)
    with open_workspace(is_local(options)) as space, watch(job, space.progress):
        graph = functools.partial(build, job=job, store=space.blocks, progress=space.progress)
        runners.execute(graph, options, space.progress, clean_up=job.output.discard)
    record = job.output.record()
    if record is None or record["run"] != job.output.run:
        raise DocscoreError(
            f"The job ended, but its copies are not in {job.output.folder}. "
            "On a cluster, give a place that the workers and this machine both see, such as gs://."
        )
    return record | {"output": job.output.folder, "notes": job.source.notes}
