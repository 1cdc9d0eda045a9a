"""Parquet's VARIANT type as Python values, which Arrow reads but does not decode.

The encoding is in VariantEncoding.md and VariantShredding.md of apache/parquet-format.
"""

import itertools
import struct
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa

from ...core.limits import MAX_NESTING

_EPOCH = datetime(1970, 1, 1)
_PRIMITIVE, _SHORT_TEXT, _OBJECT, _LIST = range(4)


def is_variant(kind: pa.DataType) -> bool:
    names = set(kind.names) if isinstance(kind, pa.StructType) else set()
    shaped = {"metadata"} < names <= {"metadata", "value", "typed_value"}
    return shaped and kind.field("metadata").type in (pa.binary(), pa.large_binary())


def decode_variant(stored: dict[str, Any]) -> Any:
    """Decode one value. A damaged one raises `ValueError`."""
    try:
        metadata = stored["metadata"]
        width = (metadata[0] >> 6) + 1
        [count] = _numbers(metadata, 1, width, 1)
        start = 1 + width * (count + 2)
        bounds = itertools.pairwise(_numbers(metadata, 1 + width, width, count + 1))
        return _joined(stored, [metadata[start + a : start + b].decode() for a, b in bounds])
    except (LookupError, TypeError, ArithmeticError, struct.error):
        raise ValueError("a damaged VARIANT") from None


def _joined(stored: dict[str, Any] | None, keys: list[str]) -> Any:
    """Put together a value whose parts may have been shredded into typed columns."""
    encoded, typed = (stored or {}).get("value"), (stored or {}).get("typed_value")
    rest = _decode(memoryview(encoded), keys, 0) if encoded else None
    if isinstance(typed, list):
        return [_joined(item, keys) for item in typed]
    if isinstance(typed, dict):
        return {key: _joined(member, keys) for key, member in typed.items()} | (rest or {})
    return rest if typed is None else typed


def _decode(data: memoryview, keys: list[str], depth: int) -> Any:
    kind, head = data[0] & 3, data[0] >> 2
    if depth > MAX_NESTING:
        raise ValueError("a VARIANT that is nested too deep")
    if kind == _SHORT_TEXT:
        return str(data[1 : 1 + head], "utf-8")
    if kind == _PRIMITIVE:
        return _PRIMITIVES[head](data[1:])
    count_width = 4 if head & (16 if kind == _OBJECT else 4) else 1
    key_width, width = ((head >> 2 & 3) + 1 if kind == _OBJECT else 0), (head & 3) + 1
    [count] = _numbers(data, 1, count_width, 1)
    offsets = 1 + count_width + count * key_width
    starts = _numbers(data, offsets, width, count)
    if len({*starts}) < count:  # shared members could make a small value huge
        raise ValueError("a damaged VARIANT")
    items = [_decode(data[offsets + (count + 1) * width + at :], keys, depth + 1) for at in starts]
    if kind == _LIST:
        return items
    names = (keys[key] for key in _numbers(data, 1 + count_width, key_width, count))
    return dict(zip(names, items, strict=True))


def _numbers(data: Any, start: int, width: int, count: int) -> list[int]:
    if (end := start + width * count) > len(data):
        raise ValueError("a VARIANT that is cut short")
    return [int.from_bytes(data[at : at + width], "little") for at in range(start, end, width)]


def _integer(data: memoryview, width: int) -> int:
    return int.from_bytes(data[:width], "little", signed=True)


def _decimal(data: memoryview, width: int) -> Decimal:
    return Decimal(f"{_integer(data[1:], width)}e-{data[0]}")


def _moment(data: memoryview, per_microsecond: int = 1) -> datetime:
    return _EPOCH + timedelta(microseconds=_integer(data, 8) // per_microsecond)


def _sized(data: memoryview) -> bytes:
    return bytes(data[4 : 4 + _integer(data, 4)])


_PRIMITIVES: list[Callable[[memoryview], Any]] = [
    lambda _: None,
    lambda _: True,
    lambda _: False,
    *(partial(_integer, width=width) for width in (1, 2, 4, 8)),
    lambda data: struct.unpack_from("<d", data)[0],
    *(partial(_decimal, width=width) for width in (4, 8, 16)),
    lambda data: _EPOCH.date() + timedelta(_integer(data, 4)),
    _moment,  # in UTC
    _moment,
    lambda data: struct.unpack_from("<f", data)[0],
    _sized,
    lambda data: _sized(data).decode(),
    lambda data: str(_moment(data).time()),
    *[partial(_moment, per_microsecond=1000)] * 2,
    lambda data: str(uuid.UUID(bytes=bytes(data[:16]))),
]
