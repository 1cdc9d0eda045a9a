"""`docscore demo`: sample orders with an incident in them, scored and reported."""

import click

from ..beam.quiet import importing_beam
from ..tools.demo import story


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
    from docscore.transforms.store.records import load_settings

    from ..tools.demo.inputs import claim_folder, write_inputs
    from ..views.terminal.demo import print_tour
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
    print_tour(folder, launch.run(request, show_progress))
