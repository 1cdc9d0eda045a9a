"""Sorting a bucket's units into the groups that sums are kept for."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import slice_column
from ..core.fields import ALL, Field
from ..schema.declaration import MODEL_KEYS, SumKind, slice_name, slice_value
from ..score.scored import Scored
from ..settings.models import Settings
from ..stats.group_by import add_up, coded, group_rows, with_constant
from .merge import check_slice_size


@dataclass(frozen=True)
class Grouping:
    """The units of a bucket by day, model version, shadow and the value of one slice."""

    index: Array  # int64: each unit's group
    keys: pa.Table  # a row per group, in order of day: `day` and the GROUP columns
    adds_whole: bool = False  # the rows of slice `all` are rolled up from this slice's

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def order(self) -> Array:
        """The positions of the units, sorted by group."""
        narrow = self.index.astype(np.min_scalar_type(len(self)))  # NumPy sorts those by radix
        return np.argsort(narrow, kind="stable")

    def rows(self, kind: SumKind, group: Array, columns: Mapping[str, Any]) -> pa.Table:
        """Return rows of `kind` with a `day`, given each row's group and its other columns.

        No key may come twice. A kind without slices takes the groups of `whole`.
        """
        keys = self.keys.take(group)
        arrays = [columns[name] if name in columns else keys[name] for name in kind.schema.names]
        table = pa.table(arrays, schema=kind.schema).append_column("day", keys["day"])
        if not (self.adds_whole and "slice_name" in kind.key_names):
            return table
        whole = with_constant(table, slice_name=ALL, slice_value=ALL)
        whole = add_up(whole, ("day", *kind.key_names), kind.measure_names)
        return pa.concat_tables([table, whole.select(table.column_names)])


def whole(scored: Scored) -> Grouping:
    """Return the groups of slice `all`."""
    index, keys = group_rows(pa.table(scored.keys), ("day", *MODEL_KEYS))
    return Grouping(index, with_constant(keys, slice_name=ALL, slice_value=ALL))


def slicings(scored: Scored, settings: Settings) -> list[Grouping]:
    """Return the groups of each slice in the settings. The first one's `rows` also cover `all`."""
    return [
        _by_slice(scored, columns, adds_whole=position == 0)
        for position, columns in enumerate(settings.slicings)
    ] or [whole(scored)]


def field_columns(fields: Sequence[Field], index: Array) -> dict[str, pa.Array]:
    """Return the `section` and `field` columns for positions in `fields`."""
    columns = {"section": [f.shown.section for f in fields], "field": [f.name for f in fields]}
    return {
        name: pa.array(texts, pa.string()).dictionary_encode().take(index)
        for name, texts in columns.items()
    }


def _by_slice(scored: Scored, columns: tuple[str, ...], adds_whole: bool) -> Grouping:
    name, stored = slice_name(columns), [slice_column(c) for c in dict.fromkeys(columns)]
    index, keys = group_rows(pa.table(scored.keys), ("day", *MODEL_KEYS, *stored))
    day, _ = group_rows(group_rows(keys, ("day", *stored))[1], ["day"])
    check_slice_size(name, np.bincount(day).max(initial=0))
    values = keys[stored[0]]
    if len(columns) > 1:
        value, distinct = group_rows(keys, stored)
        pairs = zip(*(distinct[slice_column(c)].to_pylist() for c in columns), strict=True)
        values = coded([slice_value(pair) for pair in pairs], value)
    keys = with_constant(keys.drop_columns(stored), slice_name=name)
    return Grouping(index, keys.append_column("slice_value", values), adds_whole)
