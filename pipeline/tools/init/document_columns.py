"""Finding the columns that describe a whole document: its id, model, flags and times."""

import itertools
from collections.abc import Mapping

import pyarrow as pa

from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.core.text import listed
from docscore.transforms.read import times
from docscore.transforms.read.arrow_types import is_text
from docscore.transforms.read.names import fold
from docscore.transforms.read.vendors.ids import without_ending

from .columns import Roles, SampledColumn
from .draft import quoted
from .words import LIKELY, SURE, best_named, fit, words

_NEVER_THE_ID = ("model_version", "field", "value", "line_item", "confidence", "start", "end")


_MOST_MODELS = 100
_COPIES = 1.2  # with this many rows for each distinct key, the key lacks a column


def find_ids(roles: Mapping[Side, Roles]) -> None:
    """Take for `document_id` the pair of columns that is best named and shares most values."""
    candidates = [_id_candidates(side) for side in roles.values()]

    bare = {
        column: {without_ending(text) for text in column.distinct}
        for of_side in candidates
        for column, _ in of_side
    }

    def merit(pair: tuple[tuple[SampledColumn, float], ...]) -> float:
        (one, first), (other, second) = pair
        shared = len(bare[one] & bare[other]) / min(len(one.distinct), len(other.distinct))
        return first + second + 3 * shared + (words(one.name) == words(other.name)) / 2

    best = max(itertools.product(*candidates), key=merit)
    for side, (column, _) in zip(roles.values(), best, strict=True):
        if fit(column.name, "document_id") == SURE:
            side.give("document_id", column.name)
        else:
            side.guess(
                "document_id", column.name, "it is the most like an id that both sides share"
            )
    endings = [{text[len(without_ending(text)) :].lower() for text in c.distinct} for c, _ in best]
    for side, mine, theirs in zip(roles.values(), endings, endings[::-1], strict=True):
        if theirs == {""} and len(suffixes := mine - theirs) == 1:
            side.draft.set(
                (side.side,), "id_suffix", suffixes.pop(), "the other side's ids lack it"
            )


def _id_candidates(roles: Roles) -> list[tuple[SampledColumn, float]]:
    if exact := roles.columns.get("document_id"):
        if exact.nested or not exact.distinct:
            raise UsageError(f"`document_id` in the {roles.side} must hold a text or an integer.")
        return [(exact, 0)]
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
    value_rows = best_named("field", roles.columns, SURE) is not None
    merits = [
        _name_merit(column.name)
        - 3 * (len(column.distinct) < min(most / 200, 50) or len(column.distinct) < min(most, 3))
        - 3 * (value_rows and len(column.distinct) == len(column.values) > 1)
        + len(column.distinct) / most
        for column in columns
    ]
    return sorted(zip(columns, merits, strict=True), key=lambda pair: -pair[1])[:8]


def _name_merit(name: str) -> float:
    """Score a name as an id: `invoice_id` beats `invoice_no`, which may be an extracted field."""
    if fit(name, "document_id") == SURE:
        return 4
    return 3 if words(name)[-1:] in (["id"], ["uuid"], ["guid"]) else 1.5 * fit(name, "document_id")


def find_document_columns(roles: Roles) -> None:
    """Give roles to the model, flag and time columns. `date_labels` revisits the labels' time."""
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
        untimed = [column.name for column in roles.spare() if not _is_time(column)]
        if name := best_named("processed_at", untimed, SURE):
            roles.draft.doubts.append(
                f"To date the predictions by {quoted(name)}, write it as a timestamp or ISO text."
            )
    elif not any(column.in_path and fold(column.name) == "date" for column in timed):
        best = max(timed, key=lambda column: column.has_time_of_day)
        roles.guess("processed_at", best.name, "it holds times")


def date_labels(labels: Roles, predictions: Roles) -> None:
    """Take a label's time for `processed_at` if it is the prediction's, else for `labeled_at`."""
    theirs = predictions.column("processed_at") or predictions.columns.get("date")
    predicted = _days(theirs, predictions) if theirs else {}
    for column in labels.spare(lambda column: _is_processing_time(column, labels)):
        labeled = _days(column, labels)
        shared = labeled.keys() & predicted.keys()
        same = sum(bool(labeled[document] & predicted[document]) for document in shared)
        is_named = fold(column.name) == "processed_at"
        alike = same >= 0.9 * len(shared) if shared else is_named
        revised = any(len(texts) > 1 for texts in labels.by_document(column).values())
        if alike and (is_named or not revised) and "processed_at" not in labels.names:
            labels.give("processed_at", column.name, "its days are those of the predictions")
        elif "labeled_at" not in labels.names and (is_named or not column.in_path):
            labels.guess("labeled_at", column.name, "its times are not those of the predictions")


def _days(column: SampledColumn, roles: Roles) -> dict[str | None, set[int]]:
    if column.micros is None:
        return {}
    day_of = dict(zip(column.texts, (column.micros // times.DAY).tolist(), strict=True))
    found = roles.by_document(column).items()
    return {key: {day_of[text] for text in texts if text} for key, texts in found if any(texts)}


def _is_time(column: SampledColumn) -> bool:
    return column.micros is not None


def _is_processing_time(column: SampledColumn, roles: Roles) -> bool:
    """Tell whether this may be the time of processing. A flat file's date is often a field."""
    if not _is_time(column) or roles.has_confidence(column):
        return False
    named = fit(column.name, "processing_day")
    return bool(named or column.in_path or column.has_time_of_day or not roles.flat)


def _can_name_models(column: SampledColumn) -> bool:
    return not column.nested and len(column.distinct) <= _MOST_MODELS


def explain_copies(roles: Roles) -> None:
    """Find the spare column that tells apart rows which would otherwise clash or be pooled."""
    ids = roles["document_id"]

    def count(*columns: SampledColumn | None) -> int:
        texts = [column.texts for column in columns if column and column.rows is ids.rows]
        return len({*zip(*texts, strict=True)})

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
