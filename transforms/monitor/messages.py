"""An incident in plain sentences. They name models, slices and fields, and never a value."""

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
    also = _fall_in_q(lead) + [
        other
        for other in others
        if other.place[:2] == place[:2] and not other.place.signal.is_trend
    ]
    if also:
        sentences.append(f"Also, {_change(also[0])}.")
    for kind, names in {
        "fields": [_field(f) for o in others if (f := o.place.field) and f != place.field],
        "slices": [_slice(s) for o in others if (s := o.place.slice) not in (place.slice, WHOLE)],
        "models": [str(m) for o in others if (m := o.place.model) not in (place.model, TRAFFIC)],
    }.items():
        distinct = list(dict.fromkeys(names))
        more = f" and {len(distinct) - _MOST_NAMED} more" * (len(distinct) > _MOST_NAMED)
        if distinct:
            sentences.append(f"Other {kind} affected: {', '.join(distinct[:_MOST_NAMED])}{more}.")
    if any(finding.place.signal is signals.ESTIMATE_GAP for finding in incident.findings):
        sentences.append("The labels contradict the estimate from confidences.")
    return " ".join(sentences)


def reference_of(finding: Drift) -> float:
    """A slice without a history is set against the whole."""
    row, column = finding.cell
    return float(finding.checks.evidence.reference[row if finding.has_reference else 0, column])


def _fall_in_q(lead: Drift) -> list[Drift]:
    """What the incident costs in Q, where labels tell."""
    checks, cell = lead.checks, lead.checks.cell(lead.place._replace(signal=signals.Q, field=None))
    return (
        [Drift(checks, cell)] if cell and cell != lead.cell and checks.still_drifting(cell) else []
    )


def _change(finding: Drift) -> str:
    _, _, signal, field = finding.place
    subject = signal.subject.format(field and _field(field))
    verb = "has averaged {} over the last week" if signal.is_trend else "is {}"
    today = format(finding.checks.evidence.today[finding.cell], f"z{signal.style}")
    return f"{subject} {verb.format(today)}, against {reference_of(finding):z{signal.style}}"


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
