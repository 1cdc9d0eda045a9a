import json

import pytest
from click.testing import CliRunner

from docscore.cli import main
from tests.transforms.publish.nights import Nights, label, prediction


@pytest.fixture(scope="module")
def explain(tmp_path_factory):
    def rows(*articles):
        return [{"article": article, "article_confidence": 0.1} for article in articles]

    nights = Nights(tmp_path_factory.mktemp("explain")).write(
        [label(1, line_items=rows("A", "B")), label(2), label(4)],
        [
            prediction(1, total="10.6", line_items=rows("B", "A", "\x1b[2J[red]")),
            prediction(1, model_version="v2"),
            prediction(3),
            prediction(4, confidence=7),
        ],
    )
    places = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    return lambda *words: CliRunner().invoke(main, ["explain", *words, *places])


def test_it_shows_rows_outcomes_and_how_q_adds_up(explain):
    text = explain("0-1", "--model", "v1").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "total 10.5 10.6 0.9 wrong 0.7500" in lines
    assert "Row 0 ↔ 1 0.1000" in lines
    assert "Q = 0.5 × 0.8750 + 0.5 × 0.4320 = 0.6535" in lines
    assert "Q pairs rows for score" in text
    assert "\x1b" not in text
    assert r"\x1b[2J[red]" in text


def test_json_has_a_score_per_model(explain):
    scores = json.loads(explain("0-1", "--json").stdout)["scores"]
    assert [(s["model_version"], s["q_header"]) for s in scores] == [("v1", 0.875), ("v2", 1)]


def test_a_prediction_without_a_label_is_shown_unchecked(explain):
    text = explain("0-3").stdout
    assert "unchecked" in text
    assert "there is no label" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["0-9"], "neither a label nor a prediction"),
        (["0-2"], "a label but no prediction"),
        (["0-1", "--date", "2026-03-05"], "no prediction on 2026-03-05"),
        (["0-1", "--model", "v3"], "only by 'v1', 'v2'"),
        (["0-4"], "is rejected: a confidence"),
    ],
)
def test_it_says_why_there_is_nothing_to_show(explain, words, message):
    result = explain(*words)
    assert result.exit_code == 1
    assert message in result.stderr
