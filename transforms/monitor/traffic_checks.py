"""Tests of the live traffic, whichever models served it: volume, mix, crashes and rejects."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..core.holidays import is_holiday
from ..stats.ratio import share
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of
from .evidence import Evidence, Moments, compare, side_by_side
from .profile import MOST_SLICES, TRAFFIC, WHOLE, Profile, Slice, positions
from .reference import History, is_month_end
from .signals import TRAFFIC_SIGNALS

_COLUMNS = [Series(signal, None) for signal in TRAFFIC_SIGNALS]
_RATES, _VOLUME, _MIX = slice(2), 2, 3
_FEWEST_DEGREES = 5
_CLEAR_PEAK = 1.25
_ALIKE = 2  # standard errors between two weekdays


def check_traffic(
    history: History, day: date, causes: Sequence[Cause], accepted: Sequence[Cause]
) -> Checks:
    settings, usual = history.settings, history.reference(day)
    days = sorted({*usual, *history.before_faults(day, causes), *history.month_ends(day)})
    profiles = [history[other] for other in (*days, day)]
    slices = _largest_slices(profiles)
    stack = _moments(profiles, slices)
    today, past = stack.at(-1), stack.at(slice(-1))

    in_reference = np.array([other in usual for other in days], np.bool_)
    held = held_days([*causes, *accepted], days, slices, _COLUMNS)
    mask = clean_days(held, in_reference, settings)
    rates = compare(
        today.at(..., _RATES),
        past.at(..., _RATES),
        mask[..., _RATES],
        slicings_of(slices),
        np.array([True, True]),
        settings.min_days,
    )
    weekdays = np.array([(other - day).days % WEEK for other in days], np.int64)
    working = np.array([not is_holiday(other, settings.holidays) for other in days], np.bool_)
    ends = np.array([*map(is_month_end, days)], np.bool_)
    mask &= working[:, None, None]
    peak, peak_error = 1.0, 0.0
    if is_month_end(day):
        plain, peaks = mask[:, 0, _VOLUME] & ~ends, ~held[:, 0, _VOLUME] & working & ends
        peak, peak_error = _month_end(past.mean[:, 0, _VOLUME], weekdays, plain, peaks)
    if (working & ~ends).sum() >= _FEWEST_DEGREES + WEEK:
        mask[ends, :, _VOLUME] = False
    volume = _weekly(today, past, mask, _VOLUME, weekdays, settings.min_days, peak, peak_error)
    mix = _weekly(today, past, mask, _MIX, weekdays, settings.min_days)
    evidence = side_by_side(rates, volume, mix)
    evidence.has_today[:, _VOLUME:] &= not is_holiday(day, settings.holidays)
    eligible = np.ones_like(evidence.has_today)
    eligible[1:, _VOLUME] = (volume.today < volume.expected)[1:]  # a surge shows in the mix
    return Checks(
        model=TRAFFIC,
        slices=slices,
        columns=_COLUMNS,
        evidence=evidence,
        bias_allowance=np.zeros(eligible.shape),
        eligible=eligible,
        days=[*days, day],
        moments=stack,
        first=np.full(eligible.shape, len(days)),
        reference_models=np.full(len(_COLUMNS), None),
        settings=history.all_settings,
    )


def _month_end(counts: Array, weekdays: Array, plain: Array, ends: Array) -> tuple[float, float]:
    """Return a month end's volume as a multiple of the usual, and 1 ÷ the days that show it."""
    same_weekday = (weekdays[ends, None] == weekdays) & plain
    usual = share(same_weekday @ counts, same_weekday.sum(1))
    peak = float(share(counts[ends] @ (usual > 0), usual.sum()))
    return (peak, float(usual.max() / usual.sum())) if peak >= _CLEAR_PEAK else (1, 0)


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
    today: Moments,
    past: Moments,
    mask: Array,
    column: int,
    weekdays: Array,
    min_days: int,
    peak: float = 1,
    peak_error: float = 0,
) -> Evidence:
    """Compare one column with the same weekday, number 0, and those like it. All give the scatter.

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
    scatter, per_day = np.maximum(scatter, sampling), 1 / np.maximum(counts, 1)
    alike = (
        seen & ((means - means[0]) ** 2 <= _ALIKE**2 * scatter * (per_day + per_day[0]))[weekdays]
    )
    usual = np.sqrt(peak) * share((levels * alike).sum(0), alike.sum(0))
    expected = peak * share((past.mean * alike).sum(0), alike.sum(0))
    error = np.sqrt(scatter * peak * (1 + 1 / np.maximum(alike.sum(0), 1) + peak_error))
    slope = 2 * usual if column == _VOLUME else np.sin(2 * usual)
    return Evidence(
        documents=today.weight[:, _VOLUME],
        weight=np.ones(len(level)),
        today=now.mean,
        reference=expected,
        expected=expected,
        days=seen.sum(0),
        has_today=now.size > 0,
        has_reference=(counts[0] > 0) & (degrees >= _FEWEST_DEGREES) & (seen.sum(0) >= min_days),
        t=abs(level - usual) / error,
        degrees=np.maximum(degrees, 1),
        standard_error=error * slope,
        smallest_step=error**2,
    )
