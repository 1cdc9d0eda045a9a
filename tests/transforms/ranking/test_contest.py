"""Which runs get a ranking, and on which documents."""

import pytest

from docscore.transforms.ranking import standings
from tests.transforms.ranking.contests import answers, labels, write


def ranked(nights, truth, *predictions):
    """Return the count of documents, and how many of them each ranked model skipped."""
    ranking = write(nights, truth, *predictions).json("--dry-run")["ranking"]
    if ranking is None:
        return None
    return ranking["documents"], {s["model_version"]: s["skipped"] for s in ranking["standings"]}


def traffic(on):
    return range(100 * on, 100 * on + 100)


def nightly(model, days, **columns):
    return [row for on in days for row in answers(model, traffic(on), on, **columns)]


def test_one_model_reads_no_documents(nights, monkeypatch):
    monkeypatch.delattr(standings, "Answers")
    assert ranked(nights, labels(range(50)), answers("a", range(40), rejected=[1])) is None


@pytest.mark.parametrize("days", [(None, None), (0, 0), (0, 1)])
def test_a_rollout_with_a_few_retries_is_no_comparison(nights, days):
    old, new = answers("v1", range(100), days[0]), answers("v2", range(95, 200), days[1])
    assert ranked(nights, labels(range(200)), old, new) is None


def test_nor_is_it_if_only_the_retried_documents_are_labelled(nights):
    old, new = answers("v1", range(100), 0), answers("v2", range(95, 200), 0)
    assert ranked(nights, labels(range(95, 100)), old, new) is None


def test_nor_if_the_new_model_redoes_the_old_documents(nights):
    new = answers("v2", range(300), 3) + nightly("v2", [3, 4])
    assert ranked(nights, labels(range(500)), nightly("v1", range(3)), new) is None


def test_a_live_fallback_is_no_rival_but_a_vendor_on_a_test_set_is(nights):
    truth = labels(range(100))
    assert ranked(nights, truth, answers("a", range(100), 0), answers("b", range(10), 0)) is None
    found = ranked(nights, truth, answers("a", range(100)), answers("b", range(10)))
    assert found == (100, {"a": 0, "b": 90})


def test_a_live_model_has_not_skipped_the_days_before_it_began(nights):
    found = ranked(nights, labels(range(400)), nightly("a", range(4)), nightly("b", range(1, 4)))
    assert found == (300, {"a": 0, "b": 0})


def test_the_last_documents_of_a_dated_test_set_can_be_skipped(nights):
    def spread(model, count):
        return [row for n in range(count) for row in answers(model, [n], n // 10)]

    found = ranked(nights, labels(range(50)), spread("a", 50), spread("b", 40))
    assert found == (50, {"a": 0, "b": 10})


@pytest.mark.parametrize("on", [None, 0])
def test_a_shadow_on_a_sample_is_compared_on_that_sample(nights, on):
    sample = answers("v2", range(0, 400, 10), on, shadow=True)
    write(nights, labels(range(400)), answers("v1", range(400), on, wrong=range(100)), sample)
    ranking = nights.json()["ranking"]
    assert (ranking["documents"], ranking["left_out"], ranking["sample_of"]) == (40, 360, "v2")
    assert [s["figures"]["q"] for s in ranking["standings"]] == [1, 35 / 40]


def test_a_shadow_owes_every_document_from_its_first_day_to_its_last(nights):
    shadow = nightly("v2", [1, 3], shadow=True)
    found = ranked(nights, labels(range(400)), nightly("v1", range(4)), shadow)
    assert found == (300, {"v1": 0, "v2": 100})


def test_the_live_model_owes_what_its_shadow_answered_beside_it(nights):
    live, shadow = answers("v1", range(80), 0), answers("v2", range(100), 0, shadow=True)
    assert ranked(nights, labels(range(100)), live, shadow) == (100, {"v1": 20, "v2": 0})


def test_but_not_what_another_live_model_served_or_what_was_replayed(nights):
    truth, shadow = labels(range(100)), answers("v3", range(100), 0, shadow=True)
    split = answers("v1", range(70), 0), answers("v2", range(70, 100), 0)
    assert ranked(nights, truth, *split, shadow) == (70, {"v1": 0, "v3": 0})
    replay = answers("v3", range(100), 1, shadow=True)
    assert ranked(nights, truth, split[0], replay) == (70, {"v1": 0, "v3": 0})


def test_a_trial_that_ended_a_week_ago_is_not_ranked(nights):
    live, shadow = nightly("v1", [0, 7]), nightly("v2", [0], shadow=True)
    assert ranked(nights, labels(range(800)), live, shadow) is None


def test_without_labels_nothing_is_ranked(nights):
    write(nights, labels([99]), answers("a", range(9), 0), answers("b", range(9), 0))
    assert nights.json("--date=2026-03-02")["ranking"] is None
