"""The tables that are made from one day's sums."""

from collections.abc import Iterator

from . import metrics, monitor_sums
from . import sums as kinds
from .metrics import ANLS, BRIER, F1, PRECISION, Q_HEADER, Q_LINE_ITEMS, RECALL, Metric, Q
from .table import COUNT, FIELD, FLAG, GROUP, GROUP_KEYS, MODEL, NUMBER, TEXT, Column, Table

SUM_KINDS = (*kinds.KINDS, *monitor_sums.KINDS)

_SETTINGS_HASH = Column("settings_hash", TEXT, "Changes with any setting that moves the figures.")


def _with_interval(name: str, description: str, band: str = "95% interval") -> tuple[Column, ...]:
    return (
        Column(name, NUMBER, description),
        Column(f"{name}_low", NUMBER, f"The lower end of its {band}."),
        Column(f"{name}_high", NUMBER, f"The upper end of its {band}."),
    )


def _figures(*chosen: Metric) -> Iterator[Column]:
    for metric in chosen:
        columns = _with_interval(metric.name, metric.description)
        yield from columns if metric.has_interval else columns[:1]


_CORRECTIONS = Column("corrections", NUMBER, "Wrong + missing + spurious: edits to make, weighted.")
_ECE = (
    Column("ece", NUMBER, "Expected calibration error over 10 bins."),
    Column("ece_numerator", NUMBER, "Sum over the bins of |confidence − correct|, weighted."),
    kinds.ECE_DENOMINATOR,
)

# These columns of `quality` also depend on earlier days.
WINDOW_COLUMNS = (
    Column("window_recommended_threshold", NUMBER, "The same from the last `window_days` days."),
    Column("window_automation_rate", NUMBER, "The automation rate there, over those days."),
    Column("window_labeled", COUNT, "Labelled predictions in those days, unweighted."),
)
ESTIMATE_COLUMNS = (
    *_with_interval(metrics.ESTIMATED_Q.name, metrics.ESTIMATED_Q.description, "band"),
    *_with_interval("estimated_precision", "Precision, estimated likewise.", "band"),
    *_with_interval(
        "estimated_silent_error_rate", "The silent error rate, estimated likewise.", "band"
    ),
)

QUALITY = Table(
    "quality",
    "One row per model version and slice: the figures first, then the sums behind them.",
    GROUP_KEYS,
    (
        *GROUP,
        *kinds.DOCUMENT_SUMS.measures[:2],
        *_figures(Q, Q_HEADER, Q_LINE_ITEMS, PRECISION, RECALL, F1),
        Column("macro_f1", NUMBER, "Mean F1 of the fields; for several days, use `fields`."),
        *_figures(ANLS),
        _CORRECTIONS,
        *_ECE,
        Column("max_calibration_gap", NUMBER, "The largest |confidence − accuracy| of the bins."),
        *_figures(BRIER),
        Column("auroc", NUMBER, "The chance that a correct value is more confident than an error."),
        Column("auroc_error_bound", NUMBER, "The most that binning can have moved `auroc`."),
        Column("threshold", NUMBER, "The threshold of the settings."),
        *_figures(metrics.AUTOMATION_RATE, metrics.SILENT_ERROR_RATE),
        *_figures(metrics.SAFE_AUTOMATION_RATE, metrics.PERFECT_RATE),
        Column("actual_automation_rate", NUMBER, metrics.ACTUAL_AUTOMATION_RATE.description),
        *_figures(metrics.ACTUAL_SILENT_ERROR_RATE),
        Column("recommended_threshold", NUMBER, "The lowest shown to meet `target_error_rate`."),
        Column("recommended_automation_rate", NUMBER, "The automation rate at that threshold."),
        *WINDOW_COLUMNS,
        *ESTIMATE_COLUMNS,
        Column("effective_labels", NUMBER, "`weight`² ÷ `weight_squared`."),
        Column("intervals_approximate", FLAG, "Too few effective labels to trust the intervals."),
        Column("labels_representative", FLAG, "False if labels clearly differ from all documents."),
        _SETTINGS_HASH,
        *kinds.DOCUMENT_SUMS.measures[2:],
        Column("anls_numerator", NUMBER, "Sum of the true values' terms of ANLS, weighted."),
        *_figures(*metrics.RATES),  # any that have no place above
    ),
)

FIELDS = Table(
    "fields",
    "One row per model version, slice and field.",
    kinds.FIELD_SUMS.key_names,
    (
        *kinds.FIELD_SUMS.keys,
        Column("precision", NUMBER, "`correct` ÷ (`correct` + `wrong` + `spurious`)."),
        Column("recall", NUMBER, "`correct` ÷ (`correct` + `wrong` + `missing`)."),
        *_figures(F1),
        Column("anls", NUMBER, "`anls_numerator` ÷ (`correct` + `wrong` + `missing`)."),
        _CORRECTIONS,
        *_ECE,
        *(c for c in kinds.FIELD_SUMS.measures if c not in (*_ECE, *kinds.TENTH_GAPS)),
    ),
)

CONFUSION = Table(
    "confusion",
    "One row per cell of the confusion matrix that is not empty. The diagonal is TP.",
    kinds.CONFUSION_SUMS.key_names,
    (*kinds.CONFUSION_SUMS.keys, kinds.CONFUSION_SUMS.measures[0]),
)

CALIBRATION = Table(
    "calibration",
    "One row per bin of confidence that holds a value, for each slice and for each field.",
    (*GROUP_KEYS, "section", "field", "bin"),
    (
        *GROUP,
        Column("section", TEXT, "The field's section; `all` in the rows of a slice."),
        Column("field", TEXT, "The field; `all` in the rows of a slice."),
        Column("bin", COUNT, "From 0 to 99."),
        Column("bin_low", NUMBER, "The bin's lowest confidence."),
        Column("bin_high", NUMBER, "Where the next bin starts. The last bin includes 1."),
        Column("count", NUMBER, "Predicted values that a label covers, weighted."),
        Column("confidence_sum", NUMBER, "Sum of their confidences, weighted."),
        Column("correct", NUMBER, "The correct ones, weighted."),
        Column("mean_confidence", NUMBER, metrics.CONFIDENCE.description),
        Column("accuracy", NUMBER, "`correct` ÷ `count`."),
        Column("predicted", COUNT, "Predicted values, in labelled documents or not."),
    ),
)

AUTOMATION = Table(
    "automation",
    "One row per model version, slice and threshold.",
    (*GROUP_KEYS, "threshold"),
    (
        *GROUP,
        Column("threshold", NUMBER, "In steps of 0.01, and of 0.001 above 0.99."),
        Column("documents", COUNT, "Documents, labelled or not."),
        Column("automated", COUNT, "Documents that this threshold automates."),
        Column("automation_rate", NUMBER, metrics.AUTOMATION_RATE.description),
        *_figures(metrics.SILENT_ERROR_RATE),
        Column("safe_automation_rate", NUMBER, metrics.SAFE_AUTOMATION_RATE.description),
        Column("values_to_review", COUNT, "Critical values below it, or with no confidence."),
        Column("critical_values", COUNT, "All predicted values of critical fields."),
        Column("meets_target", FLAG, "Shown to meet `target_error_rate`, allowing for the search."),
        *kinds.rate_columns(metrics.SILENT_ERROR_RATE),
    ),
)

GUIDANCE = Table(
    "guidance",
    "One row per finding, with what to do about it.",
    ("model_version", "shadow", "rule", "section", "field", "other_field"),
    (
        Column("model_version", TEXT, "The model; null for a finding about the labels alone."),
        MODEL[1],
        Column("rule", TEXT, "The check that found it."),
        *FIELD,
        Column("other_field", TEXT, "The second field, if the finding is about two."),
        Column("casts_doubt", FLAG, "The figures may mislead until this is mended."),
        Column("message", TEXT, "What was found and what to do. Never a document's value."),
    ),
)


def _columns_of_all_kinds() -> Iterator[Column]:
    uses: dict[str, list[tuple[str, Column]]] = {}
    for part in ("keys", "measures"):
        for kind in SUM_KINDS:
            for column in getattr(kind, part):
                uses.setdefault(column.name, []).append((kind.name, column))
    for name, found in uses.items():
        if len({column.type for _, column in found}) > 1:
            raise TypeError(f"The kinds of sums disagree on the type of {name}.")
        meanings = {column.description: kind for kind, column in reversed(found)}
        each = (f"In `{kind}`: {meaning}" for meaning, kind in reversed(meanings.items()))
        yield found[0][1]._replace(description=" ".join(each if len(meanings) > 1 else meanings))


SUMS = Table(
    "sums",
    "The day's additive state. Each kind of row fills its own columns and leaves the rest null.",
    (),
    (
        Column("kind", TEXT, " ".join(f"`{k.name}`: {k.description}" for k in SUM_KINDS)),
        _SETTINGS_HASH,
        *_columns_of_all_kinds(),
    ),
)

TABLES = (QUALITY, FIELDS, CONFUSION, CALIBRATION, AUTOMATION, GUIDANCE, SUMS)
