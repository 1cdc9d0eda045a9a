"""The metrics, each declared once. The tables, SQL, monitor, gate and report refer to these.

To add a rate to the `quality` table and its SQL views, declare it here and list it in `RATES`.
"""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import Terms

# Columns of the `documents` table by name, as NumPy arrays. Any rows that have the columns which a
# formula needs will do, such as the outcome counts of each field.
Documents = Any

OUTCOME_COUNTS = ("correct", "wrong", "missing", "spurious")
ERROR_COUNTS = OUTCOME_COUNTS[1:]


@dataclass(frozen=True)
class Metric:
    name: str  # its column
    title: str
    description: str  # of that column
    _: dataclasses.KW_ONLY
    higher_is_better: bool = True
    percent: bool = False  # it is a share of documents, and is shown as a percentage
    short_title: str = ""
    has_interval: bool = True

    @property
    def heading(self) -> str:
        """The title for a narrow column or a tile."""
        return self.short_title or self.title


@dataclass(frozen=True, kw_only=True)
class Rate(Metric):
    """Σ weight·numerator ÷ Σ weight·denominator over documents; null if the denominator is 0.

    It lies between 0 and 1. A document's weight is its `sample_weight`, which is 0 without a label.
    """

    terms: Callable[[Documents], Terms]  # each document's numerator and denominator
    numerator: str = ""  # describes the column of its sum
    denominator: str = ""

    def sums(self, documents: Documents) -> dict[str, Array]:
        """Return what each document adds to the rate's five sums, by column name."""
        return self.terms(documents).weighted(documents["sample_weight"]).sums(self.name)


def true_values(documents: Documents) -> Any:
    return documents["correct"] + documents["wrong"] + documents["missing"]


def predicted_values(documents: Documents) -> Any:
    return documents["correct"] + documents["wrong"] + documents["spurious"]


def corrections(documents: Documents) -> Any:
    return documents["wrong"] + documents["missing"] + documents["spurious"]


def imperfect_among(documents: Documents, chosen: Array | bool) -> Terms:
    """Return the terms of the share of the chosen documents that are not perfect.

    A label that leaves a critical field unchecked can show an error but never its absence. Counting
    only its errors would inflate the rate, so such a document is left out altogether.
    """
    checked = documents["fully_checked"] & chosen
    return Terms(checked & (documents["perfect"] == 0), checked)


def as_unanswered(documents: Mapping[str, Array]) -> dict[str, Array]:
    """Return the columns that these documents would have if their predictions were empty."""
    missing = true_values(documents)
    zeroed = ("correct", "wrong", "spurious", "anls_sum", "confidence_sum", "automated")
    return {
        **documents,
        **{name: np.zeros_like(missing, bool) for name in (*zeroed, "brier_sum", "brier_count")},
        "missing": missing,
        # The table does not say which values were critical, so any that is missing may be.
        "perfect": documents["fully_checked"] & (missing == 0),
        "q": documents["q"] * np.where(missing > 0, 0, np.nan),
    }


Q = Rate(
    "q",
    "Q",
    "Mean Q.",
    terms=lambda d: Terms.of_mean(d["q"]),
    numerator="Sum of Q",
    denominator="Documents that have a Q",
)
Q_HEADER = Rate(
    "q_header",
    "Q of the header",
    "Mean of the header's part.",
    terms=lambda d: Terms.of_mean(d["q_header"]),
    numerator="Sum of the header's Q",
    denominator="Documents that have one",
    has_interval=False,
)
Q_LINE_ITEMS = Rate(
    "q_line_items",
    "Q of the line items",
    "Mean of the line items' part.",
    terms=lambda d: Terms.of_mean(d["q_line_items"]),
    numerator="Sum of the line items' Q",
    denominator="Documents that have one",
    has_interval=False,
)
PRECISION = Rate(
    "precision",
    "Precision",
    "TP ÷ (TP + FP).",
    terms=lambda d: Terms(d["correct"], predicted_values(d)),
    numerator="TP",
    denominator="TP + FP",
)
RECALL = Rate(
    "recall",
    "Recall",
    "TP ÷ (TP + FN).",
    terms=lambda d: Terms(d["correct"], true_values(d)),
    numerator="TP",
    denominator="TP + FN",
)
F1 = Rate(
    "f1",
    "F1",
    "2 TP ÷ (2 TP + FP + FN).",
    terms=lambda d: Terms(2 * d["correct"], predicted_values(d) + true_values(d)),
    numerator="2 TP",
    denominator="2 TP + FP + FN",
)
BRIER = Rate(
    "brier",
    "Brier score",
    "Mean of (confidence − correct)².",
    short_title="Brier",
    higher_is_better=False,
    terms=lambda d: Terms(d["brier_sum"], d["brier_count"]),
    numerator="Sum of (confidence − correct)²",
    denominator="Checked values that have a confidence",
)
SILENT_ERROR_RATE = Rate(
    "silent_error_rate",
    "Silent error rate",
    "The share of automated documents that are not perfect.",
    short_title="Silent errors",
    higher_is_better=False,
    percent=True,
    terms=lambda d: imperfect_among(d, d["automated"]),
    numerator="Automated documents that are not perfect",
    denominator="Automated, fully checked documents",
)
ACTUAL_SILENT_ERROR_RATE = Rate(
    "actual_silent_error_rate",
    "Errors in those",
    "The share of those that are not perfect.",
    higher_is_better=False,
    percent=True,
    terms=lambda d: imperfect_among(d, d["auto_processed"] == 1),
    numerator="`auto_processed` documents that are not perfect",
    denominator="`auto_processed`, fully checked documents",
)
PERFECT_RATE = Rate(
    "perfect_rate",
    "Perfect",
    "The share of documents with no error in a critical field.",
    percent=True,
    terms=lambda d: Terms(d["perfect"] == 1, d["fully_checked"]),
    numerator="Perfect documents",
    denominator="Fully checked documents",
)

# The rates whose sums are stored for every day, model and slice.
RATES = (
    *(Q, Q_HEADER, Q_LINE_ITEMS, PRECISION, RECALL, F1, BRIER),
    *(SILENT_ERROR_RATE, ACTUAL_SILENT_ERROR_RATE, PERFECT_RATE),
)

# Labels that copy the predictions say nothing about these.
SILENT_RATES = (SILENT_ERROR_RATE, ACTUAL_SILENT_ERROR_RATE)

# The sums of these two are stored by field and by bin of confidence.
ANLS = Rate(
    "anls",
    "ANLS",
    "`anls_numerator` ÷ `recall_denominator`: mean text similarity.",
    terms=lambda d: Terms(d["anls_sum"], true_values(d)),
    has_interval=False,
)
CONFIDENCE = Rate(
    "confidence",
    "Mean confidence",
    "`confidence_sum` ÷ `count`.",
    percent=True,
    terms=lambda d: Terms(d["confidence_sum"], d["brier_count"]),
)

# These count documents whether or not they have a label. `aggregate/rates.py` works them out.
AUTOMATION_RATE = Metric("automation_rate", "Automated", "`automated` ÷ `documents`.", percent=True)
ACTUAL_AUTOMATION_RATE = Metric(
    "actual_automation_rate",
    "Went unreviewed",
    "`auto_processed` ÷ (`routed` + `no_prediction`); null if `routed` is 0.",
    percent=True,
)
SAFE_AUTOMATION_RATE = Metric(
    "safe_automation_rate",
    "Safe automation",
    "`automation_rate` × (1 − `silent_error_rate`).",
    percent=True,
)

# Views lead with this, since Q moves little when one digit of a total is wrong. It is not stored.
FLAWED_RATE = Metric(
    "flawed_rate", "Flawed documents", "1 − `perfect_rate`.", higher_is_better=False, percent=True
)

# The monitor works these out.
ESTIMATED_Q = Metric(
    "estimated_q", "Estimated Q", "Q of all documents, estimated from their confidences."
)
OVERCONFIDENCE = Metric(
    "overconfidence", "Overconfidence", "Mean confidence less accuracy.", higher_is_better=False
)

METRICS = {metric.name: metric for metric in (*RATES, ANLS, CONFIDENCE, SAFE_AUTOMATION_RATE)}
