"""From sums to the summary tables and to headline figures. This is where division happens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.fields import ALL, Field
from ..schema import sums as kinds
from ..schema.summaries import QUALITY
from ..schema.table import COUNT, GROUP_KEYS
from ..settings.models import Settings
from ..stats.group_by import find_rows, numbers, with_columns, with_constant
from ..store.sums import Sums
from .automation import Automation
from .calibration import calibration_table
from .field_tables import confusion_table, fields_table
from .guidance.table import guidance_table
from .merge import add_tables
from .quality import quality_table

HEADLINE_KINDS = (
    kinds.DOCUMENT_SUMS,
    kinds.THRESHOLD_SUMS,
    kinds.FIELD_SUMS,
    kinds.CONFIDENCE_SUMS,
)


def day_tables(
    sums: Sums, settings: Settings, training: Mapping[Field, int] | None = None
) -> dict[str, pa.Table]:
    """The summary tables of a day's merged sums, or of several days' as one.

    The columns of `quality` that need earlier days are null until `fill_quality`.
    """
    automation = Automation.of(sums, settings)
    return {
        "quality": quality_table(sums, automation, settings),
        "fields": fields_table(sums),
        "confusion": confusion_table(sums),
        "calibration": calibration_table(sums),
        "automation": automation.table(sums),
        "guidance": guidance_table(sums, settings, training),
    }


def fill_quality(quality: pa.Table, *extras: pa.Table) -> pa.Table:
    """Replace columns by those of tables keyed alike. A row that such a table lacks gets null."""
    for extra in extras:
        rows = find_rows(quality, extra, GROUP_KEYS)
        found = extra.drop_columns(list(GROUP_KEYS)).take(pa.array(rows, mask=rows < 0))
        quality = with_columns(quality, {name: found[name] for name in found.column_names})
    return quality


def pool_live(sums: Sums) -> Sums:
    """All live models, `(none)` among them, as the one model version `all`."""
    pooled = {}
    for kind, rows in sums.tables.items():
        if "model_version" in kind.key_names:
            live = rows.filter(np.logical_not(numbers(rows, "shadow")))
            rows = add_tables(kind, [with_constant(live, model_version=ALL)])
        pooled[kind] = rows
    return Sums(pooled)


def headline(sums: Sums, settings: Settings) -> dict[str, Any]:
    """The columns of `quality` for all live traffic. Without any, counts are 0 and rates None."""
    live = pool_live(sums.only(*HEADLINE_KINDS).without_slices())
    for row in quality_table(live, Automation.of(live, settings), settings).to_pylist():
        return dict(row)
    return {column.name: 0 if column.type == COUNT else None for column in QUALITY.columns}
