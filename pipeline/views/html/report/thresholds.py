"""Automation against silent errors, over the days that the recommended threshold rests on."""

import itertools
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms.aggregate.bins import THRESHOLDS
from docscore.transforms.aggregate.copies import holds_copies
from docscore.transforms.aggregate.curves import curves_of, representative, silent_errors
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.aggregate.threshold import WINDOW_KINDS
from docscore.transforms.core.batch import MICROS
from docscore.transforms.core.fields import NONE, Model, Row
from docscore.transforms.core.text import printable
from docscore.transforms.schema.declaration import MODEL_KEYS
from docscore.transforms.schema.sums import COPY_SUMS, THRESHOLD_SUMS
from docscore.transforms.schema.tables import SUMS
from docscore.transforms.stats.group_by import find_rows
from docscore.transforms.store.sums import Sums, read_settings_hash, read_sums
from docscore.transforms.store.tables import Store

from ...formatting import model_title, short_span
from . import figures

_MOST_MODELS = 20


def threshold_data(
    store: Store, quality: pa.Table, window: Sequence[date], ranked: Sequence[Model]
) -> dict[str, Any]:
    """Return a curve for each of `ranked`, or else for each model of the window's last day."""
    models = _latest_rows(figures.whole(quality), window, ranked)[:_MOST_MODELS]
    data: dict[str, Any] = {"thresholds": (THRESHOLDS / MICROS).tolist(), "models": []}
    if not models:
        return data

    def read(parquet: pq.ParquetFile) -> Sums | None:
        if read_settings_hash(parquet) != models[0]["settings_hash"]:
            return None
        return read_sums(parquet, WINDOW_KINDS).without_slices()

    stored = store.load(SUMS, window, read)
    by_day = {day: sums[THRESHOLD_SUMS] for day, sums in stored.items()}
    copied = holds_copies(merge(sums.only(COPY_SUMS) for sums in stored.values()))
    rows = pa.concat_tables([THRESHOLD_SUMS.schema.empty_table(), *by_day.values()])
    owner = find_rows(rows, pa.Table.from_pylist(models), MODEL_KEYS)
    curves = curves_of(rows.filter(owner >= 0), owner[owner >= 0], len(models))
    row_days = [day for day, part in by_day.items() for _ in range(len(part or ()))]
    verdicts, errors = representative(curves), silent_errors(curves).figures("errors")
    if copied:
        errors = {name: np.full_like(values, np.nan) for name, values in errors.items()}
    for index, model in enumerate(models):
        days = set(itertools.compress(row_days, owner == index))
        if not days:
            continue
        that_day = model["labels_representative"] is False and not model["provisional"]
        biased = bool(verdicts[index] == 0) or that_day
        curve = {
            "title": printable(model_title(*Model.of(model))),
            "span": short_span(days),
            "days": len(days),
            "documents": int(curves["documents"][index, 0]),
            "labels": 0 if copied else int(curves["judged_labels"][index, 0]),
            "copied": copied,
            "automated": curves["documents"][index, 1:].tolist(),
            **{name: figures.rounded(values[index], 8) for name, values in errors.items()},
            "current": model["threshold"],
            "recommended": model["window_recommended_threshold"],
            "reviewedOnly": biased,
        }
        data["models"].append(curve)
    return data


def _latest_rows(quality: pa.Table, window: Sequence[date], ranked: Sequence[Model]) -> list[Row]:
    """Return a row for each model: in the order of `ranked`, or the one that served most first."""
    if ranked:
        latest = {Model.of(row): row for row in figures.on_days(quality, window).to_pylist()}
        return [latest[model] for model in ranked if model in latest]
    rows = figures.on_days(quality, window[-1:]).to_pylist()
    models = (row for row in rows if row["model_version"] != NONE)
    return sorted(models, key=lambda row: (row["shadow"], -row["documents"]))
