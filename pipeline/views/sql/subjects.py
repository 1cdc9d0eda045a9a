"""What the views add up, and the figures that they work out from those sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from docscore.transforms.core.batch import MICROS
from docscore.transforms.schema import metrics, tables
from docscore.transforms.schema import sums as kinds
from docscore.transforms.schema.declaration import COUNT, FIELD, NUMBER, Column, Table
from docscore.transforms.schema.metrics import Rate
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS

from .dialects import Dialect
from .functions import ARGUMENTS, ENDS


class Term(NamedTuple):
    column: Column
    sql: str


@dataclass(frozen=True)
class Subject:
    name: str
    description: str
    table: Table
    sums: Sequence[Term]
    where: Sequence[str] = ()  # which of the table's rows
    keys: Sequence[Term] = ()
    figures: Sequence[Term] = ()  # from the sums
    later_figures: Sequence[Term] = ()  # from the sums and the figures
    sliced: bool = True


class _Expression(str):
    """SQL that can be added and multiplied, so that the metrics' own formulas write their SQL."""

    def __add__(self, other: str) -> "_Expression":
        return _Expression(f"{self} + {other}")

    def __rmul__(self, factor: Any) -> "_Expression":
        return _Expression(f"{factor} * {self}" if self.isidentifier() else f"{factor} * ({self})")


_COUNTS = {name: _Expression(name) for name in metrics.OUTCOME_COUNTS} | {
    "anls_sum": "anls_numerator"
}


def terms_of(rate: Rate) -> list[str]:
    """Return the SQL of a rate's numerator and denominator, over the sums of a field."""
    return [str(term) for term in rate.terms(_COUNTS)]


def subjects(dialect: Dialect) -> list[Subject]:
    return [
        _quality(dialect),
        _fields(dialect),
        _calibration("calibration", "section = 'all'", (), "The reliability diagram"),
        _calibration("field_calibration", "section <> 'all'", FIELD, "Each field's reliability"),
        _automation(dialect),
        _confusion(),
    ]


def plain(*columns: Column) -> list[Term]:
    return [Term(column, column.name) for column in columns]


def ratio(numerator: str, denominator: str) -> str:
    return f"{numerator} / NULLIF({denominator}, 0)"


def declared(table: Table, **sql: str) -> list[Term]:
    """Pair each SQL expression with the column of `table` that has its name."""
    return [Term(column, sql[column.name]) for column in _columns(table, *sql)]


def _columns(table: Table, *names: str) -> list[Column]:
    return [table.columns[table.schema.names.index(name)] for name in names]


def _added(*columns: Column) -> list[Term]:
    # DuckDB adds integers up to 128 bits, which BI tools cannot read.
    return [
        Term(c, f"CAST(SUM({c.name}) AS INT64)" if c.type == COUNT else f"SUM({c.name})")
        for c in columns
    ]


def _rate(dialect: Dialect, table: Table, name: str, sums: Sequence[str] = ()) -> list[Term]:
    """Return a rate, and the ends of its interval if the table has them."""
    sums = sums or [f"{name}_{part}" for part in ARGUMENTS]
    sql = {name: ratio(*sums[:2])}
    for end in ENDS:
        if f"{name}_{end}" in table.schema.names:
            sql[f"{name}_{end}"] = f"{dialect.name(f'interval_{end}')}({', '.join(sums)})"
    return declared(table, **sql)


def _unless_none_automated(then: str, otherwise: str = "0") -> str:
    return f"CASE WHEN automated = 0 THEN {otherwise} ELSE {then} END"


_SAFE = "automation_rate * (1 - silent_error_rate)"


def _safe_automation_end(end: str, other_end: str) -> str:
    rate = f"(automation_rate_{end} - automation_rate) * (1 - silent_error_rate)"
    errors = f"automation_rate * (silent_error_rate_{other_end} - silent_error_rate)"
    reach = f"SQRT(POW({rate}, 2) + POW({errors}, 2))"
    bound = f"GREATEST({_SAFE} - {reach}, 0)" if end == "low" else f"LEAST({_SAFE} + {reach}, 1)"
    known = f"CASE WHEN silent_error_rate IS NOT NULL THEN {bound} END"
    return _unless_none_automated(known, "0" if end == "low" else "automation_rate_high")


def _quality(dialect: Dialect) -> Subject:
    table = tables.QUALITY
    effective = ratio("POW(weight, 2)", "weight_squared")
    squares = "automated + COALESCE(automated_excess, 0)"  # null on days of format 1
    share = ("automated", "documents", squares, "automated", "documents")
    sums = _added(*kinds.DOCUMENT_SUMS.measures, *_columns(table, "anls_numerator"))
    estimates = (
        Term(
            Column("estimated_q_numerator", NUMBER, "Sum of the documents' estimated Q."),
            "COALESCE(SUM(estimated_q * documents), 0)",
        ),
        Term(
            Column("estimated_q_denominator", COUNT, "Documents that have an estimate."),
            "CAST(SUM(CASE WHEN estimated_q IS NULL THEN 0 ELSE documents END) AS INT64)",
        ),
    )
    estimated_q = Term(
        Column("estimated_q", NUMBER, "Q of the answered documents, if all have estimates."),
        "CASE WHEN estimated_q_denominator = documents - no_prediction "
        f"THEN {ratio('estimated_q_numerator', 'estimated_q_denominator')} END",
    )
    return Subject(
        "quality",
        "The headline figures",
        table,
        sums=(*sums, *estimates),
        figures=(
            *(term for rate in metrics.RATES for term in _rate(dialect, table, rate.name)),
            *_rate(dialect, table, "automation_rate", share),
            *declared(
                table,
                anls=ratio("anls_numerator", "recall_denominator"),
                corrections=metrics.corrections(_COUNTS),
                actual_automation_rate="CASE WHEN routed > 0 "
                f"THEN {ratio('auto_processed', 'routed + no_prediction')} END",
                effective_labels=f"COALESCE({effective}, 0)",
                intervals_approximate=f"ROUND({effective}, 6) < {FEW_EFFECTIVE_LABELS}",
            ),
            estimated_q,
        ),
        later_figures=declared(
            table,
            safe_automation_rate=_unless_none_automated(_SAFE),
            safe_automation_rate_low=_safe_automation_end("low", "high"),
            safe_automation_rate_high=_safe_automation_end("high", "low"),
        ),
    )


def _fields(dialect: Dialect) -> Subject:
    """Read `sums`, the only table that has each field's bins of confidence within a slice."""
    table = tables.FIELDS
    gaps = " + ".join(f"ABS({gap.name})" for gap in kinds.TENTH_GAPS)
    return Subject(
        "fields",
        "Each field's outcomes",
        tables.SUMS,
        where=(f"kind = '{kinds.FIELD_SUMS.name}'",),
        keys=plain(*FIELD),
        sums=_added(*kinds.FIELD_SUMS.measures),
        figures=(
            *(
                t
                for r in (metrics.PRECISION, metrics.RECALL)
                for t in _rate(dialect, table, r.name, terms_of(r))
            ),
            *_rate(
                dialect, table, metrics.F1.name, (*terms_of(metrics.F1), "f1_nn", "f1_nd", "f1_dd")
            ),
            *_rate(dialect, table, metrics.ANLS.name, terms_of(metrics.ANLS)),
            *_rate(dialect, table, "ece", (f"({gaps}) / {MICROS}", "ece_denominator")),
            *declared(table, corrections=metrics.corrections(_COUNTS)),
        ),
    )


def _calibration(name: str, where: str, keys: Sequence[Column], description: str) -> Subject:
    table = tables.CALIBRATION
    tenth = Column("tenth", COUNT, "From 0, for confidences below 0.1, to 9, for 0.9 and above.")
    return Subject(
        name,
        f"{description} in ten bins",
        table,
        where=(where,),
        keys=(*plain(*keys), Term(tenth, "CAST(FLOOR(bin / 10) AS INT64)")),
        sums=_added(*_columns(table, "count", "confidence_sum", "correct", "predicted")),
        figures=declared(
            table,
            mean_confidence=ratio("confidence_sum", "count"),
            accuracy=ratio("correct", "count"),
        ),
        sliced=not keys,
    )


def _automation(dialect: Dialect) -> Subject:
    table = tables.AUTOMATION
    counts = _columns(table, "documents", "automated", "values_to_review", "critical_values")
    return Subject(
        "automation",
        "What each threshold would automate",
        table,
        keys=plain(*_columns(table, "threshold")),
        sums=_added(*counts, *kinds.rate_columns(metrics.SILENT_ERROR_RATE)),
        figures=(
            *_rate(dialect, table, "automation_rate", ("automated", "documents")),
            *_rate(dialect, table, "silent_error_rate"),
        ),
        later_figures=declared(table, safe_automation_rate=_unless_none_automated(_SAFE)),
    )


def _confusion() -> Subject:
    table = tables.CONFUSION
    return Subject(
        "confusion",
        "The confusion matrix",
        table,
        keys=plain(*_columns(table, "section", "predicted_field", "true_field")),
        sums=_added(*_columns(table, "count")),
        sliced=False,
    )
