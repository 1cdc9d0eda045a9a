"""Lining up several days' profiles as arrays, without the figures that cannot be compared."""

from collections.abc import Sequence

import numpy as np

from ..aggregate.copies import FEWER
from ..core.arrays import Array
from ..core.fields import Field
from ..stats.ratio import share
from .checks import Series
from .evidence import Moments
from .profile import TOTALS, ModelProfile, Slice, most_slices, positions
from .signals import (
    AUTOMATION,
    CONFIDENT_ERRORS,
    FIELD_SIGNALS,
    PRESENCE,
    SILENT_ERRORS,
    SLICE_SIGNALS,
)

MOST_FIELDS = 2_000  # the commonest
_SLIGHTLY_MORE = 1.6

# Where a signal stands among those of a slice, or among those of a field.
NUMBER = {s.name: n for signals in (SLICE_SIGNALS, FIELD_SIGNALS) for n, s in enumerate(signals)}


def choose_cells(profiles: Sequence[ModelProfile]) -> tuple[list[Slice], list[Series]]:
    """Return the last day's slices, and the series of all days' fields, less unseen scripts."""
    seen: dict[Field, Array] = {}
    for profile in profiles:
        means = Moments(*profile.moments).mean[0, len(SLICE_SIGNALS) :]
        for field, row in zip(profile.fields, means.reshape(-1, len(FIELD_SIGNALS)), strict=False):
            seen[field] = seen[field] + row if field in seen else row
    fields = sorted(seen, key=lambda field: -seen[field][NUMBER[PRESENCE.name]])[:MOST_FIELDS]
    columns = [Series(signal, None) for signal in SLICE_SIGNALS] + [
        Series(signal, field)
        for field in sorted(fields)
        for signal, total in zip(FIELD_SIGNALS, seen[field], strict=True)
        if total > 0 or signal.scale != "script"
    ]
    slices = list(profiles[-1].slices)
    documents = Moments(*profiles[-1].moments).size[:-1, NUMBER[AUTOMATION.name]]
    largest = np.argsort(-documents, kind="stable")[: most_slices(len(fields))]
    return [slices[row] for row in np.sort(largest)], columns


def stack_moments(
    profiles: Sequence[ModelProfile], slices: Sequence[Slice], columns: Sequence[Series]
) -> Moments:
    fields = list(dict.fromkeys(column.field for column in columns))
    field_of = positions([column.field for column in columns], {f: n for n, f in enumerate(fields)})
    signal = positions([column.signal.name for column in columns], NUMBER)
    has_field = np.array([column.field is not None for column in columns])
    stack = np.empty((len(Moments._fields), len(profiles), len(slices), len(columns)), np.float32)
    for number, profile in enumerate(profiles):
        field = positions(fields, profile.fields)[field_of] % (len(profile.fields) + 1)
        taken = signal + has_field * (len(SLICE_SIGNALS) + field * len(FIELD_SIGNALS))
        rows = positions(slices, profile.slices)
        stack[:, number] = profile.moments.take(rows, axis=1).take(taken, axis=2)
    return Moments(*stack)


def stack_levels(profiles: Sequence[ModelProfile], slices: Sequence[Slice]) -> Array:
    """Return an array [day, measure of LEVEL_SUMS, slice, bin]."""
    return np.array([p.levels.take(positions(slices, p.slices), axis=1) for p in profiles])


def without_other_thresholds(
    stack: Moments, profiles: Sequence[ModelProfile], columns: Sequence[Series], threshold: float
) -> Moments:
    """Empty the signals that depend on the threshold, on the days that had another one."""
    depends = np.array([column.signal.by_threshold for column in columns], np.bool_)
    running = np.array([column.signal is CONFIDENT_ERRORS for column in columns], np.bool_)
    for number, profile in enumerate(profiles):
        if profile.threshold != threshold:
            # A little more doubt adds too few confident errors to pass for a fault.
            is_far = 1 - threshold > _SLIGHTLY_MORE * (1 - profile.threshold)
            for part in stack:
                part[number][:, depends | (running & is_far)] = 0
    return stack


def relabeled_days(stack: Moments, profiles: Sequence[ModelProfile], first_days: int) -> Array:
    """Mask the days on which most documents suddenly have a label, and silent errors have gone.

    That is how it looks when an export of final values takes the place of an audit.
    """
    totals = dict(zip(TOTALS, np.array([p.totals[:, 0] for p in profiles]).T, strict=True))
    coverage = share(share(totals["weight"] ** 2, totals["weight_squared"]), totals["documents"])
    silent = stack.at(slice(None), 0, NUMBER[SILENT_ERRORS.name])
    usual = np.flatnonzero(coverage)[:first_days]
    if not len(usual):
        return np.zeros(len(profiles), np.bool_)
    rate = share(silent.weight[usual] @ silent.mean[usual], silent.weight[usual].sum())
    is_sudden = coverage > max(2 * float(np.median(coverage[usual])), 0.5)
    return np.asarray(is_sudden & (silent.mean * FEWER < rate))
