"""How a table and a kind of sums are declared, and the key columns that they share."""

import functools
import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from ..stats.group_by import CODED_TEXT

FORMAT_VERSION = 2

TEXT, COUNT, NUMBER, FLAG, DATE = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.date32()

_SEPARATOR = " / "


class Column(NamedTuple):
    name: str
    type: pa.DataType
    description: str


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]  # within one day
    columns: tuple[Column, ...]  # one that is given twice keeps its first place

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(dict.fromkeys(self.columns)))

    @functools.cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.type) for column in self.columns])

    @property
    def coded_names(self) -> list[str]:
        """The text columns whose values repeat, and are therefore kept as dictionaries."""
        return [c.name for c in self.columns if c.type == TEXT and c.name != "document_id"]

    @functools.cached_property
    def coded_schema(self) -> pa.Schema:
        coded = self.coded_names
        return pa.schema(
            [(c.name, CODED_TEXT if c.name in coded else c.type) for c in self.columns]
        )

    def build(self, columns: Mapping[str, Any]) -> pa.Table:
        """Make rows from exactly the declared columns. NaN in a NumPy array becomes null."""
        if set(columns) != set(self.schema.names):
            raise KeyError(f"{self.name}: {sorted(set(columns) ^ set(self.schema.names))}")
        arrays = [as_arrow(columns[column.name], column.type) for column in self.columns]
        return pa.Table.from_arrays(arrays, schema=self.schema)


def as_arrow(values: Any, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.cast(kind)
    return pa.array(values, kind, from_pandas=True)


MODEL = (
    Column("model_version", TEXT, "The model; `(none)` for labels that no model answered."),
    Column("shadow", FLAG, "The predictions were not served to users."),
)
SLICE = (
    Column("slice_name", TEXT, "The slice column or pair of columns; `all` for the whole."),
    Column("slice_value", TEXT, "Its value; `(none)` for null and `all` for the whole."),
)
FIELD = (
    Column("section", TEXT, "`header`, `entities`, or the name of a table, such as `line_items`."),
    Column("field", TEXT, "The field's name, or the entity's type."),
)
GROUP = (*MODEL, *SLICE)

MODEL_KEYS = ("model_version", "shadow")
SLICE_KEYS = ("slice_name", "slice_value")
FIELD_KEYS = ("section", "field")
GROUP_KEYS = (*MODEL_KEYS, *SLICE_KEYS)


@dataclass(frozen=True, eq=False)
class SumKind:
    """A sparse table. Rows with equal keys merge by adding their measures; nothing is null.

    Keys are TEXT, COUNT or FLAG, and measures COUNT or NUMBER. Kinds may share a column's name
    if they agree on its type.
    """

    name: str
    description: str
    keys: tuple[Column, ...]
    measures: tuple[Column, ...]

    @property
    def key_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.keys)

    @property
    def measure_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.measures)

    @functools.cached_property
    def schema(self) -> pa.Schema:
        """The schema in memory. Text is dictionary-coded, so that merging compares integers."""
        columns = (*self.keys, *self.measures)
        return pa.schema([(c.name, CODED_TEXT if c.type == TEXT else c.type) for c in columns])


def slice_name(columns: Sequence[str]) -> str:
    """Return the `slice_name` of one column or a pair."""
    return _SEPARATOR.join(columns)


def slice_value(values: Sequence[str]) -> str:
    """Return the `slice_value`. In a pair, a value that looks like the separator is quoted."""
    if len(values) == 1:
        return values[0]
    return _SEPARATOR.join(
        json.dumps(value, ensure_ascii=False) if re.search('^"| /|/ ', value) else value
        for value in values
    )


def slices_of(text: str) -> dict[str, str]:
    """Turn a document's `slices` into its `slice_value` for each `slice_name` that it can have."""
    values = json.loads(text)
    entries = (*zip(values), *itertools.permutations(values, 2))
    return {slice_name(entry): slice_value([values[name] for name in entry]) for entry in entries}
