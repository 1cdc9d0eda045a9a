"""A ranking of models, as the run's record holds it. `transforms/ranking` works it out."""

from datetime import date

import pydantic

from ..core.fields import Model


class Gap(pydantic.BaseModel):
    """One model's figure less another's on the same documents, with its paired 95% interval."""

    difference: float
    low: float | None  # None if there are too few documents to tell
    high: float | None

    @property
    def is_clear(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)


class Entry(pydantic.BaseModel):
    """A model, and how many of the compared documents it answered."""

    model_version: str
    shadow: bool
    answered: int

    @property
    def model(self) -> Model:
        return Model(self.model_version, self.shadow)


class Standing(Entry):
    skipped: int
    rejected: int
    figures: dict[str, float | None]  # by metric, with empty answers for the skipped and rejected
    gaps: dict[str, Gap]  # to the first model, by metric
    gap_to_previous: Gap | None  # in the ranking's metric
    where_all_answered: float | None  # that metric, on the documents that no ranked model lacks


class Ranking(pydantic.BaseModel):
    metric: str  # `q`, or `f1` where the labels give no Q
    days: list[date]
    documents: int  # the labelled ones, on all of which every ranked model is judged
    all_answered: int
    effective_labels: float
    labels_representative: bool
    standings: list[Standing]  # the best first
    not_ranked: list[Entry]
    sample_of: str | None  # the shadow model whose documents alone were compared
    left_out: int  # labelled documents of the ranked models that were not compared
    unscored: int  # documents that were rejected for a ranked model, and that no model answered

    @property
    def models(self) -> list[Model]:
        return [standing.model for standing in self.standings]

    @property
    def side_by_side(self) -> bool:
        """Several live models had the same documents all along, so their pool means nothing."""
        return sum(not model.shadow for model in self.models) > 1 and not self.left_out
