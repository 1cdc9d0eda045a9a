"""Small helpers for NumPy arrays, and for moving between them and Arrow arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def allocate(count: int, dtype: DTypeLike) -> Array:
    """Make a large empty array. Arrow's allocator reuses its pages; NumPy's asks for new ones."""
    return np.frombuffer(pa.allocate_buffer(int(count) * np.dtype(dtype).itemsize), dtype)


def read_only(array: Array) -> Array:
    """Return a read-only view, so that Numba does not compile a kernel for both kinds of array."""
    view = array.view()
    view.flags.writeable = False
    return view


def filled(column: pa.Array | pa.ChunkedArray, null: float) -> Array:
    """Convert an Arrow column to NumPy, with `null` in place of its nulls."""
    complete = column.fill_null(null) if column.null_count else column
    return np.asarray(complete.to_numpy(zero_copy_only=False))


def flags(column: pa.Array | pa.ChunkedArray) -> Array:
    """Convert a boolean column to NumPy, with nulls as false."""
    return filled(column, False)


def nullable(values: Array, null: Array) -> pa.Array:
    """Convert to Arrow, with nulls where the mask `null` is true."""
    return pa.array(np.ascontiguousarray(values), mask=null if null.any() else None)


def decoded(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array


def text_buffers(texts: pa.Array) -> tuple[Array, Array]:
    """Return the offsets and the bytes of a string array, without a copy."""
    if not len(texts):
        return read_only(np.zeros(1, np.int32)), np.frombuffer(b"", np.uint8)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return read_only(bounds), read_only(np.frombuffer(data or b"", np.uint8))


def from_buffers(kind: pa.DataType, offsets: Array, data: Array) -> pa.Array:
    """Make a string or binary array without nulls from its offsets and bytes, without a copy."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers, 0)


def sorted_distinct(values: Array) -> Array:
    """Do what `np.unique` does, which takes many times as long on millions of hashes."""
    ordered = np.sort(values)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def contains(ordered: Array, wanted: Array) -> Array:
    """Tell for each wanted value whether the sorted array holds it."""
    if not len(ordered):
        return np.zeros(len(wanted), np.bool_)
    return np.asarray(ordered.take(ordered.searchsorted(wanted), mode="clip") == wanted)
