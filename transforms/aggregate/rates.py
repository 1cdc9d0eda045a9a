"""Dividing the sums over documents into rates, for one day or for any number added together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema import metrics
from ..schema.metrics import Rate
from ..schema.sums import rate_columns
from ..stats.group_by import numbers
from ..stats.ratio import Ratio, divide

# What `rate_figures` needs besides the sums of the rates that it is asked for.
DOCUMENT_COUNTS = (
    *("documents", "labeled", "no_prediction", "automated", "automated_excess"),
    *("routed", "auto_processed"),
)


def rate_figures(sums: pa.Table, rates: Sequence[Rate] = metrics.RATES) -> dict[str, Array]:
    """Work out the rates and the three automation rates, with their intervals, for each row.

    The rows have measures of DOCUMENT_SUMS, among them those of the silent error rate.
    """
    counts = {name: numbers(sums, name) for name in DOCUMENT_COUNTS}
    automation = automation_rate(counts)
    # An unanswered document was not automated, but says nothing of whether routing is recorded.
    routed = np.where(counts["routed"] > 0, counts["routed"] + counts["no_prediction"], 0)
    unreviewed = Ratio.of_counts(counts["auto_processed"], routed)
    figures = {
        **automation.figures(metrics.AUTOMATION_RATE.name),
        **unreviewed.figures(metrics.ACTUAL_AUTOMATION_RATE.name),
        **_safe_automation_figures(automation, Ratio.of(sums, metrics.SILENT_ERROR_RATE.name)),
    }
    for rate in rates:
        if rate.has_interval:
            figures |= Ratio.of(sums, rate.name).figures(rate.name)
        else:
            numerator, denominator = (numbers(sums, c.name) for c in rate_columns(rate))
            figures[rate.name] = divide(numerator, denominator)
    return figures


def flawed_figures(figures: Mapping[str, Array]) -> dict[str, Array]:
    """Return the share of flawed documents and its interval, from those of the perfect rate."""
    ends = {"": "", "_low": "_high", "_high": "_low"}
    flawed, perfect = metrics.FLAWED_RATE.name, metrics.PERFECT_RATE.name
    return {flawed + end: 1 - figures[perfect + other] for end, other in ends.items()}


def unless_copied(figures: Mapping[str, Array], copied: Array) -> dict[str, Array]:
    """Return those of the figures that rest on silent errors, with NaN where labels are copies."""
    # With nothing automated, safe automation is 0 whatever the labels say.
    unknown = {"silent_error": copied, "safe_automation": copied & (figures["automation_rate"] > 0)}
    return {
        name: np.where(rows, np.nan, values)
        for name, values in figures.items()
        for kind, rows in unknown.items()
        if f"{kind}_rate" in name
    }


def automation_rate(sums: Mapping[str, Array]) -> Ratio:
    plain = Ratio.of_counts(sums["automated"], sums["documents"])
    return plain._replace(nn=plain.nn + np.nan_to_num(sums["automated_excess"]))


def field_f1(sums: pa.Table | Mapping[str, Array]) -> Ratio:
    """Return the F1 of each row of FIELD_SUMS."""
    products = (np.asarray(sums[f"f1_{part}"]) for part in ("nn", "nd", "dd"))
    return Ratio(*metrics.F1.terms(outcome_counts(sums)), *products)


def outcome_counts(sums: pa.Table | Mapping[str, Array]) -> dict[str, Array]:
    return {name: np.asarray(sums[name]) for name in metrics.OUTCOME_COUNTS}


def safe_automation(rate: Array, silent_error_rate: Array) -> Array:
    """Return rate × (1 − errors), which is 0 with nothing automated although errors are null."""
    return np.where(rate == 0, 0, rate * (1 - silent_error_rate))


def _safe_automation_figures(automation: Ratio, silent_errors: Ratio) -> dict[str, Array]:
    """Return the product and its interval, which adds the factors' margins in quadrature."""
    rate, (rate_low, rate_high) = automation.value, automation.interval()
    errors, (errors_low, errors_high) = silent_errors.value, silent_errors.interval()
    safe = safe_automation(rate, errors)
    down = np.hypot((rate - rate_low) * (1 - errors), rate * (errors_high - errors))
    up = np.hypot((rate_high - rate) * (1 - errors), rate * (errors - errors_low))
    return {
        "safe_automation_rate": safe,
        "safe_automation_rate_low": np.where(rate == 0, 0, np.maximum(safe - down, 0)),
        "safe_automation_rate_high": np.where(rate == 0, rate_high, np.minimum(safe + up, 1)),
    }
