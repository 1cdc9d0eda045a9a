"""An alert in words. Messages name models, slices and fields, never a value."""

from collections.abc import Iterable

from ..core.fields import Field, Row
from . import signals
from .checks import Place
from .findings import Drift
from .incidents import Incident
from .profile import TRAFFIC, WHOLE, Slice

_SECTIONS = {"header": "header field", "line_items": "line-item field", "entities": "entity type"}
_MOST_NAMED = 3


def describe(incident: Incident) -> str:
    lead = incident.lead
    place = lead.place
    sentences = [f"{where(place)}, {_change(lead)} {_reference(lead)}."]

    evidence = lead.checks.evidence
    mix = evidence.expected[lead.cell] - evidence.reference[lead.cell]
    if lead.has_reference and abs(mix) >= abs(lead.checks.within[lead.cell]) / 5:
        sentences.append(f"The mix of slices accounts for {mix:+{place.signal.style}}.")

    others = sorted((f for f in incident.findings if f is not lead), key=lambda f: -f.strength)
    nearby = [f for f in others if f.place[:2] == place[:2] and not f.place.signal.is_trend]
    if also := _harm_done(lead) or nearby[:1]:
        sentences.append(f"Also, {', and '.join(map(_change, also))}.")
    places = [finding.place for finding in others]
    for kind, names in {
        "fields": [field_words(p.field) for p in places if p.field and p.field != place.field],
        "slices": [slice_words(p.slice) for p in places if p.slice not in (place.slice, WHOLE)],
        "models": [str(p.model) for p in places if p.model not in (place.model, TRAFFIC)],
    }.items():
        if names:
            sentences.append(f"Other {kind} affected: {some_of(names)}.")
    if any(finding.place.signal is signals.ESTIMATE_GAP for finding in incident.findings):
        sentences.append("The labels contradict the estimate from confidences.")
    return " ".join(sentences)


def _harm_done(lead: Drift) -> list[Drift]:
    """Return the findings for silent errors and Q in the lead's slice, if they are worse too."""
    checks, felt = lead.checks, (signals.SILENT_ERRORS, signals.Q)
    cells = (checks.cell(lead.place._replace(signal=signal, field=None)) for signal in felt)
    return [Drift(checks, c) for c in cells if c and c != lead.cell and checks.still_drifting(c)]


def _change(finding: Drift) -> str:
    signal = finding.place.signal
    verb = (
        f"has been {{}} since {finding.since}"
        if finding.since < finding.checks.days[-1]
        else "is {}"
    )
    today = format(finding.checks.evidence.today[finding.cell], f"z{signal.style}")
    usual = format(finding.reference, f"z{signal.style}")
    return f"{subject(finding.place)} {verb.format(today)}, against {usual}"


def _reference(finding: Drift) -> str:
    model, _, signal, _ = finding.place
    if not finding.has_reference:
        return "for all documents on the reference days; the slice has no history"
    if signal in (signals.VOLUME, signals.MIX):
        return "on such a day in the reference"
    days = finding.checks.evidence.days[finding.cell]
    reference = f"on {days:.0f} {'baseline' if signal.is_trend else 'reference'} days"
    other = finding.reference_model
    return reference if other in (None, model.version) else f"{reference} with model {other!r}"


def field_words(field: Field) -> str:
    if field.section not in _SECTIONS:
        return f"field {field.name!r} of table {field.section!r}"
    return f"{_SECTIONS[field.section]} {field.name!r}"


def slice_words(slice_: Slice) -> str:
    return f"{slice_[0]} {slice_[1]!r}"


def unconfirmed(alert: Row) -> Row:
    """Return an open alert that did not drift today, so that nobody takes its figures for new."""
    opening = f"Last seen on {alert['last_drift_day']}, and not yet shown to be over. "
    return alert | {"message": opening + alert["message"].removeprefix(opening)}


def where(place: Place) -> str:
    documents = "Over all documents" if place.slice == WHOLE else f"For {slice_words(place.slice)}"
    return documents if place.model == TRAFFIC else f"{documents} with {place.model}"


def subject(place: Place) -> str:
    return place.signal.subject.format(place.field and field_words(place.field))


def some_of(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
