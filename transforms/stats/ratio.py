"""Ratios of sums with their 95% intervals. The document is the unit, and weights count."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from .group_by import numbers

Z = 1.959963984540054
FEW_EFFECTIVE_LABELS = 500

# This share of a document's variance is added above and below the line. Where no spread has been
# seen, the sample size is then the number of documents, and not 0 ÷ 0.
PRIOR = 0.01


def divide(numerator: Array, denominator: Array) -> Array:
    """NaN, which tables store as null, where nothing is under the line."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


@dataclass(frozen=True)
class Ratio:
    """Σ numerator ÷ Σ denominator, between 0 and 1, with the sums of the documents' products."""

    numerator: Array
    denominator: Array
    nn: Array
    nd: Array
    dd: Array

    @classmethod
    def of(cls, table: pa.Table, name: str) -> "Ratio":
        parts = ("numerator", "denominator", "nn", "nd", "dd")
        return cls(*(numbers(table, f"{name}_{part}") for part in parts))

    @classmethod
    def of_counts(cls, hits: Array, trials: Array) -> "Ratio":
        """A share of documents that each count once."""
        hits, trials = hits.astype(float), trials.astype(float)
        return cls(hits, trials, hits, hits, trials)

    @property
    def value(self) -> Array:
        return np.clip(divide(self.numerator, self.denominator), 0, 1)

    @property
    def effective_documents(self) -> Array:
        return divide(self.denominator**2, self.dd)

    @property
    def variance(self) -> Array:
        """Of `value`, by linearisation."""
        value = self.value
        residuals = self.nn - 2 * value * self.nd + value**2 * self.dd
        return divide(np.maximum(residuals, 0), self.denominator**2)

    def interval(self) -> tuple[Array, Array]:
        """Wilson's interval, for as many independent trials as would give this variance."""
        value, documents = self.value, self.effective_documents
        trials = (value * (1 - value) + PRIOR / documents) / (self.variance + PRIOR / documents**2)
        # A variance that rests on a few bad documents is itself unsure, as with Student's t.
        errors = trials * np.minimum(value, 1 - value)
        trials = np.maximum(trials * (errors + 8) / (errors + 16), np.minimum(trials, documents))
        # A handful of documents that happen to agree proves little.
        pull = Z**2 / np.minimum(trials, documents**2)
        centre = (value + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        return np.clip(centre - reach, 0, value), np.clip(centre + reach, value, 1)

    def columns(self, name: str) -> dict[str, Array]:
        low, high = self.interval()
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


def safe_automation(automation_rate: Array, silent_error_rate: Array) -> Array:
    """With nothing automated it is 0, although the silent error rate is null."""
    return np.where(automation_rate == 0, 0, automation_rate * (1 - silent_error_rate))


def safe_automation_columns(automation: Ratio, silent_errors: Ratio) -> dict[str, Array]:
    """The product's interval adds the two factors' distances to their ends in quadrature."""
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
