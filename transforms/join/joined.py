"""Giving each prediction its label, and each unanswered label an empty prediction."""

import functools
import itertools
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, filled, flags
from ..core.batch import COUNTS_AS_EMPTY, REPEATS_HEADER, Batch, Cells, is_covered, slice_column
from ..core.days import Days
from ..core.fields import ENTITIES, NO_NAME, NONE, Field
from ..schema.tables import NO_PREDICTION, SCORED, UNLABELED
from ..settings.models import Settings
from .clusters import cluster_numbers, with_clusters_counted
from .match import EPOCH, Matching, Tally
from .overrides import choose_variants, under_settings
from .records import Records, shared_fields
from .rejects import find_faults, reject_table
from .repeats import without_doubling


@dataclass(frozen=True)
class Joined:
    """The units to score, in order of day. A unit is a (document, model version, shadow, day).

    `keys` has a row per unit: `day`, `document_id`, `model_version`, `shadow`, and a
    `slice_column` per slice column, none of them null. Record i of `truth` and of `predicted`
    belongs to unit i. `rejects` has `day` (null if undatable) and the columns of that table.
    """

    keys: pa.RecordBatch
    status: Array
    sample_weight: Array
    auto_processed: Array
    variants: tuple[Settings, ...]  # unit i has the settings variants[variant[i]]
    variant: Array
    fields: tuple[Field, ...]
    truth: Cells  # includes values that `labeled_fields` leaves out; they are never errors
    predicted: Cells
    cluster: Array  # as `cluster_numbers` gives it
    covered: Array  # a unit's label has checked the fields where covered[coverage[unit]] is true
    coverage: Array
    other_slice: dict[str, Array]  # by slice column: the label and the prediction disagree
    rejects: pa.Table
    tally: Tally


def join(
    truth: Sequence[Batch],
    predicted: Sequence[Batch],
    settings: Settings,
    days: Days,
    files: Sequence[str],
    labeled_paths: Collection[str] | None = None,
) -> Joined:
    """Join a bucket. With `labeled_paths`, the fields that have another path are unchecked."""
    fields = shared_fields([*truth, *predicted], settings)
    true_records, records = Records(truth, fields, settings), Records(predicted, fields, settings)
    matching = Matching(true_records, records, settings, days)
    label, prediction, day = matching.pair()
    labels, predictions = matching.labels.take(label), matching.predictions.take(prediction)

    faults = find_faults(labels, predictions, settings)
    rejects = reject_table(faults, labels, predictions, day, days, files)
    if refused := [unit for unit, (_, why) in faults.items() if not why.endswith(COUNTS_AS_EMPTY)]:
        label, prediction, day = (np.delete(a, refused) for a in (label, prediction, day))
        labels, predictions = matching.labels.take(label), matching.predictions.take(prediction)

    labeled, answered = labels.columns, predictions.columns
    keys = {
        "day": pa.array((day - EPOCH).astype(np.int32), pa.date32()),
        "document_id": pc.coalesce(answered["document_id"], labeled["document_id"]),
        "model_version": pc.coalesce(answered["model_version"], NONE),
        "shadow": pc.coalesce(answered["shadow"], False),
    }
    other_slice = {}
    for name in settings.slice_columns:
        both = answered[slice_column(name)], labeled[slice_column(name)]
        keys[slice_column(name)] = pc.coalesce(*both, NONE)
        other_slice[name] = flags(pc.not_equal(*both))
    covered, coverage = _label_coverage(matching.labels.columns, fields)
    true_cells, predicted_cells = without_doubling(labels, predictions)
    if len(faults) > len(refused):
        sound = flags(answered["reason"].is_null())
        predicted_cells = predicted_cells.keep(sound.repeat(np.diff(predicted_cells.first)))
    variants, variant, overrides = choose_variants(labeled, answered, settings)
    others = _never_labeled(fields, labeled_paths, settings)
    if others:
        covered[:, [*map(fields.index, others)]] = False
        variants = tuple(one.with_uncritical(others) for one in variants)
    true_cells = under_settings(true_cells, labeled, "ground_truth", fields, variants, variant)
    predicted_cells = under_settings(
        predicted_cells, answered, "predictions", fields, variants, variant
    )
    sides = (labeled, true_cells), (answered, predicted_cells)
    cluster, has_value = cluster_numbers(keys["document_id"], *sides, fields, settings)
    weights = matching.weights(labeled, prediction, settings.automation.audit_rate)
    return Joined(
        keys=pa.record_batch(keys),
        status=np.where(label < 0, UNLABELED, np.where(prediction < 0, NO_PREDICTION, SCORED)),
        sample_weight=np.where(label >= 0, weights, 0.0),
        auto_processed=filled(answered["auto_processed"].cast(pa.int8()), -1),
        variants=variants,
        variant=variant,
        fields=fields,
        truth=true_cells,
        predicted=predicted_cells,
        cluster=cluster,
        covered=covered,
        coverage=coverage[label],
        other_slice=other_slice,
        rejects=rejects,
        tally=replace(
            with_clusters_counted(matching.tally(), cluster, has_value),
            never_labeled=frozenset(field.path for field in others if field.name != NO_NAME),
            overrides=overrides,
        ),
    )


def _never_labeled(
    fields: Sequence[Field], labeled_paths: Collection[str] | None, settings: Settings
) -> list[Field]:
    """Return a vendor's fields that no label has. An entity of such a type is still a mistake."""
    if labeled_paths is None:
        return []
    has_entities = any(path.startswith("entities.") for path in labeled_paths)
    others = (f for f in fields if f.path not in labeled_paths and not settings.names(f))
    return [field for field in others if not (has_entities and field.kind == ENTITIES)]


def _label_coverage(labels: pa.RecordBatch, fields: tuple[Field, ...]) -> tuple[Array, Array]:
    """Return which fields each kind of label has checked, as a matrix, and each label's row.

    An extra last label has an extra last row that checks nothing, so index -1 stands for no label.
    """
    lists, tables = (
        pc.dictionary_encode(labels[name], null_encoding="encode")
        for name in ("labeled_fields", "tables")
    )
    shape = (len(lists.dictionary) or 1, len(tables.dictionary) or 1, 2 * REPEATS_HEADER)
    parts = [column.to_numpy() for column in (lists.indices, tables.indices, labels["sections"])]
    kinds, row = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
    columns_named: dict[str, list[int]] = {}
    for column, field in enumerate(
        fields if lists.dictionary.null_count < len(lists.dictionary) else ()
    ):
        # A name stands for all that is within it, as `supplier` does for `supplier.city`.
        for steps in (field.name.casefold().split("."), field.path.casefold().split(".")):
            for alias in itertools.accumulate(steps, "{}.{}".format):
                columns_named.setdefault(alias, []).append(column)

    @functools.cache
    def in_file(held: int, sections: int) -> list[bool]:
        names = json.loads(tables.dictionary[held].as_py() or "[]")
        return [is_covered(field, sections, names) for field in fields]

    covered = np.zeros((len(kinds) + 1, len(fields)), bool)
    for position, (listed, held, sections) in enumerate(
        np.transpose(np.unravel_index(kinds, shape)).tolist()
    ):
        covered[position] = in_file(held, sections)
        if (text := lists.dictionary[listed].as_py()) is not None:
            named = np.zeros(len(fields), bool)
            named[
                [c for name in json.loads(text) for c in columns_named.get(name.casefold(), ())]
            ] = True
            covered[position] &= named
    return covered, np.append(row, len(kinds))
