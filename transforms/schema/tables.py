"""The output tables. Parquet schemas, SQL and docs/tables.md all come from these declarations."""

from collections.abc import Iterator

from . import metrics
from . import sums as kinds
from .declaration import (
    COUNT,
    FIELD,
    FLAG,
    GROUP,
    GROUP_KEYS,
    MODEL,
    NUMBER,
    TEXT,
    Column,
    Table,
)
from .metrics import ANLS, BRIER, F1, PRECISION, Q_HEADER, Q_LINE_ITEMS, RECALL, Metric, Q
from .monitoring import ALERTS, DRIFT
from .sums import SUM_KINDS

# The tables with a row per document or per value.

STATUSES = ("scored", "unlabeled", "no_prediction")
SCORED, UNLABELED, NO_PREDICTION = range(3)

_DOCUMENT_ID = Column("document_id", TEXT, "The document's id, as text.")

DOCUMENTS = Table(
    "documents",
    "One row per document and model version.",
    ("document_id", "model_version", "shadow"),
    (
        _DOCUMENT_ID,
        *MODEL,
        Column("status", TEXT, "`scored`, `unlabeled` or `no_prediction`."),
        Column("q", NUMBER, "Q, from 0 to 1; null without a label or with nothing to compare."),
        Column("q_header", NUMBER, "The header's part of Q."),
        Column("q_line_items", NUMBER, "The line items' part of Q."),
        Column("correct", COUNT, "Predicted values equal to the true one; null without a label."),
        Column("wrong", COUNT, "Predicted values that differ from the true one."),
        Column("missing", COUNT, "True values that were not predicted."),
        Column("spurious", COUNT, "Predicted values with no true one."),
        Column("true_line_items", COUNT, "Labelled rows that were scored, in all tables."),
        Column("predicted_line_items", COUNT, "Predicted rows, in all tables."),
        Column("min_confidence", NUMBER, "The lowest confidence among the critical values."),
        Column("complete", FLAG, "Every required field was predicted."),
        Column("automated", FLAG, "Complete, and `min_confidence` meets the threshold."),
        Column("auto_processed", FLAG, "Production let it through without review, if known."),
        Column("fully_checked", FLAG, "The label covers every critical field."),
        Column("perfect", FLAG, "No critical field has an error; null if one went unchecked."),
        Column("sample_weight", NUMBER, "How many documents this label stands for."),
        Column("anls_sum", NUMBER, "ANLS times the true values: correct + wrong + missing."),
        Column("confidence_sum", NUMBER, "Sum of the confidences of the checked values."),
        Column("brier_sum", NUMBER, "Sum of (confidence − correct)² over the checked values."),
        Column("brier_count", COUNT, "Checked predicted values that have a confidence."),
        Column("slices", TEXT, "A JSON object from slice column to value."),
        Column("cluster", COUNT, "From a hash of its value of `cluster_by`: 0 to 4,095, or null."),
    ),
)

ERRORS = Table(
    "errors",
    "One row per value that is not correct.",
    (),
    (
        _DOCUMENT_ID,
        *MODEL,
        *FIELD,
        Column(
            "line_item", COUNT, "The true row, or if spurious the predicted; 2001 is 1 within 2."
        ),
        Column("predicted_line_item", COUNT, "The predicted row that holds the value."),
        Column("span_start", COUNT, "Where the entity starts."),
        Column("span_end", COUNT, "Where the entity ends."),
        Column("outcome", TEXT, "`wrong`, `missing` or `spurious`."),
        Column("confidence", NUMBER, "The predicted value's confidence."),
        Column("similarity", NUMBER, "Levenshtein similarity of a wrong value to the true one."),
        Column("true_value", TEXT, "As compared. Null unless `store_values` is set."),
        Column("predicted_value", TEXT, "As compared. Null unless `store_values` is set."),
    ),
)

REJECTS = Table(
    "rejects",
    "One row per document that could not be read or scored. An undatable one takes the run's last "
    "day.",
    (),
    (
        Column("document_id", TEXT, "The document's id; null if it has none."),
        Column("model_version", TEXT, "The model whose prediction went unscored, if any."),
        Column("shadow", FLAG, "That prediction was not served to users."),
        Column("side", TEXT, "`ground_truth` or `predictions`."),
        Column("file", TEXT, "The file that holds the document."),
        Column("reason", TEXT, "What is wrong, and how to mend it."),
    ),
)


# The tables that are made from one day's sums.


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
        Column(
            "recommended_threshold",
            NUMBER,
            "The lowest shown to meet `target_error_rate`: against the labels, unless "
            "`reviewer_miss_rate` is set.",
        ),
        Column("recommended_automation_rate", NUMBER, "The automation rate at that threshold."),
        *WINDOW_COLUMNS,
        *ESTIMATE_COLUMNS,
        Column("effective_labels", NUMBER, "`weight`² ÷ `weight_squared`."),
        Column("intervals_approximate", FLAG, "Too few effective labels to trust the intervals."),
        Column("labels_representative", FLAG, "False if labels clearly differ from all documents."),
        Column("labels_copied", FLAG, "Labels copy the predictions, so silent errors are null."),
        Column("provisional", FLAG, "The day's labels are still arriving."),
        Column("reweighted", FLAG, "The rates over documents, and their sums, allow for that."),
        _SETTINGS_HASH,
        *kinds.DOCUMENT_SUMS.measures[2:],
        kinds.ANLS_NUMERATOR,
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
    ("model_version", "shadow", "rule", "section", "field", "other_field", "message"),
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


PER_DOCUMENT_TABLES = (DOCUMENTS, ERRORS, REJECTS)
SUMMARY_TABLES = (QUALITY, FIELDS, CONFUSION, CALIBRATION, AUTOMATION, GUIDANCE)
TABLES = {
    table.name: table for table in (*PER_DOCUMENT_TABLES, *SUMMARY_TABLES, SUMS, DRIFT, ALERTS)
}
