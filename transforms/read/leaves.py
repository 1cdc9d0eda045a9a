"""Which of a file's leaf columns a layout needs."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import pyarrow as pa

from ..core.fields import SECTIONS
from .arrow_types import item_type
from .layout import ENTITY_ROLES, KEY_ROLES, Layout

Path = tuple[str, ...]  # the names of a column and of the struct members below it
Use = Literal["value", "detail", "none"]  # a detail, such as a confidence, adds no cell


class Leaves(NamedTuple):
    """Indices of a file's leaf columns."""

    needed: tuple[int, ...]
    keys: tuple[int, ...]  # enough to select rows
    values: tuple[int, ...]  # those that become cells
    time: int | None  # `processed_at`


def choose_leaves(schema: pa.Schema, layout: Layout) -> Leaves:
    """`schema` is the file's plain schema, whose leaves are in the order of the file's."""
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
    return Leaves((*needed,), (*keys.values(),), (*values,), keys.get("processed_at"))


def _uses(layout: Layout) -> dict[Path, Use]:
    """What the layout does with each column, or member of a section's struct, that it reads."""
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
    """Each leaf, and its use within a cell or an entity."""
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
    """The members of a map's entry, a cell or an entity. Nothing for any other struct."""
    section = next((one for one in SECTIONS if (layout.columns.get(one),) == path), None)
    if section and section in layout.members:
        return {}
    if section and section != "entities":
        return dict(zip(names, ("detail", "value"), strict=False))
    roles = ENTITY_ROLES if section else ("value", "confidence")
    wanted = roles if layout.side == "predictions" else roles[:-1]
    first, *details = (layout.names.column(role, names) for role in wanted)
    return {**dict.fromkeys(details, "detail"), first: "value"} if first else {}
