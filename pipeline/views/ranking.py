"""A ranking of models in words and as a table, for the terminal and for the report."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docscore.transforms.core.fields import Model
from docscore.transforms.core.text import counted, first_few
from docscore.transforms.schema.metrics import F1, METRICS, PERFECT_RATE, Metric, Q
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS, FEWEST_LABELS
from docscore.transforms.store.ranking import Entry, Gap, Ranking, Standing

from .formatting import NOTHING, metric_value, model_title, short_span
from .listing import Cell, Listing, count, words

_NAMED = 8


class RankingView(NamedTuple):
    heading: str
    finding: str  # by how much, and whether that is clear
    basis: str  # what was compared on which documents
    table: Listing  # its remarks qualify the figures


def describe_ranking(ranking: Ranking, *, dated: bool, every_gap: bool = False) -> RankingView:
    """With `every_gap`, the table has the gaps of all metrics, not only of the one that ranks."""
    metric = METRICS[ranking.metric]
    shown = [metric, *(other for other in (F1, PERFECT_RATE) if other != metric)]
    any_rejected = any(standing.rejected for standing in ranking.standings)

    def describe(place: int, standing: Standing) -> dict[str, Cell]:
        row = {"Model": words(f"{place}. {_name(standing)}")}
        for each in shown:
            row[each.heading] = Cell(_figure(each, standing.figures[each.name]))
            if every_gap or each == metric:
                heading = f"{each.heading} gap" if every_gap else "Gap"
                row[heading] = _gap_cell(each, standing.gaps.get(each.name))
        rejected = standing.rejected if any_rejected else None
        return row | {"Skipped": count(standing.skipped), "Rejected": count(rejected)}

    rows = map(describe, _places(ranking), ranking.standings)
    table = Listing.of(rows, remarks=list(_remarks(ranking, metric)))
    return RankingView(*_conclusion(ranking, metric), _basis(ranking, dated), table)


def _name(entry: Entry) -> str:
    return model_title(*entry.model)


def _figure(metric: Metric, value: float | None) -> str:
    return NOTHING if value is None else metric_value(metric, value)


def _amount(metric: Metric, value: float) -> str:
    """Write the size of a difference, with the digits that it takes not to look like 0."""
    if metric.percent:
        return f"{100 * abs(value):.1f}"
    digits = next((n for n in (3, 4, 5) if round(value, n)), 3)
    return f"{abs(value):.{digits}f}"


def _margin(metric: Metric, gap: Gap) -> str:
    return "" if gap.high is None else f" ± {_amount(metric, gap.high - gap.difference)}"


def _gap_cell(metric: Metric, gap: Gap | None) -> Cell:
    if gap is None:
        return Cell("")
    sign = "" if _is_tie(gap) else "+" if gap.difference > 0 else "−"
    text = f"{sign}{_amount(metric, gap.difference)}{_margin(metric, gap)}"
    return Cell(f"{text} pts" if metric.percent else text, "" if gap.is_clear else "quiet")


def _is_tie(gap: Gap | None) -> bool:
    return gap is not None and abs(gap.difference) < 1e-12


def _places(ranking: Ranking) -> Iterator[int]:
    place = 1
    for position, standing in enumerate(ranking.standings, 1):
        place = place if _is_tie(standing.gap_to_previous) else position
        yield place


def _conclusion(ranking: Ranking, metric: Metric) -> tuple[str, str]:
    """Return the heading and the finding. A lead is clear only if it is so over every model."""
    best, *others = ranking.standings
    first, second, gap = _name(best), _name(others[0]), others[0].gaps[metric.name]
    if _is_tie(gap):
        return "No clear leader", f"{first} and {second} have the same {metric.title}."
    size = _amount(metric, gap.difference) + _margin(metric, gap)
    lead = f"{first} is ahead of {second} by {size} in {metric.title}"
    if not ranking.labels_representative:
        return "No clear leader", (
            f"{lead}, but on reviewed documents only: the labels are not a fair sample, or copy "
            "the live model's other answers. Either favours one of the models."
        )
    if ranking.effective_labels < FEWEST_LABELS:
        return "No clear leader", f"{lead}, but there are too few labels to be sure."
    if close := [other for other in others if not other.gaps[metric.name].is_clear]:
        which = "that" if close == others[:1] else f"its lead over {_names(close)}"
        return "No clear leader", f"{lead}, but {which} may be chance."
    # Q also rewards confidence, so the model with the most right values may be another.
    rival = max(ranking.standings, key=lambda standing: standing.figures[F1.name] or 0)
    if rival is not best and not _is_tie(rival.gaps.get(F1.name)):
        return f"{first} leads in {Q.title}, and {_name(rival)} in {F1.title}", (
            f"{lead}, which is beyond chance. Q gives credit for near misses and depends on the "
            "confidences, while F1 counts exactly right values."
        )
    where = " on a sample" if ranking.sample_of else ""
    return f"{first} leads{where}", f"{lead}, which is beyond chance."


def _names(entries: Sequence[Entry]) -> str:
    *names, last = first_few([_name(entry) for entry in entries], _NAMED, "{:,} more")
    return f"{', '.join(names)} and {last}" if names else last


def _basis(ranking: Ranking, dated: bool) -> str:
    documents = counted(ranking.documents) + (f" of {short_span(ranking.days)}" if dated else "")
    models = f"{len(ranking.standings):,} models"
    if ranking.sample_of is None:
        return f"{models} on the same {documents}."
    shadow = model_title(*Model(ranking.sample_of, True))
    return (
        f"{models} on only the {documents} that {shadow} answered. That is under half of the "
        "traffic, so they are taken for a sample. If it was given more, its figures are too high."
    )


def _remarks(ranking: Ranking, metric: Metric) -> Iterator[str]:
    rough = "approximate " if ranking.effective_labels < FEW_EFFECTIVE_LABELS else ""
    yield f"Gaps are to the first model, with {rough}95% intervals that are paired by document."
    if ranking.all_answered < ranking.documents:
        remark = "A skipped or rejected document counts as an empty answer."
        figures = [
            f"{_figure(metric, standing.where_all_answered)} for {_name(standing)}"
            for standing in ranking.standings
        ]
        if ranking.all_answered:
            remark += (
                f" On the {ranking.all_answered:,} that all answered, {metric.title} is "
                f"{', '.join(first_few(figures, _NAMED))}."
            )
        yield remark
    close = [
        f"{_name(above)} and {_name(below)}"
        for above, below in itertools.pairwise(ranking.standings[1:])
        if below.gap_to_previous and not below.gap_to_previous.is_clear
    ]
    if close:
        yield f"The order of these may be chance: {'; '.join(first_few(close, _NAMED))}."
    if ranking.left_out:
        why = "outside the sample" if ranking.sample_of else "of days on which not all models ran"
        yield f"Left out: {counted(ranking.left_out)} {why}."
    if ranking.unscored:
        yield (
            f"Left out: {counted(ranking.unscored, 'document')} with rejected predictions and no "
            "readable one."
        )
    if ranking.not_ranked:
        others = [f"{_name(entry)} answered {entry.answered:,}" for entry in ranking.not_ranked]
        yield f"Not ranked, for sharing too few of these: {', '.join(first_few(others, _NAMED))}."
