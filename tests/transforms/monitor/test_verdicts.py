"""Evidence that adds up, alerts that last until recovery, and what a quiet day leaves unsaid."""

from datetime import date

import numpy as np
import pydantic
import pytest

from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.core.days import Days
from docscore.transforms.monitor.notices import missing_days
from docscore.transforms.schema.sums import SIGNAL_SUMS
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import with_columns
from docscore.transforms.store.sums import Sums
from tests.transforms.monitor.helpers import day, drift_row, named, sums_of
from tests.transforms.monitor.world import Store

BY_CUSTOMER = Settings(slices=("customer",))


def orders(labeled=40, wrong=(), settings=BY_CUSTOMER, volume=1.0, suppliers=40):
    """Four customers of 40 orders. `wrong` holds a customer, a field and a count of orders."""
    truth, predicted = [], []
    for customer in "abcd":
        for n in range(round(40 * volume)):
            about = {
                "document_id": f"{customer}{n}",
                "customer": customer,
                "sender": str(n % suppliers),
            }
            values = {"total": "12.5", "po": "A-1"}
            errors = {
                f: "7" + values[f][1:] for c, f, count in wrong if c == customer and n < count
            }
            predicted.append(
                about | {"header": {f: (v, 0.9) for f, v in (values | errors).items()}}
            )
            truth += [about | {"header": values}] if n < labeled else []
    return merge_day([sums_of(truth, predicted, settings)])


def store_of(sums, days=21, settings=BY_CUSTOMER):
    store = Store(settings)
    store.add_history(dict.fromkeys(range(days), sums))
    return store


def kinds(result):
    return [notice.kind for notice in result.notices]


def test_errors_too_few_for_any_one_day_add_up_to_one_alert():
    store, faulty = store_of(orders(8)), orders(8, [("b", "total", 1)])
    results = store.run(dict.fromkeys(range(21, 35), faulty))
    [first] = [n for n, result in enumerate(results) if len(result.new_alerts)]
    assert first > 1 and "suspect" in kinds(results[first - 1])
    assert named(results[first].alerts) == [("b", "confident_errors", "total")]
    assert f"has been 12.5% since {day(21)}" in results[first].alerts["message"][0].as_py()
    assert len(results[-1].alerts) == 1


@pytest.mark.parametrize(("cluster_by", "status"), [(None, "drift"), ("sender", "suspect")])
def test_one_senders_bad_batch_counts_for_less_as_a_cluster(cluster_by, status):
    settings = Settings(slices=("customer",), cluster_by=cluster_by)
    store = store_of(orders(settings=settings), settings=settings)
    (result,) = store.run({21: orders(wrong=[("b", "po", 8)], settings=settings, suppliers=1)})
    assert drift_row(result, "confident_errors", "po", "b")["status"] == status


@pytest.mark.parametrize("labels", [0, 7])
def test_a_field_that_is_still_wrong_keeps_its_alert_however_few_labels_show_it(labels):
    store = store_of(orders())
    store.run({21: orders(wrong=[("b", "total", 40)])})
    results = store.run(dict.fromkeys(range(22, 34), orders(labels, [("b", "total", 40)])))
    assert {(len(result.alerts), len(result.new_alerts)) for result in results} == {(1, 0)}
    (mended,) = store.run({34: orders()})
    assert len(mended.alerts) == 0


def test_a_few_right_labels_a_day_add_up_to_a_recovery():
    store = store_of(orders())
    store.run({21: orders(wrong=[("b", "total", 12)])})
    is_open = [len(r.alerts) for r in store.run(dict.fromkeys(range(22, 40), orders(4)))]
    assert is_open[:3] == [1] * 3 and is_open[-5:] == [0] * 5
    assert is_open == sorted(is_open, reverse=True)


@pytest.mark.parametrize("began", [16, 24], ids=["before the lookback", "within it"])
def test_an_alert_survives_new_settings_and_its_days_stay_out_of_the_reference(began):
    def days(numbers, settings, mended=99):
        fault = orders(wrong=[("b", "total", 20)], settings=settings)
        return {n: fault if began <= n < mended else orders(settings=settings) for n in numbers}

    store = store_of(orders(), days=14)
    [alert_id] = store.run(days(range(14, 27), BY_CUSTOMER))[-1].alerts["alert_id"].to_pylist()
    store.settings = changed = Settings(slices=("customer",), automation={"threshold": 0.7})
    results = store.run(days(range(20, 28), changed)) + store.run(days(range(28, 40), changed, 38))
    assert not any(len(result.new_alerts) for result in results)
    for result in results:
        is_faulty = day(began) <= result.day < day(38)
        assert result.alerts["alert_id"].to_pylist() == [alert_id] * is_faulty
    assert drift_row(results[-1], "confident_errors", "total", "b")["reference"] in (None, 0)


@pytest.mark.parametrize(
    ("later", "field", "count"), [(1, "po", 5), (1, "total", 30), (5, "po", 30), (5, "total", 5)]
)
def test_a_second_fault_in_another_customer_is_named_for_itself(later, field, count):
    store, first = store_of(orders()), ("b", "total", 20)
    store.run(dict.fromkeys(range(21, 21 + later), orders(wrong=[first])))
    both = orders(wrong=[first, ("c", field, count)])
    results = store.run(dict.fromkeys(range(21 + later, 26 + later), both))
    new = [place for result in results for place in named(result.new_alerts)]
    assert [(customer, name) for customer, _, name in new] == [("c", field)]
    assert sorted(results[-1].alerts["slice_value"].to_pylist()) == ["b", "c"]


def test_the_customers_whose_labels_can_show_nothing_are_named():
    def uneven(labeled):
        about = [
            {"document_id": str(n), "customer": "big" if n < 60 else "small"} for n in range(70)
        ]
        predicted = [one | {"header": {"total": ("1", 0.9)}} for one in about]
        return sums_of([one | {"header": {"total": "1"}} for one in about[:labeled]], predicted)

    for labeled, expected in ((70, []), (61, ["customer 'small'."]), (60, ["customer 'small'."])):
        (result,) = store_of(uneven(labeled)).run({21: uneven(labeled)})
        said = [n.message.rpartition(" for ")[2] for n in result.notices if n.kind == "unwatched"]
        assert said == expected


def test_what_the_labels_are_said_to_show_is_caught_about_four_times_in_five():
    rng, usual = np.random.default_rng(0), orders(10)
    (quiet,) = store_of(usual).run({21: usual})
    rate = drift_row(quiet, "confident_errors", slice_value="b", field="po")["detectable_change"]
    days = [orders(10, [("b", "po", count)]) for count in range(11)]
    caught = 0
    for _ in range(15):
        store = store_of(usual)
        store.add_history({21 + n: days[rng.binomial(10, rate)] for n in range(6)})
        caught += len(store.run({27: days[rng.binomial(10, rate)]})[0].alerts)
    assert 0.05 < rate < 0.3 and caught >= 10


HOLIDAYS = {"DE": date(2026, 4, 3), "de-by": date(2026, 6, 4), "04-09": date(2026, 4, 9)}


@pytest.mark.parametrize(("entry", "holiday"), [*HOLIDAYS.items(), (date(2026, 4, 9),) * 2])
def test_a_holiday_is_no_outage_and_no_part_of_the_usual_volume(entry, holiday):
    usual, few, number = orders(0), orders(0, volume=0.1), (holiday - day(0)).days
    for holidays, alerts in (([], 1), ([entry], 0)):
        store = Store(Settings(slices=("customer",), monitor={"holidays": holidays}))
        store.add_history(dict.fromkeys(range(number - 21, number), usual))
        assert len(store.run({number: few})[0].alerts) == alerts
        notices = missing_days(
            Days(holiday, holiday), [], [day(0)], store.settings.monitor.holidays
        )
        assert [notice.is_alert for notice in notices] == [False] if holidays else notices
    assert drift_row(store.run({number + 7: usual})[0], "volume")["reference"] == 160


@pytest.mark.parametrize("entry", ["Germany-X", "XX", "DE-XX", "24-12", "2026-13-01", "", "12/24"])
def test_an_entry_that_is_no_holiday_is_refused(entry):
    with pytest.raises(pydantic.ValidationError, match="neither a country"):
        Settings(monitor={"holidays": [entry]})


@pytest.mark.parametrize("outage", [date(2026, 5, 6), date(2026, 4, 29)])
def test_month_ends_hide_no_outage_either_on_them_or_after_them(outage):
    sizes = {share: orders(0, volume=share) for share in (0.5, 1, 2)}
    last = (outage - day(0)).days

    def usual(number):
        return 2 if day(number + 3).month > day(number).month else 1

    store = Store(BY_CUSTOMER)
    store.add_history({n: sizes[usual(n)] for n in range(last)})
    assert len(store.run({last: sizes[usual(last)]}, publish=False)[0].alerts) == 0
    (result,) = store.run({last: sizes[usual(last) / 2]})
    assert named(result.alerts) == [("all", "volume", None)]


def test_a_lost_customers_alert_does_not_swallow_an_outage():
    def sent(customers, count):
        documents = [{"header": {"po": ("A", 0.9)}, "customer": c} for c in customers * count]
        return sums_of([], documents)

    store = store_of(sent("aaaabbbbc", 40))
    lost, *_, outage = store.run({21: sent("ab", 160), 22: sent("ab", 150), 23: sent("ab", 60)})
    assert named(lost.new_alerts) == [("c", "volume", None)]
    assert named(outage.new_alerts) == [("all", "volume", None)]


def test_an_export_that_takes_the_place_of_the_audit_closes_no_alert():
    store = store_of(orders(10, [("a", "po", 1)]))
    store.run({21: orders(10, [("b", "total", 10)])})
    *_, last = store.run(dict.fromkeys(range(22, 26), orders()))
    assert last.alerts["message"][0].as_py().startswith(f"Last seen on {day(21)}, and not yet")
    assert last.alerts["message"][0].as_py().count("Last seen") == 1
    assert "labels_set_aside" in kinds(last)
    (checked_by_people,) = store.run({26: orders(wrong=[("a", "po", 4)])})
    assert len(checked_by_people.alerts) == 0


def test_days_of_format_1_give_no_all_clear_on_confident_errors():
    usual = orders()
    signals = usual[SIGNAL_SUMS]
    older = with_columns(signals, {"independent_labels": np.zeros(len(signals))})
    (result,) = store_of(Sums({**usual.tables, SIGNAL_SUMS: older})).run({21: usual})
    assert drift_row(result, "q")["status"] == "ok"
    assert [notice.message for notice in result.notices] == [
        f"Too little history to add up confident errors on {day(21)}."
    ]


def test_a_day_on_which_only_the_faulty_customer_has_labels_gives_no_second_alert():
    store = store_of(orders())
    store.run(dict.fromkeys(range(21, 25), orders(wrong=[("a", "total", 40)])))
    about = [{"document_id": str(n), "customer": "abcd"[n % 4]} for n in range(160)]
    predicted = [one | {"header": {"total": ("72.5", 0.9), "po": ("A-1", 0.9)}} for one in about]
    truth = [one | {"header": {"total": "12.5", "po": "A-1"}} for one in about[::4]]
    (result,) = store.run({25: sums_of(truth, predicted)})
    assert (named(result.alerts), len(result.new_alerts)) == ([("a", "f1", "total")], 0)
