"""What happens before the graph is built: checking the output, repairing it, and planning."""

import os
import uuid
from datetime import UTC, datetime
from pathlib import Path

from .. import storage
from ..aggregate.guidance.table import count_fields
from ..core.errors import DocscoreError, UsageError
from ..core.fields import Field, Row
from ..core.progress import Progress
from ..read.plan import plan_inputs
from ..read.tasks import read_tasks
from ..storage.blocks import BlockStore
from ..store.records import RunRecord, newest_record
from ..store.tables import written_to
from . import commit, owed
from .job import Job, Request


def plan_job(
    request: Request,
    dry_run_root: str,
    shuffle: BlockStore,
    progress: Progress,
    *,
    awaited: bool = True,
    notifies: bool = False,
) -> Job:
    """Settle all that the workers need to know. A dry run stages its files below `dry_run_root`."""
    started_at, run_id = datetime.now(UTC), uuid.uuid4().hex
    output = _checked_output(request)
    ground_truth, predictions = map(storage.absolute, (request.ground_truth, request.predictions))
    newest = newest_record(output)
    number, notes = _repair(newest, output, request.dry_run)
    unreported, delivery = owed.left_by(newest, output, notifies)
    if unreported:
        notes.append(f"Run {number - 1} ended before it reported its new alerts, so this one does.")
    inputs = plan_inputs(
        ground_truth, predictions, request.settings, request.days, exclude=written_to(output)
    )
    places: Row = {"ground_truth": ground_truth, "predictions": predictions, "output": output}
    return Job(
        **vars(request) | places,
        inputs=inputs,
        number=number,
        run_id=run_id,
        started_at=started_at,
        staging=commit.staging_folder(dry_run_root if request.dry_run else output, number, run_id),
        shuffle=shuffle,
        progress=progress,
        notes=(*notes, *inputs.notes),
        training=_count_training_labels(request),
        awaited=awaited,
        unreported=unreported,
        delivery=delivery,
    )


def _checked_output(request: Request) -> str:
    if not request.output.strip():
        raise UsageError("--output is empty.")
    output = storage.absolute(request.output)
    for given in (request.ground_truth, request.predictions):
        for place in written_to(output):
            if f"{storage.absolute(given)}/".startswith(f"{place}/"):
                raise UsageError(f"docscore would write to {place}, an input. Change --output.")
    if not storage.is_remote(output):
        nearest = next(path for path in (Path(output), *Path(output).parents) if path.exists())
        if not nearest.is_dir():
            raise UsageError(f"--output needs a folder, but {nearest} is a file.")
        if not request.dry_run and not os.access(nearest, os.W_OK):
            raise DocscoreError(f"Cannot write to {nearest}.")
    return output


def _repair(newest: RunRecord | None, output: str, dry_run: bool) -> tuple[int, list[str]]:
    """Finish what a killed run left. Return this run's number, and notes for the summary."""
    if newest is None:
        return 1, []
    notes = []
    if commit.pending_moves(newest, output):
        state = "lag until the next real run" if dry_run else "have now been completed"
        notes.append(f"Run {newest.number} stopped while publishing. Its tables {state}.")
        if newest.delivery is None:  # otherwise they are reported as new
            notes += [f"It had a new alert: {alert['message']}" for alert in newest.new_alerts]
    if not dry_run:
        commit.make_moves(newest, output)
        commit.clear_staging(newest, output)
    return newest.number + 1, notes


def _count_training_labels(request: Request) -> dict[Field, int] | None:
    if request.training_labels is None:
        return None
    labels, predictions = map(storage.absolute, (request.training_labels, request.predictions))
    excluded = written_to(storage.absolute(request.output))
    plan = plan_inputs(labels, predictions, request.settings, request.days, exclude=excluded)
    return count_fields(read_tasks(plan.label_tasks, request.settings, request.days))
