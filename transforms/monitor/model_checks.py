"""Tests of a model's day against its earlier days, or those of the model that it replaced."""

from collections.abc import Sequence
from datetime import date
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..core.fields import Field, Model
from ..settings.monitor import MonitorSettings
from ..stats.ratio import share
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of, smallest_effects
from .estimate import estimate
from .evidence import Evidence, Moments, compare, side_by_side
from .label_bias import label_bias
from .profile import ModelProfile, Slice, most_slices, positions
from .reference import History, earlier
from .running import LONGEST_STRETCH, first_of_stretch
from .signals import (
    AUTOMATION,
    CONFIDENT_ERRORS,
    ESTIMATE_GAP,
    FIELD_SIGNALS,
    PRESENCE,
    SLICE_SIGNALS,
)

MOST_FIELDS = 2_000  # the commonest

# Where a signal stands among those of a slice, or among those of a field.
_NUMBER = {s.name: n for signals in (SLICE_SIGNALS, FIELD_SIGNALS) for n, s in enumerate(signals)}


class _Period(NamedTuple):
    """One side of a comparison: the profiles of some days, and their moments."""

    profiles: list[ModelProfile]
    moments: Moments
    spanned: Array | int = 1  # the effective number of days that `moments` pools


def check_model(
    history: History, day: date, model: Model, causes: Sequence[Cause], accepted: Sequence[Cause]
) -> tuple[Checks, dict[str, Array]]:
    """Return the model's tests, and the estimate columns for each of their slices."""
    settings, usual, trailing = history.settings, history.reference(day), history.trailing(day)
    wanted = sorted({*usual, *trailing, *history.before_faults(day, causes), day})
    days, profiles = _profiles(history, model, wanted)
    same_model = np.array([profile.model == model for profile in profiles])
    slices, columns = _choose_cells(profiles)
    slicings, stack = slicings_of(slices), _stack_moments(profiles, slices, columns)
    learning = same_model & _among(days, trailing)
    estimates, gaps = estimate(_stack_levels(profiles, slices), learning, slicings)
    for part, gap in zip(stack, gaps, strict=True):
        part[:, :, _NUMBER[ESTIMATE_GAP.name]] = gap * same_model[:, None]

    today, past = Moments(*(part[-1].astype(float) for part in stack)), stack.at(slice(-1))
    held = held_days([*causes, *accepted], days, slices, columns)
    held[-1] = False
    mask = clean_days(held[:-1], _among(days[:-1], usual), settings)
    recent = same_model & np.array([other > earlier(day, WEEK) for other in days])

    running = np.flatnonzero([column.signal is CONFIDENT_ERRORS for column in columns])
    errors, usable = stack.at(..., running), ~held[..., running] & same_model[:, None, None]
    lately = sum(other > earlier(day, LONGEST_STRETCH) for other in days)
    longest = min(lately, len(usual) + 1 - settings.min_days)
    reference = np.concatenate([mask[..., running], 0 * usable[:1]])
    first = np.full(len(columns), len(days) - 1)
    first[running] = first_of_stretch(errors, usable, reference, max(longest, 1))
    stretch = (np.arange(len(days))[:, None] >= first[running])[:, None]
    spanned = np.ones(today.size.shape)
    spanned[:, running] = errors.spanned(stretch & usable)
    for part, pooled_part in zip(today, errors.pooled(stretch & usable), strict=True):
        part[:, running] = pooled_part
    in_reference = mask[..., running]
    mask[..., running] &= ~stretch[:-1]

    now, before = _Period(profiles[-1:], today, spanned), _Period(profiles[:-1], past)
    daily, bias_allowance, models = _test(now, before, mask, slices, columns, settings.min_days)
    _set_power(daily, running, errors, recent[:, None, None] & usable, in_reference, settings)

    decaying = np.flatnonzero([column.signal.decays for column in columns])
    watched = [columns[number] for number in decaying]
    trends = [Series(column.signal.trend, column.field) for column in watched]
    watching, in_week = stack.at(recent).at(..., decaying), ~held[recent][..., decaying]
    week = _Period(
        [*compress(profiles, recent)], watching.pooled(in_week), watching.spanned(in_week)
    )
    since = min((cause.first_day for cause in causes), default=day)
    oldest = history.baseline(day, model, since)
    renewed = history.after(day, {cause.last_day for cause in accepted})
    old_days, old_profiles = _profiles(history, model, sorted({*oldest, *renewed}))
    baseline = _Period(old_profiles, _stack_moments(old_profiles, slices, watched))
    is_renewed = held_days(accepted, old_days, slices, watched).any(0)
    mask = ~held_days([*causes, *accepted], old_days, slices, watched)
    mask &= is_renewed | _among(old_days, oldest)[:, None, None]
    trend, trend_allowance, trend_models = _test(
        week, baseline, mask, slices, trends, settings.min_days
    )
    # One bad day stays in the week's figure after it is over, so today must be worse too.
    ideal, latest = np.array([column.signal.ideal for column in trends]), today.at(..., decaying)
    worse = abs(latest.mean - ideal) - abs(trend.expected - ideal)
    smallest = smallest_effects(trends, trend.expected, history.all_settings)
    lasts = (worse >= smallest / 2) | (latest.size == 0)

    checks = Checks(
        model=model,
        slices=slices,
        columns=columns + trends,
        evidence=side_by_side(daily, trend),
        bias_allowance=np.hstack([bias_allowance, trend_allowance]),
        eligible=np.hstack([np.ones_like(daily.has_today), lasts]),
        days=days,
        moments=stack,
        since=np.array([*(days[number] for number in first), *[day] * len(trends)]),
        reference_models=np.hstack([models, trend_models]),
        settings=history.all_settings,
    )
    return checks, estimates


def _set_power(
    evidence: Evidence,
    running: Array,
    errors: Moments,
    week: Array,
    reference: Array,
    settings: MonitorSettings,
) -> None:
    """Say what the running tests could have shown over the last week, whatever their stretch."""
    now, is_rate = errors.pooled(week), np.ones(len(running), np.bool_)
    past = errors.at(slice(-1))
    over_week = compare(now, past, reference, [], is_rate, settings.min_days, errors.spanned(week))
    evidence.has_today[:, running] |= over_week.has_today
    evidence.standard_error[:, running] = over_week.standard_error
    evidence.smallest_step[:, running] = over_week.smallest_step


def _test(
    now: _Period,
    past: _Period,
    mask: Array,
    slices: list[Slice],
    columns: list[Series],
    min_days: int,
) -> tuple[Evidence, Array, Array]:
    """Return the evidence, the allowance for label bias, and each column's reference model."""
    same_model = np.array([p.model == now.profiles[-1].model for p in past.profiles], np.bool_)
    mask = _same_model_if_enough(mask, same_model, past.moments, min_days)
    is_rate = np.array([column.signal.is_rate for column in columns])
    evidence = compare(
        now.moments, past.moments, mask, slicings_of(slices), is_rate, min_days, now.spanned
    )

    # The part of a change that label bias could explain does not count as evidence.
    reference = [past.profiles[number] for number in np.flatnonzero(mask[:, 0].any(1))]
    bias = label_bias(now.profiles, reference, slices)
    weighted = (c.signal.labeled and c.signal is not CONFIDENT_ERRORS for c in columns)
    ideal = np.where([*weighted], np.array([c.signal.ideal for c in columns], float), np.nan)
    allowance = np.nan_to_num(bias[:, None] * abs(evidence.expected - ideal))
    unexplained = np.clip(1 - share(allowance, abs(evidence.today - evidence.expected)), 0, 1)
    evidence = evidence._replace(t=evidence.t * unexplained)
    return evidence, allowance, _last_model(past.profiles, mask)


def _profiles(
    history: History, model: Model, days: list[date]
) -> tuple[list[date], list[ModelProfile]]:
    """Return days and their profiles: the model's, or else that of the model that served."""
    found = {day: history[day].models.get(model) or history[day].served for day in days}
    kept = {day: profile for day, profile in found.items() if profile}
    return list(kept), list(kept.values())


def _among(days: Sequence[date], chosen: Sequence[date]) -> Array:
    return np.array([day in chosen for day in days], np.bool_)


def _same_model_if_enough(mask: Array, same_model: Array, past: Moments, min_days: int) -> Array:
    """Narrow the mask to the model's days if it has enough, and otherwise to its predecessor's."""
    if same_model.all():
        return mask
    same, seen = same_model[:, None, None], mask & (past.size > 0)
    model_days, other_days = (seen & same).sum(0), (seen & ~same).sum(0)
    return np.asarray(mask & (same == ((model_days >= min_days) | (model_days >= other_days))))


def _last_model(profiles: Sequence[ModelProfile], mask: Array) -> Array:
    versions = np.array([None, *(profile.model.version for profile in profiles)], object)
    last = (mask[:, 0] * np.arange(1, len(mask) + 1)[:, None]).max(0, initial=0)
    return np.asarray(versions[last])


def _choose_cells(profiles: Sequence[ModelProfile]) -> tuple[list[Slice], list[Series]]:
    """Return the last day's slices, and the series of all days' fields, less unseen scripts."""
    seen: dict[Field, Array] = {}
    for profile in profiles:
        means = Moments(*profile.moments).mean[0, len(SLICE_SIGNALS) :]
        for field, row in zip(profile.fields, means.reshape(-1, len(FIELD_SIGNALS)), strict=False):
            seen[field] = seen[field] + row if field in seen else row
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


def _stack_moments(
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


def _stack_levels(profiles: Sequence[ModelProfile], slices: Sequence[Slice]) -> Array:
    """Return an array [day, measure of LEVEL_SUMS, slice, bin]."""
    return np.array([p.levels.take(positions(slices, p.slices), axis=1) for p in profiles])
