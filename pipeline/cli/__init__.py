"""The `docscore` command: finds the subcommand and turns failures into exit codes."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.core.text import printable

_COMMANDS = (
    *("demo", "init", "run", "explain", "report", "ack"),
    *("compare", "shift", "robustness", "sql"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f".{cmd_name}", __name__).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DocscoreError, OSError) as error:
            exit_code = getattr(error, "exit_code", DocscoreError.exit_code)
            lines = "\n".join(map(printable, str(error).split("\n")))
            click.echo(f"Error: {lines}", err=True)
            if wants_json:
                from ..views.terminal.console import print_json

                print_json({"status": "failed", "exit_code": exit_code, "error": str(error)})
            sys.exit(exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="docscore")
def main() -> None:
    """Score AI document extraction against its ground truth, day by day."""
    # Set before NumPy loads. Its threads gain nothing on dot products, and spin on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Parsed JSON is millions of objects without cycles. Searching them took 40% of such a run.
    gc.set_threshold(100_000)
