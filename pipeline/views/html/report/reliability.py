"""How often values are right, by the confidence that the live models gave them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.fields import ALL, Model, Row
from docscore.transforms.schema.declaration import MODEL_KEYS
from docscore.transforms.schema.metrics import CONFIDENCE, Metric
from docscore.transforms.schema.tables import CALIBRATION
from docscore.transforms.stats.group_by import add_up, numbers, with_columns
from docscore.transforms.store.tables import Store

from ...listing import Cell, Listing, count, words
from . import cells, figures
from .periods import Periods

_SUMS = ("count", "confidence_sum", "correct")
_ACCURACY = Metric("accuracy", "Correct", "The share of values that are correct.", percent=True)


@dataclass(frozen=True)
class Reliability:
    has_confidences: bool  # in labelled documents or not
    points: list[Row]  # one for each tenth of confidence that has a labelled value
    ece: float | None
    table: Listing
    models: list[Model]  # the ranked ones that have confidences; the points are the first's


def reliability_of(store: Store, periods: Periods, ranked: Sequence[Model]) -> Reliability:
    """Describe the first of `ranked` that has confidences, or else all live models together."""
    columns = [*MODEL_KEYS, "slice_name", "section", "bin", *_SUMS]
    every = figures.whole(store.rows(CALIBRATION, sorted({*periods.recent, periods.day}), columns))
    models = [model for model in ranked if len(figures.of_model(every, model))]
    rows = figures.on_days(figures.of_model(every, models[0] if models else None), periods.recent)
    rows = rows.filter(pc.and_(pc.equal(rows["section"], ALL), pc.greater(rows["count"], 0)))
    rows = rows.append_column("tenth", pa.array(numbers(rows, "bin") // 10))
    tenths = add_up(rows, ["tenth"], _SUMS)
    values, confidence, correct = (numbers(tenths, name) for name in _SUMS)
    shares = {"confidence": confidence / values, "accuracy": correct / values}
    points = with_columns(tenths, shares | {"thin": values < figures.THIN}).to_pylist()
    ece = float(np.abs(confidence - correct).sum() / values.sum()) if points else None
    table = Listing.of(map(_describe, points[::-1]))
    return Reliability(len(every) > 0, points, ece, table, models)


def _describe(point: Row) -> dict[str, Cell]:
    bounds = f"{point['tenth'] / 10:.1f} to {(point['tenth'] + 1) / 10:.1f}"
    return {
        "Confidence": words(bounds, thin=point["thin"]),
        "Values": count(point["count"]),
        **{metric.heading: cells.figure(metric, point) for metric in (CONFIDENCE, _ACCURACY)},
    }
