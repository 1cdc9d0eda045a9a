"""Additive state: parts merge into a day, days into any range, and division comes last."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..aggregate.suggestion_sample import forget_unsampled
from ..core.errors import UsageError
from ..core.fields import ALL
from ..core.limits import MAX_SLICE_VALUES
from ..schema.sum_kind import CODED_TEXT, SumKind
from ..schema.summaries import SUM_KINDS, SUMS
from ..schema.sums import DOCUMENT_SUMS, SPELLING_SUMS
from ..stats.group_by import add_up, equals, group_rows

_KIND_NAMED = {kind.name: kind for kind in SUM_KINDS}
_ROWS_BEFORE_ADDING = 100_000
_ROW_GROUP, _SMALLEST_ROW_GROUP = 250_000, 20_000  # each costs milliseconds, however short
_TEXT = [column.name for column in SUMS.columns if column.type == pa.string()]


@dataclass(frozen=True)
class Sums:
    """A table per kind, in the kind's schema, with each key once."""

    tables: Mapping[SumKind, pa.Table] = field(default_factory=dict)

    def __getitem__(self, kind: SumKind) -> pa.Table:
        return self.tables[kind] if kind in self.tables else kind.schema.empty_table()

    def only(self, *kinds: SumKind) -> "Sums":
        return Sums({kind: table for kind, table in self.tables.items() if kind in kinds})

    def without_slices(self) -> "Sums":
        """Only the rows of the whole."""
        sliced = {
            kind: rows for kind, rows in self.tables.items() if "slice_name" in kind.key_names
        }
        whole = {
            kind: rows.filter(equals(rows, "slice_name", ALL)) for kind, rows in sliced.items()
        }
        return Sums({**self.tables, **whole})

    def to_ipc(self) -> pa.Buffer:
        """One Arrow stream per kind, end to end."""
        sink = pa.BufferOutputStream()
        for kind, table in self.tables.items():
            with pa.ipc.new_stream(sink, kind.schema.with_metadata({"kind": kind.name})) as writer:
                writer.write_table(table)
        return sink.getvalue()

    @classmethod
    def from_ipc(cls, data: bytes | pa.Buffer) -> "Sums":
        source, tables = pa.BufferReader(data), {}
        while source.tell() < source.size():
            table = pa.ipc.open_stream(source).read_all()
            kind = _KIND_NAMED[table.schema.metadata[b"kind"].decode()]
            tables[kind] = table.replace_schema_metadata()
        return cls(tables)

    def __reduce__(self) -> tuple[Callable[[pa.Buffer], "Sums"], tuple[pa.Buffer]]:
        return Sums.from_ipc, (self.to_ipc(),)


def merge(parts: Iterable[Sums]) -> Sums:
    """Add parts as they come, holding about twice the result at most. Rows come in key order."""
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

    return merge(checked())


def check_slice_size(name: str, values_in_a_day: int) -> None:
    if values_in_a_day > MAX_SLICE_VALUES:
        raise UsageError(
            f"The slice {name!r} has over {MAX_SLICE_VALUES:,} values in one day. "
            "Take it out of `slices`, or slice by a coarser column."
        )


def add_tables(kind: SumKind, tables: Sequence[pa.Table]) -> pa.Table:
    rows = pa.concat_tables(tables)
    if kind is SPELLING_SUMS:
        rows = forget_unsampled(rows)
    return add_up(rows, kind.key_names, kind.measure_names)


def write_sums(sums: Sums, settings_hash: str, file: Any) -> None:
    """Write the `sums` table as Parquet, in order of kind, so that a kind is read on its own."""
    with pq.ParquetWriter(
        file, SUMS.schema, compression="zstd", use_dictionary=_TEXT, write_statistics=_TEXT
    ) as writer:
        waiting: list[pa.Table] = []
        for kind in sorted(sums.tables, key=lambda kind: kind.name):
            for start in range(0, len(sums[kind]), _ROW_GROUP):
                waiting.append(_widen(kind, sums[kind].slice(start, _ROW_GROUP), settings_hash))
                if sum(map(len, waiting)) >= _SMALLEST_ROW_GROUP:
                    writer.write_table(pa.concat_tables(waiting))
                    waiting.clear()
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def read_sums(
    file: Any, kinds: Sequence[SumKind] | None = None, settings_hash: str | None = None
) -> Sums:
    """Read what `write_sums` wrote. Given a hash, sums made under other settings read as empty."""
    parquet = pq.ParquetFile(file, read_dictionary=_TEXT, pre_buffer=True)
    if settings_hash not in (None, _settings_hash(parquet)):
        return Sums()
    spans = [_statistics(parquet, number, "kind") for number in range(parquet.num_row_groups)]
    tables = {}
    for kind in SUM_KINDS if kinds is None else kinds:
        row_groups = [n for n, span in enumerate(spans) if span.min <= kind.name <= span.max]
        if row_groups:
            columns = ["kind", *kind.schema.names]
            rows = parquet.read_row_groups(row_groups, columns, use_threads=False).combine_chunks()
            if len(own := np.flatnonzero(equals(rows, "kind", kind.name))):
                tables[kind] = rows.drop_columns("kind").take(own)
    return Sums(tables)


def read_settings_hash(file: Any) -> str | None:
    """The hash of the settings under which the sums were made; None if there are no sums."""
    return _settings_hash(pq.ParquetFile(file))


def _settings_hash(parquet: pq.ParquetFile) -> str | None:
    return _statistics(parquet, 0, "settings_hash").min if parquet.num_row_groups else None


def _statistics(parquet: pq.ParquetFile, row_group: int, name: str) -> Any:
    position = SUMS.schema.get_field_index(name)
    return parquet.metadata.row_group(row_group).column(position).statistics


def _widen(kind: SumKind, rows: pa.Table, settings_hash: str) -> pa.Table:
    nulls = {type_: pa.nulls(len(rows), type_) for type_ in set(SUMS.schema.types)}
    columns = {"kind": pa.repeat(kind.name, len(rows))}
    columns["settings_hash"] = pa.repeat(settings_hash, len(rows))
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        columns[name] = column.cast(pa.string()) if column.type == CODED_TEXT else column
    return pa.table([columns.get(c.name, nulls[c.type]) for c in SUMS.columns], SUMS.schema.names)
