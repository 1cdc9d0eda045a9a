"""The top-level columns of one side's sample: what their values look like, and their roles."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from docscore.transforms.core.arrays import Array, decoded
from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.read import times
from docscore.transforms.read.arrow_types import MIXED, is_mixed, is_text, leaf_paths
from docscore.transforms.read.layout import key_column
from docscore.transforms.read.names import CONFIDENCE_SUFFIX, fold
from docscore.transforms.read.scalars import as_booleans, as_numbers, as_text

from .draft import Draft, quoted
from .sample import Rows
from .words import LIKELY, best_named

Filter = Callable[["SampledColumn"], bool]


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
        """Return the times of a column of timestamps, dates or ISO text; otherwise None."""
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


def columns_of(sample: Iterable[Rows]) -> dict[str, SampledColumn]:
    """Map each folded name to its column, in the shape of file where it has the most values."""
    columns: dict[str, SampledColumn] = {}
    for rows in sample:
        keys = {key_column(key): key for key in rows.shape.keys}
        for name, values in zip(rows.batch.schema.names, rows.batch.columns, strict=True):
            column = SampledColumn(
                keys.get(name, name), _as_one_type(decoded(values)), name in keys, rows
            )
            other = columns.get(fold(column.name))
            if name.startswith("__index_level_") or (other and other.rows is rows):
                continue
            if other is None or _count(column) > _count(other):
                columns[fold(column.name)] = column
    return columns


def _as_one_type(array: pa.Array) -> pa.Array:
    """Write as text the scalars whose type differs from row to row, at any depth."""
    if is_mixed(array.type):
        return as_text(array, "")[0]
    if not any(path[-1].startswith(MIXED) for path in leaf_paths([pa.field("", array.type)])):
        return array
    if isinstance(array, pa.ListArray):
        return pa.ListArray.from_arrays(array.offsets, _as_one_type(array.values))
    return pa.StructArray.from_arrays([*map(_as_one_type, array.flatten())], array.type.names)


def _count(column: SampledColumn) -> int:
    return int(len(column.values) - column.values.null_count)


@dataclass
class Roles:
    """One side's columns by the role that they play. Each choice is written to the draft."""

    side: Side
    columns: Mapping[str, SampledColumn]
    draft: Draft
    names: dict[str, str] = field(default_factory=dict)  # by role

    def __getitem__(self, role: str) -> SampledColumn:
        return self.columns[fold(self.names[role])]

    @property
    def flat(self) -> bool:
        """Tell whether header fields can only be top-level columns."""
        return not self.names.keys() & {"header", "field"}

    def column(self, role: str) -> SampledColumn | None:
        return self.columns.get(fold(self.names[role])) if role in self.names else None

    def by_document(self, column: SampledColumn) -> dict[str | None, set[str | None]]:
        """Return the texts that the column holds in the rows of each document."""
        ids = columns_of([column.rows]).get(fold(self.names["document_id"]))
        found: dict[str | None, set[str | None]] = {}
        for document, text in set(zip(ids.texts, column.texts, strict=True)) if ids else ():
            found.setdefault(document, set()).add(text)
        return found

    def has_confidence(self, column: SampledColumn) -> bool:
        return fold(column.name) + CONFIDENCE_SUFFIX in self.columns

    def spare(self, keep: Filter = lambda column: True) -> list[SampledColumn]:
        """Return the columns that have no role yet and that pass `keep`."""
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

    def by_name(self, role: str, keep: Filter, least: int = LIKELY) -> bool:
        """Give the role to the column of that name, else to the best named that passes `keep`."""
        names = [column.name for column in self.spare(keep)]
        exact = [column.name for column in self.spare() if fold(column.name) == role]
        if name := exact[0] if exact else best_named(role, names, least):
            self.give(role, name)
        return bool(name)
