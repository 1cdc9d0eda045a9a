"""How the terminal and the HTML page put a study's figures."""

from ..tools.robustness.study import Change, Study, Verdict

VERDICTS: dict[Verdict | None, str] = {
    None: "",
    "no_clear_drop": "no clear drop to warn of",
    "fell": "fell with accuracy",
    "fell_less": "fell less than accuracy",
    "held": "did not fall",
    "no_confidences": "none given",
}


def headings(study: Study) -> dict[str, str]:
    """The metrics that get a table."""
    titles = {"q": "Q", "f1": "F1", "anls": "ANLS"}
    return titles | ({"accuracy": f"Accuracy of {study.class_field}"} if study.class_field else {})


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:z.1f}"


def drop(change: Change) -> str:
    """In points, with its interval."""
    if change.drop is None:
        return ""
    interval = f" ({percent(change.drop_low)} to {percent(change.drop_high)})"
    return percent(change.drop) + ("" if change.drop_low is None else interval)
