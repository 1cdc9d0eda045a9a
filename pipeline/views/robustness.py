"""The wording of a robustness study, shared by the terminal and the HTML page."""

from docscore.transforms.schema.metrics import ANLS, F1, Q

from ..tools.robustness.study import Change, Study, Verdict
from .formatting import number

VERDICTS: dict[Verdict | None, str] = {
    None: "",
    "no_clear_drop": "no clear drop to warn of",
    "fell": "fell with accuracy",
    "fell_less": "fell less than accuracy",
    "held": "did not fall",
    "no_confidences": "none given",
}


def headings(study: Study) -> dict[str, str]:
    """Return the title of each metric that gets a table, by its name."""
    titles = {metric.name: metric.title for metric in (Q, F1, ANLS)}
    return titles | ({"accuracy": f"Accuracy of {study.class_field}"} if study.class_field else {})


def percent(share: float | None) -> str:
    return number(share and 100 * share, "z.1f")


def drop(change: Change) -> str:
    """Write the drop in percentage points, with its interval."""
    if change.drop is None:
        return ""
    interval = f" ({percent(change.drop_low)} to {percent(change.drop_high)})"
    return percent(change.drop) + ("" if change.drop_low is None else interval)
