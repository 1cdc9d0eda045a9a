"""`docscore shift`: shifted copies of labelled pages."""

import functools
from typing import Any

import click

from ..beam.quiet import importing_beam
from ..tools.shift.kinds import EMBEDDING_MODEL, KINDS, MASKED_LM, SHUFFLED_COPIES
from . import options

_KINDS = "\b\nShifts, with their default strengths:\n" + "\n".join(
    f"  {f'{name}:{kind.strength:g}':<16}{kind.description}" for name, kind in KINDS.items()
)
_model = functools.partial(click.option, show_default=True, metavar="NAME")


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
@_model(
    "--embedding-model", default=EMBEDDING_MODEL, help="embedding: on Hugging Face, or a folder."
)
@_model("--masked-lm", default=MASKED_LM, help="masked-lm: on Hugging Face, or a folder.")
@options.as_json
@click.argument("beam_flags", nargs=-1, type=click.UNPROCESSED)
def command(config: str | None, as_json: bool, beam_flags: tuple[str, ...], **asked: Any) -> None:
    """Write shifted copies of labelled pages, with their ground truth.

    Run your model on OUTPUT/pages, score it against OUTPUT/ground_truth with `docscore run`, and
    read the result with `docscore robustness`. A run replaces the copies of the run before.
    Beam's own flags pass through.
    """
    with importing_beam():
        from ..beam import flags
        from ..beam import shift as shift_graph
    from docscore.transforms.store.records import load_settings

    from ..tools.shift.job import Request
    from ..views.terminal.console import print_json
    from ..views.terminal.shift import print_shifts, show_shifting

    flags.beam_options(beam_flags, [flag for given in command.params for flag in given.opts])
    request = Request(settings=load_settings(config), **asked)
    record = shift_graph.run(request, beam_flags, show_shifting)
    if as_json:
        print_json({"status": "done", "exit_code": 0, **record})
    else:
        print_shifts(record)
