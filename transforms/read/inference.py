"""Python values as Arrow arrays, and the one type that holds arrays of different types.

Keys and types may differ from one document to the next. Beside lists, any other value is a list of
one. Beside objects, it is an object that has only `value_key`. Scalars of several types become a
mixed column, in which each keeps its type.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import flags
from ..core.limits import MAX_NESTING, check_field_count
from .arrow_types import (
    MIXED,
    ShapeError,
    flatten,
    is_mixed,
    is_object,
    item_type,
    members_of,
    scalar_types,
)

LARGEST_EXACT = 2**53  # a larger integer is kept as text, since a float would round it
_LISTS = (list, tuple, np.ndarray)  # pandas gives arrays
_NOTHING: Mapping[str, Any] = {}


def from_python(values: Sequence[Any], value_key: str = "value", depth: int = 0) -> pa.Array:
    """Convert the values of one column."""
    kinds = [kind for kind in dict.fromkeys(map(type, values)) if kind is not type(None)]
    if depth > MAX_NESTING:
        raise ShapeError(f"objects and lists are nested more than {MAX_NESTING} deep.")
    if any(issubclass(kind, _LISTS) for kind in kinds):
        lists = [v if isinstance(v, _LISTS) else () if _is_null(v) else (v,) for v in values]
        items = from_python([*itertools.chain.from_iterable(lists)], value_key, depth + 1)
        offsets, nulls = [0, *itertools.accumulate(map(len, lists))], [*map(_is_null, values)]
        return pa.ListArray.from_arrays(offsets, items, mask=pa.array(nulls))
    if mappings := {kind for kind in kinds if issubclass(kind, Mapping)}:
        rows = [
            v if type(v) in mappings else _NOTHING if _is_null(v) else {value_key: v}
            for v in values
        ]
        keys = dict.fromkeys(itertools.chain.from_iterable(rows))
        check_field_count(len(keys))
        members = [
            from_python([row.get(key) for row in rows], value_key, depth + 1) for key in keys
        ]
        return pa.StructArray.from_arrays(members, [*map(str, keys)]) if keys else pa.array(rows)
    if int in kinds and any(type(v) is int and abs(v) >= LARGEST_EXACT for v in values):
        exact = [str(v) if type(v) is int and abs(v) >= LARGEST_EXACT else v for v in values]
        return from_python(exact)
    kinds = [kind for kind in kinds if not (kind is int and float in kinds)]
    if len(kinds) <= 1:
        array = pa.array(values, from_pandas=True)
        return array if array.null_count < len(array) else pa.nulls(len(array))
    alike = ((float, int) if kind is float else (kind,) for kind in kinds)
    members = [from_python([v if type(v) in each else None for v in values]) for each in alike]
    members = [member for member in members if member.null_count < len(member)]
    if len(members) <= 1:
        return members[0] if members else pa.nulls(len(values))
    return pa.StructArray.from_arrays(members, [f"{MIXED}{member.type}" for member in members])


def _is_null(value: Any) -> bool:
    return value is None or (type(value) is float and value != value)


def mixed(kinds: Sequence[pa.DataType]) -> pa.DataType:
    """Return the type that holds scalars of all these types."""
    if pa.float64() in kinds:
        kinds = [pa.float64() if kind == pa.int64() else kind for kind in kinds]
    members = {f"{MIXED}{kind}": kind for kind in kinds}
    return pa.struct(members) if len(members) > 1 else kinds[0]


def unify(one: pa.DataType, other: pa.DataType, value_key: str = "value") -> pa.DataType:
    """Return the type that `from_python` would give to the values of both types together."""
    if one == other or pa.types.is_null(other):
        return one
    if pa.types.is_null(one):
        return other
    items = [item_type(kind) for kind in (one, other)]
    if items != [None, None]:
        first, second = (k if i is None else i for k, i in zip((one, other), items, strict=True))
        return pa.list_(unify(first, second, value_key))
    if not (is_object(one) or is_object(other)):
        return mixed([*scalar_types(one), *scalar_types(other)])
    members: dict[str, pa.DataType] = {}
    for kind in (one, other):
        for member in kind if is_object(kind) else [pa.field(value_key, kind)]:
            earlier = members.get(member.name, pa.null())
            members[member.name] = unify(earlier, member.type, value_key)
    return pa.struct(members)


def widen(array: pa.Array, kind: pa.DataType, value_key: str = "value") -> pa.Array:
    """Give an array a type that `unify` made from its own."""
    if array.type == kind:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if (item := item_type(kind)) is not None:
        if item_type(array.type) is None:
            lengths = flags(array.is_valid())
            items = array.filter(lengths)
        else:
            items, lengths = flatten(array)
        offsets = segments.offsets(lengths).astype(np.int32)
        items = widen(items, item, value_key)
        return pa.ListArray.from_arrays(offsets, items, kind, mask=array.is_null())
    if is_object(kind) and is_object(array.type):
        given = members_of(array)
    elif is_object(kind):
        given = {value_key: array}
    else:
        parts = array.flatten() if is_mixed(array.type) else [array]
        if pa.float64() in scalar_types(kind):
            parts = [part.cast(pa.float64()) if part.type == pa.int64() else part for part in parts]
        if [part.type for part in parts] == [kind]:
            return parts[0]
        given = {f"{MIXED}{part.type}": part for part in parts}
    if not (isinstance(kind, pa.StructType) and given.keys() <= {*kind.names}):
        raise OSError("it changed while it was being read")
    nothing = pa.nulls(len(array))
    members = [widen(given.get(member.name, nothing), member.type, value_key) for member in kind]
    return pa.StructArray.from_arrays(members, fields=list(kind))
