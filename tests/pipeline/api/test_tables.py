from datetime import date

import apache_beam as beam
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from apache_beam.testing.util import assert_that

from benchmarks.orders import Shape, make_orders
from docscore import ScoreDocuments, Settings, UsageError, score_tables


def orders(**shape):
    numbers = np.arange(60)
    return make_orders(np.random.default_rng(0), numbers, numbers % 2, Shape(wrong=0.2, **shape))


@pytest.mark.parametrize("layout", ["values", "maps"])
def test_the_layout_changes_no_result(layout):
    settings = Settings(slices=["customer"])
    expected = score_tables(*orders(), settings)
    assert len(expected["documents"]) == 60
    assert score_tables(*orders(layout=layout), settings) == expected
    assert score_tables(orders()[0], orders(layout=layout)[1], settings) == expected


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_data_frames_are_scored_on_the_given_day(frame):
    truth = frame({"document_id": [1, 2], "field": ["po", "po"], "value": ["a", "b"]})
    predictions = frame({"document_id": [1], "field": ["po"], "value": ["a"]})
    documents = score_tables(truth, predictions, day=date(2026, 1, 5))["documents"]
    assert documents.select(["status", "q", "date"]).to_pylist() == [
        {"status": "scored", "q": 1, "date": date(2026, 1, 5)},
        {"status": "no_prediction", "q": 0, "date": date(2026, 1, 5)},
    ]


def test_the_transform_gives_the_same_tables_in_a_pipeline_of_ones_own():
    truth, predictions = orders()
    expected = score_tables(truth, predictions)

    def equals(table, columns):
        def check(parts):
            order = [(column, "ascending") for column in columns[:2]]
            found, wanted = (
                t.select(columns).sort_by(order) for t in (pa.concat_tables(parts), table)
            )
            assert found == wanted

        return check

    with beam.Pipeline("FnApiRunner") as pipeline:
        tables = {
            "ground_truth": pipeline | "Labels" >> beam.Create([truth[:25], truth[25:]]),
            "predictions": pipeline | "Answers" >> beam.Create([predictions[9:], predictions[:9]]),
        } | ScoreDocuments(buckets=3)
        for name, columns in (
            ("documents", ["date", "document_id", "q", "wrong"]),
            ("fields", ["date", "field", "correct", "wrong"]),
        ):
            assert_that(tables[name], equals(expected[name], columns), label=name)


FLAT = {"document_id": [1], "total": [5], "po": ["a"]}


def test_columns_that_were_not_scored_are_logged(caplog):
    score_tables(FLAT, FLAT | {"latency": [0.9]})
    assert "Columns of the predictions not used: `latency`." in caplog.messages


@pytest.mark.parametrize(
    ("truth", "options", "words"),
    [
        (pd.DataFrame({"value": [1, "secret"]}), {}, "mixes numbers and text"),
        ("labels.parquet", {}, "not an Arrow table"),
        (FLAT, {"day": "2026-03-02"}, "datetime.date"),
        (FLAT, {"settings": Settings(slices=["custmer"])}, "`custmer`"),
    ],
)
def test_bad_input_gets_a_message(truth, options, words):
    with pytest.raises(UsageError, match=words) as raised:
        score_tables(truth, FLAT | {"total_confidence": [0.9]}, **options)
    assert "secret" not in str(raised.value)
