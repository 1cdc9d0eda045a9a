"""The daily series that the page's script draws."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from docscore.transforms.core.fields import ALL, NONE, Row
from docscore.transforms.core.text import printable
from docscore.transforms.schema.declaration import SLICE_KEYS
from docscore.transforms.schema.metrics import Metric
from docscore.transforms.stats.group_by import find_rows, numbers

from ...formatting import day_name, slice_title
from . import figures
from .breakdown import Key
from .figures import ENDS

MOST_SLICES = 40
_LONGEST_GAP = 31  # days without tables that are drawn to scale


def trend_data(
    quality: pa.Table, days: list[date], slices: list[Key], metrics: list[Metric], alerts: list[Row]
) -> dict[str, Any]:
    """Return the slices' daily series. `alerts` has a row for each day on which one was open."""
    axis = list(_with_gaps(days))
    position = {day.toordinal(): index for index, day in enumerate(axis)}
    rows = figures.on_days(figures.live(quality), days)
    wanted = pa.table(list(zip(*slices, strict=True)), names=SLICE_KEYS)
    chosen = find_rows(rows, wanted, SLICE_KEYS)
    pooled = figures.pool(rows.filter(chosen >= 0), [*SLICE_KEYS, "day"])
    slice_of = find_rows(pooled, wanted, SLICE_KEYS)
    day_of = np.searchsorted(list(position), numbers(pooled, "day"))
    names = [
        name
        for metric, prefix, end in itertools.product(metrics, ("", "estimated_"), ENDS)
        if (name := prefix + metric.name + end) in pooled.column_names
    ]
    grids = {}
    for name in ("documents", "labeled", *names):
        grids[name] = np.full((len(slices), len(axis)), np.nan)
        grids[name][slice_of, day_of] = numbers(pooled, name)

    def describe(index: int, key: Key) -> dict[str, Any]:
        marked = (a for a in alerts if key[0] == ALL or (a["slice_name"], a["slice_value"]) == key)
        biased = numbers(pooled, "reviewed_only")[slice_of == index]
        return {
            "title": printable(slice_title(*key)),
            "series": {name: figures.rounded(grid[index], 5) for name, grid in grids.items()},
            "alertDays": sorted({position[alert["day"]] for alert in marked}),
            "reviewedOnlyDays": int(biased.sum()),
            "provisionalDays": day_of[
                (slice_of == index) & numbers(pooled, "provisional")
            ].tolist(),
        }

    return {
        "days": [day_name(day, year=axis[0].year != axis[-1].year) for day in axis],
        "dates": [f"{day:%a} {day_name(day, year=True)}" for day in axis],
        "measures": [{"name": m.name, "title": m.heading, "percent": m.percent} for m in metrics],
        "slices": [describe(index, key) for index, key in enumerate(slices)],
        "changes": [{"day": position[day], "text": text} for day, text in _changes(rows)],
    }


def _with_gaps(days: Sequence[date]) -> Iterator[date]:
    for day, following in itertools.pairwise(days):
        yield from (day + timedelta(n) for n in range(min((following - day).days, _LONGEST_GAP)))
    yield days[-1]


def _changes(live: pa.Table) -> Iterator[tuple[int, str]]:
    """Yield each day on which the leading model or the settings changed, with a caption."""
    rows = figures.whole(live).select(["day", "model_version", "documents", "settings_hash"])
    ranked = sorted(rows.to_pylist(), key=lambda row: (row["day"], row["documents"]))
    leaders = {row["day"]: row for row in ranked if row["model_version"] != NONE}
    for before, row in itertools.pairwise(leaders.values()):
        news = []
        if row["model_version"] != before["model_version"]:
            news.append(f"model {printable(row['model_version'])}")
        if row["settings_hash"] != before["settings_hash"]:
            news.append("new settings")
        if news:
            yield row["day"], ", ".join(news)
