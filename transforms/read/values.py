"""The forms of a value that both layouts share: cells, named fields and spans."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array
from ..core.batch import NO_LINE_ITEM
from ..core.fields import SECTIONS, Field
from .arrow_types import ShapeError, flatten, is_mixed, item_type
from .layout import Layout
from .packing import DROPPED, CellPacker, Values
from .scalars import as_numbers

_LARGEST_OFFSET = 2**53


def add_cells(
    packer: CellPacker,
    layout: Layout,
    column: str,
    values: Values,
    cells: pa.Array,
    confidences: pa.Array | None = None,
    keep_absent: bool = False,
) -> None:
    """Add a column whose entries are scalars, `{value, confidence}` structs, or lists of either."""
    kind = cells.type
    repeated = item_type(kind) is not None
    if confidences is not None and not (repeated and item_type(confidences.type) is not None):
        values = values._replace(confidence=as_numbers(confidences, f"{column} confidence"))
        confidences = None
    if not pa.types.is_nested(kind):
        packer.add(values, cells, keep_absent)
    elif is_mixed(kind):
        for one_type in cells.flatten():
            packer.add(values, one_type)
    elif repeated:
        items, lengths = flatten(cells)
        if keep_absent:
            empty = np.flatnonzero(lengths == 0)
            packer.add(values.take(empty), pa.nulls(len(empty), pa.string()), keep_absent)
        if confidences is not None:
            confidences = _align(packer, values, lengths, confidences)
        values = values.take(segments.owners(lengths))
        add_cells(packer, layout, column, values, items, confidences, keep_absent)
    elif isinstance(kind, pa.StructType) and (value := layout.names.column("value", kind.names)):
        members = dict(zip(kind.names, cells.flatten(), strict=True))
        if layout.side == "predictions" and (own := layout.names.column("confidence", kind.names)):
            confidences = members[own]
        add_cells(packer, layout, column, values, members[value], confidences, keep_absent)
    else:
        raise ShapeError(
            f"`{column}` holds {kind}, which is not a scalar, a {{value, confidence}} struct or a "
            "list of either. Flatten it, set `ignore = true` for the field, or name its members "
            f'in the settings: [{layout.side}] columns = {{ value = "...", confidence = "..." }}.'
        )


def _align(packer: CellPacker, values: Values, lengths: Array, confidences: pa.Array) -> pa.Array:
    """One entry of the lists of confidences for each entry of the lists of values."""
    items, given = flatten(confidences)
    if np.array_equal(given, lengths):
        return items
    unequal = (given != lengths) & (given > 0) & (lengths > 0)
    packer.reasons.add(
        values.record[unequal], "a list of values and its confidences differ in length"
    )
    indices = segments.spread(segments.offsets(given)[:-1], lengths)
    return items.take(pa.array(indices, mask=np.repeat(given != lengths, lengths)))


def positions(lengths: Array) -> Array:
    """The position of each item in its list."""
    return segments.spread(np.zeros_like(lengths), lengths).astype(np.int32)


def field_codes(
    packer: CellPacker, names: Sequence[str | None], indices: Array, section: Array | int
) -> Array:
    """The code of the field `names[indices]` in `section`. No name, or -1, drops the value."""
    width = len(names) + 1
    keys = np.add(indices + 1, np.multiply(section, width, dtype=np.int32), dtype=np.intp)
    codes = np.full(len(SECTIONS) * width, DROPPED, np.int32)
    for key in np.flatnonzero(np.bincount(keys)).tolist():
        if key % width and (name := names[key % width - 1]):
            codes[key] = packer.code(Field(SECTIONS[key // width], name))
    return np.asarray(codes.take(keys))


def add_entities(
    packer: CellPacker, values: Values, start: Array, end: Array, keep_absent: bool = False
) -> None:
    """Add spans, given as floats, as the text `start:end`."""
    whole = (start == np.floor(start)) & (end == np.floor(end))
    good = whole & (start >= 0) & (start <= end) & (end < _LARGEST_OFFSET)
    absent = np.isnan(start) & np.isnan(end) & keep_absent
    packer.reasons.add(
        values.record[~(good | absent) & (values.field != DROPPED)],
        "an entity's `start` and `end` are not whole numbers with 0 <= start <= end",
    )
    numbers = (np.where(good, bound, 0).astype(np.int64) for bound in (start, end))
    bounds = [pa.array(bound, mask=~good).cast(pa.string()) for bound in numbers]
    values = values._replace(line_item=np.full(len(good), NO_LINE_ITEM, np.int32))
    packer.add(values, pc.binary_join_element_wise(*bounds, ":"), keep_absent)
