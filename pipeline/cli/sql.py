"""`docscore sql`: print the tables and views of an output folder for a SQL engine."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..views.sql.dialects import Dialect

_config = click.option(
    "--config",
    metavar="FILE",
    help="The run's settings, for their slices. By default a local output's last day gives them.",
)


@click.group("sql")
def command() -> None:
    """Print SQL that makes tables and views of an output folder.

    The views give daily and monthly figures with their intervals, for dashboards. Nothing is
    copied, so new days appear by themselves.
    """


@command.command()
@click.argument("output")
@_config
def duckdb(output: str, config: str | None) -> None:
    """For DuckDB.

    \b
    docscore sql duckdb OUTPUT | duckdb docscore.duckdb
    """
    from docscore.transforms import storage

    from ..views.sql.dialects import DuckDB

    output = storage.absolute(output)
    _print_script(DuckDB(output), output, config)


@command.command()
@click.argument("output", metavar="gs://OUTPUT")
@click.option("--dataset", required=True, metavar="PROJECT.DATASET", help="Where to create them.")
@_config
def bigquery(output: str, dataset: str, config: str | None) -> None:
    """For BigQuery, once the output holds a day.

    \b
    docscore sql bigquery gs://OUTPUT --dataset PROJECT.DATASET |
      bq query --use_legacy_sql=false
    """
    from ..views.sql.dialects import BigQuery

    _print_script(BigQuery(output, dataset), output, config)


def _print_script(dialect: "Dialect", output: str, config: str | None) -> None:
    from docscore.transforms import storage
    from docscore.transforms.core.fields import ALL
    from docscore.transforms.schema.declaration import slice_name
    from docscore.transforms.schema.tables import QUALITY
    from docscore.transforms.store.records import load_settings
    from docscore.transforms.store.tables import Store

    from ..views.sql.views import script

    names = set()
    if not storage.is_remote(output):
        store = Store(output)
        names = {*store.rows(QUALITY, store.days_within()[-1:], ["slice_name"])[0].to_pylist()}
    elif config is None:
        click.echo("Note: add --config to get views for each slice too.", err=True)
    if config is not None:
        names = {*map(slice_name, load_settings(config).slicings)}
    click.echo(script(dialect, sorted(names - {ALL})).encode(), nl=False)
