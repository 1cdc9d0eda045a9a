"""A robustness study in the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from ...tools.robustness.study import Result, Study
from .. import robustness as wording
from .console import console, printable

_FIELDS_SHOWN = 3


def print_study(study: Study) -> None:
    out = console()
    for metric, heading in wording.headings(study).items():
        title = f"{heading} in %, and its drop from the originals (95% interval)"
        _print_table(title, _scores(study, metric), "<" + "><" * len(study.models))
    shifted = [result for result in study.results if result.confidence_verdict]
    _print_table("Did confidence fall along with accuracy?", _confidences(shifted), "<<>><")
    _print_table("Errors per document, in the fields that suffer most", _fields(shifted), "<<<>>")
    for note in study.notes:
        out.print(printable(f"Note: {note}"))


def _scores(study: Study, metric: str) -> Iterator[list[str]]:
    yield ["shift", *(text for model in study.models for text in (model, "drop"))]
    for shift in study.shifts:
        row = [shift]
        for model in study.models:
            result = study.result(model, shift)
            change = result.metrics[metric] if result else None
            row += [wording.percent(change.value), wording.drop(change)] if change else ["–", ""]
        yield row


def _confidences(results: Sequence[Result]) -> Iterator[list[str]]:
    yield ["model", "shift", "precision drop", "confidence drop", "confidence"]
    for result in results:
        if result.confidence_verdict != "no_clear_drop":
            drops = (result.metrics[metric].drop for metric in ("precision", "confidence"))
            verdict = wording.VERDICTS[result.confidence_verdict]
            yield [result.model, result.shift, *map(wording.percent, drops), verdict]


def _fields(results: Sequence[Result]) -> Iterator[list[str]]:
    yield ["model", "shift", "field", "original", "shifted"]
    for result in results:
        for row in [row for row in result.fields if row.errors.rose][:_FIELDS_SHOWN]:
            counts = (f"{count:.2f}" for count in (row.errors.original, row.errors.value))
            yield [result.model, result.shift, f"{row.section}.{row.field}", *counts]


def _print_table(title: str, rows: Iterable[Sequence[str]], alignments: str) -> None:
    """Lines are never wrapped or cut, however many models there are."""
    cells = [[printable(cell) for cell in row] for row in rows]
    if len(cells) == 1:
        return
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    out = console()
    out.print(printable(title), style="bold")
    for number, row in enumerate(cells):
        padded = (
            f"{cell:{side}{width + len(cell) - cell_len(cell)}}"
            for cell, side, width in zip(row, alignments, widths, strict=True)
        )
        out.print("  ".join(padded).rstrip(), style=None if number else "dim")
    out.print()
