"""`docscore compare`: the release gate."""

import dataclasses
import math
import sys
from collections.abc import Callable
from typing import Any

import click

from docscore.transforms.core.errors import GATE_EXIT_CODE, UsageError

from ..tools.compare.tolerances import BRIER, F1, SAFE_AUTOMATION, SILENT_ERRORS, Measure, Q
from ..views.terminal.console import console, print_json, printable
from . import options


def _tolerance(flag: str, measure: Measure) -> Callable[[Any], Any]:
    def refuse_nan(_context: click.Context, _option: click.Parameter, value: float) -> float:
        if math.isnan(value):
            raise click.BadParameter("give a number from 0 to 1.")
        return value

    return click.option(
        f"--{flag}-tolerance",
        measure.name,
        type=click.FloatRange(0, 1),
        callback=refuse_nan,
        default=measure.tolerance,
        show_default=True,
        metavar="X",
        help=f"{measure.title} may {'fall' if measure.higher_is_better else 'rise'} by this much.",
    )


@click.command("compare")
@click.argument("output")
@click.option("--baseline", required=True, metavar="VERSION", help="The model to beat.")
@click.option("--candidate", required=True, metavar="VERSION", help="The model to release.")
@click.option("--unpaired", is_flag=True, help="For a traffic split: no document has both answers.")
@options.start_date
@options.end_date
@_tolerance("q", Q)
@_tolerance("f1", F1)
@_tolerance("brier", BRIER)
@_tolerance("safe-automation", SAFE_AUTOMATION)
@_tolerance("silent-error", SILENT_ERRORS)
@options.as_json
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--html", metavar="FILE", help="Also write a page, local or gs://.")
def command(
    output: str,
    baseline: str,
    candidate: str,
    unpaired: bool,
    start_date: str | None,
    end_date: str | None,
    as_json: bool,
    markdown: bool,
    html: str | None,
    **tolerances: float,
) -> None:
    """Compare two model versions in the tables at OUTPUT, as a release gate.

    Exits with 0 if the candidate is shown to be no worse than the baseline within every tolerance,
    and with 3 if it is not. A tolerance of 1 turns its check off.
    """
    from docscore.transforms import storage
    from docscore.transforms.core.days import choose_days
    from docscore.transforms.store.records import newest_record

    from ..tools.compare.gate import compare
    from ..views.commands import ExplainCommands
    from ..views.markdown import as_markdown
    from ..views.terminal.comparison import print_comparison

    if as_json and markdown:
        raise UsageError("Give either --json or --markdown: both go to standard output.")
    output = storage.absolute(output)
    record = None if storage.exists(output) else newest_record(output)  # a file holds no runs
    timezone = record.settings.get("timezone", "UTC") if record else "UTC"
    comparison = compare(
        output,
        baseline,
        candidate,
        days=choose_days(start=start_date, end=end_date, timezone=timezone),
        paired=not unpaired,
        tolerances=tolerances,
    )
    explain = ExplainCommands(output).command
    commands = [
        explain(loss.document_id, loss.date, candidate if loss.answered else baseline)
        for loss in comparison.worst_documents
    ]
    if html:
        from ..views.html.comparison import as_page

        storage.write_bytes(storage.absolute(html), as_page(comparison, commands).encode())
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
        console(stderr=True).print(printable(f"Page  {storage.absolute(html)}"))
    sys.exit(exit_code)
