"""`--notify` on the command line: finding its URLs, and keeping them out of what is printed."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from docscore.transforms.core.errors import DocscoreError, UsageError

if TYPE_CHECKING:
    from ..api.notifier import Notifier

VARIABLE = "DOCSCORE_NOTIFY"

option = click.option(
    "--notify",
    multiple=True,
    metavar="URL",
    help=f"Send new alerts and failures to this Apprise URL. Repeat it, or set {VARIABLE}.",
)


class NotifyingCommand(click.Command):
    """Also tells of the mistakes that end a command before it starts, such as a missing flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)  # the parser uses them up
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            from ..beam.secrets import without_urls

            message = without_urls(error.format_message())
            self.tell_failure(given, UsageError(message))
            raise click.UsageError(message, ctx) from None

    def tell_failure(self, args: list[str], error: DocscoreError) -> None:
        """Send an error to the URLs among `args`, however wrong the rest of them are."""
        asked = self.make_context(self.name, args, resilient_parsing=True).params
        _notifier(asked.get("notify") or (), asked).tell_failure(error)
        _print_notes(error)


@contextlib.contextmanager
def telling_failure(urls: Sequence[str], asked: dict[str, Any]) -> Iterator["Notifier"]:
    """Check the URLs, and send them whatever ends the block."""
    # Beam reads `sys.argv` whenever it makes options of its own, and logs what it does not know.
    secrets = [url for url in urls if "://" in url]
    sys.argv[:] = ["URL" if any(url in word for url in secrets) else word for word in sys.argv]
    notifier = _notifier(urls, asked)
    try:
        with notifier.telling_failure():
            notifier.check()
            yield notifier
    except (DocscoreError, OSError, KeyboardInterrupt, SystemExit) as error:
        _print_notes(error)  # only a traceback would show them
        raise


def _notifier(urls: Sequence[str], asked: dict[str, Any]) -> "Notifier":
    from ..api.notifier import Notifier

    if not urls and VARIABLE in os.environ:
        if os.environ[VARIABLE].strip():
            urls = [os.environ[VARIABLE]]
        else:  # what a secret that is missing looks like in most schedulers
            click.echo(f"Warning: {VARIABLE} is empty, so nothing is sent.", err=True)
    return Notifier(urls, asked.get("output"), bool(asked.get("dry_run")))


def _print_notes(error: BaseException) -> None:
    for note in getattr(error, "__notes__", ()):
        click.echo(f"Error: {note}", err=True)
