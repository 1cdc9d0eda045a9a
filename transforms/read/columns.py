"""Working out the layout of each file from the schemas of both sides alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

import pyarrow as pa

from ..core.batch import ANY_TABLE, slice_column
from ..core.fields import HEADER, SECTIONS, SIDES, Field, Side, first_step
from ..core.text import listed
from ..settings.fields import KnownType
from ..settings.models import Settings
from .arrow_types import (
    ShapeError,
    element_type,
    is_bytes,
    is_map,
    is_mixed,
    is_object,
    is_scalar,
    item_type,
    leaf_paths,
    naming,
)
from .layout import (
    DOCUMENT_ROLES,
    ENTITY_ROLES,
    FOLDER_DATE,
    LABEL_FOLDER,
    NESTING_ROLES,
    PANDAS_INDEX,
    VALUE_ROLES,
    KnownTypes,
    Layout,
    Shape,
    key_column,
    wrong_section,
)
from .names import CONFIDENCE_SUFFIX, Names, canonical_names, find, fold
from .tree import (
    ANY_NAME,
    NAMING_MEMBERS,
    Cell,
    Map,
    Node,
    Table,
    TreeBuilder,
    dotted,
    is_provenance,
    walk,
)

# These are no fields on either side. The last two come from `docscore shift`.
_OWN_COLUMNS = {*chain(*DOCUMENT_ROLES.values()), *SECTIONS, "shift", "source_document_id"}
_TOP = Field("header", "")
_TABLE_BY_NAME = "*[]"  # among the labels' paths: their value rows name tables


class _Seen(NamedTuple):
    """What both sides have. The names are folded."""

    header: set[str]  # the names that make a plain top-level column a header field
    columns: dict[Side, set[str]]  # the first step in the name of each top-level column
    labeled: frozenset[str] = frozenset()
    types: KnownTypes = MappingProxyType({})
    labeled_columns: frozenset[str] = frozenset()  # top-level objects and tables in use


def lay_out_all(
    shapes: Mapping[Side, Sequence[Shape]], settings: Settings, whole_labels: bool = False
) -> dict[Side, list[Layout]]:
    """Work out the layout of each shape. The names on one side affect how the other is read.

    With `whole_labels`, the predictions are taken to have every column that the labels have.
    """
    # No schema lists the fields that a vendor may return.
    whole_labels |= any(shape.vendor_fields is not None for shape in shapes["predictions"])
    groups, seen = _collect_fields(shapes, settings, whole_labels)
    # Only the trees show the names within objects, of which each must get one spelling.
    trial = _lay_out_sides(shapes, settings, canonical_names(groups), seen)
    for layout in chain(*trial.values()):
        by_section = defaultdict(list)
        for node in walk(layout.nodes):
            by_section[node.field.section].append(node.field.name)
        groups += by_section.values()
        seen = seen._replace(types={**seen.types, **layout.types})
    return _lay_out_sides(shapes, settings, canonical_names(groups), seen)


def _lay_out_sides(
    shapes: Mapping[Side, Sequence[Shape]],
    settings: Settings,
    canonical: dict[str, str],
    seen: _Seen,
) -> dict[Side, list[Layout]]:
    def lay_out(side: Side, seen: _Seen) -> Iterator[Layout]:
        names = Names.of(settings.side(side), canonical)
        for shape in shapes[side]:
            with naming(shape.path):
                yield _lay_out(shape, TreeBuilder(side, names, settings, seen.labeled), seen)

    labels = list(lay_out("ground_truth", seen))
    trees = (node for layout in labels for node in layout.nodes if not isinstance(node, Cell))
    seen = seen._replace(
        labeled=frozenset(chain(*map(_paths_of, labels, shapes["ground_truth"]))),
        labeled_columns=frozenset(dotted(node.field) for node in trees),
    )
    predictions = list(lay_out("predictions", seen))
    nodes = walk([node for layout in (*labels, *predictions) for node in layout.nodes])
    tables = {first_step(node.row.field.section) for node in nodes if isinstance(node, Table)}
    for index, layout in enumerate(labels):
        # A column that is empty in every row has no type by which to know it for a table.
        fields = [*(node.field for node in walk(layout.nodes)), *layout.unused.values()]
        held = {
            first_step(field.name if field.kind == HEADER else field.section) for field in fields
        }
        labels[index] = replace(layout, tables=tuple(sorted((held & tables) - {"line_items"})))
    return {"ground_truth": labels, "predictions": predictions}


def _paths_of(layout: Layout, shape: Shape) -> Iterator[str]:
    """Yield the dotted paths that a label has, for the `TreeBuilder` of the predictions."""
    yield from (dotted(node.field) for node in walk(layout.nodes))
    if layout.sections & ANY_TABLE:
        yield _TABLE_BY_NAME
    if layout.open_sections - {"entities"}:
        yield ANY_NAME
    if any(isinstance(node, Map) and not node.holds_cells for node in walk(layout.nodes)):
        members = {name for path in leaf_paths(shape.schema) for name in path[2:]}
        yield from (f"{ANY_NAME}.{fold(name)}" for name in members)


def _collect_fields(
    shapes: Mapping[Side, Sequence[Shape]], settings: Settings, whole_labels: bool
) -> tuple[list[list[str]], _Seen]:
    """Return groups of names that are surely fields, and what the two sides have."""
    groups: list[list[str]] = [[field.name for field in settings.named_fields]]
    header = {*settings.header}
    columns: dict[Side, set[str]] = {side: set() for side in SIDES}
    flat: dict[Side, set[str]] = {side: set() for side in SIDES}
    for side in SIDES:
        names = Names.of(settings.side(side), {})
        header |= {*names.renamed.values()} - {*settings.line_items, *settings.entities}
        for shape in shapes[side]:
            with naming(shape.path):
                roles = _find_columns(shape, side, settings, names)
            if _only_clusters(cluster := settings.cluster_by or "", settings):
                roles.pop(slice_column(cluster), None)  # it has no say in what is scored
            if side == "ground_truth":
                header.update(map(names.field, shape.vendor_fields or ()))
            for section, found in _field_names(shape.schema, side, names):
                groups.append([names.field(name) for name in found])
                header.update(groups[-1] if section == "header" else ())
            if "field" not in roles:
                # Bytes are a scan or a thumbnail, and no extracted value.
                readable = (column.name for column in shape.schema if not is_bytes(column.type))
                spare = (name for name in readable if name not in roles.values())
                given = {fold(names.field(name)) for name in spare if not _is_own(name)}
                columns[side] |= {*map(first_step, given)}
                flat[side] |= set() if "header" in roles else given
    if whole_labels:
        columns["predictions"] = columns["ground_truth"]
        flat["predictions"] |= flat["ground_truth"] - {*map(fold, settings.where_columns)}
    shared = (flat["ground_truth"] & flat["predictions"]) - {*map(fold, settings.slice_columns)}
    return groups, _Seen({*map(fold, header)} | shared, columns)


def _is_own(column: str) -> bool:
    return fold(column) in _OWN_COLUMNS or column.startswith(PANDAS_INDEX)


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
    return group if is_object(group) else None


def _is_cell_struct(kind: pa.DataType, names: Names) -> bool:
    """Tell whether a column holds `{value, confidence}` structs, or lists of them."""
    cell = element_type(kind)
    if not isinstance(cell, pa.StructType):
        return False
    if cell is not kind and {*NAMING_MEMBERS} & {*map(fold, cell.names)}:
        return False  # such a list holds many fields, and is not one repeated field
    return all(names.column(role, cell.names) for role in ("value", "confidence"))


def _lay_out(shape: Shape, builder: TreeBuilder, seen: _Seen) -> Layout:
    schema, side = shape.schema, builder.side
    columns = _find_columns(shape, side, builder.settings, builder.names)
    _check_scalars(schema, columns)
    slices = {columns.get(slice_column(name)) for name in builder.settings.document_columns}
    roles = {name for role, name in columns.items() if not role.startswith(slice_column(""))}
    spare = [column for column in schema if column.name not in roles]
    chosen = (
        []
        if "field" in columns
        else [c for c in spare if _is_read(c, "header" in columns, builder, seen)]
    )
    nodes = builder.members(_TOP, (), chosen, spare, {})
    if _clusters_by_flat_field(nodes, builder):
        columns.pop(slice_column(builder.settings.cluster_by or ""), None)
    for section in SECTIONS:
        if section in columns:
            column = schema.field(columns[section])
            nodes += tuple(filter(None, [_section_node(section, column, builder)]))
    if side == "ground_truth":
        columns.pop("confidence", None)
        kind = (
            schema.field(name).type if (name := columns.get("value", "")) in schema.names else None
        )
        if kind is not None and is_object(cell := element_type(kind)):
            builder.unused |= {
                (name, one): builder.child(_TOP, one) for one in builder.extras(cell, None)
            }
    passed_over = {*slices, *(name for name in schema.names if name.startswith(PANDAS_INDEX))}
    passed_over |= {*filter(_is_own, schema.names)} if side == "ground_truth" else set()
    unused = {
        path: field
        for path, field in builder.unused.items()
        if (len(path) > 1 or path[0] not in passed_over) and not builder.is_ignored(field)
    }
    types = {**seen.types, **dict(_vendor_types(shape, builder.names)), **builder.types}
    is_vendor = shape.vendor_fields is not None
    return Layout(side, builder.names, columns, nodes, unused, seen.labeled, types, is_vendor)


def _only_clusters(name: str, settings: Settings) -> bool:
    """Tell whether this is `cluster_by`, and no other setting needs it to be a column."""
    return name == settings.cluster_by and name not in settings.required_columns


def _clusters_by_flat_field(nodes: Sequence[Node], builder: TreeBuilder) -> bool:
    """Such a column may be misread, and its other spellings are one value once normalised."""
    name, settings = builder.settings.cluster_by or "", builder.settings
    if not _only_clusters(name, settings) or name in builder.names.columns:
        return False
    return any(isinstance(node, Cell) and settings.clusters_by(node.field) for node in nodes)


def _vendor_types(shape: Shape, names: Names) -> Iterator[tuple[str, KnownType]]:
    for path, kind in (shape.vendor_fields or {}).items():
        table, dot, name = path.rpartition(".")
        if kind:
            yield from (
                (fold(one), kind) for one in (names.field(path), table + dot + names.field(name))
            )


def _is_read(column: pa.Field, beside_header: bool, builder: TreeBuilder, seen: _Seen) -> bool:
    """Tell whether a top-level column of a document row is part of the document."""
    field, kind = builder.child(_TOP, column.name), column.type
    name, is_label = fold(field.name), builder.side == "ground_truth"
    if name in seen.header and not beside_header:
        return True
    if _is_own(column.name) or name in map(fold, builder.settings.slice_columns):
        return False
    if not is_label and name in (seen.labeled_columns if beside_header else seen.labeled):
        return True
    shared = all(first_step(name) in columns for columns in seen.columns.values())
    is_list = is_object(item_type(kind)) and not is_map(kind)
    if builder.holds_cells(kind, field) and (is_label or not is_list):
        # `supplier.name`, as pandas flattens it, is a part of the other side's `supplier`.
        return shared and "." in name and not beside_header
    named = (*builder.settings.header, *builder.settings.tables)
    if shared or any(fold(path).startswith(f"{name}.") for path in named):
        return True
    if is_label:
        return is_list
    # A model's other output, such as the words of its OCR, has no confidence for each field.
    rated = any(
        fold(path[-1]).endswith(CONFIDENCE_SUFFIX)
        or (len(path) > 2 and builder.names.column("confidence", path[-1:]))
        for path in leaf_paths(pa.schema([column]))
    )
    return _TABLE_BY_NAME in seen.labeled or (rated and (is_list or ANY_NAME in seen.labeled))


def _section_node(section: str, column: pa.Field, builder: TreeBuilder) -> Node | None:
    kind, path = column.type, (column.name,)
    group = kind if section == "header" else item_type(kind)
    if not pa.types.is_nested(kind if group is None else group):
        return None  # a column, or a list, that is empty in every row may have any plain type
    if section == "header" and is_object(kind):
        return builder.object(path, kind, _TOP)
    if section == "header" and (entries := builder.map(path, kind, _TOP)):
        return entries
    if section == "line_items" and group is not None and not is_mixed(group):
        return builder.table(path, group, Field("header", section), section)
    if section == "line_items" and is_object(kind) and builder.names.column("value", kind.names):
        return builder.object(path, kind, Field("header", section))  # the rows with a confidence
    if section == "entities" and group is not None and is_object(group):
        used = {
            builder.names.column(role, group.names) for role in (*ENTITY_ROLES, "text", "value")
        }
        others = (one.name for one in group if one.name not in used and not is_provenance(one))
        if builder.side == "ground_truth":
            builder.unused |= {(*path, name): Field(section, name) for name in others}
        return None
    raise ShapeError(wrong_section(section, column.name, kind))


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
    if key := find("date", shape.keys):
        columns[FOLDER_DATE if side == "predictions" else LABEL_FOLDER] = key_column(key)
    for name, found in locate(settings.document_columns).items():
        is_cell = found in shape.schema.names and not is_scalar(shape.schema.field(found).type)
        if not (is_cell and _only_clusters(name, settings)):  # then it can only be a field
            columns[slice_column(name)] = found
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


def _check_scalars(schema: pa.Schema, columns: dict[str, str]) -> None:
    for role, name in columns.items():
        kind = schema.field(name).type if name in schema.names else pa.string()
        if not is_scalar(kind) and role not in NESTING_ROLES:
            raise ShapeError(f"column `{name}` holds {kind}. Write one plain value in each row.")
