"""Giving each prediction its label, and each unanswered label an empty prediction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, filled
from ..core.batch import Batch, Cells, slice_column
from ..core.days import Days
from ..core.fields import NONE, SECTIONS, Field
from ..schema.documents import NO_PREDICTION, SCORED, UNLABELED
from ..settings.models import Settings
from .match import EPOCH, Matching
from .records import Records, shared_fields
from .rejects import find_faults, reject_table
from .tally import Tally


@dataclass(frozen=True)
class Joined:
    """Units ready to score. The fields that `Scored` shares mean the same here."""

    keys: pa.RecordBatch
    status: Array
    sample_weight: Array
    auto_processed: Array
    fields: tuple[Field, ...]
    truth: Cells
    predicted: Cells
    covered: Array  # a unit's label has checked the fields where covered[coverage[unit]] is true
    coverage: Array
    rejects: pa.Table
    tally: Tally


def join(
    truth: Sequence[Batch],
    predicted: Sequence[Batch],
    settings: Settings,
    days: Days,
    files: Sequence[str],
) -> Joined:
    fields = shared_fields([*truth, *predicted], settings)
    sides = Matching(
        Records(truth, fields, settings), Records(predicted, fields, settings), settings
    )
    labels, predictions = sides.labels, sides.predictions
    label, prediction, day = sides.pair(days)

    faults = find_faults(labels, label, predictions, prediction, settings)
    rejects = reject_table(sides, faults, (label, prediction, day), days, files)
    if faults:
        label, prediction, day = (np.delete(a, list(faults)) for a in (label, prediction, day))

    own, answer = labels.rows(label), predictions.rows(prediction)
    keys = {
        "day": pa.array((day - EPOCH).astype(np.int32), pa.date32()),
        "document_id": pc.coalesce(answer["document_id"], own["document_id"]),
        "model_version": pc.coalesce(answer["model_version"], NONE),
        "shadow": pc.coalesce(answer["shadow"], False),
    }
    for name in map(slice_column, settings.slice_columns):
        keys[name] = pc.coalesce(answer[name], own[name], NONE)
    covered, coverage = _label_coverage(labels.columns, fields)
    return Joined(
        keys=pa.record_batch(keys),
        status=np.where(label < 0, UNLABELED, np.where(prediction < 0, NO_PREDICTION, SCORED)),
        sample_weight=sides.weights(own, prediction, settings.automation.audit_rate) * (label >= 0),
        auto_processed=filled(answer["auto_processed"].cast(pa.int8()), -1),
        fields=fields,
        truth=labels.cells(label),
        predicted=predictions.cells(prediction),
        covered=covered,
        coverage=coverage[label],
        rejects=rejects,
        tally=sides.tally(),
    )


def _label_coverage(labels: pa.RecordBatch, fields: tuple[Field, ...]) -> tuple[Array, Array]:
    """A matrix with a row per kind of label and a column per field, and each label's row.

    The last row checks nothing, and so does the last label: index -1 stands for no label.
    """
    lists = pc.dictionary_encode(labels["labeled_fields"], null_encoding="encode")
    kind = (lists.indices.to_numpy().astype(np.int64) << len(SECTIONS)) + labels[
        "sections"
    ].to_numpy()
    kinds, row = np.unique(kind, return_inverse=True)
    columns_named: dict[str, list[int]] = {}
    for column, (section, name) in enumerate(fields):
        for alias in (section, name, f"{section}.{name}"):
            columns_named.setdefault(alias.casefold(), []).append(column)
    section_bits = np.array([1 << SECTIONS.index(field.section) for field in fields], np.int64)

    covered = np.zeros((len(kinds) + 1, len(fields)), bool)
    texts = lists.dictionary.to_pylist()
    for position, number in enumerate(kinds.tolist()):
        text = texts[number >> len(SECTIONS)]
        names = SECTIONS if text is None else json.loads(text)
        covered[position, [c for name in names for c in columns_named.get(name.casefold(), ())]] = (
            True
        )
        covered[position] &= (number & section_bits) > 0
    return covered, np.append(row, len(kinds))
