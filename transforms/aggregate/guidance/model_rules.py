"""Findings about the model: each field's precision and recall, confusions and confidences."""

import math
from collections.abc import Iterator, Sequence

from ...core.batch import MICROS
from ...core.fields import Field, Row
from ...schema.metrics import predicted_values, true_values
from .findings import ENOUGH_VALUES, Finding, ModelSums, named, rounded_share

HIGH = 0.9
OFTEN, FEWEST_CONFUSED = 0.05, 3
LARGE_GAP, SMALL_GAP = 0.05, 0.01
CLEAR_Z = 3

# By whether precision and recall are high.
_ADVICE = {
    (True, True): ("handled_well", "the model handles it well. Nothing needs doing."),
    (True, False): (
        "low_recall",
        "what the model extracts is right, but it misses values. Add varied training examples.",
    ),
    (False, True): (
        "low_precision",
        "the model finds the values, but extracts others too. Add training documents in which "
        "look-alikes are left unlabelled or belong to another field.",
    ),
    (False, False): (
        "low_precision_and_recall",
        "the model handles it poorly. Look through its rows in `errors`, and check that it is "
        "labelled consistently before adding examples.",
    ),
}


def model_findings(model: ModelSums) -> Iterator[Finding]:
    yield from _precision_and_recall(model)
    yield from _confused(model)
    yield from _confidence(model, None, list(model.confidences.values()))
    for field, row in model.confidences.items():
        yield from _confidence(model, field, [row])


def _precision_and_recall(model: ModelSums) -> Iterator[Finding]:
    for field, row in model.fields.items():
        predicted = predicted_values(row)
        if predicted and row["labeled_values"] >= ENOUGH_VALUES:
            precision = rounded_share(row["correct"], predicted)
            recall = rounded_share(row["correct"], true_values(row))
            rule, advice = _ADVICE[precision >= HIGH, recall >= HIGH]
            figures = f"precision {precision:.1%} and recall {recall:.1%}"
            yield Finding(rule, f"{named(field)} has {figures}: {advice}", field)


def _confused(model: ModelSums) -> Iterator[Finding]:
    for first, second in {tuple(sorted(pair)) for pair in model.confusion}:
        pairs = (first, second), (second, first)
        cells = [model.confusion[pair] for pair in pairs if pair in model.confusion]
        seen, weighted = (sum(c[name] for c in cells) for name in ("unweighted_count", "count"))
        rarer = min(true_values(model.fields[field]) for field in (first, second))
        if seen >= FEWEST_CONFUSED and rounded_share(weighted, rarer) >= OFTEN:
            yield Finding(
                "confused_fields",
                f"{named(first)} and {named(second)} were taken for each other {seen:,} times. Add "
                "training documents that hold both, or merge them if they mean the same.",
                first,
                second,
            )


def _confidence(model: ModelSums, field: Field | None, rows: Sequence[Row]) -> Iterator[Finding]:
    checked, confidence, correct = (
        sum(row[name] for row in rows) for name in ("checked", "checked_confidence", "correct")
    )
    if not checked:
        return
    claimed, accuracy = rounded_share(confidence / MICROS, checked), rounded_share(correct, checked)
    gap = round(abs(claimed - accuracy), 9)
    # A small gap matters near 1, where it doubles or halves the share of errors.
    large = gap >= LARGE_GAP or gap >= max(SMALL_GAP, round(1 - max(claimed, accuracy), 9))

    # Values of one document are not independent, so each document counts as one trial at most.
    weight, squares = model.documents["weight"], model.documents["weight_squared"]
    trials = min(checked, weight) * weight / squares
    spread = max(claimed * (1 - claimed), accuracy * (1 - accuracy))
    if large and round(trials, 6) >= ENOUGH_VALUES and gap > CLEAR_Z * math.sqrt(spread / trials):
        rule, effect = (
            ("overconfident", "lets more errors through than it suggests")
            if claimed > accuracy
            else ("underconfident", "sends correct documents to review")
        )
        subject = "The model's values have" if field is None else f"{named(field)} has"
        yield Finding(
            rule,
            f"{subject} a mean confidence of {claimed:.1%} and an accuracy of {accuracy:.1%}, so a "
            f"threshold {effect}. Recalibrate, or pick a threshold from the `automation` table.",
            field,
        )
