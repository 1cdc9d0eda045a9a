"""The differences in the compared metrics, and their checks against the tolerances."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema import metrics
from docscore.transforms.schema.metrics import Metric, Q, Rate
from docscore.transforms.stats.paired import (
    Clusters,
    Difference,
    paired_difference,
    unpaired_difference,
    with_rate_prior,
)
from docscore.transforms.stats.ratio import Ratio, Terms, effective

from .limits import Limits
from .misses import Misses
from .result import Change, Check, HarmTest, Status
from .sample import Arm
from .tolerances import CLEAR_RISE, TOLERANCES, Tolerance

# The tables derive this from the perfect rate. A paired test needs each document's terms.
FLAWED_RATE = Rate(
    **vars(dataclasses.replace(metrics.FLAWED_RATE, short_title="Flawed")),
    terms=lambda d: metrics.imperfect_among(d, True),
)
_KNOWN = {**metrics.METRICS, FLAWED_RATE.name: FLAWED_RATE}
GATED = {name: _KNOWN[name] for name in TOLERANCES}
_RATES = [metric for metric in GATED.values() if isinstance(metric, Rate)]

RISK = 0.05
UNLIMITED = 1  # no figure can move further, so this tolerance turns its check off


@dataclass(frozen=True)
class Scores:
    """What each of an arm's documents adds to each figure."""

    terms: dict[Metric, Terms]
    automated: Array
    weight: Array
    volume: Array
    units: Array | None

    @classmethod
    def of(cls, arm: Arm) -> "Scores":
        terms: dict[Metric, Terms] = {rate: rate.terms(arm.columns) for rate in _RATES}
        if not arm.weight.all():
            labeled = arm.weight > 0
            terms = {m: Terms(*(part * labeled for part in both)) for m, both in terms.items()}
        return cls(terms, arm.columns["automated"], arm.weight, arm.volume, arm.units)

    def take(self, documents: Array) -> "Scores":
        terms = {metric: terms.take(documents) for metric, terms in self.terms.items()}
        arrays = (array.take(documents) for array in (self.automated, self.weight, self.volume))
        automated, weight, volume = arrays
        units = None if self.units is None else self.units.take(documents)
        return Scores(terms, automated, weight, volume, units)

    def weighted_terms(self, metric: Metric) -> tuple[Terms, Array]:
        if metric == metrics.SAFE_AUTOMATION_RATE:
            return self._safe_automation(), self.volume
        return self.terms[metric], self.weight

    def _safe_automation(self) -> Terms:
        """Return terms with the mean and the variance of automation × (1 − silent errors)."""
        if not self.automated.any():
            return Terms.of_mean(np.zeros(len(self.automated)))
        imperfect, fully_checked = errors = self.terms[metrics.SILENT_ERROR_RATE]
        error_rate = errors.value(self.weight)
        stands_for = (self.volume @ self.automated) / (self.weight @ fully_checked or math.nan)
        scale = stands_for * self.weight / self.volume
        residual = (imperfect - error_rate * fully_checked) * scale
        return Terms.of_mean(self.automated * (1 - error_rate) - residual)


def corrected(scores: Sequence[Scores], misses: Misses) -> list[Scores]:
    """Return two paired models' scores with the errors that the reviewers overlooked."""
    terms: list[dict[Metric, Terms]] = [{}, {}]
    for rate in _RATES:
        both = [side.terms[rate] for side in scores]
        terms[0][rate], terms[1][rate] = misses.corrected(rate, both, scores[0].weight)
    # An error that sent the live model to review may be mended by a shadow that automates it.
    for own, side in zip(terms, scores, strict=True):
        own[metrics.SILENT_ERROR_RATE] = Terms(*(p * side.automated for p in own[FLAWED_RATE]))
    return [dataclasses.replace(side, terms=own) for own, side in zip(terms, scores, strict=True)]


def difference(metric: Metric, before: Scores, after: Scores, paired: bool) -> Difference:
    old, old_weight = before.weighted_terms(metric)
    new, new_weight = after.weighted_terms(metric)
    if paired:
        plain = paired_difference(old, new, old_weight, before.units)
    else:
        plain = unpaired_difference(old, old_weight, new, new_weight, (before.units, after.units))
    return with_rate_prior(plain, old, before.weight, new, after.weight, percent=metric.percent)


def check(metric: Metric, before: Scores, after: Scores, paired: bool, limits: Limits) -> Check:
    found = difference(metric, before, after, paired)
    allowed = limits.tolerance(metric, found.before)
    tolerance = allowed.size
    low, high = found.interval(1 - 2 * RISK)
    least, most = sorted((harm(metric, low), harm(metric, high)))
    status: Status
    reason: str | None
    if tolerance >= UNLIMITED:
        status, reason = "not_checked", "its tolerance turns the check off"
    elif math.isnan(found.value):
        status, reason = _without_figure(metric, found, before, after, tolerance)
    elif metric in limits.incomparable:
        status, reason = "not_checked", limits.incomparable[metric]
    elif metric == metrics.SAFE_AUTOMATION_RATE and not (
        before.automated.any() or after.automated.any()
    ):
        status, reason = "not_checked", "neither model automates a document"
    elif math.isnan(most):
        status, reason = "inconclusive", "too few documents stand behind it"
    elif least > tolerance:
        status = "fail"
        reason = f"worse by {abs(found.value):.4f}, where {tolerance:.3g} is tolerated"
    elif _is_clear_rise(metric, found, allowed):
        status = "fail"
        reason = (
            f"it clearly rose from {found.before:.4f} to {found.after:.4f}, and a clear rise by "
            f"{CLEAR_RISE:.0%} never passes"
        )
    elif most <= tolerance:
        status, reason = "pass", None
    else:
        status = "inconclusive"
        reason = f"it may be worse by {most:.4f}, where {tolerance:.3g} is tolerated"
        expected = harm(metric, found.value)
        if expected < tolerance:
            times = ((most - expected) / (tolerance - expected)) ** 2
            if times < 100:
                reason += f"; about {math.ceil(times):,} times the labels could settle it"
    return Check(
        **vars(_change(metric, found, tolerance)),
        worst_case=reported(low if metric.higher_is_better else high),
        tolerance_basis=allowed.basis,
        status=status,
        reason=reason,
    )


def withheld(result: Check, reason: str) -> Check:
    """Return a check without its figures, which would mislead, and with no verdict."""
    nothing = Change(None, None, None, None, None, "unclear", 0, result.tolerance)
    return dataclasses.replace(
        result, **vars(nothing), worst_case=None, status="inconclusive", reason=reason
    )


def _is_clear_rise(metric: Metric, found: Difference, allowed: Tolerance) -> bool:
    if metric != metrics.SILENT_ERROR_RATE or allowed.given:
        return False
    return found.interval()[0] > 0 and round(found.value - CLEAR_RISE * found.before, 12) >= 0


def _without_figure(
    metric: Metric, found: Difference, before: Scores, after: Scores, tolerance: float
) -> tuple[Status, str | None]:
    """Return the status and reason for a figure whose denominator is 0 for either model."""
    had, has = not math.isnan(found.before), not math.isnan(found.after)
    if metric == metrics.BRIER:
        if had:
            return "inconclusive", "the baseline gives confidences and the candidate none"
        return "not_checked", f"{'the baseline gives no' if has else 'there are no'} confidences"
    if metric == Q:
        return "not_checked", "the labels have no header values or line items"
    if metric == FLAWED_RATE:
        if had or has:
            return "inconclusive", "only one model has a label that covers all critical fields"
        return "not_checked", "no label covers all critical fields"
    if metric == metrics.F1:
        return "inconclusive", "the labels have no values"
    if metric == metrics.SILENT_ERROR_RATE and not after.automated.any():
        return "not_checked", "the candidate automates no document"
    if metric == metrics.SILENT_ERROR_RATE and has:
        # With no rate to hold it against, it is no worse only if it is within the tolerance of 0.
        labels = np.array(_independent_labels(after, metric))
        highest = float(Ratio.of_counts(np.clip(found.after, 0, 1) * labels, labels).interval()[1])
        if highest <= tolerance:
            return "pass", None
        return "inconclusive", (
            f"the baseline has none to compare with, and the candidate's may be {highest:.4f}"
        )
    any_checked = any(
        arm.terms[metrics.SILENT_ERROR_RATE].denominator.any() for arm in (before, after)
    )
    if not any_checked and any(arm.weight @ arm.automated for arm in (before, after)):
        return "not_checked", "no automated document has a label for all its critical fields"
    return "inconclusive", "no label covers the documents that a model automates"


def _independent_labels(scores: Scores, metric: Metric) -> float:
    """Return how many labels of equal weight, each by itself, stand behind one model's figure."""
    terms = scores.terms[metric]
    size = scores.weight * terms.denominator
    if scores.units is None:
        return effective(size)
    clusters = Clusters.of(scores.units, terms.influence(scores.weight), size)
    return effective(size) / (1 + clusters.excess / (clusters.document_variance or math.inf))


def harm_tests(tests: Sequence[tuple[Metric, Difference, float]]) -> list[HarmTest]:
    """Test each difference for harm beyond its tolerance, with Holm's correction over all."""
    p_values = np.array([_p_value(*test) for test in tests])
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(tests), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return [
        HarmTest(**vars(_change(*test)), adjusted_p_value=reported(p), harmed=p < RISK)
        for test, p in zip(tests, np.minimum(adjusted, 1).tolist(), strict=True)
    ]


def _p_value(metric: Metric, found: Difference, tolerance: float) -> float:
    if tolerance >= UNLIMITED:
        return math.nan
    beyond = dataclasses.replace(found, before=tolerance, after=harm(metric, found.value))
    return beyond.p_value / 2 if beyond.value > 0 else 1 - beyond.p_value / 2


def _change(metric: Metric, found: Difference, tolerance: float) -> Change:
    low, high = found.interval()
    ends = harm(metric, low), harm(metric, high)
    return Change(
        baseline=reported(np.maximum(found.before, 0)),
        candidate=reported(np.maximum(found.after, 0)),
        difference=reported(found.value),
        low=reported(low),
        high=reported(high),
        direction="worse" if min(ends) > 0 else "better" if max(ends) < 0 else "unclear",
        effective_documents=float(found.effective_documents),
        tolerance=tolerance,
    )


def harm(metric: Metric, change: float) -> float:
    return -change if metric.higher_is_better else change


def reported(figure: float) -> float | None:
    """Return None for NaN, else clip to ±1, where every figure and every difference must lie."""
    return None if math.isnan(figure) else max(-1.0, min(1.0, float(figure)))
