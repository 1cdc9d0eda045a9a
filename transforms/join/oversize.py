"""Finding the documents that are past a limit, before any work is spent on them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ..core import limits
from ..core.batch import Array, Cells
from ..core.fields import Field, Side
from ..settings.models import Settings
from .versions import Versions


def oversize(
    labels: Versions, label: Array, predictions: Versions, prediction: Array, settings: Settings
) -> Iterator[tuple[int, Side, str]]:
    """The unit, the side and the reason for each pair of versions that is too large."""
    sides = (labels, label), (predictions, prediction)
    cells = [side.totals(side.records.cell_counts, chosen) for side, chosen in sides]
    text = [side.totals(side.records.byte_counts, chosen).astype(float) for side, chosen in sides]
    for unit in _could_be_past(cells, text).nonzero()[0]:
        truth, predicted = (side.cells(chosen[unit : unit + 1]) for side, chosen in sides)
        if fault := past_limit(truth, predicted, labels.records.fields, settings):
            yield unit, *fault


def past_limit(
    truth: Cells, predicted: Cells, fields: tuple[Field, ...], settings: Settings
) -> tuple[Side, str] | None:
    """The side and the reason, if this one document is too large."""
    sides = truth, predicted
    if not _could_be_past([len(side.cells) for side in sides], [len(side.text) for side in sides]):
        return None
    if reason := _too_long(truth, fields):
        return "ground_truth", reason
    reason = _too_long(predicted, fields) or _too_costly(truth, predicted, fields, settings)
    return ("predictions", reason) if reason else None


def _could_be_past(cells: Sequence[Any], text: Sequence[Any]) -> Any:
    """Judged by each side's count of cells and of bytes. No limit on counts is lower than this."""
    many_cells = np.maximum(*cells) > limits.MAX_LINE_ITEMS
    return many_cells | (text[0] * text[1] > limits.MAX_CHARACTER_PAIRS)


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
    places: Array = cells.cells["line_item"].astype(np.int64) * fields + cells.cells["field"]
    return places


def _lone_values(cells: Cells, fields: int) -> Array:
    """For each field, how many groups have exactly one value of it."""
    places, values = np.unique(_places(cells, fields), return_counts=True)
    return np.bincount(places[values == 1] % fields, None, fields)
