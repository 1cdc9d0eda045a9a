"""Collecting columns of values, normalising them and packing them into each record's cells."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, allocate, filled, flags, read_only, text_buffers
from ..core.batch import CELL, NO_LINE_ITEM, NO_SPAN, Cells
from ..core.fields import NO_NAME, Field
from ..core.limits import MAX_DOCUMENT_BYTES, MAX_VALUE_CHARACTERS, TOO_MUCH_TEXT, check_field_count
from ..normalize.deferred import deferred
from ..normalize.notation import apply_notation
from ..settings.fields import KnownType, Notation
from ..settings.models import Settings
from . import kernels
from .arrow_types import ShapeError, flatten, is_mixed, is_text, item_type
from .kernels import Texts, Values
from .layout import Layout
from .records import Reasons
from .scalars import as_names, as_numbers, as_text, utf8
from .tree import dotted

DROPPED = -1  # the code of an ignored field
_NO_DICTIONARY = read_only(np.zeros(0, np.int32))
_LARGEST_OFFSET = 2**53

Rewriting = tuple[Notation, KnownType | None] | None  # None leaves spans alone


class _Pending(NamedTuple):
    values: Values
    entry: Array  # as in `Texts`
    raw: pa.Array


class CellPacker:
    """Collects the values of one batch, a column at a time, and then packs them."""

    def __init__(self, settings: Settings, layout: Layout, reasons: Reasons) -> None:
        self.settings = settings
        self.layout = layout
        self.reasons = reasons
        self.fields: list[Field] = []
        self._codes: dict[Field, int] = {}
        self._notations: list[Rewriting] = []
        self._columns: dict[tuple[Rewriting, pa.DataType], list[_Pending]] = defaultdict(list)

    def code(self, field: Field) -> int:
        if field not in self._codes:
            rule = self.settings.rule(field)
            self._codes[field] = DROPPED if rule.ignore else len(self.fields)
            if not rule.ignore:
                self.fields.append(field)
                is_span = field.section == "entities"
                known = self.layout.types.get(dotted(field))
                self._notations.append(None if is_span else (rule.notation, known))
            check_field_count(len(self.fields))
        return self._codes[field]

    def read_names(
        self, array: pa.Array, column: str, record: Array, within: str = ""
    ) -> tuple[list[str], Array]:
        """Return the distinct field names in a column, renamed, and each row's index into them."""
        names, indices, broken = as_names(array, column)
        if broken is not None:
            self.reasons.add(record[broken], "a field's name is not UTF-8 text")
        if indices.min(initial=0) < 0:
            names, indices = [*names, NO_NAME], np.where(indices < 0, np.int32(len(names)), indices)
        return [self.layout.names.field(name, within) for name in names], indices

    def codes(
        self,
        names: Sequence[str | None],
        indices: Array,
        sections: Sequence[str],
        section: Array | int = 0,
    ) -> Array:
        """Return codes for `names[indices]` in `sections[section]`. None or -1 drops a value."""
        width = len(names) + 1
        keys = np.add(indices + 1, np.multiply(section, width, dtype=np.int32), dtype=np.intp)
        codes = np.full(len(sections) * width, DROPPED, np.int32)
        for key in np.flatnonzero(np.bincount(keys)).tolist():
            if key % width and (name := names[key % width - 1]):
                codes[key] = self.code(Field(sections[key // width], name))
        return np.asarray(codes.take(keys))

    def without_displaced(self, values: Values, keys: pa.Array, within: str = "") -> Values:
        """Drop a document's values of a field if `fields` renames others of them onto its name."""
        names, indices, _ = as_names(keys, "")
        paths = (f"{within}.{name}" if within else name for name in names)
        renamed = np.array([*map(self.layout.names.is_renamed, paths), False])[indices]
        places = values.record.astype(np.int64) * (len(self.fields) + 1) + values.field
        displaced = ~renamed & np.isin(places, places[renamed])
        return values._replace(field=np.where(displaced, np.int32(DROPPED), values.field))

    def add_cells(
        self, column: str, values: Values, cells: pa.Array, confidences: pa.Array | None = None
    ) -> None:
        """Add a column of scalars, of `{value, confidence}` structs, or of lists of either."""
        kind, names, side = cells.type, self.layout.names, self.layout.side
        repeated = item_type(kind) is not None
        if confidences is not None and not (repeated and item_type(confidences.type) is not None):
            values = values.rated(as_numbers(confidences, f"{column} confidence"))
            confidences = None
        if not pa.types.is_nested(kind):
            self._add_scalars(values, cells)
        elif is_mixed(kind):
            for one_type in cells.flatten():
                self._add_scalars(values._replace(keep_absent=False), one_type)
            if values.keep_absent:
                nulls = np.flatnonzero(flags(as_text(cells, column)[0].is_null()))
                self._add_scalars(values.take(nulls), pa.nulls(len(nulls), pa.string()))
        elif repeated:
            items, lengths = flatten(cells)
            if values.keep_absent:
                empty = np.flatnonzero(lengths == 0)
                self._add_scalars(values.take(empty), pa.nulls(len(empty), pa.string()))
            if confidences is not None:
                confidences = self._align(values.record, lengths, confidences)
            self.add_cells(column, values.take(segments.owners(lengths)), items, confidences)
        elif isinstance(kind, pa.StructType) and (value := names.column("value", kind.names)):
            members = dict(zip(kind.names, cells.flatten(), strict=True))
            if side == "predictions" and (confidence := names.confidence(kind.names)):
                confidences = members[confidence]
            self.add_cells(column, values, members[value], confidences)
        else:
            raise ShapeError(
                f"`{column}` holds {kind}, which is not a scalar, a {{value, confidence}} struct "
                "or a list of either. Flatten it, set `ignore = true` for the field, or name its "
                f"members in the settings: [{side}] columns = "
                '{ value = "...", confidence = "..." }.'
            )

    def _align(self, record: Array, lengths: Array, confidences: pa.Array) -> pa.Array:
        """Flatten lists of confidences, to give one for each item of the lists of values."""
        items, given = flatten(confidences)
        if np.array_equal(given, lengths):
            return items
        unequal = (given != lengths) & (given > 0) & (lengths > 0)
        self.reasons.add(record[unequal], "a list of values and its confidences differ in length")
        indices = segments.spread(segments.offsets(given)[:-1], lengths)
        return items.take(pa.array(indices, mask=np.repeat(given != lengths, lengths)))

    def add_entities(self, values: Values, start: Array, end: Array) -> None:
        """Add spans, given as floats, as the text `start:end`."""
        given = self.settings.side(self.layout.side)
        start = start + given.span_offset
        end = end + given.span_offset + (given.span_end == "inclusive")
        whole = (start == np.floor(start)) & (end == np.floor(end))
        good = whole & (start >= 0) & (start <= end) & (end < _LARGEST_OFFSET)
        spanless = np.isnan(start) & np.isnan(end)
        nameless = values.field == self._codes.get(Field("entities", NO_NAME), DROPPED)
        absent = spanless & (nameless | values.keep_absent)
        if self.layout.side == "predictions":  # it is spurious, since no label has this span
            start, end = (np.where(spanless, NO_SPAN, bound) for bound in (start, end))
            good |= spanless & ~absent
        self.reasons.add(
            values.record[~(good | absent) & (values.field != DROPPED)],
            "an entity's `start` and `end` are not whole numbers with 0 <= start <= end",
        )
        numbers = (np.where(good, bound, 0).astype(np.int64) for bound in (start, end))
        bounds = [pa.array(bound, mask=~good).cast(pa.string()) for bound in numbers]
        values = values._replace(line_item=np.full(len(good), NO_LINE_ITEM, np.int32))
        self._add_scalars(values, pc.binary_join_element_wise(*bounds, ":"))

    def _add_scalars(self, values: Values, raw: pa.Array) -> None:
        """Split a column by how its fields are normalised, and queue each part."""
        if not len(raw) or (raw.null_count == len(raw) and not values.keep_absent):
            return
        if len(values.field) == 1:
            if values.field[0] != DROPPED:
                self._queue(values, raw, self._notations[values.field[0]])
            return
        notations = list(dict.fromkeys(self._notations))
        if len(notations) == 1:
            self._queue(values, raw, notations[0])
            return
        chosen = np.array([*map(notations.index, self._notations), -1], np.int8)[values.field]
        for position, notation in enumerate(notations):
            if len(indices := np.flatnonzero(chosen == position)):
                self._queue(values.take(indices), raw.take(indices), notation)

    def _queue(self, values: Values, raw: pa.Array, notation: Rewriting) -> None:
        entry = _NO_DICTIONARY
        if isinstance(raw, pa.DictionaryArray):
            if len(raw.dictionary) < len(raw):
                entry, raw = filled(raw.indices, -1), raw.dictionary
            else:
                raw = raw.dictionary_decode()
        self._columns[notation, raw.type].append(_Pending(values, entry, raw))

    def pack(self, tally: Array) -> Cells:
        """Return the cells of the records that are not rejected. Count confidences in `tally`."""
        records = len(self.reasons.codes)
        scale = float(self.settings.side(self.layout.side).confidence_scale)
        sizes, faults = np.zeros(records, kernels.SIZE), np.zeros(records, np.uint8)
        columns = []
        for (notation, _), alike in self._columns.items():
            columns += self._normalize(alike, notation)
        for values, texts in columns:
            kernels.measure_cells(values, texts, scale, sizes, faults, tally)
        if faults.any():
            self.reasons.add(
                faults == kernels.BAD_CONFIDENCE,
                f"a confidence is not a number from 0 to {scale:g}; "
                "for another range set `confidence_scale`",
            )
            too_long = f"a value has over {MAX_VALUE_CHARACTERS:,} characters"
            self.reasons.add(faults == kernels.TOO_LONG, too_long)
        self.reasons.add(sizes["bytes"] > MAX_DOCUMENT_BYTES, TOO_MUCH_TEXT)
        rejected = np.flatnonzero(self.reasons.codes)
        sizes[rejected] = 0
        first, first_byte = segments.offsets(sizes["cells"]), segments.offsets(sizes["bytes"])
        cursors = np.empty(records, kernels.SIZE)
        cursors["cells"], cursors["bytes"] = first[:-1], first_byte[:-1]
        cursors[rejected] = -1
        cells, text = allocate(first[-1], CELL), allocate(first_byte[-1], np.uint8)
        for values, texts in columns:
            kernels.scatter_cells(values, texts, scale, cursors, cells, text)
        return Cells(first, cells, first_byte, text)

    def _normalize(
        self, columns: list[_Pending], notation: Rewriting
    ) -> list[tuple[Values, Texts]]:
        """Normalise columns of one type in one call, and return each as the kernels take it."""
        raw = pa.concat_arrays([c.raw for c in columns]) if len(columns) > 1 else columns[0].raw
        raw, broken = utf8(raw) if is_text(raw.type) else (raw, None)
        if notation and self.settings.override:
            raw = deferred(raw, notation[1])
        elif notation:
            raw = apply_notation(
                raw, notation[0], self.settings.locale_of(self.layout.side), notation[1]
            )
        offsets, data = text_buffers(raw)
        result, start = [], 0
        for values, entry, part in columns:
            end = start + len(part)
            if broken is not None:
                bad = broken[start:end]
                bad = np.append(bad, False)[entry] if len(entry) else bad
                bad = bad & (values.field != DROPPED)
                self.reasons.add(values.record[bad], "a value is not UTF-8 text")
            record, line_item, field, confidence = map(read_only, values[:-1])
            frozen = Values(record, line_item, field, confidence, values.keep_absent)
            result.append((frozen, Texts(read_only(entry), offsets[start : end + 1], data)))
            start = end
        return result
