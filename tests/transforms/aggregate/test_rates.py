"""Hand-worked rates."""

import pytest

from docscore.transforms.aggregate.tables import headline
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.sums import Sums
from tests.builders import DAY
from tests.transforms.aggregate.summaries import header, one, pick, sums_of, tables_of, where


def cells(tables):
    return {pick(row, "predicted_field true_field"): row["count"] for row in tables["confusion"]}


def test_one_of_two_fields_found():
    (row,) = tables_of([header(a="1", b="2")], [header(a="1")])["quality"]
    assert pick(row, "precision recall f1 macro_f1 corrections") == (1, 0.5, 2 / 3, 0.5, 1)


def test_a_spurious_value_is_charged_to_its_field_alone():
    tables = tables_of([header(a="1")], [header(a="1", po="7")])
    assert pick(one(tables["fields"], field="po"), "spurious precision recall") == (1, 0, None)
    assert pick(one(tables["fields"], field="a"), "spurious precision recall") == (0, 1, 1)
    assert cells(tables) == {("a", "a"): 1, ("po", "(none)"): 1}


def test_nothing_under_the_line_is_null():
    (row,) = tables_of([header()], [header(po="7")])["quality"]
    assert pick(row, "precision recall recall_low anls q_line_items ece") == (0, *[None] * 5)
    (row,) = tables_of([header()], [header()])["quality"]
    assert pick(row, "labeled q f1 macro_f1 perfect_rate") == (1, None, None, None, 1)


def test_unrelated_rows_double_the_counts():
    def counts(rows):
        true, predicted = ([{"a": f"{side}{n}"} for n in range(rows)] for side in "tp")
        (row,) = tables_of([{"line_items": true}], [{"line_items": predicted}])["fields"]
        return pick(row, "correct wrong missing spurious")

    assert (counts(1), counts(2)) == ((0, 1, 0, 0), (0, 2, 0, 0))


def test_swapped_values_are_two_confusion_cells():
    true, predicted = {"quantity": "2", "price": "5"}, {"quantity": "5", "price": "2"}
    tables = tables_of([{"line_items": [true]}], [{"line_items": [predicted]}])
    assert cells(tables) == {("quantity", "price"): 1, ("price", "quantity"): 1}


def test_a_wrong_value_goes_against_none_both_ways():
    tables = tables_of([header(a="abcd") | {"sample_weight": 3}], [header(a="ABCx")])
    assert cells(tables) == {("a", "(none)"): 3, ("(none)", "a"): 3}
    assert tables["quality"][0]["anls"] == tables["fields"][0]["anls"] == 0.75


def test_bins_are_closed_below_and_the_last_one_above():
    confidences = [0, 0.29, 0.299999, 0.3, 0.99, 1, None]
    tables = tables_of([header(a="1")] * 7, [header(a=("1", c)) for c in confidences])
    for field in ("all", "a"):
        rows = where(tables["calibration"], field=field)
        assert [pick(row, "bin_low count") for row in rows] == [
            (0, 1),
            (0.29, 2),
            (0.3, 1),
            (0.99, 2),
        ]
    assert pick(tables["quality"][0], "correct ece_denominator automated") == (7, 6, 2)


def test_auroc_tells_confidences_above_099_apart():
    predicted = [header(a=("x", 0.9999)), header(a=("1", 0.99995)), header(a=("1", 1))]
    (row,) = tables_of([header(a="1")] * 3, predicted)["quality"]
    assert pick(row, "auroc auroc_error_bound") == (1, 0)


def test_unlabelled_documents_count_for_automation_only():
    predicted = [
        header(a=("1", 0.8)),
        header(a=("x", 0.9)),
        header(a=("1", 0.9)),
        header(a=("1", 0.1)),
    ]
    (row,) = tables_of([header(a="1")] * 2, predicted)["quality"]
    assert pick(row, "documents labeled q automation_rate") == (4, 2, 0.5, 0.75)
    assert pick(row, "silent_error_rate safe_automation_rate") == (0.5, 0.375)
    assert pick(row, "intervals_approximate recommended_threshold") == (True, None)


def test_without_labels_nothing_is_judged():
    (row,) = tables_of([], [header(a=("1", 0.9))])["quality"]
    names = "q safe_automation_rate labels_representative intervals_approximate"
    assert pick(row, f"automation_rate {names}") == (1, None, None, None, None)


def test_nothing_automated_is_no_safe_automation():
    (row,) = tables_of([header(a="1")], [header(a=("1", 0.1))])["quality"]
    assert pick(row, "silent_error_rate safe_automation_rate") == (None, 0)


def test_a_partial_label_cannot_inflate_silent_errors():
    partial = header(a="1") | {"labeled_fields": ["a"]}
    predicted = [header(a=(text, 1), b=("2", 1)) for text in "1x1x"]
    tables = tables_of([partial] * 4, predicted)
    assert pick(tables["quality"][0], "f1 silent_error_rate perfect_rate") == (0.5, None, None)
    assert one(tables["guidance"], rule="critical_unchecked")["field"] == "b"
    tables = tables_of([partial] * 2 + [header(a="1", b="2")] * 2, predicted)
    assert tables["quality"][0]["silent_error_rate"] == 0.5


def test_the_headline_counts_crashes_and_leaves_shadows_out():
    truth = [header(a="1") | {"day": DAY}] * 3
    answer = header(a=("1", 0.9)) | {"auto_processed": True}
    shadow = header(a="x") | {"document_id": "0", "model_version": "next", "shadow": True}
    predicted = [answer, answer | {"model_version": "other"}, shadow]
    row = headline(sums_of(truth, predicted), Settings())
    assert pick(row, "documents no_prediction silent_error_rate") == (3, 1, 0)
    assert pick(row, "q recall automation_rate actual_automation_rate") == pytest.approx(
        [2 / 3] * 4
    )


def test_actual_automation_is_null_where_production_does_not_say():
    row = headline(sums_of([header(a="1") | {"day": DAY}] * 2, [header(a="1")]), Settings())
    assert pick(row, "no_prediction actual_automation_rate") == (1, None)


def test_the_headline_of_nothing():
    assert pick(headline(Sums(), Settings()), "documents q") == (0, None)


def test_a_share_of_documents_gets_wilsons_interval():
    predicted = [header(a=("1", 0.9))] * 81 + [header(a=("1", 0.1))] * 182
    (row,) = tables_of([], predicted)["quality"]
    expected = (0.2553, 0.3662)  # Newcombe's example of 81 in 263
    assert pick(row, "automation_rate_low automation_rate_high") == pytest.approx(
        expected, abs=5e-5
    )


def test_repeating_each_value_does_not_narrow_the_interval():
    def interval(copies):
        truth = [header(a=["1"] * copies)] * 100
        predicted = [header(a=["x" if n < 20 else "1"] * copies) for n in range(100)]
        return pick(tables_of(truth, predicted)["quality"][0], "f1_low f1_high")

    assert interval(30) == pytest.approx(interval(1))
