"""What passes, what fails and what cannot be told."""

import dataclasses
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.gate import SETUPS, store, trial
from docscore import Settings
from docscore.tools.compare.checks import harm_tests
from docscore.tools.compare.gate import compare
from docscore.transforms.schema.metrics import BRIER, Q
from docscore.transforms.stats.paired import Difference
from tests.pipeline.tools.compare.models import HEADER, make_documents, read
from tests.pipeline.tools.compare.outputs import BY_CUSTOMER, WIDE, answers, labels, output

MANY = range(400)


def statuses(result):
    return {name: check.status for name, check in result.measures.items()}


@pytest.fixture(scope="module")
def live():
    """Documents, and the baseline's reading of them, with 2% of values wrong."""
    rng = np.random.default_rng(0)
    documents = make_documents(rng, 5000)
    return documents, read(rng, documents)


def shadowed(folder, live, new, *, answered=None, audit_rate=None):
    """With `audit_rate`, the labels are the baseline's review queue and that share of the rest."""
    documents, old = live
    if not dataclasses.is_dataclass(new):
        new = read(np.random.default_rng(1), documents, new)
    truth = documents.rows()
    if audit_rate is not None:
        audited = np.random.default_rng(2).random(len(documents)) < audit_rate
        truth = truth.filter((~old.automated | audited)[documents.owner])
    settings = Settings(slices=("customer",), automation={"audit_rate": audit_rate or None})
    store(folder, truth, old.rows("a"), new.rows("b", live=False, only=answered), settings=settings)
    return compare(str(folder), "a", "b")


def test_on_20000_labels_an_equal_model_passes_and_twice_the_silent_errors_fail():
    setup = SETUPS["full"]._replace(candidates=("equal", "1% of totals wrong"))
    equal, doubled = trial(setup, 0).values()
    assert (equal.verdict, statuses(doubled)["silent_error_rate"]) == ("pass", "fail")


def test_raising_every_confidence_gains_q_and_fails(tmp_path, live):
    result = shadowed(tmp_path, live, replace(live[1], confidence=np.ones_like(live[1].confidence)))
    assert result.measures["q"].direction == "better"
    assert statuses(result)["brier"] == statuses(result)["silent_error_rate"] == "fail"
    assert result.verdict == "fail"


def test_dropping_the_hardest_documents_fails(tmp_path, live):
    easy = live[0].difficulty <= np.quantile(live[0].difficulty, 0.95)
    result = shadowed(tmp_path, live, 0.02, answered=easy)
    assert result.measures["brier"].direction == "better"
    assert (result.verdict, result.candidate.unanswered) == ("fail", 250)


def test_the_baselines_review_queue_hides_a_loss_so_the_gate_asks_for_an_audit(tmp_path, live):
    queue, audited = (shadowed(tmp_path, live, 0.03, audit_rate=rate) for rate in (0, 0.1))
    assert statuses(queue)["q"] == "pass"
    assert not queue.passed and not queue.baseline.labels_representative
    assert "audit sample" in queue.reasons[0].message
    assert audited.verdict == "fail" and audited.baseline.labels_representative
    assert shadowed(tmp_path, live, 0.01, audit_rate=0.1).passed


@pytest.mark.parametrize("subject", ["customer = customer-5", "header.total"])
def test_one_harmed_part_fails_a_candidate_that_is_better_overall(tmp_path, live, subject):
    documents = live[0]
    rates = {
        "customer = customer-5": np.where(documents.customer[documents.owner] == 5, 0.08, 0.015),
        "header.total": np.where(documents.field == HEADER.index("total"), 0.06, 0.015),
    }
    result = shadowed(tmp_path, live, rates[subject])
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
    folder = output(tmp_path, labels(range(5008)), old, new, settings=BY_CUSTOMER)
    assert compare(folder, "a", "b").slices[0].harmed
    result = compare(folder, "a", "b", tolerances=WIDE)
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


def test_on_wnut_entities_are_judged_by_f1_and_flawed_documents(shared_data, tmp_path):
    result = compare(public(shared_data, "wnut17", tmp_path), "uh_ritual", "drexel_cci")
    f1 = result.measures["f1"]
    assert (f1.baseline, f1.candidate) == pytest.approx((0.4186, 0.2630), abs=1e-4)
    checked = {name for name, status in statuses(result).items() if status != "not_checked"}
    assert checked == {"flawed_rate", "f1"}
    assert result.verdict == "fail"
    assert result.worst_documents[0].candidate_q is None
