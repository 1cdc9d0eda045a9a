"""Comparing a candidate with a baseline, from the stored tables to the verdict."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.days import EVERY_DAY, Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Field
from docscore.transforms.core.text import counted
from docscore.transforms.schema.metrics import F1, Metric, Q, corrections
from docscore.transforms.stats.paired import Difference
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS, FEWEST_LABELS, effective

from .checks import (
    FLAWED_RATE,
    GATED,
    UNLIMITED,
    Scores,
    check,
    corrected,
    difference,
    harm,
    harm_tests,
    reported,
    withheld,
)
from .fields import field_differences
from .inventory import Inventory
from .limits import Limits
from .misses import Misses, miss_notes
from .pairing import paired_sample
from .result import Check, Comparison, Coverage, FieldChange, HarmTest, Loss, Reason, SliceChange
from .sample import BASELINE, CANDIDATE, Sample
from .split import split_sample

LISTED = 10


def compare(
    output: str,
    baseline: str,
    candidate: str,
    *,
    days: Days = EVERY_DAY,
    paired: bool = True,
    tolerances: Mapping[str, float] | None = None,
    miss_rate: float | None = None,
) -> Comparison:
    """Compare two model versions. `tolerances` replaces defaults, by the names in `GATED`.

    `miss_rate` is the share of the live model's errors that reviewers leave in the labels.
    """
    if baseline == candidate:
        raise UsageError(f"--baseline and --candidate are both {baseline!r}. Name two versions.")
    inventory = Inventory(output, days)
    inventory.check_model(baseline)
    inventory.check_model(candidate)
    sample = (paired_sample if paired else split_sample)(inventory, baseline, candidate)
    inventory.check_settings(sample.days)

    scores = [Scores.of(arm) for arm in sample.arms]
    # The setting may be a cautious guess, so it counts only where it makes the gate stricter.
    guessed = inventory.settings.automation.reviewer_miss_rate
    miss_rates = [miss_rate or 0, (guessed or 0) if miss_rate is None else miss_rate]
    misses = Misses.of(sample, miss_rates)
    before, after = scores = corrected(scores, misses) if misses else scores
    by_field, field_notes = field_differences(sample, misses)
    limits = Limits.of(sample, by_field, tolerances or {})
    checks = {name: check(m, before, after, paired, limits) for name, m in GATED.items()}
    slices, fields = _breakdown(sample, scores, by_field, limits)
    coverage = [_coverage(sample, side) for side in (BASELINE, CANDIDATE)]
    labels = round(min(side.effective_labels for side in coverage), 6)

    doubts = list(_doubts_about_labels(coverage, labels))
    failures = [*_reasons(checks, "fail"), *_harmed(slices, fields)]
    unsettled = [] if labels < FEWEST_LABELS else list(_reasons(checks, "inconclusive"))
    verdict: Literal["pass", "fail", "inconclusive"] = "fail" if failures else "pass"
    if doubts or (unsettled and not failures):
        verdict = "inconclusive"
    comparison = Comparison(
        verdict=verdict,
        reasons=[*doubts, *failures, *unsettled],
        baseline=coverage[BASELINE],
        candidate=coverage[CANDIDATE],
        paired=paired,
        days=sample.days or sample.rows.days,
        intervals_approximate=labels < FEW_EFFECTIVE_LABELS,
        labels_copied=False,
        clustered=any(arm.units is not None for arm in sample.arms),
        measures=checks,
        slices=slices,
        fields=fields,
        worst_documents=worst_documents(sample, by_q=Q not in limits.incomparable)
        if paired
        else [],
        notes=[*sample.notes, *field_notes, *miss_notes(sample, miss_rates, verdict == "pass")],
    )
    return _on_copies(comparison, sample) if sample.has_copied_labels() else comparison


def _on_copies(comparison: Comparison, sample: Sample) -> Comparison:
    """Withhold every figure: such labels call one model right wherever the two disagree."""
    reason = Reason(
        "labels",
        "Labels",
        "they seem to copy the live model's predictions for the documents that nobody reviewed, as "
        "an export of final values does, so they cannot show which model is right. Keep only the "
        "labels that a person checked, have a random sample of the others checked, and set "
        "audit_rate. If a person did check every label, score them with independent_labels = true",
    )
    why = "the labels copy the predictions"
    return dataclasses.replace(
        comparison,
        verdict="inconclusive",
        reasons=[reason],
        labels_copied=True,
        measures={name: withheld(found, why) for name, found in comparison.measures.items()},
        slices=[],
        fields=[],
        worst_documents=[],
        notes=sample.notes,
    )


def _breakdown(
    sample: Sample, scores: list[Scores], f1s: dict[Field, Difference], limits: Limits
) -> tuple[list[SliceChange], list[FieldChange]]:
    def test(metric: Metric, found: Difference) -> tuple[Metric, Difference, float]:
        if metric in limits.incomparable:
            return metric, found, UNLIMITED
        return metric, found, limits.tolerance(metric, found.before).size

    tests = [test(F1, found) for found in f1s.values()]
    sizes = []
    for slicing in sample.rows.slicings:
        for value, in_baseline, in_candidate in sample.members(slicing):
            arms = scores[BASELINE].take(in_baseline), scores[CANDIDATE].take(in_candidate)
            labeled = min(int(np.count_nonzero(arm.weight)) for arm in arms)
            thin = _too_few(min(effective(arm.weight) for arm in arms))
            sizes.append((slicing.name, value, labeled, thin))
            tests += [test(m, difference(m, *arms, sample.paired)) for m in GATED.values()]

    results = iter(harm_tests(tests))
    fields = [
        FieldChange(section, name, _too_few(found.effective_documents), found.harmed, found)
        for (section, name), found in zip(f1s, results, strict=False)
    ]
    slices = []
    for size in sizes:
        measures = {name: next(results) for name in GATED}
        slices.append(SliceChange(*size, any(m.harmed for m in measures.values()), measures))
    slices.sort(key=lambda s: _sort_key(s, {m: s.measures[m.name] for m in (FLAWED_RATE, F1)}))
    fields.sort(key=lambda f: _sort_key(f, {F1: f.f1}))
    return slices, fields


def _too_few(effective_labels: float) -> bool:
    return round(effective_labels, 6) < FEWEST_LABELS


def _sort_key(
    part: SliceChange | FieldChange, figures: dict[Metric, HarmTest]
) -> tuple[bool, bool, bool, float]:
    """Sort the harmed first, then losses, then gains. In each, the noisy thin ones come last."""
    gain = next((-harm(m, found.difference) for m, found in figures.items() if found.difference), 0)
    return not part.harmed, gain >= 0, part.thin, gain


def _coverage(sample: Sample, side: int) -> Coverage:
    arm = sample.arms[side]
    return Coverage(
        model_version=sample.rows.models[side],
        documents=len(arm.weight),
        labeled=int(np.count_nonzero(arm.weight)),
        unanswered=int(np.count_nonzero(arm.weight[~arm.answered])),
        effective_labels=effective(arm.weight),
        labels_representative=not sample.biased[side],
    )


def _doubts_about_labels(coverage: list[Coverage], labels: float) -> Iterator[Reason]:
    if not all(side.labels_representative for side in coverage):
        role = "candidate" if coverage[BASELINE].labels_representative else "baseline"
        yield Reason(
            "labels",
            "Labels",
            f"they are not a fair sample of the {role}'s documents, so these figures are for "
            "reviewed documents only. A review queue holds the live model's failures, and favours "
            "any challenger. Label a random audit sample of the automated documents too, and give "
            "its share as audit_rate in the settings, or give each label a sample_weight",
        )
    if _too_few(labels):
        labeled = min(side.labeled for side in coverage)
        weighted = f", worth {labels:.0f} of equal weight" if round(labels) != labeled else ""
        yield Reason(
            "labels",
            "Labels",
            f"too few to show anything ({counted(labeled)}{weighted}). "
            f"The gate needs at least {FEWEST_LABELS}, and usually hundreds",
        )


def _reasons(checks: dict[str, Check], status: str) -> Iterator[Reason]:
    for name, result in checks.items():
        if result.status == status:
            yield Reason("measure", GATED[name].title, str(result.reason))


def _harmed(slices: list[SliceChange], fields: list[FieldChange]) -> Iterator[Reason]:
    def losses(measures: dict[str, HarmTest]) -> str:
        return ", ".join(
            f"{GATED[name].title} worse by {abs(found.difference or 0):.4f}"
            for name, found in measures.items()
            if found.harmed
        )

    yield from (Reason("slice", s.title, losses(s.measures)) for s in slices if s.harmed)
    yield from (Reason("field", f.title, losses({F1.name: f.f1})) for f in fields if f.harmed)


def worst_documents(sample: Sample, *, by_q: bool) -> list[Loss]:
    """Rank by the Q lost and then by the corrections added, which decide where there is no Q."""
    rows, answered = sample.rows, sample.arms[1].answered
    before, after = (arm.columns for arm in sample.arms)
    edits = corrections(before), corrections(after)
    lost, added = np.nan_to_num(before["q"] - after["q"]).round(9) * by_q, edits[1] - edits[0]
    worse = ((lost > 0) | ((lost == 0) & (added > 0))) & (sample.arms[0].weight > 0)

    def top(places: Array, count: int) -> Array:
        if len(places) > count:
            places = places[lost[places] >= np.partition(lost[places], -count)[-count]]
        # Ties go by id, so that the order of the stored rows cannot matter.
        by_id = pc.rank(rows.ids.take(before["document"][places])).to_numpy()
        return places[np.lexsort((by_id, -added[places], -lost[places]))[:count]]

    # Missing answers would fill the list, though they show little of what went wrong.
    misread = top(np.flatnonzero(worse & answered), LISTED)
    missed = top(np.flatnonzero(worse & ~answered), max(LISTED // 2, LISTED - len(misread)))
    return [
        Loss(
            document_id=rows.ids[before["document"][n]].as_py(),
            date=rows.days[after["day"][n]],
            answered=bool(answered[n]),
            baseline_q=reported(before["q"][n]),
            candidate_q=reported(after["q"][n]),
            baseline_corrections=int(edits[0][n]),
            candidate_corrections=int(edits[1][n]),
        )
        for n in top(np.concatenate([missed, misread]), LISTED)
    ]
