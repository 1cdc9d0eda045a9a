import numpy as np
import pytest
from scipy import stats

from docscore.transforms.stats.paired import cluster_units, paired_difference, unpaired_difference
from docscore.transforms.stats.ratio import Terms


def test_means_of_equal_weight_give_the_paired_t_test():
    before, after = np.random.default_rng(0).random((2, 25))
    found = paired_difference(Terms.of_mean(before), Terms.of_mean(after), np.full(25, 3.0))
    expected = stats.ttest_rel(after, before)
    assert found.interval(0.9) == pytest.approx(tuple(expected.confidence_interval(0.9)))
    assert found.p_value == pytest.approx(expected.pvalue)


def test_separate_sets_have_welchs_standard_error():
    before, after = np.split(np.random.default_rng(0).random(70), [30])
    found = unpaired_difference(
        Terms.of_mean(before), np.ones(30), Terms.of_mean(after), np.ones(40)
    )
    expected = stats.ttest_ind(after, before, equal_var=False)
    assert found.value / found.standard_error == pytest.approx(expected.statistic)


def test_intervals_of_weighted_ratios_cover_the_truth_though_values_fail_together():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        values = chance.integers(1, 20, 200).astype(float)
        before = chance.binomial(values.astype(int), 0.9).astype(float)
        after = before * (chance.random(200) > 0.3)
        weights = chance.choice([1.0, 5.0], 200)
        low, high = paired_difference(
            Terms(before, values), Terms(after, values), weights
        ).interval()
        covered += low <= -0.9 * 0.3 <= high
    assert 925 <= covered <= 970


def test_repeating_a_documents_rows_adds_no_certainty():
    before, after = np.random.default_rng(0).random((2, 10))
    document = np.repeat(np.arange(10), 30)
    repeated = (
        Terms(np.bincount(document, s[document]), np.bincount(document)) for s in (before, after)
    )
    once = paired_difference(Terms.of_mean(before), Terms.of_mean(after), np.ones(10))
    assert paired_difference(*repeated, np.ones(10)).interval() == pytest.approx(once.interval())


def test_a_unit_is_a_cluster_on_one_day_or_a_document_without_a_cluster():
    day, cluster = np.array([7, 7, 8, 8, 8, 8]), np.array([3, 3, 3, 0, -1, -1], np.int16)
    units = cluster_units(day, cluster)
    assert units[0] == units[1] and len(set(units)) == 5
    assert cluster_units(day, np.full(6, -1)) is None


@pytest.mark.parametrize("paired", [True, False])
def test_intervals_cover_the_truth_though_clusters_fail_together(paired):
    chance, plain, clustered = np.random.default_rng(0), 0, 0
    for _ in range(500):
        units = np.repeat(np.arange(40), chance.integers(1, 30, 40))
        rates, weights = chance.beta(1, 3, (2, 40)), np.ones(len(units))
        before, after = (Terms.of_mean(chance.binomial(1, r[units]) * 1.0) for r in rates)
        found = [
            paired_difference(before, after, weights, given)
            if paired
            else unpaired_difference(before, weights, after, weights, (given, given))
            for given in (None, units)
        ]
        plain, clustered = plain + (found[0].p_value > 0.05), clustered + (found[1].p_value > 0.05)
    assert plain < 400 and 460 <= clustered <= 490


def test_clusters_never_narrow_an_interval():
    before, after = map(Terms.of_mean, np.random.default_rng(0).random((2, 25)))
    one_cluster = paired_difference(before, after, np.ones(25), np.zeros(25, int))
    assert one_cluster == paired_difference(before, after, np.ones(25))


@pytest.mark.parametrize("values", [[], [0.5], [np.nan, np.nan]])
def test_too_few_documents_give_no_interval(values):
    terms = Terms.of_mean(np.array(values))
    assert np.isnan(paired_difference(terms, terms, np.ones(len(values))).interval()).all()
