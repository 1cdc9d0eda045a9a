"""One model's scores on one test set, with a row per source document."""

from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema.metrics import Rate
from docscore.transforms.stats.ratio import Terms

from .scores import STUDIED, Errors, Scores


@dataclass(frozen=True)
class Sample:
    """A document's copies are averaged, so thirty shuffles of it still count as one document."""

    paired: bool  # row i is source i; otherwise the rows are unrelated documents
    answers: int
    unanswered: int
    weights: Array
    terms: Array  # [document, rate of STUDIED, numerator or denominator]
    answered: Array  # the documents with any prediction
    counted: Array  # those, and the unanswered ones that count as empty
    errors: Errors  # their `row` is a row of this sample
    error_shares: Array  # 1 ÷ the copies over which each error is averaged

    def rate_terms(self, rate: Rate) -> tuple[Terms, Array]:
        """Return the rate's terms, and a mask of the documents that count."""
        return Terms(*self.terms[:, STUDIED.index(rate)].T), self.counted

    def error_terms(self, field: int, kind: int | None = None) -> tuple[Terms, Array]:
        """Return the same for the mean number of errors in a field, or of one kind of them."""
        errors = self.errors
        chosen = errors.field == field
        if kind is not None:
            chosen &= errors.kind == kind
        counts = np.bincount(errors.row[chosen], self.error_shares[chosen], len(self.weights))
        return Terms.of_mean(counts), self.answered


def sample_of(scores: Scores, model: str, test_set: str, skip_unanswered: bool) -> Sample | None:
    """Return None if the model answered nothing in the set. Otherwise an unanswered copy counts as
    an empty prediction, so that a crash on a hard page cannot raise a score."""
    chosen = scores.model == scores.models.index(model)
    chosen &= scores.test_set == scores.sets.index(test_set)
    rows = np.flatnonzero(chosen)
    if not len(rows):
        return None
    paired = bool(scores.source[rows[0]] >= 0)
    document = scores.source if paired else np.cumsum(chosen) - 1
    weights = scores.source_weight if paired else scores.weight[rows]
    answers = np.bincount(document[rows], minlength=len(weights))
    sums = np.zeros((len(weights), *scores.terms.shape[1:]))
    np.add.at(sums, document[rows], scores.terms[rows])
    lacking = len(np.unique(scores.copy[rows])) - answers
    copies = answers
    if paired and not skip_unanswered:
        sums, copies = sums + lacking[:, None, None] * scores.empty_terms, answers + lacking
    terms = sums / copies.clip(1)[:, None, None]
    errors = scores.errors
    kept = chosen[errors.row]
    erring = document[errors.row[kept]]
    return Sample(
        paired=paired,
        answers=len(rows),
        unanswered=int(lacking.sum()),
        weights=weights,
        terms=terms,
        answered=answers > 0,
        counted=(answers > 0) | terms.any(axis=(1, 2)),
        errors=Errors(errors.fields, erring, errors.field[kept], errors.kind[kept]),
        error_shares=1 / answers[erring],
    )
