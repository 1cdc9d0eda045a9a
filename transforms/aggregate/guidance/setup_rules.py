"""Findings that can be fixed by a setting, or by sampling the labels differently."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterator

from ...core.fields import Field
from ...core.text import counted
from ...normalize.suggested_settings import SUGGESTIONS, TRIAL_LOCALES, Suggestion
from ...schema.metrics import predicted_values, true_values
from ...settings.models import Settings
from ...settings.toml import toml_key, toml_value
from ..suggestion_sample import (
    ABSENT,
    INCLUSIVE_LABELS,
    INCLUSIVE_PREDICTIONS,
    MERGE_REPEATS,
    SHIFTED_SPANS,
    SURPLUS,
)
from .findings import ENOUGH_VALUES, Finding, ModelSums, named, rounded_share

NEARLY_ALWAYS = 0.98
MUCH_AUTOMATION = 0.1
FEWEST_BLOCKED = 5
MOST_NAMES_TO_COMPARE = 10_000  # pairs

NOTICEABLE = 0.01  # of a field's true values
FEWEST_FIXED = 5  # unless they are most of the field's values
CLEAR_MAJORITY = 0.9  # of the values that call for some locale

_INCLUSIVE = (
    'If the {0} give the last character as the end, set `span_end = "inclusive"` under [{1}].'
)
_SURPLUS_ADVICE = {  # {} stands for the field
    ABSENT: (
        "placeholders",
        "are a word for no value. If that is no error, list those words under [{}], as in "
        '`absent = ["N/A"]`.',
    ),
    MERGE_REPEATS: (
        "repeated_values",
        f"repeat an equal value. If that is no error, set `{MERGE_REPEATS}` under [{{}}].",
    ),
    INCLUSIVE_PREDICTIONS: (
        "inclusive_predictions",
        "are predicted to end one character early. "
        + _INCLUSIVE.format("predictions", "predictions"),
    ),
    INCLUSIVE_LABELS: (
        "inclusive_labels",
        "are predicted to end one character late. " + _INCLUSIVE.format("labels", "ground_truth"),
    ),
    SHIFTED_SPANS: (
        "shifted_spans",
        "are the true span, moved by a few characters. If one side counts from 1, set "
        "`span_offset = -1` under it. If one counts UTF-16 units or bytes, convert its offsets.",
    ),
}
_BY_TEXT = {str(suggestion): suggestion for suggestion in SUGGESTIONS}


def setup_findings(
    model: ModelSums, labeled: Collection[Field], settings: Settings
) -> Iterator[Finding]:
    yield from _label_bias(model)
    yield from _unchecked(model, settings)
    yield from _other_slices(model)
    yield from _other_notation(model)
    yield from _surplus(model)
    yield from _one_sided(model, labeled)
    yield from _not_required(model, settings)
    yield from _blocking(model, settings)


def _label_bias(model: ModelSums) -> Iterator[Finding]:
    if model.late_days:
        effect = (
            "Too few have arrived to allow for that, so the figures may be far off."
            if model.uncorrected_days
            else "The rates over documents allow for that; fields, calibration and curves do not."
        )
        yield Finding(
            "labels_arriving",
            "The weighted labels fall short of the documents, as when an audit is still arriving, "
            f"so the figures are provisional. {effect} Score the day again later, with a long "
            "enough `--lookback`. If no more labels are due, correct `sample_weight` or "
            "`audit_rate`.",
            casts_doubt=model.uncorrected_days > 0,
        )
    elif not model.representative:
        yield Finding(
            "labels_not_representative",
            "The labelled documents clearly differ from all documents in confidence or routing, "
            "so the figures hold for reviewed documents only. Also label a random sample of the "
            "others, and give `sample_weight` or set `audit_rate`. If that sample is still to "
            "arrive, score the day again then.",
            casts_doubt=True,
        )


def _unchecked(model: ModelSums, settings: Settings) -> Iterator[Finding]:
    checked = rounded_share(model.documents["perfect_rate_denominator"], model.documents["weight"])
    if model.documents["labeled"] and checked < 0.5:
        unchecked = [
            field
            for field, row in model.fields.items()
            if not predicted_values(row) and row["predicted"] and settings.rule(field).critical
        ]
        example = f", such as {named(min(unchecked))}" if unchecked else ""
        yield Finding(
            "critical_unchecked",
            f"{1 - checked:.0%} of the labels leave a critical field unchecked{example}, so they "
            "say nothing about silent errors. Label those fields, or set `critical = true` on the "
            "labelled fields that matter.",
            min(unchecked, default=None),
            casts_doubt=True,
        )


def _other_slices(model: ModelSums) -> Iterator[Finding]:
    for name, count in model.other_slices.items():
        field = Field("header", name)
        yield Finding(
            "slices_disagree",
            f"In {count:,} of {counted(model.documents['labeled'])}, the label has another "
            f"`{name}` than the prediction, whose value decides the slice. If the model extracts "
            f"it, add [{named(field)}] to the settings to score it too.",
            field,
            casts_doubt=True,
        )


def _one_sided(model: ModelSums, labeled: Collection[Field]) -> Iterator[Finding]:
    fields, half = model.fields, model.documents["labeled"] / 2
    unpredicted = [f for f, row in fields.items() if row["labeled_values"] and not row["predicted"]]
    unlabeled = [f for f, row in fields.items() if row["spurious"] and f not in labeled]
    twins = _likely_renamed(model, unpredicted, unlabeled)
    for field in unpredicted:
        twin = twins.get(field)
        advice = "Check that the model emits it" if twin is None else _renaming(field, twin)
        yield Finding(
            "never_predicted",
            f"{named(field)} is labelled but never predicted, so all its values count as missing. "
            f"{advice}, or set `ignore = true` under [{named(field)}].",
            field,
            twin,
            casts_doubt=twin is not None or fields[field]["labeled_documents"] > half,
        )
    for field in set(unlabeled) - set(twins.values()):
        yield Finding(
            "never_labeled",
            f"{named(field)} is predicted but never labelled, so all its values count as spurious. "
            f"Label it, or set `ignore = true` under [{named(field)}].",
            field,
            casts_doubt=rounded_share(fields[field]["spurious"], model.documents["weight"]) > 0.5,
        )


def _likely_renamed(
    model: ModelSums, unpredicted: list[Field], unlabeled: list[Field]
) -> dict[Field, Field]:
    """Pair labelled fields with predicted ones: by shared values, and failing that by name."""
    trues, predictions = set(unpredicted), set(unlabeled)
    candidates = [
        (1 + row["unweighted_count"], true, predicted)
        for (predicted, true), row in model.confusion.items()
        if true in trues and predicted in predictions
    ]
    if len(trues) * len(predictions) <= MOST_NAMES_TO_COMPARE:
        alike = ((_likeness(t.name, p.name), t, p) for t in trues for p in predictions)
        candidates += [candidate for candidate in alike if candidate[0] >= 0.6]
    twins = {}
    for _, true, predicted in sorted(candidates, reverse=True):
        if true not in twins and predicted in predictions:
            twins[true] = predicted
            predictions.remove(predicted)
    return twins


def _likeness(first: str, second: str) -> float:
    return difflib.SequenceMatcher(None, first.casefold()[:100], second.casefold()[:100]).ratio()


def _renaming(true: Field, predicted: Field) -> str:
    advice = f"Its likely twin is {named(predicted)}, which is predicted but never labelled. "
    if true.section != predicted.section:
        return advice + "Put it in the same section on both sides"
    mapping = f"{toml_key(true.name)} = {toml_value(predicted.name)}"
    return advice + f"Set `fields = {{ {mapping} }}` under [predictions]"


def _not_required(model: ModelSums, settings: Settings) -> Iterator[Finding]:
    labeled, automated = model.documents["labeled"], model.documents["automated"]
    if labeled < ENOUGH_VALUES:
        return
    for field, row in model.fields.items():
        usual, lacking = row["labeled_documents"] / labeled, automated - row["automated_documents"]
        too_often = lacking > automated * (1 - usual)
        if usual >= NEARLY_ALWAYS and too_often and not settings.rule(field).required:
            yield Finding(
                "not_required",
                f"{named(field)} is in {usual:.0%} of the labels but absent from "
                f"{counted(lacking, 'automated document')} of {automated:,}. To send those to "
                f"review, set `required = true` under [{named(field)}].",
                field,
            )


def _blocking(model: ModelSums, settings: Settings) -> Iterator[Finding]:
    if len(model.fields) < 2 or not model.confidences:  # then freeing one field gains nothing
        return
    for field, row in model.fields.items():
        blocked = row["blocked_documents"] / model.documents["documents"]
        if blocked >= MUCH_AUTOMATION and row["blocked_documents"] >= FEWEST_BLOCKED:
            drop = " and drop `required`" if settings.rule(field).required else ""
            yield Finding(
                "blocks_automation",
                f"{named(field)} alone keeps {blocked:.0%} of documents from automation. Improve "
                f"it first; or, if its errors do no harm, set `critical = false`{drop} under "
                f"[{named(field)}].",
                field,
            )


def _other_notation(model: ModelSums) -> Iterator[Finding]:
    examined = {
        field: Counter(
            {
                _BY_TEXT.get(text, Suggestion()): n
                for text, n in counts.items()
                if text not in SURPLUS
            }
        )
        for field, counts in model.suggestions.items()
    }
    locale = _agreed_locale(sum(examined.values(), Counter()))
    for field, suggestions in examined.items():
        working = [s for s in suggestions if (locale in s.locales if s.locales else s.setting)]
        tried, fixed = suggestions.total(), sum(suggestions[s] for s in working)
        row = model.fields[field]
        mixed = sum(n for s, n in suggestions.items() if {*s.locales} & {*TRIAL_LOCALES})
        if locale is None and 2 * mixed > tried and mixed >= FEWEST_FIXED:
            yield Finding(
                "mixed_locales",
                f"Where {named(field)} is wrong, it is mostly right under some locale ({mixed:,} "
                f"of {tried:,} examined), but the documents mix conventions. Give each kind of "
                "document its `locale` in an [[override]], which `docscore init` proposes.",
                field,
                casts_doubt=rounded_share(row["wrong"] * mixed / tried, true_values(row))
                >= NOTICEABLE,
            )
        if 2 * fixed <= tried:
            continue
        cost = rounded_share(row["wrong"] * fixed / tried, true_values(row))
        if fixed >= FEWEST_FIXED or cost > 0.5:
            settings = sorted({suggestion.setting for suggestion in working} - {""})
            advice = [f"`{setting}` under [{named(field)}]" for setting in settings]
            if any(suggestion.locales for suggestion in working):
                advice.append(f'the top-level `locale` (such as "{locale}")')
            yield Finding(
                "other_spelling",
                f"Where {named(field)} is wrong, it is mostly the true value spelled another way "
                f"({fixed:,} of {tried:,} examined). To count those as correct, set "
                f"{' and '.join(advice)}.",
                field,
                casts_doubt=cost >= NOTICEABLE,
            )


def _surplus(model: ModelSums) -> Iterator[Finding]:
    """Report the spurious and missing values that a setting would remove."""
    for field, counts in model.suggestions.items():
        for setting, (rule, advice) in _SURPLUS_ADVICE.items():
            count, row = counts.get(setting, 0), model.fields[field]
            unweighted = model.documents["labeled"] / model.documents["weight"]
            errors = (row["missing"] + row["spurious"]) * unweighted
            cost = count / max(row["labeled_values"], 1)
            if rounded_share(count, errors) > 0.5 and (count >= FEWEST_FIXED or cost > 0.5):
                yield Finding(
                    rule,
                    f"Most spurious or missing values of {named(field)} ({count:,}) "
                    + advice.format(named(field)),
                    field,
                    casts_doubt=cost >= NOTICEABLE,
                )


def _agreed_locale(suggestions: Counter[Suggestion]) -> str | None:
    """Return the one locale that suits all fields, or None if the documents mix conventions."""
    votes = {
        name: sum(count for suggestion, count in suggestions.items() if name in suggestion.locales)
        for name in TRIAL_LOCALES
    }
    best = max(votes, key=votes.__getitem__)
    needing = sum(count for suggestion, count in suggestions.items() if suggestion.locales)
    return best if votes[best] >= CLEAR_MAJORITY * needing else None
