from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from docscore import Settings, UsageError, score_document, score_tables

MAPPED = {"header": "head", "value": "text", "confidence": "score"}


def test_values_of_any_type_are_compared_in_one_spelling():
    truth = {
        "header": {"total": Decimal("12.50"), "date": date(2026, 3, 4), "po": ""},
        "line_items": [{"quantity": 2}, {"quantity": "3"}],
    }
    prediction = {
        "header": {"total": "12,50", "date": " 4.3.2026 ", "po": None},
        "line_items": [{"quantity": 3.0}, {"quantity": {"value": "2", "confidence": 1}}],
    }
    score = score_document(truth, prediction)
    assert (score.q, score.correct, score.perfect) == (1, 4, True)


def test_groups_show_each_value_and_add_up_to_q():
    truth = {"header": {"po": "1234"}, "line_items": [{"a": "1", "b": "2"}, {"a": "9"}]}
    prediction = {
        "header": {"po": "1235", "po_confidence": 0.4},
        "line_items": [{"a": "1", "a_confidence": 0.9, "b": {"value": "3", "confidence": 0.5}}],
    }
    score = score_document(truth, prediction)
    shown = [
        (g.true_line_item, g.predicted_line_item, v.field, v.true, v.predicted, v.outcome, v.score)
        for g in score.groups
        for v in g.values
    ]
    assert shown == [
        (None, None, "po", "1234", "1235", "wrong", 0.75),
        (0, 0, "a", "1", "1", "correct", 0.9),
        (0, 0, "b", "2", "3", "wrong", pytest.approx(0.2)),
        (1, None, "a", "9", None, "missing", 0),
    ]
    assert score.q == pytest.approx(0.5 * 0.75 + 0.5 * 0.55 / 2)
    assert (score.min_confidence, score.automated) == (0.4, False)


def test_settings_rename_scale_and_ignore():
    settings = Settings(
        slices=["customer"],
        predictions={"fields": {"total": "sum"}, "confidence_scale": 100},
        header={"note": {"ignore": True}},
    )
    prediction = {"header": {"sum": "5", "sum_confidence": 90, "note": "x"}}
    score = score_document({"header": {"total": 5}}, prediction, settings)
    assert (score.q, score.min_confidence) == (1, 0.9)


def test_a_section_without_a_key_is_not_scored():
    prediction = {"header": {"po": "1"}, "entities": [{"type": "city", "start": 0, "end": 4}]}
    assert score_document({"header": {"po": "1"}}, prediction).spurious == 0
    assert score_document({"header": {"po": "1"}, "entities": []}, prediction).spurious == 1


def test_an_empty_prediction_scores_nothing():
    assert score_document({"header": {"po": "1"}}, {}).q == 0


@pytest.mark.parametrize(
    ("prediction", "words"),
    [
        ({"number": "1"}, "`header`"),
        (None, "dictionary"),
        ({"header": ["po"]}, "a struct or a map from field to value"),
        (
            {"a": [{"b": [{"c": [{"d": [{"e": "1", "e_confidence": 1}]}]}]}]},
            "`a.b.c.d` .* too deep",
        ),
        ({"header": {"po": object()}}, "A value must be a text"),
        ({"header": {"po": {"value": "1", "confidence": 95}}}, "confidence_scale"),
        ({"line_items": [{"a": "1"}] * 5001}, "5,000 line items"),
    ],
)
def test_bad_input_gets_a_message(prediction, words):
    with pytest.raises(UsageError, match=words):
        score_document({"header": {"po": "1"}}, prediction)


@pytest.mark.parametrize(
    ("prediction", "mapping"),
    [
        ({"head": {"po": {"text": "1", "score": 0.4}}}, {"columns": MAPPED}),
        ({"header": {"po": "1", "sure": 0.4}}, {"fields": {"po_confidence": "sure"}}),
        ({"header": {"PO": "1", "PO_confidence": 0.4}}, {}),
        ({"po": "1", "po_confidence": 0.4, "file": "a.pdf"}, {}),
    ],
)
def test_a_document_is_read_as_the_job_reads_it(prediction, mapping):
    settings = Settings(predictions=mapping, header={"po": {}})
    score = score_document({"po": "1", "line_items": []}, prediction, settings)
    assert (score.q, score.correct, score.min_confidence) == (1, 1, 0.4)


def test_only_labeled_fields_are_scored():
    truth = {"header": {"po": "1"}, "labeled_fields": ["po"]}
    score = score_document(truth, {"header": {"po": "1", "total": "2"}})
    assert (score.q, score.spurious, score.perfect) == (1, 0, None)


def test_a_row_of_a_pandas_frame():
    row = {"header": {"po": np.array([1, 2]), "a": pd.NA}, "line_items": np.array([{"b": 1}] * 2)}
    assert score_document(row, row).correct == 4


@pytest.mark.parametrize(
    "prediction",
    [
        {"po": "1", "total": 3},
        {"Header": {"po": {"Value": "1", "Confidence": 0.5}, "total": "2,0"}},
        {"header": {"PO": "1", "po_confidence": 0.25, "total": ["2", "2"]}},
    ],
)
def test_a_document_is_read_as_a_row_of_a_table_is(prediction):
    truth = {"header": {"po": "1", "total": 2}}
    tables = (pa.Table.from_pylist([{"document_id": 1, **side}]) for side in (truth, prediction))
    [row] = score_tables(*tables)["documents"].to_pylist()
    score = score_document(truth, prediction)
    for name in ("q", "correct", "wrong", "missing", "spurious", "min_confidence"):
        assert getattr(score, name) == row[name]
    assert score.correct > 0
