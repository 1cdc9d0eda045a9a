"""Value rows: gathering each document's rows into a record, and reading their values."""

import functools
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, filled, flags
from ..core.batch import NO_LINE_ITEM
from ..core.fields import DEEPEST_TABLE, ENTITIES, INNER_ROWS, NO_NAME, SECTIONS
from ..core.hashing import hash_texts
from .arrow_types import changed_rows
from .kernels import Values
from .layout import Layout
from .packing import DROPPED, CellPacker
from .scalars import as_distinct, as_numbers, as_text
from .tree import table_section

_SMALL_INTEGER = r"^(0|-?[1-9]\d{0,8})$"
_SMALL = 10**9
_ROW_WITHIN_ROWS = r"^(?P<outer>\d{1,4})/(?P<inner>\d{1,3})(?:/(?P<innermost>\d{1,3}))?$"


def find_records(rows: pa.RecordBatch, keys: list[pa.Array], layout: Layout) -> tuple[Array, Array]:
    """Group rows by `keys`, id first. Return one row of each record, and each row's record."""
    examples, record = _group(keys)
    ids = as_text(keys[0].take(examples), layout.columns["document_id"])[0]
    if not ids.null_count:
        return examples, record
    # Among rows with no id, a new document begins each time that their first field recurs.
    nameless = flags(ids.is_null())[record]
    begins = nameless.copy()
    for role in layout.columns.keys() & {"field", "line_item", "table"}:
        codes = as_distinct(rows.column(layout.columns[role]), layout.columns[role])[1]
        begins &= codes == codes[nameless.argmax()]
    return _group([*keys, pa.array(np.cumsum(begins) * nameless)])


def _group(columns: list[pa.Array]) -> tuple[Array, Array]:
    rows = len(columns[0])
    starts = changed_rows(columns, rows)
    lengths = np.diff(starts, append=rows)
    record, count = _encode(columns[0].take(starts))
    if count < len(starts):  # a document's rows are scattered, or differ in another column
        for column in columns[1:]:
            codes, distinct = _encode(column.take(starts))
            if distinct > 1:
                record, count = _encode(pa.array(record.astype(np.int64) * distinct + codes))
    examples = np.empty(count, np.int64)
    examples[record] = starts
    return examples, np.repeat(record, lengths)


def _encode(column: pa.Array) -> tuple[Array, int]:
    if column.null_count == len(column):
        return np.zeros(len(column), np.int32), min(1, len(column))
    plain = column.indices if isinstance(column, pa.DictionaryArray) else column
    encoded = plain.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), len(encoded.dictionary)


def add_value_rows(packer: CellPacker, rows: pa.RecordBatch, record: Array) -> None:
    columns = packer.layout.columns
    line_item = np.full(len(record), NO_LINE_ITEM, np.int32)
    if "line_item" in columns:
        column = columns["line_item"]
        line_item = _line_items(packer, rows.column(column), column, record)
    sections, section = [*SECTIONS], (line_item != NO_LINE_ITEM).view(np.int8)
    if "table" in columns:
        sections, section, line_item = _tables(packer, rows, record, line_item)
    if "start" in columns:
        start, end = (as_numbers(rows.column(columns[r]), columns[r]) for r in ("start", "end"))
        spans = ~(np.isnan(start) & np.isnan(end)) | ("value" not in columns)
        section[spans] = ENTITIES

    names, indices = packer.read_names(rows.column(columns["field"]), columns["field"], record)
    deletes = packer.settings.side(packer.layout.side).revisions == "value"
    values = Values(
        record, line_item, packer.codes(names, indices, sections, section), keep_absent=deletes
    )
    if len(set(names)) < len(names):
        values = packer.without_displaced(values, rows.column(columns["field"]))
    confidences = rows.column(columns["confidence"]) if "confidence" in columns else None

    if "start" in columns and len(entities := np.flatnonzero(spans)):
        found = values.take(entities)
        if confidences is not None:
            given = as_numbers(confidences.take(entities), columns["confidence"])
            found = found._replace(confidence=given)
        packer.add_entities(found, start[entities], end[entities])
        values = values._replace(field=np.where(spans, np.int32(DROPPED), values.field))
    if "value" in columns:
        packer.add_cells(columns["value"], values, rows.column(columns["value"]), confidences)


def _tables(
    packer: CellPacker, rows: pa.RecordBatch, record: Array, line_item: Array
) -> tuple[list[str], Array, Array]:
    """Return the sections, and each row's section and row, from a column that names tables."""
    columns, is_row = packer.layout.columns, line_item != NO_LINE_ITEM
    names, indices = packer.read_names(rows.column(columns["table"]), columns["table"], record)
    inner = np.zeros(len(record), np.int32)  # how many rows hold each row
    if "line_item" in columns:
        texts, codes, _ = as_distinct(rows.column(columns["line_item"]), columns["line_item"])
        paths = pc.extract_regex(texts, _ROW_WITHIN_ROWS).to_pylist()
        steps = [[int(step) for step in path.values() if step] if path else [0] for path in paths]
        dots = np.array([name.count(".") for name in names])[indices]
        inner = np.array([*(len(each) - 1 for each in steps), 0])[codes]
        inner[inner > dots] = 0
        numbers = [
            functools.reduce(lambda row, step: row * INNER_ROWS + step, each) for each in steps
        ]
        packed = np.array([*numbers, 0])[codes]
        packer.reasons.add(record[(inner > 0) & (packed >= 2**31)], "a `line_item` is too large")
        line_item = np.where(inner > 0, packed, line_item).astype(np.int32)
    unnamed = np.array([name == NO_NAME or name.casefold() == "header" for name in names])[indices]
    packer.reasons.add(record[~unnamed & ~is_row], "a value row has a `table` but no `line_item`")
    sections = [
        *SECTIONS,
        *(table_section(name, n) for name in names for n in range(DEEPEST_TABLE)),
    ]
    return (
        sections,
        np.where(unnamed, is_row, len(SECTIONS) + indices * DEEPEST_TABLE + inner),
        line_item,
    )


def _line_items(packer: CellPacker, labels: pa.Array, column: str, record: Array) -> Array:
    """Return a 32-bit number for each label, the same in every file whatever the label's type.

    Integers of up to nine digits stand for themselves, with negative ones moved down past
    NO_LINE_ITEM. Other labels are hashed.
    """
    if pa.types.is_signed_integer(labels.type):
        low, high = pc.min_max(labels).values()
        if low.is_valid and low.as_py() >= 0 and high.as_py() < _SMALL:
            return filled(labels, NO_LINE_ITEM).astype(np.int32, copy=False)
    texts, indices, broken = as_distinct(labels, column)
    if broken is not None:
        reason = "a `line_item` is neither UTF-8 text nor an exact number"
        packer.reasons.add(record[broken], reason)
    small = flags(pc.match_substring_regex(texts, _SMALL_INTEGER))
    integers = pc.if_else(small, texts, "0").cast(pa.int32()).to_numpy()
    hashes = hash_texts(texts)
    numbers = np.where(small, integers - (integers < 0), _as_line_item(hashes))
    line_item = np.append(numbers, np.int32(NO_LINE_ITEM))[indices]
    if not small.all():
        _separate_clashes(line_item, record, indices, numbers, hashes)
    return line_item


def _as_line_item(hashes: Array) -> Array:
    return (hashes % np.uint64(2**32 - 1)).astype(np.uint32).view(np.int32)  # never -1


def _separate_clashes(
    line_item: Array, record: Array, indices: Array, numbers: Array, hashes: Array
) -> None:
    """Where two labels of one record got the same number, give one its hash's other half."""
    distinct, counts = np.unique(numbers, return_counts=True)
    suspects = np.append(np.isin(numbers, distinct[counts > 1]), False)
    rows_by_number = defaultdict(list)
    for row in np.flatnonzero(suspects[indices]).tolist():
        rows_by_number[record[row], line_item[row]].append(row)
    for rows in rows_by_number.values():
        clashing = hashes[indices[rows]]
        stays = clashing == clashing.min()
        line_item[rows] = np.where(stays, line_item[rows], _as_line_item(clashing >> 32))
