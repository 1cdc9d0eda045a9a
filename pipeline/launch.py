"""A nightly run from start to end: repair, plan, run the graph, and fetch the run record."""

import contextlib
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from docscore.transforms import storage
from docscore.transforms.aggregate.guidance.table import count_fields
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.core.fields import Field
from docscore.transforms.core.progress import Progress
from docscore.transforms.publish import commit
from docscore.transforms.publish.job import Job
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.tasks import read_task
from docscore.transforms.schema.catalog import TABLES
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import BlockStore
from docscore.transforms.store.records import RunRecord, newest_record, read_record
from docscore.transforms.store.tables import report_path

from .beam import nightly as graph
from .beam import runners
from .beam.scratch import scratch_folder
from .views.html.report import write_report


@dataclass(frozen=True, kw_only=True)
class Request:
    ground_truth: str
    predictions: str
    output: str
    settings: Settings = field(default_factory=Settings)
    days: Days = field(default_factory=Days)
    training_labels: str | None = None
    dry_run: bool = False
    replace: bool = False
    beam_flags: Sequence[str] = ()
    inline_blocks: bool = False  # shuffle as on a cluster, even on the local runner


def run(
    request: Request, watch: Callable[[Job], AbstractContextManager[Any]] = contextlib.nullcontext
) -> RunRecord:
    """Score the days and publish their tables. `watch` is entered while the graph runs."""
    options = runners.beam_options(request.beam_flags)
    with scratch_folder() if runners.is_local(options) else contextlib.nullcontext() as scratch:
        job = _plan(request, options, scratch)
        job.progress.start()
        try:
            with watch(job):
                runners.execute(lambda p: graph.build(p, job), options, stop=job.progress.stop)
        except BaseException as error:
            if scratch is not None:
                commit.abandon(job)
            if isinstance(error, DocscoreError):
                commit.own_record(job)  # a rival that won has deleted this run's files
            raise
        return _fetch_record(job)


def submit(request: Request) -> tuple[Job, Any]:
    """Start the job on a cluster, or write it to a file, and give Beam's result without waiting."""
    options = runners.beam_options(request.beam_flags)
    if runners.is_local(options):
        raise UsageError("The local runner works inside this process, so it must be waited for.")
    job = _plan(request, options, None)
    return job, runners.execute(lambda p: graph.build(p, job), options, wait=False)


def _plan(request: Request, options: Any, scratch: str | None) -> Job:
    started_at = datetime.now(UTC)
    runners.check_reachable(options, request.ground_truth, request.predictions, request.output)
    output = _checked_output(request)
    staging_root = _dry_run_root(options, scratch) if request.dry_run else output
    ground_truth, predictions = map(storage.absolute, (request.ground_truth, request.predictions))
    number, notes = _repair(output, request.dry_run)
    inputs = plan_inputs(
        ground_truth, predictions, request.settings, request.days, exclude=_written_to(output)
    )
    run_id = uuid.uuid4().hex
    in_files = scratch is not None and not request.inline_blocks
    return Job(
        ground_truth=ground_truth,
        predictions=predictions,
        inputs=inputs,
        settings=request.settings,
        days=request.days,
        output=output,
        number=number,
        run_id=run_id,
        started_at=started_at,
        staging=commit.staging_folder(staging_root, number, run_id),
        shuffle=BlockStore(f"{scratch}/blocks" if in_files else None),
        progress=Progress(scratch and f"{scratch}/progress"),
        notes=(*notes, *inputs.notes),
        dry_run=request.dry_run,
        replace=request.replace,
        training=_count_training_labels(request),
        write_report=write_report,
    )


def _written_to(output: str) -> list[str]:
    """Not the whole output folder, since the inputs may well lie in it."""
    return [*(storage.join(output, table) for table in TABLES), report_path(output)]


def _checked_output(request: Request) -> str:
    if not request.output.strip():
        raise UsageError("--output is empty.")
    output = storage.absolute(request.output)
    for given in (request.ground_truth, request.predictions):
        for place in _written_to(output):
            if f"{storage.absolute(given)}/".startswith(f"{place}/"):
                raise UsageError(f"docscore would write to {place}, an input. Change --output.")
    if not storage.is_remote(output):
        nearest = next(path for path in (Path(output), *Path(output).parents) if path.exists())
        if not nearest.is_dir():
            raise UsageError(f"--output needs a folder, but {nearest} is a file.")
        if not request.dry_run and not os.access(nearest, os.W_OK):
            raise DocscoreError(f"Cannot write to {nearest}.")
    return output


def _dry_run_root(options: Any, scratch: str | None) -> str:
    root = scratch or runners.temp_location(options)
    if not root:
        raise UsageError("On a cluster --dry-run needs --temp_location, a folder for its files.")
    return storage.absolute(root)


def _repair(output: str, dry_run: bool) -> tuple[int, list[str]]:
    """Finish what a killed run left. Gives this run's number, and what to say about it."""
    newest = newest_record(output)
    if newest is None:
        return 1, []
    notes = []
    if commit.is_unfinished(newest, output):
        state = "lag until the next real run" if dry_run else "have now been completed"
        notes.append(f"Run {newest.number} stopped while publishing. Its tables {state}.")
        notes += [f"It had a new alert: {alert['message']}" for alert in newest.new_alerts]
    if not dry_run:
        commit.make_moves(newest, output)
        commit.clear_staging(newest, output)
    return newest.number + 1, notes


def _count_training_labels(request: Request) -> dict[Field, int] | None:
    if request.training_labels is None:
        return None
    labels, predictions = map(storage.absolute, (request.training_labels, request.predictions))
    excluded = _written_to(storage.absolute(request.output))
    plan = plan_inputs(labels, predictions, request.settings, request.days, exclude=excluded)
    tasks = (read_task(task, request.settings, request.days) for task in plan.label_tasks)
    return count_fields(batch for batches in tasks for batch in batches)


def _fetch_record(job: Job) -> RunRecord:
    record = read_record(commit.draft_path(job)) if job.dry_run else commit.own_record(job)
    if job.dry_run:
        storage.delete_folder(job.staging)
    if record is None:
        place = job.staging if job.dry_run else job.output
        raise DocscoreError(
            f"The job ended, but its record is not in {place}. "
            "On a cluster, give a place that the workers and this machine both see, such as gs://."
        )
    return record
