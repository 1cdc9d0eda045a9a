"""What the figures are held to, and which of them can be compared."""

import pytest

from docscore.tools.compare.gate import compare
from docscore.tools.compare.tolerances import TOLERANCES
from tests.pipeline.tools.compare.outputs import BY_CUSTOMER, answers, labels, output

FEW = range(200)


def erring(folder, count, before, after, **columns):
    """The baseline errs on the first `before` documents, and the candidate on the first `after`."""
    ids = range(count)
    old, new = (answers(m, ids, wrong=ids[:n], **columns) for m, n in (("a", before), ("b", after)))
    return output(folder, labels(ids), old, new)


@pytest.mark.parametrize(
    ("name", "baseline", "target", "size", "basis"),
    [
        ("silent_error_rate", 0.01, 0.01, 0.005, "50% of target_error_rate, which is 0.01"),
        ("silent_error_rate", 0.0, 0.001, 0.0005, "50% of target_error_rate, which is 0.001"),
        ("silent_error_rate", 0.06, 0.01, 0.015, "25% of the baseline's figure"),
        ("silent_error_rate", 0.4, 0.01, 0.04, "the most that a default allows"),
        ("flawed_rate", 0.14, 0.01, 0.021, "15% of the baseline's figure"),
        ("f1", 0.99, 0.01, 0.0025, "25% of the baseline's distance from 1"),
        ("safe_automation_rate", 0.08, 0.01, 0.02, "25% of the baseline's figure"),
    ],
)
def test_a_default_follows_the_baseline_and_the_target(name, baseline, target, size, basis):
    assert TOLERANCES[name].at(baseline, target) == (pytest.approx(size), basis, False)


def test_silent_errors_that_clearly_go_from_10_to_23_in_a_thousand_fail(tmp_path):
    folder = erring(tmp_path, 1000, 10, 23)
    result = compare(folder, "a", "b")
    assert (result.verdict, result.reasons[0].subject) == ("fail", "Silent error rate")
    given = compare(folder, "a", "b", tolerances={"silent_error_rate": 0.04})
    assert given.measures["silent_error_rate"].status == "pass"


@pytest.mark.parametrize(("after", "status"), [(49, "pass"), (50, "fail")])
def test_a_clear_rise_by_a_quarter_fails_even_within_the_tolerance(tmp_path, after, status):
    silent = compare(erring(tmp_path, 4000, 40, after), "a", "b").measures["silent_error_rate"]
    assert silent.low > 0 and silent.worst_case < silent.tolerance
    assert silent.status == status


def test_more_flawed_documents_fail_though_all_go_to_review(tmp_path):
    result = compare(erring(tmp_path, 1000, 140, 180, confidence=0.5), "a", "b")
    assert (result.verdict, result.reasons[0].subject) == ("fail", "Flawed documents")


def test_a_slice_is_held_to_its_own_baseline(tmp_path):
    models = (
        answers(m, FEW, customer="easy")
        + answers(m, range(200, 400), wrong=range(220), customer="hard")
        for m in "ab"
    )
    result = compare(output(tmp_path, labels(range(400)), *models, settings=BY_CUSTOMER), "a", "b")
    found = {s.slice_value: s.measures["silent_error_rate"].tolerance for s in result.slices}
    assert found == pytest.approx({"easy": 0.005, "hard": 0.025})


def test_a_flawless_modest_candidate_passes_against_a_baseline_without_confidences(tmp_path):
    def with_row(rows):
        return [row | {"line_item": 0} if row["field"] == "number" else row for row in rows]

    old = answers("a", FEW, wrong=range(30), confidence=None, customer="one")
    new = answers("b", FEW, confidence=0.75, customer="one")
    folder = output(tmp_path, *map(with_row, (labels(FEW), old, new)), settings=BY_CUSTOMER)
    result, back = compare(folder, "a", "b"), compare(folder, "b", "a")
    q = result.measures["q"]
    assert q.candidate < q.baseline and "only the candidate gives confidences" in q.reason
    assert result.passed and not result.worst_documents
    assert (back.verdict, back.measures["q"].status) == ("fail", "not_checked")


def test_a_q_without_confidence_terms_is_still_compared(tmp_path):
    models = answers("a", FEW, confidence=None), answers("b", FEW, wrong=range(30))
    result = compare(output(tmp_path, labels(FEW), *models), "a", "b")
    assert result.measures["q"].status == "fail"
