"""The units that cannot be scored, and their rows in `rejects`."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, flags
from ..core.days import Days
from ..core.fields import Side
from ..schema.documents import REJECTS
from ..settings.models import Settings
from .keys import NO_DAY
from .match import Matching
from .oversize import oversize
from .versions import Versions

_REJECTS = REJECTS.schema.append(pa.field("day", pa.date32()))
NO_REJECTS = _REJECTS.empty_table()


Faults = dict[int, tuple[Side, str]]


def find_faults(
    labels: Versions, label: Array, predictions: Versions, prediction: Array, settings: Settings
) -> Faults:
    """The units that cannot be scored, each with the side at fault and the reason."""
    faults: Faults = {
        int(unit): (side, reason)
        for unit, side, reason in oversize(labels, label, predictions, prediction, settings)
    }
    sides: tuple[tuple[Side, Versions, Array], ...] = (
        ("ground_truth", labels, label),
        ("predictions", predictions, prediction),
    )
    for side, versions, chosen in sides:
        reasons = versions.columns["reason"]
        if reasons.null_count < len(reasons):
            bad = np.append(flags(reasons.is_valid()), False)[chosen]
            texts = reasons.take(chosen[bad]).to_pylist()
            faults |= {u: (side, t) for u, t in zip(bad.nonzero()[0].tolist(), texts, strict=True)}
    return dict(sorted(faults.items()))


def reject_table(
    sides: Matching,
    faults: Faults,
    units: tuple[Array, Array, Array],
    days: Days,
    files: Sequence[str],
) -> pa.Table:
    """A row for each record without an id, and for each fault of the (label, prediction, day)."""
    rows = [row for row in sides.without_id if row["day"] is None or row["day"] in days]
    if faults:
        label, prediction, day = (column[list(faults)] for column in units)
        names = ["document_id", "model_version", "shadow", "file"]
        for (side, reason), own, answer, when in zip(
            faults.values(),
            sides.labels.rows(label).select(names).to_pylist(),
            sides.predictions.rows(prediction).select(names).to_pylist(),
            day.tolist(),
            strict=True,
        ):
            if side == "ground_truth":
                answer |= {"document_id": own["document_id"], "file": own["file"]}
            answer["day"] = None if when == NO_DAY else date.fromordinal(when)
            rows.append(answer | {"side": side, "reason": reason})
    if not rows:
        return NO_REJECTS
    paths = dict(enumerate(files))
    return pa.Table.from_pylist([row | {"file": paths.get(row["file"])} for row in rows], _REJECTS)
