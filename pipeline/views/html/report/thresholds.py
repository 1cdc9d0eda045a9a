"""Automation against silent errors, over the days that the recommended threshold rests on."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from docscore.transforms.aggregate.bins import THRESHOLDS
from docscore.transforms.aggregate.curves import curves_of
from docscore.transforms.aggregate.representative import representative
from docscore.transforms.core.batch import MICROS
from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.sum_kind import MODEL_KEYS
from docscore.transforms.schema.summaries import SUMS
from docscore.transforms.schema.sums import THRESHOLD_SUMS
from docscore.transforms.stats.group_by import find_rows
from docscore.transforms.stats.ratio import Ratio
from docscore.transforms.store.sums import read_sums

from ... import formatting as cells
from ...terminal.console import printable
from . import figures
from .stored import Stored

_MOST_MODELS = 20


def threshold_data(stored: Stored, quality: pa.Table, window: Sequence[date]) -> dict[str, Any]:
    """A curve for each model of the window's last day, the one that served most first."""
    models = figures.on_days(figures.whole(quality), window[-1:]).to_pylist()
    models = [row for row in models if row["model_version"] != NONE]
    models.sort(key=lambda row: (row["shadow"], -row["documents"]))
    del models[_MOST_MODELS:]
    data: dict[str, Any] = {"thresholds": (THRESHOLDS / MICROS).tolist(), "models": []}
    if not models:
        return data

    def read(file: Any) -> pa.Table:
        sums = read_sums(file, [THRESHOLD_SUMS], models[0]["settings_hash"])
        return sums.without_slices()[THRESHOLD_SUMS]

    by_day = stored.load_each(SUMS, window, read)
    rows = pa.concat_tables([THRESHOLD_SUMS.schema.empty_table(), *by_day.values()])
    owner = find_rows(rows, pa.Table.from_pylist(models), MODEL_KEYS)
    curves = curves_of(rows.filter(owner >= 0), owner[owner >= 0], len(models))
    row_days = [day for day, part in by_day.items() for _ in range(len(part))]
    verdicts = representative(curves)
    for index, model in enumerate(models):
        days = sorted({day for day, own in zip(row_days, owner == index, strict=True) if own})
        if not days:
            continue
        parts = ("flawed", "judged", "flawed_squared", "flawed_squared", "judged_squared")
        errors = Ratio(*(curves[name][index, 1:] for name in parts)).columns("errors")
        data["models"].append(
            {
                "title": printable(cells.model_title(model)),
                "span": cells.span(days),
                "days": len(days),
                "documents": int(curves["documents"][index, 0]),
                "labels": int(curves["judged_labels"][index, 0]),
                "automated": curves["documents"][index, 1:].tolist(),
                **{name: figures.rounded(values, 8) for name, values in errors.items()},
                "current": model["threshold"],
                "recommended": model["window_recommended_threshold"],
                "reviewedOnly": bool(verdicts[index] == 0)
                or model["labels_representative"] is False,
            }
        )
    return data
