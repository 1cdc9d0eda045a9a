"""The run's days taken together, for its record and its summary."""

from typing import NamedTuple

from ..aggregate.automation import Automation
from ..aggregate.guidance.table import GUIDANCE_KINDS, guidance_table
from ..aggregate.quality import quality_table
from ..aggregate.summary import HEADLINE_KINDS, headline
from ..store.records import Row
from ..store.sums import merge
from .job import Job
from .staged_output import History

_FIGURES = (
    "documents",
    "labeled",
    "q",
    "q_low",
    "q_high",
    "q_header",
    "q_line_items",
    "precision",
    "recall",
    "f1",
    "ece",
    "automation_rate",
    "silent_error_rate",
    "safe_automation_rate",
    "perfect_rate",
    "recommended_threshold",
    "intervals_approximate",
    "labels_representative",
)


class Figures(NamedTuple):
    headline: Row
    models: list[Row]
    guidance: list[Row]


def run_figures(history: History, job: Job) -> Figures:
    wanted = list(dict.fromkeys([*HEADLINE_KINDS, *GUIDANCE_KINDS]))
    sums = merge(history.sums(day, wanted)[0].without_slices() for day in history.fresh_days)
    live = headline(sums, job.settings)
    models = quality_table(sums, Automation.of(sums, job.settings), job.settings)
    return Figures(
        {name: live[name] for name in _FIGURES},
        models.select(["model_version", "shadow", *_FIGURES]).to_pylist(),
        guidance_table(sums, job.settings, job.training).to_pylist(),
    )
