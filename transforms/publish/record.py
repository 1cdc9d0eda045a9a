"""Monitoring the merged days, and describing the whole run in its record."""

import importlib.metadata
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from .. import storage
from ..aggregate.automation import Automation
from ..aggregate.guidance.table import GUIDANCE_KINDS, guidance_table
from ..aggregate.merge import merge
from ..aggregate.quality import quality_table
from ..aggregate.summary import HEADLINE_KINDS, headline
from ..schema.table import FORMAT_VERSION, MODEL_KEYS
from ..store.records import Counts, Move, RunRecord
from ..store.tables import day_path
from .counts import DayCounts, add_all
from .job import Job
from .merge import StagedFile
from .monitoring import stage_monitoring
from .staged_output import StagedOutput
from .survey import Survey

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
