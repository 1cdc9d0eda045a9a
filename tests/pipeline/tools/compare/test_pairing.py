"""Which documents are compared, and whose failure a missing answer is."""

import pytest

from docscore import Settings, UsageError
from docscore.tools.compare.gate import compare
from docscore.transforms.core.days import Days
from tests.pipeline.tools.compare.outputs import WIDE, answers, day, labels, output


def q(result):
    return result.measures["q"].baseline, result.measures["q"].candidate


def ids(number, size=100):
    return range(number * size, (number + 1) * size)


def test_a_document_that_one_model_left_unanswered_is_its_empty_prediction(tmp_path):
    folder = output(
        tmp_path, labels(range(100)), answers("a", range(2, 100)), answers("b", range(90))
    )
    result = compare(folder, "a", "b")
    assert q(result) == pytest.approx((0.98, 0.90))
    assert result.measures["f1"].candidate == pytest.approx(2 * 180 / (2 * 180 + 20))
    assert result.measures["safe_automation_rate"].candidate == pytest.approx(0.90)
    assert (result.baseline.unanswered, result.candidate.unanswered) == (2, 10)
    assert [loss.document_id for loss in result.worst_documents] == list(map(str, range(90, 100)))
    assert not any(loss.answered for loss in result.worst_documents)
    assert result.verdict == "fail"


def test_missing_answers_leave_room_among_the_worst_documents(tmp_path):
    models = answers("a", range(100)), answers("b", range(80), wrong=range(20))
    worst = compare(output(tmp_path, labels(range(100)), *models), "a", "b").worst_documents
    assert [loss.candidate_q for loss in worst] == [0] * 5 + [0.5] * 5


def test_a_candidate_switched_on_at_noon_fails_with_a_hint(tmp_path):
    live = answers("a", ids(0), 0), answers("a", ids(1), 1)
    trial = answers("b", range(50, 100), 0, shadow=True), answers("b", ids(1), 1, shadow=True)
    folder = output(tmp_path, labels(range(200)), *live, *trial)
    result = compare(folder, "a", "b")
    assert result.verdict == "fail" and "only part of that day" in result.notes[0]
    assert compare(folder, "a", "b", days=Days(first=day(1)), tolerances=WIDE).passed


def test_days_before_and_after_the_candidates_trial_are_not_its_failures(tmp_path):
    live = [answers("a", ids(n), n) for n in range(5)]
    folder = output(tmp_path, labels(range(500)), *live, answers("b", ids(2), 2, shadow=True))
    result = compare(folder, "a", "b", tolerances=WIDE)
    assert (result.verdict, result.days, q(result)) == ("pass", [day(2)], (1, 1))
    assert "400 labelled documents of the baseline" in result.notes[0]


@pytest.mark.parametrize("shadow", [False, True])
def test_a_whole_day_lost_in_the_middle_of_the_trial_is_a_failure(tmp_path, shadow):
    live = [answers("a", ids(n), n) for n in range(3)]
    trial = [answers("b", ids(n), n, shadow=shadow) for n in (0, 2)]
    result = compare(output(tmp_path, labels(range(300)), *live, *trial), "a", "b")
    assert q(result) == pytest.approx((1, 2 / 3))
    assert f"100 of them fell on {day(1)}" in result.notes[0]


def test_a_day_on_which_the_candidate_had_taken_over_is_not_the_baselines_failure(tmp_path):
    live = [answers("a", ids(n), n) for n in (0, 2)]
    trial = [answers("b", ids(n), n, shadow=n != 1) for n in range(3)]
    result = compare(output(tmp_path, labels(range(300)), *live, *trial), "a", "b")
    assert (q(result), result.baseline.labeled) == ((1, 1), 200)


def test_traffic_that_a_third_live_model_served_is_not_the_baselines_failure(tmp_path):
    served = answers("a", range(100)), answers("other", range(100, 300))
    shadow = answers("b", range(300), wrong=range(20), shadow=True)
    result = compare(output(tmp_path, labels(range(300)), *served, shadow), "a", "b")
    assert q(result) == pytest.approx((1, 0.9))
    assert result.verdict == "fail"


def test_a_fallback_model_does_not_hide_the_candidates_crashes(tmp_path):
    live = answers("b", range(90)), answers("fallback", range(90, 100))
    folder = output(tmp_path, labels(range(100)), *live, answers("a", range(100), shadow=True))
    assert q(compare(folder, "a", "b")) == (1, 0.9)


def test_a_third_model_on_the_same_documents_excuses_nothing(tmp_path):
    models = answers("a", range(100)), answers("other", range(100)), answers("b", range(90))
    folder = output(tmp_path, labels(range(100)), *models)
    assert (q(compare(folder, "a", "b")), q(compare(folder, "b", "a"))) == ((1, 0.9), (0.9, 1))


def test_a_crash_of_the_live_model_counts_once_and_a_crash_of_both_not_at_all(tmp_path):
    truth = labels(range(105), processed_at=day(0))
    folder = output(tmp_path, truth, answers("a", range(90)), answers("b", range(100), shadow=True))
    result = compare(folder, "a", "b")
    assert (q(result), result.baseline.labeled) == ((0.9, 1), 100)
    assert "Left out: 5 labelled documents that neither model answered." in result.notes


def test_a_replay_on_a_later_day_is_paired_by_id(tmp_path):
    live = [answers("a", ids(n), n, wrong=[0]) for n in range(6)]
    replay = answers("b", range(10, 200), 5, wrong=[150], shadow=True)
    result = compare(output(tmp_path, labels(range(600)), *live, replay), "a", "b")
    assert (result.candidate.labeled, result.candidate.unanswered) == (200, 10)
    assert q(result) == pytest.approx((199.5 / 200, 189.5 / 200))


def test_a_range_that_cuts_off_the_baselines_answers_does_not_help_a_replay(tmp_path):
    live = [answers("a", ids(n), n) for n in range(3)]
    replay = answers("b", range(300), 5, wrong=range(0, 300, 10))
    folder = output(tmp_path, labels(range(300)), *live, replay)
    assert q(compare(folder, "a", "b", days=Days(first=day(1)))) == pytest.approx((1, 0.95))


def test_documents_scored_every_night_count_once_with_their_latest_answers(tmp_path):
    def nights(*numbers):
        for n in numbers:
            yield answers("a", range(100), n, wrong=range(n))
            yield answers("b", range(100), n, wrong=range(50, 50 + 2 * n))

    only_baseline = answers("a", range(100), 4, wrong=range(100))
    once = compare(output(tmp_path / "once", labels(range(100)), *nights(3)), "a", "b")
    often = output(tmp_path / "often", labels(range(100)), *nights(1, 2, 3), only_baseline)
    assert compare(often, "a", "b").measures == once.measures
    assert compare(often, "a", "b").fields == once.fields


def test_a_models_live_answer_counts_before_its_shadow_one(tmp_path):
    both_ways = answers("a", range(50), wrong=range(50), shadow=True), answers("a", range(50))
    result = compare(
        output(tmp_path, labels(range(50)), *both_ways, answers("b", range(50))), "a", "b"
    )
    assert q(result) == (1, 1)
    assert [field.f1.baseline for field in result.fields] == [1, 1]


def test_a_label_that_changed_between_two_days_scorings_is_left_out(tmp_path):
    output(tmp_path, labels(range(90)), answers("a", range(100)))
    truth = labels(range(5), ["total"]) + labels(range(5, 100))
    result = compare(output(tmp_path, truth, answers("b", range(100), 1)), "a", "b")
    assert (q(result), result.baseline.labeled) == ((1, 1), 85)
    assert any("15 labels that arrived or changed" in note for note in result.notes)


def test_a_candidate_run_on_the_audited_labels_alone_takes_their_weights(tmp_path):
    reviewed, audited = range(100), range(100, 200)
    truth = labels(range(200))
    live = (
        answers("a", reviewed, wrong=reviewed, confidence=0.5, auto_processed=False),
        answers("a", range(100, 1100), auto_processed=True),
    )
    replay = (
        answers("b", reviewed, 1, wrong=reviewed, confidence=0.5, shadow=True),
        answers("b", audited, 1, shadow=True),
    )
    settings = Settings(automation={"audit_rate": 0.1})
    result = compare(
        output(tmp_path, truth, *live, *replay, settings=settings), "a", "b", tolerances=WIDE
    )
    safe = result.measures["safe_automation_rate"]
    assert (safe.baseline, safe.candidate) == pytest.approx((10 / 11, 10 / 11))
    assert q(result) == pytest.approx((21 / 22, 21 / 22))
    assert result.verdict == "pass"


@pytest.mark.parametrize("shared", [0, 5])
def test_little_overlap_asks_for_the_unpaired_flag(tmp_path, shared):
    split = answers("a", range(100 + shared)), answers("b", range(100, 200))
    with pytest.raises(UsageError, match="add --unpaired"):
        compare(output(tmp_path, labels(range(200)), *split), "a", "b")


def test_days_scored_under_other_settings_are_refused_with_a_way_out(tmp_path):
    for n, threshold in enumerate((0.8, 0.9, 0.9)):
        both = answers("a", ids(n), n), answers("b", ids(n), n)
        settings = Settings(automation={"threshold": threshold})
        folder = output(tmp_path, labels(ids(n)), *both, settings=settings)
    with pytest.raises(UsageError, match=f"different settings(.|\n)*--start-date {day(1)}"):
        compare(folder, "a", "b")
    assert compare(folder, "a", "b", days=Days(first=day(1)), tolerances=WIDE).passed


def test_a_slice_added_to_the_settings_is_compared_on_the_days_that_have_it(tmp_path):
    for n, slices in enumerate(((), ("customer",))):
        both = (answers(model, ids(n), n, customer="acme") for model in "ab")
        folder = output(tmp_path, labels(ids(n)), *both, settings=Settings(slices=slices))
    for paired in (True, False):
        result = compare(folder, "a", "b", paired=paired)
        assert [(part.title, part.labeled) for part in result.slices] == [("customer = acme", 100)]
        assert (result.baseline.labeled, len(result.fields)) == (200, 2)
