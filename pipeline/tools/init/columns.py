"""The top-level columns of one side's sample, and what their values look like."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from docscore.transforms.core.arrays import Array, decoded
from docscore.transforms.read import times
from docscore.transforms.read.arrow_types import is_text
from docscore.transforms.read.layout import key_column
from docscore.transforms.read.names import fold
from docscore.transforms.read.scalars import as_booleans, as_numbers, as_text

from .sample import Rows


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    values: pa.Array
    in_path: bool  # a hive key
    rows: Rows

    @property
    def nested(self) -> bool:
        return bool(pa.types.is_nested(self.values.type))

    @functools.cached_property
    def texts(self) -> list[str | None]:
        texts: list[str | None] = as_text(self.values, self.name)[0].to_pylist()
        return texts

    @functools.cached_property
    def distinct(self) -> set[str]:
        return {text for text in self.texts if text is not None}

    @functools.cached_property
    def micros(self) -> Array | None:
        """The times, if this is a column of timestamps, dates or ISO text."""
        kind = self.values.type
        if is_text(kind):
            if not all("-" in text[4:5] for text in self.texts[:100] if text):
                return None
        elif not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
            return None
        micros = times.read_moments(self.values, self.name).micros
        readable = np.count_nonzero(micros > times.UNREADABLE)
        return micros if readable > 9 * np.count_nonzero(micros == times.UNREADABLE) else None

    @property
    def has_time_of_day(self) -> bool:
        micros = self.micros
        return micros is not None and bool((micros[micros > times.UNREADABLE] % times.DAY).any())

    @property
    def boolean(self) -> bool:
        unknown = None if self.nested else as_booleans(self.values, self.name)[1]
        return not self.nested and (unknown is None or not unknown.any())

    @property
    def numeric(self) -> bool:
        kind = self.values.type
        if is_text(kind):
            return bool(np.isinf(as_numbers(self.values, self.name)).mean() < 0.1)
        return bool(
            pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
        )

    def by_document(self, id_column: str) -> dict[str | None, set[str | None]]:
        """The texts that this column holds in the rows of each document."""
        ids = columns_of([self.rows]).get(fold(id_column))
        found: dict[str | None, set[str | None]] = {}
        for document, text in set(zip(ids.texts, self.texts, strict=True)) if ids else ():
            found.setdefault(document, set()).add(text)
        return found


def columns_of(sample: Iterable[Rows]) -> dict[str, SampledColumn]:
    """Each column by its folded name, from the shape of file in which it has the most values."""
    columns: dict[str, SampledColumn] = {}
    for rows in sample:
        keys = {key_column(key): key for key in rows.shape.keys}
        for name, values in zip(rows.batch.schema.names, rows.batch.columns, strict=True):
            column = SampledColumn(keys.get(name, name), decoded(values), name in keys, rows)
            other = columns.get(fold(column.name))
            if name.startswith("__index_level_") or (other and other.rows is rows):
                continue
            if other is None or _count(column) > _count(other):
                columns[fold(column.name)] = column
    return columns


def _count(column: SampledColumn) -> int:
    return int(len(column.values) - column.values.null_count)
