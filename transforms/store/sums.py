"""A day's sums in memory, and the two ways in which they are stored: as a block and as Parquet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..core.fields import ALL
from ..core.segments import gathered
from ..schema.declaration import SumKind
from ..schema.sums import CLUSTER_KINDS, SUM_KINDS
from ..schema.tables import SUMS
from ..stats.group_by import equals, with_columns

_KIND_NAMED = {kind.name: kind for kind in (*SUM_KINDS, *CLUSTER_KINDS)}
_ROW_GROUP, _SMALLEST_ROW_GROUP = 250_000, 20_000  # each costs milliseconds, however short


@dataclass(frozen=True)
class Sums:
    """A table for each kind of sums, in the kind's schema, with each key once."""

    tables: Mapping[SumKind, pa.Table] = field(default_factory=dict)

    def __getitem__(self, kind: SumKind) -> pa.Table:
        return self.tables[kind] if kind in self.tables else kind.schema.empty_table()

    def only(self, *kinds: SumKind) -> "Sums":
        return Sums({kind: table for kind, table in self.tables.items() if kind in kinds})

    def without_slices(self) -> "Sums":
        """Return only the rows of slice `all`, and the kinds that have no slices."""
        tables = dict(self.tables)
        for kind, rows in self.tables.items():
            if "slice_name" in kind.key_names:
                tables[kind] = rows.filter(equals(rows, "slice_name", ALL))
        return Sums(tables)

    def to_ipc(self) -> pa.Buffer:
        """Encode the sums as one Arrow stream for each kind, one after another."""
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


def write_sums(sums: Sums, settings_hash: str, file: Any) -> None:
    """Write the `sums` table as Parquet, in order of kind, so that a kind can be read alone."""
    texts = SUMS.coded_names
    parts = (
        _widen(kind, sums[kind].slice(start, _ROW_GROUP), settings_hash)
        for kind in sorted(sums.tables, key=lambda kind: kind.name)
        for start in range(0, len(sums[kind]), _ROW_GROUP)
    )
    with pq.ParquetWriter(
        file, SUMS.schema, compression="zstd", use_dictionary=texts, write_statistics=texts
    ) as writer:
        for rows in gathered(parts, len, _SMALLEST_ROW_GROUP):
            writer.write_table(pa.concat_tables(rows))


def read_sums(parquet: pq.ParquetFile, kinds: Sequence[SumKind] = SUM_KINDS) -> Sums:
    """Read some kinds from a file that `write_sums` wrote, opened with its texts coded."""
    spans = [_statistics(parquet, number, "kind") for number in range(parquet.num_row_groups)]
    tables = {}
    for kind in kinds:
        row_groups = [n for n, span in enumerate(spans) if span.min <= kind.name <= span.max]
        if row_groups:
            columns = ["kind", *kind.schema.names]
            rows = parquet.read_row_groups(row_groups, columns, use_threads=False).combine_chunks()
            if len(rows := rows.filter(equals(rows, "kind", kind.name))):
                # A measure that was declared after the file was written adds nothing.
                absent = (c for c in kind.measures if c.name not in rows.column_names)
                zeros = {c.name: pa.repeat(0, len(rows)).cast(c.type) for c in absent}
                tables[kind] = with_columns(rows, zeros).select(kind.schema.names)
    return Sums(tables)


def read_settings_hash(parquet: pq.ParquetFile) -> str:
    """Return the hash of the settings under which the sums were made, or "" if there are none."""
    return _statistics(parquet, 0, "settings_hash").min if parquet.num_row_groups else ""


def _statistics(parquet: pq.ParquetFile, row_group: int, name: str) -> Any:
    position = parquet.schema.names.index(name)
    return parquet.metadata.row_group(row_group).column(position).statistics


def _widen(kind: SumKind, rows: pa.Table, settings_hash: str) -> pa.Table:
    nulls = {type_: pa.nulls(len(rows), type_) for type_ in set(SUMS.schema.types)}
    columns = {name: rows[name] for name in rows.column_names}
    columns["kind"] = pa.repeat(kind.name, len(rows))
    columns["settings_hash"] = pa.repeat(settings_hash, len(rows))
    return pa.table([columns.get(c.name, nulls[c.type]) for c in SUMS.columns], schema=SUMS.schema)
