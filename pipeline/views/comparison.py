"""The sentences and tables of a comparison, which every view shows in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..tools.compare.inventory import span
from ..tools.compare.result import Change, Comparison, FieldChange, Finding, Loss, SliceChange
from ..tools.compare.sample import counted
from ..tools.compare.tolerances import F1, MEASURES, Q

VERDICTS = {
    "pass": "The candidate is shown to be no worse than the baseline, within the tolerances.",
    "fail": "In at least one respect the candidate is worse than the tolerances allow.",
    "inconclusive": "The candidate is not shown to be as good as the baseline.",
}
_RESULTS = {
    "pass": ("pass", "good"),
    "fail": ("FAIL", "bad"),
    "inconclusive": ("inconclusive", "warn"),
    "not_checked": ("not checked", "quiet"),
}
_SHORT_TITLES = dict(zip(MEASURES, ("Q", "F1", "Brier", "Safe auto.", "Silent err."), strict=True))
_NOTHING = "-"


class Cell(NamedTuple):
    text: str
    tone: str = ""  # good, bad, warn or quiet; the text says as much without it


class Gain(NamedTuple):
    """A difference with its interval and its limit, all turned so that more is better."""

    low: float
    value: float
    high: float
    limit: float


class Row(NamedTuple):
    name: str  # may be a user's text
    cells: list[Cell]
    gain: Gain | None = None  # for a view that draws it


@dataclass(frozen=True)
class Listing:
    title: str
    headings: list[str]  # the first is that of the rows' names
    rows: list[Row]
    remarks: list[str]


def basis(comparison: Comparison) -> str:
    old, new = comparison.baseline, comparison.candidate
    if comparison.paired:
        return f"Paired on {counted(old.labeled)}, {span(comparison.days)}."
    return (
        f"Unpaired: {counted(new.labeled)} against the baseline's {old.labeled:,}, "
        f"{span(comparison.days)}, weighted to the same days and slices."
    )


def overall(comparison: Comparison) -> Listing:
    rows, remarks = [], []
    for name, check in comparison.measures.items():
        measure = MEASURES[name]
        limit = f"{'-' if measure.higher_is_better else '+'}{check.tolerance:g}"
        # Figures that look fine on labels which cannot be trusted have not passed.
        doubted = check.status == "pass" and any(r.kind == "labels" for r in comparison.reasons)
        result = Cell(*_RESULTS["inconclusive" if doubted else check.status])
        rows.append(
            Row(
                measure.title,
                [*_figures(check), Cell(limit), result],
                _gain(comparison, name, check),
            )
        )
    for direction in ("better", "worse"):
        checks = comparison.measures.items()
        if titles := [MEASURES[name].title for name, c in checks if c.direction == direction]:
            remarks.append(f"Clearly {direction}: {', '.join(titles)}.")
    remarks += [
        f"{MEASURES[name].title} is not checked: {check.reason}."
        for name, check in comparison.measures.items()
        if check.status == "not_checked"
    ]
    if comparison.intervals_approximate:
        remarks.append("With so few labels the intervals are approximate.")
    headings = ["Figure", "Baseline", "Candidate", "Change", "±95%", "Limit", "Result"]
    return Listing("Overall", headings, rows, remarks)


def slices(comparison: Comparison, limit: int) -> Listing:
    shown = [name for name, check in comparison.measures.items() if check.difference is not None]
    main = Q.name if Q.name in shown else F1.name
    rows = []
    for part in comparison.slices[:limit]:
        cells = [Cell(f"{part.labeled:,}{' thin' * part.thin}", "quiet" * part.thin)]
        for name in shown:
            cells.append(_marked(part.measures[name]))
            if name == main:
                cells.append(_margin(part.measures[name]))
        rows.append(Row(part.title, cells, _gain(comparison, main, part.measures[main])))
    headings = ["Slice", "Labels"]
    for name in shown:
        headings += [_SHORT_TITLES[name], *["±95%"] * (name == main)]
    remarks = _remarks("slice", comparison.slices, len(rows))
    return Listing("Change by slice, largest loss first", headings, rows, remarks)


def fields(comparison: Comparison, limit: int) -> Listing:
    rows = []
    for part in comparison.fields[:limit]:
        old, new, _, margin = _figures(part.f1)
        cells = [old, new, _marked(part.f1), margin, Cell("thin" * part.thin, "quiet")]
        rows.append(Row(part.title, cells, _gain(comparison, F1.name, part.f1)))
    return Listing(
        "F1 by field, largest loss first",
        ["Field", "Baseline", "Candidate", "Change", "±95%", ""],
        rows,
        _remarks("field", comparison.fields, len(rows)),
    )


def documents(comparison: Comparison) -> Listing:
    has_q = comparison.measures[Q.name].difference is not None

    def row(loss: Loss) -> Row:
        texts = (
            str(loss.date),
            *[f"{_figure(loss.baseline_q)} → {_figure(loss.candidate_q)}"] * has_q,
            f"{loss.baseline_corrections:,} → {loss.candidate_corrections:,}",
        )
        unanswered = Cell("" if loss.answered else "no answer", "bad")
        return Row(loss.document_id, [*map(Cell, texts), unanswered])

    headings = ["Document", "Day", *["Q"] * has_q, "Corrections", ""]
    return Listing(
        "Documents that lost most", headings, [*map(row, comparison.worst_documents)], []
    )


def _remarks(noun: str, parts: Sequence[SliceChange | FieldChange], shown: int) -> list[str]:
    count, harmed = len(parts), sum(part.harmed for part in parts)
    thin = any(part.thin for part in parts[:shown])
    remarks = [
        f"! marks harm beyond the tolerance, allowing for the number of tests: {harmed:,} of "
        f"{counted(count, noun)}."
        if harmed
        else f"No {noun} shows harm beyond the tolerances."
    ]
    remarks += [f"A thin {noun} has too few labels to show any but a large loss."] * thin
    return remarks + [f"{count - shown:,} more are in --json."] * (count > shown)


def _gain(comparison: Comparison, name: str, change: Change) -> Gain | None:
    if change.difference is None or change.low is None or change.high is None:
        return None
    sign = 1 if MEASURES[name].higher_is_better else -1
    low, value, high = sorted(sign * end for end in (change.low, change.difference, change.high))
    return Gain(low, value, high, -comparison.measures[name].tolerance)


def _figures(change: Change) -> list[Cell]:
    texts = _figure(change.baseline), _figure(change.candidate), _figure(change.difference, "+")
    return [*map(Cell, texts), _margin(change)]


def _margin(change: Change) -> Cell:
    if change.difference is None or change.low is None or change.high is None:
        return Cell(_NOTHING)
    return Cell(_figure(max(change.high - change.difference, change.difference - change.low)))


def _marked(finding: Finding) -> Cell:
    return Cell("! " * finding.harmed + _figure(finding.difference, "+"), "bad" * finding.harmed)


def _figure(value: float | None, sign: str = "") -> str:
    return _NOTHING if value is None else format(value, f"{sign}z.4f")
