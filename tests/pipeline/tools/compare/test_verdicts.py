"""What passes, what fails and what cannot be told."""

import pyarrow.parquet as pq
import pytest

from benchmarks.gate import trial
from benchmarks.gate_models import store
from docscore import Settings
from docscore.tools.compare.checks import harm_tests
from docscore.tools.compare.gate import compare
from docscore.transforms.schema.metrics import BRIER, Q
from docscore.transforms.stats.paired import Difference
from tests.pipeline.tools.compare.outputs import BY_CUSTOMER, answers, labels, output

MANY = range(400)


def statuses(result):
    return {name: check.status for name, check in result.measures.items()}


def test_an_equally_good_candidate_passes_on_5000_documents():
    assert sum(trial("equal", seed).passed for seed in range(20)) >= 19


def test_raising_every_confidence_gains_q_and_fails():
    result = trial("overconfident", 0)
    assert result.measures["q"].direction == "better"
    assert statuses(result)["brier"] == statuses(result)["silent_error_rate"] == "fail"
    assert result.verdict == "fail"


def test_dropping_the_hardest_documents_fails():
    result = trial("drops_hardest", 0)
    assert result.measures["brier"].direction == "better"
    assert (result.verdict, result.candidate.unanswered) == ("fail", 250)


def test_the_baselines_review_queue_hides_a_loss_so_the_gate_asks_for_an_audit():
    queue, audited = trial("worse_on_review_queue", 0), trial("worse_with_audit", 0)
    assert statuses(queue)["q"] == "pass"
    assert not queue.passed and not queue.baseline.labels_representative
    assert "audit sample" in queue.reasons[0].message
    assert audited.verdict == "fail" and audited.baseline.labels_representative
    assert trial("better_with_audit", 0).passed


@pytest.mark.parametrize(
    ("scenario", "subject"),
    [("harms_slice", "customer = customer-5"), ("harms_field", "header.total")],
)
def test_one_harmed_part_fails_a_candidate_that_is_better_overall(scenario, subject):
    result = trial(scenario, 0)
    assert set(statuses(result).values()) == {"pass"}
    assert (result.verdict, [reason.subject for reason in result.reasons]) == ("fail", [subject])


def test_evidence_against_a_part_is_corrected_for_the_number_of_parts():
    suspect, quiet = Difference(0.9, 0.87, 0.01, 1e9), Difference(0.9, 0.9, 0.01, 1e9)
    [alone] = harm_tests([(Q, suspect, 0.005)])
    among, *others = harm_tests([(Q, suspect, 0.005), *[(Q, quiet, 0.005)] * 19])
    assert alone.harmed and alone.adjusted_p_value == pytest.approx(0.00621, abs=1e-5)
    assert not among.harmed and among.adjusted_p_value == pytest.approx(20 * 0.00621, abs=1e-3)
    assert not any(other.harmed for other in others)
    assert not harm_tests([(BRIER, suspect, 0.002)])[0].harmed


def test_a_certain_loss_within_the_tolerance_harms_no_part():
    [found] = harm_tests([(Q, Difference(0.9, 0.897, 1e-5, 1e6), 0.005)])
    assert (found.direction, found.harmed) == ("worse", False)


def test_a_small_customer_that_breaks_altogether_fails(tmp_path):
    large, small = range(5000), range(5000, 5008)
    old = answers("a", large, customer="large") + answers("a", small, customer="small")
    new = answers("b", large, customer="large") + answers("b", small, wrong=small, customer="small")
    result = compare(
        output(tmp_path, labels(range(5008)), old, new, settings=BY_CUSTOMER), "a", "b"
    )
    assert [reason.subject for reason in result.reasons] == ["customer = small"]
    assert result.slices[0].thin


@pytest.mark.parametrize("count", [0, 1, 2, 29, 50])
def test_a_few_documents_that_agree_are_not_a_pass(tmp_path, count):
    ids = range(max(count, 1))
    truth = labels(range(count)) + labels(["unrelated"])
    result = compare(output(tmp_path, truth, answers("a", ids), answers("b", ids)), "a", "b")
    assert result.verdict == "inconclusive"
    assert (result.reasons[0].kind == "labels") == (count < 30)


def test_many_labels_with_their_weight_on_a_few_are_too_few(tmp_path):
    truth = labels(range(3), sample_weight=1000.0) + labels(MANY[3:], sample_weight=1.0)
    result = compare(output(tmp_path, truth, answers("a", MANY), answers("b", MANY)), "a", "b")
    assert not result.passed and "worth 4 of equal weight" in result.reasons[0].message


def test_labels_without_values_show_nothing(tmp_path):
    empty = [[row | {"value": ""} for row in rows] for rows in (labels(MANY), answers("a", MANY))]
    other = [row | {"model_version": "b"} for row in empty[1]]
    assert compare(output(tmp_path, *empty, other), "a", "b").verdict == "inconclusive"


def test_confidences_may_be_gained_or_absent_but_not_lost(tmp_path):
    plain = (answers(name, MANY, confidence=None) for name in ("plain", "plain too"))
    folder = output(tmp_path, labels(MANY), answers("sure", MANY), *plain)
    gained, absent = compare(folder, "plain", "sure"), compare(folder, "plain", "plain too")
    assert gained.passed and absent.passed
    assert (
        absent.measures["brier"].baseline is absent.measures["silent_error_rate"].baseline is None
    )
    lost = statuses(compare(folder, "sure", "plain"))
    assert (lost["brier"], lost["safe_automation_rate"]) == ("inconclusive", "fail")
    waived = {"brier": 1, "safe_automation_rate": 1}
    assert compare(folder, "sure", "plain", tolerances=waived).passed


def test_silent_errors_where_the_baseline_automated_nothing_do_not_pass(tmp_path):
    wrong = MANY[::5]
    models = answers("a", MANY, wrong=wrong, confidence=None), answers("b", MANY, wrong=wrong)
    result = compare(output(tmp_path, labels(MANY), *models), "a", "b")
    assert [reason.subject for reason in result.reasons] == ["Silent error rate"]


def test_a_critical_field_that_no_label_checks_leaves_silent_errors_null(tmp_path):
    truth = labels(MANY, ["total"], labeled_fields=["total"])
    models = answers("a", MANY, wrong=[1]), answers("b", MANY, wrong=[1])
    result = compare(output(tmp_path, truth, *models), "a", "b")
    for name in ("silent_error_rate", "safe_automation_rate"):
        assert (result.measures[name].candidate, statuses(result)[name]) == (None, "not_checked")


def public(shared_data, name, folder):
    sides = (
        pq.read_table(shared_data / name / f"{s}.parquet") for s in ("ground_truth", "predictions")
    )
    store(folder, *sides, settings=Settings(default_type="text"))
    return str(folder)


def test_on_cord_v2_gains_q_clearly_and_v1_fails_against_it(shared_data, tmp_path):
    folder = public(shared_data, "cord", tmp_path)
    q = compare(folder, "v1", "v2").measures["q"]
    assert (q.baseline, q.candidate) == pytest.approx((0.334145, 0.631594), abs=1e-6)
    assert q.direction == "better" and q.low > 0.25
    back = compare(folder, "v2", "v1")
    assert (back.verdict, back.reasons[0].subject) == ("fail", "Q")


def test_on_wnut_entities_are_judged_by_f1_alone(shared_data, tmp_path):
    result = compare(public(shared_data, "wnut17", tmp_path), "uh_ritual", "drexel_cci")
    f1 = result.measures["f1"]
    assert (f1.baseline, f1.candidate) == pytest.approx((0.4186, 0.2630), abs=1e-4)
    assert {name for name, status in statuses(result).items() if status != "not_checked"} == {"f1"}
    assert result.verdict == "fail"
    assert result.worst_documents[0].candidate_q is None
