"""A table's data file as a source: Parquet without its deleted rows, in the table's columns."""

import functools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.errors import Doubt
from ...core.fields import Field
from ...settings.fields import settings_key
from ...settings.toml import toml_key
from ..arrow_types import as_plain, leaf_paths, plain_schema
from ..names import fold
from ..times import DayFilter
from .parquet import ParquetSource, parquet_sources
from .snapshot import DataFile
from .source import InputFile, Opening, Projection, ReadSplit, Source, Split, reading
from .table_columns import Member, Path, conform, is_unchanged, match_columns, stored_paths


class _View(NamedTuple):
    """How files of one shape are shown."""

    schema: pa.Schema
    members: Sequence[Member]
    paths: Sequence[Path | None]  # in the file, of each leaf that it has
    # The file's leaf to read for each leaf. For an added member that is a neighbour, which has
    # the lengths of the lists around it.
    leaves: Sequence[int | None]

    def stored_leaves(self, leaves: Iterable[int]) -> tuple[int, ...]:
        found = {stored for leaf in leaves if (stored := self.leaves[leaf]) is not None}
        return tuple(sorted(found)) or (0,)  # any leaf gives the number of rows


class _Thinned(NamedTuple):
    """A row group that has lost rows."""

    stored: int
    left: int
    bits: bytes  # one for each row, set if it is left; compressed


@dataclass
class TableFileSource(Source):
    stored: ParquetSource
    view: _View
    thinned: dict[int, _Thinned]  # by the number of the row group

    def splits(self, wanted: Projection, days: DayFilter | None = None) -> Iterator[Split]:
        view, time = self.view, wanted.time
        stored = Projection(
            needed=view.stored_leaves(wanted.needed),
            values=wanted.values and view.stored_leaves(wanted.values),
            time=view.leaves[time] if time is not None and view.paths[time] else None,
            row_bytes=wanted.row_bytes,
        )
        for split in self.stored.splits(stored, days):
            if days and stored.time is None:
                split = split._replace(kept="some")
            rows = self.thinned[split.number].left if split.number in self.thinned else split.rows
            if rows:
                yield split._replace(rows=rows)

    @contextmanager
    def open(self) -> Iterator[ReadSplit]:
        with self.stored.open() as read:
            yield functools.partial(self._read, read)

    def _read(
        self, read: ReadSplit, split: Split, leaves: Sequence[int], most: int
    ) -> Iterator[pa.RecordBatch]:
        left, step = None, most
        if thinned := self.thinned.get(split.number):
            split = split._replace(rows=thinned.stored)
            # `init` samples a split by its first batch, which must hold the rows that it asks for.
            step = min(most, thinned.left) * thinned.stored // thinned.left
            left = np.unpackbits(np.frombuffer(zlib.decompress(thinned.bits), np.uint8)).view(bool)
        for batch in read(split, self.view.stored_leaves(leaves), step):
            [rows] = as_plain([batch])
            if left is not None:
                rows, left = rows.filter(left[: len(rows)]), left[len(rows) :]
            for start in range(0, len(rows), most):
                shown = conform(rows[start : start + most].to_struct_array(), self.view.members)
                yield pa.RecordBatch.from_struct_array(shown)

    def count_values(self, path: tuple[str, ...]) -> int:
        if self.thinned:  # the footer counts deleted values too
            return super().count_values(path)
        pairs = zip(leaf_paths(self.schema), self.view.paths, strict=True)
        found = (stored for shown, stored in pairs if stored and shown[: len(path)] == path)
        return sum(map(self.stored.count_values, found))


def table_sources(files: Sequence[InputFile], opening: Opening) -> Iterator[Source]:
    """Open tables' data files. One that needs nothing special is a Parquet file like any other."""
    entries = {file.path: file.in_table for file in files if file.in_table}
    views: dict[tuple[object, ...], _View] = {}
    for source in parquet_sources([file._replace(in_table=None) for file in files], opening):
        entry = entries[source.file.path]
        if (shape := (id(entry.columns), id(source.schema), *entry.keys)) not in views:
            views[shape] = _view(entry, source.schema)
            opening.notes.extend(_notes_on_keys(entry, views[shape], opening))
        view, (thinned, has_rows) = views[shape], _thin(source, entry)
        if not thinned and is_unchanged(view.members, source.schema):
            yield source
        elif has_rows:
            yield TableFileSource(source.file, view.schema, source, view, thinned)


def _view(entry: DataFile, schema: pa.Schema) -> _View:
    members = match_columns(entry.columns, schema, entry.keys)
    first_leaf: dict[Path, int] = {}
    for leaf, path in enumerate(leaf_paths(plain_schema(schema))):
        for depth in range(len(path)):
            first_leaf.setdefault(path[: depth + 1], leaf)
    found = [*stored_paths(members)]
    return _View(
        pa.schema([member.field for member in members]),
        members,
        [path if is_stored else None for path, is_stored in found],
        [first_leaf.get(path) for path, _ in found],
    )


def _notes_on_keys(entry: DataFile, view: _View, opening: Opening) -> Iterator[str]:
    """To the table's owner these are columns like any other, which might be fields."""
    for key in entry.keys:
        if key in view.schema.names or fold(key) in {"date", *opening.wanted_columns}:
            continue
        note = f"`{key}` is not scored, since it is a partition column of {entry.columns.table}."
        if opening.side == "predictions":
            yield note
        elif not opening.settings.given(field := Field("header", key)).ignore:
            table = toml_key(*settings_key(field))
            yield Doubt(f"{note} If it is no field, set `ignore = true` under [{table}].")


def _thin(source: ParquetSource, entry: DataFile) -> tuple[dict[int, _Thinned], bool]:
    """Share the deleted rows among the row groups. Also tell whether any row is left."""
    if not len(entry.deleted):
        return {}, True
    with reading(source.file.path):
        groups = [*source.splits(Projection(()))]
    left: Array = np.ones(sum(group.rows for group in groups), bool)
    if entry.deleted.min() < 0 or entry.deleted.max() >= len(left):
        raise entry.columns.table.refusal(f"it deletes rows that {entry.path} does not have")
    left[entry.deleted] = False
    parts = np.split(left, np.cumsum([group.rows for group in groups[:-1]], dtype=int))
    thinned = {
        group.number: _Thinned(group.rows, int(part.sum()), zlib.compress(np.packbits(part).data))
        for group, part in zip(groups, parts, strict=True)
        if not part.all()
    }
    return thinned, bool(left.any())
