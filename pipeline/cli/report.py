"""`docscore report`: one offline page from the stored tables."""

import click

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
    from docscore.transforms.store.records import asked_days
    from docscore.transforms.store.tables import report_path

    from ..views.html.page import write_page
    from ..views.html.report.morning import render_report
    from ..views.terminal.console import say

    output = storage.absolute(output)
    days = asked_days(output, start_date, end_date)
    path = write_page(html or report_path(output), render_report(output, days, _TREND_DAYS))
    say(f"Report  {path}")
