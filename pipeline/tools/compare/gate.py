"""Comparing a candidate with a baseline, from the stored tables to the verdict."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np

from docscore.transforms.core.days import EVERY_DAY, Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Field
from docscore.transforms.core.text import counted
from docscore.transforms.schema.metrics import F1, Metric, Q
from docscore.transforms.stats.paired import Difference
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS, effective

from .checks import GATED, Scores, check, difference, harm_tests
from .inventory import Inventory, take_inventory
from .losses import worst_documents
from .paired_fields import paired_fields
from .pairing import paired_sample
from .result import Check, Comparison, Coverage, FieldChange, HarmTest, Reason, SliceChange
from .sample import Sample, members, slicings
from .split import split_fields, split_sample
from .tolerances import TOLERANCES

FEWEST_LABELS = 30  # effective ones; with fewer the gate never passes, and a slice is marked thin


def compare(
    output: str,
    baseline: str,
    candidate: str,
    *,
    days: Days = EVERY_DAY,
    paired: bool = True,
    tolerances: Mapping[str, float] | None = None,
) -> Comparison:
    """Compare two model versions. `tolerances` replaces defaults, by the names in `GATED`."""
    if baseline == candidate:
        raise UsageError(f"--baseline and --candidate are both {baseline!r}. Name two versions.")
    limits = {**TOLERANCES, **(tolerances or {})}
    inventory = take_inventory(output, days)
    inventory.check_model(baseline)
    inventory.check_model(candidate)
    sample = (paired_sample if paired else split_sample)(inventory, baseline, candidate)
    inventory.check_settings(sample.days)

    before, after = map(Scores.of, sample.arms)
    checks = {name: check(m, before, after, paired, limits[name]) for name, m in GATED.items()}
    field_differences, field_notes = _field_differences(inventory, sample)
    slices, fields = _breakdown(inventory, sample, (before, after), field_differences, limits)
    coverage = _coverage(sample, 0), _coverage(sample, 1)
    labels = round(min(own.effective_labels for own in coverage), 6)

    doubts = list(_doubts_about_labels(coverage, labels))
    failures = [*_reasons(checks, "fail"), *_harmed(slices, fields)]
    unsettled = [] if labels < FEWEST_LABELS else list(_reasons(checks, "inconclusive"))
    verdict: Literal["pass", "fail", "inconclusive"] = "fail" if failures else "pass"
    if doubts or (unsettled and not failures):
        verdict = "inconclusive"
    return Comparison(
        verdict=verdict,
        reasons=[*doubts, *failures, *unsettled],
        baseline=coverage[0],
        candidate=coverage[1],
        paired=paired,
        days=sample.days or list(sample.rows.days),
        intervals_approximate=labels < FEW_EFFECTIVE_LABELS,
        measures=checks,
        slices=slices,
        fields=fields,
        worst_documents=worst_documents(sample) if paired else [],
        notes=[*sample.notes, *field_notes],
    )


def _field_differences(
    inventory: Inventory, sample: Sample
) -> tuple[dict[Field, Difference], list[str]]:
    if not sample.arms[0].weight.any():
        return {}, []
    if not sample.paired:
        return split_fields(inventory, sample), []
    differences, exact = paired_fields(inventory.store, sample)
    note = (
        "The fields' F1 is estimated: their errors are counted exactly, but the tables give their "
        "true values only for all of a model's documents of a day."
    )
    return differences, [] if exact else [note]


def _breakdown(
    inventory: Inventory,
    sample: Sample,
    scores: tuple[Scores, Scores],
    by_field: dict[Field, Difference],
    limits: dict[str, float],
) -> tuple[list[SliceChange], list[FieldChange]]:
    tests: list[tuple[Metric, Difference, float]]
    tests = [(F1, found, limits[F1.name]) for found in by_field.values()]
    sizes = []
    for slicing in slicings(inventory, sample.rows):
        for value, own, other in members(sample, slicing):
            arms = scores[0].take(own), scores[1].take(other)
            labeled = min(int(np.count_nonzero(arm.weight)) for arm in arms)
            thin = _too_few(min(effective(arm.weight) for arm in arms))
            sizes.append((slicing.name, value, labeled, thin))
            tests += [(m, difference(m, *arms, sample.paired), limits[n]) for n, m in GATED.items()]

    results = iter(harm_tests(tests))
    fields = [
        FieldChange(section, name, _too_few(found.effective_documents), found.harmed, found)
        for (section, name), found in zip(by_field, results, strict=False)
    ]
    slices = []
    for size in sizes:
        measures = {name: next(results) for name in GATED}
        slices.append(SliceChange(*size, any(m.harmed for m in measures.values()), measures))
    slices.sort(key=lambda s: _urgency(s, s.measures[Q.name], s.measures[F1.name]))
    fields.sort(key=lambda f: _urgency(f, f.f1))
    return slices, fields


def _too_few(effective_labels: float) -> bool:
    return round(effective_labels, 6) < FEWEST_LABELS


def _urgency(part: SliceChange | FieldChange, *figures: HarmTest) -> tuple[bool, bool, bool, float]:
    """The harmed, then losses, then gains. Among each, the thin come last: they move by chance."""
    gain = next((found.difference for found in figures if found.difference is not None), 0)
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


def _doubts_about_labels(coverage: tuple[Coverage, Coverage], labels: float) -> Iterator[Reason]:
    if not all(own.labels_representative for own in coverage):
        role = "candidate" if coverage[0].labels_representative else "baseline"
        yield Reason(
            "labels",
            "Labels",
            f"they are not a fair sample of the {role}'s documents, so these figures are for "
            "reviewed documents only. A review queue holds the live model's failures, and favours "
            "any challenger. Label a random audit sample of the automated documents too, and give "
            "its share as audit_rate in the settings, or give each label a sample_weight",
        )
    if _too_few(labels):
        labeled = min(own.labeled for own in coverage)
        weighted = f", worth {labels:.0f} of equal weight" * (round(labels) != labeled)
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
