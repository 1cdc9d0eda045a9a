"""A block of JSON Lines as Arrow arrays.

Arrow's parser is fast, but stops at a line that is broken or has another type than the rest. Such
a line and its neighbours are parsed one by one.
"""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ...core.arrays import Array
from ..arrow_types import flatten, is_mixed, is_object, item_type, leaf_paths
from ..inference import LARGEST_EXACT

_FEWEST_LINES = 200  # are worth another try with Arrow's parser
_PIECES = 8
_MOST_SLOTS = 1 << 22  # rows × columns at a time; documents with few of many keys are mostly nulls
_NEWLINE, _RETURN, _OPENING, _CLOSING = b"\n\r{}"


_Expected = Callable[[], pa.StructType]
_OneByOne = Callable[[list[bytes]], Iterator[pa.StructArray]]


def parse_lines(
    block: bytes, expected: _Expected, one_by_one: _OneByOne
) -> Iterator[pa.StructArray]:
    """Parse the block's lines. `expected` gives the type of a row, as far as it is known."""
    if not block:
        return
    data = np.frombuffer(block, np.uint8)
    bounds = np.r_[0, np.flatnonzero(data[:-1] == _NEWLINE) + 1, len(data)]

    filled = np.diff(bounds) > len(b"\r\n")
    ends = bounds[1:] - 1
    for ending in (_NEWLINE, _RETURN):
        ends = ends - (data[ends] == ending)
    is_odd = filled & ((data[bounds[:-1]] != _OPENING) | (data[ends] != _CLOSING))
    if is_odd.any():  # a line that is cut short would otherwise slow its neighbours down
        lines = np.array([block[start:end] for start, end in itertools.pairwise(bounds)], object)
        yield from parse_lines(b"".join(lines[~is_odd]), expected, one_by_one)
        yield from one_by_one(lines_of(b"".join(lines[is_odd])))
        return
    yield from _parse_between(block, bounds, expected, one_by_one)


def _parse_between(
    block: bytes, bounds: Array, expected: _Expected, one_by_one: _OneByOne
) -> Iterator[pa.StructArray]:
    # As a closure this would refer to itself, and keep its block until the next collection.
    options, leaves = _options(expected())
    count = np.count_nonzero(np.diff(bounds) > len(b"\r\n"))
    fits = count * leaves <= _MOST_SLOTS
    text = memoryview(block)[bounds[0] : bounds[-1]]
    if fits and leaves and (rows := _with_arrow(text, options, int(count))) is not None:
        yield rows
    elif len(bounds) <= _FEWEST_LINES:
        yield from one_by_one(lines_of(bytes(text)))
    else:
        cuts = np.linspace(0, len(bounds) - 1, _PIECES + 1).astype(int)
        for first, last in itertools.pairwise(cuts):
            yield from _parse_between(block, bounds[first : last + 1], expected, one_by_one)


def lines_of(text: bytes) -> list[bytes]:
    return [*filter(None, map(bytes.strip, text.split(b"\n")))]


def _with_arrow(text: memoryview, options: pa.json.ParseOptions, lines: int) -> pa.Array | None:
    whole = pa.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
    try:
        table = pa.json.read_json(pa.BufferReader(text), whole, options)
        table.validate(full=True)  # the parser lets bytes pass that are not UTF-8
    except pa.ArrowInvalid:
        return None
    if not 0 < len(table) == lines:
        return None
    rows = table.combine_chunks().to_batches()[0].to_struct_array()
    return rows if _is_exact(rows) else None


def _is_exact(array: pa.Array) -> bool:
    """Tell whether no number is so large that a float may have lost some of its digits."""
    if item_type(array.type) is not None:
        return _is_exact(flatten(array)[0])
    if is_object(array.type):
        return all(_is_exact(array.field(n)) for n in range(array.type.num_fields))
    if array.type not in (pa.int64(), pa.float64()):
        return True
    return all(abs(end or 0) < LARGEST_EXACT for end in pc.min_max(array).as_py().values())


@functools.lru_cache(maxsize=16)
def _options(kind: pa.StructType) -> tuple[pa.json.ParseOptions, int]:
    schema = pa.schema([*_usual(kind)])
    options = pa.json.ParseOptions(schema, unexpected_field_behavior="error")
    return options, sum(1 for _ in leaf_paths(schema))


def _usual(kind: pa.DataType) -> pa.DataType:
    """Replace each mixed type by the first of its types."""
    if (item := item_type(kind)) is not None:
        return pa.list_(_usual(item))
    if is_object(kind):
        return pa.struct([member.with_type(_usual(member.type)) for member in kind])
    return kind[0].type if is_mixed(kind) else kind
