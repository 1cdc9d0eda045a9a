"""Which label belongs to which prediction."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.batch import Array
from ..core.days import Days
from ..settings.models import Settings
from .columns import NO_DAY, ordinal_days, ranks, to_numbers
from .records import Records
from .tally import Tally
from .versions import choose_versions

_TORN = "some of its value rows have no readable `processed_at`"


class Sides:
    """The labels by id, and the predictions by day, id, model version and shadow."""

    def __init__(self, truth: Records, predicted: Records, settings: Settings) -> None:
        both = pa.concat_arrays([truth.columns["document_id"], predicted.columns["document_id"]])
        numbers, self.id_count = ranks(both)
        label_id, prediction_id = numbers[: len(truth)], numbers[len(truth) :]
        model, models = ranks(predicted.columns["model_version"])
        variant = (model + 1) * 2 + to_numbers(predicted.columns["shadow"], pa.int8(), 0)
        variants = (models + 1) * 2
        key = self._visit(ordinal_days(predicted.columns), prediction_id) * variants + variant
        key[prediction_id < 0] = -1

        self.labels = choose_versions(truth, label_id, "ground_truth", settings)
        self.predictions = choose_versions(predicted, key, "predictions", settings)
        self.label_day = ordinal_days(self.labels.columns)
        self.visit = self.predictions.keys // variants
        self.live = self.predictions.keys % 2 == 0
        self.day, self.id = np.divmod(self.visit, max(self.id_count, 1))
        self._reject_torn(self.id * variants + self.predictions.keys % variants)
        self.without_id = [
            row | {"side": side}
            for side, records, ids in (
                ("ground_truth", truth, label_id),
                ("predictions", predicted, prediction_id),
            )
            if (ids < 0).any()
            for row in records.columns.filter(ids < 0).to_pylist()
        ]

    def _reject_torn(self, answer: Array) -> None:
        """Value rows without a day must not leave the rest of their answer to be scored."""
        columns = self.predictions.columns
        self.told_elsewhere = np.zeros(len(answer), bool)
        if not columns["day"].null_count:
            return
        parts, undated = ~columns["whole"].to_numpy(zero_copy_only=False), self.day == NO_DAY
        torn = parts & ~undated & np.isin(answer, answer[parts & undated])
        self.told_elsewhere = parts & undated & np.isin(answer, answer[torn])
        reasons = pc.if_else(torn, _TORN, columns["reason"])
        columns = columns.set_column(columns.schema.get_field_index("reason"), "reason", reasons)
        self.predictions = replace(self.predictions, columns=columns)

    def _visit(self, day: Array, document: Array) -> Array:
        """One number for a document on a day."""
        visit: Array = day * self.id_count + document
        return visit

    def pair(self, days: Days) -> tuple[Array, Array, Array]:
        """Each unit's label, prediction and day, in order of day and id. -1 stands for none."""
        label_of_id = np.full(self.id_count, -1)
        label_of_id[self.labels.keys] = np.arange(len(self.labels.keys))

        def in_run(day: Array) -> Array:
            inside: Array = (day >= days.first.toordinal()) & (day <= days.last.toordinal())
            return inside

        answered = (in_run(self.day) | (self.day == NO_DAY) & ~self.told_elsewhere).nonzero()[0]
        # A shadow's answer reached no user, so it does not hide that the live model gave none.
        served = self.visit[self.live]
        due = in_run(self.label_day).nonzero()[0]
        expected = self._visit(self.label_day[due], self.labels.keys[due])
        rejected_undated = _contains(served, self._visit(np.array(NO_DAY), self.labels.keys[due]))
        unanswered = ~_contains(served, expected) & ~rejected_undated
        order = np.concatenate([self.visit[answered], expected[unanswered]]).argsort(kind="stable")
        due = due[unanswered]
        return (
            np.concatenate([label_of_id[self.id[answered]], due])[order],
            np.concatenate([answered, np.full(len(due), -1)])[order],
            np.concatenate([self.day[answered], self.label_day[due]])[order],
        )

    def weights(self, labels: pa.RecordBatch, prediction: Array, audit_rate: float | None) -> Array:
        given = to_numbers(labels["sample_weight"], pa.float64(), 0)
        derived = np.ones(len(given))
        if audit_rate is not None and len(self.visit):
            # The live model's routing decided which documents got a label, for a shadow too.
            automatic = to_numbers(self.predictions.columns["auto_processed"], pa.int8(), 0) == 1
            routed = _contains(self.visit[self.live], self.visit)
            audited = _contains(self.visit[automatic & (self.live | ~routed)], self.visit)
            derived[audited[prediction] & (prediction >= 0)] = 1 / audit_rate
        return np.where(given > 0, given, derived)

    def tally(self) -> Tally:
        predicted = np.zeros(self.id_count, bool)
        predicted[self.id] = True
        matched = predicted[self.labels.keys]
        served = np.zeros(self.id_count, bool)  # a shadow may replay old documents
        served[self.id[self.live]] = True
        dated = served[self.labels.keys] & (self.label_day != NO_DAY)
        agreeing = _contains(
            self.visit, self._visit(self.label_day[dated], self.labels.keys[dated])
        )
        label_ids, prediction_ids = (
            s.columns["document_id"] for s in (self.labels, self.predictions)
        )
        return Tally(
            labels=len(matched),
            predictions=int(predicted.sum()),
            matched_labels=int(matched.sum()),
            dated_matches=len(agreeing),
            misdated_matches=int((~agreeing).sum()),
            sample_label_id=label_ids[-1].as_py() if len(label_ids) else "",
            sample_prediction_id=prediction_ids[self.id.argmax()].as_py() if len(self.id) else "",
        )


def _contains(ordered: Array, wanted: Array) -> Array:
    found: Array = np.append(ordered, -1)[ordered.searchsorted(wanted)] == wanted
    return found
