"""Q, the business-aligned score of a document (Fründ and von Haacke)."""

import numpy as np

from ..core.arrays import Array
from .group_scores import score_groups
from .groups import HEADER_GROUP, Groups
from .line_items import RowPairs


def quality(truth: Groups, predicted: Groups, rows: RowPairs, beta: float) -> tuple[Array, ...]:
    """Q = β·Q_header + (1−β)·Q_line_items, and those two parts, each from 0 to 1.

    Q_line_items is the total score of the assigned rows over the larger count of rows: 4 exact
    rows out of 6 give 4/6. A part that is empty on both sides is NaN, and the other takes all
    the weight.
    """
    headers = truth.first_group[:-1] + HEADER_GROUP, predicted.first_group[:-1] + HEADER_GROUP
    header, _ = score_groups(truth, headers[0], predicted, headers[1])
    count = np.maximum(truth.rows, predicted.rows)
    total = np.bincount(rows.unit, rows.score, len(count))
    line_items = np.divide(total, count, out=np.full(len(count), np.nan), where=count > 0)
    both = beta * header + (1 - beta) * line_items
    return np.where(np.isnan(both), np.fmax(header, line_items), both), header, line_items
