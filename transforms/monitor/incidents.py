"""Gathering a day's findings into incidents, each of which keeps its identity while it lasts."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from ..core.fields import ALL, Model, Row
from .checks import Cause, Place, disjoint, last_days
from .findings import Drift
from .profile import TRAFFIC, WHOLE
from .signals import MIX, SIGNALS, VOLUME

QUIET_DAYS = 7  # drift that returns within so many days is the same incident
_RANK = {name: rank for rank, name in enumerate(SIGNALS)}


@dataclass
class Incident:
    alert_id: str
    first_day: date
    places: list[Place] = field(default_factory=list)  # of its causes, on any day
    findings: list[Drift] = field(default_factory=list)  # today's

    @property
    def lead(self) -> Drift:
        """The finding that names the incident: in the slice, and any field, that drifts most."""
        # A holiday must not give its name to a fault that happens to fall on it.
        findings = [f for f in self.findings if f.place.signal not in (VOLUME, MIX)]
        findings = [f for f in findings if not f.place.signal.is_trend] or findings or self.findings
        slice_ = max(findings, key=lambda finding: finding.strength).place.slice
        findings = [finding for finding in findings if finding.place.slice == slice_]
        weakest_first = sorted(findings, key=lambda finding: finding.strength)
        evidence = {finding.place.field: finding.strength**2 for finding in weakest_first}
        has_general = evidence.pop(None, None) is not None
        top = max(evidence, key=lambda name: evidence[name], default=None)
        if top and has_general and len(evidence) > 2 and 2 * evidence[top] < sum(evidence.values()):
            top = None
        named = (finding for finding in findings if finding.place.field == top)
        return min(named, key=lambda finding: (_RANK[finding.place.signal.name], -finding.strength))


def gather(
    day: date, findings: Sequence[Drift], causes: Sequence[Cause], identify: "Identities"
) -> list[Incident]:
    """Return today's incidents: the earlier ones that have findings, and new ones."""
    incidents: dict[str, Incident] = {}
    known: dict[Place, Incident] = {}
    for cause in causes:
        if cause.is_open or (day - cause.last_day).days <= QUIET_DAYS:
            incident = Incident(cause.alert_id, cause.first_day)
            known[cause.place] = incident = incidents.setdefault(cause.alert_id, incident)
            incident.places.append(cause.place)
    for finding in findings:
        if finding.place in known:
            known[finding.place].findings.append(finding)

    ongoing = sorted(incidents.values(), key=lambda incident: incident.first_day, reverse=True)
    fresh: list[Drift] = []
    for finding in (finding for finding in findings if finding.place not in known):
        # A symptom in a slice goes to that slice's own incident, whatever else began today.
        own = (one for one in ongoing if any(p.slice == finding.place.slice for p in one.places))
        earlier = next((one for one in own if _continues(finding, one, day)), None)
        (earlier.findings if earlier and finding.place.slice != WHOLE else fresh).append(finding)
    groups = _related_groups(fresh)
    while groups:
        group = groups.pop(0)
        strongest = max(group, key=lambda f: (not f.place.signal.is_trend, f.strength))
        earlier = next((each for each in ongoing if _continues(strongest, each, day)), None)
        if earlier:
            apart = [
                f for f in group if all(disjoint(f.place.slice, p.slice) for p in earlier.places)
            ]
            earlier.findings += [finding for finding in group if finding not in apart]
            groups += _related_groups(apart)
        else:
            incident = Incident("", day, findings=group)
            incident.alert_id = identify(incident.lead.place, day)
            incidents[incident.alert_id] = incident
    return [incident for incident in incidents.values() if incident.findings]


def carry_forward(
    day: date, incidents: Sequence[Incident], causes: Sequence[Cause], held_days: int
) -> list[Cause]:
    """Return today's causes, and earlier ones that still bear on a reference or an identity."""
    ends, longest = last_days(causes), max(QUIET_DAYS, held_days)
    kept = {
        cause.place: cause
        for cause in causes
        if (day - ends[cause.alert_id]).days <= (longest if cause.held_from else QUIET_DAYS)
    }
    for incident in incidents:
        # All symptoms of a fault are held, or its end would look like a change of its own.
        is_fault = any(finding.is_fault for finding in incident.findings)
        for finding in incident.findings:
            earlier = kept.get(finding.place)
            held_from = earlier.held_from if earlier else None
            if held_from is None and is_fault and finding.can_be_held:
                held_from = min(incident.first_day, finding.since)
            kept[finding.place] = Cause(
                finding.place, incident.alert_id, incident.first_day, day, held_from
            )
    return list(kept.values())


class Identities:
    """Gives a new incident its id, which is the stored one if an earlier run reported it.

    Late labels can move an incident's first day, and change the signal that leads it.
    """

    def __init__(self, stored_near: Callable[[date], list[Row]], taken: set[str]) -> None:
        self._stored_near, self.taken = stored_near, taken
        self.new: set[str] = set()

    def __call__(self, place: Place, day: date) -> str:
        text = repr((tuple(place.model), place.slice, place.field and tuple(place.field), str(day)))
        alert_id = hashlib.sha256(text.encode()).hexdigest()[:12]
        while alert_id in self.taken:
            alert_id = hashlib.sha256(alert_id.encode()).hexdigest()[:12]
        stored = [row for row in self._stored_near(day) if row["alert_id"] not in self.taken]
        if alert_id not in (row["alert_id"] for row in stored):
            same = next((row["alert_id"] for row in stored if _reports(row, place)), None)
            if same is None:
                self.new.add(alert_id)
            alert_id = same or alert_id
        self.taken.add(alert_id)
        return alert_id


def _reports(alert: Row, place: Place) -> bool:
    """Tell whether a stored alert is about the same incident as a finding in this place."""
    if not _same_audience(Model.of(alert), place.model):
        return False
    same_field = (alert["section"], alert["field"]) == (place.field or (None, None))
    if (alert["slice_name"], alert["slice_value"]) == place.slice:
        return same_field or None in (alert["field"], place.field)
    same_thing = same_field and (place.field is not None or alert["signal"] == place.signal.name)
    return same_thing and ALL in (alert["slice_name"], place.slice[0])


def _related_groups(findings: Sequence[Drift]) -> list[list[Drift]]:
    """Group new findings into incidents: those in one slice, or in one field, go together.

    Findings with a field come first, so that a fall in Q cannot tie two incidents together.
    """
    groups: list[dict[Place, Drift]] = []
    for finding in sorted(findings, key=lambda f: (f.place.field is None, -f.strength)):
        place = finding.place
        closest = (
            group
            for level in (3, 2, 1)
            for group in groups
            if any(_closeness(place, other) == level for other in group)
        )
        group = next(closest, {})
        if not group:
            groups.append(group)
        group[place] = finding
    return [list(group.values()) for group in groups]


def _closeness(new: Place, other: Place) -> int:
    """Rate how closely two places are related, from 0 (not at all) to 3 (the same slice)."""
    if not _same_audience(new.model, other.model):
        return 0
    if new.slice == other.slice:
        return 3
    if new.field == other.field and (new.field or new.signal == other.signal):
        return 2
    same_kind = (new.model == TRAFFIC) == (other.model == TRAFFIC)
    return int(same_kind and new.field is None and not disjoint(new.slice, other.slice))


def _continues(finding: Drift, incident: Incident, day: date) -> bool:
    """Tell whether a finding is a late symptom of an open incident, and not a fresh fault."""
    place = finding.place
    age = (day - incident.first_day).days
    near = [other for other in incident.places if _may_explain(other, place, age)]
    if place.signal.is_trend:
        return any(other.signal.labeled or other.signal.decays for other in near)
    same_slice = [other for other in near if other.slice == place.slice]
    # A fault that starts late in the day shows only in part on its first.
    just_begun = age <= 1
    if place.field:
        if any(other.field == place.field for other in (near if just_begun else same_slice)):
            return True
    elif just_begun and same_slice:
        return True
    return bool(near) and finding.was_building_since(incident.first_day)


def _may_explain(cause: Place, place: Place, age: int) -> bool:
    """Tell whether a fault of this age in days may be what shows in another place."""
    if not _same_audience(cause.model, place.model) or disjoint(cause.slice, place.slice):
        return False
    if cause.slice == place.slice:
        return True
    if place.slice == WHOLE and place.model == TRAFFIC:  # an outage is no lost customer
        return False
    if place.slice == WHOLE:  # a general change may have shown in one slice first
        same_thing = place.field or cause.signal.daily == place.signal.daily
        return bool(same_thing) and place.field == cause.field and age <= QUIET_DAYS
    return (place.model == TRAFFIC) == (cause.model == TRAFFIC)


def _same_audience(first: Model, second: Model) -> bool:
    """Live models and the traffic share their incidents. A shadow model has its own."""
    return first == second or not (first.shadow or second.shadow)
