"""What each column of a file is for, worked out from its schema alone."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from ..core.batch import slice_column
from ..core.fields import SECTIONS, SIDES, Field, Section, Side
from ..core.text import listed
from ..settings.models import ONE_SIDED_COLUMNS, Settings
from .arrow_types import ShapeError, is_map, item_type, naming
from .names import CONFIDENCE_SUFFIX, Names, canonical_names, find, fold

FOLDER_DATE = "folder date"  # the role of the hive key `date`
DATE_ROLES = ("processed_at", FOLDER_DATE)
KEY_ROLES = ("document_id", *DATE_ROLES)
DOCUMENT_ROLES = {side: ("document_id", "processed_at", *ONE_SIDED_COLUMNS[side]) for side in SIDES}
VALUE_ROLES = ("field", "value", "line_item", "confidence", "start", "end")
ENTITY_ROLES = ("type", "start", "end", "confidence")
_NAMING_MEMBERS = {"name", "field", "field_name", "key", "label", "type"}


def key_column(key: str) -> str:
    """Return the column name for a hive key, which cannot clash with a column of the file."""
    return f"{key}="


class Shape(NamedTuple):
    """The plain schema of a file, and the keys of the hive folders above it."""

    schema: pa.Schema
    keys: tuple[str, ...]
    path: str  # of the first file of this shape, for messages


class Member(NamedTuple):
    """A field that is stored in a column of its own, or in one member of a struct."""

    field: Field
    name: str
    confidence: str | None


@dataclass(frozen=True)
class Layout:
    side: Side
    names: Names
    columns: dict[str, str]  # the column that plays each role, or holds each `slice_column`
    members: dict[Section, tuple[Member, ...]]  # for a flat header and for structs
    unused: tuple[str, ...]

    @property
    def value_rows(self) -> bool:
        return "field" in self.columns

    @property
    def dated(self) -> bool:
        return any(role in self.columns for role in DATE_ROLES)

    @functools.cached_property
    def sections(self) -> int:
        """Bit i is set if the file has a column for SECTIONS[i]."""
        if self.value_rows:
            values = "value" in self.columns
            found = [values, values and "line_item" in self.columns, "start" in self.columns]
        else:
            found = [section in self.columns or section in self.members for section in SECTIONS]
        return sum(has << bit for bit, has in enumerate(found))


def lay_out_all(
    shapes: Mapping[Side, Sequence[Shape]], settings: Settings
) -> dict[Side, list[Layout]]:
    """Work out the layout of each shape. The names on one side affect how the other is read."""
    canonical, header_fields = _collect_fields(shapes, settings)
    layouts: dict[Side, list[Layout]] = {side: [] for side in SIDES}
    for side in SIDES:
        names = Names.of(settings.side(side), canonical)
        for shape in shapes[side]:
            with naming(shape.path):
                layouts[side].append(_lay_out(shape, side, settings, names, header_fields))
    return layouts


def _collect_fields(
    shapes: Mapping[Side, Sequence[Shape]], settings: Settings
) -> tuple[dict[str, str], set[str]]:
    """Return the canonical field names of both sides, and the folded names of header fields."""
    groups: list[list[str]] = [[field.name for field in settings.named_fields]]
    header = {*settings.header}
    for side in SIDES:
        names = Names.of(settings.side(side), {})
        header |= {*names.renamed.values()} - {*settings.line_items, *settings.entities}
        for shape in shapes[side]:
            for section, found in _field_names(shape.schema, side, names):
                groups.append([names.field(name) for name in found])
                header.update(groups[-1] if section == "header" else ())
    return canonical_names(groups), {*map(fold, header)}


def _field_names(schema: pa.Schema, side: Side, names: Names) -> Iterator[tuple[str, list[str]]]:
    """Yield each section's names that are surely fields. `_lay_out` reports any clash."""
    try:
        columns = {section: names.column(section, schema.names) for section in SECTIONS[:2]}
        for section, column in columns.items():
            if column and (struct := _group_struct(section, schema.field(column).type)):
                yield section, struct.names
        if not columns["header"] and side == "predictions":
            known = {fold(names.field(name)) for name in schema.names} | {*map(fold, schema.names)}
            flat = [
                column.name
                for column in schema
                if fold(column.name) + CONFIDENCE_SUFFIX in known
                or fold(names.field(column.name)) + CONFIDENCE_SUFFIX in known
                or _is_cell_struct(column.type, names)
            ]
            yield "header", flat
    except ShapeError:
        return


def _group_struct(section: str, kind: pa.DataType) -> pa.StructType | None:
    group = kind if section == "header" else item_type(kind)
    return group if isinstance(group, pa.StructType) and item_type(group) is None else None


def _is_cell_struct(kind: pa.DataType, names: Names) -> bool:
    """Tell whether a column holds `{value, confidence}` structs, or lists of them."""
    cell = item_type(kind) or kind
    if not isinstance(cell, pa.StructType):
        return False
    if cell is not kind and _NAMING_MEMBERS.intersection(map(fold, cell.names)):
        return False  # such a list holds many fields, and is not one repeated field
    return all(names.column(role, cell.names) for role in ("value", "confidence"))


def _lay_out(
    shape: Shape, side: Side, settings: Settings, names: Names, header_fields: set[str]
) -> Layout:
    schema = shape.schema
    columns = _find_columns(shape, side, settings, names)
    _check_scalars(schema, columns)
    members: dict[Section, tuple[Member, ...]] = {}
    slices = {columns.get(slice_column(name)) for name in settings.slice_columns}
    roles = {name for role, name in columns.items() if not role.startswith(slice_column(""))}
    spare = [name for name in schema.names if name not in roles]
    if "field" not in columns and "header" not in columns:
        flat = [name for name in spare if fold(names.field(name)) in header_fields]
        found, spare = _members("header", flat, spare, names, settings)
        if found:
            members["header"] = found
    unused = [name for name in spare if name not in slices]
    for section in SECTIONS:
        if section not in columns:
            continue
        kind = schema.field(columns[section]).type
        _check_section(section, columns[section], kind)
        if section != "entities" and (struct := _group_struct(section, kind)) is not None:
            members[section], spare = _members(section, struct.names, struct.names, names, settings)
            unused += [f"{columns[section]}.{name}" for name in spare]
    for section, found in members.items():
        members[section] = tuple(
            member if side == "predictions" else member._replace(confidence=None)
            for member in found
            if not settings.rule(member.field).ignore
        )
    if side == "ground_truth":
        columns.pop("confidence", None)
    return Layout(side, names, columns, members, tuple(unused))


def _find_columns(shape: Shape, side: Side, settings: Settings, names: Names) -> dict[str, str]:
    def locate(roles: Sequence[str]) -> dict[str, str]:
        found = {}
        for role in roles:
            if column := names.column(role, shape.schema.names):
                found[role] = column
            elif role not in SECTIONS and (key := names.column(role, shape.keys)):
                found[role] = key_column(key)
        return found

    columns = locate(DOCUMENT_ROLES[side])
    if "document_id" not in columns:
        raise ShapeError(
            f"there is no `{names.columns.get('document_id', 'document_id')}` column, only "
            f"{listed(shape.schema.names)}. Name the id column in the settings: "
            f'[{side}] columns = {{ document_id = "..." }}.'
        )
    if side == "predictions" and (key := find("date", shape.keys)):
        columns[FOLDER_DATE] = key_column(key)
    columns |= {slice_column(name): found for name, found in locate(settings.slice_columns).items()}
    if sections := locate(SECTIONS):
        return columns | sections
    values = locate(VALUE_ROLES)
    if "field" not in values or not values.keys() & {"value", "start", "end"}:
        return columns
    if ("start" in values) != ("end" in values):
        raise ShapeError(
            "entities need both a `start` and an `end` column. Name the missing one in the "
            f'settings: [{side}] columns = {{ start = "...", end = "..." }}.'
        )
    return columns | values


def _members(
    section: Section, candidates: list[str], siblings: list[str], names: Names, settings: Settings
) -> tuple[tuple[Member, ...], list[str]]:
    """Return the fields among `candidates`, and the siblings that are no field or confidence."""
    by_name = {fold(names.field(name)): name for name in siblings} | {fold(n): n for n in siblings}
    members: dict[str, Member] = {}
    # A renamed column comes first: it displaces one that already bears its new name.
    for name in sorted(candidates, key=lambda name: fold(name) not in names.renamed):
        field = Field(section, names.field(name))
        if is_confidence(field, settings):
            continue
        if other := members.get(field.name):
            if fold(other.name) in names.renamed and fold(name) not in names.renamed:
                continue
            raise ShapeError(
                f"columns `{other.name}` and `{name}` are both the field `{field.name}`. "
                "Rename or drop one."
            )
        sibling = name + CONFIDENCE_SUFFIX if name + CONFIDENCE_SUFFIX in siblings else None
        for stem in (name, field.name):
            sibling = sibling or by_name.get(fold(stem) + CONFIDENCE_SUFFIX)
        members[field.name] = Member(field, name, sibling)
    used = {name for member in members.values() for name in (member.name, member.confidence)}
    return tuple(members.values()), [name for name in siblings if name not in used]


def is_confidence(field: Field, settings: Settings) -> bool:
    """Tell whether a name is an `x_confidence` that the settings do not name as a field."""
    named = getattr(settings, field.section)
    return fold(field.name).endswith(CONFIDENCE_SUFFIX) and field.name not in named


def _check_scalars(schema: pa.Schema, columns: dict[str, str]) -> None:
    may_nest = (*SECTIONS, "value", "confidence", "labeled_fields")
    for role, name in columns.items():
        kind = schema.field(name).type if name in schema.names else pa.string()
        if pa.types.is_nested(kind) and role not in may_nest:
            raise ShapeError(f"column `{name}` holds {kind}. Write one plain value in each row.")


def _check_section(section: Section, column: str, kind: pa.DataType) -> None:
    group = kind if section == "header" else item_type(kind)
    if group is not None and (is_map(group) or _group_struct(section, kind) is not None):
        return
    # A column, or a list, that is empty in every row may have any plain type.
    if pa.types.is_nested(kind if group is None else group):
        raise ShapeError(wrong_section(section, column, kind))


def wrong_section(section: Section, column: str, kind: pa.DataType) -> str:
    wanted = {
        "header": "a struct or a map from field to value",
        "line_items": "a list of structs or maps",
        "entities": "a list of {type, start, end} structs",
    }[section]
    return f"column `{column}` holds {kind}. Write it as {wanted}; JSON text must be parsed first."
