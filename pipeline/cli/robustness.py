"""`docscore robustness`: how models fare on shifted copies."""

import dataclasses

import click

from docscore.transforms.core.errors import UsageError

from . import options


@click.command()
@click.argument("output")
@click.option("--class-field", metavar="FIELD", help="The header field with the document's class.")
@click.option(
    "--skip-unanswered",
    is_flag=True,
    help="Leave out the copies that a model did not answer. By default they count as empty.",
)
@options.start_date
@options.end_date
@click.option("--html", metavar="FILE", help="Also write one offline HTML page.")
@click.option(
    "--shifted",
    metavar="PATH",
    help="The output of `docscore shift`. The HTML page then shows a document before and after "
    "each shift, with its words.",
)
@click.option("--document", metavar="ID", help="The document to show.")
@options.as_json
def command(
    output: str,
    class_field: str | None,
    skip_unanswered: bool,
    start_date: str | None,
    end_date: str | None,
    html: str | None,
    shifted: str | None,
    document: str | None,
    as_json: bool,
) -> None:
    """Compare each model's scores on shifted copies with those on the originals.

    OUTPUT holds the tables that `docscore run` wrote for the copies.
    """
    from docscore.transforms import storage
    from docscore.transforms.store.records import asked_days

    from ..tools.robustness.study import run_study
    from ..views.terminal.console import print_json, say
    from ..views.terminal.robustness import print_study

    if (shifted and not html) or (document and not shifted):
        raise UsageError("Pictures need both --html FILE and --shifted PATH.")
    output = storage.absolute(output)
    days = asked_days(output, start_date, end_date)
    study = run_study(output, days, class_field, skip_unanswered=skip_unanswered)
    if html:
        from ..tools.robustness.pictures import read_pictures
        from ..views.html.page import write_page
        from ..views.html.robustness import render_study

        pictures = read_pictures(storage.absolute(shifted), document) if shifted else None
        write_page(html, render_study(study, pictures))
        say(f"Wrote {html}", stderr=True)
    if as_json:
        print_json({"status": "done", "exit_code": 0, **dataclasses.asdict(study)})
    else:
        print_study(study)
