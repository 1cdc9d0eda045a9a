"""Matching each prediction with its label, by integer keys."""

import dataclasses
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, contains, filled, flags
from ..core.days import Days
from ..settings.models import Settings
from .answers import answer_days
from .records import Records
from .versions import choose_versions

EPOCH = date(1970, 1, 1).toordinal()
NO_DAY = 0  # days are ordinals, which start at 1

_ADDING: dict[type, Callable[..., Any]] = {int: operator.add, str: max, frozenset: operator.or_}
_PARTLY_DATED = "some of its value rows have no readable `processed_at`"


@dataclass(frozen=True)
class Tally:
    labels: int = 0  # distinct ids, matched or not
    predictions: int = 0  # distinct ids on the run's days
    matched_labels: int = 0  # labels whose id has a prediction
    dated_matches: int = 0  # matched labels that have a `processed_at` and a live prediction
    misdated_matches: int = 0  # dated matches with no prediction on the label's day
    unchecked_values: int = 0  # predicted values of labelled documents that no label covers
    superseded_labels: int = 0  # copies that a later or an identical one replaced
    superseded_predictions: int = 0
    unlisted_values: int = 0  # true values that `labeled_fields` leaves out
    clustered: int = 0  # units that have a value of `cluster_by`
    unclustered: int = 0
    some_clusters: frozenset[int] = frozenset()  # enough of their numbers to tell if there are few
    notes: frozenset[str] = frozenset()  # of the reader
    never_labeled: frozenset[str] = frozenset()  # the paths of a vendor's fields that no label has
    overrides: frozenset[str] = frozenset()  # the titles of those that apply to some document
    sample_label_id: str = ""
    sample_prediction_id: str = ""

    def __add__(self, other: "Tally") -> "Tally":
        pairs = zip(dataclasses.astuple(self), dataclasses.astuple(other), strict=True)
        return Tally(*(_ADDING[type(a)](a, b) for a, b in pairs))


class PredictionKey(NamedTuple):
    """The identity of a prediction. Documents and models are numbered within a bucket."""

    day: Array
    document: Array
    model: Array
    shadow: Array

    def pack(self, documents: int, models: int) -> Array:
        """Return one number for each key, which sorts by day first and by `shadow` last."""
        return np.asarray(np.ravel_multi_index(self, _shape(documents, models)))

    @classmethod
    def unpack(cls, packed: Array, documents: int, models: int) -> "PredictionKey":
        day, document, model, shadow = np.unravel_index(packed, _shape(documents, models))
        return cls(day, document, model, shadow == 1)


def _shape(documents: int, models: int) -> tuple[int, ...]:
    return date.max.toordinal(), max(documents, 1), max(models, 1), 2


def _ordinal_days(columns: pa.RecordBatch) -> Array:
    """Return the `day` column as ordinals, with NO_DAY for null."""
    return filled(columns["day"].cast(pa.int32()), NO_DAY - EPOCH).astype(np.int64) + EPOCH


def _ranks(texts: pa.Array) -> tuple[Array, int]:
    """Number the distinct texts in alphabetical order, with -1 for null, and count them."""
    encoded = pc.dictionary_encode(texts)
    count = len(encoded.dictionary)
    rank = np.full(count + 1, -1)
    rank[pc.array_sort_indices(encoded.dictionary).to_numpy()] = np.arange(count)
    return rank[filled(encoded.indices, count)], count


class Matching:
    """Holds one label for each id, and one prediction for each `PredictionKey`."""

    def __init__(self, truth: Records, predicted: Records, settings: Settings, days: Days) -> None:
        both = pa.concat_arrays([truth.columns["document_id"], predicted.columns["document_id"]])
        numbers, self.id_count = _ranks(both)
        label_id, prediction_id = numbers[: len(truth)], numbers[len(truth) :]
        model, models = _ranks(predicted.columns["model_version"])
        given, shadow = _ordinal_days(predicted.columns), flags(predicted.columns["shadow"])
        key = PredictionKey(0 * given, prediction_id.clip(0), model, shadow)
        answer = np.where(
            (prediction_id < 0) | (given == NO_DAY), -1, key.pack(self.id_count, models)
        )
        day = answer_days(predicted, answer, given, settings.predictions.revisions == "value")
        packed = key._replace(day=day).pack(self.id_count, models)
        # Records of other days were read only for what they say about the run's.
        self.days = days
        packed[(prediction_id < 0) | ~(self._in_run(day) | (day == NO_DAY))] = -1

        # A shadow's answer reached no user, so it does not hide that the live model gave none.
        live, adjoins = ~shadow & (prediction_id >= 0), predicted.columns["adjoins"].to_numpy()
        near = live & (adjoins != 0)
        on_days = np.concatenate([given[live], given[near] + adjoins[near]])
        self._served = np.sort(
            self._document_day(on_days, np.r_[prediction_id[live], prediction_id[near]])
        )

        self.labels = choose_versions(truth, label_id, "ground_truth", settings)
        self.predictions = choose_versions(predicted, packed, "predictions", settings)
        self.label_day = _ordinal_days(self.labels.columns)
        chosen = PredictionKey.unpack(self.predictions.keys, self.id_count, models)
        self.day, self.id, self.live = chosen.day, chosen.document, ~chosen.shadow
        self.document_day = self._document_day(self.day, self.id)
        self.label_document_day = self._document_day(self.label_day, self.labels.keys)
        on_any_day = chosen._replace(day=np.zeros_like(self.day))
        self._reject_partly_dated(on_any_day.pack(self.id_count, models))

    def _in_run(self, day: Array) -> Array:
        return np.asarray(
            (day >= self.days.first.toordinal()) & (day <= self.days.last.toordinal())
        )

    def _reject_partly_dated(self, answer: Array) -> None:
        """Reject a prediction if only some of its value rows have a day."""
        columns = self.predictions.columns
        self.rejected_on_its_day = np.zeros(len(answer), bool)
        if not columns["day"].null_count:
            return
        parts, undated = ~flags(columns["whole"]), self.day == NO_DAY
        partly_dated = parts & ~undated & np.isin(answer, answer[parts & undated])
        self.rejected_on_its_day = parts & undated & np.isin(answer, answer[partly_dated])
        reasons = pc.if_else(partly_dated, _PARTLY_DATED, columns["reason"])
        columns = columns.set_column(columns.schema.get_field_index("reason"), "reason", reasons)
        self.predictions = replace(self.predictions, columns=columns)

    def _document_day(self, day: Array | int, document: Array) -> Array:
        """Pack a day and a document into one number, which sorts by day first."""
        return np.asarray(day * self.id_count + document)

    def pair(self) -> tuple[Array, Array, Array]:
        """Return each unit's label, prediction and day, by day and id. -1 stands for none."""
        label_of_id = np.full(self.id_count, -1)
        label_of_id[self.labels.keys] = np.arange(len(self.labels.keys))

        answered = np.flatnonzero(~self.rejected_on_its_day)
        served, due = self._served, np.flatnonzero(self._in_run(self.label_day))
        expected = self.label_document_day[due]
        rejected_undated = contains(served, self._document_day(NO_DAY, self.labels.keys[due]))
        unanswered = ~contains(served, expected) & ~rejected_undated
        document_day = np.concatenate([self.document_day[answered], expected[unanswered]])
        order, due = document_day.argsort(kind="stable"), due[unanswered]
        return (
            np.concatenate([label_of_id[self.id[answered]], due])[order],
            np.concatenate([answered, np.full(len(due), -1)])[order],
            np.concatenate([self.day[answered], self.label_day[due]])[order],
        )

    def weights(self, labels: pa.RecordBatch, prediction: Array, audit_rate: float | None) -> Array:
        """Return each unit's `sample_weight`: its label's, or else the one from `audit_rate`."""
        given = filled(labels["sample_weight"], 0)
        derived = np.ones(len(given))
        if audit_rate is not None and len(self.document_day):
            # The live model's routing decided which documents got a label, for a shadow too.
            automatic = flags(self.predictions.columns["auto_processed"])
            routed = contains(self.document_day[self.live], self.document_day)
            unreviewed = self.document_day[automatic & (self.live | ~routed)]
            audited = contains(unreviewed, self.document_day)
            derived[audited[prediction] & (prediction >= 0)] = 1 / audit_rate
        return np.where(given > 0, given, derived)

    def tally(self) -> Tally:
        predicted = np.zeros(self.id_count, bool)
        predicted[self.id] = True
        matched = predicted[self.labels.keys]
        served = np.zeros(self.id_count, bool)  # a shadow may replay old documents
        served[self.id[self.live]] = True
        dated = served[self.labels.keys] & (self.label_day != NO_DAY)
        expected = self.label_document_day[dated]
        agreeing = contains(self.document_day, expected) | contains(self._served, expected)
        label_ids = self.labels.columns["document_id"]
        prediction_ids = self.predictions.columns["document_id"]
        return Tally(
            labels=len(matched),
            predictions=int(predicted.sum()),
            matched_labels=int(matched.sum()),
            dated_matches=len(agreeing),
            misdated_matches=int((~agreeing).sum()),
            notes=self.labels.records.notes | self.predictions.records.notes,
            superseded_labels=self.labels.superseded,
            superseded_predictions=self.predictions.superseded,
            sample_label_id=label_ids[-1].as_py() if len(label_ids) else "",
            sample_prediction_id=prediction_ids[self.id.argmax()].as_py() if len(self.id) else "",
        )
