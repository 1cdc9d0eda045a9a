"""The `quality` table."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from ..schema import sums as kinds
from ..schema.sum_kind import GROUP_KEYS
from ..schema.summaries import ESTIMATE_COLUMNS, QUALITY, WINDOW_COLUMNS
from ..settings.models import Settings
from ..stats.group_by import find_rows, numbers, total
from ..stats.ratio import FEW_EFFECTIVE_LABELS, Ratio, divide, safe_automation_columns
from ..store.sums import Sums
from .automation import Automation
from .calibration import auroc, calibration_error
from .field_tables import field_f1, outcome_counts
from .representative import representative
from .threshold import recommend


def quality_table(sums: Sums, automation: Automation, settings: Settings) -> pa.Table:
    groups = sums[kinds.DOCUMENT_SUMS]
    later = (*WINDOW_COLUMNS, *ESTIMATE_COLUMNS)
    return QUALITY.build(
        {
            **dict(zip(groups.column_names, groups.columns, strict=True)),
            **_rates(groups),
            **_over_fields(groups, sums[kinds.FIELD_SUMS]),
            **_calibration(groups, sums[kinds.CONFIDENCE_SUMS]),
            **_automation(groups, automation),
            **_trust(groups, automation),
            **{column.name: pa.nulls(len(groups), column.type) for column in later},
            "threshold": np.full(len(groups), float(settings.automation.threshold)),
            "settings_hash": pa.repeat(settings.hash, len(groups)),
        }
    )


def _rates(groups: pa.Table) -> dict[str, Array]:
    _, wrong, missing, spurious = outcome_counts(groups)
    columns = {"corrections": wrong + missing + spurious}
    for name in kinds.FRACTIONS:
        if name in kinds.WITH_INTERVAL:
            columns |= Ratio.of(groups, name).columns(name)
        else:
            above, below = (numbers(groups, f"{name}_{s}") for s in ("numerator", "denominator"))
            columns[name] = divide(above, below)
    return columns


def _over_fields(groups: pa.Table, fields: pa.Table) -> dict[str, Array]:
    group, count = find_rows(fields, groups, GROUP_KEYS), len(groups)
    f1 = field_f1(fields).value
    anls = total(group, numbers(fields, "anls_numerator"), count)
    return {
        "macro_f1": divide(total(group, np.nan_to_num(f1), count), total(group, f1 >= 0, count)),
        "anls": np.minimum(divide(anls, numbers(groups, "recall_denominator")), 1),
        "anls_numerator": anls,
    }


def _calibration(groups: pa.Table, histogram: pa.Table) -> dict[str, Array]:
    group = find_rows(histogram, groups, GROUP_KEYS)
    return calibration_error(histogram, group, len(groups)) | auroc(histogram, group, len(groups))


def _automation(groups: pa.Table, automation: Automation) -> dict[str, Array]:
    documents, routed = numbers(groups, "documents"), numbers(groups, "routed")
    rate = Ratio.of_counts(numbers(groups, "automated"), documents)
    # An unanswered document was not automated, but says nothing of whether routing is recorded.
    known = np.where(routed > 0, routed + numbers(groups, "no_prediction"), 0)
    threshold, automated = recommend(automation.curves, automation.passed)
    return {
        **rate.columns("automation_rate"),
        **safe_automation_columns(rate, Ratio.of(groups, "silent_error_rate")),
        "actual_automation_rate": divide(numbers(groups, "auto_processed"), known),
        "recommended_threshold": threshold,
        "recommended_automation_rate": divide(automated, documents),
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
