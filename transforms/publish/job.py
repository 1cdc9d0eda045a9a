"""Everything that a run settles at launch. Workers get this and look nothing up again."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..core.days import Days
from ..core.errors import UsageError
from ..core.fields import Field, Row
from ..core.progress import Progress
from ..read.plan import InputPlan
from ..settings.loading import given_settings
from ..settings.models import Settings
from ..storage.blocks import BlockStore
from ..store.records import Delivery


@dataclass(frozen=True, kw_only=True)
class Request:
    ground_truth: str
    predictions: str
    output: str
    settings: Settings = field(default_factory=Settings)
    days: Days = field(default_factory=Days)
    training_labels: str | None = None
    dry_run: bool = False
    replace: bool = False
    beam_flags: Sequence[str] = ()

    def __post_init__(self) -> None:
        given_settings(self.settings)
        if not isinstance(self.days, Days):
            raise UsageError("`days` must be a docscore.launch.Days, such as Days(first, last).")
        for name in ("ground_truth", "predictions", "output", "training_labels"):
            if isinstance(path := getattr(self, name), os.PathLike):
                object.__setattr__(self, name, os.fspath(path))


@dataclass(frozen=True, kw_only=True)
class Job(Request):
    """A request with absolute paths, and with all that was settled at launch."""

    inputs: InputPlan
    number: int  # one more than that of the output's newest run record
    run_id: str  # tells this run from another that took the same number
    started_at: datetime
    staging: str  # this run's own folder; below the output, unless this is a dry run
    shuffle: BlockStore  # where blocks wait between reading and scoring
    progress: Progress
    notes: tuple[str, ...] = ()  # for the summary
    training: Mapping[Field, int] | None = None  # how often each field was labelled for training
    awaited: bool = True  # the launcher stays, and reports the new alerts
    unreported: Sequence[Row] = ()  # the new alerts of a run that ended before it reported them
    delivery: Delivery = field(default_factory=Delivery)  # what earlier runs left to be sent

    @property
    def is_dated(self) -> bool:
        return self.inputs.dated or self.days.bounded

    def without_tasks(self) -> "Job":
        """Return a smaller copy. Each step carries its own, and Dataflow limits a graph's size."""
        inputs = dataclasses.replace(self.inputs, files=(), label_tasks=(), prediction_tasks=())
        return dataclasses.replace(self, inputs=inputs)
