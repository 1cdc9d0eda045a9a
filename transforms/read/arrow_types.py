"""Treating Arrow's many types of text, list and map as one type of each."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, filled, flags
from ..core.errors import UsageError

MIXED = "\0type "  # and the type: the name of a member of a mixed column

_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
_TEXTS = frozenset(
    kind.id
    for kind in (
        *(pa.string(), pa.large_string(), pa.string_view()),
        *(pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)),
    )
)


class ShapeError(Exception):
    """A column cannot hold what it should. `naming` adds the file."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Turn a `ShapeError` into a `UsageError` that names `source`."""
    try:
        yield
    except ShapeError as error:
        raise UsageError(f"In {source}, {error}") from None


def is_text(kind: pa.DataType) -> bool:
    return kind.id in _TEXTS


def is_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary())


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """Return the same columns in types that Arrow can filter, flatten and concatenate."""
    return pa.schema([field.with_type(_plain(field.type)) for field in schema])


def as_plain(alike: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """Cast batches of one schema to its plain form."""
    schema = plain_schema(alike[0].schema)
    return alike if schema == alike[0].schema else [rows.cast(schema) for rows in alike]


def _plain(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return pa.bool_() if kind == pa.bool8() else _plain(kind.storage_type)
    if isinstance(kind, pa.DictionaryType):
        return pa.dictionary(pa.int32(), _plain(kind.value_type))
    if isinstance(kind, pa.StructType):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    if isinstance(kind, pa.MapType):
        entry = [("key", _plain(kind.key_type)), ("value", _plain(kind.item_type))]
        return pa.list_(pa.struct(entry))
    if isinstance(kind, pa.ListType | pa.LargeListType):
        make = pa.list_ if isinstance(kind, pa.ListType) else pa.large_list
        return make(kind.value_field.with_type(_plain(kind.value_type)))
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return pa.large_string() if pa.types.is_string_view(kind) else pa.large_binary()
    return kind


def item_type(kind: pa.DataType) -> pa.DataType | None:
    """Return the type of a list's items, or None if this is not a list."""
    if _is_wrapped_list(kind):
        return kind[0].type.value_type[0].type
    return kind.value_type if isinstance(kind, _LISTS) else None


def element_type(kind: pa.DataType) -> pa.DataType:
    """Return the type of a list's items, or of anything else the type itself."""
    item = item_type(kind)
    return kind if item is None else item


def _is_wrapped_list(kind: pa.DataType) -> bool:
    """BigQuery keeps a list that it loaded without list inference as `list.element` records."""
    if not isinstance(kind, pa.StructType) or kind.num_fields != 1 or kind[0].name != "list":
        return False
    item = item_type(kind[0].type)
    return isinstance(item, pa.StructType) and item.names in (["element"], ["item"])


def is_mixed(kind: pa.DataType) -> bool:
    """Tell whether this holds scalars of several types, as a struct with a member for each type."""
    return (
        isinstance(kind, pa.StructType) and kind.num_fields > 0 and kind[0].name.startswith(MIXED)
    )


def is_map(kind: pa.DataType) -> bool:
    """Tell whether this is a list of keys and values, as Polars and BigQuery write maps too."""
    item = item_type(kind)
    names = item.names if isinstance(item, pa.StructType) else []
    return [name.lower() for name in names] == ["key", "value"]


def flatten(lists: pa.Array) -> tuple[pa.Array, Array]:
    """Return the items of all lists, and the length of each list."""
    if _is_wrapped_list(lists.type):
        items, lengths = flatten(lists.flatten()[0])
        return items.flatten()[0], lengths
    return lists.flatten(), filled(pc.list_value_length(lists), 0)


def changed_rows(columns: list[pa.Array], rows: int) -> Array:
    """Return the rows that differ from the row before in some column."""
    starts = np.zeros(rows, np.bool_)
    starts[:1] = True
    for column in columns:
        if column.null_count == rows:
            continue
        if isinstance(column, pa.DictionaryArray):
            column = column.indices
        starts[1:] |= flags(pc.not_equal(column[1:], column[:-1]))
        if column.null_count:
            valid = flags(column.is_valid())
            starts[1:] |= valid[1:] != valid[:-1]
    return np.flatnonzero(starts)


def take_rows(batches: Iterator[pa.RecordBatch], wanted: Array) -> Iterator[pa.RecordBatch]:
    """Yield the rows at the sorted positions `wanted`, decoding no further than the last."""
    while len(wanted):
        rows = next(batches)
        count = wanted.searchsorted(len(rows))
        if count:
            yield rows if count == len(rows) else as_plain([rows])[0].take(wanted[:count])
        wanted = wanted[count:] - len(rows)


def leaf_paths(members: Iterable[pa.Field]) -> Iterator[tuple[str, ...]]:
    """Yield the names that lead to each leaf of a plain schema, depth first, through any lists."""
    for member in members:
        kind = member.type
        while (item := item_type(kind)) is not None:
            kind = item
        inner = leaf_paths(kind) if isinstance(kind, pa.StructType) and kind.num_fields else [()]
        yield from ((member.name, *path) for path in inner)


def leaf_counts(array: pa.Array) -> Iterator[tuple[tuple[str, ...], int]]:
    """Yield the path of each leaf, and how many of its scalars are not null."""
    if item_type(array.type) is not None:
        yield from leaf_counts(flatten(array)[0])
    elif isinstance(array.type, pa.StructType):
        for name, member in zip(array.type.names, array.flatten(), strict=True):
            yield from (((name, *path), count) for path, count in leaf_counts(member))
    else:
        yield (), len(array) - array.null_count


def count_leaves(array: pa.Array, path: tuple[str, ...] = ()) -> int:
    """Count the scalars that are not null, within the members that `path` leads to."""
    return sum(count for leaf, count in leaf_counts(array) if leaf[: len(path)] == path)


def is_object(kind: pa.DataType | None) -> bool:
    return isinstance(kind, pa.StructType) and not is_mixed(kind) and item_type(kind) is None


def scalar_types(kind: pa.DataType) -> list[pa.DataType]:
    return [member.type for member in kind] if is_mixed(kind) else [kind]


def is_scalar(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind) or is_mixed(kind)


def members_of(struct: pa.StructArray) -> dict[str, pa.Array]:
    return dict(zip(struct.type.names, struct.flatten(), strict=True))


def as_struct(members: Mapping[str, pa.Array]) -> pa.StructArray:
    return pa.StructArray.from_arrays(members.values(), [*members])
