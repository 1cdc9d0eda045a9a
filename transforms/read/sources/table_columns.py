"""Showing a data file's columns as its table now has them: renamed, dropped and added."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...core import segments
from ..arrow_types import flatten, item_type, leaf_paths, members_of, plain_schema
from .snapshot import StoredAs, TableColumns, field_id
from .variant import is_variant

Path = tuple[str, ...]


class Member(NamedTuple):
    """A column, or a member of a struct that lies within any number of lists."""

    field: pa.Field  # as it is shown
    stored: str | None  # its name in the file, unless it was added later
    members: Sequence["Member"] = ()  # none if it is taken as it is


def match_columns(columns: TableColumns, schema: pa.Schema, keys: Collection[str]) -> list[Member]:
    """Match the table's columns with a file's. Those that `keys` supply need not be in it."""

    def match(current: Iterable[pa.Field], stored: Sequence[pa.Field]) -> list[Member]:
        found, added = {}, []
        for field in current:
            stored_as = columns.stored_as(field)
            if (position := _position(stored_as, stored)) is not None:
                found[position] = member(field, stored[position])
            elif stored_as.has_default:
                raise columns.table.refusal(f"its column `{field.name}` has an initial default")
            else:
                added.append(Member(field.with_nullable(True), None))
        return [*(found[position] for position in sorted(found)), *added]

    def member(field: pa.Field, stored: pa.Field) -> Member:
        now, then = _innermost(field.type), _innermost(stored.type)
        shown = stored.with_name(field.name)
        if not (now.num_fields and then.num_fields) or is_variant(then):
            return Member(shown, stored.name)
        if is_unchanged(members := match(now, [*then]), then):
            return Member(shown, stored.name)
        kind = _within_lists(stored.type, pa.struct([one.field for one in members]))
        return Member(shown.with_type(kind), stored.name, members)

    members = match(plain_schema(columns.schema), [*plain_schema(schema)])
    if not any(one.stored for one in members):
        raise columns.table.refusal("one of its data files has none of its columns")
    return [one for one in members if one.stored or one.field.name not in keys]


def is_unchanged(members: Sequence[Member], stored: pa.Schema | pa.StructType) -> bool:
    same = all(one.stored == one.field.name and not one.members for one in members)
    return same and len(members) == len(stored.names)


def _position(wanted: StoredAs, stored: Sequence[pa.Field]) -> int | None:
    if wanted.field_id is not None:
        ids = [field_id(field) for field in stored]
        if any(number is not None for number in ids):
            return ids.index(wanted.field_id) if wanted.field_id in ids else None
    for spell in (str, str.lower):  # Spark ignores case
        names = {spell(name) for name in wanted.names}
        for position, field in enumerate(stored):
            if spell(field.name) in names:
                return position
    return None


def _innermost(kind: pa.DataType) -> pa.DataType:
    return kind if (item := item_type(kind)) is None else _innermost(item)


def _within_lists(kind: pa.DataType, inner: pa.DataType) -> pa.DataType:
    return inner if (item := item_type(kind)) is None else pa.list_(_within_lists(item, inner))


def stored_paths(members: Sequence[Member], above: Path = ()) -> Iterator[tuple[Path, bool]]:
    """Yield each shown leaf's path in the file, and True. For an added one, yield its parent's."""
    for field, stored, inner in members:
        if stored is not None and inner:
            yield from stored_paths(inner, (*above, stored))
            continue
        for path in leaf_paths([field]):
            yield (above, False) if stored is None else ((*above, stored, *path[1:]), True)


def conform(array: pa.Array, members: Sequence[Member]) -> pa.Array:
    """Show plain rows, or a plain column, of which only some leaves may have been read."""
    if item_type(array.type) is not None:
        items, lengths = flatten(array)
        offsets = segments.offsets(lengths).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, conform(items, members), mask=array.is_null())
    read, shown = members_of(array), {}
    for field, stored, inner in members:
        if stored is None:
            shown[field.name] = pa.nulls(len(array), field.type)
        elif stored in read:
            shown[field.name] = conform(read[stored], inner) if inner else read[stored]
    if not shown:
        return pa.nulls(len(array))
    return pa.StructArray.from_arrays(shown.values(), [*shown], mask=array.is_null())
