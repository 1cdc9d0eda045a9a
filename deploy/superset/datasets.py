"""The dashboard's datasets, and metrics that count a document once under any filter.

The views hold the whole and every slice together. Of the rows that the filters leave, a metric
takes the whole if it is there, else the slices if they are of one column, and else gives null.
"""

import re
from typing import NamedTuple

RATE, PERCENT, WHOLE_NUMBER, TEXT = ".3f", ".1%", ",.0f", None
_COPIED = "COUNT[DISTINCT CASE WHEN labels_copied THEN date END]"


class Metric(NamedTuple):
    label: str
    format: str | None
    sql: str


class Dataset(NamedTuple):
    columns: tuple[str, ...]
    metrics: dict[str, Metric]


class Column(NamedTuple):
    label: str
    type: str = "STRING"
    sql: str | None = None


COLUMNS = {
    "date": Column("Date", "DATE"),
    "first_day": Column("Began", "DATE"),
    "alert_id": Column("Alert"),
    "model_version": Column("Live model"),
    "model": Column("Model"),
    "slice_name": Column("Slice column"),
    "slice": Column("Slice"),
    "section": Column("Section"),
    "field": Column("Field"),
    "section_field": Column(
        "Field and section",
        sql="CASE WHEN section = 'header' THEN field ELSE section || '.' || field END",
    ),
    "threshold": Column("Threshold", "FLOAT"),
    "confidences": Column(
        "Confidence",
        sql="CAST(tenth * 10 AS STRING) || '–' || CAST(tenth * 10 + 10 AS STRING) || '%'",
    ),
}


def _once(label: str, number_format: str | None, sql: str) -> Metric:
    """In `sql`, the argument of each aggregate stands in square brackets: SUM[x]."""
    argument = re.compile(r"\[(DISTINCT )?(.*?)\]")
    whole = argument.sub(r"(\1CASE WHEN slice_name = 'all' THEN \2 END)", sql)
    slices = argument.sub(r"(\1\2)", sql)
    return Metric(
        label,
        number_format,
        f"CASE WHEN COUNT(CASE WHEN slice_name = 'all' THEN 1 END) > 0 THEN {whole} "
        f"WHEN MIN(slice_name) = MAX(slice_name) THEN {slices} END",
    )


def _of_one(column: str, metrics: dict[str, Metric]) -> dict[str, Metric]:
    """Null over several values of a column that each cover the same documents."""
    return {
        name: metric._replace(sql=f"CASE WHEN MIN({column}) = MAX({column}) THEN {metric.sql} END")
        for name, metric in metrics.items()
    }


def _ratio(above: str, below: str) -> str:
    return f"SUM[{above}] / NULLIF(SUM[{below}], 0)"


def _rate(name: str) -> str:
    return _ratio(f"{name}_numerator", f"{name}_denominator")


def _end(function: str, end: str, name: str) -> str:
    sums = (f"SUM[{name}_{part}]" for part in ("numerator", "denominator", "nn", "nd", "dd"))
    return function.format(f"interval_{end}") + f"({', '.join(sums)})"


def datasets(function: str) -> dict[str, Dataset]:
    """By view. `function` is the pattern of a SQL function's full name."""
    filters = ("date", "model_version", "slice_name", "slice")
    automation, quality = _automation(function), _quality(function)
    # Unanswered documents score 0, and their line would flatten the models'.
    answered = "CASE WHEN MIN[model_version] <> '(none)' THEN " + _rate("q") + " END"
    models = quality | automation | {"answered_q": _once("Q of the model", RATE, answered)}
    alerts = {
        "last_open": Metric("Last open", TEXT, "CAST(MAX(date) AS STRING)"),
        "last_message": Metric("What changed", TEXT, "MAX_BY(message, date)"),
    }
    return {
        "dashboard_quality": Dataset(filters, quality | automation),
        "dashboard_models": Dataset((*filters, "model"), _of_one("model", models)),
        "dashboard_fields": Dataset((*filters, "section", "field", "section_field"), _fields()),
        "dashboard_calibration": Dataset((*filters, "confidences"), _calibration()),
        "dashboard_automation": Dataset((*filters, "threshold"), _of_one("threshold", automation)),
        "alerts": Dataset(("date", "alert_id", "first_day"), alerts),
    }


def _quality(function: str) -> dict[str, Metric]:
    biased = "COUNT[DISTINCT CASE WHEN NOT labels_representative AND NOT provisional THEN date END]"
    late = "COUNT[DISTINCT CASE WHEN provisional THEN date END]"
    days = "COUNT[DISTINCT date]"
    caveat = (
        f"CASE WHEN {_COPIED} > 0 THEN 'Reviewed documents only: labels copy the predictions on '"
        f" || CAST({_COPIED} AS STRING) || ' of ' || CAST({days} AS STRING) || ' days' "
        f"WHEN {biased} > 0 THEN 'Reviewed documents only: labels are not representative on '"
        f" || CAST({biased} AS STRING) || ' of ' || CAST({days} AS STRING) || ' days' "
        f"WHEN {late} > 0 THEN 'Provisional: labels are still arriving on '"
        f" || CAST({late} AS STRING) || ' of ' || CAST({days} AS STRING) || ' days' "
        "WHEN COUNT[labels_representative] = 0 THEN 'No labelled predictions' "
        "ELSE 'All documents' END || "
        "CASE WHEN COUNT[DISTINCT settings_hash] > 1 THEN '; settings changed' ELSE '' END"
    )
    estimate = (
        "CASE WHEN SUM[estimated_q_denominator] = SUM[documents - no_prediction] "
        f"THEN {_rate('estimated_q')} END"
    )
    return {
        "first_date": _once("From", TEXT, "CAST(MIN[date] AS STRING)"),
        "last_date": _once("To", TEXT, "CAST(MAX[date] AS STRING)"),
        "total_documents": _once("Documents", WHOLE_NUMBER, "SUM[documents]"),
        "total_labeled": _once("Labelled", WHOLE_NUMBER, "SUM[labeled]"),
        "total_unanswered": _once("Unanswered", WHOLE_NUMBER, "SUM[no_prediction]"),
        "figures_hold_for": _once("Figures hold for", TEXT, caveat),
        "q": _once("Q", RATE, _rate("q")),
        "q_low": _once("95% low", RATE, _end(function, "low", "q")),
        "q_high": _once("95% high", RATE, _end(function, "high", "q")),
        "estimated_q": _once("Estimated without labels", RATE, estimate),
        "f1": _once("F1", RATE, _rate("f1")),
    }


def _automation(function: str) -> dict[str, Metric]:
    automated = _ratio("automated", "documents")
    errors, high = (
        f"CASE WHEN {_COPIED} = 0 THEN {sql} END"
        for sql in (_rate("silent_error_rate"), _end(function, "high", "silent_error_rate"))
    )
    safe = f"CASE WHEN SUM[automated] = 0 THEN 0 ELSE {automated} * (1 - {errors}) END"
    return {
        "automation_rate": _once("Automated", PERCENT, automated),
        "safe_automation_rate": _once("Safely automated", PERCENT, safe),
        "silent_error_rate": _once("Silent errors", PERCENT, errors),
        "silent_error_rate_high": _once("Silent errors, 95% high", PERCENT, high),
    }


def _fields() -> dict[str, Metric]:
    f1 = _ratio("2 * correct", "2 * (correct + wrong) + missing + spurious")
    return {
        "corrections": _once("Corrections", WHOLE_NUMBER, "SUM[wrong + missing + spurious]"),
        "f1": _once("F1", RATE, f1),
        "field_precision": _once(
            "Precision", RATE, _ratio("correct", "correct + wrong + spurious")
        ),
        "field_recall": _once("Recall", RATE, _ratio("correct", "correct + wrong + missing")),
        "total_confident": _once("Confident errors", WHOLE_NUMBER, "SUM[confident_errors]"),
        "total_blocked": _once("Documents it blocks", WHOLE_NUMBER, "SUM[blocked_documents]"),
        "total_values": _once("Labelled values", WHOLE_NUMBER, "SUM[labeled_values]"),
    }


def _calibration() -> dict[str, Metric]:
    gaps = " + ".join(
        f"ABS(SUM[CASE WHEN tenth = {tenth} THEN confidence_sum - correct ELSE 0 END])"
        for tenth in range(10)
    )
    return {
        "ece": _once("ECE", RATE, f"({gaps}) / NULLIF(SUM[count], 0)"),
        "mean_confidence": _once("Mean confidence", PERCENT, _ratio("confidence_sum", "count")),
        "accuracy": _once("Share correct", PERCENT, _ratio("correct", "count")),
    }
