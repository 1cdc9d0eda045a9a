"""Scoring two tables that fit in memory."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

import pyarrow as pa

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.aggregate.tables import day_tables
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import SIDES, Field, Side
from docscore.transforms.core.text import printable
from docscore.transforms.join.clusters import cluster_notes
from docscore.transforms.join.joined import join
from docscore.transforms.read.plan import plan_reading
from docscore.transforms.read.sources.memory import table_input
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.schema.tables import PER_DOCUMENT_TABLES, SUMMARY_TABLES, TABLES
from docscore.transforms.score.scorer import score
from docscore.transforms.score.tables import document_tables
from docscore.transforms.settings.loading import given_settings
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.sums import Sums

PER_DOCUMENT = [table.name for table in PER_DOCUMENT_TABLES]
PER_DAY = [table.name for table in SUMMARY_TABLES]
TABLE_NAMES = (*PER_DOCUMENT, *PER_DAY)


def score_tables(
    ground_truth: Any,
    predictions: Any,
    settings: Settings | None = None,
    *,
    day: date | None = None,
) -> dict[str, pa.Table]:
    """Score Arrow tables, or data frames, in either layout.

    Returns the job's tables by name, each with a `date` column, except those that need earlier
    days. `day` is `--date`: it picks one day, and is the day of predictions that have none.
    """
    settings, days = given_settings(settings), one_day(day)
    frames = zip(SIDES, (ground_truth, predictions), strict=True)
    inputs = {side: table_input(side, [as_table(frame, side)]) for side, frame in frames}
    plan = plan_reading(inputs, settings, days)

    truth, predicted = (
        list(read_tasks(tasks, settings, days))
        for tasks in (plan.label_tasks, plan.prediction_tasks)
    )
    scored = score(join(truth, predicted, settings, days, ()), settings)
    for note in (*plan.notes, *cluster_notes(scored.tally, settings)):
        logging.getLogger("docscore").warning(printable(note))
    parts = {name: [_dated(TABLES[name].schema.empty_table(), None)] for name in TABLE_NAMES}
    for name, rows in document_tables(scored, settings):
        parts[name].append(rows)
    for when, sums in sum_up(scored, settings).items():
        for name, rows in summary_tables(when, [sums], settings, plan.unscored) if when else ():
            parts[name].append(rows)
    return {name: pa.concat_tables(tables) for name, tables in parts.items()}


def one_day(day: date | None) -> Days:
    return Days() if day is None else Days(day, day)


def as_table(frame: Any, side: Side) -> pa.Table:
    try:
        return pa.table(frame)
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        # Arrow's own message quotes the value.
        raise UsageError(
            f"`{side}` is not an Arrow table, or a data frame whose columns each hold one type. "
            'Convert a column that mixes numbers and text with `.astype("string")`.'
        ) from None


def summary_tables(
    day: date, parts: Iterable[Sums], settings: Settings, unscored: Mapping[Field, int]
) -> Iterator[tuple[str, pa.Table]]:
    for name, rows in day_tables(merge_day(parts), settings, unscored=unscored).items():
        yield name, _dated(rows, day)


def _dated(rows: pa.Table, day: date | None) -> pa.Table:
    return rows.append_column("date", pa.repeat(pa.scalar(day, pa.date32()), len(rows)))
