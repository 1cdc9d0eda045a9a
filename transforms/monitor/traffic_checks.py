"""Tests of the live traffic, whichever models served it: volume, mix, crashes and rejects."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..stats.ratio import share
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of
from .evidence import Evidence, Moments, compare
from .profile import MOST_SLICES, TRAFFIC, WHOLE, Profile, Slice, positions
from .reference import History
from .signals import TRAFFIC_SIGNALS

_COLUMNS = [Series(signal, None) for signal in TRAFFIC_SIGNALS]
_RATES, _VOLUME, _MIX = slice(2), 2, 3
_FEWEST_DEGREES = 5


def check_traffic(history: History, day: date, causes: Sequence[Cause]) -> Checks:
    settings, usual = history.settings, history.reference(day)
    held_windows = history.before(day, (cause.held_from for cause in causes if cause.held_from))
    days = sorted({*usual, *held_windows})
    profiles = [history[other] for other in (*days, day)]
    slices = _largest_slices(profiles)
    stack = _moments(profiles, slices)
    today, past = stack.at(-1), stack.at(slice(-1))

    in_reference = np.array([other in usual for other in days], np.bool_)
    mask = clean_days(held_days(causes, days, slices, _COLUMNS), in_reference, settings)
    rates = compare(
        today.at(..., _RATES),
        past.at(..., _RATES),
        mask[..., _RATES],
        slicings_of(slices),
        np.array([True, True]),
        settings.min_days,
    )
    weekdays = np.array([other.weekday() for other in days], np.int64)
    volume, mix = (
        _weekly(today, past, mask, column, (weekdays - day.weekday()) % WEEK, settings.min_days)
        for column in (_VOLUME, _MIX)
    )
    evidence = rates | volume | mix
    eligible = np.ones_like(evidence.has_today)
    eligible[1:, _VOLUME] = (volume.today < volume.expected)[1:, 0]  # a surge shows in the mix
    nothing = np.zeros(eligible.shape)
    no_models = np.full(len(_COLUMNS), None)
    return Checks(
        TRAFFIC, slices, _COLUMNS, evidence, nothing, eligible, days, past, no_models, settings
    )


def _largest_slices(profiles: Sequence[Profile]) -> list[Slice]:
    """Those of earlier days too, or a slice that vanishes would go unseen."""
    largest: dict[Slice, int] = {}
    for profile in profiles:
        for slice_, count in profile.largest_slices.items():
            if count > largest.get(slice_, 0):
                largest[slice_] = count
    kept = (slice_ for slice_ in largest if slice_[0] in profiles[-1].slice_names)
    return [WHOLE, *sorted(sorted(kept, key=lambda s: (-largest[s], s))[:MOST_SLICES])]


def _moments(profiles: Sequence[Profile], slices: Sequence[Slice]) -> Moments:
    """[day, slice, column]. Volume and mix have all of the day's documents as their size."""
    counts = np.array([p.traffic[:, positions(slices, p.slices)] for p in profiles], float)
    documents, unanswered = counts.swapaxes(0, 1)
    is_whole = np.arange(len(slices)) == 0
    was_sliced = np.array([[name in p.slice_names for name, _ in slices] for p in profiles])
    everything = was_sliced * np.maximum(documents[:, :1], 1)
    rejected = np.outer([float(profile.rejected) for profile in profiles], is_whole)
    moments = (
        Moments.of_sums(documents, unanswered, unanswered),
        Moments.of_sums(is_whole * documents + rejected, rejected, rejected),
        Moments(documents, everything, documents, 0 * documents),
        Moments.of_sums(~is_whole * everything, documents, documents),
    )
    return Moments(*np.stack(moments, axis=-1))


def _weekly(
    today: Moments, past: Moments, mask: Array, column: int, weekdays: Array, min_days: int
) -> Evidence:
    """Compare with the same weekday, which is 0. The scatter is learnt from all seven.

    Roots of counts, and angles of shares, have a sampling variance that does not depend on them.
    """
    now, past = today.at(..., column), past.at(..., column)
    seen = mask[..., column] & (past.size > 0)
    if column == _VOLUME:
        level, levels, sampling = np.sqrt(now.mean), np.sqrt(past.mean), np.full(len(seen.T), 0.25)
    else:
        level, levels = np.arcsin(np.sqrt(now.mean)), np.arcsin(np.sqrt(past.mean))
        sampling = 0.25 / np.maximum(now.size, 1)
    on_weekday = (weekdays == np.arange(WEEK)[:, None]).astype(float)
    counts = on_weekday @ seen
    means = share(on_weekday @ (levels * seen), counts)
    degrees = seen.sum(0) - np.count_nonzero(counts, axis=0)
    scatter = share((seen * (levels - means[weekdays]) ** 2).sum(0), degrees)
    error = np.sqrt(np.maximum(scatter, sampling) * (1 + 1 / np.maximum(counts[0], 1)))
    expected = share(on_weekday[0] @ (past.mean * seen), counts[0])
    slope = 2 * means[0] if column == _VOLUME else np.sin(2 * means[0])
    enough = (counts[0] > 0) & (degrees >= _FEWEST_DEGREES) & (seen.sum(0) >= min_days)
    parts = {
        "documents": today.weight[:, _VOLUME],
        "weight": np.ones(len(level)),
        "today": now.mean,
        "reference": expected,
        "expected": expected,
        "days": seen.sum(0),
        "has_today": now.size > 0,
        "has_reference": enough,
        "t": abs(level - means[0]) / error,
        "degrees": np.maximum(degrees, 1),
        "standard_error": error * slope,
        "smallest_step": error**2,
    }
    return Evidence(**{name: values[:, None] for name, values in parts.items()})
