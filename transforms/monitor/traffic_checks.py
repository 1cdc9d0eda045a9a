"""Tests of the live traffic, whichever models served it: volume, mix, crashes and rejects."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..stats.ratio import share
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of
from .evidence import Evidence, Moments, compare, side_by_side
from .profile import MOST_SLICES, TRAFFIC, WHOLE, Profile, Slice, positions
from .reference import History
from .signals import TRAFFIC_SIGNALS

_COLUMNS = [Series(signal, None) for signal in TRAFFIC_SIGNALS]
_RATES, _VOLUME, _MIX = slice(2), 2, 3
_FEWEST_DEGREES = 5


def check_traffic(history: History, day: date, causes: Sequence[Cause]) -> Checks:
    settings, usual = history.settings, history.reference(day)
    days = sorted({*usual, *history.before_faults(day, causes)})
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
    weekdays = np.array([(other - day).days % WEEK for other in days], np.int64)
    volume = _weekly(today, past, mask, _VOLUME, weekdays, settings.min_days)
    mix = _weekly(today, past, mask, _MIX, weekdays, settings.min_days)
    evidence = side_by_side(rates, volume, mix)
    eligible = np.ones_like(evidence.has_today)
    eligible[1:, _VOLUME] = (volume.today < volume.expected)[1:]  # a surge shows in the mix
    no_bias, no_models = np.zeros(eligible.shape), np.full(len(_COLUMNS), None)
    return Checks(
        TRAFFIC, slices, _COLUMNS, evidence, no_bias, eligible, days, past, no_models, settings
    )


def _largest_slices(profiles: Sequence[Profile]) -> list[Slice]:
    """Return the largest slices of any of the days, so that one that vanishes is noticed."""
    largest: dict[Slice, int] = {}
    for profile in profiles:
        for slice_, count in profile.largest_slices.items():
            if count > largest.get(slice_, 0):
                largest[slice_] = count
    kept = (slice_ for slice_ in largest if slice_[0] in profiles[-1].slice_names)
    return [WHOLE, *sorted(sorted(kept, key=lambda s: (-largest[s], s))[:MOST_SLICES])]


def _moments(profiles: Sequence[Profile], slices: Sequence[Slice]) -> Moments:
    """Return moments [day, slice, column]. The size of volume and mix is the day's documents."""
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
    """Compare one column with the same weekday, number 0. All seven days give the scatter.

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
    return Evidence(
        documents=today.weight[:, _VOLUME],
        weight=np.ones(len(level)),
        today=now.mean,
        reference=expected,
        expected=expected,
        days=seen.sum(0),
        has_today=now.size > 0,
        has_reference=(counts[0] > 0) & (degrees >= _FEWEST_DEGREES) & (seen.sum(0) >= min_days),
        t=abs(level - means[0]) / error,
        degrees=np.maximum(degrees, 1),
        standard_error=error * slope,
        smallest_step=error**2,
    )
