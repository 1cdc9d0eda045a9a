"""Flags that several commands share."""

import click

_INPUT = "A file, folder or glob of JSON, CSV, Excel or Parquet, or a Delta or Iceberg table."

ground_truth = click.option("--ground-truth", required=True, metavar="PATH", help=_INPUT)
predictions = click.option("--predictions", required=True, metavar="PATH", help=_INPUT)
config = click.option("--config", metavar="FILE", help="Settings, as TOML.")
start_date = click.option("--start-date", metavar="DAY", help="The first day.")
end_date = click.option("--end-date", metavar="DAY", help="The last day, included.")
html = click.option("--html", metavar="FILE", help="Also write a page, local or gs://.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
