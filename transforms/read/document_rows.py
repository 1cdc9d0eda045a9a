"""The values of document rows: a walk through the columns of each tree, and lists of entities."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, flags
from ..core.batch import NO_LINE_ITEM
from ..core.fields import INNER_ROWS, SECTIONS, Field
from ..stats.group_by import indices_by_code
from .arrow_types import ShapeError, flatten, is_object, item_type, members_of
from .kernels import Values
from .layout import ENTITY_ROLES, wrong_section
from .names import CONFIDENCE_SUFFIX
from .packing import DROPPED, CellPacker
from .scalars import as_names, as_numbers
from .tree import Cell, Map, Node, Object, Table, TreeBuilder, is_confidence

_NO_FIELD = np.array([DROPPED], np.int32)


def add_document_rows(packer: CellPacker, rows: pa.RecordBatch) -> None:
    layout = packer.layout
    records = np.arange(rows.num_rows, dtype=np.int32)
    headers = Values(records, np.full_like(records, NO_LINE_ITEM), _NO_FIELD)
    columns = dict(zip(rows.schema.names, rows.columns, strict=True))
    _add_members(packer, layout.nodes, headers, columns)
    for section in SECTIONS:
        column = layout.columns.get(section, "")
        if column not in columns or any(node.name == column for node in layout.nodes):
            continue
        groups, values = columns[column], headers
        if section != "header" and item_type(groups.type) is not None:
            groups, lengths = flatten(groups)
            values = headers.repeat(lengths)
        if section == "entities" and isinstance(groups.type, pa.StructType):
            _add_entities(packer, values, groups)
        elif not (pa.types.is_nested(groups.type) or flags(groups.is_null(nan_is_null=True)).all()):
            raise ShapeError(wrong_section(section, column, columns[column].type))


def _add_members(
    packer: CellPacker, nodes: Sequence[Node], values: Values, members: Mapping[str, pa.Array]
) -> None:
    for node in nodes:
        confidences = members[node.confidence] if node.confidence else None
        _add(packer, node, values, members[node.name], confidences)


def _add(
    packer: CellPacker, node: Node, values: Values, array: pa.Array, confidences: pa.Array | None
) -> None:
    """Add all that lies within a node. `values` says where each of the array's entries belongs."""
    if isinstance(node, Cell):
        values = values._replace(field=np.array([packer.code(node.field)], np.int32))
        packer.add_cells(node.name, values, array, confidences)
        return
    if confidences is not None:
        values = values.rated(as_numbers(confidences, f"{node.name} confidence"))
    if isinstance(node, Object):
        members = members_of(array)
        if node.own_confidence:
            values = values.rated(
                as_numbers(members[node.own_confidence], f"{node.name} confidence")
            )
        _add_members(packer, node.members, values, members)
    elif isinstance(node, Table):
        rows, lengths = flatten(array)
        _add(packer, node.row, _number_rows(packer, node, values, lengths), rows, None)
    else:
        _add_map(packer, node, values, array)


def _number_rows(packer: CellPacker, table: Table, parents: Values, lengths: Array) -> Values:
    rows, numbers = parents.repeat(lengths), _positions(lengths)
    if table.field.tables:
        too_many = numbers >= INNER_ROWS
        numbers += rows.line_item.astype(np.int64) * INNER_ROWS
        packer.reasons.add(
            rows.record[too_many | (numbers >= 2**31)],
            f"it has too many rows for a table within a row, such as over {INNER_ROWS:,} in one",
        )
    return rows._replace(line_item=numbers.astype(np.int32))


def _positions(lengths: Array) -> Array:
    return segments.spread(np.zeros_like(lengths), lengths)


def _add_map(packer: CellPacker, node: Map, groups: Values, maps: pa.Array) -> None:
    layout, section = packer.layout, node.field.section
    entries, lengths = flatten(maps)
    values, confidences = groups.repeat(lengths), None
    if node.key and node.value:
        members = members_of(entries)
        keys, cells, confidences = (
            members[node.key],
            members[node.value],
            members[node.own_confidence] if node.own_confidence else None,
        )
        if is_object(keys.type):
            keys = pc.struct_field(keys, layout.names.column("value", keys.type.names))
    else:
        keys, cells = pa.array(_positions(lengths)), entries
    names, indices = packer.read_names(keys, node.name, values.record, within=node.field.name)
    if not node.holds_cells:
        builder = TreeBuilder(layout.side, layout.names, packer.settings, layout.labeled)
        for name, rows in zip(names, indices_by_code(indices, len(names)), strict=False):
            if len(rows) and (
                inner := builder.node((node.name,), cells.type, Field(section, name))
            ):
                rated = None if confidences is None else confidences.take(rows)
                _add(packer, inner, values.take(rows), cells.take(rows), rated)
        return
    siblings = [is_confidence(Field(section, name), packer.settings) for name in names]
    fields = [None if sibling else name for name, sibling in zip(names, siblings, strict=True)]
    values = values._replace(field=packer.codes(fields, indices, [section]))
    if len(set(names)) < len(names):
        values = packer.without_displaced(values, keys, node.field.name)
    if any(siblings) and layout.side == "predictions" and confidences is None:
        stems = [
            layout.names.field(name[: -len(CONFIDENCE_SUFFIX)]) if sibling else name
            for name, sibling in zip(names, siblings, strict=True)
        ]
        confidences = cells.take(_sibling_entries(stems, siblings, indices, lengths))
    packer.add_cells(node.name, values, cells, confidences)


def _sibling_entries(
    stems: list[str], siblings: list[bool], indices: Array, lengths: Array
) -> pa.Array:
    """Return for each entry `x` of a map the position of that map's `x_confidence`, or null."""
    stem = np.append(np.unique(stems, return_inverse=True)[1], len(stems))[indices]
    keys = segments.owners(lengths) * (len(stems) + 1) + stem
    sources = np.flatnonzero(np.append(siblings, False)[indices])
    if not len(sources):
        return pa.nulls(len(indices), pa.int64())
    sources = sources[np.argsort(keys[sources], kind="stable")]
    found = sources.take(np.searchsorted(keys[sources], keys), mode="clip")
    return pa.array(found, mask=keys[found] != keys)


def _add_entities(packer: CellPacker, values: Values, entities: pa.Array) -> None:
    layout = packer.layout
    column, names = layout.columns["entities"], entities.type.names
    members = dict(zip(names, entities.flatten(), strict=True))
    kind, start, end, confidence = (layout.names.column(role, names) for role in ENTITY_ROLES)
    if not (kind and start and end):
        raise ShapeError(
            f"the entities in column `{column}` need `type`, `start` and `end`. Name their "
            f'members in the settings: [{layout.side}] columns = {{ type = "..." }}.'
        )
    types, indices, _ = as_names(members[kind], f"{column}.{kind}")
    starts, ends = (as_numbers(members[name], f"{column}.{name}") for name in (start, end))
    untyped = (indices < 0) & ~(np.isnan(starts) & np.isnan(ends))
    packer.reasons.add(values.record[untyped], "an entity has no readable `type`")
    types = [layout.names.field(name) for name in types]
    values = values._replace(field=packer.codes(types, indices, ["entities"]))
    if confidence and layout.side == "predictions":
        given = as_numbers(members[confidence], f"{column}.{confidence}")
        values = values._replace(confidence=given)
    packer.add_entities(values, starts, ends)
