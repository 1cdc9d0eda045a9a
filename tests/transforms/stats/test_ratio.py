"""The two ends of a ratio's interval."""

import numpy as np
import pytest
from scipy.stats import binomtest

from docscore.transforms.stats.ratio import Ratio, Terms


def interval(scores, weights=1):
    terms = Terms.of_mean(np.array(scores, float)).weighted(np.ones(len(scores)) * weights)
    return Ratio(*map(np.sum, terms)).interval()


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (1, 2), (0, 9), (1, 40), (39, 40), (40, 40)])
def test_a_plain_share_gets_wilsons_interval(hits, trials):
    wilson = binomtest(hits, trials).proportion_ci(method="wilson")
    assert interval(np.arange(trials) < hits) == pytest.approx(wilson)


def test_light_errors_do_not_vouch_for_heavy_documents():
    weights = np.repeat([1, 20], [30, 10])  # a review queue, and an audit that found nothing
    flawless, flawed = (interval(np.arange(40) >= errors, weights)[0] for errors in (0, 3))
    assert flawed < flawless


def test_a_rate_and_its_complement_have_one_interval():
    rng = np.random.default_rng(0)
    scores, weights = rng.random(50) ** 6, rng.choice([1, 20], 50)
    low, high = interval(scores, weights)
    assert interval(1 - scores, weights) == pytest.approx((1 - high, 1 - low))


def test_a_few_documents_that_agree_prove_little():
    low, high = interval([0.9] * 3)
    assert low < 0.7 and high > 0.95
    assert interval([0.5001] * 3) == pytest.approx(interval([0.4999] * 3), abs=0.001)
