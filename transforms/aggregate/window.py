"""The recommended threshold over a trailing window, since one day's labels are often too few."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date

import numpy as np
import pyarrow as pa

from ..schema.sums import THRESHOLD_SUMS
from ..schema.table import GROUP_KEYS
from ..settings.models import Settings
from ..stats.group_by import group_rows, numbers, with_columns
from ..store.sums import Sums
from .curves import curves_of
from .merge import merge
from .threshold import meets_target, recommend

WINDOW_KINDS = (THRESHOLD_SUMS,)

Load = Callable[[date], Sums | None]


def trailing_thresholds(
    days: Iterable[date], load: Load, settings: Settings
) -> Iterator[tuple[date, pa.Table]]:
    """For each day, the window's columns of `quality` by model and slice, for `fill_quality`.

    `load` gives a day's sums under these settings, if there are any. The window is a running sum:
    a day is loaded once as it enters and once as it leaves.
    """
    length = settings.automation.window_days
    running, held = Sums(), range(0)
    for day in sorted(days):
        wanted = range(max(1, day.toordinal() - length + 1), day.toordinal() + 1)
        leaving = range(held.start, wanted.start)
        if not held or 2 * len(leaving) >= length:
            running, held, leaving = Sums(), range(0), range(0)
        entering = [number for number in wanted if number not in held]
        running = _without_residue(merge(_changes(running, entering, leaving, load)))
        held = wanted
        yield day, _recommendations(running[THRESHOLD_SUMS], settings)


def _changes(
    running: Sums, entering: Iterable[int], leaving: Iterable[int], load: Load
) -> Iterator[Sums]:
    yield running
    for sign, ordinals in ((1, entering), (-1, leaving)):
        for ordinal in ordinals:
            if (sums := load(date.fromordinal(ordinal))) is not None:
                rows = sums[THRESHOLD_SUMS]
                measures = (sign * numbers(rows, name) for name in THRESHOLD_SUMS.measure_names)
                yield _with_measures(rows, measures)


def _without_residue(sums: Sums) -> Sums:
    """Subtraction leaves rounding noise where the exact counts say that nothing is left."""
    rows = sums[THRESHOLD_SUMS]
    rows = rows.filter(numbers(rows, "documents") > 0)
    measures = []
    for name in THRESHOLD_SUMS.measure_names:
        values = np.maximum(numbers(rows, name), 0)
        if values.dtype.kind == "f":
            counted_by = "judged_labels" if name.startswith(("judged", "flawed")) else "labeled"
            values *= numbers(rows, counted_by) > 0
        measures.append(values)
    return _with_measures(rows, measures)


def _with_measures(rows: pa.Table, measures: Iterable[object]) -> Sums:
    keys = rows.select(THRESHOLD_SUMS.key_names).columns
    return Sums({THRESHOLD_SUMS: pa.table([*keys, *measures], schema=THRESHOLD_SUMS.schema)})


def _recommendations(rows: pa.Table, settings: Settings) -> pa.Table:
    group, keys = group_rows(rows, GROUP_KEYS)
    curves = curves_of(rows, group, len(keys))
    passed = meets_target(curves, settings.automation.target_error_rate)
    threshold, automated = recommend(curves, passed)
    columns = {
        "window_recommended_threshold": threshold,
        "window_automation_rate": automated / curves["documents"][:, 0],
        "window_labeled": curves["labeled"][:, 0],
    }
    return with_columns(keys, columns)
