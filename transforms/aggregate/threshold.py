"""The lowest threshold whose silent error rate is shown to meet the target.

Thresholds are tested from the highest down (Wiens's fallback procedure). A test that passes hands
its level on to the next, and one that fails loses it. The level is shared among up to four starting
points, which depend on the number of labels and not on their outcomes. So the chance of passing
any threshold that breaks the target is at most 5%, and one early error does not end the search.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from datetime import date

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..core.days import WEEK
from ..schema.declaration import GROUP_KEYS
from ..schema.sums import COPY_SUMS, THRESHOLD_SUMS
from ..settings.models import Settings
from ..stats.group_by import group_rows, numbers, with_columns
from ..stats.ratio import divide, share
from ..store.sums import Sums
from . import bins
from .copies import holds_copies, shows_copies
from .curves import Curves, curves_of, labels_are_biased
from .merge import merge

LEVEL = 0.04  # under 5%, because the test is approximate where weights differ
STARTS = -np.log(LEVEL) * 4.0 ** np.arange(4)  # errors expected at the target: 3, 13, 52, 206

WINDOW_KINDS = (THRESHOLD_SUMS, COPY_SUMS)
Load = Callable[[date], Sums | None]


def meets_target(curves: Curves, target: float) -> Array:
    """Return whether each threshold of each group is shown to meet the target."""
    # Near the largest weight: the error that the sample missed may be a heavy one.
    heavy = divide(curves["judged_cubed"], curves["judged_squared"])[:, 1:]
    evidence = np.nan_to_num(divide(curves["judged"][:, 1:], heavy)) * -np.log1p(-target)
    passed = np.zeros(evidence.shape, np.bool_)
    groups = np.flatnonzero(evidence.max(axis=1) >= STARTS[0])
    if not len(groups):
        return passed

    sums = (curves[name][groups, 1:] for name in ("flawed", "flawed_squared", "judged"))
    p_values = _p_values(*sums, heavy=heavy[groups], target=target)
    fresh = _fresh_levels(evidence[groups])
    level = np.zeros(len(groups))
    for column in reversed(range(passed.shape[1])):
        level += fresh[:, column]
        passes = (level > 0) & (p_values[:, column] <= level)
        passed[groups, column] = passes
        level *= passes

    # A threshold is valid only if the labels represent the documents that it automates.
    while len(groups := groups[passed[groups].any(axis=1)]):
        lowest = passed[groups].argmax(axis=1)
        biased = labels_are_biased(curves, groups, lowest + 1, small_gap=0)
        groups = groups[biased]
        passed[groups, lowest[biased]] = False
    return passed


def recommend(curves: Curves, passed: Array) -> tuple[Array, Array]:
    """Return each group's lowest passing threshold and the documents it automates, or NaN."""
    lowest, found = passed.argmax(axis=1), passed.any(axis=1)
    automated = curves["documents"][np.arange(len(passed)), lowest + 1]
    threshold = bins.THRESHOLDS[lowest] / MICROS
    return np.where(found, threshold, np.nan), np.where(found, automated, np.nan)


def _fresh_levels(evidence: Array) -> Array:
    """Return the level that each threshold's test gets, besides what is handed on to it."""
    reached = evidence.max(axis=1)[:, None] >= STARTS
    part = LEVEL / reached.sum(axis=1)
    fresh = np.zeros(evidence.shape)
    for start, rows in zip(STARTS, reached.T, strict=True):
        # Below -log(part), not even labels without errors could pass.
        enough = evidence[rows] >= np.maximum(start, -np.log(part[rows]))[:, None]
        highest = evidence.shape[1] - 1 - enough[:, ::-1].argmax(axis=1)
        fresh[rows, highest] += part[rows]
    return fresh


def _p_values(
    errors: Array, squares: Array, checked: Array, *, heavy: Array, target: float
) -> Array:
    """Test against a rate above the target. With equal weights this is the exact binomial test.

    With others, one heavy error is added and a beta distribution matched to the weighted errors'
    mean and variance, as Fay and Feuer do with a gamma distribution for standardised rates.
    """
    from scipy.special import betainc  # slow to import, and small runs never get here

    scale = (squares + heavy**2) / (errors + heavy)
    clean = np.maximum((checked - errors) / scale, 1e-9)
    return np.asarray(betainc(clean, (errors + heavy) / scale, 1 - target))


def trailing_thresholds(
    days: Iterable[date], load: Load, settings: Settings
) -> Iterator[tuple[date, pa.Table]]:
    """Yield each day with the window's columns of `quality`, for `fill_quality`.

    `load` gives a day's sums under these settings, if there are any. The window is a running sum:
    a day is loaded once as it enters and once as it leaves.
    """
    length = settings.automation.window_days
    running, held = Sums(), range(0)
    copy_sums: dict[int, pa.Table] = {}

    def remembering(day: date) -> Sums | None:
        sums = load(day)
        copy_sums[day.toordinal()] = (sums or Sums())[COPY_SUMS]
        return sums

    for day in sorted(days):
        wanted = range(max(1, day.toordinal() - length + 1), day.toordinal() + 1)
        leaving = range(held.start, wanted.start)
        if not held or 2 * len(leaving) >= length:
            running, held, leaving = Sums(), range(0), range(0)
        entering = [number for number in wanted if number not in held]
        own = remembering(day) or Sums()
        changes = _changes(running, entering[:-1], leaving, remembering)
        running = _without_residue(merge(itertools.chain(changes, [own.only(*WINDOW_KINDS)])))
        held = wanted
        # Copies that began lately are outweighed in the window, but not in its last week.
        week = pa.concat_tables([copy_sums[number] for number in wanted[-WEEK - 1 :]])
        spans = (running[COPY_SUMS], week)
        copied = holds_copies(own) or any(_continues_copies(own[COPY_SUMS], one) for one in spans)
        columns = _recommendations(running, settings, copied or holds_copies(running))
        yield day, with_columns(columns, {"labels_copied": np.full(len(columns), copied)})


def _continues_copies(day: pa.Table, window: pa.Table) -> bool:
    """Tell whether the window shows copies, and the day has not left them for a small audit."""
    own, usual = (
        share(numbers(rows, "judged_labels").sum(), numbers(rows, "documents").sum())
        for rows in (day, window)
    )
    return bool(2 * own >= usual) and shows_copies(window)


def _changes(
    running: Sums, entering: Iterable[int], leaving: Iterable[int], load: Load
) -> Iterator[Sums]:
    yield running
    for sign, ordinals in ((1, entering), (-1, leaving)):
        for ordinal in ordinals:
            if (sums := load(date.fromordinal(ordinal))) is not None:
                for kind in WINDOW_KINDS:
                    signed = {name: sign * numbers(sums[kind], name) for name in kind.measure_names}
                    yield Sums({kind: with_columns(sums[kind], signed)})


def _without_residue(sums: Sums) -> Sums:
    """Remove the rounding noise that subtraction leaves where the exact counts are 0."""
    rows = sums[THRESHOLD_SUMS]
    rows = rows.filter(numbers(rows, "documents") > 0)
    measures = {}
    for name in THRESHOLD_SUMS.measure_names:
        values = np.maximum(numbers(rows, name), 0)
        if values.dtype.kind == "f":
            counted_by = "judged_labels" if name.startswith(("judged", "flawed")) else "labeled"
            values *= numbers(rows, counted_by) > 0
        measures[name] = values
    return Sums({**sums.tables, THRESHOLD_SUMS: with_columns(rows, measures)})


def _recommendations(window: Sums, settings: Settings, copied: bool) -> pa.Table:
    rows = window[THRESHOLD_SUMS]
    group, keys = group_rows(rows, GROUP_KEYS)
    curves = curves_of(rows, group, len(keys))
    passed = meets_target(curves, settings.automation.target_in_labels) & (not copied)
    threshold, automated = recommend(curves, passed)
    columns = {
        "window_recommended_threshold": threshold,
        "window_automation_rate": automated / curves["documents"][:, 0],
        "window_labeled": curves["labeled"][:, 0],
    }
    return with_columns(keys, columns)
