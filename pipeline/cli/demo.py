"""`docscore demo`: sample orders with an incident in them, scored and reported."""

from typing import TYPE_CHECKING

import click

from ..beam.quiet import importing_beam
from ..tools.demo import story
from ..views.terminal.console import console, printable

if TYPE_CHECKING:
    from docscore.transforms.store.records import RunRecord

    from ..tools.demo.folder import DemoFolder


@click.command("demo")
@click.option(
    "--output",
    default="docscore-demo",
    show_default=True,
    metavar="DIR",
    help="A new or empty folder, or one that the demo made before.",
)
def command(output: str) -> None:
    """Make four weeks of sample orders with an incident in them, score them, write the report."""
    with importing_beam():
        from .. import launch
    from docscore.transforms.settings.loading import load_settings

    from ..tools.demo.folder import claim_folder
    from ..tools.demo.inputs import write_inputs
    from ..views.terminal.progress import show_progress

    folder = claim_folder(output)
    write_inputs(folder.ground_truth, folder.predictions)
    folder.settings.write_text(story.SETTINGS)
    request = launch.Request(
        ground_truth=str(folder.ground_truth),
        predictions=str(folder.predictions),
        output=str(folder.tables),
        settings=load_settings(str(folder.settings)),
        replace=True,
    )
    _print_tour(folder, launch.run(request, show_progress))


def _print_tour(folder: "DemoFolder", record: "RunRecord") -> None:
    from docscore.transforms.store.tables import report_path

    from ..views.commands import shell_word
    from ..views.html.report.documents import alert_examples
    from ..views.html.report.stored import Stored

    out = console()
    out.print(
        f"Scored {record.headline['documents']:,} generated orders from {len(story.CUSTOMERS)} "
        f"customers, {story.FIRST_DAY} to {story.LAST_DAY}.",
        style="bold",
    )
    out.print(f"Model {story.NEW_MODEL} replaced {story.OLD_MODEL} on {story.RELEASE_DAY}.")
    examples = []
    for alert in record.alerts:
        out.print(f"\nAlert since {alert['first_day']}", style="bold red")
        out.print(printable(alert["message"]), soft_wrap=False)
        examples += alert_examples(Stored(record.output), story.LAST_DAY, [alert])[0]
    out.print("\nOpen the report", style="bold")
    out.print(printable(f"  {report_path(record.output)}"))

    truth, predictions, settings, tables = (shell_word(str(path)) for path in vars(folder).values())
    inputs = f"--ground-truth {truth} --predictions {predictions} --config {settings}"
    steps = {
        "See what went wrong in one order": [
            f"explain {document['document_id']} {inputs}" for document in examples[:1]
        ],
        "Check the release on the week that both models answered": [
            f"compare {tables} --baseline {story.OLD_MODEL} --candidate {story.NEW_MODEL}"
        ],
        "Run the job as the demo did": [f"run {inputs} --output {tables}"],
        "Start on your own data": ["init --ground-truth LABELS --predictions PREDICTIONS"],
    }
    for purpose, commands in steps.items():
        for words in commands:
            out.print(f"\n{purpose}", style="bold")
            out.print(f"  docscore {words}")
