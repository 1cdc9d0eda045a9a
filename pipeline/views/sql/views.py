"""The views: each subject for each period and choice of traffic, in SQL that both engines read."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from docscore.transforms.schema.declaration import COUNT, FLAG, MODEL, SLICE, TEXT, Column, Table
from docscore.transforms.schema.metrics import F1
from docscore.transforms.schema.tables import AUTOMATION, QUALITY, TABLES

from .dialects import DAY, Dialect, View, listed
from .functions import functions
from .subjects import Subject, Term, declared, plain, ratio, subjects, terms_of

_LIVE, _WHOLE = "NOT shadow", "slice_name = 'all'"
_MONTH = DAY._replace(name="month", description="The first day of the month.")
_REPRESENTATIVE = "MIN(labels_representative)"
# These two are null on days of format 1.
_COPIED = Term(
    Column("labels_copied", FLAG, "On some day here, the labels copy the predictions."),
    "COALESCE(MAX(labels_copied), FALSE)",
)
_PROVISIONAL = Term(
    Column("provisional", FLAG, "On some day here, labels are still arriving."),
    "COALESCE(MAX(provisional), FALSE)",
)
_BIASED = "MAX(NOT labels_representative AND NOT COALESCE(provisional, FALSE))"
_TRUST = (
    Term(Column("days", COUNT, "Days that have rows."), "COUNT(DISTINCT date)"),
    Term(
        Column("labels_representative", FLAG, "False if it is false for any day and model here."),
        f"CASE WHEN NOT ({_REPRESENTATIVE} AND {_PROVISIONAL.sql}) THEN {_REPRESENTATIVE} END",
    ),
    _COPIED,
    _PROVISIONAL,
    Term(
        Column(
            "figures_hold_for",
            TEXT,
            "`all documents`, `reviewed documents only` or `labels so far`.",
        ),
        f"CASE WHEN {_BIASED} OR {_COPIED.sql} THEN 'reviewed documents only' "
        f"WHEN {_PROVISIONAL.sql} THEN 'labels so far' "
        f"WHEN {_REPRESENTATIVE} THEN 'all documents' END",
    ),
    Term(
        Column("mixed_settings", FLAG, "The days were scored with different settings."),
        "MIN(settings_hash) <> MAX(settings_hash)",
    ),
)

_SLICE_TITLE = Term(
    Column("slice", TEXT, "The slice's name and value; `all` for the whole."),
    "CASE WHEN slice_name = 'all' THEN 'all' ELSE slice_name || ': ' || slice_value END",
)
_MODEL_TITLE = Term(
    Column("model", TEXT, "The model version, marked if it ran as a shadow."),
    "CASE WHEN shadow THEN model_version || ' (shadow)' ELSE model_version END",
)
_OF_THE_DAY = ("labels_representative", "settings_hash", "window_recommended_threshold")


@dataclass(frozen=True)
class _Scope:
    """Which rows of a table a view takes, and what it groups them by."""

    suffix: str
    description: str
    keys: tuple[Term, ...]
    traffic: str = _LIVE
    slices: str = _WHOLE

    def where(self, table: Table) -> list[str]:
        return [self.traffic, self.slices] if "slice_name" in table.schema.names else [self.traffic]


def views(dialect: Dialect, slice_names: Sequence[str]) -> Iterator[View]:
    """Yield the views in which a document counts once for each field, bin or threshold."""
    by_name = {subject.name: subject for subject in subjects(dialect)}
    for subject in by_name.values():
        for scope in _scopes(dialect, slice_names):
            if subject.sliced or scope.slices == _WHOLE:
                yield _view(dialect, subject, scope, by_name)


def dashboard_views(dialect: Dialect) -> Iterator[View]:
    """Yield daily sums for every model and slice at once, which Superset's filters need.

    The dashboard's metrics choose rows that do not overlap.
    """
    keys = [*plain(DAY, MODEL[0], SLICE[0]), _SLICE_TITLE]
    for subject in subjects(dialect):
        if subject.sliced:
            yield _dashboard_view(dialect, subject.name, subject, keys, [_LIVE])
        if subject.table is QUALITY:
            yield _dashboard_view(dialect, "models", subject, [*keys, _MODEL_TITLE], [])


def _dashboard_view(
    dialect: Dialect, name: str, subject: Subject, keys: Sequence[Term], traffic: Sequence[str]
) -> View:
    keys, sums = [*keys, *subject.keys], list(subject.sums)
    source = dialect.name(subject.table.name)
    if subject.table is QUALITY:
        sums += declared(QUALITY, **{column: f"MIN({column})" for column in _OF_THE_DAY})
        sums += [_COPIED, _PROVISIONAL]
    elif subject.table is AUTOMATION:
        days = _grouped(plain(DAY), [_COPIED], dialect.name(QUALITY.name))
        source += f"\nLEFT JOIN (\n{textwrap.indent(days, '  ')}\n) AS days USING (date)"
        sums += [_COPIED]
    return View(
        f"dashboard_{name}",
        "For the Superset dashboard. Its rows overlap: in your own queries, use the other views.",
        [term.column for term in (*keys, *sums)],
        _grouped(keys, sums, source, *subject.where, *traffic),
    )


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
    """Return the slices' names, each under a distinct suffix that is valid in a view's name."""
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
        "figures": _select(["*", *map(_aliased, subject.figures)], "totals"),
        "trust": _grouped(scope.keys, _TRUST, dialect.name(QUALITY.name), *scope.where(QUALITY)),
    }
    joined = {"trust": list(_TRUST)}
    if subject.table is QUALITY:
        for name, terms in _across_rows().items():
            steps[f"{name}_totals"] = _totals(dialect, by_name[name], scope)
            steps[f"over_{name}"] = _grouped(_carried(scope.keys), terms, f"{name}_totals")
            joined[f"over_{name}"] = terms
    keys = ", ".join(key.column.name for key in scope.keys)
    source = "\n".join(["figures", *(f"LEFT JOIN {step} USING ({keys})" for step in joined)])
    shown = [
        *_carried([*scope.keys, *subject.keys]),
        *(
            _unless_copied(term, "NULL")
            for term in (*_carried(subject.figures), *subject.later_figures)
        ),
        *_carried([term for terms in reversed(joined.values()) for term in terms]),
        *(_unless_copied(term, "0") for term in _carried(subject.sums)),
    ]
    named = ",\n".join(f"{n} AS (\n{textwrap.indent(sql, '  ')}\n)" for n, sql in steps.items())
    return View(
        f"{subject.name}_{scope.suffix}",
        f"{subject.description}, {scope.description}.",
        [term.column for term in shown],
        f"WITH {named}\n{_select(map(_aliased, shown), source)}",
    )


def _unless_copied(term: Term, otherwise: str) -> Term:
    """Hide what rests on silent errors. Days beside one of copies may be copies too."""
    conditions = {
        "silent_error": "labels_copied",
        "safe_automation": "labels_copied AND automated > 0",
    }
    for kind, copied in conditions.items():
        if kind in term.column.name:
            return term._replace(sql=f"CASE WHEN {copied} THEN {otherwise} ELSE {term.sql} END")
    return term


def _across_rows() -> dict[str, list[Term]]:
    """Return the figures of `quality` that come from the sums of other subjects, by subject."""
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
    return _grouped(keys, subject.sums, dialect.name(subject.table.name), *where)


def _carried(terms: Sequence[Term]) -> list[Term]:
    return plain(*(term.column for term in terms))


def _aliased(term: Term) -> str:
    return term.sql if term.sql == term.column.name else f"{term.sql} AS {term.column.name}"


def _select(items: Iterable[str], source: str) -> str:
    return f"SELECT\n{listed(items)}\nFROM {source}"


def _grouped(keys: Sequence[Term], sums: Sequence[Term], source: str, *where: str) -> str:
    query = _select(map(_aliased, (*keys, *sums)), source)
    if where:
        query += f"\nWHERE {' AND '.join(where)}"
    positions = ", ".join(str(position + 1) for position in range(len(keys)))
    return f"{query}\nGROUP BY {positions}"


def script(dialect: Dialect, slice_names: Sequence[str]) -> str:
    objects = [
        *map(dialect.create_table, TABLES.values()),
        *map(dialect.create_function, functions(dialect)),
        *map(dialect.create_view, (*views(dialect, slice_names), *dashboard_views(dialect))),
    ]
    return "\n".join("".join(f"{sql};\n" for sql in statements) for statements in objects)
