"""Starting the nightly job from Python: `run(Request(...))`."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from docscore.transforms import storage
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.publish import commit, owed
from docscore.transforms.publish.job import Job, Request
from docscore.transforms.publish.planning import plan_job
from docscore.transforms.store.records import RunRecord, read_record

from .api.notifier import Notifier
from .beam import flags, nightly, runners
from .beam.scratch import Workspace, open_workspace

__all__ = ["Days", "Request", "run", "submit"]

Watch = Callable[[Job], AbstractContextManager[Any]]


def run(
    request: Request, watch: Watch = contextlib.nullcontext, *, notify: str | Sequence[str] = ()
) -> RunRecord:
    """Score the days and publish their tables. `watch` is entered while the graph runs.

    New alerts, or a failure, are sent to the Apprise URLs in `notify`. They are no part of the
    request, because that goes to every worker.
    """
    notifier = Notifier(notify, request.output, request.dry_run)
    with notifier.telling_failure():
        notifier.check()
        record = publish(request, watch, notifies=notifier.is_asked)
    if problem := notifier.send_owed(record):
        raise DocscoreError(f"The tables are published. {problem}")
    try:
        owed.mark_reported(record, record.output)
    except OSError as error:
        raise DocscoreError(f"The tables are published, but not `_told`: {error}") from None
    return record


def publish(request: Request, watch: Watch, *, notifies: bool) -> RunRecord:
    """Run the job, and tell nobody. Its alerts stay owed until the caller marks them as told."""
    options = flags.beam_options(request.beam_flags)
    with open_workspace(flags.is_local(options)) as workspace:
        job = _plan(request, options, workspace, notifies=notifies)
        build = functools.partial(nightly.build, job=job)
        try:
            with watch(job):
                runners.execute(build, options, job.progress, clean_up=lambda: commit.abandon(job))
        except DocscoreError:
            commit.committed_record(job)  # raises if a rival won, and deleted this run's files
            raise
        return _fetch_record(job)


def submit(request: Request) -> tuple[Job, Any]:
    """Start the job on a cluster, or write it to a file. Return Beam's result without waiting."""
    options = flags.beam_options(request.beam_flags)
    if flags.is_local(options):
        raise UsageError("The local runner works inside this process, so it must be waited for.")
    job = _plan(request, options, Workspace(), awaited=False)
    return job, runners.execute(functools.partial(nightly.build, job=job), options, wait=False)


def _plan(request: Request, options: Any, workspace: Workspace, **telling: bool) -> Job:
    flags.check_reachable(options, request.ground_truth, request.predictions, request.output)
    root = workspace.folder or flags.temp_location(options)
    if request.dry_run and not root:
        raise UsageError("On a cluster --dry-run needs --temp_location, a folder for its files.")
    return plan_job(
        request, storage.absolute(root), workspace.blocks, workspace.progress, **telling
    )


def _fetch_record(job: Job) -> RunRecord:
    record = read_record(commit.draft_path(job)) if job.dry_run else commit.committed_record(job)
    if job.dry_run:
        storage.delete_folder(job.staging)
    if record is None:
        place = job.staging if job.dry_run else job.output
        raise DocscoreError(
            f"The job ended, but its record is not in {place}. "
            "On a cluster, give a place that the workers and this machine both see, such as gs://."
        )
    return record
