"""One model's scores on one test set, with a row per source document."""

from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema.metrics import Rate
from docscore.transforms.stats.ratio import Terms

from .scores import STUDIED, Scores


@dataclass(frozen=True)
class Sample:
    """A document's copies are averaged, so thirty shuffles of it still count as one document."""

    paired: bool  # row i is source i; otherwise the rows are documents of their own
    answers: int
    unanswered: int
    weights: Array
    terms: Array  # [document, rate of STUDIED, numerator or denominator]
    answered: Array  # the documents with any prediction
    errors: Array  # of Scores.errors
    error_documents: Array
    error_shares: Array  # 1 ÷ the copies over which each error is averaged

    @property
    def counted(self) -> Array:
        return np.asarray(self.answered | self.terms.any(axis=(1, 2)))

    def terms_of(self, rate: Rate) -> Terms:
        return Terms(*self.terms[:, STUDIED.index(rate)].T)

    def count_errors(self, chosen: Array) -> Array:
        """How many of the chosen errors each document has."""
        return np.bincount(
            self.error_documents[chosen], self.error_shares[chosen], len(self.weights)
        )


class Sampler:
    """A model that read a shift owes an answer to each of its copies. A missing one counts as an
    empty one, so that a crash on a hard page cannot raise a score."""

    def __init__(self, scores: Scores, skip_unanswered: bool) -> None:
        self._scores, self._skip = scores, skip_unanswered
        paired = np.flatnonzero(scores.source >= 0)
        # Shifts keep the number of true values, so any row of a source knows it.
        rows = paired[np.unique(scores.source[paired], return_index=True)[1]]
        self._empty = scores.empty_terms[rows]
        self._weights = scores.weight[rows]

    def sample(self, model: int, test_set: int) -> Sample | None:
        scores = self._scores
        chosen = (scores.model == model) & (scores.test_set == test_set)
        rows = np.flatnonzero(chosen)
        if not len(rows):
            return None
        paired = bool(scores.source[rows[0]] >= 0)
        document = scores.source if paired else np.cumsum(chosen) - 1
        weights = self._weights if paired else scores.weight[rows]
        answers = np.bincount(document[rows], minlength=len(weights))
        sums = np.zeros((len(weights), *scores.terms.shape[1:]))
        np.add.at(sums, document[rows], scores.terms[rows])
        lacking = len(np.unique(scores.copy[rows])) - answers
        copies = answers
        if paired and not self._skip:
            sums, copies = sums + lacking[:, None, None] * self._empty, answers + lacking
        errors = np.flatnonzero(chosen[scores.errors.row])
        erring = document[scores.errors.row[errors]]
        return Sample(
            paired=paired,
            answers=len(rows),
            unanswered=int(lacking.sum()),
            weights=weights,
            terms=sums / copies.clip(1)[:, None, None],
            answered=answers > 0,
            errors=errors,
            error_documents=erring,
            error_shares=1 / answers[erring],
        )
