"""One model's days as arrays [day, slice, column], over the same slices and columns."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array
from ..core.fields import Field
from .checks import Series
from .evidence import Moments
from .profile import ModelProfile, Slice, most_slices, positions
from .signals import AUTOMATION, FIELD_SIGNALS, PRESENCE, SLICE_SIGNALS

MOST_FIELDS = 2_000  # the commonest

_NUMBER = {s.name: n for signals in (SLICE_SIGNALS, FIELD_SIGNALS) for n, s in enumerate(signals)}


def choose_cells(profiles: Sequence[ModelProfile]) -> tuple[list[Slice], list[Series]]:
    """The last day's slices, and the signals of any day's fields but for scripts never seen."""
    seen: dict[Field, Array] = {}
    for profile in profiles:
        means = Moments(*profile.moments).mean[0, len(SLICE_SIGNALS) :]
        for field, own in zip(profile.fields, means.reshape(-1, len(FIELD_SIGNALS)), strict=False):
            seen[field] = seen[field] + own if field in seen else own
    fields = sorted(seen, key=lambda field: -seen[field][_NUMBER[PRESENCE.name]])[:MOST_FIELDS]
    columns = [Series(signal, None) for signal in SLICE_SIGNALS] + [
        Series(signal, field)
        for field in sorted(fields)
        for signal, total in zip(FIELD_SIGNALS, seen[field], strict=True)
        if total > 0 or signal.scale != "script"
    ]
    slices = list(profiles[-1].slices)
    documents = Moments(*profiles[-1].moments).size[:-1, _NUMBER[AUTOMATION.name]]
    largest = np.argsort(-documents, kind="stable")[: most_slices(len(fields))]
    return [slices[row] for row in np.sort(largest)], columns


def stack_moments(
    profiles: Sequence[ModelProfile], slices: Sequence[Slice], columns: Sequence[Series]
) -> Moments:
    fields = list(dict.fromkeys(column.field for column in columns))
    field_of = positions([column.field for column in columns], {f: n for n, f in enumerate(fields)})
    signal = positions([column.signal.name for column in columns], _NUMBER)
    has_field = np.array([column.field is not None for column in columns])
    stack = np.empty((len(Moments._fields), len(profiles), len(slices), len(columns)), np.float32)
    for number, profile in enumerate(profiles):
        field = positions(fields, profile.fields)[field_of] % (len(profile.fields) + 1)
        taken = signal + has_field * (len(SLICE_SIGNALS) + field * len(FIELD_SIGNALS))
        rows = positions(slices, profile.slices)
        stack[:, number] = profile.moments.take(rows, axis=1).take(taken, axis=2)
    return Moments(*stack)


def stack_levels(profiles: Sequence[ModelProfile], slices: Sequence[Slice]) -> Array:
    """[day, measure of LEVEL_SUMS, slice, bin]"""
    return np.array([p.levels.take(positions(slices, p.slices), axis=1) for p in profiles])
