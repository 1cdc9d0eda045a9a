"""Columns whose cells hold whole values: Parquet's JSON and VARIANT types, and JSON in a sheet."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json, to_json

from ...core import segments
from ...core.arrays import Array
from ...core.fields import SECTIONS, SIDES, Side, first_step
from ..arrow_types import as_plain, as_struct, flatten, item_type, members_of, naming
from ..inference import from_python
from ..names import CONFIDENCE_SUFFIX, fold
from ..projection import whole_columns
from .rowwise import RowSource, Survey, schema_of
from .sheet import Sheet
from .source import ROW_FAULT, InputFile, Opening, Source, Split, reading
from .variant import decode_variant, is_variant

Path = tuple[str, ...]

_ROWS_AT_ONCE = 2_000
_UNREADABLE = "a cell of it is not valid JSON or VARIANT"


@dataclass
class ParsedColumns(RowSource):
    stored: Source
    parts: Sequence[Split]  # of the stored source
    paths: Sequence[Path]

    @property
    def files(self) -> Sequence[InputFile]:
        return self.stored.files

    def parse(self, split: int) -> Iterator[pa.StructArray]:
        leaves = whole_columns(self.stored.schema, self.stored.schema.names).needed
        with self.stored.open() as read:
            for batch in read(self.parts[split], leaves, _ROWS_AT_ONCE):
                rows, broken = as_plain([batch])[0].to_struct_array(), np.zeros(len(batch), bool)
                for path in self.paths:
                    rows, failed = _parsed(rows, path, self.opening.column("value"))
                    broken |= failed
                columns = members_of(rows)
                earlier = columns.get(ROW_FAULT, pa.nulls(len(rows), pa.string()))
                columns[ROW_FAULT] = pc.if_else(broken, _UNREADABLE, earlier)
                yield as_struct(columns)


def _parsed(array: pa.Array, path: Path, value_key: str) -> tuple[pa.Array, Array]:
    """Parse the cells at a path. Also return which of the array's entries have one that fails."""
    if item_type(array.type) is not None:
        items, lengths = flatten(array)
        (items, failed), offsets = _parsed(items, path, value_key), segments.offsets(lengths)
        lists = pa.ListArray.from_arrays(offsets.astype(np.int32), items, mask=array.is_null())
        return lists, np.diff(segments.offsets(failed)[offsets]) > 0
    if path:
        members = members_of(array)
        members[path[0]], failed = _parsed(members[path[0]], path[1:], value_key)
        return as_struct(members), failed
    values, failed = array.to_pylist(), np.zeros(len(array), bool)
    for row, stored in enumerate(values):
        try:
            values[row] = _value(stored)
        except ValueError:
            values[row], failed[row] = None, True
    return from_python(values, value_key), failed


def _value(stored: Any) -> Any:
    if not isinstance(stored, str):
        return stored and decode_variant(stored)
    try:
        return from_json(stored)
    except ValueError:
        # pandas writes a list into a CSV as Python prints it.
        with suppress(SyntaxError, TypeError, RecursionError, MemoryError):
            return from_json(to_json(ast.literal_eval(stored)))
        raise


def with_parsed_columns(
    sources: Mapping[Side, list[Source]], openings: Mapping[Side, Opening]
) -> dict[Side, list[Source]]:
    """Wrap the sources that have such columns. One that cannot be scored is not parsed."""
    columns = {}
    for side in SIDES:
        schemas = {id(source.schema): source.schema for source in sources[side]}.values()
        columns[side] = {
            first_step(openings[side].names.field(n)) for s in schemas for n in s.names
        }
    result: dict[Side, list[Source]] = {}
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        opening, typed = openings[side], dict[int, list[Path]]()
        wanted = {
            *columns[other],
            *(
                name.removesuffix(CONFIDENCE_SUFFIX)
                for name in columns[side]
                if name.endswith(CONFIDENCE_SUFFIX)
            ),
            *(fold(opening.column(role)) for role in (*SECTIONS, "value", "confidence")),
            *map(first_step, (*opening.settings.header, *opening.settings.tables)),
        }
        result[side] = []
        for source in sources[side]:
            if id(source.schema) not in typed:
                found = (
                    _cells_of_json(source)
                    if isinstance(source, Sheet)
                    else _typed_paths(source.schema)
                )
                typed[id(source.schema)] = [
                    path
                    for path in found
                    if path[1:] or first_step(opening.names.field(path[0])) in wanted
                ]
            paths = typed[id(source.schema)]
            result[side].append(_wrapped(source, paths, opening) if paths else source)
    return result


def _typed_paths(members: Iterable[pa.Field]) -> Iterator[Path]:
    for member in members:
        kind = member.type
        while (item := item_type(kind)) is not None:
            kind = item
        if isinstance(kind, pa.MapType):
            kind = pa.struct({"value": kind.item_type})
        if isinstance(kind, pa.JsonType) or is_variant(kind):
            yield (member.name,)
        elif isinstance(kind, pa.StructType):
            yield from ((member.name, *path) for path in _typed_paths(kind))


def _cells_of_json(sheet: Sheet) -> Iterator[Path]:
    """Yield the columns whose cells all begin like lists or objects, and mostly are such."""
    for name, samples in sheet.bracketed.items():
        parsed = _parsed(pa.array(samples, pa.string()), (), "value")[1]
        if parsed.sum() < len(samples) / 2 and fold(name) not in sheet.opening.document_columns:
            yield (name,)


def _wrapped(source: Source, paths: Sequence[Path], opening: Opening) -> ParsedColumns:
    with naming(source.file.path), reading(source.file.path):
        parts = [*source.splits(whole_columns(source.schema, source.schema.names))]
        surveys = [Survey() for _ in parts]
        wrapped = ParsedColumns(source.file, source.schema, opening, surveys, source, parts, paths)
        for number, survey in enumerate(surveys):
            for rows in wrapped.parse(number):
                survey.add(rows, opening)
        wrapped.schema = schema_of(surveys, opening)
    return wrapped
