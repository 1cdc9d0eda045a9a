"""A comparison in the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...tools.compare.result import Comparison
from .. import comparison as outline
from .console import console, printable

_ROWS_SHOWN = 10
_COMMANDS_SHOWN = 3
_NARROWEST_NAME = 24
_STYLES = {"": "", "good": "green", "bad": "bold red", "warn": "yellow", "quiet": "dim"}
_VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}


def print_comparison(comparison: Comparison, commands: Sequence[str]) -> None:
    out = console()
    models = f"{comparison.candidate.model_version} against {comparison.baseline.model_version}"
    style = _VERDICT_STYLES[comparison.verdict]
    out.print(printable(f"{comparison.verdict.upper()}: {models}"), style=style)
    out.print(outline.VERDICTS[comparison.verdict])
    for reason in comparison.reasons[:_ROWS_SHOWN]:
        out.print(printable(f"- {reason.subject}: {reason.message}."))
    if len(comparison.reasons) > _ROWS_SHOWN:
        out.print(f"- and {len(comparison.reasons) - _ROWS_SHOWN:,} more; --json lists them all")
    out.print()
    out.print(outline.basis(comparison))
    _print_listing(out, outline.overall(comparison))
    _print_listing(out, outline.slices(comparison, _ROWS_SHOWN))
    _print_listing(out, outline.fields(comparison, _ROWS_SHOWN))
    _print_listing(out, outline.documents(comparison))
    for command in commands[:_COMMANDS_SHOWN]:
        out.print(printable(command))
    if comparison.notes:
        out.print()
        out.print("Notes", style="bold")
        for note in comparison.notes:
            out.print(printable(f"- {note}"))


def _print_listing(out: Console, listing: outline.Listing) -> None:
    if not listing.rows:
        return
    names = [Text(printable(row.name)) for row in listing.rows]
    table = Table(box=None, pad_edge=False)
    table.add_column(listing.headings[0], overflow="fold")
    needed = min(_NARROWEST_NAME, max(name.cell_len for name in names))
    for number, heading in enumerate(listing.headings[1:]):
        table.add_column(heading, justify="right", no_wrap=True)
        needed += 2 + max(len(heading), *(len(row.cells[number].text) for row in listing.rows))
    for name, row in zip(names, listing.rows, strict=True):
        table.add_row(name, *(Text(cell.text, _STYLES[cell.tone]) for cell in row.cells))
    out.print()
    out.print(listing.title, style="bold")
    # A line that is too long for the window is better than a figure cut short.
    out.width = max(out.width, needed)
    out.print(table)
    if listing.remarks:
        out.print("\n".join(listing.remarks))
