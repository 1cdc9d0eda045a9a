"""The tables with a row per document or per value."""

from .table import COUNT, FIELD, FLAG, MODEL, NUMBER, TEXT, Column, Table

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
        Column("true_line_items", COUNT, "Labelled line items that were scored."),
        Column("predicted_line_items", COUNT, "Predicted line items."),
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
        Column("line_item", COUNT, "The true row, or the predicted one for a spurious value."),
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
    "One row per document that could not be scored. An undatable one takes the run's last day.",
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

TABLES = (DOCUMENTS, ERRORS, REJECTS)
