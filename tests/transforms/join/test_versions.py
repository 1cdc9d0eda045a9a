import pytest

from docscore.transforms.settings.models import Settings
from tests.builders import scored

RIGHT, WRONG = {"a": "1", "b": "2", "c": "3"}, {"a": "1", "b": "2", "c": "9"}


def record(header, **columns):
    return {"document_id": "d", "header": header, **columns}


def part(header, file, **columns):
    return record(header, whole=False, file=file, **columns)


def outcome(copies, side, revisions=None):
    """The counts of correct values and of errors against RIGHT, or the reason for the reject."""
    other = [record(RIGHT)]
    sides = (copies, other) if side == "ground_truth" else (other, copies)
    result = scored(*sides, Settings(**{side: {"revisions": revisions}}))
    assert len(result.units) + len(result.rejects) == 1
    if len(result.rejects):
        assert result.rejects["side"].to_pylist() == [side]
        return result.rejects["reason"][0].as_py()
    return int(result.units["correct"][0]), len(result.errors)


both_sides = pytest.mark.parametrize("side", ["ground_truth", "predictions"])
CLEAN = {
    "the latest document row": [record(RIGHT, timestamp=2), record(WRONG, timestamp=1)],
    "identical document rows": [record(RIGHT), record(RIGHT)],
    "identical, one undated": [record(RIGHT, timestamp=1), record(RIGHT)],
    "a superseded bad row": [record({}, timestamp=1, reason="bad"), record(RIGHT, timestamp=2)],
    "a superseded tie": [
        record({}, timestamp=1),
        record(WRONG, timestamp=1),
        record(RIGHT, timestamp=2),
    ],
    "spread over files": [part({"a": "1"}, 0), part({"b": "2", "c": "3"}, 1), part({}, 2)],
    "complete in two files": [part(RIGHT, 0), part({"a": "1"}, 1), part({"b": "2", "c": "3"}, 1)],
    "one of its files copied": [
        part({"a": "1"}, 0),
        *(part({"b": "2", "c": "3"}, n) for n in (1, 2)),
    ],
    "in both layouts": [record(RIGHT), part(RIGHT, 1)],
}


@both_sides
@pytest.mark.parametrize("case", CLEAN)
def test_copies_that_count_once(case, side):
    assert outcome(CLEAN[case], side) == outcome(CLEAN[case][::-1], side) == (3, 0)


@both_sides
@pytest.mark.parametrize(
    "copies",
    [
        [record(RIGHT), record(WRONG)],
        [record(RIGHT, timestamp=1), record(WRONG, timestamp=1)],
        [record(RIGHT, timestamp=1), record(WRONG)],
        [part(RIGHT, 0), part(WRONG, 1)],
        [part(RIGHT, 0), part({"a": "1", "b": "8", "c": "9"}, 1)],
        [record(RIGHT, sample_weight=2), record(RIGHT, sample_weight=3)],
    ],
)
def test_different_copies_that_nothing_orders_are_rejected(copies, side):
    assert "says which is the latest" in outcome(copies, side)


def test_copies_may_list_their_rows_in_another_order():
    rows = [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]
    copies = [record({}, line_items=rows), record({}, line_items=rows[::-1])]
    assert scored(copies, copies[:1]).units["correct"].tolist() == [4]
    regrouped = record({}, line_items=[{"a": "1", "b": "4"}, {"a": "3", "b": "2"}])
    assert len(scored([copies[0], regrouped], copies[:1]).rejects) == 1


def test_a_repeated_value_may_be_split_over_files():
    parts = [part({"a": "1"}, 0), part({"a": "1"}, 1), part({"b": "2"}, 2)]
    assert scored(parts, [record({"a": ["1", "1"], "b": "2"})]).units["correct"].tolist() == [3]


@both_sides
def test_revised_value_rows_follow_the_setting(side):
    rows = [part(WRONG | {"d": "4"}, 0, timestamp=1), part({"c": "3", "d": ""}, 0, timestamp=2)]
    assert "revisions" in outcome(rows, side)
    assert outcome(rows, side, "value") == (3, 0)
    rows[1] = part({"c": "3"}, 1, timestamp=2)
    assert outcome(rows, side, "document") == (1, 2)


def test_a_fragment_may_lack_a_slice_that_another_has():
    parts = [part({"a": "1"}, 0), part({"b": "2"}, 1, customer="x")]
    result = scored([], parts, Settings(slices=["customer"]))
    assert result.keys["slice:customer"].to_pylist() == ["x"]


@pytest.mark.parametrize("revisions", [None, "document", "value"])
def test_undated_value_rows_reject_their_whole_document(revisions):
    undated = part({"c": "3"}, 0, day=None, reason="no `processed_at`")
    reason = outcome([part({"a": "1", "b": "2"}, 0), undated], "predictions", revisions)
    assert reason == "some of its value rows have no readable `processed_at`"


@pytest.mark.parametrize("checked_first", [None, ["a", "b"]])
def test_a_correction_of_one_value_leaves_the_others_checked(checked_first):
    first = part({"a": "1", "b": "9"}, 0, timestamp=1, labeled_fields=checked_first)
    correction = part({"b": "2", "c": "3"}, 1, timestamp=2, labeled_fields=["b", "c"])
    assert outcome([first, correction], "ground_truth", "value") == (3, 0)


def test_labeled_fields_match_in_any_case():
    assert outcome([record(WRONG, labeled_fields=["A", "header.C"])], "ground_truth") == (1, 1)


def test_repeated_fields_and_entities_may_be_split_evenly_over_files():
    spans = [[{"type": kind, "start": n, "end": 9} for kind in "xyz"] for n in (0, 1)]
    parts = [part({"a": str(n), "b": str(n)}, n, entities=spans[n]) for n in (0, 1)]
    assert scored(parts, parts).units["correct"].tolist() == [10]
