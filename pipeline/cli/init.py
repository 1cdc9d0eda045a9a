"""`docscore init`: settings to start from."""

import click

from . import options


@click.command("init")
@options.ground_truth
@options.predictions
@click.option("--config", metavar="FILE", help="Settings that say how to open the files.")
@click.option("--output", metavar="FILE", help="Write the settings to this new file.")
def command(ground_truth: str, predictions: str, config: str | None, output: str | None) -> None:
    """Sample your files and print settings to start from.

    Comments say what was seen and what to check. They hold no document's values.

    \b
      docscore init --ground-truth labels --predictions extracted > docscore.toml
    """
    from docscore.transforms import storage
    from docscore.transforms.core.errors import UsageError
    from docscore.transforms.settings.loading import read_settings_file

    from ..tools.init.proposal import propose_settings

    if output and storage.exists(storage.absolute(output)):
        raise UsageError(f"{output} exists already. Give another --output, or delete it.")
    draft = propose_settings(
        ground_truth, predictions, read_settings_file(config) if config else None
    )
    text = draft.to_toml().encode()  # TOML is UTF-8, whatever the terminal's encoding
    if output:
        storage.write_bytes(storage.absolute(output), text)
    else:
        click.echo(text, nl=False)
    click.echo(
        f'Read the {len(draft.doubts)} point(s) under "To check", '
        "then pass the file to `docscore run --config`.",
        err=True,
    )
