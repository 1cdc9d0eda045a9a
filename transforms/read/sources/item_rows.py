"""Sheets with a row for each line item, read as document rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core import segments
from ...core.arrays import Array, contains, flags, nullable
from ..arrow_types import ShapeError, as_struct, changed_rows, is_mixed, members_of
from ..inference import widen
from ..layout import PANDAS_INDEX
from ..names import fold
from ..scalars import as_text, present
from .rowwise import RowSource, Survey, schema_of
from .sheet import Sheet, differ, document_keys, first_rows
from .source import ROW_FAULT, InputFile

_IN_TABLE = "\0."  # between the names of a table and of its member
_AT_ONCE = 64 << 20  # within this many bytes, a document's rows may be in any order


class Place(NamedTuple):
    table: str
    name: str


@dataclass
class ItemRows(RowSource):
    sheets: Sequence[Sheet]
    places: Sequence[Mapping[str, Place]]  # for each sheet, those of its columns that are in tables
    flat: pa.StructType  # of all the sheets' rows, with the columns of tables renamed

    @property
    def files(self) -> Sequence[InputFile]:
        return [sheet.file for sheet in self.sheets]

    def parse(self, split: int) -> Iterator[pa.StructArray]:
        kind = pa.struct([*self.flat, (ROW_FAULT, pa.string())])
        pieces = (
            widen(
                pa.StructArray.from_arrays(rows.flatten(), _renamed(rows.type, sheet, places)), kind
            )
            for sheet, places in zip(self.sheets, self.places, strict=True)
            for rows in sheet.parse(0)
        )
        limit = _AT_ONCE if len(self.sheets) == 1 else 2**62
        left = pa.array([], kind)
        for some in segments.gathered(pieces, lambda rows: rows.nbytes, limit):
            rows = pa.concat_arrays([left, *some])
            first = self._first_rows(rows)
            goes_on = first == first[-1]  # the last document may have more rows to come
            left = rows.filter(goes_on)
            if not goes_on.all():
                yield self._nested(rows, first, np.flatnonzero(~goes_on))
        yield self._nested(left, np.zeros(len(left), np.int64), np.arange(len(left)))

    def _first_rows(self, rows: pa.StructArray) -> Array:
        """A row goes on with the one above if it leaves the id and the whole header blank."""
        keys = document_keys(rows, self.opening)
        continues = flags(keys[0].is_null())
        for name in rows.type.names if continues.any() else ():
            if _IN_TABLE not in name and not name.startswith(PANDAS_INDEX):
                continues &= flags(as_text(rows.field(name), name)[0].is_null())
        return first_rows(keys, continues)

    def _nested(self, rows: pa.StructArray, first: Array, chosen: Array) -> pa.StructArray:
        order = chosen[first[chosen].argsort(kind="stable")]
        rows = rows[: len(order)] if (order == np.arange(len(order))).all() else rows.take(order)
        bounds = segments.equal_segments(first[order])
        columns, tables = {}, defaultdict[str, dict[str, pa.Array]](dict)
        faults = pa.nulls(len(bounds) - 1, pa.string())
        for name, column in members_of(rows).items():
            table, in_table, member = name.partition(_IN_TABLE)
            if in_table:
                tables[table][member] = column
                continue
            columns[name], differs = _one_of_each(column, bounds)
            if differs.any() and not name.startswith(PANDAS_INDEX):
                reason = f"its rows differ in `{name}`, which is taken for a header's column"
                faults = pc.if_else(differs, reason, faults)
        columns[ROW_FAULT] = pc.coalesce(columns[ROW_FAULT], faults)
        for table, members in tables.items():
            is_item, items = (
                np.any([flags(present(one)) for one in members.values()], 0),
                as_struct(members),
            )
            offsets = segments.offsets(is_item)[bounds].astype(np.int32)
            columns[table] = pa.ListArray.from_arrays(
                offsets, items if is_item.all() else items.filter(is_item)
            )
        return as_struct(columns)


def _one_of_each(column: pa.Array, bounds: Array) -> tuple[pa.Array, Array]:
    """Return each document's first value that is given, and whether another differs from it."""
    starts, rows = bounds[:-1], len(column)
    if not is_mixed(column.type) and contains(starts, changed_rows([column], rows)).all():
        return column.take(starts), np.zeros(len(starts), np.bool_)
    texts = as_text(column, "")[0]
    first = np.minimum.reduceat(np.where(flags(texts.is_valid()), np.arange(rows), rows), starts)
    source = nullable(first, first == rows)
    differs = differ(texts, texts.take(source.take(segments.owners(np.diff(bounds)))))
    return column.take(source), np.logical_or.reduceat(differs, starts)


def _renamed(kind: pa.StructType, sheet: Sheet, places: Mapping[str, Place]) -> list[str]:
    """Return names that keep tables apart, and that all sheets share for docscore's own columns."""
    opening = sheet.opening
    own = {name: fold(name) for name in kind.names if fold(name) in opening.document_columns}
    if id_column := opening.names.column("document_id", kind.names):
        own[id_column] = fold(opening.column("document_id"))
    return [
        _IN_TABLE.join(places[name]) if name in places else own.get(name, name)
        for name in kind.names
    ]


def item_source(sheets: Sequence[Sheet], places: Sequence[Mapping[str, Place]]) -> ItemRows:
    """Put the sheets together. What their surveys found gives the columns, with no further pass."""
    opening, surveys = sheets[0].opening, []
    for sheet, of_sheet in zip(sheets, places, strict=True):
        [survey] = sheet.surveys
        names = _renamed(survey.kind, sheet, of_sheet)
        surveys.append(
            replace(survey, kind=pa.struct(zip(names, (m.type for m in survey.kind), strict=True)))
        )
    flat = pa.struct([*schema_of(surveys, opening)])
    columns, tables = {}, defaultdict(list)
    for member in flat:
        table, in_table, name = member.name.partition(_IN_TABLE)
        if in_table:
            tables[table].append(member.with_name(name))
        else:
            columns[member.name] = member.type
    for table in tables.keys() & columns.keys():
        raise ShapeError(f"`{table}` is both a column and a table. Rename the column.")
    schema = pa.schema(columns | {name: pa.list_(pa.struct(row)) for name, row in tables.items()})
    whole = Survey(
        rows=max(s.surveys[0].rows * s.repetition.documents // s.repetition.rows for s in sheets),
        size=sum(survey.size for survey in surveys),
        values=sum((survey.values for survey in surveys), Counter()),
    )
    return ItemRows(sheets[0].file, schema, opening, [whole], sheets, places, flat)
