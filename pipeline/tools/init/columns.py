"""The top-level columns of one side's sample: what their values look like, and their roles."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from docscore.transforms.core.arrays import Array, decoded
from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.read import times
from docscore.transforms.read.arrow_types import is_text
from docscore.transforms.read.layout import key_column
from docscore.transforms.read.names import CONFIDENCE_SUFFIX, fold
from docscore.transforms.read.scalars import as_booleans, as_numbers, as_text

from .draft import Draft, quoted
from .sample import Rows
from .words import best_named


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


class Roles:
    """One side's columns by the role that they play. Each choice is written to the draft."""

    def __init__(self, side: Side, columns: Mapping[str, SampledColumn], draft: Draft) -> None:
        self.side = side
        self.columns = columns
        self.names: dict[str, str] = {}
        self.draft = draft

    @property
    def flat(self) -> bool:
        """Whether header fields can only be top-level columns."""
        return not self.names.keys() & {"header", "field"}

    def column(self, role: str) -> SampledColumn | None:
        return self.columns.get(fold(self.names[role])) if role in self.names else None

    def has_confidence(self, column: SampledColumn) -> bool:
        return fold(column.name) + CONFIDENCE_SUFFIX in self.columns

    def spare(
        self, keep: Callable[[SampledColumn], bool] = lambda column: True
    ) -> list[SampledColumn]:
        taken = {*map(fold, self.names.values())}
        return [one for name, one in self.columns.items() if name not in taken and keep(one)]

    def give(self, role: str, name: str, why: str = "by its name") -> None:
        self.names[role] = name
        if fold(name) != role:
            self.draft.set((self.side, "columns"), role, name, why)

    def guess(self, role: str, name: str, why: str) -> None:
        self.give(role, name, f"a guess: {why}")
        self.draft.doubts.append(
            f"{quoted(name)} in the {side_name(self.side)} is taken for `{role}`: {why}."
        )

    def by_name(self, role: str, keep: Callable[[SampledColumn], bool], least: int = 1) -> bool:
        """Give the role to the column of that name, else to the best named of those kept."""
        names = [column.name for column in self.spare(keep)]
        own = [column.name for column in self.spare() if fold(column.name) == role]
        if name := own[0] if own else best_named(role, names, least):
            self.give(role, name)
        return bool(name)
