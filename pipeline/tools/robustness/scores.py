"""Each model's latest score of each document, sorted into a sample for each test set."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.rates import outcome_counts
from docscore.transforms.core.arrays import Array, filled, flags
from docscore.transforms.core.days import Days, span
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import ALL, NONE, Field
from docscore.transforms.schema import metrics
from docscore.transforms.schema.declaration import FIELD_KEYS
from docscore.transforms.schema.metrics import Documents, Q, Rate
from docscore.transforms.schema.tables import DOCUMENTS, ERRORS, FIELDS, QUALITY, REJECTS
from docscore.transforms.stats.group_by import find_rows, group_rows, numbers
from docscore.transforms.stats.paired import cluster_units
from docscore.transforms.stats.ratio import Terms
from docscore.transforms.store.tables import SCORE_COLUMNS, Store, score_columns

from ..shift.copies import ORIGINAL, SHIFT_COLUMN, parse_ids

OTHER = "(other)"  # documents that are neither copied nor in a named set

_ACCURACY = Rate(
    "accuracy",
    "Accuracy",
    "The share of documents whose class is right.",
    terms=lambda d: Terms(d["class_correct"], d["has_class"]),
)
STUDIED = (Q, metrics.F1, metrics.ANLS, _ACCURACY, metrics.PRECISION, metrics.CONFIDENCE)

_KEY = ("document_id", "model_version", "shadow")


@dataclass(frozen=True)
class Errors:
    """One entry for each value that is not correct."""

    fields: list[Field]
    row: Array  # of the scores
    field: Array
    kind: Array  # in ERROR_COUNTS


@dataclass(frozen=True)
class Scores:
    """One row for each model and document."""

    models: list[str]
    sets: list[str]
    copies: dict[str, int]  # of each original, in each shift that has labels
    model: Array
    test_set: Array
    source: Array  # numbers the originals; -1 in a set of other documents
    weight: Array
    units: Array | None  # each row's cluster of its day
    terms: Array  # [row, rate of STUDIED, numerator or denominator]
    source_weight: Array  # for each original
    source_units: Array | None
    empty_terms: Array  # for each original, the terms of an empty prediction
    errors: Errors
    notes: list[str]


def read_scores(output: str, days: Days, class_field: str | None) -> Scores:
    store = Store(output)
    stored_days = [day for day in store.days() if day in days]
    columns = (*_KEY[:2], "status", "slices", *SCORE_COLUMNS)
    labeled = store.rows(DOCUMENTS, stored_days, columns, pc.field("status") != "unlabeled")
    answered = labeled.filter(pc.field("status") == "scored")
    if not len(answered):
        when = " on those days" if days.bounded else ""
        raise UsageError(f"{output} holds no scored documents{when}. Name the output of `run`.")
    answered = answered.sort_by([("day", "descending"), ("shadow", "ascending")])
    _, latest = np.unique(group_rows(answered, _KEY[:2])[0], return_index=True)
    rows = answered.take(np.sort(latest))
    errors = _read_errors(store, stored_days, rows)

    has_class = np.full(len(rows), class_field is not None)
    documents = score_columns(rows) | {"has_class": has_class, "class_correct": has_class.copy()}
    if class_field is not None:
        _check_class(store, stored_days, class_field, labeled)
        erring = np.array([field == ("header", class_field) for field in errors.fields], bool)
        documents["class_correct"][errors.row[erring[errors.field]]] = False
    unanswered = metrics.as_unanswered(documents) | {"class_correct": np.zeros_like(has_class)}

    model, models = group_rows(rows, ["model_version"])
    # A shift that no model answered shows only in labels without a prediction, or in rejects.
    rejects = store.rows(REJECTS, stored_days, ["document_id"]).drop_null()
    ids = [*labeled["document_id"].chunks, *rejects["document_id"].chunks]
    originals, copies = _copies_made(pa.concat_arrays(ids))
    names, sources = _place_documents(rows, originals, list(copies))
    sets = names.dictionary_encode()
    source = filled(sources.dictionary_encode().indices, -1)
    # Shifts keep the number of true values, so any row of a source knows it. They may change the
    # value that names its cluster, so an original comes first.
    paired = np.flatnonzero(source >= 0)
    paired = paired[np.argsort(flags(pc.not_equal(names, ORIGINAL))[paired], kind="stable")]
    units = cluster_units(numbers(rows, "day"), documents["cluster"])
    source_rows = paired[np.unique(source[paired], return_index=True)[1]]
    return Scores(
        models=models[0].to_pylist(),
        sets=list(dict.fromkeys([*sets.dictionary.to_pylist(), *copies])),
        copies=copies,
        model=model,
        test_set=sets.indices.to_numpy(),
        source=source,
        units=units,
        weight=documents["sample_weight"],
        terms=_terms(documents),
        source_weight=documents["sample_weight"][source_rows],
        source_units=None if units is None else units[source_rows],
        empty_terms=_terms(unanswered)[source_rows],
        errors=errors,
        notes=_settings_notes(store, [*map(date.fromordinal, rows["day"].unique().to_pylist())]),
    )


def _terms(documents: Documents) -> Array:
    return np.array([rate.terms(documents) for rate in STUDIED], float).transpose(2, 0, 1)


def _copies_made(ids: pa.Array) -> tuple[pa.Array, dict[str, int]]:
    """Return the ids of the documents that were copied, and each shift's number of copies."""
    sources, shifts, numbers = parse_ids(ids)
    made = pa.table({"shift": shifts, "copy": numbers}).drop_null()
    distinct = group_rows(made, made.column_names)[1]["shift"].to_pylist() if len(made) else []
    return sources.drop_null().unique(), Counter(distinct)


def _place_documents(
    rows: pa.Table, copied_ids: pa.Array, made: list[str]
) -> tuple[pa.Array, pa.Array]:
    """Return each document's set, and the id of its original or null."""
    ids = rows["document_id"].combine_chunks()
    sources, shifts, _ = parse_ids(ids)
    slices = rows["slices"].combine_chunks()
    labels = (json.loads(text).get(SHIFT_COLUMN) for text in slices.dictionary.to_pylist())
    named = pa.array([None if label == NONE else label for label in labels], pa.string())
    named = named.take(slices.indices)
    copied = pc.if_else(pc.is_in(ids, copied_ids), ORIGINAL, None)
    names = pc.coalesce(shifts, copied, named)
    known = len(copied_ids) or ORIGINAL in names.unique().to_pylist()
    names = names.fill_null(OTHER if known else ORIGINAL)
    # A set of other documents that is named like a shift must not pass for copies.
    clash = pc.and_(shifts.is_null(), pc.is_in(names, pa.array(made, pa.string())))
    names = pc.if_else(clash, pc.binary_join_element_wise(names, "(unpaired)", " "), names)
    originals = pc.if_else(pc.equal(names, ORIGINAL), ids, sources)
    return names, originals


def _read_errors(store: Store, days: Sequence[date], rows: pa.Table) -> Errors:
    errors = store.rows(ERRORS, days, (*_KEY, *FIELD_KEYS, "outcome"))
    row = find_rows(errors, rows, (*_KEY, "day"))
    errors = errors.filter(row >= 0)
    field, names = group_rows(errors, FIELD_KEYS)
    kind = pc.index_in(errors["outcome"], pa.array(metrics.ERROR_COUNTS)).to_numpy()
    fields = [Field(name["section"], name["field"]) for name in names.to_pylist()]
    return Errors(fields, row[row >= 0], field, kind)


def _check_class(store: Store, days: Sequence[date], name: str, labeled: pa.Table) -> None:
    """Require one class in every document, since a class without an error counts as right."""
    whole = (pc.field("slice_name") == ALL) & (pc.field("section") == "header")
    header = store.rows(FIELDS, days, ("slice_name", *FIELD_KEYS, *metrics.OUTCOME_COUNTS), whole)
    values = metrics.true_values(outcome_counts(header.filter(pc.field("field") == name))).sum()
    share = values / numbers(labeled, "sample_weight").sum()
    if abs(share - 1) > 1e-9:
        known = ", ".join(sorted(header["field"].unique().to_pylist())) or "none"
        raise UsageError(
            f"--class-field: every labelled document needs exactly one {name!r} in its header, "
            + (f"but they have {share:.4g} on average." if share else f"whose fields are: {known}.")
        )


def _settings_notes(store: Store, days: Sequence[date]) -> list[str]:
    if len(days) == 1:
        return []
    hashes = store.rows(QUALITY, days, ["settings_hash"])["settings_hash"].unique()
    warning = " Their settings differ, so the scores may not compare." if len(hashes) > 1 else ""
    return [f"Each document has its latest score of {len(days)} days, {span(days)}.{warning}"]


@dataclass(frozen=True)
class Sample:
    """A document's copies are averaged, so thirty shuffles of it still count as one document."""

    paired: bool  # row i is source i; otherwise the rows are unrelated documents
    answers: int
    unanswered: int
    weights: Array
    units: Array | None
    terms: Array  # [document, rate of STUDIED, numerator or denominator]
    answered: Array  # the documents with any prediction
    counted: Array  # those, and the unanswered ones that count as empty
    errors: Errors  # their `row` is a row of this sample
    error_shares: Array  # 1 ÷ the copies over which each error is averaged

    def units_of(self, documents: Array) -> Array | None:
        return None if self.units is None else self.units[documents]

    def rate_terms(self, rate: Rate) -> tuple[Terms, Array]:
        """Return the rate's terms, and a mask of the documents that count."""
        return Terms(*self.terms[:, STUDIED.index(rate)].T), self.counted

    def error_terms(self, field: int, kind: int | None = None) -> tuple[Terms, Array]:
        """Return the same for the mean number of errors in a field, or of one kind of them."""
        errors = self.errors
        chosen = errors.field == field
        if kind is not None:
            chosen &= errors.kind == kind
        counts = np.bincount(errors.row[chosen], self.error_shares[chosen], len(self.weights))
        return Terms.of_mean(counts), self.answered


def sample_of(scores: Scores, model: str, test_set: str, skip_unanswered: bool) -> Sample | None:
    """Return None if the model answered nothing in a set that is no shift. An unanswered copy
    counts as an empty prediction, so that a crash on a hard page cannot raise a score."""
    chosen = scores.model == scores.models.index(model)
    chosen &= scores.test_set == scores.sets.index(test_set)
    rows = np.flatnonzero(chosen)
    if not len(rows) and test_set not in scores.copies:
        return None
    paired = test_set == ORIGINAL or test_set in scores.copies
    units = scores.source_units if paired or scores.units is None else scores.units[rows]
    document = scores.source if paired else np.cumsum(chosen) - 1
    weights = scores.source_weight if paired else scores.weight[rows]
    answers = np.bincount(document[rows], minlength=len(weights))
    sums = np.zeros((len(weights), *scores.terms.shape[1:]))
    np.add.at(sums, document[rows], scores.terms[rows])
    lacking = scores.copies.get(test_set, 1) - answers
    copies = answers
    if paired and not skip_unanswered:
        sums, copies = sums + lacking[:, None, None] * scores.empty_terms, answers + lacking
    terms = sums / copies.clip(1)[:, None, None]
    errors = scores.errors
    kept = chosen[errors.row]
    erring = document[errors.row[kept]]
    return Sample(
        paired=paired,
        answers=len(rows),
        unanswered=int(lacking.sum()),
        weights=weights,
        units=units,
        terms=terms,
        answered=answers > 0,
        counted=(answers > 0) | terms.any(axis=(1, 2)),
        errors=Errors(errors.fields, erring, errors.field[kept], errors.kind[kept]),
        error_shares=1 / answers[erring],
    )
