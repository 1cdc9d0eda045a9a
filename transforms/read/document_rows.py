"""The values of document rows: flat columns, structs, maps and lists of entities."""

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array, flags
from ..core.batch import NO_LINE_ITEM
from ..core.fields import ENTITIES, SECTIONS, Field, Section
from .arrow_types import ShapeError, flatten, is_map, item_type
from .kernels import Values
from .layout import ENTITY_ROLES, is_confidence, wrong_section
from .names import CONFIDENCE_SUFFIX
from .packing import DROPPED, CellPacker
from .scalars import as_names, as_numbers

_NO_FIELD = np.array([DROPPED], np.int32)


def add_document_rows(packer: CellPacker, rows: pa.RecordBatch) -> None:
    layout = packer.layout
    records = np.arange(rows.num_rows, dtype=np.int32)
    headers = Values(records, np.full_like(records, NO_LINE_ITEM), _NO_FIELD)
    if "header" in layout.members and "header" not in layout.columns:
        _add_members(packer, "header", headers, rows.schema.names, rows.columns)
    for section in SECTIONS:
        column = layout.columns.get(section)
        if column is None or layout.members.get(section) == ():
            continue
        groups, values = rows.column(column), headers
        if section != "header" and item_type(groups.type) is not None:
            groups, lengths = flatten(groups)
            positions = segments.spread(np.zeros_like(lengths), lengths).astype(np.int32)
            values = Values(np.repeat(records, lengths), positions, _NO_FIELD)
        if section in layout.members:
            _add_members(packer, section, values, groups.type.names, groups.flatten())
        elif section == "entities" and isinstance(groups.type, pa.StructType):
            _add_entities(packer, values, groups)
        elif section != "entities" and is_map(groups.type):
            _add_maps(packer, section, values, groups)
        elif not flags(groups.is_null(nan_is_null=True)).all():
            raise ShapeError(wrong_section(section, column, rows.column(column).type))


def _add_members(
    packer: CellPacker, section: Section, groups: Values, names: list[str], arrays: list[pa.Array]
) -> None:
    members = dict(zip(names, arrays, strict=True))
    for field, name, confidence in packer.layout.members[section]:
        values = Values(groups.record, groups.line_item, np.array([packer.code(field)], np.int32))
        packer.add_cells(name, values, members[name], members[confidence] if confidence else None)


def _add_maps(packer: CellPacker, section: Section, groups: Values, maps: pa.Array) -> None:
    layout, column = packer.layout, packer.layout.columns[section]
    entries, lengths = flatten(maps)
    keys, cells = entries.flatten()
    record, line_item = groups.record.repeat(lengths), groups.line_item.repeat(lengths)
    names, indices = packer.read_names(keys, column, record)
    siblings = [is_confidence(Field(section, name), packer.settings) for name in names]
    fields = [None if sibling else name for name, sibling in zip(names, siblings, strict=True)]
    values = Values(record, line_item, packer.codes(fields, indices, SECTIONS.index(section)))
    confidences = None
    if any(siblings) and layout.side == "predictions":
        stems = [
            layout.names.field(name[: -len(CONFIDENCE_SUFFIX)]) if sibling else name
            for name, sibling in zip(names, siblings, strict=True)
        ]
        confidences = cells.take(_sibling_entries(stems, siblings, indices, lengths))
    packer.add_cells(column, values, cells, confidences)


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
    values = values._replace(field=packer.codes(types, indices, ENTITIES))
    if confidence and layout.side == "predictions":
        given = as_numbers(members[confidence], f"{column}.{confidence}")
        values = values._replace(confidence=given)
    packer.add_entities(values, starts, ends)
