"""Staging what depends on earlier days, and describing the whole run in its record."""

import importlib.metadata
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

import pyarrow as pa

from .. import storage
from ..aggregate.automation import Automation
from ..aggregate.guidance.table import GUIDANCE_KINDS, guidance_table
from ..aggregate.merge import merge
from ..aggregate.tables import HEADLINE_KINDS, fill_quality, headline, quality_table
from ..aggregate.threshold import WINDOW_KINDS, trailing_thresholds
from ..core.days import Days
from ..core.fields import Row
from ..monitor.nightly import MonitoredDay, monitor_days
from ..monitor.notices import Notice, missing_days
from ..schema.monitor_sums import MONITORED_KINDS
from ..schema.monitoring import ALERTS, DRIFT
from ..schema.summaries import QUALITY
from ..schema.table import FORMAT_VERSION, MODEL_KEYS
from ..settings.models import Settings
from ..store.records import Counts, Move, RunRecord
from ..store.sums import Sums
from ..store.tables import day_path
from .guards import Survey
from .job import Job
from .merge import StagedFile
from .pieces import DayCounts, add_all
from .staged_output import StagedOutput

_FIGURES = (
    *("documents", "labeled", "q", "q_low", "q_high", "q_header", "q_line_items"),
    *("precision", "recall", "f1", "ece"),
    *("automation_rate", "silent_error_rate", "safe_automation_rate", "perfect_rate"),
    *("recommended_threshold", "intervals_approximate", "labels_representative"),
)


def monitor_run(results: Sequence[Survey | StagedFile], job: Job) -> RunRecord:
    """Stage what depends on earlier days, and return the record that is to be committed."""
    merged_at = time.time()
    [survey] = (result for result in results if isinstance(result, Survey))
    output = StagedOutput((result for result in results if isinstance(result, StagedFile)), job)
    monitored = stage_monitoring(output, job.days, job.settings)
    kinds = list(dict.fromkeys([*HEADLINE_KINDS, *GUIDANCE_KINDS]))
    sums = merge(output.sums(day, kinds)[0].without_slices() for day in output.fresh_days)
    live = headline(sums, job.settings)
    models = quality_table(sums, Automation.of(sums, job.settings), job.settings)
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
        counts=_totals(add_all(survey.days.values())),
        days={day: _totals(counts) for day, counts in survey.days.items()},
        updated_days=sorted({day for _, day in output.staged} - survey.days.keys()),
        headline={name: live[name] for name in _FIGURES},
        models=models.select([*MODEL_KEYS, *_FIGURES]).to_pylist(),
        notes=[*job.notes, *survey.notes],
        guidance=guidance_table(sums, job.settings, job.training).to_pylist(),
        alerts=monitored.alerts,
        new_alerts=monitored.new_alerts,
        notices=monitored.notices,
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


@dataclass
class Monitored:
    alerts: list[Row] = field(default_factory=list)
    new_alerts: list[Row] = field(default_factory=list)
    notices: list[Row] = field(default_factory=list)


def stage_monitoring(output: StagedOutput, days: Days, settings: Settings) -> Monitored:
    """For the run's days, and for the later stored ones whose past has thereby changed."""
    monitored = Monitored()
    notices: list[Notice] = missing_days(days, output.fresh_days, output.stored_days)
    estimates = {}
    for result in _monitor(output, settings):
        output.restage(DRIFT, result.day, result.drift)
        output.restage(ALERTS, result.day, result.alerts)
        estimates[result.day] = result.estimates
        monitored.new_alerts += _dated(result.new_alerts, result.day)
        if result.day == output.fresh_days[-1]:
            monitored.alerts = _dated(result.alerts, result.day)
            notices += result.notices
    for day, window in _windows(output, settings):
        _fill_quality(output, day, window, *([estimates.pop(day)] if day in estimates else []))
    for day, columns in estimates.items():
        _fill_quality(output, day, columns)
    for notice in notices:
        row = {"date": str(notice.day), "signal": notice.kind, "message": notice.message}
        (monitored.new_alerts if notice.trips else monitored.notices).append(row)
    return monitored


def _monitor(output: StagedOutput, settings: Settings) -> Iterator[MonitoredDay]:
    return monitor_days(
        output.fresh_days,
        output.stored_days,
        lambda day: output.sums(day, MONITORED_KINDS),
        output.rows_before,
        settings,
    )


def _windows(output: StagedOutput, settings: Settings) -> Iterator[tuple[date, pa.Table]]:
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
