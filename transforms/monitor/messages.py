"""Describing an incident. The sentences name models, slices and fields, but never a value."""

from ..core.fields import Field
from . import signals
from .findings import Drift
from .incidents import Incident
from .profile import TRAFFIC, WHOLE, Slice

_SECTIONS = {"header": "header field", "line_items": "line-item field", "entities": "entity type"}
_MOST_NAMED = 3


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
    return f"{_SECTIONS[field.section]} {field.name!r}"


def _slice(slice_: Slice) -> str:
    return f"{slice_[0]} {slice_[1]!r}"
