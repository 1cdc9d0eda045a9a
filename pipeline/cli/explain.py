"""`docscore explain`: how one document's score came about."""

import click

from . import options


@click.command("explain")
@click.argument("document_id", metavar="ID")
@options.ground_truth
@options.predictions
@options.config
@click.option("--model", metavar="VERSION", help="Only this model version.")
@click.option("--date", "day", metavar="DAY", help="Only the prediction of this day.")
@options.html
@options.as_json
def command(
    document_id: str,
    ground_truth: str,
    predictions: str,
    config: str | None,
    model: str | None,
    day: str | None,
    html: str | None,
    as_json: bool,
) -> None:
    """Show one document's matched rows, each value's outcome, and how Q adds up."""
    from docscore.transforms.core.days import choose_days
    from docscore.transforms.store.records import load_settings

    from ..tools.explain import explain_document
    from ..views.terminal.console import print_json, say
    from ..views.terminal.explanation import print_explanation

    settings = load_settings(config)
    days = choose_days(day=day, timezone=settings.timezone)
    scores = explain_document(document_id, ground_truth, predictions, settings, days, model)
    if html:
        from ..views.html.explanation import render_explanation
        from ..views.html.page import write_page

        write_page(html, render_explanation(scores, settings))
        say(f"Wrote {html}", stderr=True)
    if as_json:
        print_json({"scores": [score.as_dict() for score in scores]})
        return
    for score in scores:
        print_explanation(score, settings)
