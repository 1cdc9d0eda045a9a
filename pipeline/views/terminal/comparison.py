"""A comparison in the terminal."""

from collections.abc import Sequence

from docscore.transforms.core.text import first_few

from ...tools.compare.result import Comparison
from .. import comparison as outline
from .console import print_list, print_listing, say

_ROWS_SHOWN = 10
_COMMANDS_SHOWN = 3
_VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}


def print_comparison(comparison: Comparison, commands: Sequence[str]) -> None:
    models = f"{comparison.candidate.model_version} against {comparison.baseline.model_version}"
    say(f"{comparison.verdict.upper()}: {models}", style=_VERDICT_STYLES[comparison.verdict])
    reasons = [f"- {reason.subject}: {reason.message}." for reason in comparison.reasons]
    reasons = first_few(reasons, _ROWS_SHOWN, "- and {:,} more; --json lists them all")
    say(
        *outline.headline(comparison),
        outline.VERDICTS[comparison.verdict],
        *reasons,
        "",
        outline.basis(comparison),
    )
    print_listing(outline.overall(comparison))
    print_list("Limits", outline.limits(comparison), most=None)
    print_listing(outline.slices(comparison, _ROWS_SHOWN))
    print_listing(outline.fields(comparison, _ROWS_SHOWN))
    print_listing(outline.documents(comparison))
    for command in commands[:_COMMANDS_SHOWN]:
        say(command)
    print_list("Notes", comparison.notes, most=None)
