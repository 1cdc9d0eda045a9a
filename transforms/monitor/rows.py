"""The rows of `drift` and `alerts`."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.fields import Field, Model, Row
from ..core.holidays import is_holiday
from ..schema import monitoring, tables
from ..schema.declaration import GROUP, Table, as_arrow
from . import signals
from .checks import Cause, Cell, Checks, Place
from .findings import Drift
from .incidents import Incident
from .messages import describe

MOST_SLICES_LISTED = 200  # the largest; any other is listed when it is behind an alert
_DECIMALS = 6  # moments are kept in single precision

ESTIMATES = Table("estimates", "Columns of `quality`.", (), (*GROUP, *tables.ESTIMATE_COLUMNS))


def drift_table(
    day: date,
    all_checks: Sequence[Checks],
    causes: Sequence[Cause],
    notes: Sequence[Drift],
    settings_changed: bool,
) -> pa.Table:
    parts, unlisted = [], dict.fromkeys(causes)
    for checks in all_checks:
        cells = {cell: cause for cause in causes if (cell := checks.cell(cause.place))}
        noted = [note.cell for note in notes if note.checks is checks]
        parts.append(_drift_rows(day, checks, cells, noted, settings_changed))
        for cause in cells.values():
            del unlisted[cause]
    absent = [
        _place_row(cause.place) | _cause_row(cause) | {"status": monitoring.TOO_FEW_DOCUMENTS}
        for cause in unlisted
    ]
    return pa.concat_tables(
        [*parts, pa.Table.from_pylist(absent, monitoring.DRIFT.schema)]
    ).combine_chunks()


def alert_row(day: date, incident: Incident) -> Row:
    lead = incident.lead
    today, reference = float(lead.checks.evidence.today[lead.cell]), lead.reference
    p_value = np.fmin.reduce(lead.checks.adjusted_p_value[:, lead.cell[1]])
    return _place_row(lead.place) | {
        "alert_id": incident.alert_id,
        "first_day": incident.first_day,
        "last_drift_day": day,
        "today": round(today, _DECIMALS),
        "reference": round(reference, _DECIMALS),
        "effect": round(today - reference, _DECIMALS),
        "adjusted_p_value": None if np.isnan(p_value) else float(p_value),
        "message": describe(incident),
    }


def estimate_rows(checks: Checks, columns: dict[str, Array]) -> pa.Table:
    return ESTIMATES.build(_group_columns(checks, np.arange(len(checks.slices))) | columns)


def read_causes(drift: pa.Table) -> list[Cause]:
    rows = drift.filter(drift["last_drift_day"].is_valid()).to_pylist()
    return [
        Cause(place_of(r), r["alert_id"], r["alert_first_day"], r["last_drift_day"], r["held_from"])
        for r in rows
        if r["signal"] in signals.SIGNALS
    ]


def place_of(row: Row) -> Place:
    return Place(
        Model.of(row),
        (row["slice_name"], row["slice_value"]),
        signals.SIGNALS[row["signal"]],
        None if row["field"] is None else Field(row["section"], row["field"]),
    )


def _place_row(place: Place) -> Row:
    values = (*place.model, *place.slice, place.signal.name, *(place.field or (None, None)))
    return dict(zip(monitoring.DRIFT.key, values, strict=True))


def _cause_row(cause: Cause) -> Row:
    return {
        "alert_id": cause.alert_id,
        "alert_first_day": cause.first_day,
        "last_drift_day": cause.last_day,
        "held_from": cause.held_from,
    }


def _texts(values: Sequence[str | None], index: Array) -> pa.Array:
    return as_arrow(values, pa.string()).take(index)


def _group_columns(checks: Checks, rows: Array) -> dict[str, pa.Array]:
    return {
        "model_version": pa.repeat(checks.model.version, len(rows)),
        "shadow": pa.repeat(checks.model.shadow, len(rows)),
        "slice_name": _texts([name for name, _ in checks.slices], rows),
        "slice_value": _texts([value for _, value in checks.slices], rows),
    }


def _listed(checks: Checks) -> Array:
    """Return a mask of the tests that get a row in `drift` even if no alert names them."""
    evidence = checks.evidence
    has_field = np.array([column.field is not None for column in checks.columns])
    is_mix = np.array([column.signal is signals.MIX for column in checks.columns])
    largest = np.argsort(-evidence.documents.max(1), kind="stable")[: MOST_SLICES_LISTED + 1]
    listed = np.zeros_like(checks.tested)
    listed[largest] = ~has_field & ((evidence.documents > 0) | checks.drifting)[largest]
    listed[0] = (~has_field | (evidence.documents[0] > 0)) & ~is_mix
    # The field with the most errors is the one in which a slice's labels can show the least.
    running = np.flatnonzero([c.signal is signals.CONFIDENT_ERRORS for c in checks.columns])
    if len(running):
        listed[largest, running[evidence.expected[np.ix_(largest, running)].argmax(1)]] = True
    return listed


def _drift_rows(
    day: date,
    checks: Checks,
    causes: Mapping[Cell, Cause],
    notes: Sequence[Cell],
    settings_changed: bool,
) -> pa.Table:
    evidence, listed, drifting = checks.evidence, _listed(checks), checks.drifting & ~checks.minor
    noted, suspect = np.zeros_like(listed), checks.suspect.copy()
    for cell in notes:
        listed[cell] = noted[cell] = True
    state = {name: np.full(listed.shape, None) for name in monitoring.DRIFT.schema.names[-4:]}
    for (row, column), cause in causes.items():
        if cause.last_day == day:
            drifting[row, column] = True
            state["alert_id"][drifting[:, column], column] = cause.alert_id
        suspect[[0, row], column] = False
    for cell, cause in causes.items():
        listed[cell] = True
        for name, value in _cause_row(cause).items():
            state[name][cell] = value
    cells = rows, columns = np.nonzero(listed | suspect)

    def figure(values: Array, known: Array) -> Array:
        return np.where(known[cells], values[cells].round(_DECIMALS) + 0.0, np.nan)

    has_today, has_reference = (evidence.documents > 0) | checks.tested, evidence.has_reference
    both = has_today & has_reference
    no_history = monitoring.SETTINGS_CHANGED if settings_changed else monitoring.TOO_LITTLE_HISTORY
    is_weekly = np.array([c.signal in (signals.VOLUME, signals.MIX) for c in checks.columns])
    statuses = {
        monitoring.DRIFTING: drifting[cells],
        monitoring.HOLIDAY: is_weekly[columns] & is_holiday(day, checks.settings.monitor.holidays),
        monitoring.TOO_FEW_DOCUMENTS: ~evidence.has_today[cells],
        no_history: ~has_reference[cells],
        monitoring.NOTE: noted[cells],
        monitoring.SUSPECT: suspect[cells],
        monitoring.OK: np.ones(len(rows), np.bool_),
    }
    fields = [column.field or (None, None) for column in checks.columns]
    return monitoring.DRIFT.build(
        {
            **_group_columns(checks, rows),
            "signal": _texts([column.signal.name for column in checks.columns], columns),
            "section": _texts([section for section, _ in fields], columns),
            "field": _texts([name for _, name in fields], columns),
            "status": _texts([*statuses], np.argmax([*statuses.values()], axis=0)),
            "documents": evidence.documents[cells].round(1),
            "today": figure(evidence.today, has_today),
            "reference": figure(evidence.reference, has_reference),
            "effect": figure(evidence.today - evidence.reference, both),
            "mix_effect": figure(evidence.expected - evidence.reference, both),
            "within_effect": figure(checks.within, both),
            "adjusted_p_value": checks.adjusted_p_value[cells],
            "detectable_change": checks.detectable(rows, columns).round(_DECIMALS),
            "reference_days": evidence.days[cells].astype(np.int64),
            "reference_model": _texts(list(checks.reference_models), columns),
            **{name: values[cells] for name, values in state.items()},
        }
    )
