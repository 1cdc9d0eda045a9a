"""The tables of slices, fields and models, with the largest loss first."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from docscore.transforms.aggregate.field_tables import field_f1
from docscore.transforms.core.fields import ALL, NONE
from docscore.transforms.schema.sum_kind import MODEL_KEYS
from docscore.transforms.schema.summaries import FIELDS
from docscore.transforms.stats.group_by import add_up, equals, find_rows, numbers

from ... import formatting as cells
from ...formatting import Cell, Listing
from . import figures
from .figures import F1, SLICE_KEYS, THIN, Measure, by_key, change, on_days, pool
from .periods import Periods
from .stored import Row, Stored

Key = tuple[str, ...]

_REVIEWED = "reviewed only"
_MOST_ROWS = 500
_FIELD_KEYS = ("section", "field")
_KEYS = (*SLICE_KEYS, *_FIELD_KEYS)
_OUTCOMES = ("wrong", "missing", "spurious")
_FIELD_SUMS = (
    *("correct", *_OUTCOMES, "f1_nn", "f1_nd", "f1_dd"),
    *("predicted", "labeled_documents", "confident_errors", "blocked_documents"),
)


def field_figures(stored: Stored, days: Sequence[date]) -> pa.Table:
    rows = figures.live(stored.rows(FIELDS, days, ["shadow", *_KEYS, *_FIELD_SUMS]))
    sums = add_up(rows, _KEYS, _FIELD_SUMS)
    return figures.with_columns(sums, field_f1(sums).columns(F1.name))


def field_listing(now: pa.Table, before: pa.Table, alerts: list[Row], confident: bool) -> Listing:
    rows, old = (by_key(t.filter(equals(t, "slice_name", ALL)), _FIELD_KEYS) for t in (now, before))
    alerted = {(alert["section"], alert["field"]) for alert in alerts}
    labeled = any(row["f1"] is not None for row in rows.values())

    def describe(key: Key) -> dict[str, Cell]:
        row, thin = rows[key], labeled and rows[key]["labeled_documents"] < THIN

        def of_labels(name: str) -> Cell:
            return cells.count(None if row["f1"] is None else row[name])

        return {
            "Field": cells.words(row["field"], "alert" * (key in alerted), "thin" * thin),
            **_judged(F1, row, old.get(key)),
            "Section": cells.words(cells.SECTION_TITLES[row["section"]]),
            "Predicted": cells.count(row["predicted"]),
            "Labels": of_labels("labeled_documents"),
            **{name.capitalize(): of_labels(name) for name in _OUTCOMES},
            "Confident errors": of_labels("confident_errors") if confident else Cell(""),
            "Holds back": cells.count(row["blocked_documents"] if confident else None),
        }

    ranked = _by_loss(F1, rows, old, "labeled_documents")
    if not labeled:
        ranked.sort(key=lambda key: -rows[key]["blocked_documents"])
    return cells.listing([*map(describe, ranked[:_MOST_ROWS])], len(ranked[_MOST_ROWS:]))


def slice_listing(
    quality: pa.Table,
    periods: Periods,
    measures: Sequence[Measure],
    fields: tuple[pa.Table, pa.Table],
    alerts: list[Row],
) -> tuple[Listing, list[Key]]:
    """The table, ranked by the first of the measures, and its slices in that order."""
    rows, old = (
        by_key(pool(on_days(figures.live(quality), days), SLICE_KEYS), SLICE_KEYS)
        for days in (periods.recent, periods.reference)
    )
    everything = rows.pop((ALL, ALL), None)
    sample = "labeled" if everything and everything["labeled"] else "documents"
    alerted = {(alert["slice_name"], alert["slice_value"]) for alert in alerts}
    culprits = _fields_that_lost_most(*fields)

    def describe(key: Key) -> dict[str, Cell]:
        row = rows[key]
        tags = {
            "alert": key in alerted,
            "thin": row[sample] < THIN,
            _REVIEWED: row["reviewed_only"],
        }
        return {
            "Slice": cells.words(cells.slice_title(*key), *(tag for tag in tags if tags[tag])),
            **(_judged(measures[0], row, old.get(key)) if measures else {}),
            "Field that lost most": cells.words(culprits.get(key, "")),
            **_counts(row),
            **{measure.title: cells.figure(measure, row) for measure in measures[1:]},
        }

    ranked = _by_loss(measures[0] if measures else F1, rows, old, sample)
    return cells.listing([*map(describe, ranked[:_MOST_ROWS])], len(ranked[_MOST_ROWS:])), ranked


def model_listing(quality: pa.Table, periods: Periods, confident: bool) -> Listing:
    measures = [figures.Q, F1, *[figures.AUTOMATED, figures.SILENT_ERRORS] * confident]
    rows = pool(on_days(figures.whole(quality), {*periods.recent, periods.day}), MODEL_KEYS)
    models = [row for row in rows.to_pylist() if row["model_version"] != NONE]
    models.sort(key=lambda row: (row["shadow"], -row["documents"]))
    described = [
        {
            "Model": cells.words(cells.model_title(row), _REVIEWED * row["reviewed_only"]),
            **_counts(row),
            **{measure.title: cells.figure(measure, row) for measure in measures},
        }
        for row in models[:_MOST_ROWS]
    ]
    return cells.listing(described, len(models[_MOST_ROWS:]))


def _counts(row: Row) -> dict[str, Cell]:
    return {
        "Documents": cells.count(row["documents"]),
        "Labels": cells.count(row["labeled"] or None),
    }


def _judged(measure: Measure, row: Row, before: Row | None) -> dict[str, Cell]:
    return {
        measure.title: cells.figure(measure, row),
        "Change": cells.difference(measure, change(measure, row, before)),
        "95% interval": cells.interval(measure, row),
    }


def _by_loss(measure: Measure, rows: dict[Key, Row], old: dict[Key, Row], sample: str) -> list[Key]:
    """Clear losses lead. Other thin rows come last, since chance gives them the largest changes."""

    def rank(key: Key) -> tuple[bool, bool, bool, float, float]:
        row, moved = rows[key], change(measure, rows[key], old.get(key))
        value, amount = row[measure.name], moved.amount if moved else 0
        lost = bool(moved and moved.clear and amount < 0)
        return not lost, value is None, not lost and row[sample] < THIN, amount, value or 0

    return sorted(rows, key=rank)


def _fields_that_lost_most(now: pa.Table, before: pa.Table) -> dict[Key, str]:
    """For each slice that has one, the field with the largest clear fall in F1."""
    earlier = find_rows(now, before, _KEYS)
    now, before = now.filter(earlier >= 0), before.take(earlier[earlier >= 0])
    # Among many thin slices, some field always seems to have fallen.
    enough = numbers(now, "labeled_documents") >= THIN
    fell = np.flatnonzero(enough & (numbers(now, "f1_high") < numbers(before, "f1_low")))
    fell = fell[np.argsort(numbers(before, "f1")[fell] - numbers(now, "f1")[fell])]
    culprits: dict[Key, str] = {}
    for row, old in zip(now.take(fell).to_pylist(), before.take(fell).to_pylist(), strict=True):
        if (moved := change(F1, row, old)) and moved.clear:
            loss = cells.difference(F1, moved).text
            culprits[row["slice_name"], row["slice_value"]] = f"{row['field']} {loss}"
    return culprits
