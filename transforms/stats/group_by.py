"""Grouping, adding and looking up rows by key, on integers and without Arrow's query engine."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.batch import Array
from ..schema.sum_kind import CODED_TEXT


def numbers(table: pa.Table, name: str) -> Array:
    values: Array = table[name].to_numpy()
    return values


def coded(texts: Sequence[str], index: Array) -> pa.DictionaryArray:
    """The column `texts[index]`."""
    return pa.DictionaryArray.from_arrays(
        index.astype(np.int32, copy=False), pa.array(texts, pa.string()), safe=False
    )


def with_constant(table: pa.Table, **texts: str) -> pa.Table:
    """The table with the named text columns set to one value each."""
    for name, text in texts.items():
        column = coded([text], np.zeros(len(table), np.int32))
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def equals(table: pa.Table, name: str, text: str) -> Array:
    column = _one_array(table[name])
    same: Array = pc.equal(column.dictionary, text).to_numpy(zero_copy_only=False)
    return same.take(np.asarray(column.indices))


def group_rows(table: pa.Table, keys: Sequence[str]) -> tuple[Array, pa.Table]:
    """Each row's group, and each group's keys. Groups are in order of key; no key may be null."""
    columns = [_one_array(table[name]) for name in keys]
    combined, size = np.zeros(len(table), np.int64), 1
    for column in columns:
        ranks, count = _ranks(column)
        if count > 1:
            if size * count >= 2**62:
                combined, size = close_gaps(combined, size)
            combined *= count
            combined += ranks
            size *= count
    index, size = close_gaps(combined, size)
    member = np.empty(size, np.int64)
    member[index] = np.arange(len(index))
    return index, pa.table([column.take(member) for column in columns], names=list(keys))


def add_up(table: pa.Table, keys: Sequence[str], measures: Sequence[str]) -> pa.Table:
    """One row per key, in order of key, with the sum of each measure."""
    index, distinct = group_rows(table, keys)
    totals = [total(index, numbers(table, name), len(distinct)) for name in measures]
    return pa.table([*distinct.columns, *totals], names=[*keys, *measures])


def total(index: Array, values: Array, size: int) -> Array:
    """The sum of the values at each index. Integers and flags add up exactly."""
    sums = np.zeros(size, np.float64 if values.dtype.kind == "f" else np.int64)
    np.add.at(sums, index, values.astype(sums.dtype, copy=False))
    return sums


def find_rows(wanted: pa.Table, table: pa.Table, keys: Sequence[str]) -> Array:
    """For each wanted row, the row of `table` that has its keys, or -1."""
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


def close_gaps(codes: Array, size: int) -> tuple[Array, int]:
    """The same, with the number of distinct codes."""
    index, distinct = distinct_codes(codes, size)
    return index, len(distinct)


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
