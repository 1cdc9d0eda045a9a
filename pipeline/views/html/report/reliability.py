"""How often values are right, by the confidence that the live models gave them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.fields import ALL
from docscore.transforms.schema.summaries import CALIBRATION
from docscore.transforms.stats.group_by import add_up, numbers

from ... import formatting as cells
from ...formatting import Cell, Listing
from . import figures
from .periods import Periods
from .stored import Row, Stored

_SUMS = ("count", "confidence_sum", "correct")
_CONFIDENCE = figures.Measure("confidence", "Mean confidence")
_ACCURACY = figures.Measure("accuracy", "Correct")


@dataclass(frozen=True)
class Reliability:
    has_confidences: bool  # in labelled documents or not
    points: list[Row]  # one for each tenth of confidence that has a labelled value
    ece: float | None
    table: Listing


def reliability_of(stored: Stored, periods: Periods) -> Reliability:
    columns = ["shadow", "slice_name", "section", "bin", *_SUMS]
    every = figures.whole(stored.rows(CALIBRATION, sorted({*periods.recent, periods.day}), columns))
    rows = figures.on_days(figures.live(every), periods.recent)
    rows = rows.filter(pc.and_(pc.equal(rows["section"], ALL), pc.greater(rows["count"], 0)))
    rows = rows.append_column("tenth", pa.array(numbers(rows, "bin") // 10))
    tenths = add_up(rows, ["tenth"], _SUMS)
    count, confidence, correct = (numbers(tenths, name) for name in _SUMS)
    shares = {"confidence": confidence / count, "accuracy": correct / count}
    points = figures.with_columns(tenths, shares | {"thin": count < figures.THIN}).to_pylist()
    ece = float(np.abs(confidence - correct).sum() / count.sum()) if points else None
    return Reliability(len(every) > 0, points, ece, cells.listing([*map(_describe, points[::-1])]))


def _describe(point: Row) -> dict[str, Cell]:
    bounds = f"{point['tenth'] / 10:.1f} to {(point['tenth'] + 1) / 10:.1f}"
    return {
        "Confidence": cells.words(bounds, "thin" * point["thin"]),
        "Values": cells.count(point["count"]),
        **{measure.title: cells.figure(measure, point) for measure in (_CONFIDENCE, _ACCURACY)},
    }
