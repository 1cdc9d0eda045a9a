"""The units that cannot be scored, as they are unreadable or too large, and their `rejects`."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import limits
from ..core.arrays import Array, flags
from ..core.batch import Cells
from ..core.days import Days
from ..core.fields import Field, Side
from ..schema.documents import REJECTS
from ..settings.models import Settings
from .match import NO_DAY, Matching
from .versions import Versions

_REJECTS = REJECTS.schema.append(pa.field("day", pa.date32()))
NO_REJECTS = _REJECTS.empty_table()


Faults = dict[int, tuple[Side, str]]


def find_faults(
    labels: Versions, label: Array, predictions: Versions, prediction: Array, settings: Settings
) -> Faults:
    """The units that cannot be scored, each with the side at fault and the reason."""
    faults: Faults = {
        int(unit): (side, reason)
        for unit, side, reason in _oversize(labels, label, predictions, prediction, settings)
    }
    sides: tuple[tuple[Side, Versions, Array], ...] = (
        ("ground_truth", labels, label),
        ("predictions", predictions, prediction),
    )
    for side, versions, chosen in sides:
        reasons = versions.columns["reason"]
        if reasons.null_count < len(reasons):
            bad = np.append(flags(reasons.is_valid()), False)[chosen]
            texts = reasons.take(chosen[bad]).to_pylist()
            faults |= {u: (side, t) for u, t in zip(bad.nonzero()[0].tolist(), texts, strict=True)}
    return dict(sorted(faults.items()))


def reject_table(
    sides: Matching,
    faults: Faults,
    units: tuple[Array, Array, Array],
    days: Days,
    files: Sequence[str],
) -> pa.Table:
    """A row for each record without an id, and for each fault of the (label, prediction, day)."""
    rows = [row for row in sides.without_id if row["day"] is None or row["day"] in days]
    if faults:
        label, prediction, day = (column[list(faults)] for column in units)
        names = ["document_id", "model_version", "shadow", "file"]
        for (side, reason), own, answer, when in zip(
            faults.values(),
            sides.labels.rows(label).select(names).to_pylist(),
            sides.predictions.rows(prediction).select(names).to_pylist(),
            day.tolist(),
            strict=True,
        ):
            if side == "ground_truth":
                answer |= {"document_id": own["document_id"], "file": own["file"]}
            answer["day"] = None if when == NO_DAY else date.fromordinal(when)
            rows.append(answer | {"side": side, "reason": reason})
    if not rows:
        return NO_REJECTS
    paths = dict(enumerate(files))
    return pa.Table.from_pylist([row | {"file": paths.get(row["file"])} for row in rows], _REJECTS)


def _oversize(
    labels: Versions, label: Array, predictions: Versions, prediction: Array, settings: Settings
) -> Iterator[tuple[int, Side, str]]:
    """The unit, the side and the reason for each pair of versions that is too large."""
    sides = (labels, label), (predictions, prediction)
    cells = [side.totals(side.records.cell_counts, chosen) for side, chosen in sides]
    text = [side.totals(side.records.byte_counts, chosen).astype(float) for side, chosen in sides]
    # No limit on a count is lower than that on line items.
    many_cells = np.maximum(*cells) > limits.MAX_LINE_ITEMS
    for unit in np.flatnonzero(
        many_cells | (text[0] * text[1] > limits.MAX_CHARACTER_PAIRS)
    ).tolist():
        truth, predicted = (side.cells(chosen[unit : unit + 1]) for side, chosen in sides)
        fields = labels.records.fields
        if reason := _too_long(truth, fields):
            yield unit, "ground_truth", reason
        elif reason := _too_long(predicted, fields) or _too_costly(
            truth, predicted, fields, settings
        ):
            yield unit, "predictions", reason


def _too_long(cells: Cells, fields: tuple[Field, ...]) -> str | None:
    if len(cells.cells) > limits.MAX_VALUES:
        return f"it has more than {limits.MAX_VALUES:,} values"
    in_rows = np.array([field.section == "line_items" for field in fields])[cells.cells["field"]]
    if len(np.unique(cells.cells["line_item"][in_rows])) > limits.MAX_LINE_ITEMS:
        return f"it has more than {limits.MAX_LINE_ITEMS:,} line items"
    return None


def _too_costly(
    truth: Cells, predicted: Cells, fields: tuple[Field, ...], settings: Settings
) -> str | None:
    true_field, predicted_field = truth.cells["field"], predicted.cells["field"]
    pairs = np.bincount(true_field, None, len(fields)) * np.bincount(
        predicted_field, None, len(fields)
    )
    if pairs.max() > limits.MAX_PAIRS_IN_FIELD:
        return (
            f"the field {fields[pairs.argmax()].name!r} has more than "
            f"{limits.MAX_PAIRS_IN_FIELD:,} pairs of true and predicted values"
        )
    lone_pairs = _lone_values(truth, len(fields)) @ _lone_values(predicted, len(fields))
    if pairs.sum() - lone_pairs > limits.MAX_REPEATED_PAIRS:
        return (
            f"it has more than {limits.MAX_REPEATED_PAIRS:,} pairs of true and predicted values "
            "in fields that are repeated within a header or a row"
        )
    true_length, length = (pc.utf8_length(side.texts).to_numpy() for side in (truth, predicted))
    # An exact field's value is compared, if wrong, with those of one predicted row only.
    places, place = np.unique(_places(predicted, len(fields)), return_inverse=True)
    rivals = np.zeros(len(fields))
    np.maximum.at(rivals, places % len(fields), np.bincount(place, length))
    levenshtein = [settings.rule(field).compare == "levenshtein" for field in fields]
    rivals = np.where(levenshtein, np.bincount(predicted_field, length, len(fields)), rivals)
    if np.bincount(true_field, true_length, len(fields)) @ rivals > limits.MAX_CHARACTER_PAIRS:
        return (
            f"it has more than {limits.MAX_CHARACTER_PAIRS:,} pairs of true and predicted "
            "characters to compare"
        )
    return None


def _places(cells: Cells, fields: int) -> Array:
    """One number for each cell's row and field."""
    return np.asarray(cells.cells["line_item"].astype(np.int64) * fields + cells.cells["field"])


def _lone_values(cells: Cells, fields: int) -> Array:
    """For each field, how many groups have exactly one value of it."""
    places, values = np.unique(_places(cells, fields), return_counts=True)
    return np.bincount(places[values == 1] % fields, None, fields)
