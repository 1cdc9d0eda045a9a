"""Tests of a model's day against its earlier days, or those of the model that it replaced."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..core.fields import Model
from ..settings.monitor import MonitorSettings
from ..stats.ratio import divide, share
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of, smallest_effects
from .estimate import estimate
from .evidence import Evidence, Moments, compare, side_by_side
from .label_bias import label_bias
from .profile import ModelProfile, Slice
from .reference import History, earlier
from .running import LONGEST_STRETCH, first_of_stretch
from .signals import CONFIDENT_ERRORS, ESTIMATE_GAP, LINE_ITEMS
from .stacking import (
    NUMBER,
    choose_cells,
    relabeled_days,
    stack_levels,
    stack_moments,
    without_other_thresholds,
)


class _Period(NamedTuple):
    """One side of a comparison: the profiles of some days, and their moments."""

    profiles: list[ModelProfile]
    moments: Moments
    spanned: Array | float = 1  # how many usual days `moments` is worth


class _Tests(NamedTuple):
    columns: list[Series]
    evidence: Evidence
    bias_allowance: Array
    eligible: Array
    first: Array  # the position of the first day that each test pools
    reference_models: Array


@dataclass(frozen=True)
class _Days:
    """A model's earlier days, and today last."""

    days: list[date]
    profiles: list[ModelProfile]
    slices: list[Slice]
    columns: list[Series]
    stack: Moments
    held: Array  # [day, slice, column]: a known fault has touched it
    same_model: Array
    trailing: Array

    def spanned(self, days: Array) -> Array:
        """Return how many usual days the masked ones are worth, by their documents."""
        documents = self.stack.size[..., NUMBER[LINE_ITEMS.name], None].astype(float)
        usual = share((documents[self.trailing] ** 2).sum(0), documents[self.trailing].sum(0))
        chosen = documents * days
        equal_days = share(chosen.sum(0) ** 2, (chosen**2).sum(0))
        return np.asarray(np.minimum(equal_days, divide(chosen.sum(0), usual, 1)).clip(1e-3))

    def latest(self, count: int) -> Array:
        """Mask the model's own days among the last so many."""
        start = earlier(self.days[-1], count)
        return np.asarray(self.same_model & np.array([day > start for day in self.days]))

    def poolable(self, count: int, columns: Array) -> Array:
        """Mask, for each test, those of the latest days that follow the last held one."""
        unheld = np.logical_and.accumulate(~self.held[::-1][..., columns], axis=0)[::-1]
        return np.asarray(unheld & self.latest(count)[:, None, None])


def check_model(
    history: History, day: date, model: Model, causes: Sequence[Cause], accepted: Sequence[Cause]
) -> tuple[Checks, dict[str, Array]]:
    """Return the model's tests, and the estimate columns for each of their slices."""
    trailing = history.trailing(day)
    wanted = {*history.reference(day), *trailing, *history.before_faults(day, causes), day}
    days, profiles = _profiles(history, model, sorted(wanted))
    same_model = np.array([profile.model == model for profile in profiles])
    slices, columns = choose_cells(profiles)
    stack, threshold = stack_moments(profiles, slices, columns), profiles[-1].threshold
    relabeled = relabeled_days(stack, profiles, history.settings.min_days)
    is_trailing = _among(days, trailing)
    learning = same_model & is_trailing & ~relabeled
    learning &= np.array([profile.threshold == threshold for profile in profiles])
    estimates, gaps = estimate(stack_levels(profiles, slices), learning, slicings_of(slices))
    needs_labels = np.array([column.signal.labeled for column in columns])
    for part, gap in zip(stack, gaps, strict=True):
        part[:, :, NUMBER[ESTIMATE_GAP.name]] = gap * same_model[:, None]
        part[np.ix_(relabeled, np.arange(len(slices)), needs_labels)] = 0
    stack = without_other_thresholds(stack, profiles, columns, threshold)

    held = held_days([*causes, *accepted], days, slices, columns)
    held[-1] = False
    known = _Days(days, profiles, slices, columns, stack, held, same_model, is_trailing)
    daily, trends = _daily_tests(history, known), _trend_tests(history, known, causes, accepted)
    checks = Checks(
        model=model,
        slices=slices,
        columns=columns + trends.columns,
        evidence=side_by_side(daily.evidence, trends.evidence),
        bias_allowance=np.hstack([daily.bias_allowance, trends.bias_allowance]),
        eligible=np.hstack([daily.eligible, trends.eligible]),
        days=days,
        moments=stack,
        first=np.hstack([daily.first, trends.first]),
        reference_models=np.hstack([daily.reference_models, trends.reference_models]),
        settings=history.all_settings,
        relabeled=bool(relabeled[-1]),
    )
    return checks, estimates


def _daily_tests(history: History, known: _Days) -> _Tests:
    """Test today against the reference. For confident errors, a stretch of days stands for it."""
    settings, days, usual = history.settings, known.days, history.reference(known.days[-1])
    today = Moments(*(part[-1].astype(float) for part in known.stack))
    mask = clean_days(known.held[:-1], _among(days[:-1], usual), settings)

    running = np.flatnonzero([column.signal is CONFIDENT_ERRORS for column in known.columns])
    errors, usable = known.stack.at(..., running), known.poolable(LONGEST_STRETCH, running)
    reference = mask[..., running]
    longest = max(min(LONGEST_STRETCH, len(usual) + 1 - settings.min_days), 1)
    start = first_of_stretch(errors, usable, np.concatenate([reference, 0 * usable[:1]]), longest)
    stretch = (np.arange(len(days))[:, None] >= start)[:, None]
    first = np.full(today.size.shape, len(days) - 1)
    is_today = (np.arange(len(days)) == len(days) - 1)[:, None, None]
    spanned = known.spanned(is_today).repeat(len(known.columns), axis=1)
    first[:, running] = (stretch & usable).argmax(0)
    spanned[:, running] = known.spanned(stretch & usable)
    for part, pooled in zip(today, errors.pooled(stretch & usable), strict=True):
        part[:, running] = pooled
    mask[..., running] &= ~stretch[:-1]

    now = _Period(known.profiles[-1:], today, spanned)
    past = _Period(known.profiles[:-1], known.stack.at(slice(-1)))
    evidence, bias, models = _test(now, past, mask, known.slices, known.columns, settings.min_days)
    _set_power(evidence, running, known, reference, settings)
    return _Tests(known.columns, evidence, bias, np.ones_like(evidence.has_today), first, models)


def _trend_tests(
    history: History, known: _Days, causes: Sequence[Cause], accepted: Sequence[Cause]
) -> _Tests:
    """Test the last week against the model's first days."""
    day, today, slices = known.days[-1], known.profiles[-1], known.slices
    decaying = np.flatnonzero([column.signal.decays for column in known.columns])
    watched = [known.columns[number] for number in decaying]
    trends = [Series(column.signal.trend, column.field) for column in watched]
    recent, poolable = known.latest(WEEK), known.poolable(WEEK, decaying)
    moments, pooled = known.stack.at(recent).at(..., decaying), poolable[recent]
    week = _Period(
        [*compress(known.profiles, recent)], moments.pooled(pooled), known.spanned(poolable)
    )

    oldest = history.baseline(day, today.model, min((c.first_day for c in causes), default=day))
    renewed = history.after(day, {cause.last_day for cause in accepted})
    days, profiles = _profiles(history, today.model, sorted({*oldest, *renewed}))
    stack = stack_moments(profiles, slices, watched)
    baseline = _Period(
        profiles, without_other_thresholds(stack, profiles, watched, today.threshold)
    )
    mask = ~held_days([*causes, *accepted], days, slices, watched)
    mask &= held_days(accepted, days, slices, watched).any(0) | _among(days, oldest)[:, None, None]
    evidence, bias, models = _test(week, baseline, mask, slices, trends, history.settings.min_days)

    # One bad day stays in the week's figure after it is over, so today must be worse too.
    ideal, latest = np.array([column.signal.ideal for column in trends]), moments.at(-1)
    worse = abs(latest.mean - ideal) - abs(evidence.expected - ideal)
    smallest = smallest_effects(trends, evidence.expected, history.all_settings)
    change = np.maximum(smallest, abs(evidence.today - evidence.expected))
    lasts = (worse >= change / 2) | (latest.size == 0)
    return _Tests(trends, evidence, bias, lasts, poolable.argmax(0), models)


def _set_power(
    evidence: Evidence,
    running: Array,
    known: _Days,
    reference: Array,
    settings: MonitorSettings,
) -> None:
    """Say what the running tests could have shown over the last week, whatever their stretch."""
    errors, week = known.stack.at(..., running), known.latest(WEEK)[:, None, None]
    now, is_rate = errors.pooled(week), np.ones(len(running), np.bool_)
    past = errors.at(slice(-1))
    over_week = compare(now, past, reference, [], is_rate, settings.min_days, known.spanned(week))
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
    ideal = np.array([c.signal.ideal if c.signal.labeled else None for c in columns], float)
    # Confident errors are counted unweighted, and confidences say little about where they are.
    most = np.where([c.signal is CONFIDENT_ERRORS for c in columns], 1, np.inf)
    allowance = np.nan_to_num(np.minimum(bias[:, None], most) * abs(evidence.expected - ideal))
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
