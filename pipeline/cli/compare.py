"""`docscore compare`: the release gate."""

import dataclasses
import math
import sys
from collections.abc import Callable

import click

from docscore.transforms.core.errors import GATE_EXIT_CODE, UsageError

from ..tools.compare.tolerances import TOLERANCES
from . import options


def _refuse_nan(_: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("give a number from 0 to 1.")
    return value


def _tolerance_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add a flag for each metric, such as --silent-error-tolerance for `silent_error_rate`."""
    for name in reversed(TOLERANCES):
        command = click.option(
            f"--{name.removesuffix('_rate').replace('_', '-')}-tolerance",
            name,
            type=click.FloatRange(0, 1),
            callback=_refuse_nan,
            metavar="X",
            help=f"By how much `{name}` may be worse, as an absolute difference.",
        )(command)
    return command


@click.command("compare")
@click.argument("output")
@click.option("--baseline", required=True, metavar="VERSION", help="The model to beat.")
@click.option("--candidate", required=True, metavar="VERSION", help="The model to release.")
@click.option("--unpaired", is_flag=True, help="For a traffic split: no document has both answers.")
@options.start_date
@options.end_date
@_tolerance_options
@click.option(
    "--reviewer-miss-rate",
    type=click.FloatRange(0, 0.5),
    callback=_refuse_nan,
    metavar="X",
    help="The measured share of the live model's errors that reviewers leave in the labels. "
    "Those would otherwise count against its shadow.",
)
@options.as_json
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@options.html
def command(
    output: str,
    baseline: str,
    candidate: str,
    unpaired: bool,
    start_date: str | None,
    end_date: str | None,
    reviewer_miss_rate: float | None,
    as_json: bool,
    markdown: bool,
    html: str | None,
    **tolerances: float | None,
) -> None:
    """Compare two model versions in the tables at OUTPUT, as a release gate.

    Exits with 0 if the candidate is shown to be no worse than the baseline within every tolerance,
    and with 3 if it is not. The default tolerances follow the baseline's figures and the last
    run's `target_error_rate`. A tolerance of 1 turns its check off.
    """
    from docscore.transforms import storage
    from docscore.transforms.store.records import asked_days

    from ..tools.compare.gate import compare
    from ..views.commands import ExplainCommands
    from ..views.markdown import as_markdown
    from ..views.terminal.comparison import print_comparison
    from ..views.terminal.console import print_json, say

    if as_json and markdown:
        raise UsageError("Give either --json or --markdown: both go to standard output.")
    output = storage.absolute(output)
    days = asked_days(output, start_date, end_date)
    given = {name: size for name, size in tolerances.items() if size is not None}
    comparison = compare(
        output,
        baseline,
        candidate,
        days=days,
        paired=not unpaired,
        tolerances=given,
        miss_rate=reviewer_miss_rate,
    )
    explain = ExplainCommands(output).command
    commands = [
        explain(loss.document_id, loss.date, candidate if loss.answered else baseline)
        for loss in comparison.worst_documents
    ]
    if html:
        from ..views.html.comparison import as_page
        from ..views.html.page import write_page

        html = write_page(html, as_page(comparison, commands))
    exit_code = 0 if comparison.passed else GATE_EXIT_CODE
    if as_json:
        result = dataclasses.asdict(comparison)
        for loss, line in zip(result["worst_documents"], commands, strict=True):
            loss["explain"] = line
        print_json({"status": "compared", "exit_code": exit_code, **result})
    elif markdown:
        click.echo(as_markdown(comparison, commands))
    else:
        print_comparison(comparison, commands)
    if html:
        say(f"Page  {html}", stderr=True)
    sys.exit(exit_code)
