"""What `docscore demo` says about its result, and the commands that it suggests."""

import itertools

from docscore.transforms.core.text import printable
from docscore.transforms.store.records import RunRecord
from docscore.transforms.store.tables import Store, report_path

from ...tools.demo import story
from ...tools.demo.inputs import DemoFolder
from ..commands import shell_word
from ..html.report.documents import alert_examples
from .console import console, say


def print_tour(folder: DemoFolder, record: RunRecord) -> None:
    say(
        f"Scored {record.headline['documents']:,} generated orders from {len(story.CUSTOMERS)} "
        f"customers, {story.FIRST_DAY} to {story.LAST_DAY}.",
        style="bold",
    )
    say(f"Model {story.NEW_MODEL} replaced {story.OLD_MODEL} on {story.RELEASE_DAY}.")
    for alert in record.alerts:
        say("", f"Alert since {alert['first_day']}", style="bold red")
        console().print(printable(alert["message"]), soft_wrap=False)
    say("", "Open the report", style="bold")
    say(f"  {report_path(record.output)}")

    truth, predictions, settings, tables = (shell_word(str(path)) for path in vars(folder).values())
    inputs = f"--ground-truth {truth} --predictions {predictions} --config {settings}"
    examples = alert_examples(Store(record.output), story.LAST_DAY, record.alerts)
    for document in [*itertools.chain(*examples)][:1]:
        _suggest("See what went wrong in one order", f"explain {document['document_id']} {inputs}")
    _suggest(
        "Check the release on the week that both models answered",
        f"compare {tables} --baseline {story.OLD_MODEL} --candidate {story.NEW_MODEL}",
    )
    _suggest("Run the job as the demo did", f"run {inputs} --output {tables}")
    _suggest("Start on your own data", "init --ground-truth LABELS --predictions PREDICTIONS")


def _suggest(purpose: str, arguments: str) -> None:
    say("", purpose, style="bold")
    say(f"  docscore {arguments}")
