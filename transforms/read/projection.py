"""Which of a file's leaf columns a layout needs."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import pyarrow as pa

from ..core.fields import SECTIONS, Field
from .arrow_types import element_type, is_object, item_type, leaf_paths, plain_schema
from .layout import ENTITY_ROLES, KEY_ROLES, Layout
from .sources.source import Projection
from .tree import Cell, Map, Node, Table

Use = Literal["value", "detail", "none"]  # a detail, such as a confidence, adds no cell

Uses = dict[str | None, Node | Use]  # by the name of a column or member

_DOCUMENT_BYTES, _VALUE_ROW_BYTES = 100, 8


def project(schema: pa.Schema, layout: Layout) -> Projection:
    """Return the leaves that a layout needs. `schema` is the file's plain schema."""
    columns = layout.columns
    by_role: Uses = dict.fromkeys(columns.values(), "detail")
    for section in SECTIONS:
        if section in columns:
            kind = schema.field(columns[section]).type
            # A plain column is read so that its values can be refused.
            by_role[columns[section]] = "none" if element_type(kind).num_fields else "value"
    if layout.value_rows:
        name = columns.get("value") or columns["start"]
        by_role[name] = Cell(name, Field("header", ""))
    uses = list(_member_uses(schema, by_role | _by_name(layout.nodes), layout))
    paths = list(leaf_paths(schema))
    if "entities" in columns and is_object(
        entity := item_type(schema.field(columns["entities"]).type)
    ):
        first = next(n for n, path in enumerate(paths) if path[0] == columns["entities"])
        inner = list(_member_uses(entity, _by_role(ENTITY_ROLES, entity, layout), layout))
        uses[first : first + len(inner)] = inner
    needed = tuple(index for index, use in enumerate(uses) if use != "none")
    values = tuple(index for index, use in enumerate(uses) if use == "value")
    position = {path[0]: index for index, path in enumerate(paths)}
    keys = {role: position[columns[role]] for role in KEY_ROLES if columns.get(role) in position}
    row_bytes = _VALUE_ROW_BYTES if layout.value_rows else _DOCUMENT_BYTES
    return Projection(needed, tuple(keys.values()), values, keys.get("processed_at"), row_bytes)


def whole_columns(schema: pa.Schema, names: Collection[str]) -> Projection:
    """Return the projection that reads the named columns of a source's schema as they are."""
    paths = leaf_paths(plain_schema(schema))
    return Projection(tuple(leaf for leaf, path in enumerate(paths) if path[0] in names))


def _by_name(nodes: Sequence[Node]) -> Uses:
    uses: Uses = dict.fromkeys((node.confidence for node in nodes), "detail")
    return uses | {node.name: node for node in nodes}


def _by_role(roles: tuple[str, ...], struct: pa.StructType, layout: Layout) -> Uses:
    """Return the uses of a cell's or an entity's members, of which the last is the confidence."""
    first, *details = (layout.names.column(role, struct.names) for role in roles[:-1])
    details += [layout.names.confidence(struct.names)] if layout.side == "predictions" else []
    if first is None:  # all is read, for the message that says what is wrong
        return dict.fromkeys(struct.names, "value")
    return {**dict.fromkeys(details, "detail"), first: Cell(first, Field("header", ""))}


def _member_uses(members: pa.Schema | pa.StructType, uses: Uses, layout: Layout) -> Iterator[Use]:
    for member in members:
        yield from _leaf_uses(member.type, uses.get(member.name, "none"), layout)


def _leaf_uses(kind: pa.DataType, node: Node | Use, layout: Layout) -> Iterator[Use]:
    """Yield the use of each leaf of a type, given its node or the one use of them all."""
    item = item_type(kind)
    uses: Uses
    if isinstance(node, str):
        yield from (node for _ in leaf_paths([pa.field("", kind)]))
    elif isinstance(node, Table):
        yield from _leaf_uses(item, node.row, layout)
    elif isinstance(node, Map):
        value: Node | Use = Cell("", node.field) if node.holds_cells else "value"
        uses = {node.key: "detail", node.own_confidence: "detail", node.value: value}
        yield from _member_uses(item, uses, layout) if node.key else _leaf_uses(item, value, layout)
    elif not isinstance(node, Cell):
        yield from _member_uses(
            kind, _by_name(node.members) | {node.own_confidence: "detail"}, layout
        )
    elif item is not None:
        yield from _leaf_uses(item, node, layout)
    elif is_object(kind) and kind.num_fields:
        yield from _member_uses(kind, _by_role(("value", "confidence"), kind, layout), layout)
    else:
        yield from _leaf_uses(kind, "value", layout)
