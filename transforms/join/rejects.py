"""Finding the units that are unreadable or too large to score, and their rows of `rejects`."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import limits
from ..core.arrays import Array, flags
from ..core.batch import COUNTS_AS_EMPTY, Cells
from ..core.days import Days
from ..core.fields import SIDES, TABLE, Field, Row, Side
from ..schema.tables import REJECTS
from ..settings.models import Settings
from .match import NO_DAY
from .versions import Versions

_REJECTS = REJECTS.schema.append(pa.field("day", pa.date32()))
_NO_REJECTS = _REJECTS.empty_table()

Faults = dict[int, tuple[Side, str]]  # by unit: the side at fault and the reason


def find_faults(labels: Versions, predictions: Versions, settings: Settings) -> Faults:
    """Return the units that cannot be scored, in order, given each unit's two versions."""
    faults = _oversized(labels, predictions, settings)
    for side, versions in zip(SIDES, (labels, predictions), strict=True):
        reasons = versions.columns["reason"]
        units = np.flatnonzero(flags(reasons.is_valid())).tolist()
        for unit, reason in zip(units, reasons.drop_null().to_pylist(), strict=True):
            if unit not in faults or not reason.endswith(COUNTS_AS_EMPTY):
                faults[unit] = side, reason
    return dict(sorted(faults.items()))


def reject_table(
    faults: Faults,
    labels: Versions,
    predictions: Versions,
    day_of_unit: Array,
    days: Days,
    files: Sequence[str],
) -> pa.Table:
    """Return a row for each record without an id, and then one for each fault."""
    rows: list[Row] = []
    for side, versions in zip(SIDES, (labels, predictions), strict=True):
        columns = versions.records.columns
        if columns["document_id"].null_count:
            without_id = columns.filter(columns["document_id"].is_null()).to_pylist()
            rows += [row | {"side": side} for row in without_id]
    rows = [row for row in rows if row["day"] is None or row["day"] in days]
    if faults:
        units, names = list(faults), ["document_id", "model_version", "shadow", "file"]
        label_rows = labels.columns.select(names).take(units).to_pylist()
        prediction_rows = predictions.columns.select(names).take(units).to_pylist()
        for unit, label, row in zip(units, label_rows, prediction_rows, strict=True):
            (side, reason), day = faults[unit], int(day_of_unit[unit])
            if side == "ground_truth":
                row |= {"document_id": label["document_id"], "file": label["file"]}
            row["day"] = None if day == NO_DAY else date.fromordinal(day)
            rows.append(row | {"side": side, "reason": reason})
    if not rows:
        return _NO_REJECTS
    paths = dict(enumerate(files))
    return pa.Table.from_pylist([row | {"file": paths.get(row["file"])} for row in rows], _REJECTS)


def _oversized(labels: Versions, predictions: Versions, settings: Settings) -> Faults:
    sides, fields = (labels, predictions), labels.records.fields
    cells = [side.totals(side.records.cell_counts) for side in sides]
    text = [side.totals(side.records.byte_counts).astype(float) for side in sides]
    # No limit on a count is lower than that on line items.
    many_cells = np.maximum(*cells) > limits.MAX_LINE_ITEMS
    much_text = text[0] * text[1] > limits.MAX_CHARACTER_PAIRS
    faults: Faults = {}
    for side, size in zip(SIDES, text, strict=True):  # value rows may come in many records
        too_large = np.flatnonzero(size > limits.MAX_DOCUMENT_BYTES).tolist()
        faults |= dict.fromkeys(too_large, (side, limits.TOO_MUCH_TEXT))
    for unit in {*np.flatnonzero(many_cells | much_text).tolist()} - faults.keys():
        truth, predicted = (side.take(np.array([unit])).cells() for side in sides)
        if reason := _too_long(truth, fields):
            faults[unit] = "ground_truth", reason
        elif reason := _too_long(predicted, fields) or _too_costly(
            truth, predicted, fields, settings
        ):
            faults[unit] = "predictions", reason
    return faults


def _too_long(cells: Cells, fields: tuple[Field, ...]) -> str | None:
    if len(cells.cells) > limits.MAX_VALUES:
        return f"it has more than {limits.MAX_VALUES:,} values"
    sections = np.unique([field.section for field in fields], return_inverse=True)[1]
    in_rows = cells.cells[np.array([field.kind == TABLE for field in fields])[cells.cells["field"]]]
    rows = in_rows["line_item"].astype(np.int64) * len(fields) + sections[in_rows["field"]]
    if len(np.unique(rows)) > limits.MAX_LINE_ITEMS:
        return f"it has more than {limits.MAX_LINE_ITEMS:,} line items"
    return None


def _too_costly(
    truth: Cells, predicted: Cells, fields: tuple[Field, ...], settings: Settings
) -> str | None:
    true_field, predicted_field = truth.cells["field"], predicted.cells["field"]
    pairs = np.bincount(true_field, minlength=len(fields))
    pairs *= np.bincount(predicted_field, minlength=len(fields))
    if pairs.max() > limits.MAX_PAIRS_IN_FIELD:
        return (
            f"the field {fields[pairs.argmax()].name!r} has more than "
            f"{limits.MAX_PAIRS_IN_FIELD:,} pairs of true and predicted values"
        )
    single_pairs = _single_values(truth, len(fields)) @ _single_values(predicted, len(fields))
    if pairs.sum() - single_pairs > limits.MAX_REPEATED_PAIRS:
        return (
            f"it has more than {limits.MAX_REPEATED_PAIRS:,} pairs of true and predicted values "
            "in fields that are repeated within a header or a row"
        )
    true_length, length = (pc.utf8_length(side.texts).to_numpy() for side in (truth, predicted))
    # An exact field's value is compared, if wrong, with those of one predicted row only.
    places, place = np.unique(_places(predicted, len(fields)), return_inverse=True)
    compared = np.zeros(len(fields))
    np.maximum.at(compared, places % len(fields), np.bincount(place, length))
    rules = ([one.rule(field) for one in settings.alternatives] for field in fields)
    levenshtein = [any(rule.compare == "levenshtein" for rule in of_field) for of_field in rules]
    compared = np.where(levenshtein, np.bincount(predicted_field, length, len(fields)), compared)
    if np.bincount(true_field, true_length, len(fields)) @ compared > limits.MAX_CHARACTER_PAIRS:
        return (
            f"it has more than {limits.MAX_CHARACTER_PAIRS:,} pairs of true and predicted "
            "characters to compare"
        )
    return None


def _places(cells: Cells, fields: int) -> Array:
    """Pack each cell's row and field into one number."""
    return np.asarray(cells.cells["line_item"].astype(np.int64) * fields + cells.cells["field"])


def _single_values(cells: Cells, fields: int) -> Array:
    """Count, for each field, the headers and rows that have exactly one value of it."""
    places, values = np.unique(_places(cells, fields), return_counts=True)
    return np.bincount(places[values == 1] % fields, None, fields)
