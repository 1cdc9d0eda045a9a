import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms.schema.tables import TABLES
from docscore.views.terminal import progress as run_progress
from tests.transforms.publish.nights import (
    Nights,
    assert_same_tables,
    day,
    labels,
    prediction,
    predictions,
    scratch_files,
)


def test_a_run_writes_every_table_and_a_summary(nights):
    nights.write(labels(4), [*predictions(3), prediction(3, total="10.6"), prediction(4)])
    result = nights.run()
    assert result.stderr == ""
    assert "Scored 2026-03-02" in result.stdout
    assert "4 labelled, 1 unlabelled, 0 rejected" in result.stdout
    assert f"{(3 + (0.75 + 1) / 2) / 4:.4f}" in result.stdout
    assert f"{nights.output}/report.html" in result.stdout
    for name, table in TABLES.items():
        assert pq.read_schema(f"{nights.output}/{name}/date={day(0)}/data.parquet") == table.schema
    assert not nights.leftovers()
    assert not scratch_files()


def test_blocks_in_files_and_blocks_inline_give_the_same_tables(nights, request):
    nights.write(labels(9) + labels(5, 1), predictions(12, total="3") + predictions(5, 1)).run()
    inline = Nights(nights.root, "inline")
    request.getfixturevalue("inline_blocks")
    inline.run("--direct_num_workers=3")
    assert_same_tables(inline.tables(), nights.tables())
    assert not inline.leftovers()


def test_a_run_is_silent_in_a_folder_with_the_users_own_modules(nights, tmp_path):
    nights.write(labels(3), predictions(3, total="4")).run()
    (tmp_path / "transforms").mkdir()
    for name in ("pipeline.py", "transforms/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('not ours')")
    places = ["--ground-truth=truth", "--predictions=predicted", "--output=apart"]
    flags = ["--direct_num_workers=2"]
    command = [sys.executable, "-m", "docscore", "run", *places, *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    progress = ("Reading", "Scoring", "Writing", "Monitoring", "Publishing")
    noise = [line for line in done.stderr.splitlines() if not line.startswith(progress)]
    assert (done.returncode, noise) == (0, [])
    assert Nights(tmp_path, "apart").tables() == nights.tables()


@pytest.mark.parametrize("output", ["predicted/scores", "predicted", "."])
def test_an_output_inside_or_around_an_input_is_not_read(tmp_path, output):
    nights = Nights(tmp_path, output).write(labels(2), predictions(2))
    assert nights.json()["counts"] == nights.json()["counts"]


def test_an_input_is_never_written_into(nights):
    nights.predicted = f"{nights.output}/documents"
    assert "an input" in nights.write(labels(1), predictions(1)).refused(exit_code=2)


def test_an_output_that_is_a_file_is_refused(nights, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert "is a file" in nights.write(labels(1), predictions(1)).refused(exit_code=2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--no-wait"], "must be waited for"),
        (["--no-wait", "--fail-on-alert", "--runner=PortableRunner"], "must wait"),
        (["--dry-run", "--runner=PortableRunner"], "needs --temp_location"),
    ],
)
def test_flags_at_odds_with_the_runner_are_refused_before_launch(nights, flags, message):
    assert message in nights.refused(*flags, exit_code=2)


def test_a_failure_is_one_json_object_too(nights):
    result = nights.write(labels(1), predictions(1)).json("--date", day(3), exit_code=1)
    assert (result["status"], result["exit_code"]) == ("failed", 1)


def test_values_stay_out_of_logs_and_tables_unless_asked_for(nights, caplog):
    predicted = [*predictions(3, total="SECRET-read"), prediction(3, 0, "SECRET-bad", 50)]
    nights.write(labels(4, total="SECRET-true"), predicted)
    said = nights.run().output + nights.run("--json").output
    said += nights.write(None, predictions(20, total="SECRET-read", confidence=9)).refused()
    assert "SECRET" not in said + caplog.text + str(nights.tables()) + str(nights.files())

    nights.write(None, predicted).run(nights.config("store_values = true"))
    assert nights.rows("errors")[0]["true_value"] == "SECRET-true"


def test_a_model_name_stays_text_in_the_summary(nights):
    nights.write(labels(1), predictions(1, model_version="[red]\x1b[2J"))
    assert "[red]\\x1b[2J" in nights.run().stdout


def test_training_labels_reach_the_guidance(nights, tmp_path):
    training = [{"document_id": n, "header": {"total": "1", "po": None}} for n in range(100)]
    pq.write_table(pa.Table.from_pylist(training), tmp_path / "training.parquet")
    nights.write(labels(100), predictions(100)).run()
    before = nights.rows("guidance")
    nights.run("--training-labels", os.fspath(tmp_path / "training.parquet"))
    assert "po" in {row["field"] for row in nights.rows("guidance") if row not in before}


def test_progress_goes_to_standard_error(nights, monkeypatch):
    monkeypatch.setattr(run_progress, "_LOG_SECONDS", 0.001)
    result = nights.write(labels(1), predictions(1)).run("--json")
    assert "Reading: 0 of 2" in result.stderr
    assert len(result.stdout.splitlines()) == 1


def test_the_summary_counts_unmatched_labels_and_names_models_without_confidences(nights):
    nights.write(labels(5), [prediction(0, header={"total": "10.5", "po": "A"})])
    summary = nights.run().stdout
    assert "are not counted: 4 of 5." in summary
    assert "No confidence was found for model v1" in summary
