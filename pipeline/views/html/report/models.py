"""The report's ranking, and its tables that set the ranked models side by side."""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import ALL, NONE, Model, Row
from docscore.transforms.schema.declaration import FIELD_KEYS, MODEL_KEYS, SLICE_KEYS
from docscore.transforms.schema.metrics import F1, METRICS, Metric
from docscore.transforms.schema.tables import DOCUMENTS, QUALITY, REJECTS
from docscore.transforms.store.ranking import Ranking
from docscore.transforms.store.tables import Store

from ...commands import ExplainCommands
from ...formatting import NOTHING, model_title, section_title, slice_title
from ...listing import Cell, Listing, count, words
from . import breakdown, cells, figures
from .breakdown import Key
from .figures import THIN
from .verdict import ReportStore

ByModel = dict[Model, Row]

_MOST_COLUMNS = 12


def ranking_of(
    store: ReportStore, commands: ExplainCommands, day: date, asked: Days
) -> Ranking | None:
    """Return the ranking of the run that last scored the day, within the days asked for."""
    run = commands.run_of(day)
    if run is None:
        days = [day]
        models = figures.whole(store.rows(QUALITY, days, figures.QUALITY_COLUMNS)).to_pylist()
    else:
        runs = {other: commands.run_of(other) for other in run.days if asked.first <= other <= day}
        unchanged = len(runs) == len(run.days) and all(last is run for last in runs.values())
        if unchanged and "ranking" in run.model_fields_set:  # older records have none
            return run.ranking
        days = [d for d, last in runs.items() if last and last.settings_hash == run.settings_hash]
        models = run.models
    if sum(row["model_version"] != NONE for row in models) < 2:
        return None
    # This imports SciPy, which the report otherwise does without.
    from docscore.transforms.ranking.standings import rank_models

    ranking = rank_models(store, sorted(days), models, dated=not run or run.dated)
    # A day that could not be read would look like documents that were skipped.
    damaged = {(table.name, other) for table in (DOCUMENTS, REJECTS) for other in days}
    return ranking if damaged.isdisjoint(store.unreadable) else None


def fields_by_model(store: Store, ranking: Ranking) -> Listing:
    """Return each field's F1 for each model."""
    rows = breakdown.field_figures(store, ranking.days, by_model=True)
    found = _by_part(figures.whole(rows), FIELD_KEYS, ranking)

    def describe(key: Key) -> dict[str, Cell]:
        labels = max(row["labeled_documents"] for row in found[key].values())
        return {
            "Field": words(key[1], thin=labels < THIN),
            "Section": words(section_title(key[0])),
            "Labels": count(labels),
            **_columns(F1, found[key], ranking),
        }

    return cells.capped_listing(_weakest_first(F1, found, "labeled_documents"), describe)


def slices_by_model(quality: pa.Table, ranking: Ranking) -> Listing:
    """Return the ranking's metric in each slice, for each model."""
    metric = METRICS[ranking.metric]
    rows = figures.pool(figures.on_days(quality, ranking.days), [*MODEL_KEYS, *SLICE_KEYS])
    found = _by_part(rows, SLICE_KEYS, ranking)
    found.pop((ALL, ALL), None)

    def describe(key: Key) -> dict[str, Cell]:
        labels = max(row["labeled"] for row in found[key].values())
        return {
            "Slice": words(slice_title(*key), thin=labels < THIN),
            "Labels": count(labels),
            **_columns(metric, found[key], ranking),
        }

    return cells.capped_listing(_weakest_first(metric, found, "labeled"), describe)


def _by_part(rows: pa.Table, keys: Sequence[str], ranking: Ranking) -> dict[Key, ByModel]:
    found: dict[Key, ByModel] = {}
    models = ranking.models[:_MOST_COLUMNS]
    for row in rows.to_pylist():
        if Model.of(row) in models:
            found.setdefault(tuple(row[key] for key in keys), {})[Model.of(row)] = row
    return found


def _columns(metric: Metric, rows: ByModel, ranking: Ranking) -> dict[str, Cell]:
    # With its metric in the heading, no model's name can be that of another column.
    return {
        f"{metric.heading} of {model_title(*model)}": (
            cells.figure(metric, rows[model]) if model in rows else Cell(NOTHING)
        )
        for model in ranking.models[:_MOST_COLUMNS]
    }


def _weakest_first(metric: Metric, found: dict[Key, ByModel], sample: str) -> list[Key]:
    """Sort by the best figure that any model reached, with thin rows last."""

    def rank(key: Key) -> tuple[bool, bool, float]:
        rows = found[key].values()
        values = [row[metric.name] for row in rows if row[metric.name] is not None]
        return not values, max(row[sample] for row in rows) < THIN, max(values, default=0)

    return sorted(found, key=rank)
