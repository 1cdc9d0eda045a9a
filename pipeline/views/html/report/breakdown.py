"""The tables of slices, fields and models, with the largest loss first."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from docscore.transforms.aggregate.rates import field_f1
from docscore.transforms.core.fields import ALL, NONE, Model, Row
from docscore.transforms.schema.declaration import FIELD_KEYS, MODEL_KEYS, SLICE_KEYS
from docscore.transforms.schema.metrics import (
    AUTOMATION_RATE,
    ERROR_COUNTS,
    F1,
    FLAWED_RATE,
    SILENT_ERROR_RATE,
    Metric,
    Q,
)
from docscore.transforms.schema.tables import FIELDS
from docscore.transforms.stats.group_by import add_up, equals, find_rows, numbers, with_columns
from docscore.transforms.store.tables import Store

from ...formatting import model_title, section_title, slice_title
from ...listing import Cell, Listing, count, words
from . import cells, figures
from .figures import THIN, by_key, change, on_days, pool
from .headline import leading_first
from .periods import Periods

Key = tuple[str, ...]
Fields = list[pa.Table]  # `field_figures` of the recent days and of the reference days

_KEYS = (*SLICE_KEYS, *FIELD_KEYS)
_FIELD_SUMS = (
    *("correct", *ERROR_COUNTS, "f1_nn", "f1_nd", "f1_dd"),
    *("predicted", "labeled_documents", "confident_errors", "blocked_documents"),
)


def field_figures(store: Store, days: Sequence[date], *, by_model: bool = False) -> pa.Table:
    """Return each field's sums and F1 in each slice, for the live models together or for each."""
    if by_model:
        keys = [*MODEL_KEYS, *_KEYS]
        sums = add_up(store.rows(FIELDS, days, [*keys, *_FIELD_SUMS]), keys, _FIELD_SUMS)
    else:
        rows = figures.live(store.rows(FIELDS, days, ["shadow", *_KEYS, *_FIELD_SUMS]))
        sums = add_up(rows, _KEYS, _FIELD_SUMS)
    return with_columns(sums, field_f1(sums).figures(F1.name))


def field_listing(fields: Fields, alerts: list[Row], confident: bool) -> Listing:
    rows, old = (by_key(t.filter(equals(t, "slice_name", ALL)), FIELD_KEYS) for t in fields)
    alerted = {(alert["section"], alert["field"]) for alert in alerts}
    labeled = any(row["f1"] is not None for row in rows.values())

    def describe(key: Key) -> dict[str, Cell]:
        row, thin = rows[key], labeled and rows[key]["labeled_documents"] < THIN

        def of_labels(name: str) -> Cell:
            return count(None if row["f1"] is None else row[name])

        return {
            "Field": words(row["field"], alert=key in alerted, thin=thin),
            **_with_change(F1, row, old.get(key)),
            "Section": words(section_title(row["section"])),
            "Predicted": count(row["predicted"]),
            "Labels": of_labels("labeled_documents"),
            **{name.capitalize(): of_labels(name) for name in ERROR_COUNTS},
            "Confident errors": of_labels("confident_errors") if confident else Cell(""),
            "Holds back": count(row["blocked_documents"] if confident else None),
        }

    ranked = _by_loss(F1, rows, old, "labeled_documents")
    if not labeled:
        ranked.sort(key=lambda key: -rows[key]["blocked_documents"])
    return cells.capped_listing(ranked, describe)


def slice_listing(
    quality: pa.Table, periods: Periods, metrics: list[Metric], fields: Fields, alerts: list[Row]
) -> tuple[Listing, list[Key]]:
    """Return the table of slices, ranked by the first metric, and their keys in that order."""
    rows, old = (
        by_key(pool(on_days(figures.live(quality), days), SLICE_KEYS), SLICE_KEYS)
        for days in (periods.recent, periods.reference)
    )
    everything = rows.pop((ALL, ALL), None)
    sample = "labeled" if everything and everything["labeled"] else "documents"
    alerted = {(alert["slice_name"], alert["slice_value"]) for alert in alerts}
    worst_fields = _fields_that_lost_most(*fields)

    def describe(key: Key) -> dict[str, Cell]:
        row = rows[key]
        tags = {"alert": key in alerted, "thin": row[sample] < THIN}
        return {
            "Slice": words(slice_title(*key), **tags, reviewed_only=row["reviewed_only"]),
            **(_with_change(metrics[0], row, old.get(key)) if metrics else {}),
            "Field that lost most": words(worst_fields.get(key, "")),
            **_counts(row),
            **{metric.heading: cells.figure(metric, row) for metric in metrics[1:]},
        }

    ranked = _by_loss(metrics[0] if metrics else F1, rows, old, sample)
    return cells.capped_listing(ranked, describe), ranked


def model_listing(
    quality: pa.Table, periods: Periods, confident: bool, ranked: Sequence[Model] = ()
) -> Listing:
    """Return the table of models. It leaves the quality of those in `ranked` to the ranking."""
    quality_metrics = (FLAWED_RATE, Q, F1)
    automation = (SILENT_ERROR_RATE, AUTOMATION_RATE) if confident else ()
    metrics = leading_first([*quality_metrics, *automation])
    rows = pool(on_days(figures.whole(quality), {*periods.recent, periods.day}), MODEL_KEYS)
    models = [row for row in rows.to_pylist() if row["model_version"] != NONE]
    models.sort(key=lambda row: (row["shadow"], -row["documents"]))

    def describe(row: Row) -> dict[str, Cell]:
        return {
            "Model": words(
                model_title(*Model.of(row)),
                reviewed_only=row["reviewed_only"],
                provisional=row["provisional"],
            ),
            **_counts(row),
            **{metric.heading: cells.figure(metric, row) for metric in metrics},
            **{metric.heading: Cell("") for metric in quality_metrics if Model.of(row) in ranked},
        }

    return cells.capped_listing(models, describe)


def _counts(row: Row) -> dict[str, Cell]:
    return {"Documents": count(row["documents"]), "Labels": count(row["labeled"] or None)}


def _with_change(metric: Metric, row: Row, before: Row | None) -> dict[str, Cell]:
    return {
        metric.heading: cells.figure(metric, row),
        "Change": cells.difference(metric, change(metric, row, before)),
        "95% interval": cells.interval(metric, row),
    }


def _by_loss(metric: Metric, rows: dict[Key, Row], old: dict[Key, Row], sample: str) -> list[Key]:
    """Sort clear losses first. Other thin rows come last, since they change most by chance."""

    def rank(key: Key) -> tuple[bool, bool, bool, float, float]:
        row, moved = rows[key], change(metric, rows[key], old.get(key))
        value, amount = row[metric.name], moved.amount if moved else 0
        lost = bool(moved and moved.clear and amount < 0)
        return not lost, value is None, not lost and row[sample] < THIN, amount, value or 0

    return sorted(rows, key=rank)


def _fields_that_lost_most(now: pa.Table, before: pa.Table) -> dict[Key, str]:
    """Name the field with the largest clear fall in F1, for each slice that has one."""
    earlier = find_rows(now, before, _KEYS)
    now, before = now.filter(earlier >= 0), before.take(earlier[earlier >= 0])
    # Among many thin slices, some field always seems to have fallen.
    enough = numbers(now, "labeled_documents") >= THIN
    fell = np.flatnonzero(enough & (numbers(now, "f1_high") < numbers(before, "f1_low")))
    fell = fell[np.argsort(numbers(before, "f1")[fell] - numbers(now, "f1")[fell])]
    worst_fields: dict[Key, str] = {}
    for row, old in zip(now.take(fell).to_pylist(), before.take(fell).to_pylist(), strict=True):
        if (moved := change(F1, row, old)) and moved.clear:
            loss = cells.difference(F1, moved).text
            worst_fields[row["slice_name"], row["slice_value"]] = f"{row['field']} {loss}"
    return worst_fields
