"""The tables of a robustness study: every model on every test set, against its originals."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.schema.metrics import ERROR_COUNTS, Rate
from docscore.transforms.stats.paired import paired_difference, unpaired_difference
from docscore.transforms.stats.ratio import Terms

from ..shift.copies import ORIGINAL
from ..shift.kinds import KINDS, kind_of
from .scores import OTHER, STUDIED, Sample, read_scores, sample_of

Verdict = Literal["no_clear_drop", "fell", "fell_less", "held", "no_confidences"]
Measure = Callable[[Sample], tuple[Terms, Array]]  # gives terms, and the documents that count

_FEW_DOCUMENTS = 30
_ROUNDING = 12  # decimals; averaging equal copies must not pass for a difference


@dataclass(frozen=True)
class Change:
    """A score on a test set, and how far it lies below that of the originals, with 95% bounds."""

    value: float | None
    original: float | None = None
    drop: float | None = None
    drop_low: float | None = None
    drop_high: float | None = None

    @property
    def fell(self) -> bool:
        return self.drop_low is not None and self.drop_low > 0

    @property
    def rose(self) -> bool:
        return self.drop_high is not None and self.drop_high < 0


@dataclass(frozen=True)
class FieldErrors:
    """One field's errors per document."""

    section: str
    field: str
    errors: Change
    wrong: float | None
    missing: float | None
    spurious: float | None


@dataclass(frozen=True)
class Result:
    model: str
    shift: str
    paired: bool
    documents: int
    predictions: int
    unanswered: int
    metrics: dict[str, Change]
    confidence_verdict: Verdict | None
    fields: list[FieldErrors]  # the largest rise first


@dataclass(frozen=True)
class Study:
    models: list[str]
    shifts: list[str]
    class_field: str | None
    results: list[Result]
    notes: list[str]

    def result(self, model: str, shift: str) -> Result | None:
        return next((r for r in self.results if (r.model, r.shift) == (model, shift)), None)


def run_study(
    output: str, days: Days, class_field: str | None = None, *, skip_unanswered: bool = False
) -> Study:
    scores = read_scores(output, days, class_field)
    if scores.sets == [ORIGINAL]:
        raise UsageError(
            f"{output} holds no shifted documents. Score the copies that `docscore shift` makes, "
            'with their ids, or name your own sets in a column `shift` with slices = ["shift"].'
        )
    if ORIGINAL not in scores.sets:
        raise UsageError(f"{output} holds no originals. Run your model on pages/{ORIGINAL} too.")
    models, shifts = sorted(scores.models), sorted(scores.sets, key=_rank)
    results = []
    for model in models:
        originals = sample_of(scores, model, ORIGINAL, skip_unanswered)
        for shift in shifts:
            if sample := sample_of(scores, model, shift, skip_unanswered):
                before = None if shift == ORIGINAL else originals
                results.append(_result(model, shift, before, sample))
    notes = [*scores.notes, *_notes(results, shifts, skip_unanswered)]
    return Study(models, shifts, class_field, results, notes)


def _rank(shift: str) -> tuple[int, int, str]:
    order = [ORIGINAL, *KINDS, None]
    return order.index(ORIGINAL if shift == ORIGINAL else kind_of(shift)), len(shift), shift


def _result(model: str, shift: str, before: Sample | None, after: Sample) -> Result:
    def change(rate: Rate) -> Change:
        return _change(before, after, lambda sample: sample.rate_terms(rate))

    metrics = {rate.name: change(rate) for rate in STUDIED}
    return Result(
        model=model,
        shift=shift,
        paired=after.paired,
        documents=int(after.counted.sum()),
        predictions=after.answers,
        unanswered=after.unanswered,
        metrics=metrics,
        confidence_verdict=None if before is None else _verdict(metrics),
        fields=_field_errors(before, after),
    )


def _change(before: Sample | None, after: Sample, measure: Measure) -> Change:
    new, in_new = measure(after)
    if before is None:
        return Change(_figure(new.take(in_new).value(after.weights[in_new])))
    old, in_old = measure(before)
    if after.paired:
        both = in_old & in_new
        weights, units = after.weights[both], after.units_of(both)
        difference = paired_difference(old.take(both), new.take(both), weights, units)
    else:
        difference = unpaired_difference(
            *(old.take(in_old), before.weights[in_old], new.take(in_new), after.weights[in_new]),
            units=(before.units_of(in_old), after.units_of(in_new)),
        )
    low, high = difference.interval()
    figures = (difference.after, difference.before, -difference.value, -high, -low)
    return Change(*map(_figure, figures))


def _figure(number: float) -> float | None:
    return None if math.isnan(number) else round(number, _ROUNDING) + 0.0


def _verdict(metrics: dict[str, Change]) -> Verdict:
    """Tell whether confidence fell as far as precision did. Both describe predicted values."""
    confidence, precision = metrics["confidence"], metrics["precision"]
    if not (metrics["f1"].fell or precision.fell):
        return "no_clear_drop"
    if confidence.drop is None:
        return "no_confidences"
    if not confidence.fell:
        return "held"
    return "fell" if confidence.drop >= (precision.drop or 0) / 2 else "fell_less"


def _field_errors(before: Sample | None, after: Sample) -> list[FieldErrors]:
    def change(field: int, kind: int | None = None) -> Change:
        return _change(before, after, lambda sample: sample.error_terms(field, kind))

    rows = []
    for field in np.union1d(after.errors.field, (before or after).errors.field).tolist():
        wrong, missing, spurious = (change(field, kind).value for kind in range(len(ERROR_COUNTS)))
        section, name = after.errors.fields[field]
        rows.append(FieldErrors(section, name, change(field), wrong, missing, spurious))
    return sorted(rows, key=lambda r: (r.errors.drop or 0, -(r.errors.value or 0), r.field))


def _notes(results: list[Result], sets: list[str], skip_unanswered: bool) -> Iterator[str]:
    for model in dict.fromkeys(result.model for result in results):
        of_model = [result for result in results if result.model == model]
        if of_model[0].shift != ORIGINAL:
            yield f"{model} has no predictions on the originals, so its drops are unknown."
        fate = "count as empty; --skip-unanswered leaves them out"
        fate = "are left out" if skip_unanswered else fate
        if silent := [r.shift for r in of_model if not r.predictions]:
            yield f"{model} answered none of the copies of {', '.join(silent)}. They {fate}."
        partly = [r for r in of_model if r.predictions and r.unanswered]
        if lacking := [f"{r.unanswered:,} of {r.shift}" for r in partly]:
            yield f"{model} has no scored prediction for {', '.join(lacking)}. They {fate}."
        tried = {ORIGINAL, OTHER, *(r.shift for r in of_model)}
        if untried := [name for name in sets if name not in tried]:
            yield f"{model} has no predictions on {', '.join(untried)}, so that drop is unknown."
    if unpaired := ", ".join(dict.fromkeys(r.shift for r in results if not r.paired)):
        yield f"Other documents, not copies, so compared without pairing: {unpaired}."
    if any(0 < result.documents < _FEW_DOCUMENTS for result in results):
        yield f"With under {_FEW_DOCUMENTS} documents in a set, its intervals are approximate."
