"""Which columns describe a whole document: its id, its model, its flags and its times."""

import itertools
from collections.abc import Mapping

import pyarrow as pa

from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.core.text import listed
from docscore.transforms.read import times
from docscore.transforms.read.arrow_types import is_text
from docscore.transforms.read.names import fold

from .columns import Roles, SampledColumn
from .draft import quoted
from .words import LIKELY, SURE, best_named, fit, words

_NEVER_THE_ID = ("model_version", "field", "value", "line_item", "confidence", "start", "end")

_MOST_MODELS = 100
_COPIES = 1.2  # rows for each distinct key, from which on something tells copies apart


def find_ids(roles: Mapping[Side, Roles]) -> None:
    """The pair of columns that is best named and shares the most values."""
    candidates = {side: _id_candidates(own) for side, own in roles.items()}

    def merit(pair: tuple[tuple[SampledColumn, float], ...]) -> float:
        (one, first), (other, second) = pair
        shared = len(one.distinct & other.distinct) / min(len(one.distinct), len(other.distinct))
        return first + second + 3 * shared + (words(one.name) == words(other.name)) / 2

    best = max(itertools.product(*candidates.values()), key=merit)
    for own, (column, _) in zip(roles.values(), best, strict=True):
        if fit(column.name, "document_id") == SURE:
            own.give("document_id", column.name)
        else:
            own.guess("document_id", column.name, "it is the most like an id that both sides share")


def _id_candidates(roles: Roles) -> list[tuple[SampledColumn, float]]:
    if own := roles.columns.get("document_id"):
        if own.nested or not own.distinct:
            raise UsageError(f"`document_id` in the {roles.side} must hold a text or an integer.")
        return [(own, 0)]
    columns = roles.spare(
        lambda column: (
            not column.nested
            and bool(column.distinct)
            and not pa.types.is_temporal(column.values.type)
            and not any(fit(column.name, role) == SURE for role in _NEVER_THE_ID)
            and not roles.has_confidence(column)
        )
    )
    if not columns:
        raise UsageError(
            f"No column of the {side_name(roles.side)} can be a document's id. There are "
            f"{listed([column.name for column in roles.columns.values()])}."
        )
    most = max(len(column.distinct) for column in columns)
    # In value rows, a column with no repeats numbers the rows and not the documents.
    long = best_named("field", roles.columns, SURE) is not None
    merits = [
        _name_merit(column.name)
        - 3 * (len(column.distinct) < min(most / 200, 50) or len(column.distinct) < min(most, 3))
        - 3 * (long and len(column.distinct) == len(column.values) > 1)
        + len(column.distinct) / most
        for column in columns
    ]
    return sorted(zip(columns, merits, strict=True), key=lambda pair: -pair[1])[:8]


def _name_merit(name: str) -> float:
    """`invoice_id` is likelier than `invoice_no`, which the model may have extracted."""
    if fit(name, "document_id") == SURE:
        return 4
    return 3 if words(name)[-1:] in (["id"], ["uuid"], ["guid"]) else 1.5 * fit(name, "document_id")


def find_document_columns(roles: Roles) -> None:
    """The model, the flags and the time. `date_labels` looks at the ground truth's again."""
    if roles.side == "ground_truth":
        for role in ("sample_weight", "labeled_fields"):
            roles.by_name(role, lambda column: True)
        roles.by_name("labeled_at", _is_time)
        return
    for role in ("shadow", "auto_processed"):
        roles.by_name(role, lambda column: column.boolean)
    least = SURE if roles.flat else LIKELY  # a flat file's `model_number` is a field
    if not roles.by_name("model_version", _can_name_models, least):
        version = roles.columns.get("version")
        if version and _can_name_models(version) and not version.numeric:
            roles.guess("model_version", version.name, "it names versions")

    timed = roles.spare(lambda column: _is_processing_time(column, roles))
    if roles.by_name("processed_at", timed.__contains__):
        return
    if not timed:
        if name := best_named(
            "processed_at", [c.name for c in roles.spare() if not _is_time(c)], SURE
        ):
            roles.draft.doubts.append(
                f"To date the predictions by {quoted(name)}, write it as a timestamp or ISO text."
            )
    elif not any(column.in_path and fold(column.name) == "date" for column in timed):
        best = max(timed, key=lambda column: column.has_time_of_day)
        roles.guess("processed_at", best.name, "it holds times")


def date_labels(labels: Roles, predictions: Roles) -> None:
    """A label's time is `processed_at` only if it is that of the document's prediction."""
    theirs = predictions.column("processed_at") or predictions.columns.get("date")
    predicted = _days(theirs, predictions) if theirs else {}
    for column in labels.spare(lambda column: _is_processing_time(column, labels)):
        own = _days(column, labels)
        shared = own.keys() & predicted.keys()
        same = sum(bool(own[document] & predicted[document]) for document in shared)
        alike = same >= 0.9 * len(shared) if shared else fold(column.name) == "processed_at"
        revised = any(
            len(texts) > 1 for texts in column.by_document(labels.names["document_id"]).values()
        )
        is_own = fold(column.name) == "processed_at"
        if alike and (is_own or not revised) and "processed_at" not in labels.names:
            labels.give("processed_at", column.name, "its days are those of the predictions")
        elif "labeled_at" not in labels.names and (is_own or not column.in_path):
            labels.guess("labeled_at", column.name, "its times are not those of the predictions")


def _days(column: SampledColumn, roles: Roles) -> dict[str | None, set[int]]:
    if column.micros is None:
        return {}
    day_of = dict(zip(column.texts, (column.micros // times.DAY).tolist(), strict=True))
    texts = column.by_document(roles.names["document_id"])
    return {key: {day_of[text] for text in own if text} for key, own in texts.items() if any(own)}


def _is_time(column: SampledColumn) -> bool:
    return column.micros is not None


def _is_processing_time(column: SampledColumn, roles: Roles) -> bool:
    """In a flat file, a plain date is more likely one that stands on the document."""
    if not _is_time(column) or roles.has_confidence(column):
        return False
    named = fit(column.name, "processing_day")
    return bool(named or column.in_path or column.has_time_of_day or not roles.flat)


def _can_name_models(column: SampledColumn) -> bool:
    return not column.nested and len(column.distinct) <= _MOST_MODELS


def explain_copies(roles: Roles) -> None:
    """Find the spare column that tells apart rows which would otherwise clash or be pooled."""
    ids = roles.columns[fold(roles.names["document_id"])]

    def count(*columns: SampledColumn | None) -> int:
        own = [column.texts for column in columns if column and column.rows is ids.rows]
        return len({*zip(*own, strict=True)})

    key = [*map(roles.column, ("document_id", "model_version", "field", "line_item", "start"))]
    time = roles.column("processed_at" if roles.side == "predictions" else "labeled_at")
    distinct = count(*key)
    if len(ids.values) < _COPIES * distinct:
        return
    candidates = roles.spare(lambda c: _can_name_models(c) and not roles.has_confidence(c))
    for column in sorted(candidates, key=lambda column: len(column.distinct)):
        if count(*key, column) < _COPIES * distinct or fit(column.name, "confidence"):
            continue
        unordered = count(*key, time, column) >= _COPIES * count(*key, time)
        no_model = roles.side == "predictions" and "model_version" not in roles.names
        names = is_text(column.values.type) and not column.numeric
        explains_all = len(ids.values) < _COPIES * count(*key, column)
        if no_model and unordered and names and explains_all:
            roles.guess("model_version", column.name, "it tells a document's copies apart")
        elif unordered or not column.numeric:
            roles.draft.doubts.append(
                f"Documents recur in the {side_name(roles.side)} with another "
                f"{quoted(column.name)}. If it names models, map it to `model_version`; if it "
                "numbers revisions, export the last or a time; if it numbers line items, write "
                "value rows with a `line_item` column."
            )
        return
