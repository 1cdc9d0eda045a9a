"""Intervals, thresholds and weights on days with a known truth."""

import numpy as np
import pytest

from benchmarks import statistics, traffic
from tests.transforms.aggregate import simulated_days

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("audit_rate", "trials"), [(1, 2000), (0.2, 1000)])
def test_intervals_cover(audit_rate, trials):
    covered = simulated_days.coverage(2000, audit_rate, trials)
    assert {name: share for name, share in covered.items() if not 0.93 <= share <= 0.98} == {}


@pytest.mark.parametrize(
    ("curve", "documents", "audit_rate", "trials"),
    [
        (simulated_days.JUST_ABOVE, 1_000, 1, 2000),
        (simulated_days.RISING, 5_000, 1, 400),
        (simulated_days.RISING, 8_000, 0.5, 300),
        (simulated_days.HIDDEN, 8_000, 0.1, 300),
    ],
)
def test_the_threshold_keeps_its_target(curve, documents, audit_rate, trials):
    result = simulated_days.thresholds(curve, documents, audit_rate, trials)
    assert result["breaks_target"] <= 0.05
    assert curve is not simulated_days.RISING or result["recommended"] > 0.8


def test_the_threshold_gives_up_little_automation():
    assert (
        simulated_days.thresholds(simulated_days.RISING, 50_000, 1, 40)["automation"] >= 0.7 - 0.05
    )


def test_weights_recover_the_true_q():
    result = simulated_days.leaning_labels(10_000, weighted=True, trials=100)
    assert result["mean_q"] == pytest.approx(result["true_q"], abs=0.001)
    assert result["representative"] >= 0.99


def test_without_weights_the_lean_is_marked():
    result = simulated_days.leaning_labels(1_000, weighted=False, trials=200)
    assert result["mean_q"] < result["true_q"] - 0.02
    assert result["representative"] == 0


def test_clusters_restore_coverage_on_traffic_in_bursts():
    days = traffic.Traffic(seed=7, days=210, weekday_documents=300, audit_rate=1, templates=3)
    plain, clustered = (
        np.mean([found.covered(name) for name in statistics.FIGURES])
        for found in (
            statistics.Trials([statistics.Run(days)], clustered, "whole", "day")
            for clustered in (False, True)
        )
    )
    assert plain < clustered
    assert 0.92 <= clustered <= 0.98
