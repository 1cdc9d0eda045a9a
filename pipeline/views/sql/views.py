"""The views: each subject for each period and choice of traffic, in SQL that both engines read."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from docscore.transforms.schema.metrics import F1
from docscore.transforms.schema.summaries import QUALITY
from docscore.transforms.schema.table import COUNT, FLAG, MODEL, SLICE, TEXT, Column, Table

from .dialects import DAY, Dialect, View, listed
from .subjects import Subject, Term, declared, plain, ratio, subjects, terms_of

_LIVE, _WHOLE = "NOT shadow", "slice_name = 'all'"
_MONTH = DAY._replace(name="month", description="The first day of the month.")
_REPRESENTATIVE = "MIN(labels_representative)"
_TRUST = (
    Term(Column("days", COUNT, "Days that have rows."), "COUNT(DISTINCT date)"),
    Term(
        Column("labels_representative", FLAG, "False if it is false for any day and model here."),
        _REPRESENTATIVE,
    ),
    Term(
        Column("figures_hold_for", TEXT, "`all documents`, or `reviewed documents only`."),
        f"CASE WHEN {_REPRESENTATIVE} THEN 'all documents' "
        f"WHEN NOT {_REPRESENTATIVE} THEN 'reviewed documents only' END",
    ),
    Term(
        Column("mixed_settings", FLAG, "The days were scored with different settings."),
        "MIN(settings_hash) <> MAX(settings_hash)",
    ),
)


@dataclass(frozen=True)
class _Scope:
    """Which rows of a table a view takes, and what it keeps apart."""

    suffix: str
    description: str
    keys: tuple[Term, ...]
    traffic: str = _LIVE
    slices: str = _WHOLE

    def where(self, table: Table) -> list[str]:
        return [self.traffic, self.slices] if "slice_name" in table.schema.names else [self.traffic]


def views(dialect: Dialect, slice_names: Sequence[str]) -> Iterator[View]:
    """A document is in one row of each, for a given field, bin or threshold."""
    by_name = {subject.name: subject for subject in subjects(dialect)}
    for subject in by_name.values():
        for scope in _scopes(dialect, slice_names):
            if subject.sliced or scope.slices == _WHOLE:
                yield _view(dialect, subject, scope, by_name)


def _scopes(dialect: Dialect, slice_names: Sequence[str]) -> Iterator[_Scope]:
    model, value = plain(MODEL[0], SLICE[1]._replace(description="Its value; `(none)` for null."))
    periods = {"daily": Term(DAY, "date"), "monthly": Term(_MONTH, dialect.first_of_month)}
    for period, key in periods.items():
        yield _Scope(period, f"{period}, for all live traffic", (key,))
        yield _Scope(f"{period}_by_model", f"{period}, for each live model", (key, model))
        yield _Scope(f"{period}_shadow", f"{period}, for each shadow model", (key, model), "shadow")
        for suffix, name in _suffixes(slice_names).items():
            yield _Scope(
                f"{period}_by_{suffix}",
                f"{period}, for live traffic by {name}",
                (key, value),
                slices=f"slice_name = {dialect.text(name)}",
            )


def _suffixes(slice_names: Sequence[str]) -> dict[str, str]:
    """A distinct, plain name for each slice's views."""
    suffixes: dict[str, str] = {}
    for name in sorted(set(slice_names)):
        stem = "_".join(re.findall("[a-z0-9]+", name.lower()))[:100] or "slice"
        suffix, number = stem, 1
        while suffix in ("model", *suffixes):
            number += 1
            suffix = f"{stem}_{number}"
        suffixes[suffix] = name
    return suffixes


def _view(dialect: Dialect, subject: Subject, scope: _Scope, by_name: dict[str, Subject]) -> View:
    steps = {
        "totals": _totals(dialect, subject, scope),
        "figures": select(["*", *map(aliased, subject.figures)], "totals"),
        "trust": grouped(scope.keys, _TRUST, dialect.name(QUALITY.name), scope.where(QUALITY)),
    }
    joined = {"trust": list(_TRUST)}
    if subject.table is QUALITY:
        for name, terms in _across_rows().items():
            steps[f"{name}_totals"] = _totals(dialect, by_name[name], scope)
            steps[f"over_{name}"] = grouped(_carried(scope.keys), terms, f"{name}_totals")
            joined[f"over_{name}"] = terms
    keys = ", ".join(key.column.name for key in scope.keys)
    source = "\n".join(["figures", *(f"LEFT JOIN {step} USING ({keys})" for step in joined)])
    shown = [
        *_carried([*scope.keys, *subject.keys, *subject.figures]),
        *subject.later_figures,
        *_carried([term for terms in reversed(joined.values()) for term in terms]),
        *_carried(subject.sums),
    ]
    named = ",\n".join(f"{n} AS (\n{textwrap.indent(sql, '  ')}\n)" for n, sql in steps.items())
    return View(
        f"{subject.name}_{scope.suffix}",
        f"{subject.description}, {scope.description}.",
        [term.column for term in shown],
        f"WITH {named}\n{select([aliased(term) for term in shown], source)}",
    )


def _across_rows() -> dict[str, list[Term]]:
    """The figures of `quality` that are not ratios of its own sums, by the subject they need."""
    gap = "ABS(confidence_sum - correct)"
    f1 = ratio(*terms_of(F1))
    return {
        "fields": declared(QUALITY, macro_f1=f"AVG({f1})"),
        "calibration": declared(
            QUALITY,
            ece=ratio(f"SUM({gap})", "SUM(count)"),
            max_calibration_gap=f"MAX({ratio(gap, 'count')})",
        ),
    }


def _totals(dialect: Dialect, subject: Subject, scope: _Scope) -> str:
    where = [*subject.where, *scope.where(subject.table)]
    keys = [*scope.keys, *subject.keys]
    return grouped(keys, subject.sums, dialect.name(subject.table.name), where)


def _carried(terms: Sequence[Term]) -> list[Term]:
    return plain(*(term.column for term in terms))


def aliased(term: Term) -> str:
    return term.sql if term.sql == term.column.name else f"{term.sql} AS {term.column.name}"


def select(items: Sequence[str], source: str, where: Sequence[str] = ()) -> str:
    query = f"SELECT\n{listed(items)}\nFROM {source}"
    return f"{query}\nWHERE {' AND '.join(where)}" if where else query


def grouped(
    keys: Sequence[Term], sums: Sequence[Term], source: str, where: Sequence[str] = ()
) -> str:
    positions = ", ".join(str(position + 1) for position in range(len(keys)))
    query = select([aliased(term) for term in (*keys, *sums)], source, where)
    return f"{query}\nGROUP BY {positions}"
