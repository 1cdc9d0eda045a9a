"""`docscore ack`: accept one alert's change as the new normal."""

import click


@click.command("ack")
@click.argument("output")
@click.argument("alert", required=False)
def command(output: str, alert: str | None) -> None:
    """Accept the change behind an open ALERT, given by its id, as the new normal.

    The next run closes the alert, and compares its signals only with the days since it began. All
    other references stay. Without ALERT, the open alerts are listed.
    """
    from docscore.transforms import storage

    from ..tools.acknowledge import acknowledge, describe, open_alerts
    from ..views.terminal.console import say

    output = storage.absolute(output)
    if alert is None:
        say(*[*map(describe, open_alerts(output))] or ["No alert is open."])
    elif accepted := acknowledge(output, alert):
        say(f"Accepted {describe(accepted)}", "The next run closes it.")
    else:
        say("That alert was accepted before.")
