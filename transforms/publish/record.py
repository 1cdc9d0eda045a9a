"""Describing the whole run in its record."""

import importlib.metadata
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import pyarrow.compute as pc

from .. import storage
from ..aggregate.automation import Automation
from ..aggregate.copies import as_copies
from ..aggregate.guidance.table import GUIDANCE_KINDS, guidance_table
from ..aggregate.merge import merge
from ..aggregate.tables import HEADLINE_KINDS, RUN_FIGURES, headline, quality_table
from ..core.fields import NONE, Model, Row
from ..ranking.standings import rank_models
from ..schema.declaration import FORMAT_VERSION, MODEL_KEYS
from ..schema.tables import QUALITY, REJECTS
from ..store.records import Counts, Move, RunRecord
from ..store.tables import day_path
from . import owed
from .guards import Survey
from .job import Job
from .merge import StagedFile
from .monitoring import stage_monitoring
from .pieces import DayCounts, add_all
from .staged import StagedOutput


def monitor_run(results: Sequence[Survey | StagedFile], job: Job) -> RunRecord:
    """Stage what depends on earlier days, and return the record that is to be committed."""
    merged_at = time.time()
    [survey] = (result for result in results if isinstance(result, Survey))
    output = StagedOutput((result for result in results if isinstance(result, StagedFile)), job)
    alerts, found, notices = stage_monitoring(output, job)
    new_alerts, delivery = owed.with_owed(found, job)
    kinds = list(dict.fromkeys([*HEADLINE_KINDS, *GUIDANCE_KINDS]))
    sums = merge(output.sums(day, kinds)[0].without_slices() for day in output.fresh_days)
    # A small day's labels may be known for copies only together with those of earlier days.
    if pc.any(output.rows(QUALITY, output.fresh_days, ["labels_copied"])[0]).as_py():
        sums = as_copies(sums)
    live = headline(sums, job.settings)
    models = quality_table(sums, Automation.of(sums, job.settings), job.settings)
    model_rows = models.select([*MODEL_KEYS, *RUN_FIGURES]).to_pylist()
    counts = _totals(add_all(survey.days.values()))
    ranking = None
    if _has_several_models(output, model_rows, counts):
        ranking = rank_models(output, output.fresh_days, model_rows, dated=job.is_dated)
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
        headline={name: live[name] for name in RUN_FIGURES},
        models=model_rows,
        ranking=ranking,
        dated=job.is_dated,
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
        delivery=delivery,
        moves=[] if job.dry_run else list(moves),
    )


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
