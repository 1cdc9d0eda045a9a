"""A comparison as Markdown, for a pull request."""

import re
from collections.abc import Iterator, Sequence

from docscore.transforms.core.text import first_few, printable, shortened

from ..tools.compare.result import Comparison
from . import comparison as outline
from .listing import Listing

_ROWS_SHOWN = 15
_LONGEST_NAME = 200  # GitHub refuses a comment of over 65,536 characters
_SIGNS = {"pass": "✅", "fail": "❌", "inconclusive": "⚠️"}


def as_markdown(comparison: Comparison, commands: Sequence[str]) -> str:
    return "\n\n".join(_blocks(comparison, commands))


def _blocks(comparison: Comparison, commands: Sequence[str]) -> Iterator[str]:
    new, old = (_code(side.model_version) for side in (comparison.candidate, comparison.baseline))
    yield f"## {_SIGNS[comparison.verdict]} {comparison.verdict.capitalize()}: {new} against {old}"
    if headline := outline.headline(comparison):
        yield f"**{' '.join(headline)}**"
    yield f"{outline.VERDICTS[comparison.verdict]} {outline.basis(comparison)}"
    reasons = [
        f"- {_code(r.subject) if r.kind in ('slice', 'field') else r.subject}: {r.message}."
        for r in comparison.reasons
    ]
    if reasons:
        yield "\n".join(first_few(reasons, _ROWS_SHOWN, "- and {:,} more"))
    if (overall := outline.overall(comparison)).rows:
        yield from _table(overall, literal_names=False)
    if lines := [*outline.limits(comparison), *comparison.notes]:
        yield "\n".join(f"- {line}" for line in lines)

    script = "\n".join(map(printable, commands))
    fence = _backticks(script, 3)
    for listing, harmed, after in (
        (outline.slices(comparison, _ROWS_SHOWN), any(s.harmed for s in comparison.slices), []),
        (outline.fields(comparison, _ROWS_SHOWN), any(f.harmed for f in comparison.fields), []),
        (outline.documents(comparison), False, [f"{fence}sh\n{script}\n{fence}"]),
    ):
        if listing.rows:
            yield f"<details{' open' if harmed else ''}><summary>{listing.title}</summary>"
            yield from (*_table(listing, literal_names=True), *after, "</details>")


def _table(listing: Listing, *, literal_names: bool) -> Iterator[str]:
    lines = [listing.headings, ["---", *["--:"] * (len(listing.headings) - 1)]]
    for first, *others in listing.rows:
        name = _code(first.text).replace("|", r"\|") if literal_names else first.text
        cells = (f"**{c.text}**" if c.text and c.style == "bad" else c.text for c in others)
        lines.append([name, *cells])
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if listing.remarks:
        yield " ".join(listing.remarks)


def _code(text: str) -> str:
    """Write a code span, the only place where GitHub does not link @names, #numbers and URLs."""
    text = shortened(printable(text), _LONGEST_NAME)
    ticks = _backticks(text, 1)
    padding = " " if text != text.strip("` ") or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _backticks(text: str, least: int) -> str:
    """Return more backticks than the text has in a row, so that it cannot end its quoting."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
