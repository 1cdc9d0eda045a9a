"""The last step: monitor, write the run record, commit it, move the files and write the report."""

import importlib.metadata
import time
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime

from .. import storage
from ..core.days import Days
from ..core.errors import DocscoreError
from ..schema.table import FORMAT_VERSION
from ..store.records import Counts, Move, RunRecord
from ..store.tables import day_path, report_path
from .commit import clear_staging, commit, draft_path, make_moves, own_record
from .counts import DayCounts, add_all
from .figures import run_figures
from .job import Job
from .merge import StagedFile
from .monitoring import stage_monitoring
from .staged_output import History
from .survey import Survey


def conclude(results: Iterable[Survey | StagedFile], job: Job) -> RunRecord:
    record = own_record(job)
    if record is None:
        try:
            record = commit(_prepare(list(results), job), job)
        except FileNotFoundError:
            record = own_record(job)  # whoever commits takes the staged files away
            if record is None:
                raise
    if not job.dry_run:
        _publish(record, job)
    return record


def _publish(record: RunRecord, job: Job) -> None:
    try:
        make_moves(record, job.output)
    except (DocscoreError, OSError) as error:
        raise DocscoreError(
            f"{error}\nThe run is committed, but some tables lag. The next run completes them."
        ) from None
    try:
        _write_report(job)
    except (DocscoreError, OSError) as error:
        # A later run that has started since clears this one's files away, and writes its own.
        if not isinstance(error, FileNotFoundError) or storage.exists(draft_path(job)):
            raise DocscoreError(f"The tables are published, but not the report: {error}") from None
    finally:
        clear_staging(record, job.output)


def _write_report(job: Job) -> None:
    """It covers the whole output, so that scoring an old day again does not hide the newest."""
    if job.write_report is not None:
        staged = storage.join(job.staging, f"{uuid.uuid4().hex}.html")
        job.write_report(job.output, staged, Days())
        storage.move(staged, report_path(job.output))


def _prepare(results: list[Survey | StagedFile], job: Job) -> RunRecord:
    merged_at = time.time()
    [survey] = (result for result in results if isinstance(result, Survey))
    history = History((result for result in results if isinstance(result, StagedFile)), job)
    findings = stage_monitoring(history, job.days, job.settings)
    figures = run_figures(history, job)
    finished_at = datetime.now(UTC)
    root = storage.join(job.output, "")
    moves = (
        Move(path.removeprefix(root), day_path(job.output, table, day).removeprefix(root))
        for (table, day), path in sorted(history.staged.items())
    )
    return RunRecord(
        status="dry_run" if job.dry_run else "published",
        number=job.number,
        run_id=job.run_id,
        version=importlib.metadata.version("docscore"),
        table_format=FORMAT_VERSION,
        started_at=job.started_at,
        finished_at=finished_at,
        ground_truth=job.ground_truth,
        predictions=job.predictions,
        output=job.output,
        settings=job.settings.model_dump(mode="json"),
        settings_hash=job.settings.hash,
        counts=_totals(add_all(survey.days.values())),
        days={day: _totals(counts) for day, counts in survey.days.items()},
        updated_days=sorted({day for _, day in history.staged} - survey.days.keys()),
        headline=figures.headline,
        models=figures.models,
        notes=[*job.notes, *survey.notes],
        guidance=figures.guidance,
        alerts=findings.alerts,
        new_alerts=findings.new_alerts,
        notices=findings.notices,
        timings={
            "score": round(survey.scored_at - job.started_at.timestamp(), 3),
            "merge": round(merged_at - survey.scored_at, 3),
            "monitor": round(finished_at.timestamp() - merged_at, 3),
        },
        moves=[] if job.dry_run else list(moves),
    )


def _totals(counts: DayCounts) -> Counts:
    return Counts(
        documents=counts.documents.total(),
        labeled=counts.labeled.total(),
        no_prediction=counts.no_prediction,
        rejected=counts.rejected,
    )
