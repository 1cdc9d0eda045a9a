"""The columns that describe a whole document: id, day, model, weight and slices."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, decoded, flags
from ..core.batch import COUNTS_AS_EMPTY, RECORD, REPEATS_HEADER, slice_column
from ..core.limits import MAX_SAMPLE_WEIGHT
from ..settings.models import Settings
from . import times
from .arrow_types import flatten, item_type
from .layout import FOLDER_DATE, LABEL_FOLDER, Layout
from .names import Names
from .scalars import as_booleans, as_names, as_numbers, as_text
from .sources.source import ROW_FAULT

DEFAULT_MODEL = "default"
_UNREADABLE = "is not UTF-8 text, or is a float too large to have kept its digits"


class Reasons:
    """Why records are rejected. A record keeps the first reason that it is given."""

    def __init__(self, records: int) -> None:
        self.codes = np.zeros(records, np.int32)
        self._texts: dict[str | None, int] = {None: 0}

    def add(self, records: Array | None, reason: str) -> None:
        """Reject records, given as a mask or as indices."""
        if records is not None and len(earlier := self.codes[records]):
            code = self._texts.setdefault(reason, len(self._texts))
            self.codes[records] = np.where(earlier, earlier, code)

    def to_array(self) -> pa.Array:
        if len(self._texts) == 1:
            return pa.nulls(len(self.codes), pa.string())
        return pa.array(list(self._texts), pa.string()).take(self.codes)


@dataclass(frozen=True)
class Dating:
    timezone: str
    fixed_day: date | None  # of every row on both sides, when the predictions carry none
    grace: bool = False  # predictions near midnight matter to the day on its other side
    corrections: bool = False  # value rows of any later day may correct a prediction

    def adjoins(self, columns: Mapping[str, pa.Array], layout: Layout) -> Array:
        """Return for each row the step to the day that it nearly falls on, or 0."""
        if not (self.grace and layout.side == "predictions" and "processed_at" in columns):
            return np.zeros(len(columns["document_id"]), np.int8)
        moments = times.read_moments(columns["processed_at"], layout.columns["processed_at"])
        return times.adjoining_days(moments, self.timezone)

    def read(self, columns: Mapping[str, pa.Array], layout: Layout) -> tuple[Array, Array]:
        """Return each row's day and microsecond, or `times.MISSING` or `times.UNREADABLE`."""
        day = micros = np.full(len(columns["document_id"]), times.MISSING)
        if self.fixed_day:
            return np.full_like(day, times.day_number(self.fixed_day)), micros
        if "processed_at" in columns:
            moments = times.read_moments(columns["processed_at"], layout.columns["processed_at"])
            day, micros = times.local_days(moments, self.timezone), moments.micros
        if FOLDER_DATE in columns:
            day = np.where(day == times.MISSING, _folder_days(columns[FOLDER_DATE]), day)
        return day, micros


def _folder_days(column: pa.Array) -> Array:
    texts, codes, _ = as_names(column, "date")
    return np.array([times.folder_day(text) for text in (*texts, None)])[codes]


def read_records(
    columns: Mapping[str, pa.Array],
    layout: Layout,
    settings: Settings,
    dating: Dating,
    reasons: Reasons,
) -> dict[str, pa.Array]:
    """Return the slices and RECORD's columns, except `file` and `reason`, from columns by role."""
    rows = len(reasons.codes)

    def text(role: str) -> pa.Array:
        if role not in columns:
            return pa.nulls(rows, pa.string())
        texts, broken = as_text(columns[role], layout.columns[role])
        reasons.add(broken, f"`{role.removeprefix(slice_column(''))}` {_UNREADABLE}")
        return texts

    def boolean(role: str) -> pa.Array:
        if role not in columns:
            return pa.nulls(rows, pa.bool_())
        truths, unknown = as_booleans(columns[role], layout.columns[role])
        reasons.add(unknown, f"`{role}` is neither true nor false")
        return truths

    ids = layout.names.without_id_suffix(text("document_id"))
    day, micros = dating.read(columns, layout)
    if ROW_FAULT in columns:
        # A model that wrote something unreadable has failed, if it is known where and when.
        placed = flags(ids.is_valid()) & (day > times.UNREADABLE) & (layout.side == "predictions")
        faults, codes, _ = as_names(columns[ROW_FAULT], "")
        for code, fault in enumerate(faults):
            reasons.add((codes == code) & placed, fault + COUNTS_AS_EMPTY)
            reasons.add(codes == code, fault)
    if ids.null_count:
        reasons.add(flags(ids.is_null()), "no `document_id`")
    micros = _check_times(columns, layout, day, micros, reasons)
    if ids.null_count and LABEL_FOLDER in columns:  # or every night would count all such rejects
        nameless = flags(ids.is_null()) & (day == times.MISSING)
        day = np.where(nameless, _folder_days(columns[LABEL_FOLDER]), day)
    models = text("model_version")
    if layout.side == "predictions" and models.null_count:
        models = models.fill_null(DEFAULT_MODEL)
    shadow = flags(boolean("shadow")) if "shadow" in columns else np.zeros(rows, np.bool_)
    return {
        "document_id": ids,
        "day": pa.array(day.astype(np.int32), pa.date32(), mask=day <= times.UNREADABLE),
        "adjoins": pa.array(dating.adjoins(columns, layout)),
        "timestamp": pa.array(micros, mask=micros <= times.UNREADABLE),
        "model_version": models,
        "shadow": pa.array(shadow),
        "auto_processed": boolean("auto_processed"),
        "sample_weight": _read_weights(columns.get("sample_weight"), layout, reasons),
        "labeled_fields": _read_labeled(columns.get("labeled_fields"), layout.names, reasons),
        "sections": pa.array(
            np.full(rows, layout.sections | layout.is_vendor * REPEATS_HEADER, np.uint8)
        ),
        "tables": pa.repeat(
            pa.scalar(json.dumps(layout.tables) if layout.tables else None, pa.string()), rows
        ),
        "whole": pa.array(np.full(rows, not layout.value_rows)),
        **{name: text(name) for name in map(slice_column, settings.document_columns)},
    }


def assemble(columns: Mapping[str, pa.Array], files: Array, reasons: Reasons) -> pa.RecordBatch:
    complete = {**columns, "file": pa.array(files, pa.int32()), "reason": reasons.to_array()}
    names = list(dict.fromkeys([*RECORD.names, *complete]))
    return pa.RecordBatch.from_arrays([complete[name] for name in names], names)


def _check_times(
    columns: Mapping[str, pa.Array], layout: Layout, day: Array, micros: Array, reasons: Reasons
) -> Array:
    """Reject the records whose times are unreadable, and return the times that order revisions."""
    reason = "`processed_at` is not an ISO date or time in the years 1900-2999"
    reasons.add(day == times.UNREADABLE, reason)
    if layout.side == "predictions":
        reasons.add(day == times.MISSING, "no `processed_at`")
    elif "labeled_at" in columns:
        micros = times.read_moments(columns["labeled_at"], layout.columns["labeled_at"]).micros
        reasons.add(micros == times.UNREADABLE, "`labeled_at` is not an ISO date or time")
    else:
        micros = np.full_like(day, times.MISSING)
    return micros


def _read_weights(column: pa.Array | None, layout: Layout, reasons: Reasons) -> pa.Array:
    if column is None:
        return pa.nulls(len(reasons.codes), pa.float64())
    weights = as_numbers(column, layout.columns["sample_weight"])
    bad = (weights < 1 / MAX_SAMPLE_WEIGHT) | (weights > MAX_SAMPLE_WEIGHT)
    limits = f"{1 / MAX_SAMPLE_WEIGHT:g} to {MAX_SAMPLE_WEIGHT:g}"
    reasons.add(bad, f"`sample_weight` is not a positive number from {limits}")
    return pa.array(weights, mask=bad | np.isnan(weights))


def labeled_as_text(column: pa.Array) -> pa.Array:
    """Join each list of names into a text, so that rows can be compared. `_split` undoes it."""
    if item_type(column.type) is None:
        return column
    items, lengths = flatten(column)
    names = decoded(items)
    if names.null_count == len(names):
        names = pa.nulls(len(names), pa.binary())
    names = names.cast(pa.binary()).fill_null(b"")
    offsets = segments.offsets(lengths).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, names, mask=column.is_null())
    return pc.binary_join_element_wise(b"\0", pc.binary_join(lists, b"\0"), b"")


def _read_labeled(column: pa.Array | None, names: Names, reasons: Reasons) -> pa.Array:
    if column is None:
        return pa.nulls(len(reasons.codes), pa.string())
    texts, codes, broken = as_names(column, "labeled_fields")
    reasons.add(broken, f"`labeled_fields` {_UNREADABLE}")
    lists = [json.dumps(sorted({*map(names.labeled, _split(text))})) for text in texts]
    return pa.array(lists, pa.string()).take(pa.array(codes, mask=codes < 0))


def _split(text: str) -> list[str]:
    """Return the names in a joined list, in `a, b`, or in a list printed as JSON or by Python."""
    if text.startswith("\0"):
        names = text.split("\0")
    else:
        try:
            names = [str(name) for name in json.loads(f"[{text.strip('[]')}]")]
        except (ValueError, RecursionError):
            names = [name.strip().strip("'\"") for name in text.strip("[]{}").split(",")]
    return [name for name in names if name.strip()]
