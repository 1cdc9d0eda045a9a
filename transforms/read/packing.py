"""Collects columns of values, normalises them and packs them into each record's cells."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array, allocate, filled, read_only, text_buffers
from ..core.batch import CELL, Cells
from ..core.fields import Field, Side
from ..core.limits import MAX_VALUE_CHARACTERS, check_field_count
from ..normalize.values import normalize
from ..settings.models import Settings, ValueType
from . import kernels
from .arrow_types import is_text
from .records import Reasons
from .scalars import utf8

DROPPED = -1  # the code of an ignored field
NO_CONFIDENCES = read_only(np.zeros(0))
_OWN_ENTRIES = read_only(np.zeros(0, np.int32))

Spelling = tuple[ValueType, bool] | None  # type and `ignore_case`; None leaves spans as they are


_Arguments = tuple[Array, Array, Array, Array, Array, Array, float, bool]  # both kernels start so


class Values(NamedTuple):
    """Where a column's values belong. Each array has an entry for each value, unless noted."""

    record: Array  # int32
    line_item: Array  # int32
    field: Array  # int32 codes from `CellPacker.code`; just one if all are of one field
    confidence: Array = NO_CONFIDENCES  # float64, as given; NaN or empty for none

    def take(self, indices: Array) -> "Values":
        return Values(
            self.record[indices],
            self.line_item[indices],
            self.field[indices] if len(self.field) == len(self.record) else self.field,
            self.confidence[indices] if len(self.confidence) else self.confidence,
        )


class _Pending(NamedTuple):
    values: Values
    entry: Array
    raw: pa.Array
    keep_absent: bool


class CellPacker:
    def __init__(self, settings: Settings, side: Side, reasons: Reasons) -> None:
        self.settings = settings
        self.reasons = reasons
        self.fields: list[Field] = []
        self._scale = float(settings.side(side).confidence_scale)
        self._codes: dict[Field, int] = {}
        self._spellings: list[Spelling] = []
        self._columns: dict[tuple[Spelling, pa.DataType], list[_Pending]] = defaultdict(list)

    def code(self, field: Field) -> int:
        if field not in self._codes:
            rule = self.settings.rule(field)
            self._codes[field] = DROPPED if rule.ignore else len(self.fields)
            if not rule.ignore:
                self.fields.append(field)
                spelled = field.section != "entities"
                self._spellings.append((rule.type, rule.ignore_case) if spelled else None)
            check_field_count(len(self.fields))
        return self._codes[field]

    def add(self, values: Values, raw: pa.Array, keep_absent: bool = False) -> None:
        """Add a column of scalars. `keep_absent` gives absent values a cell of no length."""
        if not len(raw) or (raw.null_count == len(raw) and not keep_absent):
            return
        if len(values.field) == 1:
            if values.field[0] != DROPPED:
                self._add(values, raw, self._spellings[values.field[0]], keep_absent)
            return
        spellings = list(dict.fromkeys(self._spellings))
        if len(spellings) == 1:
            self._add(values, raw, spellings[0], keep_absent)
            return
        chosen = np.array([*map(spellings.index, self._spellings), -1], np.int8)[values.field]
        for position, spelling in enumerate(spellings):
            if len(indices := np.flatnonzero(chosen == position)):
                self._add(values.take(indices), raw.take(indices), spelling, keep_absent)

    def _add(self, values: Values, raw: pa.Array, spelling: Spelling, keep_absent: bool) -> None:
        entry = _OWN_ENTRIES
        if isinstance(raw, pa.DictionaryArray):
            if len(raw.dictionary) < len(raw):
                entry, raw = filled(raw.indices, -1), raw.dictionary
            else:
                raw = raw.dictionary_decode()
        self._columns[spelling, raw.type].append(_Pending(values, entry, raw, keep_absent))

    def pack(self, tally: Array) -> Cells:
        """The cells of all records that have no reason. Confidences are counted in `tally`."""
        records = len(self.reasons.codes)
        sizes, faults = np.zeros(records, kernels.SIZE), np.zeros(records, np.uint8)
        columns = [
            column
            for (spelling, _), alike in self._columns.items()
            for column in self._spell(alike, spelling)
        ]
        for arguments, _ in columns:
            kernels.measure_cells(*arguments, sizes, faults, tally)
        if faults.any():
            self.reasons.add(faults == kernels.BAD_CONFIDENCE, self._bad_confidence())
            too_long = f"a value has over {MAX_VALUE_CHARACTERS:,} characters"
            self.reasons.add(faults == kernels.TOO_LONG, too_long)
        rejected = np.flatnonzero(self.reasons.codes)
        sizes[rejected] = 0
        first, first_byte = segments.offsets(sizes["cells"]), segments.offsets(sizes["bytes"])
        cursors = np.empty(records, kernels.SIZE)
        cursors["cells"], cursors["bytes"] = first[:-1], first_byte[:-1]
        cursors[rejected] = -1
        cells, text = allocate(first[-1], CELL), allocate(first_byte[-1], np.uint8)
        for arguments, line_item in columns:
            kernels.scatter_cells(*arguments, line_item, cursors, cells, text)
        return Cells(first, cells, first_byte, text)

    def _bad_confidence(self) -> str:
        return (
            f"a confidence is not a number from 0 to {self._scale:g}; "
            "for another range set `confidence_scale`"
        )

    def _spell(self, columns: list[_Pending], spelling: Spelling) -> list[tuple[_Arguments, Array]]:
        """Normalise columns in one call, and give each one's arguments to the kernels."""
        raw = pa.concat_arrays([c.raw for c in columns]) if len(columns) > 1 else columns[0].raw
        broken = None
        if is_text(raw.type):
            raw, broken = utf8(raw)
        if spelling:
            kind, ignore_case = spelling
            raw = normalize(raw, type=kind, ignore_case=ignore_case, locale=self.settings.locale)
        offsets, data = text_buffers(raw)
        result, start = [], 0
        for values, entry, own, keep_absent in columns:
            end = start + len(own)
            if broken is not None:
                bad = (
                    np.append(broken[start:end], False)[entry] if len(entry) else broken[start:end]
                )
                bad = bad & (values.field != DROPPED)
                self.reasons.add(values.record[bad], "a value is not UTF-8 text")
            record, line_item, field, confidence, entry = map(read_only, (*values, entry))
            texts = offsets[start : end + 1], data
            arguments = (record, field, entry, confidence, *texts, self._scale, keep_absent)
            result.append((arguments, line_item))
            start = end
        return result
