"""A document's tree, worked out from the types of its columns: cells, objects, tables and maps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from ..core.fields import ALL, DEEPEST_TABLE, HEADER, WITHIN_ROW, Field, Side
from ..settings.fields import KnownType
from ..settings.models import Settings
from .arrow_types import (
    ShapeError,
    element_type,
    is_map,
    is_object,
    is_scalar,
    item_type,
    scalar_types,
)
from .names import CONFIDENCE_SUFFIX, Names, fold

Path = tuple[str, ...]  # the names of a column and of the struct members below it

ANY_NAME = "*"  # among the labels' paths, it stands for names that are data
NAMING_MEMBERS = ("key", "type", "field", "field_name", "name", "label")

# The members of a cell that say where its value came from, without their underscores.
_SHAPES = frozenset(
    {"box", "boxes", "bbox", "boundingbox", "boundingboxes", "boundingregions", "boundingpoly"}
    | {"polygon", "geometry", "coordinates", "span", "spans", "offsets"}
)
_PROVENANCE = _SHAPES | (
    {"x0", "y0", "x1", "y1", "page", "pagenumber", "pageindex", "pageanchor"}
    | {"sourcetext", "rawtext", "mentiontext", "textanchor"}
)


class Cell(NamedTuple):
    """A scalar, a `{value, confidence}` struct, or a list of either."""

    name: str  # of its column or member
    field: Field
    confidence: str | None = None  # the sibling that holds it


class Object(NamedTuple):
    name: str
    field: Field  # the section of its members, and the start of their names
    confidence: str | None
    members: tuple["Node", ...]
    own_confidence: str | None  # a member that holds the confidence of the others


class Map(NamedTuple):
    """A list whose entries name their fields. Without a `key`, their positions do."""

    name: str
    field: Field
    confidence: str | None
    key: str | None
    value: str | None
    own_confidence: str | None
    holds_cells: bool  # otherwise each key has a tree of its own


class Table(NamedTuple):
    name: str
    field: Field  # what it would be called as a value
    confidence: str | None
    row: Object | Map


Node = Cell | Object | Map | Table


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if isinstance(node, Object | Table):
            yield from walk(node.members if isinstance(node, Object) else [node.row])


def dotted(field: Field) -> str:
    """Return a field's folded path from the top of the document, whatever holds it."""
    return fold(field.name if field.kind == HEADER else field.path.removesuffix("."))


def is_confidence(field: Field, settings: Settings) -> bool:
    """Tell whether a name is an `x_confidence` that the settings do not name as a field."""
    return fold(field.name).endswith(CONFIDENCE_SUFFIX) and not settings.names(field)


class TreeBuilder:
    """Builds the nodes of one side. What it passes over for no good reason goes in `unused`.

    `labeled` holds the dotted paths that the labels have. They decide which of the many members
    that a model may add to a cell are fields, so that both sides get the same tree.
    """

    def __init__(
        self, side: Side, names: Names, settings: Settings, labeled: Collection[str]
    ) -> None:
        self.side, self.names, self.settings, self.labeled = side, names, settings, labeled
        self.unused: dict[Path, Field] = {}
        self.types: dict[str, KnownType] = {}  # by dotted path

    def child(self, parent: Field, name: str) -> Field:
        return Field(parent.section, self.names.field(name, within=parent.name))

    def members(
        self,
        parent: Field,
        path: Path,
        chosen: Sequence[pa.Field],
        siblings: Sequence[pa.Field],
        known: Mapping[str, Field],
    ) -> tuple[Node, ...]:
        """Return the nodes of the chosen members. `known` has fields not named after theirs."""
        fields = {one.name: self.child(parent, one.name) for one in siblings} | dict(known)
        by_name = {fold(field.name): name for name, field in fields.items()}
        by_name |= {fold(name): name for name in fields}
        types = {one.name: one.type for one in siblings}
        owners: dict[Field, str] = {}
        nodes, used = [], set()
        # A renamed column comes first: it displaces one that already bears its new name.
        for name in sorted(
            (one.name for one in chosen), key=lambda n: not self.names.is_renamed(n)
        ):
            if is_confidence(field := fields[name], self.settings):
                continue
            if other := owners.get(field):
                if self.names.is_renamed(other) and not self.names.is_renamed(name):
                    continue
                raise ShapeError(
                    f"columns `{other}` and `{name}` are both the field `{field.name}`. "
                    "Rename or drop one."
                )
            owners[field] = name
            sibling = name + CONFIDENCE_SUFFIX if name + CONFIDENCE_SUFFIX in fields else None
            for stem in (name, field.name):
                sibling = sibling or by_name.get(fold(stem) + CONFIDENCE_SUFFIX)
            node = self.node((*path, name), types[name], field)
            if sibling and not isinstance(node, Cell | None) and not is_scalar(types[sibling]):
                sibling = None  # only one number can stand for a whole object or table
            used |= {name, sibling}
            if node:
                nodes.append(
                    node._replace(confidence=sibling if self.side == "predictions" else None)
                )
        for name in fields:
            if name not in used:
                self.unused[*path, name] = fields[name]
        return tuple(nodes)

    def node(self, path: Path, kind: pa.DataType, field: Field) -> Node | None:
        """Return the node of a column or member, or None if nothing in it is read."""
        if self.settings.given(field).ignore:
            return None
        item = item_type(kind)
        if self.holds_cells(kind, field):
            if self._holds_booleans(kind):
                self.types[dotted(field)] = "boolean"
            return Cell(path[-1], field)
        if item is None:
            return self.object(path, kind, field)
        return self.map(path, kind, field) or self.table(path, item, field, _section_within(field))

    def is_ignored(self, field: Field) -> bool:
        as_table = Field(_section_within(field), "")
        return self.settings.given(field).ignore or self.settings.given(as_table).ignore

    def holds_cells(self, kind: pa.DataType, field: Field | None) -> bool:
        """Tell whether a type is that of a cell. Without a field, it must be so for any field."""
        item = item_type(kind)
        if not is_object(struct := element_type(kind)):
            return item is None or item_type(item) is None
        value = self.names.column("value", struct.names)
        if value is None or is_map(kind) or self.extras(struct, field):
            return False
        if item is not None and (self._key(struct) or self._labeled_as_table(field)):
            return False
        return self.holds_cells(struct.field(value).type, field)

    def object(self, path: Path, struct: pa.StructType, field: Field) -> Object | None:
        value = self.names.column("value", struct.names)
        inner = struct.field(value).type if value else None
        wraps = is_object(inner) and not (
            self.holds_cells(inner, field) or self.extras(struct, field)
        )
        if not (wraps or field.name or field.section not in ("header", "line_items")):
            value = None  # in the header and in line items, it is a field like any other
        own = self.names.column("confidence", struct.names)
        if own and not value and not self._rates_its_object(struct.field(own), field):
            own = None
        siblings = [one for one in struct if one.name != own]
        chosen = siblings
        if value:
            extras = self.extras(struct, field, is_row=not (field.name or wraps))
            siblings = [one for one in siblings if one.name in extras or not is_provenance(one)]
            chosen = [one for one in siblings if one.name == value or one.name in extras]
        elif own and self.side == "ground_truth":
            self.unused[*path, own] = self.child(field, own)
        whole = field if field.name or wraps else Field(field.section, "value")
        members = self.members(field, path, chosen, siblings, {value: whole} if value else {})
        own = own if self.side == "predictions" else None
        return Object(path[-1], field, None, members, own) if members else None

    def map(self, path: Path, kind: pa.DataType, field: Field) -> Map | None:
        """Return a list of keys and values as a map, or None if it is any other list."""
        if not is_object(entry := item_type(kind)):
            return None
        assert entry is not None
        if is_map(kind):
            (key, value), own = entry.names, None
        else:
            key, value = self._key(entry), self.names.column("value", entry.names)
            own = self.names.confidence(entry.names) if self.side == "predictions" else None
            if not (key and value) or {*self.extras(entry, field)} - {key}:
                return None
        if field.name and self._labeled_as_table(field):
            return None
        holds_cells = self.holds_cells(entry.field(value).type, None)
        return Map(path[-1], field, None, key, value, own, holds_cells)

    def table(self, path: Path, item: pa.DataType, field: Field, section: str) -> Table | None:
        inside = Field(section, "")
        if self.settings.given(inside).ignore:
            return None
        if len(inside.tables) > DEEPEST_TABLE:
            raise ShapeError(
                f"`{'.'.join(path)}` is a table within {DEEPEST_TABLE} others, which is too deep. "
                f"Set `ignore = true` for it, under [tables.{inside.shown.section}]."
            )
        row: Object | Map | None
        if (cell := item_type(item)) is None:
            row = self.object(path, item, inside)
        else:
            by_position = Map(
                path[-1], inside, None, None, None, None, self.holds_cells(cell, None)
            )
            row = self.map(path, item, inside) or by_position
        return row and Table(path[-1], field, None, row)

    def _holds_booleans(self, kind: pa.DataType) -> bool:
        kind = element_type(kind)
        if is_object(kind):
            return self._holds_booleans(kind.field(self.names.column("value", kind.names)).type)
        return pa.bool_() in scalar_types(kind)

    def _key(self, struct: pa.StructType) -> str | None:
        """Return the member that names an entry. A model may give that a confidence too."""
        for name in filter(
            None, (self.names.column(role, struct.names) for role in NAMING_MEMBERS)
        ):
            kind = struct.field(name).type
            value = self.names.column("value", kind.names) if is_object(kind) else None
            if is_scalar(kind.field(value).type if value else kind):
                return name
        return None

    def extras(self, struct: pa.StructType, field: Field | None, is_row: bool = False) -> list[str]:
        """Return the members of a struct with a `value` that are fields of their own."""
        own = {self.names.column(role, struct.names) for role in ("value", "confidence")}

        def is_field(name: str) -> bool:
            inner = field and self.child(field, name)
            if inner and self.settings.names(inner):
                return True
            is_position = is_provenance(struct.field(name)) and not is_row
            if is_position or fold(name).endswith(CONFIDENCE_SUFFIX):
                return False
            if inner is None or self.side == "ground_truth":
                return True
            return any(path in self.labeled for path in (dotted(inner), f"{ANY_NAME}.{fold(name)}"))

        return [name for name in struct.names if name not in own and is_field(name)]

    def _labeled_as_table(self, field: Field | None) -> bool:
        return field is not None and f"{dotted(field)}.value" in self.labeled

    def _rates_its_object(self, member: pa.Field, parent: Field) -> bool:
        """Tell whether a member `confidence` is that of the values beside it, and no field."""
        numeric = pa.types.is_floating(member.type) or pa.types.is_integer(member.type)
        return (numeric or pa.types.is_null(member.type)) and not self.settings.names(
            self.child(parent, member.name)
        )


def is_provenance(member: pa.Field) -> bool:
    name = fold(member.name).replace("_", "")
    is_number = pa.types.is_integer(member.type) or pa.types.is_floating(member.type)
    return name in _PROVENANCE and not (is_number and name in _SHAPES)  # as in `boxes = 2`


def _section_within(field: Field) -> str:
    """Return the section of the table that stands in a field's place."""
    if field.kind != HEADER:
        return field.section + WITHIN_ROW + field.name
    return table_section(field.name)


def table_section(path: str, rows_above: int = 0) -> str:
    """Return the section of a table. Its last steps name tables within rows, if there are any."""
    outermost, *inner = path.rsplit(".", rows_above)
    if outermost in ("header", "entities", ALL):  # these mean something else as a section
        outermost = f"header.{outermost}"
    return WITHIN_ROW.join([outermost, *inner])
