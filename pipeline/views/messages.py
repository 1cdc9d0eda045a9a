"""What is sent to chat, mail or a webhook."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.core.fields import Row
from docscore.transforms.core.text import counted, printable, shortened
from docscore.transforms.store.tables import report_path

_LONGEST_LINE = 1000
# What some service takes for a mention, markup, an entity, a link or an emoji, even in plain text.
_ACTIVE = re.compile(r"[@<>*~|`\[\]]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//|[\w+-]+:)")
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its twin, which no service acts on
_QUOTATION = re.compile(r"""(`|(?<!\w)['"]).*""")


class Message(NamedTuple):
    kind: Literal["warning", "failure"]
    title: str
    body: str


def alerts_message(alerts: Collection[Row], output: str) -> Message:
    lines = []
    for alert in sorted(alerts, key=lambda alert: str(alert["date"]), reverse=True):
        name = f" (alert {alert['alert_id']})" if alert.get("alert_id") else ""
        lines.append(f"{alert['date']}: {_inert(alert['message'])}{name}")
    lines.append(f"Report: {printable(report_path(output))}")
    return Message("warning", f"docscore: {counted(len(alerts), 'new alert')}", "\n\n".join(lines))


def failure_message(error: BaseException, output: str | None) -> Message:
    lines = [_inert(_cause(error)), "The run's log has the details."]
    if output:
        lines.append(f"Output: {printable(output)}")
    return Message("failure", "docscore: the run failed", "\n\n".join(lines))


def _cause(error: BaseException) -> str:
    """Say what went wrong, without anything that may come from a document."""
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "It was interrupted."
    if not isinstance(error, DocscoreError | OSError):
        return f"It met an unexpected {type(error).__name__}."
    # Later lines hold samples. What is quoted may be a file's first row, taken for its headings.
    return f"Error: {_QUOTATION.sub('…', str(error).splitlines()[0] if str(error) else '')}"


def _inert(text: str) -> str:
    line = shortened(printable(text), _LONGEST_LINE)
    return _ACTIVE.sub(lambda found: chr(ord(found[0]) + _FULL_WIDTH), line)
