"""The sums from which the summary tables are made. "Weighted" means by `sample_weight`."""

from .declaration import COUNT, FIELD, FLAG, GROUP, MODEL, NUMBER, TEXT, Column, SumKind
from .metrics import RATES, Rate


def fraction_columns(name: str, numerator: str, denominator: str) -> tuple[Column, ...]:
    return (
        Column(f"{name}_numerator", NUMBER, f"{numerator}, weighted."),
        Column(f"{name}_denominator", NUMBER, f"{denominator}, weighted."),
    )


def moment_columns(name: str) -> tuple[Column, ...]:
    """Return the columns of the three sums of products that a ratio's variance needs."""
    products = {"nn": "numerator²", "nd": "numerator × denominator", "dd": "denominator²"}
    what = "Sum over documents of their weighted {} of `{}`{}."
    clusters = {"nn": ", plus what clusters add to its variance"}
    return tuple(
        Column(f"{name}_{part}", NUMBER, what.format(of, name, clusters.get(part, "")))
        for part, of in products.items()
    )


def rate_columns(rate: Rate) -> tuple[Column, ...]:
    """Return the columns in which a rate's sums are stored."""
    moments = moment_columns(rate.name) if rate.has_interval else ()
    return (*fraction_columns(rate.name, rate.numerator, rate.denominator), *moments)


_OUTCOMES = (
    Column("correct", NUMBER, "Predicted values equal to the true one, weighted."),
    Column("wrong", NUMBER, "Predicted values that differ from the true one, weighted."),
    Column("missing", NUMBER, "True values that were not predicted, weighted."),
    Column("spurious", NUMBER, "Predicted values with no true one, weighted."),
)
_DOCUMENTS = Column("documents", COUNT, "Documents, labelled or not.")
_LABELED = Column("labeled", COUNT, "Documents with a label, unweighted.")
_AUTO_PROCESSED = Column("auto_processed", COUNT, "Documents that production did not review.")
_WEIGHTS = (
    Column("weight", NUMBER, "Sum of the labels' weights."),
    Column("weight_squared", NUMBER, "Sum of their squares."),
)
_PREDICTED = Column("predicted", COUNT, "Predicted values, in labelled documents or not.")

ECE_DENOMINATOR = Column(
    "ece_denominator", NUMBER, "Checked values that have a confidence, weighted."
)

DOCUMENT_SUMS = SumKind(
    "documents",
    "Counts of documents, and each rate's sums.",
    GROUP,
    (
        _DOCUMENTS,
        _LABELED,
        Column("no_prediction", COUNT, "Labelled documents that no model answered."),
        Column("automated", COUNT, "Documents automated at the threshold of the settings."),
        Column("routed", COUNT, "Documents whose prediction gives `auto_processed`."),
        _AUTO_PROCESSED,
        *_WEIGHTS,
        *_OUTCOMES,
        *(column for rate in RATES for column in rate_columns(rate)),
        Column("automated_excess", NUMBER, "What clusters add to the variance of `automated`."),
    ),
)

ANLS_NUMERATOR = Column(
    "anls_numerator", NUMBER, "Sum of the true values' terms of ANLS, weighted."
)
WEIGHTED_MEASURES = (
    *(*_WEIGHTS, *_OUTCOMES, ANLS_NUMERATOR),
    *(column for rate in RATES for column in rate_columns(rate)),
)
ROUTE_SUMS = SumKind(
    "routes",
    "The weighted sums of `documents`, for reviewed and unreviewed documents apart.",
    (*GROUP, Column("unreviewed", FLAG, "`auto_processed`, or automated if that is not given.")),
    (_DOCUMENTS, _LABELED, *WEIGHTED_MEASURES),
)
LATE_SUMS = SumKind(
    "late",
    "What `quality` adds to the sums of `documents` while labels are still arriving.",
    GROUP,
    (
        Column("late_days", COUNT, "1, for a day whose labels are still arriving."),
        Column("uncorrected_days", COUNT, "1 if too few have arrived to correct it."),
        *WEIGHTED_MEASURES,
    ),
)

_THRESHOLD_BIN = Column("bin", COUNT, "That threshold in millionths; -1 if none does.")
_JUDGED_LABELS = Column("judged_labels", COUNT, "Fully checked documents, unweighted.")

THRESHOLD_SUMS = SumKind(
    "thresholds",
    "Predicted documents by the highest threshold that automates them.",
    (*GROUP, _THRESHOLD_BIN),
    (
        _DOCUMENTS,
        _LABELED,
        _AUTO_PROCESSED,
        *_WEIGHTS,
        Column("auto_processed_weight", NUMBER, "Weight of the `auto_processed` labels."),
        Column("auto_processed_squared", NUMBER, "Sum of their squared weights."),
        _JUDGED_LABELS,
        Column("judged", NUMBER, "The same, weighted."),
        Column("judged_squared", NUMBER, "Sum of their squared weights."),
        Column("judged_cubed", NUMBER, "Sum of their cubed weights."),
        Column("flawed", NUMBER, "Those that are not perfect, weighted."),
        Column("flawed_squared", NUMBER, "Sum of their squared weights."),
    ),
)

COPY_SUMS = SumKind(
    "copies",
    "As `thresholds`, to tell whether labels copy the predictions; not with `independent_labels`.",
    (*MODEL, _THRESHOLD_BIN),
    (
        _DOCUMENTS,
        _AUTO_PROCESSED,
        _JUDGED_LABELS,
        Column("flawed_labels", COUNT, "Fully checked documents that are not perfect, unweighted."),
        Column("unreviewed_labels", COUNT, "`judged_labels` that are `auto_processed`."),
        Column("unreviewed_flawed", COUNT, "`flawed_labels` that are `auto_processed`."),
        Column(
            "copied_labels", COUNT, "`judged_labels` if the day's labels are copies, or else 0."
        ),
    ),
)

_GAP = "Sum of confidence − correct in tenth {}, in millionths, weighted."
TENTH_GAPS = tuple(Column(f"gap_{n}", NUMBER, _GAP.format(n)) for n in range(10))

FIELD_SUMS = SumKind(
    "fields",
    "Each field's values and outcomes.",
    (*GROUP, *FIELD),
    (
        _PREDICTED,
        Column("predicted_documents", COUNT, "Documents in which the field was predicted."),
        Column("automated_documents", COUNT, "Automated documents in which it was predicted."),
        Column("blocked_documents", COUNT, "Documents that it alone keeps from automation."),
        Column("labeled_values", COUNT, "True values that were scored, unweighted."),
        Column("labeled_documents", COUNT, "Documents that have such a value, unweighted."),
        *_OUTCOMES,
        Column("confident_errors", NUMBER, "Wrong or spurious, meeting the threshold, weighted."),
        Column("doubtful_errors", NUMBER, "The same below it, or with no confidence."),
        Column("doubtful_correct", NUMBER, "Correct below it or with no confidence, weighted."),
        Column("confident_correct", NUMBER, "Correct at or above the threshold, weighted."),
        ANLS_NUMERATOR,
        *moment_columns("f1"),
        ECE_DENOMINATOR,
        *TENTH_GAPS,
    ),
)

_BIN = Column("bin", COUNT, "The bin's lowest confidence in millionths; -1 for no confidence.")
_HISTOGRAM = (
    _PREDICTED,
    Column("checked", NUMBER, "Predicted values that a label covers, weighted."),
    Column("checked_confidence", NUMBER, "Sum of their confidences in millionths, weighted."),
    Column("correct", NUMBER, "Predicted values equal to the true one, weighted."),
)

CONFIDENCE_SUMS = SumKind(
    "confidences",
    "Predicted values in fine bins of confidence.",
    (*GROUP, _BIN),
    (
        *_HISTOGRAM,
        Column("predicted_confidence", COUNT, "Sum of all their confidences, in millionths."),
        Column("critical", COUNT, "Predicted values of critical fields."),
    ),
)
FIELD_CALIBRATION_SUMS = SumKind(
    "field_calibration",
    "Each field's predicted values in hundredths of confidence, over all slices.",
    (*MODEL, *FIELD, _BIN),
    _HISTOGRAM,
)

_UNWEIGHTED_COUNT = Column("unweighted_count", COUNT, "Values in the labelled documents.")

CONFUSION_SUMS = SumKind(
    "confusion",
    "The confusion matrix off its diagonal.",
    (
        *MODEL,
        FIELD[0],
        Column("predicted_field", TEXT, "The field it was predicted as; `(none)` if it was not."),
        Column("true_field", TEXT, "The field that the value belongs to; `(none)` if none."),
    ),
    (Column("count", NUMBER, "Values, weighted."), _UNWEIGHTED_COUNT),
)

SUGGESTION_SUMS = SumKind(
    "spellings",
    "Errors, and in a sample of them the setting under which they would be none.",
    (
        *MODEL,
        *FIELD,
        Column("level", COUNT, "From a hash: one value in 2^n reaches level n. 99 if not `wrong`."),
        Column("mend", TEXT, "The setting; empty if there is none or the level is not sampled."),
    ),
    (_UNWEIGHTED_COUNT,),
)

DISAGREEMENT_SUMS = SumKind(
    "disagreements",
    "Documents whose label has another value of a slice column than their prediction.",
    (*MODEL, Column("field", TEXT, "The slice column.")),
    (_LABELED,),
)

REJECT_SUMS = SumKind(
    "rejects",
    "Rejected documents; under model `(none)` if no prediction is named.",
    (*MODEL, Column("side", TEXT, "`ground_truth` or `predictions`.")),
    (Column("rejected", COUNT, "Rows of the `rejects` table."),),
)


# Only the monitor needs the rest. In each of them the document is the unit.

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
        Column("independent_documents", NUMBER, "Documents, of which a cluster's count for less."),
        Column("independent_labels", NUMBER, "Labelled documents, unweighted, counted likewise."),
    ),
)

CONFIDENT_ERROR_SUMS = SumKind(
    "confident_errors",
    "Documents in which a field has an error that no confidence below the threshold gave away.",
    (*GROUP, *FIELD),
    (Column("independent_errors", NUMBER, "Those documents, counted as `independent_labels`."),),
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

MONITORED_KINDS = (
    *(DOCUMENT_SUMS, FIELD_SUMS, REJECT_SUMS, TRAIT_SUMS, SIGNAL_SUMS, LEVEL_SUMS),
    CONFIDENT_ERROR_SUMS,
)

SUM_KINDS = (
    *(DOCUMENT_SUMS, THRESHOLD_SUMS, FIELD_SUMS, CONFIDENCE_SUMS, FIELD_CALIBRATION_SUMS),
    *(CONFUSION_SUMS, SUGGESTION_SUMS, REJECT_SUMS, TRAIT_SUMS, SIGNAL_SUMS, LEVEL_SUMS),
    *(DISAGREEMENT_SUMS, CONFIDENT_ERROR_SUMS, COPY_SUMS, ROUTE_SUMS, LATE_SUMS),
)

# These last only until a day's buckets are merged, when aggregate/clusters.py folds them in.

CLUSTERED_RATES = tuple(rate for rate in RATES if rate.has_interval)
_CLUSTER = Column("cluster", COUNT, "As in `documents`.")
CLUSTER_SUMS = SumKind(
    "clusters",
    "Each cluster's documents, and each rate's numerator and denominator.",
    (*GROUP, _CLUSTER),
    (
        *_shared("documents", "labeled", "automated", "weight"),
        *(column for rate in CLUSTERED_RATES for column in rate_columns(rate)[:2]),
    ),
)
CLUSTER_ERROR_SUMS = SumKind(
    "cluster_errors",
    "Each cluster's errors in each field.",
    (*GROUP, *FIELD, _CLUSTER),
    (Column("errors", NUMBER, "FP + FN, weighted."), *CONFIDENT_ERROR_SUMS.measures),
)
CLUSTER_KINDS = (CLUSTER_SUMS, CLUSTER_ERROR_SUMS)
