"""Small documents with hand-worked answers, many of them traps that other tools fell into."""

import math

import pytest

from docscore.transforms.score.tables import document_rows, error_rows
from docscore.transforms.settings.models import Settings
from tests.builders import scored


def score(true, predicted, **settings):
    chosen = Settings(**settings)
    result = scored([true], [predicted], chosen)
    row = document_rows(result, chosen).to_pylist()[0]
    row["counts"] = tuple(row[name] for name in ("correct", "wrong", "missing", "spurious"))
    return row | {"errors": error_rows(result, chosen).to_pylist()}


def item(name, confidence=None):
    return {"description": (f"{name} part", confidence), "article": (name, confidence)}


def test_four_of_six_rows_beside_a_heading_and_a_tax_line():
    true = [item(name) for name in "ABCDEF"]
    predicted = [{"description": "XYZ"}, *(item(name, 1) for name in "ABCD"), {"tax": "19"}]
    result = score({"line_items": true}, {"line_items": predicted})
    assert result["q_line_items"] == pytest.approx(4 / 6, abs=1e-15)


def test_q_adds_up_from_each_kind_of_term():
    true = {"header": {"po": "1234", "buyer": "x"}, "line_items": [{"a": "1", "b": "2", "c": "3"}]}
    predicted = {
        "header": {"po": ("1235", 0.2)},
        "line_items": [{"a": ("1", 0.9), "b": ("7", 0.5), "d": ("4", 0.75)}],
    }
    result = score(true, predicted)
    rows = (0.9 + 0.8 * 0.5**2 + 0 + 0.8 * 0.25**2) / 4
    assert (result["q_header"], result["q_line_items"]) == pytest.approx((0.75 / 2, rows))
    assert result["q"] == pytest.approx(0.5 * 0.375 + 0.5 * rows)
    assert result["counts"] == (1, 2, 2, 1)
    assert result["brier_sum"] == pytest.approx(0.2**2 + 0.1**2 + 0.5**2 + 0.75**2)


def test_the_assignment_is_not_greedy():
    true = [{"description": "aaaa"}, {"description": "aabb"}]
    predicted = [{"description": "aaab"}, {"description": "ccaa"}]
    result = score({"line_items": true}, {"line_items": predicted})
    assert result["q"] == pytest.approx((0.5 + 0.75) / 2)


def test_case_and_punctuation_count():
    result = score({"header": {"po": "SHP-2024-001"}}, {"header": {"po": "shp 2024 001"}})
    assert result["counts"] == (0, 1, 0, 0)
    assert result["anls_sum"] == pytest.approx(1 - 2 / 12)


def test_anls_gives_nothing_at_half():
    assert score({"header": {"po": "ab"}}, {"header": {"po": "ax"}})["anls_sum"] == 0


def test_distance_is_in_code_points():
    assert score({"header": {"x": "😀😀😀a"}}, {"header": {"x": "😀😀😀ä"}})["q"] == 0.75


@pytest.mark.parametrize("rows", [1, 2])
def test_counts_grow_with_the_unrelated_rows(rows):
    true, predicted = ([item(f"{side}{n}") for n in range(rows)] for side in "TP")
    assert score({"line_items": true}, {"line_items": predicted})["counts"] == (0, 2 * rows, 0, 0)


def test_a_header_without_rows_takes_all_the_weight():
    result = score({"header": {"po": "1"}}, {"header": {"po": "1"}})
    assert (result["q"], result["q_line_items"], result["perfect"]) == (1, None, True)


def test_nothing_on_either_side_has_no_q():
    assert score({}, {})["q"] is None


def test_an_empty_prediction_is_a_failure():
    result = score({"header": {"po": "1"}}, {})
    assert (result["status"], result["q"], result["automated"]) == ("scored", 0, False)


def test_a_near_amount_is_not_perfect():
    true, predicted = ({"line_items": [{"amount": amount}]} for amount in ("180.68", "180"))
    assert score(true, predicted)["perfect"] is False


def test_a_dropped_first_row_does_not_shift_the_others():
    result = score({"line_items": [*map(item, "ABC")]}, {"line_items": [*map(item, "BC")]})
    assert result["q_line_items"] == pytest.approx(2 / 3)
    assert [(e["line_item"], e["outcome"]) for e in result["errors"]] == [(0, "missing")] * 2


def test_an_invented_field_is_one_error_on_that_field():
    result = score({"header": {"a": "1"}}, {"header": {"a": "1", "po": "2"}})
    assert [(e["field"], e["outcome"]) for e in result["errors"]] == [("po", "spurious")]


def test_low_confidences_pull_rows_apart_for_q_only():
    true = [{"a": "1"}, {"a": "2"}]
    result = score({"line_items": true}, {"line_items": [{"a": ("1", 0.1)}, {"a": ("2", 0.1)}]})
    assert result["q"] == pytest.approx(0.8 * 0.9**2)
    assert result["counts"] == (2, 0, 0, 0)


def test_swapped_fields_name_each_other():
    true, predicted = {"quantity": "2", "price": "5"}, {"quantity": "5", "price": "2"}
    result = scored([{"line_items": [true]}], [{"line_items": [predicted]}])
    links = result.errors[["field", "true_field", "predicted_field"]].tolist()
    assert sorted(links) == [(0, 1, 1), (1, 0, 0)]


def test_of_two_equal_values_the_more_confident_is_correct():
    result = score({"header": {"x": "a"}}, {"header": {"x": [("a", 0.4), ("a", 0.9)]}})
    assert [(e["outcome"], e["confidence"]) for e in result["errors"]] == [("spurious", 0.4)]


def test_entities_are_right_or_absent_and_no_part_of_q():
    def spans(*ends):
        return {"entities": [{"type": "city", "start": 3, "end": end} for end in ends]}

    result = score(spans(8, 20), spans(9, 20))
    assert (result["counts"], result["q"]) == ((1, 0, 1, 1), None)
    ends = {e["outcome"]: (e["span_start"], e["span_end"]) for e in result["errors"]}
    assert ends == {"missing": (3, 8), "spurious": (3, 9)}


def test_values_are_stored_only_on_request():
    sides = {"header": {"po": "1"}}, {"header": {"po": "2"}}
    for store_values, expected in ((False, (None, None)), (True, ("1", "2"))):
        (error,) = score(*sides, store_values=store_values)["errors"]
        assert (error["true_value"], error["predicted_value"]) == expected


@pytest.mark.parametrize("partial", [{"labeled_fields": ["po"]}, {"sections": 0b001}])
def test_only_what_was_labelled_is_scored(partial):
    predicted = {"header": {"po": ("1", 0.9)}, "line_items": [{"a": ("1", 0.3)}]}
    result = score({"header": {"po": "1"}} | partial, predicted)
    assert (result["q"], result["counts"], result["perfect"]) == (1, (1, 0, 0, 0), None)
    assert result["min_confidence"] == 0.3
    assert score({"header": {"po": "2"}} | partial, predicted)["perfect"] is False


def test_an_unchecked_critical_field_leaves_perfect_open_though_not_predicted():
    true, predicted = {"header": {"po": "1"}, "labeled_fields": ["po"]}, {"header": {"po": "1"}}
    assert score(true, predicted, header={"total": {"critical": True}})["perfect"] is None


@pytest.mark.parametrize(
    ("confidence", "automated"), [(0.8, True), (0.799999, False), (None, False)]
)
def test_automation_needs_every_confidence_at_the_threshold(confidence, automated):
    result = score({}, {"header": {"a": ("1", 0.9), "b": ("2", confidence)}})
    assert (result["min_confidence"], result["automated"]) == (confidence, automated)


def test_naming_a_critical_field_frees_the_others():
    true = {"header": {"total": "1", "note": "x"}}
    predicted = {"header": {"total": ("1", 0.9), "note": ("y", 0.1)}}
    result = score(true, predicted, header={"total": {"critical": True}})
    assert (result["automated"], result["perfect"]) == (True, True)


@pytest.mark.parametrize(
    ("rows", "automated"), [([], False), (["a", "b"], False), (["a", "ab"], True)]
)
def test_a_required_line_item_field_must_be_in_every_row(rows, automated):
    predicted = {
        "header": {"po": ("1", 1)},
        "line_items": [{name: [("1", 1), ("2", 1)] for name in row} for row in rows],
    }
    assert score({}, predicted, line_items={"a": {"required": True}})["automated"] is automated


def test_the_blocker_is_the_only_field_in_the_way():
    doubtful = [{"a": ("1", 0.1), "b": ("1", b)} for b in (0.9, 0.1)]
    result = scored([], [{"header": header} for header in doubtful])
    assert result.units["blocker"].tolist() == [0, -1]
    assert all(math.isnan(q) for q in result.units["q"])
