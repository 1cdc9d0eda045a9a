"""`docscore report`: one offline page from the stored tables."""

import click

from ..views.terminal.console import console, printable
from . import options

_TREND_DAYS = 366


@click.command("report")
@click.argument("output")
@click.option("--html", metavar="FILE", help="Local or gs://.  [default: OUTPUT/report.html]")
@options.start_date
@options.end_date
def command(output: str, html: str | None, start_date: str | None, end_date: str | None) -> None:
    """Write the report on the tables at OUTPUT, as one HTML file that works offline.

    It judges the last stored day of the range, and its trends start on the first: by default a
    year earlier.
    """
    from docscore.transforms import storage
    from docscore.transforms.core.days import choose_days
    from docscore.transforms.store.records import newest_record
    from docscore.transforms.store.tables import report_path

    from ..views.html.report import write_report

    output = storage.absolute(output)
    record = None if storage.exists(output) else newest_record(output)
    timezone = record.settings["timezone"] if record else "UTC"
    path = storage.absolute(html) if html else report_path(output)
    days = choose_days(start=start_date, end=end_date, timezone=timezone)
    write_report(output, path, days, _TREND_DAYS)
    console().print(printable(f"Report  {path}"))
