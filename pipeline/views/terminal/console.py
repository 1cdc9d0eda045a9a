"""Writing to the terminal, where users' text must stay text."""

import json
import re
from typing import Any

import click
from rich.console import Console

# Control characters, and those that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> Console:
    """Results go to standard output; progress and logs to standard error. Markup is off."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    """One line of text, with whatever a terminal would act on spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, default=str, allow_nan=False))
