"""Inputs that tripped other tools, from their files to their outcomes."""

import pytest
from click.testing import CliRunner

from docscore.cli import main
from docscore.transforms.read.tasks import read_task
from docscore.transforms.score.tables import document_rows
from tests.builders import score_batches
from tests.transforms.read.inputs import PLAIN, Inputs, write


def score(folder, truth, predictions, **settings):
    inputs = Inputs(folder, truth, predictions, **settings)
    sides = (
        [batch for task in tasks for batch in read_task(task, inputs.settings, inputs.days)]
        for tasks in (inputs.plan.label_tasks, inputs.plan.prediction_tasks)
    )
    [row] = document_rows(score_batches(*sides, inputs.settings), inputs.settings).to_pylist()
    return row


def total(value, confidence=1.0, key="1"):
    return {"document_id": [key], "total": [value], "total_confidence": [confidence]}


@pytest.mark.parametrize(
    ("true", "predicted", "locale", "outcome"),
    [
        ("1.234,56", "1,234.56", None, "correct"),
        ("12,50", "1250", None, "wrong"),
        ("01/05/2024", "2024-01-05", "en_US", "correct"),
        ("01/05/2024", "2024-01-05", "en_GB", "wrong"),
        ("01/05/2024", "2024-01-05", None, "wrong"),
    ],
)
def test_spellings(tmp_path, true, predicted, locale, outcome):
    assert score(tmp_path, total(true), total(predicted), locale=locale)[outcome] == 1


@pytest.mark.parametrize("confidence", [float("nan"), None])
def test_a_value_with_no_confidence_is_scored_but_not_calibrated_or_automated(tmp_path, confidence):
    row = score(tmp_path, total("1"), total("1", confidence))
    assert (row["correct"], row["brier_count"], row["automated"]) == (1, 0, False)


def test_a_float_id_and_a_text_id_are_one_document(tmp_path):
    row = score(tmp_path, total("1", key="17"), total("1", key=17.0))
    assert (row["document_id"], row["status"]) == ("17", "scored")


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        (b"document_id,total\n1,1\n", 1, "given: it is not a Parquet file"),
        (total("1", 90), 1, "confidence_scale"),
        ({"document_id": [1], "header": ["{}"]}, 2, "`header` holds string"),
    ],
)
def test_a_run_on_bad_input_says_why_and_publishes_nothing(tmp_path, content, code, message):
    given, output = tmp_path / "given", tmp_path / "out"
    given.write_bytes(content) if isinstance(content, bytes) else write(given, content)
    flags = {"ground-truth": write(tmp_path / "t", PLAIN), "predictions": given, "output": output}
    result = CliRunner().invoke(main, ["run", *(f"--{k}={v}" for k, v in flags.items())])
    assert result.exit_code == code and message in " ".join(result.stderr.split())
    assert not list(output.glob("*/date=*"))
