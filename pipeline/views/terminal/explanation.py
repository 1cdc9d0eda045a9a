"""One document's score, for the terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from docscore.transforms.core.text import printable
from docscore.transforms.score.explanation import DocumentScore
from docscore.transforms.settings.models import Settings

from ..explanation import field_title, figure, group_title, heading, how_q_adds_up, verdicts
from .console import console, say

_STYLES = {"correct": "", "unchecked": "dim"}


def print_explanation(score: DocumentScore, settings: Settings) -> None:
    say(heading(score), style="bold")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in ("Field", "True", "Predicted", "Confidence", "Outcome", "Score"):
        numeric = column in ("Confidence", "Score")
        table.add_column(column, justify="right" if numeric else "left", overflow="fold")
    for group in score.groups:
        table.add_row(Text(group_title(group)), *[""] * 4, figure(group.score), style="bold")
        for value in group.values:
            texts = (f"  {field_title(value)}", value.true or "", value.predicted or "")
            table.add_row(
                *(Text(printable(text)) for text in texts),
                "" if value.confidence is None else f"{value.confidence:g}",
                value.outcome,
                figure(value.score),
                style=_STYLES.get(value.outcome, "red"),
            )
    console().print(table, soft_wrap=False)
    say("", *how_q_adds_up(score, settings), *verdicts(score, settings), "")
