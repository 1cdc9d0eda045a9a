"""Everything that a run settles at launch. Workers get this and look nothing up again."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ..core.days import Days
from ..core.fields import Field
from ..core.progress import Progress
from ..read.plan import InputPlan
from ..settings.models import Settings
from ..storage.blocks import BlockStore


@dataclass(frozen=True)
class Job:
    ground_truth: str
    predictions: str
    inputs: InputPlan
    settings: Settings
    days: Days
    output: str
    number: int  # one more than that of the output's newest run record
    run_id: str  # tells this run from another that took the same number
    started_at: datetime
    staging: str  # this run's own folder; below the output, unless this is a dry run
    shuffle: BlockStore  # where blocks wait between reading and scoring
    progress: Progress
    notes: tuple[str, ...] = ()  # for the summary
    dry_run: bool = False
    replace: bool = False
    training: Mapping[Field, int] | None = None  # how often each field was labelled for training

    def without_tasks(self) -> "Job":
        """Return a smaller copy. Each step carries its own, and Dataflow limits a graph's size."""
        inputs = dataclasses.replace(self.inputs, files=(), label_tasks=(), prediction_tasks=())
        return dataclasses.replace(self, inputs=inputs)
