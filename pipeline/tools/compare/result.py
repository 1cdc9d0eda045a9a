"""What a comparison found. A figure that cannot be worked out is None."""

import datetime
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "inconclusive", "not_checked"]


@dataclass(frozen=True)
class Change:
    """One figure under both models. The difference is the candidate's minus the baseline's."""

    baseline: float | None
    candidate: float | None
    difference: float | None
    low: float | None  # of the difference's 95% interval
    high: float | None
    direction: Literal["better", "worse", "unclear"]  # unclear if that interval includes 0
    effective_documents: float
    tolerance: float  # by how much it may be worse


@dataclass(frozen=True)
class Check(Change):
    """An overall figure, which passes only if it is shown to be within its tolerance."""

    worst_case: float | None  # the difference's one-sided 95% bound, on the side of harm
    tolerance_basis: str  # where the tolerance comes from
    status: Status
    reason: str | None  # why it did not pass


@dataclass(frozen=True)
class HarmTest(Change):
    """A slice's or field's figure, which fails only if it is shown to be beyond its tolerance."""

    adjusted_p_value: float | None
    harmed: bool


@dataclass(frozen=True)
class SliceChange:
    slice_name: str
    slice_value: str
    labeled: int  # in the smaller arm
    thin: bool
    harmed: bool
    measures: dict[str, HarmTest]

    @property
    def title(self) -> str:
        return f"{self.slice_name} = {self.slice_value}"


@dataclass(frozen=True)
class FieldChange:
    section: str
    field: str
    thin: bool
    harmed: bool
    f1: HarmTest

    @property
    def title(self) -> str:
        return f"{self.section}.{self.field}"


@dataclass(frozen=True)
class Loss:
    """A document on which the candidate did worse."""

    document_id: str
    date: datetime.date  # of the candidate's answer, else of the baseline's
    answered: bool  # by the candidate
    baseline_q: float | None
    candidate_q: float | None
    baseline_corrections: int
    candidate_corrections: int


@dataclass(frozen=True)
class Coverage:
    model_version: str
    documents: int
    labeled: int
    unanswered: int  # of the labelled ones
    effective_labels: float
    labels_representative: bool


@dataclass(frozen=True)
class Reason:
    """Why the candidate did not pass. Only `subject` can hold a user's text."""

    kind: Literal["labels", "measure", "slice", "field"]
    subject: str
    message: str


@dataclass(frozen=True)
class Comparison:
    verdict: Literal["pass", "fail", "inconclusive"]
    reasons: list[Reason]
    baseline: Coverage
    candidate: Coverage
    paired: bool
    days: list[datetime.date]
    intervals_approximate: bool
    labels_copied: bool  # if so, there are no figures
    clustered: bool  # the intervals take the cluster of a day as their unit
    measures: dict[str, Check]
    slices: list[SliceChange]  # the harmed first, then by loss
    fields: list[FieldChange]
    worst_documents: list[Loss]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"
