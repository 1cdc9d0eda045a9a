"""Simulated days with a known truth, taken through the product's own sums and `quality` table.

Documents are drawn as the scorer would report them, so that a trial costs no text comparison. These
are the hard cases that benchmarks/traffic.py lacks: ruined documents, and rates at the very target.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docscore.transforms.aggregate.automation import Automation
from docscore.transforms.aggregate.document_sums import document_sums
from docscore.transforms.aggregate.groups import Grouping
from docscore.transforms.aggregate.tables import quality_table
from docscore.transforms.core import segments
from docscore.transforms.core.batch import MICROS
from docscore.transforms.schema.tables import SCORED, UNLABELED
from docscore.transforms.score.scored import UNIT
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import coded
from docscore.transforms.store.sums import Sums

TARGET = 0.01
THRESHOLD = 800_000
_UNITS_AT_ONCE = 100_000


def clustered_documents(rng, count):
    """Orders of 8 + 5·rows values. Each has its own error rate, and 2% fail badly."""
    values = 8 + 5 * np.clip(np.rint(rng.lognormal(1.395, 0.888, count)), 1, 400).astype(int)
    difficulty = rng.normal(-6.5, 1.8, count)
    failed = rng.random(count) < 0.02
    chance = np.where(failed, rng.beta(2, 3, count), 1 / (1 + np.exp(-difficulty)))
    errors = rng.binomial(values, chance)
    units = _labeled(count)
    units["missing"] = rng.binomial(errors, 0.3)
    units["wrong"] = errors - units["missing"]
    units["spurious"] = rng.binomial(errors, 0.2)
    units["correct"] = values - errors
    units["q"] = (1 - errors / values) * (1 - rng.beta(1, 60, count))
    false_positives = units["wrong"] + units["spurious"]
    units["brier_count"] = units["correct"] + false_positives
    units["brier_sum"] = false_positives * rng.beta(2, 3, count) + units["correct"] * chance / 10
    units["perfect"] = errors == 0
    logit = rng.normal(np.where(errors > 0, -1.5, 3.3), 1.5)
    _route(units, 1 / (1 + np.exp(-logit)), THRESHOLD)
    return units


def true_figures(units):
    correct = units["correct"].sum()
    predicted = correct + units["wrong"].sum() + units["spurious"].sum()
    true = correct + units["wrong"].sum() + units["missing"].sum()
    perfect, automated = units["perfect"] == 1, units["automated"]
    return {
        "q": units["q"].mean(),
        "precision": correct / predicted,
        "recall": correct / true,
        "f1": 2 * correct / (predicted + true),
        "brier": units["brier_sum"].sum() / units["brier_count"].sum(),
        "automation_rate": automated.mean(),
        "silent_error_rate": 1 - perfect[automated].mean(),
        "safe_automation_rate": (perfect & automated).mean(),
        "perfect_rate": perfect.mean(),
    }


def documents_on_curve(rng, count, chance_of_flaw, threshold=THRESHOLD):
    """Confidences are uniform, so threshold τ automates 1 − τ; flaws depend on that share."""
    automation = rng.random(count)
    units = _labeled(count)
    units["perfect"] = rng.random(count) >= chance_of_flaw(automation)
    _route(units, 1 - automation, threshold)
    return units


def audit(rng, units, rate, weighted=True):
    """Keep the labels of all reviewed documents, and of `rate` of the others."""
    unlabeled = units["automated"] & (rng.random(len(units)) >= rate)
    units["sample_weight"] = np.where(units["automated"] & weighted, 1 / rate, 1) * ~unlabeled
    units["status"] = np.where(unlabeled, UNLABELED, SCORED)
    units["fully_checked"] = ~unlabeled
    units["perfect"][unlabeled] = -1
    return units


def draw(rng, population, count):
    rows = population.view(f"V{UNIT.itemsize}")  # NumPy copies records one field at a time
    return rows.take(rng.integers(len(rows), size=count)).view(UNIT)


def simulate(make_units, documents, trials):
    """The `quality` row of each of `trials` days, as arrays by column."""
    settings, tables = Settings(), []
    step = max(1, _UNITS_AT_ONCE // documents)
    for start in range(0, trials, step):
        days = min(step, trials - start)
        groups = Grouping(segments.owners(np.full(days, documents)).astype(np.int64), _keys(days))
        parts = document_sums(make_units(days * documents), [groups])
        sums = Sums({kind: rows.drop_columns("day") for kind, rows in parts})
        tables.append(quality_table(sums, Automation.of(sums, settings), settings))
    quality = pa.concat_tables(tables)
    return {name: quality[name].to_numpy() for name in quality.column_names}


def _keys(days):
    zeros = np.zeros(days, np.int32)
    return pa.table(
        {
            "day": zeros,
            "model_version": coded([str(day) for day in range(days)], np.arange(days)),
            "shadow": zeros.astype(bool),
            "slice_name": coded(["all"], zeros),
            "slice_value": coded(["all"], zeros),
        }
    )


def _labeled(count):
    units = np.zeros(count, UNIT)
    units["status"], units["sample_weight"] = SCORED, 1
    units["complete"] = units["fully_checked"] = True
    return units


def _route(units, confidence, threshold):
    units["min_confidence"] = confidence * MICROS
    units["automated"] = units["auto_processed"] = units["min_confidence"] >= threshold


class Curve(NamedTuple):
    chance_of_flaw: Callable  # of the document at which automation reaches this share
    silent_error_rate: Callable  # of all documents up to there


RISING = Curve(lambda a: 3 * TARGET * (a / 0.7) ** 2, lambda a: TARGET * (a / 0.7) ** 2)
JUST_ABOVE = Curve(lambda a: np.full_like(a, 1.01 * TARGET), lambda a: 1.01 * TARGET + 0 * a)
# The weights' worst case: every flaw is in a document that is seldom labelled.
HIDDEN = Curve(lambda a: 0.0203 * (a < 0.5), lambda a: 0.0203 * np.minimum(1, 0.5 / a))


@functools.cache
def population(size=300_000):
    return clustered_documents(np.random.default_rng(0), size)


def audited_days(documents, rate, trials, weighted=True, seed=1):
    rng = np.random.default_rng(seed)
    return simulate(
        lambda count: audit(rng, draw(rng, population(), count), rate, weighted), documents, trials
    )


def coverage(effective_labels, audit_rate, trials):
    """The share of days whose interval holds the truth, by figure."""
    truth = true_figures(population())
    mean_weight = 1 + truth["automation_rate"] * (1 / audit_rate - 1)
    days = audited_days(round(effective_labels * mean_weight), audit_rate, trials)
    assert abs(days["effective_labels"].mean() / effective_labels - 1) < 0.05
    return {
        name: np.mean((days[f"{name}_low"] <= value) & (value <= days[f"{name}_high"]))
        for name, value in truth.items()
    }


def thresholds(curve, documents, audit_rate, trials, seed=2):
    """Half of the documents skip review, and `audit_rate` of those are labelled."""
    rng = np.random.default_rng(seed)

    def make_units(count):
        return audit(rng, documents_on_curve(rng, count, curve.chance_of_flaw, 500_000), audit_rate)

    threshold = simulate(make_units, documents, trials)["recommended_threshold"]
    automation = 1 - threshold[~np.isnan(threshold)]
    return {
        "recommended": len(automation) / trials,
        "breaks_target": np.sum(curve.silent_error_rate(automation) > TARGET + 1e-12) / trials,
        "automation": automation.sum() / trials,
    }


def leaning_labels(documents, weighted, trials):
    """Every reviewed document is labelled, and 2% of the others."""
    days, truth = audited_days(documents, 0.02, trials, weighted), true_figures(population())["q"]
    return {
        "mean_q": days["q"].mean(),
        "true_q": truth,
        "covered": np.mean((days["q_low"] <= truth) & (truth <= days["q_high"])),
        "representative": np.mean(days["labels_representative"] == 1),
    }
