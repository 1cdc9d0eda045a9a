"""A comparison as one offline page."""

from collections.abc import Sequence

from ...tools.compare.result import Comparison
from .. import comparison as outline
from .page import render_page

_ROWS_SHOWN = 500
_TONES = {"pass": "good", "fail": "bad", "inconclusive": "warn"}


def as_page(comparison: Comparison, commands: Sequence[str]) -> str:
    return render_page(
        "compare.html",
        styles=["compare.css"],
        comparison=comparison,
        tone=_TONES[comparison.verdict],
        headline=outline.headline(comparison),
        limits=outline.limits(comparison),
        meaning=outline.VERDICTS[comparison.verdict],
        basis=outline.basis(comparison),
        overall=outline.overall(comparison),
        slices=outline.slices(comparison, _ROWS_SHOWN),
        fields=outline.fields(comparison, _ROWS_SHOWN),
        documents=outline.documents(comparison),
        commands=commands,
        place=_place,
    )


def _place(gain: outline.Gain, others: Sequence[outline.Gain | None]) -> outline.Gain:
    """Return each mark's percentage of the width, with 0 in the middle, on a shared scale."""
    gains = [other for other in others if other]
    # A few wide intervals run off the edge, so that they do not shrink all the others.
    widths = sorted(max(-each.low, each.high) for each in gains)
    reach = max(widths[len(widths) * 3 // 4], -gain.limit, *(abs(each.value) for each in gains))
    return outline.Gain(*(round(50 + 45 * mark / (reach or 1), 1) for mark in gain))
