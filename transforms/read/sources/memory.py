"""Data in memory: an Arrow table as a source, and Python values as Arrow arrays."""

import contextlib
import functools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import pyarrow as pa

from ...core.fields import Side, side_name
from ..arrow_types import plain_schema
from ..times import DayFilter
from .source import Input, InputFile, Projection, ReadSplit, Source, Split

_SPLIT_BYTES = 64 << 20


@dataclass
class TableSource(Source):
    table: pa.Table

    def splits(self, wanted: Projection, days: DayFilter | None = None) -> Iterator[Split]:
        for number, rows in enumerate(self._parts):
            yield Split(number, len(rows), rows.nbytes, "some" if days else "all")

    def open(self) -> AbstractContextManager[ReadSplit]:
        def read(split: Split, _leaves: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
            yield from self._parts[split.number].combine_chunks().to_batches(rows)

        return contextlib.nullcontext(read)

    @functools.cached_property
    def _parts(self) -> list[pa.Table]:
        table = self.table.cast(plain_schema(self.schema))
        step = 1 + len(table) // (1 + table.nbytes // _SPLIT_BYTES)
        return [table.slice(start, step) for start in range(0, len(table), step)]


def table_input(side: Side, tables: Iterable[pa.Table]) -> Input:
    """Make one side's input from tables. An empty one still counts for its columns."""
    file = InputFile(f"the {side_name(side)}", 0, {})
    return Input(file.path, [TableSource(file, table.schema, table) for table in tables])
