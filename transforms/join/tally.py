"""Counts from the join, for the guards and the summary. Those of several buckets add up."""

import dataclasses
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Tally:
    labels: int = 0  # distinct ids, matched or not
    predictions: int = 0  # distinct ids on the run's days
    matched_labels: int = 0  # labels whose id has a prediction
    dated_matches: int = 0  # matched labels that have a `processed_at` and a live prediction
    misdated_matches: int = 0  # dated matches with no prediction on the label's day
    unchecked_values: int = 0  # predicted values of labelled documents that no label covers
    sample_label_id: str = ""
    sample_prediction_id: str = ""

    def __add__(self, other: "Tally") -> "Tally":
        pairs = zip(dataclasses.astuple(self), dataclasses.astuple(other), strict=True)
        merged: list[Any] = [max(a, b) if isinstance(a, str) else a + b for a, b in pairs]
        return Tally(*merged)
