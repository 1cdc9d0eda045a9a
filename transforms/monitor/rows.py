"""The rows of `drift` and `alerts`. Messages name models, slices and fields, never a value."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.fields import Field, Model, Row
from ..schema import monitoring, tables
from ..schema.declaration import GROUP, Table, as_arrow
from . import signals
from .checks import Cause, Cell, Checks, Place
from .findings import Drift
from .incidents import Incident
from .profile import TRAFFIC, WHOLE, Slice

MOST_SLICES_LISTED = 200  # the largest; any other is listed when it is behind an alert
_DECIMALS = 6  # moments are kept in single precision

ESTIMATES = Table("estimates", "Columns of `quality`.", (), (*GROUP, *tables.ESTIMATE_COLUMNS))

_SECTIONS = {"header": "header field", "line_items": "line-item field", "entities": "entity type"}
_MOST_NAMED = 3


def drift_table(
    day: date, all_checks: Sequence[Checks], causes: Sequence[Cause], settings_changed: bool
) -> pa.Table:
    parts, unlisted = [], dict.fromkeys(causes)
    for checks in all_checks:
        cells = {cell: cause for cause in causes if (cell := checks.cell(cause.place))}
        parts.append(_drift_rows(day, checks, cells, settings_changed))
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
    return listed


def _drift_rows(
    day: date, checks: Checks, causes: Mapping[Cell, Cause], settings_changed: bool
) -> pa.Table:
    evidence, listed, drifting = checks.evidence, _listed(checks), checks.drifting.copy()
    state = {name: np.full(listed.shape, None) for name in monitoring.DRIFT.schema.names[-4:]}
    for (row, column), cause in causes.items():
        if cause.last_day == day:
            drifting[row, column] = True
            state["alert_id"][drifting[:, column], column] = cause.alert_id
    for cell, cause in causes.items():
        listed[cell] = True
        for name, value in _cause_row(cause).items():
            state[name][cell] = value
    cells = rows, columns = np.nonzero(listed)

    def figure(values: Array, known: Array) -> Array:
        return np.where(known[cells], values[cells].round(_DECIMALS) + 0.0, np.nan)

    has_today, has_reference = (evidence.documents > 0) | checks.tested, evidence.has_reference
    both = has_today & has_reference
    no_history = monitoring.SETTINGS_CHANGED if settings_changed else monitoring.TOO_LITTLE_HISTORY
    status = np.select(
        [drifting[cells], ~evidence.has_today[cells], ~has_reference[cells]], [1, 2, 3]
    )
    statuses = [monitoring.OK, monitoring.DRIFTING, monitoring.TOO_FEW_DOCUMENTS, no_history]
    fields = [column.field or (None, None) for column in checks.columns]
    return monitoring.DRIFT.build(
        {
            **_group_columns(checks, rows),
            "signal": _texts([column.signal.name for column in checks.columns], columns),
            "section": _texts([section for section, _ in fields], columns),
            "field": _texts([name for _, name in fields], columns),
            "status": _texts(statuses, status),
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


def describe(incident: Incident) -> str:
    lead = incident.lead
    place = lead.place
    where = "Over all documents" if place.slice == WHOLE else f"For {_slice(place.slice)}"
    model = "" if place.model == TRAFFIC else f" with {place.model}"
    sentences = [f"{where}{model}, {_change(lead)} {_reference(lead)}."]

    evidence = lead.checks.evidence
    mix = evidence.expected[lead.cell] - evidence.reference[lead.cell]
    if lead.has_reference and abs(mix) >= abs(lead.checks.within[lead.cell]) / 5:
        sentences.append(f"The mix of slices accounts for {mix:+{place.signal.style}}.")

    others = sorted((f for f in incident.findings if f is not lead), key=lambda f: -f.strength)
    nearby = [f for f in others if f.place[:2] == place[:2] and not f.place.signal.is_trend]
    also = _fall_in_q(lead) + nearby
    if also:
        sentences.append(f"Also, {_change(also[0])}.")
    for kind, names in {
        "fields": [_field(f) for o in others if (f := o.place.field) and f != place.field],
        "slices": [_slice(s) for o in others if (s := o.place.slice) not in (place.slice, WHOLE)],
        "models": [str(m) for o in others if (m := o.place.model) not in (place.model, TRAFFIC)],
    }.items():
        if distinct := list(dict.fromkeys(names)):
            rest = len(distinct) - _MOST_NAMED
            more = f" and {rest} more" if rest > 0 else ""
            sentences.append(f"Other {kind} affected: {', '.join(distinct[:_MOST_NAMED])}{more}.")
    if any(finding.place.signal is signals.ESTIMATE_GAP for finding in incident.findings):
        sentences.append("The labels contradict the estimate from confidences.")
    return " ".join(sentences)


def _fall_in_q(lead: Drift) -> list[Drift]:
    """Return the finding for Q in the lead's slice, if labels show that Q fell too."""
    cell = lead.checks.cell(lead.place._replace(signal=signals.Q, field=None))
    if cell and cell != lead.cell and lead.checks.still_drifting(cell):
        return [Drift(lead.checks, cell)]
    return []


def _change(finding: Drift) -> str:
    _, _, signal, field = finding.place
    subject = signal.subject.format(field and _field(field))
    verb = "has averaged {} over the last week" if signal.is_trend else "is {}"
    today = format(finding.checks.evidence.today[finding.cell], f"z{signal.style}")
    return f"{subject} {verb.format(today)}, against {finding.reference:z{signal.style}}"


def _reference(finding: Drift) -> str:
    model, _, signal, _ = finding.place
    if not finding.has_reference:
        return "for all documents on the reference days; the slice has no history"
    if signal in (signals.VOLUME, signals.MIX):
        return "on the same weekday in the reference"
    days = finding.checks.evidence.days[finding.cell]
    reference = f"on {days:.0f} {'baseline' if signal.is_trend else 'reference'} days"
    other = finding.reference_model
    return reference if other in (None, model.version) else f"{reference} with model {other!r}"


def _field(field: Field) -> str:
    if field.section not in _SECTIONS:
        return f"field {field.name!r} of table {field.section!r}"
    return f"{_SECTIONS[field.section]} {field.name!r}"


def _slice(slice_: Slice) -> str:
    return f"{slice_[0]} {slice_[1]!r}"
