"""Comparing a candidate with a baseline, from the stored tables to the verdict."""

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

from .checks import GATED, Scores, check, difference, harm_tests, reported
from .fields import field_differences
from .inventory import Inventory
from .pairing import paired_sample
from .result import Check, Comparison, Coverage, FieldChange, HarmTest, Loss, Reason, SliceChange
from .sample import BASELINE, CANDIDATE, Sample
from .split import split_sample
from .tolerances import TOLERANCES

LISTED = 10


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
    inventory = Inventory(output, days)
    inventory.check_model(baseline)
    inventory.check_model(candidate)
    sample = (paired_sample if paired else split_sample)(inventory, baseline, candidate)
    inventory.check_settings(sample.days)

    before, after = scores = [Scores.of(arm) for arm in sample.arms]
    checks = {name: check(m, before, after, paired, limits[name]) for name, m in GATED.items()}
    by_field, field_notes = field_differences(sample)
    slices, fields = _breakdown(sample, scores, by_field, limits)
    coverage = [_coverage(sample, side) for side in (BASELINE, CANDIDATE)]
    labels = round(min(side.effective_labels for side in coverage), 6)

    doubts = list(_doubts_about_labels(coverage, labels))
    failures = [*_reasons(checks, "fail"), *_harmed(slices, fields)]
    unsettled = [] if labels < FEWEST_LABELS else list(_reasons(checks, "inconclusive"))
    verdict: Literal["pass", "fail", "inconclusive"] = "fail" if failures else "pass"
    if doubts or (unsettled and not failures):
        verdict = "inconclusive"
    return Comparison(
        verdict=verdict,
        reasons=[*doubts, *failures, *unsettled],
        baseline=coverage[BASELINE],
        candidate=coverage[CANDIDATE],
        paired=paired,
        days=sample.days or sample.rows.days,
        intervals_approximate=labels < FEW_EFFECTIVE_LABELS,
        measures=checks,
        slices=slices,
        fields=fields,
        worst_documents=worst_documents(sample) if paired else [],
        notes=[*sample.notes, *field_notes],
    )


def _breakdown(
    sample: Sample, scores: list[Scores], f1s: dict[Field, Difference], limits: dict[str, float]
) -> tuple[list[SliceChange], list[FieldChange]]:
    tests: list[tuple[Metric, Difference, float]]
    tests = [(F1, found, limits[F1.name]) for found in f1s.values()]
    sizes = []
    for slicing in sample.rows.slicings:
        for value, in_baseline, in_candidate in sample.members(slicing):
            arms = scores[BASELINE].take(in_baseline), scores[CANDIDATE].take(in_candidate)
            labeled = min(int(np.count_nonzero(arm.weight)) for arm in arms)
            thin = _too_few(min(effective(arm.weight) for arm in arms))
            sizes.append((slicing.name, value, labeled, thin))
            tests += [(m, difference(m, *arms, sample.paired), limits[n]) for n, m in GATED.items()]

    results = iter(harm_tests(tests))
    fields = [
        FieldChange(section, name, _too_few(found.effective_documents), found.harmed, found)
        for (section, name), found in zip(f1s, results, strict=False)
    ]
    slices = []
    for size in sizes:
        measures = {name: next(results) for name in GATED}
        slices.append(SliceChange(*size, any(m.harmed for m in measures.values()), measures))
    slices.sort(key=lambda s: _sort_key(s, s.measures[Q.name], s.measures[F1.name]))
    fields.sort(key=lambda f: _sort_key(f, f.f1))
    return slices, fields


def _too_few(effective_labels: float) -> bool:
    return round(effective_labels, 6) < FEWEST_LABELS


def _sort_key(
    part: SliceChange | FieldChange, *figures: HarmTest
) -> tuple[bool, bool, bool, float]:
    """Sort the harmed first, then losses, then gains. In each, the noisy thin ones come last."""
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


def worst_documents(sample: Sample) -> list[Loss]:
    """Rank by the Q lost and then by the corrections added, which decide where there is no Q."""
    rows, answered = sample.rows, sample.arms[1].answered
    before, after = (arm.columns for arm in sample.arms)
    edits = corrections(before), corrections(after)
    lost, added = np.nan_to_num(before["q"] - after["q"]).round(9), edits[1] - edits[0]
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
