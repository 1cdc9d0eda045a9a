"""The `quality` table."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema import sums as kinds
from ..schema.metrics import corrections
from ..schema.summaries import ESTIMATE_COLUMNS, QUALITY, WINDOW_COLUMNS
from ..schema.table import GROUP_KEYS
from ..settings.models import Settings
from ..stats.group_by import find_rows, numbers, total
from ..stats.ratio import FEW_EFFECTIVE_LABELS, divide
from ..store.sums import Sums
from .automation import Automation
from .calibration import auroc, calibration_error
from .rates import field_f1, outcome_counts, rate_figures
from .representative import representative
from .threshold import recommend


def quality_table(sums: Sums, automation: Automation, settings: Settings) -> pa.Table:
    groups = sums[kinds.DOCUMENT_SUMS]
    later = (*WINDOW_COLUMNS, *ESTIMATE_COLUMNS)
    histogram = sums[kinds.CONFIDENCE_SUMS]
    owner = find_rows(histogram, groups, GROUP_KEYS)
    threshold, automated = recommend(automation.curves, automation.passed)
    return QUALITY.build(
        {
            **dict(zip(groups.column_names, groups.columns, strict=True)),
            **{
                n: values for n, values in rate_figures(groups).items() if n in QUALITY.schema.names
            },
            **_over_fields(groups, sums[kinds.FIELD_SUMS]),
            **calibration_error(histogram, owner, len(groups)),
            **auroc(histogram, owner, len(groups)),
            **_trust(groups, automation),
            "corrections": corrections(outcome_counts(groups)),
            "recommended_threshold": threshold,
            "recommended_automation_rate": divide(automated, numbers(groups, "documents")),
            **{column.name: pa.nulls(len(groups), column.type) for column in later},
            "threshold": np.full(len(groups), float(settings.automation.threshold)),
            "settings_hash": pa.repeat(settings.hash, len(groups)),
        }
    )


def _over_fields(groups: pa.Table, fields: pa.Table) -> dict[str, Array]:
    group, count = find_rows(fields, groups, GROUP_KEYS), len(groups)
    f1 = field_f1(fields).value
    anls = total(group, numbers(fields, "anls_numerator"), count)
    return {
        "macro_f1": divide(total(group, np.nan_to_num(f1), count), total(group, f1 >= 0, count)),
        "anls": np.minimum(divide(anls, numbers(groups, "recall_denominator")), 1),
        "anls_numerator": anls,
    }


def _trust(groups: pa.Table, automation: Automation) -> dict[str, Any]:
    effective = divide(numbers(groups, "weight") ** 2, numbers(groups, "weight_squared"))
    few = np.round(effective, 6) < FEW_EFFECTIVE_LABELS
    verdict = representative(automation.curves)
    return {
        "effective_labels": np.nan_to_num(effective),
        "intervals_approximate": pa.array(few, mask=np.isnan(effective)),
        "labels_representative": pa.array(verdict == 1, mask=np.isnan(verdict)),
    }
