"""Finding the columns that hold sections or value rows, and the members of their cells."""

from collections.abc import Collection, Iterator

import pyarrow as pa

from docscore.transforms.core.fields import SECTIONS
from docscore.transforms.read.arrow_types import element_type, is_map, is_text, item_type
from docscore.transforms.read.layout import DOCUMENT_ROLES, ENTITY_ROLES, VALUE_ROLES
from docscore.transforms.read.names import fold

from .columns import Roles, SampledColumn
from .words import SURE, best_named, fit

_ROWS_PER_DOCUMENT = 1.5  # from here on, rows may be values and not documents


def find_layout(roles: Roles, shared: Collection[str]) -> None:
    """Give roles to the sections and their cells' members, or to the columns of value rows.

    An object or a table whose folded name is among `shared` is on both sides, and needs no role.
    """
    for section in ("entities", "line_items", "header"):
        fitting = [column for column in roles.spare() if _section_of(column) == section]
        alone = [c for c in fitting if section == "entities" or fold(c.name) not in shared]
        named = alone if section == "line_items" else fitting
        unnamed = [column for column in alone if not fit(column.name, "bookkeeping")]
        if (
            not roles.by_name(section, named.__contains__)
            and unnamed
            and _stands_out(section, unnamed, roles)
        ):
            roles.guess(section, unnamed[0].name, "it has the shape of one")
    if not roles.names.keys() & {*SECTIONS} and not roles.spare(lambda c: bool(_section_of(c))):
        _find_value_rows(roles)
    cells: list[tuple[pa.StructType, tuple[str, ...]]] = [
        (struct, ("value", "confidence"))
        for column in roles.columns.values()
        if column.name != roles.names.get("entities")
        for struct in _cell_structs(
            column.values.type, roles.flat or column.name == roles.names.get("value")
        )
    ]
    if "entities" in roles.names:
        entity = item_type(roles["entities"].values.type)
        cells += [(entity, ENTITY_ROLES)] if isinstance(entity, pa.StructType) else []
    for struct, member_roles in cells:
        for role in member_roles:
            name = best_named(role, struct.names)
            if name and role not in roles.names and role not in map(fold, struct.names):
                roles.give(role, name, "a member of the structs")


def _stands_out(section: str, candidates: list[SampledColumn], roles: Roles) -> bool:
    """Tell whether the first candidate is the section, and not one object or table among others."""
    if section == "entities":
        return True
    kind = candidates[0].values.type
    is_large = item_type(kind) is not None or kind.num_fields > len(roles.spare(_may_be_field))
    return len(candidates) == 1 and (section == "line_items" or is_large)


def _find_value_rows(roles: Roles) -> None:
    ids = roles["document_id"]
    repeated = len(ids.values) >= _ROWS_PER_DOCUMENT * len(ids.distinct)

    def varies(column: SampledColumn) -> bool:
        found = roles.by_document(column).values()
        return sum(len(texts) > 1 for texts in found) > len(found) / 10

    varying = roles.spare(lambda c: not c.nested and not c.in_path and repeated and varies(c))
    texts = [c for c in varying if is_text(c.values.type) and c.micros is None]
    texts = [c for c in texts if not fit(c.name, "model_version")]
    named = [
        column.name
        for column in roles.spare()
        if column in texts or any(fit(column.name, role) == SURE for role in VALUE_ROLES)
    ]
    field = best_named("field", named)
    spans = best_named("start", roles.columns) and best_named("end", roles.columns)
    if not field and spans:
        field = best_named("type", [column.name for column in roles.spare()])
    value = best_named("value", [name for name in named if name != field])
    if field and (value or spans):
        roles.give("field", field)
        if value:
            roles.give("value", value)
    else:  # look for a few names that recur in every document, beside many values
        texts.sort(key=lambda column: len(column.distinct))
        names = [c for c in texts if not c.numeric and len(c.distinct) < len(c.values) / 4]
        per_document = len(ids.values) / len(ids.distinct)
        is_flat = any(map(roles.has_confidence, roles.columns.values()))
        if not names or names[0] is texts[-1] or per_document < 2.5 or is_flat:
            return
        roles.guess("field", field or names[0].name, "it repeats a few names in every document")
        roles.guess("value", value or texts[-1].name, "it is the most varied text")

    if spans:
        roles.by_name("start", lambda column: column.numeric)
        roles.by_name("end", lambda column: column.numeric)
    if roles.side == "predictions" and not roles.by_name("confidence", lambda c: c.numeric):
        floats = roles.spare(_has_fractions)
        if len(floats) == 1:
            roles.guess("confidence", floats[0].name, "it is the only column of fractions")
    roles.by_name("table", lambda column: column in varying, SURE)
    if not roles.by_name("line_item", lambda column: column in varying):
        gappy = roles.spare(lambda c: c in varying and c.numeric and c.values.null_count > 0)
        if len(gappy) == 1 and not _has_fractions(gappy[0]):
            roles.guess("line_item", gappy[0].name, "it numbers some rows and is null in others")


def _has_fractions(column: SampledColumn) -> bool:
    return column.numeric and any("." in text for text in column.distinct)


def is_cell(kind: pa.DataType) -> bool:
    """Tell whether this is a scalar, a struct of value and confidence, or a list of either."""
    if _lists_fields(kind):
        return False
    kind = element_type(kind)
    if not isinstance(kind, pa.StructType):
        return not pa.types.is_nested(kind)
    scalars = [member.name for member in kind if not pa.types.is_nested(member.type)]
    if len(kind.names) > 6 or not best_named("value", scalars, SURE) or is_map(pa.list_(kind)):
        return False
    return len(kind.names) == 1 or best_named("confidence", scalars, SURE) is not None


def _section_of(column: SampledColumn) -> str | None:
    kind = column.values.type
    item = item_type(kind)
    if isinstance(item, pa.StructType) and all(
        best_named(role, item.names) for role in ENTITY_ROLES[:3]
    ):
        return "entities"
    if is_cell(kind):
        return None
    lists_fields = _lists_fields(kind) and fit(column.name, "line_items") != SURE
    return "header" if item is None or is_map(kind) or lists_fields else "line_items"


def _may_be_field(column: SampledColumn) -> bool:
    roles = (*DOCUMENT_ROLES["ground_truth"], *DOCUMENT_ROLES["predictions"], "slice")
    return not column.nested and not any(fit(column.name, role) == SURE for role in roles)


def members(kind: pa.DataType) -> list[pa.Field]:
    """Return the members of a section's structs. A map has only one, which is its value."""
    group = kind if is_map(kind) else element_type(kind)
    if is_map(group):
        return [group.value_type[1]] if pa.types.is_list(group) else []
    return list(group) if isinstance(group, pa.StructType) else []


def _cell_structs(kind: pa.DataType, may_be_cell: bool = True) -> Iterator[pa.StructType]:
    """Yield the structs of value and confidence within a type, at any depth."""
    struct = element_type(kind)
    if not isinstance(struct, pa.StructType):
        return
    if is_cell(kind):
        yield from [struct] if may_be_cell else []
    else:
        for member in struct:
            yield from _cell_structs(member.type)


def _lists_fields(kind: pa.DataType) -> bool:
    """Recognise a list of `{name, value, confidence}`, which resembles cells and line items."""
    item = item_type(kind)
    if not isinstance(item, pa.StructType) or is_map(kind) or best_named("start", item.names):
        return False
    others = [name for name in item.names if fit(name, "confidence") != SURE]
    return len(others) == 2 and all(best_named(role, others) for role in ("field", "value"))
