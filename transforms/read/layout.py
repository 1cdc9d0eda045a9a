"""A layout, which says what each column of a file is for, and the roles that columns can have."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from ..core.batch import ANY_TABLE, is_covered
from ..core.fields import SECTIONS, SIDES, Field, Side
from ..settings.fields import KnownType
from ..settings.models import ONE_SIDED_COLUMNS
from .arrow_types import is_mixed
from .names import Names
from .scalars import as_text
from .tree import Cell, Map, Node, Path, walk

FOLDER_DATE = "folder date"  # the role of the hive key `date`
LABEL_FOLDER = "label folder"  # the same key, which dates only the labels that have no id
PANDAS_INDEX = "__index_level_"
DATE_ROLES = ("processed_at", FOLDER_DATE)
KEY_ROLES = ("document_id", *DATE_ROLES)
DOCUMENT_ROLES = {side: ("document_id", "processed_at", *ONE_SIDED_COLUMNS[side]) for side in SIDES}
VALUE_ROLES = ("field", "value", "line_item", "table", "confidence", "start", "end")
NESTING_ROLES = (*SECTIONS, "value", "confidence", "labeled_fields")
ENTITY_ROLES = ("type", "start", "end", "confidence")


KnownTypes = Mapping[str, KnownType | None]  # by the dotted paths of fields


def key_column(key: str) -> str:
    """Return the column name for a hive key, which cannot clash with a column of the file."""
    return f"{key}="


class Shape(NamedTuple):
    """The plain schema of a file, and the keys of the hive folders above it."""

    schema: pa.Schema
    keys: tuple[str, ...]
    path: str  # of the first file of this shape, for messages
    vendor_fields: KnownTypes | None = None  # as a source gives them


@dataclass(frozen=True)
class Layout:
    side: Side
    names: Names
    columns: dict[str, str]  # the column that plays each role, or holds each `slice_column`
    nodes: tuple[Node, ...]  # of the columns that hold a document row's header and tables
    unused: dict[Path, Field]  # each with the name that it would have as a field
    labeled: frozenset[str]  # as `TreeBuilder` takes it
    types: KnownTypes  # what either side's stored types or vendor say of a field
    is_vendor: bool
    tables: tuple[str, ...] = ()  # the first step in the name of each table that a label covers

    @property
    def value_rows(self) -> bool:
        return "field" in self.columns

    @property
    def dated(self) -> bool:
        return any(role in self.columns for role in DATE_ROLES)

    @property
    def holds_fields(self) -> bool:
        return bool(self.sections or self.nodes)

    @functools.cached_property
    def cells(self) -> list[Cell]:
        return [node for node in walk(self.nodes) if isinstance(node, Cell)]

    @functools.cached_property
    def open_sections(self) -> set[str]:
        """The sections in which the names of fields are data, so that no schema lists them."""
        found = {node.field.section for node in walk(self.nodes) if isinstance(node, Map)}
        if self.value_rows:
            return {name for bit, name in enumerate(SECTIONS) if self.sections >> bit & 1}
        return found | self.columns.keys() & {"entities"}

    @functools.cached_property
    def sections(self) -> int:
        """Bit i is set if the file has a column for SECTIONS[i], and ANY_TABLE may be."""
        if self.value_rows:
            values = "value" in self.columns
            found = [values, values and "line_item" in self.columns, "start" in self.columns]
            any_table = "table" in self.columns
        else:
            nodes = [node for node in walk(self.nodes) if isinstance(node, Cell | Map)]
            held = {*self.columns, *((node.field.tables or ["header"])[0] for node in nodes)}
            found = [section in held for section in SECTIONS]
            maps = (node for node in nodes if isinstance(node, Map) and not node.field.tables)
            any_table = not all(node.holds_cells for node in maps)
        return sum(has << bit for bit, has in enumerate(found)) | any_table * ANY_TABLE

    def unmixed(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        """Write as text those ids, times and so on whose type differs from row to row."""
        plain = {name for role, name in self.columns.items() if role not in NESTING_ROLES}
        for position, column in enumerate(rows.schema):
            if column.name in plain and is_mixed(column.type):
                rows = rows.set_column(position, column.name, as_text(rows[position], "")[0])
        return rows

    def covers(self, field: Field) -> bool:
        return is_covered(field, self.sections, self.tables)


def wrong_section(section: str, column: str, kind: pa.DataType) -> str:
    wanted = {
        "header": "a struct or a map from field to value",
        "line_items": "a list of structs or maps",
        "entities": "a list of {type, start, end} structs",
    }[section]
    return f"column `{column}` holds {kind}. Write it as {wanted}; JSON text must be parsed first."
