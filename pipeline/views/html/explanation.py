"""One document's score as a page: true and predicted values side by side."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from docscore.transforms.score.explanation import DocumentScore, ValueScore
from docscore.transforms.settings.models import Settings

from .. import explanation as wording
from .page import render_page

Segment = tuple[str, bool]  # a piece of text, and whether it differs from the other side


def render_explanation(scores: Sequence[DocumentScore], settings: Settings) -> str:
    return render_page(
        "explanation.html",
        styles=["explanation.css"],
        scores=scores,
        settings=settings,
        wording=wording,
        sides=sides,
    )


def sides(value: ValueScore) -> tuple[list[Segment], list[Segment]]:
    """Cut the true and the predicted text where the fewest edits turn one into the other."""
    true, predicted = value.true or "", value.predicted or ""
    if value.outcome != "wrong":
        differs = value.outcome in ("missing", "spurious")
        return [(true, differs)], [(predicted, differs)]
    edits = Levenshtein.opcodes(true, predicted)
    return (
        [(true[edit.src_start : edit.src_end], edit.tag != "equal") for edit in edits],
        [(predicted[edit.dest_start : edit.dest_end], edit.tag != "equal") for edit in edits],
    )
