"""Each model's figures on the same documents, and the paired gaps between the models."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..core.fields import NONE, Model, Row
from ..schema.metrics import F1, PERFECT_RATE, Q, Rate, as_unanswered
from ..stats.paired import cluster_units, paired_difference, with_rate_prior
from ..stats.ratio import Terms, effective
from ..store.ranking import Entry, Gap, Ranking, Standing
from ..store.tables import Store
from .answers import Answers
from .contest import NOBODY, Contest, find_contest

_RATES = (Q, F1, PERFECT_RATE)


def rank_models(
    store: Store, days: Sequence[date], quality: Sequence[Row], *, dated: bool
) -> Ranking | None:
    """Rank the models that answered the same labelled documents on these days, if any did.

    `quality` has each model's `labeled` and `labels_representative`, as in the run's record.
    """
    if not any(row["labeled"] for row in quality):
        return None
    answers = Answers(store, days)
    contest = find_contest(answers, dated)
    if contest is None:
        return None
    sample = _Sample(answers, contest)
    metric = next((rate for rate in (Q, F1) if sample.has_figures(rate)), None)
    if metric is None:
        return None
    order = sorted(contest.models, key=lambda model: sample.sort_key(model, metric))
    biased = {
        Model.of(row)
        for row in quality
        if row["labels_representative"] is False or row.get("labels_copied")
    }
    others = [model for model in answers.models if model not in order and model.version != NONE]
    return Ranking(
        metric=metric.name,
        days=sample.days(),
        documents=len(sample.weight),
        all_answered=sample.all_answered.sum(),
        effective_labels=round(effective(sample.weight), 6),
        labels_representative=biased.isdisjoint(order),
        standings=list(sample.standings(order, metric)),
        not_ranked=[_entry(model, answers.answered(model) & contest.documents) for model in others],
        sample_of=contest.sample_of.version if contest.sample_of else None,
        left_out=(answers.given(*order) & answers.labeled & ~contest.documents).sum(),
        unscored=(answers.rejected(*order) & ~answers.answered(*answers.models)).sum(),
    )


def _entry(model: Model, answered: Array) -> Entry:
    return Entry(model_version=model.version, shadow=model.shadow, answered=answered.sum())


class _Sample:
    """The contest's documents. Terms are made when needed, so that few are in memory at once."""

    def __init__(self, answers: Answers, contest: Contest) -> None:
        self.answers, self.documents = answers, np.flatnonzero(contest.documents)
        self.weight = answers.weight[self.documents]
        self.rows = {model: answers.latest(model)[self.documents] for model in contest.models}
        self.all_answered = np.logical_and.reduce([rows >= 0 for rows in self.rows.values()])
        # Any model's row tells how many values the label has, which is all that an empty one needs.
        self.any_row = answers.latest(*answers.models)[self.documents]
        self.units = cluster_units(answers.day[self.any_row], answers.cluster[self.any_row])
        self.figures = {
            model: {rate: terms.value(self.weight) for rate, terms in self.terms(model).items()}
            for model in contest.models
        }

    def terms(self, model: Model) -> dict[Rate, Terms]:
        rows = self.rows[model]
        empty = np.flatnonzero(rows < 0)
        rows = np.where(rows < 0, self.any_row, rows)
        columns = {name: values.take(rows) for name, values in self.answers.scores.items()}
        unanswered = as_unanswered({name: values[empty] for name, values in columns.items()})
        for name, values in columns.items():
            values[empty] = unanswered[name]
        return {rate: rate.terms(columns) for rate in _RATES}

    def has_figures(self, rate: Rate) -> bool:
        return not any(math.isnan(figures[rate]) for figures in self.figures.values())

    def sort_key(self, model: Model, metric: Rate) -> tuple[float, float, bool, str]:
        """Round, so that the order in which equal scores were added up settles no tie."""
        first, second = (round(self.figures[model][rate], 12) for rate in (metric, F1))
        return -first, -second, model.shadow, model.version

    def days(self) -> list[date]:
        day = self.answers.day
        found = (np.unique(day[rows[rows >= 0]]).tolist() for rows in self.rows.values())
        unanswered = self.answers.latest(NOBODY)[self.documents]
        days = {*day[unanswered[unanswered >= 0]].tolist()}.union(*found)
        return sorted(map(date.fromordinal, days))

    def standings(self, order: Sequence[Model], metric: Rate) -> list[Standing]:
        found: list[Standing] = []
        best = previous = self.terms(order[0])
        for model in order:
            terms = self.terms(model) if found else best
            answered = self.rows[model] >= 0
            rejected = self.answers.rejected(model)[self.documents] & ~answered
            gaps = {rate.name: self.gap(rate, best, terms) for rate in _RATES if found}
            standing = Standing(
                **dict(_entry(model, answered)),
                skipped=(~answered & ~rejected).sum(),
                rejected=rejected.sum(),
                figures={rate.name: _known(self.figures[model][rate]) for rate in _RATES},
                gaps={name: gap for name, gap in gaps.items() if gap},
                gap_to_previous=self.gap(metric, previous, terms) if found else None,
                where_all_answered=_known(terms[metric].value(self.weight * self.all_answered)),
            )
            found.append(standing)
            previous = terms
        return found

    def gap(self, rate: Rate, other: dict[Rate, Terms], own: dict[Rate, Terms]) -> Gap | None:
        before, after, weight = other[rate], own[rate], self.weight
        plain = paired_difference(before, after, weight, self.units)
        found = with_rate_prior(plain, before, weight, after, weight, percent=rate.percent)
        if math.isnan(found.value):
            return None
        low, high = found.interval()
        return Gap(difference=found.value, low=_known(low), high=_known(high))


def _known(figure: float) -> float | None:
    return None if math.isnan(figure) else figure
