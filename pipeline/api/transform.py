"""Scoring inside someone else's Beam pipeline."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

import apache_beam as beam
import pyarrow as pa

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import SIDES, Field, Side
from docscore.transforms.read.plan import InputPlan, plan_reading
from docscore.transforms.read.sources.memory import table_input
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.score.tables import document_tables
from docscore.transforms.settings.loading import given_settings
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import BlockStore

from ..beam.steps import KEYED_BLOCK, join_and_score, keyed_blocks
from .tables import PER_DAY, PER_DOCUMENT, TABLE_NAMES, as_table, one_day, summary_tables


class ScoreDocuments(beam.PTransform):
    """Scores `{"ground_truth": ..., "predictions": ...}`, two PCollections of Arrow tables.

    Gives a dictionary of PCollections of Arrow tables, named and shaped as by `score_tables`.
    One of `buckets` is in a worker's memory at a time: allow one for every 30,000 documents.
    """

    def __init__(
        self, settings: Settings | None = None, *, day: date | None = None, buckets: int = 64
    ) -> None:
        super().__init__()
        self._settings, self._buckets = given_settings(settings), buckets
        self._days = one_day(day)

    def expand(self, sides: Any) -> Any:
        settings, days = self._settings, self._days
        tables = [
            sides[side] | f"Mark {side}" >> beam.Map(lambda table, name: (name, table), side)
            for side in SIDES
        ] | beam.Flatten()
        # How one side is read depends on the other's columns.
        schemas = beam.pvalue.AsList(tables | "Schemas" >> beam.Map(_schema) | beam.Distinct())
        read = beam.FlatMap(_read, settings, days, self._buckets, schemas)
        count = beam.FlatMap(_count_unscored, settings, days, schemas)
        unscored = beam.pvalue.AsList(tables | "Count what is not scored" >> count)
        scored = (
            tables
            | "Read" >> read.with_output_types(KEYED_BLOCK)
            | "Key by document" >> beam.GroupByKey()
            | "Join and score" >> beam.Map(join_and_score, settings, days, BlockStore())
            | "Tabulate"
            >> beam.FlatMap(_tabulate, settings).with_outputs(*PER_DOCUMENT, main="sums")
        )
        summaries = (
            scored["sums"]
            | "Key by day" >> beam.GroupByKey()
            | "Summarise" >> beam.FlatMap(_summarise, settings, unscored).with_outputs(*PER_DAY)
        )
        return {name: (summaries if name in PER_DAY else scored)[name] for name in TABLE_NAMES}


def _schema(marked: Any) -> tuple[str, bytes]:
    side, table = marked
    return side, table.schema.serialize().to_pybytes()


def _plan(marked: Any, settings: Settings, days: Days, known: Any) -> InputPlan:
    side, table = marked
    tables: dict[Side, list[pa.Table]] = {each: [] for each in SIDES}
    for owner, schema in sorted(known):
        tables[owner].append(pa.ipc.read_schema(pa.py_buffer(schema)).empty_table())
    tables[side].append(as_table(table, side))
    return plan_reading({each: table_input(each, tables[each]) for each in SIDES}, settings, days)


def _count_unscored(marked: Any, settings: Settings, days: Days, known: Any) -> Iterator[Any]:
    if marked[0] == "ground_truth" and (unscored := _plan(marked, settings, days, known).unscored):
        yield unscored


def _read(marked: Any, settings: Settings, days: Days, buckets: int, known: Any) -> Iterator[Any]:
    plan = _plan(marked, settings, days, known)
    batches = read_tasks(plan.label_tasks + plan.prediction_tasks, settings, days)
    yield from keyed_blocks(batches, marked[0], buckets, settings, BlockStore())


def _tabulate(scored: Any, settings: Settings) -> Iterator[Any]:
    for name, rows in document_tables(scored, settings):
        yield beam.pvalue.TaggedOutput(name, rows)
    for day, sums in sum_up(scored, settings).items():
        if day is not None:
            yield day.isoformat(), sums


def _summarise(group: Any, settings: Settings, counts: Any) -> Iterator[Any]:
    day, parts = group
    unscored: Counter[Field] = sum(map(Counter, counts), Counter())
    for name, rows in summary_tables(date.fromisoformat(day), parts, settings, unscored):
        yield beam.pvalue.TaggedOutput(name, rows)
