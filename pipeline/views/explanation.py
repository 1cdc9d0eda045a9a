"""The sentences that explain one document's score, in the terminal and on its page."""

from docscore.transforms.core.fields import INNER_ROWS
from docscore.transforms.score.explanation import DocumentScore, GroupScore, ValueScore
from docscore.transforms.settings.models import Settings

from .formatting import model_title


def heading(score: DocumentScore) -> str:
    model = model_title(score.model_version, score.shadow)
    title = f"Document {score.document_id}, model {model}, {score.day}"
    return f"{title}: {score.status.replace('_', ' ')}"


def field_title(value: ValueScore) -> str:
    return value.field if value.weight == 1 else f"{value.field} (×{value.weight:g})"


def group_title(group: GroupScore) -> str:
    if not group.depth:
        return group.section.capitalize()
    true, predicted = (
        _row(n, group.depth) for n in (group.true_line_item, group.predicted_line_item)
    )
    title = f"Row {true} ↔ {predicted}"
    if not (true and predicted):
        title = f"True row {true}" if true else f"Predicted row {predicted}"
    return title + _of_table(group.section)


def _row(number: int | None, depth: int) -> str:
    """Write a row within rows as its positions from the outermost on, such as `2/0`."""
    if number is None:
        return ""
    return (
        f"{_row(number // INNER_ROWS, depth - 1)}/{number % INNER_ROWS}"
        if depth > 1
        else str(number)
    )


def _of_table(section: str) -> str:
    return "" if section == "line_items" else f" of {section}"


def how_q_adds_up(score: DocumentScore, settings: Settings) -> list[str]:
    if score.q is None:
        reason = "there is no label" if score.status == "unlabeled" else "no header or line items"
        return [f"Q is not defined: {reason}."]
    lines = []
    if score.q_header is not None:
        lines.append(f"Q_header = {score.q_header:.4f}, the weighted mean of the header's scores")
    if score.q_line_items is not None:
        total = sum(pair.score for pair in score.q_pairs)
        lines.append(
            f"Q_line_items = {total:.4f} ÷ {score.q_rows} = {score.q_line_items:.4f}, "
            "the total of the paired rows over the larger count of rows"
        )
        shown = sum(g.score or 0 for g in score.groups if g.depth == 1)
        if total > shown + 1e-9:
            pairs = (
                f"{pair.true_line_item} ↔ {pair.predicted_line_item}{_of_table(pair.section)} "
                f"({pair.score:.4f})"
                for pair in score.q_pairs
            )
            lines.append(f"  Q pairs rows for score, not for equal values: {', '.join(pairs)}")
    if score.q_header is None or score.q_line_items is None:
        return [*lines, f"Q = {score.q:.4f}, since the other part is empty on both sides"]
    beta = settings.quality.beta
    parts = f"{beta:g} × {score.q_header:.4f} + {1 - beta:g} × {score.q_line_items:.4f}"
    return [*lines, f"Q = {parts} = {score.q:.4f}"]


def verdicts(score: DocumentScore, settings: Settings) -> list[str]:
    lowest = "none" if score.min_confidence is None else f"{score.min_confidence:g}"
    automation = (
        f"{'Automated' if score.automated else 'Not automated'} at the threshold of "
        f"{settings.automation.threshold:g}: the lowest critical confidence is {lowest}."
    )
    if score.blocking_field:
        automation += f" Only {score.blocking_field} stands in the way."
    if score.status == "unlabeled":
        return [automation]
    perfect = {True: "Perfect", False: "Not perfect", None: "Right as far as it was checked"}
    counts = (
        f"{score.correct} correct, {score.wrong} wrong, "
        f"{score.missing} missing, {score.spurious} spurious"
    )
    fault = [f"The prediction is rejected: {score.fault}."] if score.fault else []
    return [*fault, f"{perfect[score.perfect]}: {counts}.", automation]


def figure(number: float | None) -> str:
    return "" if number is None else f"{number:.4f}"
