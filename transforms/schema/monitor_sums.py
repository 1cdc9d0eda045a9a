"""The sums that only the monitor needs. In each of them the document is the unit."""

from .sums import DOCUMENT_SUMS, FIELD_SUMS, REJECT_SUMS, fraction_columns, moment_columns
from .table import COUNT, FIELD, GROUP, NUMBER, Column, SumKind

HIGH_CONFIDENCE = 0.99

# What is measured on one field of one document. The first three need a confidence.
TRAITS = {
    "confidence": "mean confidence",
    "low_confidence": "share of confidences below the threshold",
    "high_confidence": f"share of confidences of {HIGH_CONFIDENCE} or more",
    "length": "mean length in characters",
    "digits": "share of digits",
    "letters": "share of letters",
}
SCRIPTS = {
    "accented": "accented Latin letters",
    "greek": "Greek letters",
    "cyrillic": "Cyrillic letters",
    "arabic_hebrew": "Arabic or Hebrew letters",
    "east_asian": "Chinese, Japanese or Korean characters",
    "other_script": "characters of another script",
    "unreadable": "control, invisible or replacement characters",
}

# Levels of a document's mean confidence, evenly spaced in the square root of its distance from 1.
LEVELS = 24
NO_CONFIDENCE_LEVEL, EMPTY_LEVEL = LEVELS, LEVELS + 1
BINS = 2 * (LEVELS + 2)


def _sum_and_squares(name: str, what: str) -> tuple[Column, Column]:
    return (
        Column(f"{name}_sum", NUMBER, f"Sum over documents of {what}."),
        Column(f"{name}_squares", NUMBER, "Sum of the squares of the same."),
    )


def _shared(*names: str) -> tuple[Column, ...]:
    columns = {column.name: column for column in (*FIELD_SUMS.measures, *DOCUMENT_SUMS.measures)}
    return tuple(columns[name] for name in names)


TRAIT_SUMS = SumKind(
    "traits",
    "What each field's predicted values look like.",
    (*GROUP, *FIELD),
    (
        *_shared("predicted_documents"),
        Column("rated_documents", COUNT, "Documents in which the field has a confidence."),
        *(c for t, what in TRAITS.items() for c in _sum_and_squares(t, f"the field's {what}")),
        *(Column(s, COUNT, f"Documents with {what} in the field.") for s, what in SCRIPTS.items()),
    ),
)

SIGNAL_SUMS = SumKind(
    "signals",
    "Row counts, overconfidence, and how far labels lean towards doubtful documents.",
    GROUP,
    (
        *_sum_and_squares("line_items", "the number of predicted line items"),
        *fraction_columns(
            "overconfidence", "Sum of confidence − correct", "Checked values with a confidence"
        ),
        *moment_columns("overconfidence"),
        *_sum_and_squares("doubt", "1 − the mean confidence"),
        Column("doubt_labeled", NUMBER, "`doubt_sum` of the labelled documents, weighted."),
        Column("reviewed", COUNT, "Documents not `auto_processed`, or else not automated."),
        Column("reviewed_labeled", NUMBER, "Those with a label, weighted."),
    ),
)

LEVEL_SUMS = SumKind(
    "levels",
    "Documents by mean confidence, from which quality is estimated.",
    (*GROUP, Column("bin", COUNT, "Twice the level of confidence, plus 1 if automated.")),
    (
        *_shared("documents", "predicted", "q_numerator", "q_denominator"),
        *moment_columns("q"),
        *_shared("precision_numerator", "precision_denominator"),
        *_shared("silent_error_rate_numerator", "silent_error_rate_denominator"),
    ),
)

KINDS = (TRAIT_SUMS, SIGNAL_SUMS, LEVEL_SUMS)
MONITORED_KINDS = (DOCUMENT_SUMS, FIELD_SUMS, REJECT_SUMS, *KINDS)  # all that the monitor reads
