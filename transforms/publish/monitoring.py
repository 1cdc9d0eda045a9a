"""Staging what depends on earlier days, and describing the whole run in its record."""

import importlib.metadata
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime

import pyarrow as pa

from .. import storage
from ..aggregate.automation import Automation
from ..aggregate.guidance.table import GUIDANCE_KINDS, guidance_table
from ..aggregate.merge import merge
from ..aggregate.tables import HEADLINE_KINDS, fill_quality, headline, quality_table
from ..aggregate.threshold import WINDOW_KINDS, trailing_thresholds
from ..core.errors import DocscoreError
from ..core.fields import NONE, Model, Row
from ..core.progress import Step
from ..monitor.nightly import monitor_days
from ..monitor.notices import is_monitored, missing_days
from ..monitor.profile import Profile, reduce_day
from ..ranking.standings import rank_models
from ..schema.declaration import FORMAT_VERSION, MODEL_KEYS, SumKind, Table
from ..schema.sums import MONITORED_KINDS
from ..schema.tables import ALERTS, DRIFT, QUALITY, REJECTS, SUMS
from ..settings.models import Settings
from ..store.records import Counts, Move, RunRecord
from ..store.sums import Sums, read_settings_hash, read_sums
from ..store.tables import Store, day_path
from .guards import Survey
from .job import Job
from .merge import StagedFile, stage_rows
from .pieces import DayCounts, add_all

_FIGURES = (
    *("documents", "labeled", "q", "q_low", "q_high", "q_header", "q_line_items"),
    *("precision", "recall", "f1", "ece"),
    *("automation_rate", "silent_error_rate", "safe_automation_rate", "perfect_rate"),
    *("recommended_threshold", "intervals_approximate", "labels_representative"),
)


class StagedOutput(Store):
    """The output as it will be after the commit: staged files laid over the stored ones."""

    def __init__(self, files: Iterable[StagedFile], job: Job) -> None:
        super().__init__(job.output)
        self._job, self._before = job, Store(job.output)
        self.staged = {(file.table, file.day): file.path for file in files}
        self.fresh_days = sorted({day for _, day in self.staged})
        self.stored_days = self._before.days(SUMS)

    def path(self, table: Table, day: date) -> str:
        return self.staged.get((table.name, day)) or super().path(table, day)

    def has(self, table: Table, day: date) -> bool:
        return (table.name, day) in self.staged or day in self._before.days(table)

    def sums(self, day: date, kinds: Sequence[SumKind]) -> tuple[Sums, str]:
        """Return a day's sums, and the hash of the settings under which they were made."""
        self._job.progress.tick(Step.WRITE_FILE, 0)
        if not self.has(SUMS, day):
            return Sums(), ""
        with self.open(SUMS, day) as parquet:
            return read_sums(parquet, kinds), read_settings_hash(parquet)

    def rows_before(self, table: Table, day: date) -> pa.Table | None:
        """Return what the output holds now, whatever this run staged."""
        try:
            return self._before.whole_day(table, day) if day in self._before.days(table) else None
        except DocscoreError:
            if self._job.replace and day in self.fresh_days:  # a damaged file is being replaced
                return None
            raise

    def restage(self, table: Table, day: date, rows: pa.Table) -> None:
        """Stage new rows for a day. A day outside the run keeps its file if they are the same."""
        before = None if day in self.fresh_days else self.rows_before(table, day)
        if before is None or not before.equals(rows):
            self.staged[table.name, day] = stage_rows(table.name, day, [rows], self._job).path


def monitor_run(results: Sequence[Survey | StagedFile], job: Job) -> RunRecord:
    """Stage what depends on earlier days, and return the record that is to be committed."""
    merged_at = time.time()
    [survey] = (result for result in results if isinstance(result, Survey))
    output = StagedOutput((result for result in results if isinstance(result, StagedFile)), job)
    alerts, new_alerts, notices = _stage_monitoring(output, job)
    kinds = list(dict.fromkeys([*HEADLINE_KINDS, *GUIDANCE_KINDS]))
    sums = merge(output.sums(day, kinds)[0].without_slices() for day in output.fresh_days)
    live = headline(sums, job.settings)
    models = quality_table(sums, Automation.of(sums, job.settings), job.settings)
    model_rows = models.select([*MODEL_KEYS, *_FIGURES]).to_pylist()
    counts = _totals(add_all(survey.days.values()))
    ranking = None
    if _has_several_models(output, model_rows, counts):
        ranking = rank_models(output, output.fresh_days, model_rows, dated=_is_dated(job))
    guidance = guidance_table(sums, job.settings, job.training, job.inputs.unscored, survey.doubts)
    finished_at = datetime.now(UTC)
    root = storage.join(job.output, "")
    moves = (
        Move(path.removeprefix(root), day_path(job.output, table, day).removeprefix(root))
        for (table, day), path in sorted(output.staged.items())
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
        counts=counts,
        days={day: _totals(counts) for day, counts in survey.days.items()},
        updated_days=sorted({day for _, day in output.staged} - survey.days.keys()),
        headline={name: live[name] for name in _FIGURES},
        models=model_rows,
        ranking=ranking,
        dated=_is_dated(job),
        notes=survey.notes,
        guidance=guidance.to_pylist(),
        alerts=alerts,
        new_alerts=new_alerts,
        notices=notices,
        timings={
            "score": round(survey.scored_at - job.started_at.timestamp(), 3),
            "merge": round(merged_at - survey.scored_at, 3),
            "monitor": round(finished_at.timestamp() - merged_at, 3),
        },
        moves=[] if job.dry_run else list(moves),
    )


def _is_dated(job: Job) -> bool:
    return job.inputs.dated or job.days.bounded


def _has_several_models(output: StagedOutput, models: Sequence[Row], counts: Counts) -> bool:
    """Tell it without reading `documents`. A model whose every answer was rejected counts too."""
    if counts.rejected:
        rejects = output.rows(REJECTS, output.fresh_days, MODEL_KEYS).drop_null()
        models = [*models, *rejects.to_pylist()]
    return len({Model.of(row) for row in models if row["model_version"] != NONE}) > 1


def _totals(counts: DayCounts) -> Counts:
    return Counts(
        documents=counts.documents.total(),
        labeled=counts.labeled.total(),
        no_prediction=counts.no_prediction,
        rejected=counts.rejected,
    )


def _stage_monitoring(output: StagedOutput, job: Job) -> tuple[list[Row], list[Row], list[Row]]:
    """Monitor the run's days, and the later stored days whose past they change.

    Return the alerts of the run's last day, the new alerts of any day, and the notices.
    """

    def load(day: date) -> Profile:
        return reduce_day(*output.sums(day, MONITORED_KINDS))

    fresh, stored = output.fresh_days, output.stored_days
    notices = missing_days(job.days, fresh, stored)
    alerts, new_alerts, estimates = [], [], {}
    for result in monitor_days(fresh, stored, load, output.rows_before, job.settings):
        output.restage(DRIFT, result.day, result.drift)
        output.restage(ALERTS, result.day, result.alerts)
        estimates[result.day] = [result.estimates]
        new_alerts += _dated(result.new_alerts, result.day)
        if result.day == fresh[-1]:
            alerts = _dated(result.alerts, result.day)
            if is_monitored(result.drift, dated=_is_dated(job)):
                notices += result.notices
    for day, window in _windows(output, job.settings):
        _fill_quality(output, day, window, *estimates.pop(day, []))
    for day, columns in estimates.items():
        _fill_quality(output, day, *columns)
    notice_rows: list[Row] = []
    for notice in notices:
        row = {"date": str(notice.day), "signal": notice.kind, "message": notice.message}
        (new_alerts if notice.is_alert else notice_rows).append(row)
    return alerts, new_alerts, notice_rows


def _windows(output: StagedOutput, settings: Settings) -> Iterator[tuple[date, pa.Table]]:
    """Yield the recommended thresholds of each day whose window includes a day of this run."""

    def load(day: date) -> Sums | None:
        sums, settings_hash = output.sums(day, WINDOW_KINDS)
        return sums if settings_hash == settings.hash else None

    length = settings.automation.window_days
    later = [
        day
        for day in set(output.stored_days).difference(output.fresh_days)
        if any(0 < (day - fresh).days < length for fresh in output.fresh_days)
        and output.sums(day, ())[1] == settings.hash
    ]
    return trailing_thresholds([*output.fresh_days, *later], load, settings)


def _fill_quality(output: StagedOutput, day: date, *columns: pa.Table) -> None:
    if output.has(QUALITY, day):
        output.restage(QUALITY, day, fill_quality(output.whole_day(QUALITY, day), *columns))


def _dated(alerts: pa.Table, day: date) -> list[Row]:
    return [{"date": str(day), **alert} for alert in alerts.to_pylist()]
