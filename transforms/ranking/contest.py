"""Which models answered the same documents, and which documents each of them owed an answer.

Production also has several models at once: a rollout, a traffic split, a fallback, a shadow on a
sample. None of those has skipped the documents that it was never given.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..core.fields import NONE, Model
from ..stats.ratio import FEWEST_LABELS, LEAST_OVERLAP
from .answers import Answers

NOBODY = Model(NONE, False)


class Contest(NamedTuple):
    models: list[Model]
    documents: Array  # marks the labelled documents on which all are judged
    sample_of: Model | None = None  # the shadow model whose documents those are


def find_contest(answers: Answers, dated: bool) -> Contest | None:
    """Return the models to rank and their documents, or None if no two models share enough."""
    models = [model for model in answers.models if model != NOBODY]
    if len(models) < 2:
        return None
    live = [model for model in models if not model.shadow] or models
    largest = max(live, key=lambda model: _count(answers.given(model) & answers.labeled))
    rivals = _rivals(answers, largest, live, dated)
    others = [model for model in live if model not in rivals]
    # Where the traffic is split, a document that nobody answered may have been another model's.
    due = answers.given(*rivals, *([] if others and dated else [NOBODY])) & answers.labeled
    for model, other in itertools.permutations(rivals if dated else (), 2):
        due &= ~_served_alone(answers, model, other)
    shadows = [model for model in models if model not in live and _is_recent(answers, model)]

    sample_of = None
    if len(rivals) == 1 and shadows:
        shadow = max(shadows, key=lambda model: _count(answers.given(model) & due))
        tried = answers.given(shadow)
        due &= _during_trial(answers, largest, tried)
        if _covers(tried, due):
            due |= _lost_by_live(answers, largest, shadow) & ~answers.given(*others)
        else:
            due, sample_of = due & tried, shadow
    ranked = rivals + [model for model in shadows if _covers(answers.given(model), due)]
    return Contest(ranked, due, sample_of) if len(ranked) > 1 and due.any() else None


def _count(marked: Array) -> int:
    return int(np.count_nonzero(marked))


def _covers(given: Array, documents: Array) -> bool:
    shared = _count(given & documents)
    return shared > 0 and shared >= LEAST_OVERLAP * _count(documents)


def _rivals(answers: Answers, largest: Model, live: list[Model], dated: bool) -> list[Model]:
    """Return `largest`, and the live models that were given the same documents."""
    theirs = answers.given(largest)

    def is_rival(model: Model) -> bool:
        given = answers.given(model)
        if not dated:  # a test set: however few a model answered, it was given all
            return _covers(theirs, given & answers.labeled)
        # Retried documents are often the reviewed ones, so the unlabelled must be shared too.
        same_traffic = _covers(given, theirs) or _covers(theirs, given)
        same_labels = _covers(given, theirs & answers.labeled)
        return same_traffic and same_labels and not _is_handover(answers, largest, model)

    return [model for model in live if model == largest or is_rival(model)]


def _served_alone(answers: Answers, model: Model, other: Model) -> Array:
    """Mark the traffic that a live model had before the other joined it, or after it left.

    Days that hold few documents each are no traffic: those the other model skipped.
    """
    alone = np.zeros(answers.size, bool)
    rows = answers.rows(model)
    documents, days = answers.document[rows], answers.day[rows]
    if len(shared := days[answers.given(other)[documents]]):
        for outside in (days < shared[0], days > shared[-1]):
            if _count(outside) >= FEWEST_LABELS * len(np.unique(days[outside])):
                alone[documents[outside]] = True
    return alone


def _is_handover(answers: Answers, *models: Model) -> bool:
    """Tell whether one model took the traffic over from the other, and redid old documents."""
    first, second = (answers.day[answers.rows(model)] for model in models)
    in_turn = len(first) and len(second) and (first[-1] <= second[0] or second[-1] <= first[0])
    pairs = itertools.permutations(models)
    return bool(in_turn) and any(_served_alone(answers, *pair).any() for pair in pairs)


def _is_recent(answers: Answers, shadow: Model) -> bool:
    """A trial that ended a week before the last day is no longer news."""
    days = answers.day[answers.rows(shadow)]
    return not len(days) or bool(answers.day[-1] - days[-1] < WEEK)


def _during_trial(answers: Answers, live: Model, tried: Array) -> Array:
    """Mark the live traffic from the first to the last day that holds a document of the trial."""
    rows = np.concatenate([answers.rows(live), answers.rows(NOBODY)])
    documents, days = answers.document[rows], answers.day[rows]
    during = tried.copy()
    if len(trial := days[tried[documents]]):
        during[documents[(days >= trial.min()) & (days <= trial.max())]] = True
    return during


def _lost_by_live(answers: Answers, live: Model, shadow: Model) -> Array:
    """Mark the shadow's labelled documents of the days on which it ran beside the live model.

    On other days it replayed old documents, whose live answers may lie outside these days.
    """
    lost = np.zeros(answers.size, bool)
    rows, live_rows = answers.rows(shadow), answers.rows(live)
    live_day = np.zeros(answers.size, np.int64)
    live_day[answers.document[live_rows]] = answers.day[live_rows]
    documents, days = answers.document[rows], answers.day[rows]
    _, day, totals = np.unique(days, return_inverse=True, return_counts=True)
    beside = np.bincount(day, live_day[documents] == days) >= LEAST_OVERLAP * totals
    lost[documents[beside[day]]] = True
    return np.asarray(lost & answers.labeled)
