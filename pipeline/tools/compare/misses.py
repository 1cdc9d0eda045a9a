"""Allowing for the errors that reviewers overlook in labels that began as one model's answers.

Such an error stays in the label. The live model then seems right, and a shadow that read the value
correctly seems wrong. If a share m is overlooked, each error that the live model is seen to make
stands for m ÷ (1 − m) hidden ones, which the shadow mends or shares as it does the visible one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema.metrics import Metric, corrections
from docscore.transforms.stats.ratio import Terms

from .sample import BASELINE, CANDIDATE, Sample


def prefilled(sample: Sample, side: int) -> Array:
    """Mark the labelled documents that this model served while the other was its shadow."""
    own, other = sample.arms[side], sample.arms[1 - side]
    if not sample.paired:
        return np.zeros(len(own.weight), bool)
    both = own.answered & other.answered & (own.weight > 0)
    return np.asarray(both & ~own.columns["shadow"] & other.columns["shadow"])


def miss_notes(sample: Sample, rates: Sequence[float], passed: bool) -> Iterator[str]:
    """Say what was corrected, or which model the labels may favour where that could matter."""
    live = [prefilled(sample, side) for side in (BASELINE, CANDIDATE)]
    for side, role in enumerate(("baseline", "candidate")):
        reviewed = sample.arms[side].columns["auto_processed"].any()  # production routed them
        if live[side].any() and rates[side]:
            yield (
                f"The figures are corrected for reviewers who leave {rates[side]:.0%} of the "
                f"{role}'s errors in the labels, so they differ from the tables."
            )
        elif live[side].any() and reviewed and passed == (side == CANDIDATE):
            yield (
                f"If reviewers start from the {role}'s answers, the errors that they overlook "
                "count against the other model. Label without those answers, or measure that "
                "share and give it as --reviewer-miss-rate."
            )
    if all(rates) and not any(side.any() for side in live):
        yield "--reviewer-miss-rate changes nothing here: it needs a live model and its shadow."


@dataclass(frozen=True)
class Misses:
    """Each list has an array for each model, with an entry for each paired document."""

    odds: list[Array]  # hidden errors for each visible one; 0 unless it filled the label in
    erring: list[Array]

    @classmethod
    def of(cls, sample: Sample, rates: Sequence[float]) -> "Misses | None":
        """Take the share of each model's errors that is overlooked where it was the live one."""
        odds = [prefilled(sample, side) * rate / (1 - rate) for side, rate in enumerate(rates)]
        if not any(side.any() for side in odds):
            return None
        return cls(odds, [corrections(arm.columns) > 0 for arm in sample.arms])

    def take(self, documents: Array) -> "Misses":
        return Misses(*([side[documents] for side in both] for both in (self.odds, self.erring)))

    def corrected(self, metric: Metric, terms: Sequence[Terms], weight: Array) -> list[Terms]:
        """Return both models' terms as flawless labels would give them, on average."""
        sign = -1 if metric.higher_is_better else 1
        losses = [sign * t.numerator + metric.higher_is_better * t.denominator for t in terms]
        shared, added = np.minimum(losses[0], losses[1]), np.zeros((2, len(weight)))
        for live, shadow in ((0, 1), (1, 0)):
            hidden = self.odds[live] * self.erring[live]
            mended = hidden * (losses[live] - shared)
            # Each hidden mend looks like an error of the shadow alone, which bounds their number.
            alone = (weight * (self.odds[live] > 0)) @ (losses[shadow] - shared)
            mended *= min(1, alone / (weight @ mended or 1))
            added[live] += hidden * shared + mended
            added[shadow] += hidden * shared - mended
        return [Terms(n + sign * more, d) for (n, d), more in zip(terms, added, strict=True)]
