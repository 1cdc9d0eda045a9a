"""What an acknowledgement does: the references of the alert's own tests start anew."""

from collections.abc import Iterable, Iterator
from datetime import date

from ..store.acknowledgements import Acknowledgement
from .checks import Cause
from .reference import DECAY_DAYS
from .rows import place_of
from .signals import CONFIDENT_ERRORS, F1, SIGNALS

_OF_ERRORS = (F1, CONFIDENT_ERRORS)  # two views of one change


def accepted_causes(acknowledgements: Iterable[Acknowledgement], day: date) -> Iterator[Cause]:
    """Yield causes that keep the days before each accepted change out of its references."""
    for one in acknowledgements:
        if one.day <= day and (day - one.first_day).days <= DECAY_DAYS:
            for place in (place_of(row) for row in one.places if row["signal"] in SIGNALS):
                daily = place.signal.daily
                for signal in _OF_ERRORS if daily in _OF_ERRORS else (daily,):
                    # The first day may hold only a part of the change.
                    until = one.first_day
                    yield Cause(place._replace(signal=signal), one.alert_id, until, until, date.min)
