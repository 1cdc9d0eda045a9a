"""Findings about the labels themselves: too few, out of balance, or unlike the training set."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from ...core.fields import HEADER, Field
from ...core.text import closest, counted
from ...settings.models import Settings
from .findings import ENOUGH_VALUES, Finding, named

UNBALANCED = 10  # times as many values
MIX_FACTOR = 1.5
CLEAR_Z = 3.5

Counts = Mapping[Field, int]

COPIED = Finding(
    "labels_copied",
    "The labels of unreviewed documents seem to copy the predictions, as an export of final values "
    "does: they show far fewer errors than the confidences and the reviewed documents predict. "
    "Such labels cannot show errors, so there is no silent error rate or threshold, and the other "
    "figures are too good. Keep only the labels that a person checked, have a random sample of the "
    "unreviewed documents checked, and set `audit_rate`. If a person did check every label, set "
    "`independent_labels = true` under [automation].",
    casts_doubt=True,
)


def label_findings(test: Counts, training: Counts, settings: Settings) -> Iterator[Finding]:
    """Yield the findings, given the counts of the fields that have values in each set of labels."""
    if test:
        yield from _too_few(test)
        yield from _untested(test, training, settings)
        yield from _unbalanced(test, "unbalanced", "labels")
    if training:
        yield from _too_few_in_training(test, training)
        yield from _unbalanced(training, "unbalanced_training", "training labels")
        yield from _mixes_differ(test, training)


def unscored_findings(unscored: Counts) -> Iterator[Finding]:
    for field, count in unscored.items():
        score = (
            "To score them, put them in `header` or, in document rows without one, add "
            f"[{named(field)}] to the settings. "
        )
        yield Finding(
            "not_scored",
            f"The labels' files hold {counted(count, 'value')} of `{field.name}` that the run did "
            f"not compare. {score if field.kind == HEADER else ''}"
            f"To leave them out, set `ignore = true` under [{named(field)}].",
            field,
            casts_doubt=True,
        )


def _too_few(test: Counts) -> Iterator[Finding]:
    for field, count in test.items():
        if count < ENOUGH_VALUES:
            yield Finding(
                "few_labels",
                f"{named(field)} has only {counted(count, 'labelled value')}, so its figures are "
                f"rough. Label documents that hold it until it has {ENOUGH_VALUES} or more.",
                field,
            )


def _untested(test: Counts, training: Counts, settings: Settings) -> Iterator[Finding]:
    """Report named fields without labels, since a misspelt name makes its settings do nothing."""
    in_settings = settings.named_among([*test, *training])
    unset = {field.name: field for field in sorted(test.keys() - in_settings.keys())}
    nothing_critical = not any(settings.rule(field).critical for field in test)
    for field in {*training, *in_settings} - set(test):
        rule = settings.rule(field)
        if rule.ignore:
            continue
        meant = None if field in training else closest(field.name, unset, cutoff=0.85)
        source = "training labels" if field in training else "settings"
        looks_perfect = rule.critical and nothing_critical
        message = (
            f"{named(field)} is in the {source} but has no labelled value here, so it is untested. "
        )
        if looks_perfect:
            message += "No critical field has one, so nearly every document counts as perfect. "
        if meant:
            message += f"Did you mean {named(unset[meant])}?"
        else:
            message += "Check its name, or label documents that hold it."
        doubt = bool(meant) or rule.required or looks_perfect
        yield Finding("not_in_test_set", message, field, casts_doubt=doubt)


def _too_few_in_training(test: Counts, training: Counts) -> Iterator[Finding]:
    for field in {*test, *training}:
        if (count := training.get(field, 0)) < ENOUGH_VALUES:
            yield Finding(
                "few_training_labels",
                f"{named(field)} has {counted(count, 'value')} in the training labels, too few to "
                f"learn from. Add examples until it has {ENOUGH_VALUES} or more.",
                field,
            )


def _unbalanced(counts: Counts, rule: str, source: str) -> Iterator[Finding]:
    for section in {field.section for field in counts}:
        ranked = sorted((n, field) for field, n in counts.items() if field.section == section)
        if ranked and ranked[-1][0] >= max(UNBALANCED * ranked[0][0], 2 * ENOUGH_VALUES):
            (fewest, rare), (most, common) = ranked[0], ranked[-1]
            yield Finding(
                rule,
                f"The {source} hold {most:,} values of {named(common)} and {fewest:,} of "
                f"{named(rare)}, so common fields dominate. Read macro F1 beside F1, and add "
                "documents that hold the rare fields.",
                rare,
                common,
            )


def _mixes_differ(test: Counts, training: Counts) -> Iterator[Finding]:
    test_sizes, training_sizes = _by_section(test), _by_section(training)
    for field in test.keys() & training.keys():
        in_test, in_training = test_sizes[field.section], training_sizes[field.section]
        here, there = test[field] / in_test, training[field] / in_training
        pooled = (test[field] + training[field]) / (in_test + in_training)
        noise = math.sqrt(pooled * (1 - pooled) * (1 / in_test + 1 / in_training))
        if max(here / there, there / here) >= MIX_FACTOR and abs(here - there) > CLEAR_Z * noise:
            yield Finding(
                "training_mix",
                f"{named(field)} is {there:.1%} of its section's values in the training labels "
                f"and {here:.1%} here. Draw training and test documents from the same mix.",
                field,
            )


def _by_section(counts: Counts) -> dict[str, int]:
    sizes: Counter[str] = Counter()
    for field, count in counts.items():
        sizes[field.section] += count
    return sizes
