"""Traffic splits, where no document has both models' answers."""

import pytest

from benchmarks.gate import SETUPS, trial
from docscore import Settings, UsageError
from docscore.tools.compare.gate import compare
from tests.pipeline.tools.compare.outputs import BY_CUSTOMER, WIDE, answers, day, labels, output


def traffic(*groups):
    """Labels and predictions from (model, documents, share wrong, other columns)."""
    predictions, first = [], 0
    for model, count, share, columns in groups:
        ids = range(first, first + count)
        predictions += answers(model, ids, wrong=ids[: round(share * count)], **columns)
        first += count
    return labels(range(first)), predictions


def split(folder, truth, predictions, settings=BY_CUSTOMER):
    folder = output(folder, truth, predictions, settings=settings)
    return compare(folder, "a", "b", paired=False, tolerances=WIDE)


@pytest.mark.parametrize(
    ("easy", "hard", "settings"),
    [
        ({"customer": "easy"}, {"customer": "hard"}, BY_CUSTOMER),
        ({"on": 0}, {"on": 1}, Settings()),
        (
            {"customer": "one", "language": "de"},
            {"customer": "one", "language": "ja"},
            Settings(slices=("customer", "language")),
        ),
    ],
)
def test_a_worse_model_given_the_easy_traffic_is_seen_to_be_worse(tmp_path, easy, hard, settings):
    inputs = traffic(
        ("a", 200, 0.0, easy), ("a", 800, 0.4, hard), ("b", 800, 0.1, easy), ("b", 200, 0.6, hard)
    )
    result = split(tmp_path, *inputs, settings)
    silent, total = result.measures["silent_error_rate"], result.fields[0]
    assert (silent.baseline, silent.candidate) == pytest.approx((0.2, 0.35))
    assert result.measures["q"].difference == pytest.approx(-0.075)
    assert result.measures["safe_automation_rate"].difference == pytest.approx(-0.15)
    assert (total.field, total.harmed) == ("total", True)
    assert (total.f1.baseline, total.f1.candidate) == pytest.approx((0.8, 0.65))
    assert (result.verdict, result.worst_documents) == ("fail", [])


def test_the_interval_is_that_of_two_independent_samples(tmp_path):
    result = split(tmp_path, *traffic(("a", 1000, 0.1, {}), ("b", 500, 0.2, {})), Settings())
    margin = 1.965 * (0.1 * 0.9 / 1000 + 0.2 * 0.8 / 500) ** 0.5
    for change in (result.measures["silent_error_rate"], result.fields[0].f1):
        assert change.high - change.difference == pytest.approx(margin, rel=0.01)


def test_only_days_and_slices_that_both_models_had_are_compared(tmp_path):
    shared = {"customer": "both", "on": 1}
    inputs = traffic(
        ("a", 100, 1.0, {"customer": "both", "on": 0}),
        ("a", 100, 1.0, {"customer": "baseline only", "on": 1}),
        ("a", 300, 0.0, shared),
        ("b", 300, 0.0, shared),
    )
    result = split(tmp_path, *inputs)
    assert (result.passed, result.days, result.measures["q"].baseline) == (True, [day(1)], 1)
    assert [field.f1.baseline for field in result.fields] == [1, 1]
    assert "Left out: 100 labelled documents of the baseline" in result.notes[0]


@pytest.mark.parametrize(
    ("elsewhere", "message"),
    [({"customer": "x", "on": 1}, "share no day"), ({"customer": "y"}, "share of every slice")],
)
def test_arms_with_nothing_in_common_cannot_be_compared(tmp_path, elsewhere, message):
    with pytest.raises(UsageError, match=message):
        split(tmp_path, *traffic(("a", 50, 0, {"customer": "x"}), ("b", 50, 0, elsewhere)))


def test_an_arm_without_labels_is_not_a_pass(tmp_path):
    _, predictions = traffic(("a", 50, 0, {}), ("b", 50, 0, {}))
    assert split(tmp_path, labels(range(50)), predictions, Settings()).verdict == "inconclusive"


@pytest.mark.parametrize(("lost", "charged"), [(10, 0), (40, 30)])
def test_crashes_beyond_the_usual_rate_count_against_the_candidate(tmp_path, lost, charged):
    truth = labels(range(510), processed_at=day(0))
    truth += labels(range(1000, 1500 + lost), processed_at=day(1))
    predictions = answers("a", range(500)) + answers("a", range(1000, 1250), 1)
    result = split(tmp_path, truth, predictions + answers("b", range(1250, 1500), 1), Settings())
    assert result.measures["q"].candidate == pytest.approx(250 / (250 + charged))
    assert result.fields[0].f1.candidate == pytest.approx(500 / (500 + charged))
    assert result.passed == (not charged)


def test_labels_from_the_review_queues_are_not_a_pass(tmp_path):
    doubtful, sure = {"confidence": 0.5}, {}
    _, predictions = traffic(*((m, 200, 0, kind) for kind in (doubtful, sure) for m in "ab"))
    result = split(tmp_path, labels(range(400)), predictions, Settings())
    assert not result.passed and "audit sample" in result.reasons[0].message


def test_generated_splits():
    equal, doubled = trial(SETUPS["split"], 0).values()
    assert (equal.verdict, doubled.verdict) == ("pass", "fail")
