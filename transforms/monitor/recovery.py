"""Whether an alert that shows no drift today may close: only if the fault is shown to be gone."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.fields import Row
from ..stats.ratio import share
from .checks import Cause, Checks, Place
from .evidence import FEWEST_DOCUMENTS
from .incidents import QUIET_DAYS
from .rows import place_of
from .signals import MIX, VOLUME

_SURE = 2.33  # standard errors: one-sided 99%


def recovered_on(
    alert: Row, causes: Sequence[Cause], all_checks: Sequence[Checks], first: date, day: date
) -> date | None:
    """Return the day, not before `first`, from which the alert's signal is shown to be back.

    `causes` are the alert's. A model that took them over must have recovered too.
    """
    place = place_of(alert)
    models = {place.model, *(cause.place.model for cause in causes)}
    places = [
        (checks, place._replace(model=checks.model))
        for checks in all_checks
        if checks.model in models and (checks.model == place.model or checks is not all_checks[0])
    ]
    is_over = (day - alert["last_drift_day"]).days > QUIET_DAYS
    if not places:  # a model that is no longer used, while others are
        return day if is_over and (place.model.shadow or len(all_checks) > 1) else None
    if place.signal in (VOLUME, MIX):  # in time, a lost customer is the norm
        return day if is_over or _is_back_today(*places[0], alert) else None
    is_held = any(cause.held_from for cause in causes)
    days = [_back_since(checks, one, alert, first, is_held) for checks, one in places]
    return None if None in days else max(filter(None, days))


def _is_back_today(checks: Checks, place: Place, alert: Row) -> bool:
    if not ((cell := checks.cell(place)) and checks.tested[cell] and checks.evidence.today[cell]):
        return False
    return bool(checks.within[cell] * np.sign(alert["effect"]) < checks.smallest_effect[cell] / 2)


def _back_since(
    checks: Checks, place: Place, alert: Row, first: date, is_held: bool
) -> date | None:
    """Find the longest stretch up to today in which at least half of the change is surely gone."""
    cell, daily = checks.cell(place), checks.cell(place._replace(signal=place.signal.daily))
    if not (cell and daily):
        return None
    # The alert's own reference outlasts a change of settings, and a new slice's faulty first days.
    is_sound = is_held or place.signal.is_trend or place.signal.ideal is None
    reference = alert["reference"]
    if is_sound and checks.evidence.has_reference[cell]:
        reference = checks.evidence.expected[cell]
    half = max(abs(alert["effect"]), checks.smallest_effect[cell]) / 2

    days = [day for day in checks.days if day >= first]
    _, size, mean, variance = checks.moments.at(slice(-len(days), None), *daily)
    change = (mean.astype(float) - reference) * np.sign(alert["effect"])
    size, total, squares = (
        np.cumsum((size * part)[::-1])[::-1] for part in (1, change, variance + change**2)
    )
    left = share(total, size)
    # At worst the fault is that some documents fail wholly, which a few labels may all miss.
    spread = share(squares, size) - left**2 + min(half, 0.5) * (1 - min(half, 0.5))
    is_back = (size >= FEWEST_DOCUMENTS) & (left + _SURE * np.sqrt(share(spread, size)) < half)
    return days[is_back.argmax()] if is_back.any() else None
