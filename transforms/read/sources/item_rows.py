"""Sheets with a row for each line item, read as document rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core import segments
from ...core.arrays import Array, flags, nullable
from ..arrow_types import ShapeError
from ..inference import widen
from ..layout import PANDAS_INDEX
from ..names import fold
from ..scalars import as_text, present
from .rowwise import RowSource, Survey, schema_of
from .sheet import Sheet, document_keys, first_rows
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
        bounds = segments.equal_segments(first[order])
        document = segments.owners(np.diff(bounds))
        columns, tables = {}, defaultdict[str, dict[str, pa.Array]](dict)
        faults = pa.nulls(len(bounds) - 1, pa.string())
        for name, column in zip(rows.type.names, rows.flatten(), strict=True):
            table, in_table, member = name.partition(_IN_TABLE)
            if in_table:
                tables[table][member] = column
                continue
            texts = as_text(column, name)[0]
            given = flags(texts.is_valid())[order]
            source = np.minimum.reduceat(np.where(given, order, len(rows)), bounds[:-1])
            source = nullable(source, source == len(rows))
            columns[name] = column.take(source)
            differs = flags(pc.not_equal(texts.take(order), texts.take(source.take(document))))
            if differs.any() and not name.startswith(PANDAS_INDEX):
                clashes = np.logical_or.reduceat(differs, bounds[:-1])
                faults = pc.if_else(
                    clashes,
                    f"its rows differ in `{name}`, which is taken for a header's column",
                    faults,
                )
        columns[ROW_FAULT] = pc.coalesce(columns[ROW_FAULT], faults)
        for table, members in tables.items():
            is_item = np.any([flags(present(member)) for member in members.values()], 0)[order]
            items = [member.take(order[is_item]) for member in members.values()]
            offsets = segments.offsets(is_item)[bounds].astype(np.int32)
            columns[table] = pa.ListArray.from_arrays(
                offsets, pa.StructArray.from_arrays(items, [*members])
            )
        return pa.StructArray.from_arrays(columns.values(), [*columns])


def _renamed(kind: pa.StructType, sheet: Sheet, places: Mapping[str, Place]) -> list[str]:
    """Return names that keep tables apart, and that all sheets share for docscore's own columns."""
    own = sheet.opening.document_columns
    return [
        _IN_TABLE.join(places[name])
        if name in places
        else fold(name)
        if fold(name) in own
        else name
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
        rows=max(sheet.repetition.documents for sheet in sheets),
        size=sum(survey.size for survey in surveys),
        values=sum((survey.values for survey in surveys), Counter()),
    )
    return ItemRows(sheets[0].file, schema, opening, [whole], sheets, places, flat)
