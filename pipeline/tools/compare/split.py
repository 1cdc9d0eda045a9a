"""The two arms of a traffic split, weighted to the same mix of days and slices."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import NONE
from docscore.transforms.core.text import counted
from docscore.transforms.stats.ratio import LEAST_OVERLAP

from .inventory import Inventory
from .sample import BASELINE, CANDIDATE, NO_MODEL, Arm, Rows, Sample

_MOST_ROUNDS = 50
_CLOSE_ENOUGH = 1e-6


def split_sample(inventory: Inventory, baseline: str, candidate: str) -> Sample:
    days = inventory.days_of(baseline, candidate)
    if not days:
        raise UsageError(
            f"{inventory.describe(baseline, candidate)} share no day, so a change of model cannot "
            "be told from a change in the documents. Run them side by side."
        )
    rows = Rows.of(inventory, inventory.read_documents(days), days, baseline, candidate)
    best = [rows.best_of_each_document(rows.of_model(m)) for m in (BASELINE, CANDIDATE, NO_MODEL)]
    *everything, unanswered = (row[row >= 0] for row in best)
    strata = [rows["day"], *(s.value[rows["slices"]] + 1 for s in rows.slicings)]

    chosen = _shared_strata(rows, everything, strata)
    notes = _check_shared_strata(rows, everything, chosen)
    labels = [rows["sample_weight"][arm] for arm in chosen]
    weights = _standardise(labels, chosen, strata)
    # With no unlabelled documents, the weights alone say what the traffic was.
    counts = [weight if weight.all() else np.ones(len(weight)) for weight in labels]
    volumes = _standardise(counts, chosen, strata)
    biased = [rows.has_label_bias(arm, rows["sample_weight"][arm]) for arm in chosen]

    if shared := ((best[BASELINE] >= 0) & (best[CANDIDATE] >= 0)).sum():
        notes.append(
            f"Both models answered {counted(shared, 'document')}. Without --unpaired those are "
            "compared one by one, which is more exact."
        )
    if excess := _excess_share(inventory, days, baseline, candidate):
        notes.append(
            f"No model answered {counted(len(unanswered))}, and a split does not say whose they "
            f"were. {excess:.0%} of them count against the candidate: all that the baseline's "
            "earlier days do not explain. To charge a crash to its model, write an empty "
            "prediction for it."
        )
        charged = excess * rows["sample_weight"][unanswered]
        chosen[CANDIDATE] = np.concatenate([chosen[CANDIDATE], unanswered])
        weights[CANDIDATE] = np.concatenate([weights[CANDIDATE], charged])
        volume = charged if labels[CANDIDATE].all() else np.full(len(unanswered), excess)
        volumes[CANDIDATE] = np.concatenate([volumes[CANDIDATE], volume])
    elif len(unanswered):
        notes.append(
            f"Left out: {counted(len(unanswered))} that no model answered, which is no more than "
            "before the split."
        )
    arms = [
        Arm(rows.take(arm), rows["model"][arm] != NO_MODEL, weight, volume)
        for arm, weight, volume in zip(chosen, weights, volumes, strict=True)
    ]
    return Sample(rows, arms, paired=False, biased=biased, notes=notes)


def _shared_strata(rows: Rows, arms: list[Array], strata: Sequence[Array]) -> list[Array]:
    """Keep each arm's rows from the days and slices in which both arms have a label."""
    while True:
        before = sum(map(len, arms))
        for stratum in strata:
            labeled = [
                np.bincount(stratum[arm], rows["sample_weight"][arm], stratum.max() + 1) > 0
                for arm in arms
            ]
            arms = [arm[(labeled[0] & labeled[1])[stratum[arm]]] for arm in arms]
        if sum(map(len, arms)) == before:
            return arms


def _check_shared_strata(rows: Rows, everything: list[Array], chosen: list[Array]) -> list[str]:
    had, kept = (
        np.array([np.count_nonzero(rows["sample_weight"][arm]) for arm in arms])
        for arms in (everything, chosen)
    )
    if had.all() and kept[CANDIDATE] < LEAST_OVERLAP * had[CANDIDATE]:
        raise UsageError(
            f"Only {kept[CANDIDATE]:,} of the candidate's {counted(had[CANDIDATE])} come from days "
            "and slices in which the baseline has labels too. Send each model a share of every "
            "slice, or score with coarser `slices`."
        )
    if (had == kept).all():
        return []
    return [
        f"Left out: {counted(had[BASELINE] - kept[BASELINE])} of the baseline and "
        f"{had[CANDIDATE] - kept[CANDIDATE]:,} of the candidate, from days or slices in which the "
        "other has no label. The verdict says nothing about those."
    ]


def _standardise(weights: list[Array], arms: list[Array], strata: Sequence[Array]) -> list[Array]:
    """Rake each arm's weights to the pooled share of every day and slice, keeping their sum."""
    if not all(len(arm) for arm in arms):
        return weights
    targets = [
        np.bincount(stratum[np.concatenate(arms)], np.concatenate(weights)) for stratum in strata
    ]
    raked = []
    for arm, weight in zip(arms, weights, strict=True):
        scale, indices = weight.sum() / targets[0].sum(), [stratum[arm] for stratum in strata]
        for _ in range(_MOST_ROUNDS):
            gap = 0.0
            for index, target in zip(indices, targets, strict=True):
                factor = scale * target[index] / np.bincount(index, weight)[index]
                weight, gap = weight * factor, max(gap, np.abs(factor - 1).max())
            if gap < _CLOSE_ENOUGH:
                break
        raked.append(weight)
    return raked


def _excess_share(inventory: Inventory, days: list[date], baseline: str, candidate: str) -> float:
    """Return the share of unanswered labels beyond the baseline's rate before the split."""

    def weight(period: list[date], *models: str) -> float:
        return sum(inventory.days[day].weight[model] for day in period for model in models)

    unanswered = weight(days, NONE)
    if not unanswered:
        return 0
    earlier = [day for day in inventory.days_of(baseline) if day < days[0]]
    usual = weight(earlier, NONE) / (weight(earlier, baseline) or np.inf)
    return max(0, 1 - usual * weight(days, baseline, candidate) / unanswered)
