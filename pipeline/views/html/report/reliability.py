"""How often values are right, by the confidence that the live models gave them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.fields import ALL, Row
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


def reliability_of(store: Store, periods: Periods) -> Reliability:
    columns = ["shadow", "slice_name", "section", "bin", *_SUMS]
    every = figures.whole(store.rows(CALIBRATION, sorted({*periods.recent, periods.day}), columns))
    rows = figures.on_days(figures.live(every), periods.recent)
    rows = rows.filter(pc.and_(pc.equal(rows["section"], ALL), pc.greater(rows["count"], 0)))
    rows = rows.append_column("tenth", pa.array(numbers(rows, "bin") // 10))
    tenths = add_up(rows, ["tenth"], _SUMS)
    values, confidence, correct = (numbers(tenths, name) for name in _SUMS)
    shares = {"confidence": confidence / values, "accuracy": correct / values}
    points = with_columns(tenths, shares | {"thin": values < figures.THIN}).to_pylist()
    ece = float(np.abs(confidence - correct).sum() / values.sum()) if points else None
    return Reliability(len(every) > 0, points, ece, Listing.of(map(_describe, points[::-1])))


def _describe(point: Row) -> dict[str, Cell]:
    bounds = f"{point['tenth'] / 10:.1f} to {(point['tenth'] + 1) / 10:.1f}"
    return {
        "Confidence": words(bounds, thin=point["thin"]),
        "Values": count(point["count"]),
        **{metric.heading: cells.figure(metric, point) for metric in (CONFIDENCE, _ACCURACY)},
    }
