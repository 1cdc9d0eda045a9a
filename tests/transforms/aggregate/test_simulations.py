"""Smaller runs of benchmarks.statistics, against the same targets."""

import pytest

from benchmarks import statistics


@pytest.mark.parametrize(("audit_rate", "trials"), [(1, 2000), (0.2, 1000)])
def test_intervals_cover(audit_rate, trials):
    covered = statistics.coverage(2000, audit_rate, trials)
    assert {name: share for name, share in covered.items() if not 0.93 <= share <= 0.98} == {}


@pytest.mark.parametrize(
    ("curve", "documents", "audit_rate", "trials"),
    [
        (statistics.JUST_ABOVE, 1_000, 1, 2000),
        (statistics.RISING, 5_000, 1, 400),
        (statistics.RISING, 8_000, 0.5, 300),
        (statistics.HIDDEN, 8_000, 0.1, 300),
    ],
)
def test_the_threshold_keeps_its_target(curve, documents, audit_rate, trials):
    result = statistics.thresholds(curve, documents, audit_rate, trials)
    assert result["breaks_target"] <= 0.05
    assert curve is not statistics.RISING or result["recommended"] > 0.8


def test_the_threshold_gives_up_little_automation():
    assert statistics.thresholds(statistics.RISING, 50_000, 1, 40)["automation"] >= 0.7 - 0.05


def test_weights_recover_the_true_q():
    result = statistics.leaning_labels(10_000, weighted=True, trials=100)
    assert result["mean_q"] == pytest.approx(result["true_q"], abs=0.001)
    assert result["representative"] >= 0.99


def test_without_weights_the_lean_is_marked():
    result = statistics.leaning_labels(1_000, weighted=False, trials=200)
    assert result["mean_q"] < result["true_q"] - 0.02
    assert result["representative"] == 0
