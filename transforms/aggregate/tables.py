"""Dividing sums into the summary tables and the headline figures."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import flags, nullable
from ..core.batch import MICROS
from ..core.fields import ALL, Field
from ..schema import sums as kinds
from ..schema.declaration import COUNT, GROUP_KEYS
from ..schema.metrics import ANLS, F1, PRECISION, RECALL, SILENT_RATES, corrections
from ..schema.sums import CONFIDENCE_SUMS, COPY_SUMS, DOCUMENT_SUMS, FIELD_SUMS, THRESHOLD_SUMS
from ..schema.tables import CONFUSION, ESTIMATE_COLUMNS, FIELDS, QUALITY, WINDOW_COLUMNS
from ..settings.models import Settings
from ..stats.group_by import add_up, equals, find_rows, numbers, total, with_columns, with_constant
from ..stats.ratio import FEW_EFFECTIVE_LABELS, divide
from ..store.sums import Sums
from .automation import Automation
from .calibration import auroc, calibration_error, calibration_table, ece_columns
from .copies import holds_copies, without_copies
from .curves import representative
from .guidance.table import guidance_table
from .late_labels import corrected, late_changes
from .merge import add_tables
from .rates import field_f1, outcome_counts, rate_figures, unless_copied
from .threshold import recommend

HEADLINE_KINDS = (
    DOCUMENT_SUMS,
    THRESHOLD_SUMS,
    FIELD_SUMS,
    CONFIDENCE_SUMS,
    COPY_SUMS,
    kinds.LATE_SUMS,
)
# The columns of `quality` that a run's record repeats.
RUN_FIGURES = (
    *("documents", "labeled", "q", "q_low", "q_high", "q_header", "q_line_items"),
    *("precision", "recall", "f1", "ece"),
    *("automation_rate", "silent_error_rate", "safe_automation_rate", "perfect_rate"),
    *("recommended_threshold", "intervals_approximate", "labels_representative"),
    *("labels_copied", "provisional", "reweighted"),
)


def day_tables(
    sums: Sums,
    settings: Settings,
    training: Mapping[Field, int] | None = None,
    unscored: Mapping[Field, int] | None = None,
    doubts: Iterable[str] = (),
) -> dict[str, pa.Table]:
    """Return the summary tables of one day's merged sums, or of several days' together.

    The columns of `quality` that need earlier days are null until `fill_quality`.
    """
    automation = Automation.of(sums, settings)
    return {
        "quality": quality_table(sums, automation, settings),
        "fields": fields_table(sums),
        "confusion": confusion_table(sums),
        "calibration": calibration_table(sums),
        "automation": automation.table(sums),
        "guidance": guidance_table(sums, settings, training, unscored, doubts),
    }


def fill_quality(quality: pa.Table, *extras: pa.Table) -> pa.Table:
    """Copy in the columns of tables with the same keys. A row that one lacks gets null."""
    copied = flags(quality["labels_copied"])
    for extra in extras:
        if len(extra) and "labels_copied" in extra.column_names:  # it holds for the whole day
            copied = np.full(len(quality), flags(extra["labels_copied"]).any())
        rows = find_rows(quality, extra, GROUP_KEYS)
        found = extra.drop_columns(list(GROUP_KEYS)).take(nullable(rows, rows < 0))
        quality = with_columns(quality, {name: found[name] for name in found.column_names})
    # A day that is too small to tell is judged with its window. That verdict may change with the
    # earlier days, so the figures are divided again from the day's sums.
    figures = rate_figures(quality, SILENT_RATES)
    figures |= {column.name: numbers(quality, column.name) for column in ESTIMATE_COLUMNS}
    figures = unless_copied(figures, copied) | {"labels_copied": copied}
    for name in ("recommended_threshold", "recommended_automation_rate"):
        figures[name] = np.where(copied, np.nan, numbers(quality, name))
    return with_columns(quality, figures).cast(QUALITY.schema)


def pool_live(sums: Sums) -> Sums:
    """Add up all live models, including `(none)`, as the one model version `all`."""
    pooled = {}
    for kind, rows in sums.tables.items():
        # Models may share their labels, which would multiply the evidence of copies.
        if "model_version" in kind.key_names and kind is not COPY_SUMS:
            live = rows.filter(np.logical_not(numbers(rows, "shadow")))
            rows = add_tables(kind, [with_constant(live, model_version=ALL)])
        pooled[kind] = rows
    return Sums(pooled)


def headline(sums: Sums, settings: Settings) -> dict[str, Any]:
    """Return the row of `quality` for all live traffic. With none, counts are 0 and rates None."""
    live = pool_live(sums.only(*HEADLINE_KINDS).without_slices())
    for row in quality_table(live, Automation.of(live, settings), settings).to_pylist():
        return dict(row)
    return {column.name: 0 if column.type == COUNT else None for column in QUALITY.columns}


def quality_table(sums: Sums, automation: Automation, settings: Settings) -> pa.Table:
    sums = without_copies(sums)
    late = late_changes(sums)
    provisional = late["late_days"] > 0
    groups = corrected(_with_field_totals(sums[DOCUMENT_SUMS], sums[FIELD_SUMS]), late)
    histogram = sums[CONFIDENCE_SUMS]
    later = (*WINDOW_COLUMNS, *ESTIMATE_COLUMNS)
    owner = find_rows(histogram, groups, GROUP_KEYS)
    threshold, automated = recommend(automation.curves, automation.passed)
    rates = rate_figures(groups)
    anls = divide(numbers(groups, "anls_numerator"), numbers(groups, "recall_denominator"))
    effective = divide(numbers(groups, "weight") ** 2, numbers(groups, "weight_squared"))
    few_labels = np.round(effective, 6) < FEW_EFFECTIVE_LABELS
    verdict = representative(automation.curves)
    verdict[provisional & (verdict == 1)] = np.nan  # too early to say
    return QUALITY.build(
        {
            **{name: groups[name] for name in groups.column_names},
            **{name: rates[name] for name in QUALITY.schema.names if name in rates},
            "anls": np.minimum(anls, 1),
            **calibration_error(histogram, owner, len(groups)),
            **auroc(histogram, owner, len(groups)),
            "effective_labels": np.nan_to_num(effective),
            "intervals_approximate": nullable(few_labels, np.isnan(effective)),
            "labels_representative": nullable(verdict == 1, np.isnan(verdict)),
            "labels_copied": np.full(len(groups), holds_copies(sums)),
            "provisional": provisional,
            "reweighted": late["late_days"] > late["uncorrected_days"],
            "corrections": corrections(outcome_counts(groups)),
            "recommended_threshold": threshold,
            "recommended_automation_rate": divide(automated, numbers(groups, "documents")),
            **{column.name: pa.nulls(len(groups), column.type) for column in later},
            "threshold": np.full(len(groups), float(settings.automation.threshold)),
            "settings_hash": pa.repeat(settings.hash, len(groups)),
        }
    )


def _with_field_totals(groups: pa.Table, fields: pa.Table) -> pa.Table:
    group, count = find_rows(fields, groups, GROUP_KEYS), len(groups)
    f1 = field_f1(fields).value
    columns = {
        "macro_f1": divide(total(group, np.nan_to_num(f1), count), total(group, f1 >= 0, count)),
        "anls_numerator": total(group, numbers(fields, "anls_numerator"), count),
    }
    return with_columns(groups, columns)


def fields_table(sums: Sums) -> pa.Table:
    rows = sums[FIELD_SUMS]
    gaps = sum(np.abs(numbers(rows, gap.name)) for gap in kinds.TENTH_GAPS)
    counts = outcome_counts(rows) | {"anls_sum": numbers(rows, "anls_numerator")}
    columns = {name: rows[name] for name in FIELDS.schema.names if name in rows.column_names}
    for rate in (PRECISION, RECALL, ANLS):
        columns[rate.name] = divide(*rate.terms(counts)).clip(max=1)
    columns |= field_f1(rows).figures(F1.name)
    columns |= ece_columns(np.divide(gaps, MICROS), numbers(rows, "ece_denominator"))
    return FIELDS.build(columns | {"corrections": corrections(counts)})


def confusion_table(sums: Sums) -> pa.Table:
    fields = sums[FIELD_SUMS]
    fields = fields.filter(equals(fields, "slice_name", ALL) & (numbers(fields, "correct") > 0))
    diagonal = fields.select(["model_version", "shadow", "section", "field", "field", "correct"])
    names = CONFUSION.schema.names
    cells = [diagonal.rename_columns(names), sums[kinds.CONFUSION_SUMS].select(names)]
    return add_up(pa.concat_tables(cells), CONFUSION.key, ["count"]).cast(CONFUSION.schema)
