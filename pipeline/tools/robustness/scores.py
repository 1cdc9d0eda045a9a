"""Each model's latest score of each document, and which test set the document belongs to."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.batch import Array
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import ALL, NONE, Field
from docscore.transforms.schema.documents import DOCUMENTS, ERRORS
from docscore.transforms.schema.summaries import FIELDS, QUALITY
from docscore.transforms.store.tables import read_days

from ..shift.copies import ORIGINAL, SHIFT_COLUMN, parse_ids

OTHER = "(other)"  # documents that are neither copied nor in a named set
ERROR_KINDS = ("wrong", "missing", "spurious")

_KEY = ("document_id", "model_version", "shadow")
_SUMMED = ("correct", *ERROR_KINDS, "anls_sum", "confidence_sum", "brier_count")
MEASURES = (*_SUMMED, "q_sum", "q_count", "class_correct", "class_count")


@dataclass(frozen=True)
class Errors:
    """An entry per value that is not correct."""

    fields: list[Field]
    row: Array  # of the scores
    field: Array
    kind: Array  # in ERROR_KINDS


@dataclass(frozen=True)
class Scores:
    """A row per model and document."""

    models: list[str]
    sets: list[str]
    model: Array
    test_set: Array
    source: Array  # numbers the originals; -1 in a set of other documents
    copy: Array
    weight: Array
    measures: Array  # a column for each of MEASURES
    errors: Errors
    notes: list[str]


def read_scores(output: str, days: Days, class_field: str | None) -> Scores:
    columns = (*_KEY, "status", "q", *_SUMMED, "sample_weight", "slices")
    labeled = read_days(output, DOCUMENTS, days, columns, pc.field("status") != "unlabeled")
    answered = labeled.filter(pc.field("status") == "scored")
    if not len(answered):
        when = " on those days" if days.bounded else ""
        raise UsageError(f"{output} holds no scored documents{when}. Name the output of `run`.")
    answered = answered.sort_by([("date", "descending"), ("shadow", "ascending")])
    _, latest = np.unique(_coded(_keys(answered, *_KEY[:2]))[1], return_index=True)
    rows = answered.take(latest)
    errors = _read_errors(output, days, rows)

    q = rows["q"].to_numpy()
    classes = np.zeros((2, len(rows)))
    if class_field is not None:
        _check_class(output, days, class_field, labeled)
        erring = np.array([field == ("header", class_field) for field in errors.fields], bool)
        classes[:] = 1
        classes[0, errors.row[erring[errors.field]]] = 0
    summed = [rows[name].fill_null(0).to_numpy() for name in _SUMMED]
    measures = np.column_stack([*summed, np.nan_to_num(q), ~np.isnan(q), *classes])

    models, model = _coded(rows["model_version"].combine_chunks())
    names, sources, copies = _place_documents(rows)
    sets, test_set = _coded(names)
    source = sources.dictionary_encode().indices.fill_null(-1).to_numpy()
    weight = rows["sample_weight"].to_numpy()
    notes = _settings_notes(output, days, rows["date"])
    return Scores(models, sets, model, test_set, source, copies, weight, measures, errors, notes)


def _place_documents(rows: pa.Table) -> tuple[pa.Array, pa.Array, Array]:
    """Each document's set, its original if it is or has one, and its number among the copies."""
    ids = rows["document_id"].combine_chunks()
    sources, shifts, copies = parse_ids(ids)
    texts, slices = _coded(rows["slices"].combine_chunks().fill_null("{}"))
    labels = (json.loads(text).get(SHIFT_COLUMN) for text in texts)
    named = pa.array([None if label == NONE else label for label in labels], pa.string()).take(
        slices
    )
    copied = pc.if_else(pc.is_in(ids, sources), ORIGINAL, None)
    names = pc.coalesce(shifts, copied, named)
    known = shifts.null_count < len(shifts) or ORIGINAL in names.unique().to_pylist()
    names = names.fill_null(OTHER if known else ORIGINAL)
    # A set of other documents that is named like a shift must not pass for copies.
    clash = pc.and_(shifts.is_null(), pc.is_in(names, shifts.drop_null()))
    names = pc.if_else(clash, pc.binary_join_element_wise(names, "(unpaired)", " "), names)
    return (
        names,
        pc.if_else(pc.equal(names, ORIGINAL), ids, sources),
        copies.fill_null(1).to_numpy(),
    )


def _read_errors(output: str, days: Days, rows: pa.Table) -> Errors:
    errors = read_days(output, ERRORS, days, (*_KEY, "section", "field", "outcome"))
    row = pc.index_in(_keys(errors, *_KEY, "date"), _keys(rows, *_KEY, "date"))
    errors = errors.filter(row.is_valid())
    names, field = _coded(_keys(errors, "section", "field"))
    fields = [Field._make(name.split("\0", 1)) for name in names]
    kind = pc.index_in(errors["outcome"], pa.array(ERROR_KINDS)).to_numpy()
    return Errors(fields, row.drop_null().to_numpy(), field, kind)


def _check_class(output: str, days: Days, name: str, labeled: pa.Table) -> None:
    """A class is right where no error names it, which holds only if every document has one."""
    whole = (pc.field("slice_name") == ALL) & (pc.field("section") == "header")
    counts = ("correct", "wrong", "missing")
    header = read_days(output, FIELDS, days, ("slice_name", "section", "field", *counts), whole)
    own = header.filter(pc.field("field") == name)
    share = sum(own[count].to_numpy().sum() for count in counts)
    share /= labeled["sample_weight"].to_numpy().sum()
    if abs(share - 1) > 1e-9:
        known = ", ".join(sorted(header["field"].unique().to_pylist())) or "none"
        raise UsageError(
            f"--class-field: every labelled document needs exactly one {name!r} in its header, "
            + (f"but they have {share:.4g} on average." if share else f"whose fields are: {known}.")
        )


def _settings_notes(output: str, days: Days, dates: pa.ChunkedArray) -> list[str]:
    used = dates.unique()
    if len(used) == 1:
        return []
    quality = read_days(output, QUALITY, days, ["settings_hash"])
    hashes = quality["settings_hash"].filter(pc.is_in(quality["date"], used)).unique()
    warning = " Their settings differ, so the scores may not compare." if len(hashes) > 1 else ""
    first, last = pc.min_max(used).as_py().values()
    return [f"Each document has its latest score of {len(used)} days, {first} to {last}.{warning}"]


def _keys(rows: pa.Table, *names: str) -> pa.Array:
    parts = (rows[name].combine_chunks().cast(pa.string()) for name in names)
    return pc.binary_join_element_wise(*parts, "\0")


def _coded(texts: pa.Array) -> tuple[list[str], Array]:
    coded = texts.dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()
