"""Grouping, adding and looking up rows by key, on integers and without Arrow's query engine."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def numbers(table: pa.Table, name: str) -> Array:
    return np.asarray(table[name].to_numpy())


def coded(texts: Sequence[str], index: Array) -> pa.DictionaryArray:
    """Return `texts[index]` as a dictionary-coded column."""
    return pa.DictionaryArray.from_arrays(
        index.astype(np.int32, copy=False), pa.array(texts, pa.string()), safe=False
    )


def with_columns(table: pa.Table, columns: Mapping[str, Any]) -> pa.Table:
    """Replace or append columns. NaN in a NumPy array becomes null."""
    arrays = {
        name: pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | arrays)


def with_constant(table: pa.Table, **texts: str) -> pa.Table:
    """Replace or append text columns that each hold one value."""
    zeros = np.zeros(len(table), np.int32)
    return with_columns(table, {name: coded([text], zeros) for name, text in texts.items()})


def equals(table: pa.Table, name: str, text: str) -> Array:
    column = _one_array(table[name])
    same: Array = pc.equal(column.dictionary, text).to_numpy(zero_copy_only=False)
    return same.take(np.asarray(column.indices))


def group_rows(table: pa.Table, keys: Sequence[str]) -> tuple[Array, pa.Table]:
    """Return each row's group and each group's keys, in order of key. No key may be null."""
    columns = [_one_array(table[name]) for name in keys]
    combined, size = np.zeros(len(table), np.int64), 1
    for column in columns:
        ranks, count = _ranks(column)
        if count > 1:
            if size * count >= 2**62:
                combined, distinct = distinct_codes(combined, size)
                size = len(distinct)
            combined *= count
            combined += ranks
            size *= count
    index, distinct = distinct_codes(combined, size)
    member = np.empty(len(distinct), np.int64)
    member[index] = np.arange(len(index))
    return index, pa.table([column.take(member) for column in columns], names=list(keys))


def add_up(table: pa.Table, keys: Sequence[str], measures: Sequence[str]) -> pa.Table:
    """Return one row per key, in order of key, with the sum of each measure."""
    index, distinct = group_rows(table, keys)
    totals = [total(index, numbers(table, name), len(distinct)) for name in measures]
    return pa.table([*distinct.columns, *totals], names=[*keys, *measures])


def total(index: Array, values: Array, size: int) -> Array:
    """Return the sum of the values at each index. Integers and flags add up exactly."""
    sums = np.zeros(size, np.float64 if values.dtype.kind == "f" else np.int64)
    np.add.at(sums, index, values.astype(sums.dtype, copy=False))
    return sums


def find_rows(wanted: pa.Table, table: pa.Table, keys: Sequence[str]) -> Array:
    """Return for each wanted row the row of `table` that has its keys, or -1."""
    sides = [pa.table({name: _one_array(t[name]) for name in keys}) for t in (wanted, table)]
    index, distinct = group_rows(pa.concat_tables(sides), keys)
    row = np.full(len(distinct), -1)
    row[index[len(wanted) :]] = np.arange(len(table))
    return row[index[: len(wanted)]]


def distinct_codes(codes: Array, size: int) -> tuple[Array, Array]:
    """Renumber codes below `size` as 0, 1, 2, ... Also returns the distinct codes, in order."""
    if size > 8 * len(codes) + 1024:
        distinct, index = np.unique(codes, return_inverse=True)
        return index, distinct
    seen = np.zeros(size, np.bool_)
    seen[codes] = True
    used = np.flatnonzero(seen)
    renumbered = np.empty(size, np.int64)
    renumbered[used] = np.arange(len(used))
    return renumbered[codes], used


def total_by_pair(
    group: Array, key: Array, measures: Mapping[str, Array]
) -> tuple[Array, Array, dict[str, Array]]:
    """Return the distinct pairs of group and key, in order, and each measure's sum for each."""
    keys = int(key.max(initial=0)) + 1
    index, distinct = distinct_codes(group * keys + key, (int(group.max(initial=0)) + 1) * keys)
    totals = {name: total(index, values, len(distinct)) for name, values in measures.items()}
    return distinct // keys, distinct % keys, totals


def split_by(rows: pa.Table, name: str) -> Iterator[tuple[Any, pa.Table]]:
    """Yield each segment of rows that share a value of the column: the value and the rows."""
    encoded, rest = pc.run_end_encode(rows[name].combine_chunks()), rows.drop_columns(name)
    ends = encoded.run_ends.to_pylist()
    for value, start, end in zip(encoded.values.to_pylist(), [0, *ends], ends, strict=False):
        yield value, rest.slice(start, end - start)


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return array.dictionary_encode() if pa.types.is_string(array.type) else array


def _ranks(column: pa.Array) -> tuple[Array, int]:
    if pa.types.is_boolean(column.type):
        return column.to_numpy(zero_copy_only=False), 2 if column.true_count else 1
    if column.type != CODED_TEXT:
        column = column.dictionary_encode()
    if len(column.dictionary) <= 1:
        return column.indices.to_numpy(), 1
    ranks = pc.rank(column.dictionary, tiebreaker="dense").to_numpy().astype(np.int64) - 1
    return ranks.take(column.indices.to_numpy()), len(ranks)


def indices_by_code(codes: Array, size: int) -> list[Array]:
    """Return the indices at which each code below `size` occurs."""
    codes = codes.astype(np.min_scalar_type(size - 1))  # NumPy sorts small integers fastest
    return np.split(codes.argsort(kind="stable"), np.bincount(codes, minlength=size).cumsum()[:-1])
