"""`docscore shift`: shifted copies of labelled pages."""

import shlex
from typing import TYPE_CHECKING, Any

import click

from ..beam.quiet import importing_beam
from ..tools.shift.kinds import EMBEDDING_MODEL, KINDS, MASKED_LM, SHUFFLED_COPIES
from ..views.terminal.console import console, print_json, printable
from . import options

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from docscore.transforms.core.progress import Progress

    from ..tools.shift.job import ShiftJob

_KINDS = "\b\nShifts, with their default strengths:\n" + "\n".join(
    f"  {f'{name}:{kind.strength:g}':<16}{kind.description}" for name, kind in KINDS.items()
)
_MODEL: dict[str, Any] = {"show_default": True, "metavar": "NAME"}


@click.command(context_settings={"ignore_unknown_options": True}, epilog=_KINDS)
@click.option("--pages", required=True, metavar="PATH", help="Parquet: a file, a folder or a glob.")
@click.option("--output", required=True, metavar="PATH", help="The copies' folder, local or gs://.")
@click.option(
    "--shift",
    "shifts",
    multiple=True,
    metavar="KIND[:STRENGTH]",
    help="Repeat it for several. By default, all that need no model and no further input.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--add", is_flag=True, help="Keep the output's other shifts. move always does.")
@click.option("--class-field", metavar="COLUMN", help="A column with the document's class.")
@click.option(
    "--copies",
    type=click.IntRange(1, 1000),
    default=SHUFFLED_COPIES,
    show_default=True,
    help="shuffle: copies of each document.",
)
@click.option(
    "--merge-distance",
    type=(float, float),
    metavar="X Y",
    help="merge: how far boxes grow, in their units. Default: 1/2 and 1/4 of a word's height.",
)
@click.option("--predictions", metavar="PATH", help="move: predictions on the shuffled copies.")
@click.option("--model", metavar="VERSION", help="move: go by this model alone.")
@options.config
@click.option(
    "--images",
    type=click.Choice(["keep", "drop", "render"]),
    default="keep",
    help="Shift the pages' images too (the default), leave them out, or draw them from the words.",
)
@click.option("--font", metavar="FILE", help="The font in which words are written on images.")
@click.option("--backgrounds", metavar="PATH", help="background: a folder of photographs.")
@click.option(
    "--embedding-model",
    default=EMBEDDING_MODEL,
    **_MODEL,
    help="embedding: on Hugging Face, or a folder.",
)
@click.option(
    "--masked-lm", default=MASKED_LM, **_MODEL, help="masked-lm: on Hugging Face, or a folder."
)
@options.as_json
@click.argument("beam_flags", nargs=-1, type=click.UNPROCESSED)
def command(config: str | None, as_json: bool, beam_flags: tuple[str, ...], **asked: Any) -> None:
    """Write shifted copies of labelled pages, with their ground truth.

    Run your model on OUTPUT/pages, score it against OUTPUT/ground_truth with `docscore run`, and
    read the result with `docscore robustness`. A run replaces the copies of the run before.
    Beam's own flags pass through.
    """
    with importing_beam():
        from ..beam import runners
        from ..beam import shift as shift_graph
    from docscore.transforms.settings.loading import load_settings

    from ..tools.shift.job import Request

    runners.beam_options(beam_flags, [flag for given in command.params for flag in given.opts])
    record = shift_graph.run(Request(settings=load_settings(config), **asked), beam_flags, _watch)
    if as_json:
        print_json({"status": "done", "exit_code": 0, **record})
    else:
        _print_summary(record)


def _watch(job: "ShiftJob", progress: "Progress") -> "AbstractContextManager[None]":
    from docscore.transforms.core.progress import Step

    from ..views.terminal.progress import show_position

    steps = job.source.buckets * (1 + sum(shift.copies for shift in job.shifts))
    return show_position(progress, lambda: ("Shifting", progress.counts()[Step.WRITE_FILE], steps))


def _print_summary(record: dict[str, Any]) -> None:
    from rich.table import Table

    table = Table("Shift", box=None, pad_edge=False)
    for heading in ("Strength", "Copies", "Copies changed", "Words changed"):
        table.add_column(heading, justify="right")
    notes = list(record["notes"])
    for row in record["shifts"]:
        table.add_row(
            printable(row["shift"]),
            f"{row['strength']:g}",
            f"{row['documents']:,}",
            f"{row['changed_documents']:,}",
            f"{row['changed_words'] / max(row['words'], 1):.0%}",
        )
        if row["strength"] and not row["changed_documents"]:
            notes.append(f"{row['shift']} found nothing to change, so it tests nothing.")
    out, folder = console(), record["output"]
    out.print(printable(f"{record['documents']:,} documents and their copies are in {folder}"))
    out.print()
    out.print(table)
    out.print()
    for note in notes:
        out.print(printable(f"Note: {note}"))
    truth = printable(shlex.quote(f"{folder}/ground_truth"))
    out.print(printable(f"Run your model on {folder}/pages, keeping each document_id. Then:"))
    out.print(f"  docscore run --ground-truth {truth} --predictions PREDICTIONS --output TABLES")
    out.print("  docscore robustness TABLES")
