"""Merging sums: buckets into a day, and days into any range."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from ..core.errors import UsageError
from ..core.limits import MAX_SLICE_VALUES
from ..schema.declaration import SumKind
from ..schema.sums import DOCUMENT_SUMS
from ..stats.group_by import add_up, group_rows
from ..store.sums import Sums
from .clusters import with_clusters_as_units
from .copies import without_copies
from .late_labels import with_late_labels
from .suggestion_sample import without_unsampled

_ROWS_BEFORE_ADDING = 100_000


def merge(parts: Iterable[Sums]) -> Sums:
    """Add the parts up in key order, holding at most about twice the result in memory."""
    waiting: dict[SumKind, list[pa.Table]] = {}
    for part in parts:
        for kind, table in part.tables.items():
            tables = waiting.setdefault(kind, [])
            tables.append(table)
            if sum(map(len, tables[1:])) > max(len(tables[0]), _ROWS_BEFORE_ADDING):
                tables[:] = [add_tables(kind, tables)]
    return Sums({kind: add_tables(kind, waiting.pop(kind)) for kind in list(waiting)})


def merge_day(parts: Iterable[Sums]) -> Sums:
    """Merge the parts of one day, and stop as soon as a slice has too many values."""

    def checked() -> Iterable[Sums]:
        slices = DOCUMENT_SUMS.schema.empty_table().select(["slice_name", "slice_value"])
        for part in parts:
            slices = pa.concat_tables([slices, part[DOCUMENT_SUMS].select(slices.column_names)])
            if len(slices) > MAX_SLICE_VALUES:
                slices = group_rows(slices, slices.column_names)[1]
                index, names = group_rows(slices, ["slice_name"])
                for name, values in zip(names[0].to_pylist(), np.bincount(index), strict=True):
                    check_slice_size(name, values)
            yield part

    sums = with_clusters_as_units(without_unsampled(merge(checked())))
    return without_copies(with_late_labels(sums))


def check_slice_size(name: str, values_in_a_day: int) -> None:
    if values_in_a_day > MAX_SLICE_VALUES:
        raise UsageError(
            f"The slice {name!r} has over {MAX_SLICE_VALUES:,} values in one day. "
            "Take it out of `slices`, or slice by a coarser column."
        )


def add_tables(kind: SumKind, tables: Sequence[pa.Table]) -> pa.Table:
    return add_up(pa.concat_tables(tables), kind.key_names, kind.measure_names)
