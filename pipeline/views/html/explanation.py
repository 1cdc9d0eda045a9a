"""One document's score as a page: true and predicted values side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from docscore.transforms.score.explanation import DocumentScore, ValueScore
from docscore.transforms.settings.models import Settings

from .. import explanation as wording
from .page import render_page


class Stretch(NamedTuple):
    text: str
    differs: bool


def render_explanation(scores: Sequence[DocumentScore], settings: Settings) -> str:
    return render_page(
        "explanation.html",
        styles=["explanation.css"],
        scores=scores,
        settings=settings,
        wording=wording,
        sides=sides,
    )


def sides(value: ValueScore) -> tuple[list[Stretch], list[Stretch]]:
    """The true and the predicted text, cut where the fewest edits turn one into the other."""
    true, predicted = value.true or "", value.predicted or ""
    if value.outcome != "wrong":
        amiss = value.outcome in ("missing", "spurious")
        return [Stretch(true, amiss)], [Stretch(predicted, amiss)]
    edits = Levenshtein.opcodes(true, predicted)
    return (
        [Stretch(true[edit.src_start : edit.src_end], edit.tag != "equal") for edit in edits],
        [
            Stretch(predicted[edit.dest_start : edit.dest_end], edit.tag != "equal")
            for edit in edits
        ],
    )
