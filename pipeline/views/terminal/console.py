"""Writing to the terminal, without letting users' text act as markup or control codes."""

import json
from collections.abc import Sequence
from typing import Any

import click
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from docscore.transforms.core.text import first_few, printable

from ..listing import Listing

_NARROWEST_NAME = 24
_STYLES = {"good": "green", "bad": "bold red", "warn": "yellow", "quiet": "dim"}


def console(*, stderr: bool = False) -> Console:
    """Return a console without markup. Results go to stdout; progress and logs to stderr."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, default=str, allow_nan=False))


def say(*lines: str, style: str = "", stderr: bool = False) -> None:
    """Print each text on a line of its own, made printable."""
    for line in lines or [""]:
        console(stderr=stderr).print(printable(line), style=style)


def print_list(title: str, items: Sequence[str], style: str = "", most: int | None = 10) -> None:
    """Print a heading and its items, unless there are none."""
    if items:
        say("", title, style=f"bold {style}")
        shown = first_few(items, most or len(items), "and {:,} more; --json lists them all")
        say(*(f"- {item}" for item in shown))


def print_listing(listing: Listing) -> None:
    """Print a table after an empty line, unless it has no rows. Only its first column may wrap."""
    if not listing.rows:
        return
    rows = [
        [Text(printable(c.text), _STYLES.get(c.style, "")) for c in row] for row in listing.rows
    ]
    table = Table(box=None, pad_edge=False)
    headings: list[Text] = []
    for heading, is_text in zip(map(printable, listing.headings), listing.is_text, strict=True):
        # Figures are narrower than most headings, so these take a line for each word.
        text = Text(heading if is_text else heading.replace(" ", "\n"))
        justify: JustifyMethod = "left" if is_text else "right"
        table.add_column(text, justify=justify, overflow="fold", no_wrap=bool(headings))
        headings.append(text)
    for row in rows:
        table.add_row(*row)
    say("", *filter(None, [listing.title]), style="bold")
    # A line that is too long for the window is better than a figure that is cut short.
    out = console()
    first, *others = (
        max(line.cell_len for text in column for line in text.split())
        for column in zip(headings, *rows, strict=True)
    )
    out.width = max(out.width, min(first, _NARROWEST_NAME) + sum(others) + 2 * len(others))
    out.print(table)
    for remark in listing.remarks:
        say(remark)
