from pathlib import Path

import pytest

from docscore import DocscoreError, ScoreDocuments, score_document, score_tables
from docscore.launch import Request, run
from docscore.transforms.core.days import Days
from tests.transforms.publish.nights import Nights, day, labels, predictions


def test_a_request_takes_paths_and_days(tmp_path):
    nights = Nights(tmp_path)
    nights.write(labels(3) + labels(2, 1), predictions(3) + predictions(2, 1))
    places = {
        "ground_truth": nights.truth,
        "predictions": nights.predicted,
        "output": nights.output,
    }
    record = run(Request(**{k: Path(v) for k, v in places.items()}, days=Days(day(1), day(1))))
    assert (list(record.days), record.counts.documents) == ([day(1)], 2)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: Request(ground_truth="a", predictions="b", output="c", days=day(0)), "Days"),
        (lambda: Request(ground_truth="a", predictions="b", output="c", settings="d"), "settings"),
        (lambda: Days("2026-03-02", "2026-03-02"), "datetime.date"),
        (lambda: score_document({}, {}, "docscore.toml"), "load_settings"),
        (lambda: score_tables({}, {}, {"timezone": "UTC"}), "load_settings"),
        (lambda: ScoreDocuments("docscore.toml"), "load_settings"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, named):
    with pytest.raises(DocscoreError, match=named):
        call()
