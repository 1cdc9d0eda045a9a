"""The sentences and tables of a comparison, which every view shows in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docscore.transforms.core.days import span
from docscore.transforms.core.text import counted
from docscore.transforms.schema.metrics import F1, SILENT_ERROR_RATE, Q

from ..tools.compare.checks import FLAWED_RATE, GATED
from ..tools.compare.result import Change, Comparison, FieldChange, HarmTest, Loss, SliceChange
from .formatting import NOTHING, metric_value, number
from .listing import Cell, Listing, count, words

VERDICTS = {
    "pass": "The candidate is shown to be no worse than the baseline, within the tolerances.",
    "fail": "In at least one respect the candidate is worse than the tolerances allow.",
    "inconclusive": "The candidate is not shown to be as good as the baseline.",
}
_DIGITS = "z.4f"
_DIRECTIONS = {
    "better": ", clearly better",
    "worse": ", clearly worse",
    "unclear": ", no clear change",
}
_RESULTS = {
    "pass": Cell("pass", "good"),
    "fail": Cell("FAIL", "bad"),
    "inconclusive": Cell("inconclusive", "warn"),
    "not_checked": Cell("not checked", "quiet"),
}


class Gain(NamedTuple):
    """A difference with its interval and its limit, with signs chosen so that more is better."""

    low: float
    value: float
    high: float
    limit: float


@dataclass(frozen=True)
class Changes(Listing):
    gains: Sequence[Gain | None] = ()  # one for each row, for a view that draws them


def headline(comparison: Comparison) -> list[str]:
    """Say how the two figures that a user feels have changed, in a sentence for each."""
    lines = []
    for metric in (FLAWED_RATE, SILENT_ERROR_RATE):
        check = comparison.measures[metric.name]
        if check.baseline is not None or check.candidate is not None:
            old, new = (
                "unknown" if figure is None else metric_value(metric, figure)
                for figure in (check.baseline, check.candidate)
            )
            known = check.low is not None and not _doubted(comparison)
            lines.append(f"{metric.title}: {old} → {new}{_DIRECTIONS[check.direction] * known}.")
    return lines


def _doubted(comparison: Comparison) -> bool:
    return any(reason.kind == "labels" for reason in comparison.reasons)


def basis(comparison: Comparison) -> str:
    old, new = comparison.baseline, comparison.candidate
    if comparison.paired:
        return f"Paired on {counted(old.labeled)}, {span(comparison.days)}."
    return (
        f"Unpaired: {counted(new.labeled)} against the baseline's {old.labeled:,}, "
        f"{span(comparison.days)}, weighted to the same days and slices."
    )


def overall(comparison: Comparison) -> Changes:
    if comparison.labels_copied:
        return Changes.of([])
    checks = comparison.measures.items()
    # Figures that look fine on labels which cannot be trusted have not passed.
    doubted = _doubted(comparison)
    rows, gains, remarks = [], [], []
    for name, check in checks:
        limit = Cell(f"{'-' if GATED[name].higher_is_better else '+'}{check.tolerance:.3g}")
        result = _RESULTS["inconclusive" if doubted and check.status == "pass" else check.status]
        title = words(GATED[name].title)
        rows.append({"Figure": title, **_figures(check), "Limit": limit, "Result": result})
        gains.append(_gain(name, check))
    checked = [(name, check) for name, check in checks if check.status != "not_checked"]
    for direction in ("better", "worse"):
        if titles := [GATED[name].title for name, check in checked if check.direction == direction]:
            remarks.append(f"Clearly {direction}: {', '.join(titles)}.")
    for name, check in checks:
        if check.status == "not_checked":
            remarks.append(f"{GATED[name].title} is not checked: {check.reason}.")
    if comparison.clustered:
        remarks.append("The intervals take each day's documents of one cluster as their unit.")
    if comparison.intervals_approximate:
        remarks.append("With so few labels the intervals are approximate.")
    return Changes.of(rows, title="Overall", remarks=remarks, gains=gains)


def limits(comparison: Comparison) -> list[str]:
    """Say what each checked figure's tolerance is, and where it comes from."""
    return [
        f"{GATED[name].title} may be worse by {check.tolerance:.3g}: {check.tolerance_basis}."
        for name, check in comparison.measures.items()
        if check.status != "not_checked" and not comparison.labels_copied
    ]


def slices(comparison: Comparison, limit: int) -> Changes:
    main = F1.name if comparison.measures[FLAWED_RATE.name].difference is None else FLAWED_RATE.name
    rows, parts = [], comparison.slices[:limit]
    for part in parts:
        labels = Cell(f"{part.labeled:,} thin", "quiet") if part.thin else count(part.labeled)
        rows.append({"Slice": words(part.title), "Labels": labels})
        for name, test in part.measures.items():
            if name != Q.name or _shows_q(comparison):
                rows[-1][GATED[name].heading] = _marked(test)
            if name == main:
                rows[-1]["±95%"] = _margin(test)
    gains = [_gain(main, part.measures[main]) for part in parts]
    remarks = _remarks("slice", comparison.slices, len(rows))
    title = "Change by slice, largest loss first"
    return Changes.of(rows, title=title, remarks=remarks, gains=gains)


def fields(comparison: Comparison, limit: int) -> Changes:
    rows, gains = [], []
    for part in comparison.fields[:limit]:
        figures = _figures(part.f1) | {"Change": _marked(part.f1)}
        thin = Cell("thin" if part.thin else "", "quiet")
        rows.append({"Field": words(part.title), **figures, "": thin})
        gains.append(_gain(F1.name, part.f1))
    remarks = _remarks("field", comparison.fields, len(rows))
    return Changes.of(rows, title="F1 by field, largest loss first", remarks=remarks, gains=gains)


def documents(comparison: Comparison) -> Listing:
    def describe(loss: Loss) -> dict[str, Cell]:
        q = f"{number(loss.baseline_q, _DIGITS)} → {number(loss.candidate_q, _DIGITS)}"
        return {
            "Document": words(loss.document_id),
            "Day": Cell(str(loss.date)),
            "Q": Cell(q if _shows_q(comparison) else ""),
            "Corrections": Cell(f"{loss.baseline_corrections:,} → {loss.candidate_corrections:,}"),
            "": Cell("" if loss.answered else "no answer", "bad"),
        }

    return Listing.of(map(describe, comparison.worst_documents), title="Documents that lost most")


def _shows_q(comparison: Comparison) -> bool:
    return comparison.measures[Q.name].status != "not_checked"


def _remarks(noun: str, parts: Sequence[SliceChange | FieldChange], shown: int) -> list[str]:
    total, harmed = len(parts), sum(part.harmed for part in parts)
    remarks = [
        f"! marks harm beyond the tolerance, allowing for the number of tests: {harmed:,} of "
        f"{counted(total, noun)}."
        if harmed
        else f"No {noun} shows harm beyond the tolerances."
    ]
    if any(part.thin for part in parts[:shown]):
        remarks.append(f"A thin {noun} has too few labels to show any but a large loss.")
    return [*remarks, f"{total - shown:,} more are in --json."] if total > shown else remarks


def _gain(name: str, change: Change) -> Gain | None:
    if change.difference is None or change.low is None or change.high is None:
        return None
    sign = 1 if GATED[name].higher_is_better else -1
    low, value, high = sorted(sign * end for end in (change.low, change.difference, change.high))
    return Gain(low, value, high, -change.tolerance)


def _figures(change: Change) -> dict[str, Cell]:
    return {
        "Baseline": Cell(number(change.baseline, _DIGITS)),
        "Candidate": Cell(number(change.candidate, _DIGITS)),
        "Change": Cell(number(change.difference, f"+{_DIGITS}")),
        "±95%": _margin(change),
    }


def _margin(change: Change) -> Cell:
    if change.difference is None or change.low is None or change.high is None:
        return Cell(NOTHING)
    margin = max(change.high - change.difference, change.difference - change.low)
    return Cell(number(margin, _DIGITS))


def _marked(test: HarmTest) -> Cell:
    text = number(test.difference, f"+{_DIGITS}")
    return Cell(f"! {text}", "bad") if test.harmed else Cell(text)
