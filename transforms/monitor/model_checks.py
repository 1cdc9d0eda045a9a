"""Lining a model's day up with its earlier days, or with those of the model that it replaced."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..core.days import WEEK
from ..core.fields import Field, Model
from . import signals
from .checks import Cause, Checks, Series, clean_days, held_days, slicings_of, smallest_effects
from .estimate import estimate
from .evidence import Evidence, Moments, compare, less_allowance
from .profile import ModelProfile, Slice, most_slices, positions
from .reference import History, earlier
from .signals import AUTOMATION, FIELD_SIGNALS, PRESENCE, SLICE_SIGNALS

_GAP = signals.SLICE_SIGNALS.index(signals.ESTIMATE_GAP)

MOST_FIELDS = 2_000  # the commonest

_NUMBER = {s.name: n for signals in (SLICE_SIGNALS, FIELD_SIGNALS) for n, s in enumerate(signals)}


@dataclass(frozen=True)
class _Comparer:
    """What the day's test and the week's have in common."""

    model: Model
    slices: list[Slice]
    min_days: int

    def __call__(
        self,
        columns: Sequence[Series],
        now: Moments,
        recent: Sequence[ModelProfile],
        past: Moments,
        profiles: Sequence[ModelProfile],
        mask: Array,
    ) -> tuple[Evidence, Array, Array]:
        """The evidence, what leaning labels excuse, and each column's reference model."""
        own = np.array([profile.model == self.model for profile in profiles], np.bool_)
        mask = _own_if_enough(mask, own, past, self.min_days)
        is_rate = np.array([column.signal.is_rate for column in columns])
        evidence = compare(now, past, mask, slicings_of(self.slices), is_rate, self.min_days)
        in_reference = mask[:, 0].sum(1) > 0
        reference = [profile for profile, used in zip(profiles, in_reference, strict=True) if used]
        bias_allowance = _bias_allowance(evidence, columns, _label_bias(recent, reference))
        return less_allowance(evidence, bias_allowance), bias_allowance, _last_model(profiles, mask)


def check_model(
    history: History, day: date, model: Model, causes: Sequence[Cause]
) -> tuple[Checks, dict[str, Array]]:
    """The model's tests, and the estimate columns for each of their slices."""
    settings, usual, trailing = history.settings, history.reference(day), history.trailing(day)
    held_windows = history.before(day, (cause.held_from for cause in causes if cause.held_from))
    days, profiles = _profiles(history, model, sorted({*usual, *trailing, *held_windows, day}))
    own = np.array([profile.model == model for profile in profiles])
    slices, columns = _choose_cells(profiles)
    stack = _stack_moments(profiles, slices, columns)
    learning = own & _among(days, trailing)
    estimates, gaps = estimate(_stack_levels(profiles, slices), learning, slicings_of(slices))
    for part, gap in zip(stack, gaps, strict=True):
        part[:, :, _GAP] = gap * own[:, None]

    test = _Comparer(model, slices, settings.min_days)
    today, past = Moments(*(part[-1].astype(float) for part in stack)), stack.at(slice(-1))
    held = held_days(causes, days, slices, columns)
    mask = clean_days(held[:-1], _among(days[:-1], usual), settings)
    daily, bias_allowance, models = test(columns, today, profiles[-1:], past, profiles[:-1], mask)

    decaying = np.flatnonzero([column.signal.decays for column in columns])
    watched = [columns[number] for number in decaying]
    trends = [Series(column.signal.trend, column.field) for column in watched]
    recent = np.flatnonzero(own & np.array([other > earlier(day, WEEK) for other in days]))
    since = min((cause.first_day for cause in causes), default=day)
    old_days, old_profiles = _profiles(history, model, history.baseline(day, model, since))
    trend, trend_allowance, trend_models = test(
        trends,
        stack.at(recent).at(..., decaying).pooled(~held[recent][..., decaying]),
        [profiles[number] for number in recent],
        _stack_moments(old_profiles, slices, watched),
        old_profiles,
        ~held_days(causes, old_days, slices, watched),
    )
    # One bad day stays in the week's figure after it is over, so today must be worse too.
    ideal, latest = np.array([column.signal.ideal for column in trends]), today.at(..., decaying)
    worse = abs(latest.mean - ideal) - abs(trend.expected - ideal)
    lasts = (worse >= smallest_effects(trends, trend.expected, settings) / 2) | (latest.size == 0)

    checks = Checks(
        model=model,
        slices=slices,
        columns=columns + trends,
        evidence=daily | trend,
        bias_allowance=np.hstack([bias_allowance, trend_allowance]),
        eligible=np.hstack([np.ones_like(daily.has_today), lasts]),
        past_days=days[:-1],
        past=past,
        reference_models=np.hstack([models, trend_models]),
        settings=settings,
    )
    return checks, estimates


def _profiles(
    history: History, model: Model, days: Sequence[date]
) -> tuple[list[date], list[ModelProfile]]:
    """On each day the model itself, or else the one that served."""
    found = {day: history[day].models.get(model) or history[day].served for day in days}
    kept = {day: profile for day, profile in found.items() if profile}
    return list(kept), list(kept.values())


def _among(days: Sequence[date], chosen: Sequence[date]) -> Array:
    return np.array([day in chosen for day in days], np.bool_)


def _own_if_enough(mask: Array, own: Array, past: Moments, min_days: int) -> Array:
    """A model is its own reference once it has enough days; until then its predecessor is."""
    if own.all():
        return mask
    own, seen = own[:, None, None], mask & (past.size > 0)
    own_days, other_days = (seen & own).sum(0), (seen & ~own).sum(0)
    return np.asarray(mask & (own == ((own_days >= min_days) | (own_days >= other_days))))


def _last_model(profiles: Sequence[ModelProfile], mask: Array) -> Array:
    versions = np.array([None, *(profile.model.version for profile in profiles)], object)
    last = (mask[:, 0] * np.arange(1, len(mask) + 1)[:, None]).max(0, initial=0)
    return np.asarray(versions[last])


def _label_bias(recent: Sequence[ModelProfile], reference: Sequence[ModelProfile]) -> float:
    """How much more than usual the labels favour doubtful or reviewed documents; 0 if not clearly.

    Labels from the review queue arrive first. If such documents are twice as common among the
    labels as they usually are, errors can seem twice as common too, and no more.
    """
    now, usual = (
        {name: sum(profile.totals[name] for profile in profiles) for name in recent[-1].totals}
        for profiles in (recent, reference)
    )
    lean = 0.0
    for total, squares, labeled in (
        ("doubt_sum", "doubt_squares", "doubt_labeled"),
        ("reviewed", "reviewed", "reviewed_labeled"),
    ):
        if min(now[total], now["weight"], usual[total], usual[labeled]) > 0:
            ratios = [s[labeled] / s["weight"] / (s[total] / s["documents"]) for s in (now, usual)]
            spread = max(now[squares] * now["documents"] / now[total] ** 2 - 1, 0)
            error = np.sqrt(spread * now["weight_squared"]) / now["weight"]
            if ratios[0] - ratios[1] > 2 * error:
                lean = max(lean, ratios[0] / ratios[1] - 1)
    return lean


def _bias_allowance(evidence: Evidence, columns: Sequence[Series], lean: float) -> Array:
    ideal = np.array([c.signal.ideal if c.signal.labeled else None for c in columns], float)
    return np.asarray(np.nan_to_num(lean * abs(evidence.expected - ideal)))


def _choose_cells(profiles: Sequence[ModelProfile]) -> tuple[list[Slice], list[Series]]:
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
    """[day, measure of LEVEL_SUMS, slice, bin]"""
    return np.array([p.levels.take(positions(slices, p.slices), axis=1) for p in profiles])
