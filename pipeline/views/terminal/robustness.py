"""A robustness study in the terminal."""

from collections.abc import Iterator

from ...tools.robustness.study import Change, Result, Study
from .. import robustness as wording
from ..formatting import number
from ..listing import Cell, Listing, words
from .console import print_listing, say

_FIELDS_SHOWN = 3


def print_study(study: Study) -> None:
    for metric, heading in wording.headings(study).items():
        headings = ["shift", *(text for model in study.models for text in (model, "drop"))]
        title = f"{heading} in %, and its drop from the originals (95% interval)"
        print_listing(Listing(headings, [_scores(study, s, metric) for s in study.shifts], title))
    shifted = [result for result in study.results if result.confidence_verdict]
    fell = [_confidence(r) for r in shifted if r.confidence_verdict != "no_clear_drop"]
    print_listing(Listing.of(fell, title="Did confidence fall along with accuracy?"))
    errors = [row for result in shifted for row in _fields(result)]
    print_listing(Listing.of(errors, title="Errors per document, in the fields that suffer most"))
    say("", *(f"Note: {note}" for note in study.notes))


def _scores(study: Study, shift: str, metric: str) -> list[Cell]:
    row = [words(shift)]
    for model in study.models:
        result = study.result(model, shift)
        change = result.metrics[metric] if result else Change(None)
        row += [Cell(wording.percent(change.value)), words(wording.drop(change))]
    return row


def _confidence(result: Result) -> dict[str, Cell]:
    return {
        "model": words(result.model),
        "shift": words(result.shift),
        "precision drop": Cell(wording.percent(result.metrics["precision"].drop)),
        "confidence drop": Cell(wording.percent(result.metrics["confidence"].drop)),
        "confidence": words(wording.VERDICTS[result.confidence_verdict]),
    }


def _fields(result: Result) -> Iterator[dict[str, Cell]]:
    for row in [row for row in result.fields if row.errors.rose][:_FIELDS_SHOWN]:
        yield {
            "model": words(result.model),
            "shift": words(result.shift),
            "field": words(f"{row.section}.{row.field}"),
            "original": Cell(number(row.errors.original, ".2f")),
            "shifted": Cell(number(row.errors.value, ".2f")),
        }
