"""Data in memory: an Arrow table as a source, and Python values as Arrow arrays."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.fields import Side, side_name
from ..arrow_types import MIXED, plain_schema
from ..times import DayFilter
from .source import Input, InputFile, Projection, ReadSplit, Source, Split

_SPLIT_BYTES = 64 << 20

_LISTS = (list, tuple, np.ndarray)  # pandas gives arrays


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


def from_python(values: Sequence[Any], value_key: str = "value") -> pa.Array:
    """Convert the values of one column.

    Beside lists, any other value is a list of one. Beside dictionaries, it is one that has only
    `value_key`. Scalars of several types become a mixed column, in which each keeps its type.
    """
    kinds = list(dict.fromkeys(type(value) for value in values if value is not None))
    if any(issubclass(kind, _LISTS) for kind in kinds):
        lists = [v if isinstance(v, _LISTS) else () if v is None else (v,) for v in values]
        items = from_python([item for each in lists for item in each], value_key)
        return pa.ListArray.from_arrays([0, *itertools.accumulate(map(len, lists))], items)
    if any(issubclass(kind, Mapping) for kind in kinds):
        rows = [
            v if isinstance(v, Mapping) else {} if v is None else {value_key: v} for v in values
        ]
        keys = dict.fromkeys(key for row in rows for key in row)
        members = [from_python([row.get(key) for row in rows], value_key) for key in keys]
        return pa.StructArray.from_arrays(members, [*map(str, keys)]) if keys else pa.array(rows)
    if len(kinds) <= 1:
        return pa.array(values, from_pandas=True)
    members = [from_python([v if type(v) is kind else None for v in values]) for kind in kinds]
    return pa.StructArray.from_arrays(members, [f"{MIXED}{n}" for n in range(len(kinds))])
