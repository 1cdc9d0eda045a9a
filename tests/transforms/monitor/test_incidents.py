"""One incident gives one alert, which lasts as long as the fault and is new only once."""

import numpy as np
import pytest

from docscore.transforms.aggregate.merge import merge
from tests.transforms.monitor.helpers import (
    day,
    drift_row,
    healthy_store,
    named,
    settings_with,
    world,
)
from tests.transforms.monitor.world import HARD, Day, Fault

VANISHED = Fault("vanished", 1, 4)
ITS_ALERT = ("customer-04", "presence", "supplier")


def days_of(numbers, fault=None, model="v1", **changes):
    source = world()
    source.rng = np.random.default_rng(numbers[0])
    return {number: source.day(number, fault, **changes).sums(model) for number in numbers}


def test_the_end_of_a_fault_is_no_incident_although_it_lowers_the_automation_rate():
    store = healthy_store(settings_with(reference_days=8))
    results = store.run(days_of(range(28, 38), Fault("inflated", 1, 1)) | days_of([38, 39]))
    assert [len(result.new_alerts) for result in results] == [1] + [0] * 11
    assert drift_row(results[10], "automation_rate", slice_value="customer-01")["status"] == "ok"
    assert len(results[11].alerts) == 0


def test_a_fault_that_outlasts_the_reference_stays_one_alert_and_ends_with_the_fault():
    store = healthy_store(settings_with(reference_days=10))
    during = store.run(days_of(range(28, 43), VANISHED))
    assert [len(result.new_alerts) for result in during] == [1] + [0] * 14
    assert all(named(result.alerts) == [ITS_ALERT] for result in during)
    assert len({result.alerts["alert_id"][0] for result in during}) == 1
    last = during[-1].alerts.to_pylist()[0]
    assert (last["first_day"], last["today"]) == (day(28), 0)
    assert last["reference"] > 0.95

    after = store.run(days_of(range(43, 46)))
    assert [len(result.alerts) for result in after] == [0, 0, 0]
    assert drift_row(after[0], "q", slice_value="customer-04")["status"] == "ok"


def test_the_message_names_slice_field_today_and_reference():
    (result,) = healthy_store().run(days_of([28], VANISHED))
    (alert,) = result.alerts.to_pylist()
    assert alert["message"].startswith(
        "For customer 'customer-04' with model 'v1', the share of documents with header field "
        f"'supplier' is 0.0%, against {alert['reference']:.1%} on 28 reference days. Also, the "
        "silent error rate is 100.0%"
    )
    assert ", and Q is 0." in alert["message"]
    assert drift_row(result, "presence", "supplier", "customer-04")["alert_id"] == alert["alert_id"]


def test_a_rerun_and_a_lookback_raise_nothing_new():
    store, days = healthy_store(), days_of(range(28, 31), VANISHED)
    first = store.run({28: days[28]})
    results = [*store.run({28: days[28]}), *store.run(days)]
    assert len(first[0].new_alerts) == 1
    assert not any(len(result.new_alerts) for result in results)
    assert {r.alerts["alert_id"][0] for r in results} == {first[0].alerts["alert_id"][0]}


def test_late_labels_that_move_the_first_day_back_keep_the_alert_and_its_id():
    store, source = healthy_store(), world()
    days = [source.day(number, Fault("misread", 0.5, 4)) for number in (28, 29)]
    unlabeled, reported = store.run({28: days[0].unlabeled().sums(), 29: days[1].sums()})
    assert (len(unlabeled.alerts), len(reported.new_alerts)) == (0, 1)
    rescored, later = store.run({28: days[0].sums()})
    assert later.alerts["first_day"].to_pylist() == [day(28)]
    assert rescored.alerts["alert_id"] == later.alerts["alert_id"] == reported.alerts["alert_id"]
    assert len(rescored.new_alerts) == len(later.new_alerts) == 0


def test_an_alert_stays_open_on_a_day_without_the_labels_to_close_it():
    store = healthy_store()
    store.run(days_of([28], Fault("misread", 0.5, 4)))
    (waiting,) = store.run({29: world().day(29).unlabeled().sums()})
    assert waiting.alerts["last_drift_day"].to_pylist() == [day(28)]
    assert [notice.kind for notice in waiting.notices] == ["too_few_documents"]
    assert len(store.run(days_of([30]))[0].alerts) == 0


def with_faults(number, first, second):
    """Each fault strikes its own customer."""
    source = world()
    source.rng = np.random.default_rng(number)
    counts = dict(source.day(number, first).documents)
    counts[second.variant] = counts.get(second.variant, 0 * counts["healthy"])
    struck = source.rng.binomial(counts["healthy"][second.customer], second.share)
    counts[second.variant][second.customer] += struck
    counts["healthy"][second.customer] -= struck
    return Day(source.pool, counts, counts).sums()


@pytest.mark.parametrize(
    ("second", "its_alert"),
    [
        (Fault("vanished", 1, 7), ("customer-07", "presence", "supplier")),
        (Fault("failed", 0.5, 4), ("customer-04", "overconfidence", None)),
    ],
)
def test_an_open_alert_does_not_swallow_a_fresh_fault(second, its_alert):
    store, first = healthy_store(), Fault("vanished", 0.5, 4)
    store.run(days_of(range(28, 31), first))
    (result,) = store.run({31: with_faults(31, first, second)})
    assert named(result.new_alerts) == [its_alert]
    assert len(result.alerts) == 2


def test_one_field_failing_for_two_customers_is_one_alert():
    (result,) = healthy_store().run({28: with_faults(28, VANISHED, Fault("vanished", 1, 7))})
    assert named(result.alerts) == [ITS_ALERT]
    assert "Other slices affected: customer 'customer-07'." in result.alerts["message"][0].as_py()


def test_a_fall_in_q_that_the_mix_explains_is_noted_as_mix_and_not_as_a_fault():
    (result,) = healthy_store().run(days_of([28], sizes={HARD.start: 20_000}))
    q = drift_row(result, "q")
    assert q["effect"] < -0.015
    assert q["mix_effect"] + q["within_effect"] == pytest.approx(q["effect"], abs=2e-6)
    assert abs(q["within_effect"]) < 0.006
    assert q["status"] == "ok"
    assert drift_row(result, "mix", slice_value="customer-10")["status"] == "note"
    assert len(result.alerts) == 0


def test_labels_from_the_review_queue_alone_are_not_drift_but_do_not_hide_a_collapse():
    def reviewed_only(fault):
        whole = world().day(28, fault)
        labeled = {n: c * ~whole.pool[n].units["automated"] for n, c in whole.documents.items()}
        sums = Day(whole.pool, whole.documents, labeled).sums()
        return healthy_store().run({28: sums})[0]

    quiet = reviewed_only(None)
    assert drift_row(quiet, "q")["within_effect"] < -0.015
    assert len(quiet.alerts) == 0
    assert named(reviewed_only(Fault("misread", 1, 4)).alerts) == [
        ("customer-04", "f1", "supplier")
    ]


def test_labels_that_contradict_the_estimate_alert():
    store, faulty = healthy_store(), world().day(28, Fault("misread", 0.5))
    (before,) = store.run({28: faulty.unlabeled().sums()})
    (after,) = store.run({28: faulty.sums()})
    assert len(before.alerts) == 0
    assert before.estimates["estimated_q_low"][0].as_py() > faulty.mean(lambda units: units["q"])
    assert drift_row(after, "estimate_gap")["status"] == "drift"
    assert "labels contradict the estimate" in after.new_alerts["message"][0].as_py()


def test_a_new_version_is_compared_with_the_one_it_replaced_for_as_long_as_it_is_worse():
    results = healthy_store().run(days_of(range(28, 38), Fault("misread", 0.3), "v2"))
    assert [len(result.new_alerts) for result in results] == [1] + [0] * 9
    assert named(results[-1].alerts) == [("all", "f1", "supplier")]
    assert "with model 'v1'" in results[-1].alerts["message"][0].as_py()
    assert drift_row(results[0], "line_items")["reference_model"] == "v1"
    assert drift_row(results[-1], "line_items")["reference_model"] == "v2"


@pytest.mark.parametrize(("fault", "alerts"), [(VANISHED, [ITS_ALERT]), (None, [])])
def test_a_new_version_inherits_an_open_alert_unless_it_mends_the_fault(fault, alerts):
    store = healthy_store()
    store.run(days_of(range(28, 31), VANISHED))
    (result,) = store.run(days_of([31], fault, "v2"))
    assert (named(result.alerts), len(result.new_alerts)) == (alerts, 0)


def test_one_fault_under_two_live_models_is_one_alert():
    halves = [world(documents=10_000).day(28, VANISHED).sums(model) for model in ("v1", "v2")]
    (result,) = healthy_store().run({28: merge(halves)})
    assert named(result.alerts) == [ITS_ALERT]
    assert "Other models affected" in result.alerts["message"][0].as_py()


def test_a_fixed_reference_does_not_move():
    settings = settings_with(reference_start=day(0), reference_end=day(13))
    (result,) = healthy_store(settings).run(days_of([60], VANISHED))
    assert named(result.alerts) == [ITS_ALERT]
    assert drift_row(result, "q")["reference_days"] == 14


def test_history_start_accepts_a_change_as_the_new_normal():
    store = healthy_store()
    store.run(days_of(range(28, 36), VANISHED))
    store.settings = settings_with(history_start=day(28))
    (result,) = store.run(days_of([36], VANISHED))
    assert len(result.alerts) == 0
    assert drift_row(result, "q", slice_value="customer-04")["status"] == "ok"


def test_a_customer_that_stops_sending_is_named():
    (result,) = healthy_store().run(days_of([28], sizes={4: 0}))
    assert named(result.alerts) == [("customer-04", "volume", None)]
