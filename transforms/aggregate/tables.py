"""Dividing sums into the summary tables and the headline figures."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..core.fields import ALL, Field
from ..schema import sums as kinds
from ..schema.metrics import ANLS, F1, PRECISION, RECALL, corrections
from ..schema.summaries import CONFUSION, ESTIMATE_COLUMNS, FIELDS, QUALITY, WINDOW_COLUMNS
from ..schema.sums import CONFUSION_SUMS, FIELD_SUMS, TENTH_GAPS
from ..schema.table import COUNT, GROUP_KEYS
from ..settings.models import Settings
from ..stats.group_by import add_up, equals, find_rows, numbers, total, with_columns, with_constant
from ..stats.ratio import FEW_EFFECTIVE_LABELS, divide
from ..store.sums import Sums
from .automation import Automation
from .calibration import auroc, calibration_error, calibration_table, ece_columns
from .guidance.table import guidance_table
from .merge import add_tables
from .rates import field_f1, outcome_counts, rate_figures
from .representative import representative
from .threshold import recommend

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


def fields_table(sums: Sums) -> pa.Table:
    rows = sums[FIELD_SUMS]
    gaps = functools.reduce(np.add, (np.abs(numbers(rows, gap.name)) for gap in TENTH_GAPS))
    counts = outcome_counts(rows) | {"anls_sum": numbers(rows, "anls_numerator")}
    return FIELDS.build(
        {
            **{name: rows[name] for name in set(rows.column_names) & set(FIELDS.schema.names)},
            **{
                rate.name: divide(*rate.terms(counts)).clip(max=1)
                for rate in (PRECISION, RECALL, ANLS)
            },
            **field_f1(rows).figures(F1.name),
            "corrections": corrections(counts),
            **ece_columns(gaps / MICROS, numbers(rows, "ece_denominator")),
        }
    )


def confusion_table(sums: Sums) -> pa.Table:
    fields = sums[FIELD_SUMS]
    fields = fields.filter(equals(fields, "slice_name", ALL) & (numbers(fields, "correct") > 0))
    diagonal = fields.select(["model_version", "shadow", "section", "field", "field", "correct"])
    names = CONFUSION.schema.names
    cells = pa.concat_tables([diagonal.rename_columns(names), sums[CONFUSION_SUMS].select(names)])
    cells = add_up(cells, CONFUSION.key, ["count"])
    return CONFUSION.build({name: cells[name] for name in names})
