"""Publishing without locks.

Files are staged under fresh names. Creating the run record, which only one run can do, commits
them. From then on anyone may make the moves that it lists, any number of times.
"""

import re
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from .. import storage
from ..core.errors import DocscoreError
from ..core.progress import Step
from ..store.records import Move, RunRecord, read_record, record_path
from ..store.tables import report_path
from .job import Job

_RETRIES_END = timedelta(hours=1)  # after the commit
_STAGING_NAME = re.compile(r"(\d+)-[0-9a-f]{32}")


class LostRace(DocscoreError):
    """Another run took this one's number."""


def staging_folder(root: str, number: int, run_id: str) -> str:
    return storage.join(root, "_staging", f"{number}-{run_id}")


def draft_path(job: Job) -> str:
    """Return where the record is put once every file is staged. A dry run gets no further."""
    return storage.join(job.staging, "record.json")


def committed_record(job: Job) -> RunRecord | None:
    """Return this run's committed record, or None. Raise if another run took its number."""
    record = None if job.dry_run else read_record(record_path(job.output, job.number))
    if record is not None and record.run_id != job.run_id:
        storage.delete_folder(job.staging)
        raise LostRace(
            f"Another run published to {job.output} while this one was working, so this one "
            "changed nothing. Start it again."
        )
    return record


def check_not_relaunched(record: RunRecord) -> None:
    """Raise if a job is started again long after its commit, or it would seem to work."""
    if datetime.now(UTC) - record.finished_at > _RETRIES_END:
        raise DocscoreError(
            f"This job has already published, as run {record.number}. Its days and files were "
            "fixed when it was built, so build it anew for each run."
        )


def unless_committed(job: Job, work: Callable[[], RunRecord]) -> RunRecord:
    """Return the result of `work`, or the record that an earlier attempt at this run committed."""
    try:
        return committed_record(job) or work()
    except FileNotFoundError:  # whoever commits takes the staged files away
        if record := committed_record(job):
            return record
        raise


def commit_and_move(record: RunRecord, job: Job) -> RunRecord:
    """Commit the record and put its files in place. Return the record that counts."""
    record = unless_committed(job, lambda: _commit(record, job))
    try:
        make_moves(record, job.output)
    except (DocscoreError, OSError) as error:
        raise DocscoreError(
            f"{error}\nThe run is committed, but some tables lag. The next run completes them."
        ) from None
    return record


def publish_report(record: RunRecord, job: Job, render: Callable[[str], str]) -> None:
    """Replace the report by what `render` makes of the output, and delete the staging folder."""
    staged = storage.join(job.staging, f"{uuid.uuid4().hex}.html")
    try:
        storage.write_bytes(staged, render(job.output).encode())
        storage.move(staged, report_path(job.output))
    except (DocscoreError, OSError) as error:
        # A later run that has started since clears this one's files away, and writes its own.
        if not isinstance(error, FileNotFoundError) or storage.exists(draft_path(job)):
            raise DocscoreError(f"The tables are published, but not the report: {error}") from None
    finally:
        clear_staging(record, job.output)


def _commit(record: RunRecord, job: Job) -> RunRecord:
    text = record.model_dump_json(indent=1).encode()
    storage.write_bytes(draft_path(job), text)
    job.progress.tick(Step.PUBLISH)  # after the draft: see `abandon`
    if job.dry_run:
        return record
    # After the commit a missing file counts as moved, so none may be missing before it.
    if len(pending_moves(record, job.output)) == len(record.moves):
        draft = storage.join(job.staging, f"{uuid.uuid4().hex}.json")
        storage.create_once(record_path(job.output, job.number), text, draft=draft)
    committed = committed_record(job)
    if committed is None:
        raise DocscoreError(f"Something deleted files in {job.staging}. Nothing was published.")
    return committed


def make_moves(record: RunRecord, output: str) -> None:
    def move(paths: Move) -> None:
        storage.move(storage.join(output, paths.source), storage.join(output, paths.target))

    if moves := pending_moves(record, output):
        list(storage.in_parallel(output, move, moves))
        if left := pending_moves(record, output):
            raise DocscoreError(f"Cannot move {left[0].source} to {left[0].target} in {output}.")


def clear_staging(record: RunRecord, output: str) -> None:
    """Delete what this run, earlier runs and its rivals staged. Call it after `make_moves`."""
    for name in storage.list_names(storage.join(output, "_staging")):
        found = _STAGING_NAME.fullmatch(name)
        if found and int(found[1]) <= record.number:
            storage.delete_folder(storage.join(output, "_staging", name))


def pending_moves(record: RunRecord, output: str) -> list[Move]:
    staged = set(storage.list_names(staging_folder(output, record.number, record.run_id)))
    return [move for move in record.moves if move.source.rpartition("/")[2] in staged]


def abandon(job: Job) -> None:
    """Clear up after a local run that failed, unless it has committed or may yet do so.

    A worker writes the draft, then checks that the run was not stopped, then commits. So if there
    is no draft after the stop, no commit can follow.
    """
    if not storage.exists(draft_path(job)):
        storage.delete_folder(job.staging)
