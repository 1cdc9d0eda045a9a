"""Hand-made days through the real scorer."""

import math

import numpy as np
import pyarrow as pa
import pytest

from docscore.transforms.monitor import profile
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.sums import Sums
from tests.builders import DAY
from tests.transforms.monitor.helpers import drift_row, named, repeating_store, sums_of
from tests.transforms.monitor.world import Store

PLAIN = Settings()


def orders(count=200, **about):
    return [
        {"document_id": str(n), "header": {"total": ("12.5", 0.9), "po": ("A-1", 0.9)}} | about
        for n in range(count)
    ]


def next_day(usual, today, settings=PLAIN):
    """Each day is a pair of lists: labels and predictions."""
    store = repeating_store(sums_of(*usual, settings), settings=settings)
    return store.run({14: sums_of(*today, settings)})[0]


def times(sums, factor):
    def scaled(kind, table):
        columns = {name: table[name].to_numpy() * factor for name in kind.measure_names}
        return pa.table({name: table[name] for name in kind.key_names} | columns, kind.schema)

    return Sums({kind: scaled(kind, table) for kind, table in sums.tables.items()})


def test_a_million_documents_shifted_by_a_hundredth_of_a_deviation_give_no_alert():
    confidences = np.random.default_rng(0).normal(0.6, 0.05, 500)

    def million(shift):
        day = [{"header": {"total": ("1", float(c + shift))}} for c in confidences]
        return times(sums_of([], day, PLAIN), 2_000)

    (result,) = repeating_store(million(0), 28, PLAIN).run({28: million(0.0005)})
    row = drift_row(result, "confidence", "total")
    assert (row["documents"], row["status"], len(result.alerts)) == (1e6, "ok", 0)
    assert row["adjusted_p_value"] < 0.001  # evidence alone would have raised one


def test_a_histogram_that_goes_from_even_to_one_sided_has_a_finite_effect_and_alerts():
    def day(*confidences):
        return [], [{"header": {"total": ("1", c)}} for c in confidences * 100]

    result = next_day(day(0.85, 0.995), day(0.995, 0.995))
    row = drift_row(result, "high_confidence", "total")
    assert (row["effect"], row["status"]) == (0.5, "drift")
    assert result.alerts["field"].to_pylist() == ["total"]
    numbers = [v for row in result.drift.to_pylist() for v in row.values() if isinstance(v, float)]
    assert all(map(math.isfinite, numbers))


def changed(documents, **header):
    return [document | {"header": document["header"] | header} for document in documents]


@pytest.mark.parametrize(
    ("today", "alert"),
    [
        (changed(orders(), po=("SECRET-Ж", 0.9)), ("cyrillic", "po")),
        (changed(orders(), po=("A\ufffd1", 0.9)), ("unreadable", "po")),
        (changed(orders(), note=("new", 0.9)), ("presence", "note")),
        (changed(orders(), po="A-1"), ("automation_rate", None)),
        (orders(60), ("volume", None)),
        (orders(190) + orders(reason="unreadable")[190:], ("reject_rate", None)),
    ],
)
def test_changes_that_need_no_label(today, alert):
    result = next_day(([], orders()), ([], today))
    assert named(result.alerts) == [("all", *alert)]
    assert "SECRET" not in str(result.alerts.to_pylist() + result.drift.to_pylist())


def with_rows(count, documents=200):
    return orders(documents, line_items=[{"unit": ("kg", 0.9)}] * count)


@pytest.mark.parametrize(
    ("today", "signal", "field"),
    [
        (changed(with_rows(4), po=("SECRET-SECRET-12", 0.9)), "length", "po"),
        (changed(with_rows(4), total=("l2.S", 0.9)), "digits", "total"),
        (changed(with_rows(4), po=("Ä-1", 0.9)), "accented", "po"),
        (with_rows(2), "line_items", None),
        (with_rows(4, 600), "volume", None),
    ],
)
def test_changes_that_are_only_a_note(today, signal, field):
    result = next_day(([], with_rows(4)), ([], today))
    assert (len(result.alerts), drift_row(result, signal, field)["status"]) == (0, "note")
    assert "note" in [notice.kind for notice in result.notices]
    assert "SECRET" not in str([result.notices, result.drift.to_pylist()])


def test_such_a_change_alerts_with_a_loss_that_would_not_by_itself():
    labels, longer = orders(), changed(orders(), po=("A-12345", 0.9))
    weak = changed(orders(), po=("A-2", 0.9))[:3] + orders()[3:]
    assert len(next_day((labels[:150], orders()), (labels[:150], weak)).alerts) == 0
    result = next_day((labels[:150], orders()), (labels[:150], weak[:150] + longer[150:]))
    assert result.alerts["field"].to_pylist() == ["po"]


def test_unanswered_documents_alert_under_the_traffic():
    labels = orders(day=DAY)
    (alert,) = next_day((labels, orders()), (labels, orders(170))).alerts.to_pylist()
    assert (alert["model_version"], alert["signal"]) == ("all", "no_prediction_rate")
    assert alert["today"] == 0.15


def test_a_rare_field_that_vanishes_alerts():
    usual = changed(orders(), note=("x", 0.9))[:6] + orders()[6:]
    store = repeating_store(times(sums_of([], usual, PLAIN), 50), settings=PLAIN)
    (result,) = store.run({14: times(sums_of([], orders(), PLAIN), 50)})
    assert named(result.alerts) == [("all", "presence", "note")]


def test_better_quality_is_no_drift_although_it_contradicts_the_estimate():
    worse = changed(orders(), po=("A-2", 0.9))[:100] + orders()[100:]
    result = next_day((orders(), worse), (orders(), orders()))
    assert drift_row(result, "f1", "po")["effect"] == 0.5
    assert (len(result.alerts), drift_row(result, "estimate_gap")["status"]) == (0, "note")


def test_a_shadow_model_has_rows_and_alerts_of_its_own():
    shadow = changed(orders(model_version="next", shadow=True), po=("B-2", 0.9))
    result = next_day((orders(), orders()), (orders(), orders() + shadow))
    (alert,) = result.alerts.to_pylist()
    assert (alert["model_version"], alert["shadow"], alert["field"]) == ("next", True, "po")
    assert drift_row(result, "q", shadow=False)["status"] == "ok"
    assert drift_row(result, "volume")["today"] == 200


def crossed(count=1200):
    return [
        order | {"customer": f"c{n % 12}", "language": f"l{n % 3}"}
        for n, order in enumerate(orders(count))
    ]


def broken(documents, field, **where):
    misread = changed(documents, **{field: ({"po": "B-2", "total": "99.9"}[field], 0.9)})
    return [
        new if where.items() <= old.items() else old
        for old, new in zip(documents, misread, strict=True)
    ]


@pytest.mark.parametrize("where", [{"customer": "c4"}, {"language": "l1"}, {}])
def test_of_overlapping_slices_the_one_that_explains_most_is_named(where):
    settings = Settings(slices=("customer", "language"))
    result = next_day(
        (crossed(), crossed()), (crossed(), broken(crossed(), "po", **where)), settings
    )
    assert named(result.alerts) == [(next(iter(where.values()), "all"), "f1", "po")]


def test_two_unrelated_faults_on_one_day_are_two_alerts():
    today = broken(broken(crossed(), "po", customer="c1"), "total", customer="c2")
    result = next_day((crossed(), crossed()), (crossed(), today), Settings(slices=("customer",)))
    assert sorted(named(result.alerts)) == [("c1", "f1", "po"), ("c2", "f1", "total")]


def test_a_new_customer_that_drags_the_whole_down_is_named():
    labels = crossed() + orders(1300, customer="new")[1200:]
    today = broken(labels, "po", customer="new")
    result = next_day((crossed(), crossed()), (labels, today), Settings(slices=("customer",)))
    assert named(result.alerts) == [("new", "f1", "po")]
    assert "the slice has no history" in result.alerts["message"][0].as_py()


def test_a_slicing_added_to_the_settings_is_not_drift():
    store = repeating_store(sums_of(crossed(), crossed(), PLAIN), settings=PLAIN)
    (result,) = store.run({14: sums_of(crossed(), crossed(), Settings(slices=("language",)))})
    assert len(result.alerts) == 0
    assert drift_row(result, "mix", slice_value="l1")["status"] == "too_little_history"


def test_entities_have_no_shape():
    def day(start):
        entity = {"type": "person", "start": start, "end": start + 4, "confidence": 0.9}
        return [], [{"entities": [entity]}] * 100

    result = next_day(day(1), day(10_000))
    assert len(result.alerts) == 0
    assert drift_row(result, "presence", "person")["status"] == "ok"


@pytest.mark.parametrize("today", [(orders(day=DAY), []), (orders(), orders(header={}))])
def test_a_day_with_no_predicted_value_is_one_alert(today):
    assert len(next_day((orders(day=DAY), orders()), today).alerts) == 1


def test_many_slices_and_fields_give_a_small_table_and_say_what_was_left_out():
    day = [
        {"header": {f"f{(n + k) % 400}": ("1", 0.9) for k in range(3)}, "customer": str(n)}
        for n in range(3_000)
    ]
    store = Store()
    (result,) = store.run({0: sums_of([], day)})
    (model,) = store.profiles[DAY].models.values()
    assert len(model.slices) - 1 == profile.MOST_SLICE_FIELDS // 400
    assert model.moments.nbytes < 4e6
    assert len(result.drift) < 5_000
    assert "2,969 more count in the whole alone" in result.notices[-1].message


def test_hundreds_of_fields_that_vanish_at_once_are_one_alert_over_fewer_slices():
    wide = {f"f{n}": ("1", 0.9) for n in range(400)}
    today = [{"header": {"f0": ("1", 0.9)}, "customer": str(n)} for n in range(500)]
    usual = [order | {"header": wide} for order in today[:50]]
    result = next_day(([], usual), ([], today), Settings(slices=("customer",)))
    assert [signal for _, signal, _ in named(result.alerts)] == ["presence"]
    assert "Only the 31 largest slices" in result.notices[-1].message
