"""Do the intervals cover, does the threshold hold, and do weights undo a lean in the labels?

uv run python -m benchmarks.statistics
"""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pyarrow as pa

from benchmarks.traffic import Traffic, generate, text
from docscore.transforms.aggregate.automation import Automation
from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import add_tables, merge_day
from docscore.transforms.aggregate.tables import HEADLINE_KINDS, fields_table, quality_table
from docscore.transforms.core.days import EVERY_DAY
from docscore.transforms.join.joined import join
from docscore.transforms.read.plan import plan_reading
from docscore.transforms.read.sources.memory import table_input
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.schema.sums import CONFIDENCE_SUMS, SUM_KINDS
from docscore.transforms.score.scorer import score
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import coded, equals, numbers, with_columns
from docscore.transforms.store.sums import Sums

FIGURES = (
    *("q", "f1", "precision", "recall", "brier"),
    *("automation_rate", "silent_error_rate", "perfect_rate", "total"),
)
PERIODS = {"day": 1, "week": 7, "window": 28, "run": 10**6}
SCOPES = {"whole": "all", "customer": "largest"}
TARGETS = (0.01, 0.03)
KINDS = [kind for kind in HEADLINE_KINDS if kind is not CONFIDENCE_SUMS]

# The method was chosen on seeds below 100, and never on the last kind of traffic.
TRAFFIC = {
    "usual": Traffic(),
    "all labelled": Traffic(audit_rate=1),
    "other": Traffic(
        customers=15,
        templates=120,
        largest_burst=400,
        risk=-9.5,
        confidences="rounded",
        audit_rate=0.2,
    ),
}
DAYS = {100: 700, 300: 420, 5000: 112}  # in a run, by documents a day
SEEDS = {"usual": range(100, 114), "all labelled": range(200, 207), "other": range(300, 307)}


def settings_for(target=TARGETS[0]):
    # The search for copied labels goes model by model, and would take each day for one.
    automation = {"target_error_rate": target, "independent_labels": True}
    return Settings(cluster_by="supplier", slices=["customer"], automation=automation)


def day_sums(tables, facts):
    """Each day's sums, by `clustered`. Days pose as model versions, so that one merge does all."""
    settings = settings_for()
    columns = {
        "model_version": text(facts["day"]),
        "customer": np.where(facts["customer"] == 0, "largest", "others"),
    }
    inputs = {
        "ground_truth": tables["labels"].drop_columns(["customer", "labeled_at"]),
        "predictions": with_columns(tables["predictions"], columns).drop_columns("processed_at"),
    }
    plan = plan_reading({s: table_input(s, [t]) for s, t in inputs.items()}, settings, EVERY_DAY)
    sides = (
        [*read_tasks(t, settings, EVERY_DAY)] for t in (plan.label_tasks, plan.prediction_tasks)
    )
    [sums] = sum_up(score(join(*sides, settings, EVERY_DAY, ()), settings), settings).values()
    parts = {True: sums, False: sums.only(*SUM_KINDS)}
    return {clustered: merge_day([part]).only(*KINDS) for clustered, part in parts.items()}


class Run:
    """One seed's days from a Monday on, with every label that will ever come."""

    def __init__(self, traffic):
        tables, facts = generate(replace(traffic, first_day="2025-09-29"))
        self.sums = day_sums(tables, facts)
        shown = np.bincount(facts["doc"], facts["wrong"] & ~facts["accepted"]) > 0
        self.curves = {
            scope: silent_error_curve(facts["lowest"][chosen], shown[chosen])
            for scope, chosen in (("whole", slice(None)), ("customer", facts["customer"] == 0))
        }
        self.rows = functools.cache(self._rows)

    def _rows(self, clustered, scope, period, target=TARGETS[0]):
        """The columns of `quality` for each working day or longer period, with the total's F1."""
        pooled, settings = {}, settings_for(target)
        for kind, rows in self.sums[clustered].tables.items():
            day = rows["model_version"].cast(pa.string()).cast(pa.int64()).to_numpy()
            names = coded([*map(str, range(day.max() + 1))], day // PERIODS[period])
            kept = equals(rows, "slice_value", SCOPES[scope]) & ((period != "day") | (day % 7 < 5))
            pooled[kind] = add_tables(
                kind, [with_columns(rows, {"model_version": names}).filter(kept)]
            )
        sums = Sums(pooled)
        quality, fields = (
            quality_table(sums, Automation.of(sums, settings), settings),
            fields_table(sums),
        )
        fields = fields.filter(equals(fields, "field", "total"))
        total = {f"total{end}": numbers(fields, f"f1{end}") for end in ("", "_low", "_high")}
        return {name: numbers(quality, name) for name in quality.column_names} | total


def silent_error_curve(confidence, flawed):
    """Return the silent error rate and the automation at any thresholds, were all labelled."""
    order = confidence.argsort()
    confidence, flaws = confidence[order], np.append(flawed[order][::-1].cumsum()[::-1], 0)

    def at(thresholds):
        below = confidence.searchsorted(thresholds - 1e-9)
        automated = len(confidence) - below
        return flaws[below] / automated.clip(1), automated / len(confidence)

    return at


class Trials:
    """The periods of several runs, each against the long-run figure of its own run."""

    def __init__(self, runs, clustered, scope, period):
        self.runs, self.clustered, self.scope, self.period = runs, clustered, scope, period

    def column(self, name, target=TARGETS[0]):
        rows = (run.rows(self.clustered, self.scope, self.period, target) for run in self.runs)
        return [found[name] for found in rows]

    def misses(self, name):
        """The shares of intervals that lie wholly above the truth, and wholly below it."""
        truths = (run.rows(False, self.scope, "run")[name] for run in self.runs)
        ends = zip(self.column(f"{name}_low"), self.column(f"{name}_high"), truths, strict=True)
        low, high = np.hstack([(low - truth, high - truth) for low, high, truth in ends])
        given = ~np.isnan(low)
        return np.mean(low[given] > 0), np.mean(high[given] < 0)

    def covered(self, name):
        return 1 - sum(self.misses(name))

    def flattering(self, name):
        return self.misses(name)[name in ("brier", "silent_error_rate")]

    def thresholds(self, target):
        """The shares that recommend one and that break the target, and the mean automation."""
        found = self.column("recommended_threshold", target)
        curves = (run.curves[self.scope] for run in self.runs)
        errors, automation = np.hstack([at(t) for at, t in zip(curves, found, strict=True)])
        return np.mean(~np.isnan(np.hstack(found))), np.mean(errors > target), automation.mean()

    def __len__(self):
        return sum(map(len, self.column("documents")))


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def report(runs, *keys):
    """Print percentages with `cluster_by`, and in brackets without."""

    def both(figures):
        return [f"{100 * a:.1f} ({100 * b:.1f})" for a, b in zip(*figures, strict=True)]

    for scope, period in itertools.product(SCOPES, ("day", "week", "window")):
        pair = [Trials(runs, clustered, scope, period) for clustered in (True, False)]
        place = (*keys, scope, period, len(pair[0]))
        if period != "window":
            covered = both([*map(one.covered, FIGURES)] for one in pair)
            flattering = both([max(map(one.flattering, FIGURES))] for one in pair)
            show("coverage", *place, *covered, *flattering)
        for target in TARGETS:
            show("threshold", *place, target, *both(one.thresholds(target) for one in pair))


def report_weights(documents):
    truth = Run(days := Traffic(seed=400, days=DAYS[documents], weekday_documents=documents))
    [true] = truth.rows(False, "whole", "run")["perfect_rate"]
    for weighted, run in ((True, truth), (False, Run(replace(days, weighted=False)))):
        rows = run.rows(True, "whole", "day")
        covered = (rows["perfect_rate_low"] <= true) & (true <= rows["perfect_rate_high"])
        figures = true, rows["perfect_rate"], covered, rows["labels_representative"] == 0
        show("weights", documents, weighted, len(covered), *(f"{np.mean(x):.1%}" for x in figures))


def main():
    place = ("traffic", "documents", "scope", "period", "trials")
    show("coverage", *place, *FIGURES, "most often flattering")
    show("threshold", *place, "target", "recommends", "breaks the target", "automation")
    show("weights", "documents", "weighted", "days", "perfect rate", "mean", "covered", "marked")
    for (name, traffic), (documents, days) in itertools.product(TRAFFIC.items(), DAYS.items()):
        sized = replace(traffic, days=days, weekday_documents=documents)
        report([Run(replace(sized, seed=seed)) for seed in SEEDS[name]], name, documents)
    for documents in (300, 5000):
        report_weights(documents)


if __name__ == "__main__":
    main()
