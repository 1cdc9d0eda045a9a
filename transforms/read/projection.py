"""Which of a file's leaf columns a layout needs."""

from collections.abc import Collection, Iterator
from typing import Literal

import pyarrow as pa

from ..core.fields import SECTIONS
from .arrow_types import item_type, plain_schema
from .layout import ENTITY_ROLES, KEY_ROLES, Layout
from .sources.source import Projection

Path = tuple[str, ...]  # the names of a column and of the struct members below it
Use = Literal["value", "detail", "none"]  # a detail, such as a confidence, adds no cell

_DOCUMENT_BYTES, _VALUE_ROW_BYTES = 100, 8


def project(schema: pa.Schema, layout: Layout) -> Projection:
    """Return the leaves that a layout needs. `schema` is the file's plain schema."""
    columns, uses = layout.columns, _uses(layout)
    leaves = [leaf for column in schema for leaf in _leaves((column.name,), column.type, layout)]
    needed, values = [], []
    for index, (path, inner) in enumerate(leaves):
        outer = uses.get(path[:1]) or uses.get(path[:2], "none")
        if "none" not in (outer, inner):
            needed.append(index)
        if outer == inner == "value":
            values.append(index)
    position = {path[0]: index for index, (path, _) in enumerate(leaves)}
    keys = {role: position[columns[role]] for role in KEY_ROLES if columns.get(role) in position}
    row_bytes = _VALUE_ROW_BYTES if layout.value_rows else _DOCUMENT_BYTES
    time = keys.get("processed_at")
    return Projection(tuple(needed), tuple(keys.values()), tuple(values), time, row_bytes)


def whole_columns(schema: pa.Schema, names: Collection[str]) -> Projection:
    """Return the projection that reads the named columns of a source's schema as they are."""
    owners = [c.name for c in plain_schema(schema) for _ in range(_count_leaves(c.type))]
    return Projection(tuple(leaf for leaf, name in enumerate(owners) if name in names))


def _count_leaves(kind: pa.DataType) -> int:
    return sum(_count_leaves(kind.field(n).type) for n in range(kind.num_fields)) or 1


def _uses(layout: Layout) -> dict[Path, Use]:
    """Return the use of each column, or member of a section's struct, that the layout reads."""
    columns = layout.columns
    holds_values = (*SECTIONS, "value" if "value" in columns else "start")
    uses: dict[Path, Use] = {
        (name,): "value" if role in holds_values else "detail"
        for role, name in columns.items()
        if role not in layout.members
    }
    for section, members in layout.members.items():
        parent = (columns[section],) if section in columns else ()
        for member in members:
            uses[*parent, member.name] = "value"
            if member.confidence:
                uses[*parent, member.confidence] = "detail"
    return uses


def _leaves(path: Path, kind: pa.DataType, layout: Layout) -> Iterator[tuple[Path, Use]]:
    """Yield the path of each leaf, and its use within a cell or an entity."""
    while (item := item_type(kind)) is not None:
        kind = item
    if not isinstance(kind, pa.StructType):
        yield path, "value"
        return
    uses = _member_uses(path, kind.names, layout)
    for member in kind:
        for leaf, use in _leaves((*path, member.name), member.type, layout):
            yield leaf, uses.get(member.name, "none") if uses and use == "value" else use


def _member_uses(path: Path, names: list[str], layout: Layout) -> dict[str | None, Use]:
    """Return the uses of the members of a map's entry, a cell or an entity, or else nothing."""
    section = next((one for one in SECTIONS if (layout.columns.get(one),) == path), None)
    if section and section in layout.members:
        return {}
    if section and section != "entities":
        return dict(zip(names, ("detail", "value"), strict=False))
    roles = ENTITY_ROLES if section else ("value", "confidence")
    wanted = roles if layout.side == "predictions" else roles[:-1]
    first, *details = (layout.names.column(role, names) for role in wanted)
    return {**dict.fromkeys(details, "detail"), first: "value"} if first else {}
