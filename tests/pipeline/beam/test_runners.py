import threading
from unittest import mock

import apache_beam as beam
import pytest

from docscore.beam import runners
from docscore.beam.flags import beam_options, check_reachable, is_local
from docscore.transforms.core.errors import DocscoreError, UsageError

MEETING = threading.Barrier(3)


@pytest.mark.parametrize("flags", [[], ["--runner=DirectRunner"], ["--runner", "direct"]])
def test_local_runs_never_reach_the_runner_that_downloads_prism(flags):
    assert beam_options(flags).get_all_options()["runner"] == "FnApiRunner"


def test_beams_flags_pass_through():
    options = beam_options(["--runner=SparkRunner", "--spark_master_url", "local[2]"])
    assert not is_local(options)
    assert options.get_all_options()["spark_master_url"] == "local[2]"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lookbak=3"], "flag --lookbak. Did you mean --lookback"),
        (["--direct_num=2"], "flag --direct_num"),
        (["--direct_num_workers=many"], "invalid int value"),
        (["part-2.parquet"], "Put a glob in quotes"),
        (["--dry_run"], "Did you mean --dry-run"),
        (["--dry_run=true"], "Did you mean --dry-run"),
        (["--template_location=job.json"], "not for the local runner"),
        (["--direct_running_mode=multi_processing"], "--direct_num_workers sets"),
        (["--direct_running_mode", "multi_threading"], "--direct_num_workers sets"),
    ],
)
def test_a_flag_that_would_be_ignored_is_an_error(flags, message):
    with pytest.raises(UsageError, match=message):
        beam_options(flags, ["--lookback"])


def test_dataflow_is_not_given_a_local_path():
    options = beam_options(["--runner=DataflowRunner"])
    with pytest.raises(UsageError, match="cannot reach scores"):
        check_reachable(options, "gs://bucket/labels", "scores")


@pytest.mark.parametrize(
    ("flag", "waits"), [("--output_executable_path=job.jar", True), ("--job_name=night", False)]
)
def test_a_jar_is_waited_for_even_if_the_job_is_not(monkeypatch, flag, waits):
    pipeline = mock.Mock()
    pipeline.run().wait_until_finish.return_value = "DONE"
    monkeypatch.setattr(beam, "Pipeline", lambda runner, options: pipeline)
    options = beam_options(["--runner=PortableRunner", flag])
    runners.execute(lambda pipeline: None, options, wait=False)
    assert pipeline.run().wait_until_finish.called == waits


def test_an_unknown_runner_is_a_usage_error():
    with pytest.raises(UsageError, match="--runner"):
        runners.execute(lambda pipeline: None, beam_options(["--runner=Nope"]))


def test_threads_are_capped_on_a_big_machine(monkeypatch):
    monkeypatch.setattr("docscore.beam.flags.usable_cores", lambda: 96)
    assert beam_options().get_all_options()["direct_num_workers"] == 8
    asked = beam_options(["--direct_num_workers=30"])
    assert asked.get_all_options()["direct_num_workers"] == 30


def run_step(step, elements=1, **arguments):
    options = beam_options([f"--direct_num_workers={elements}"])
    runners.execute(
        lambda p: p | beam.Create(range(elements)) | beam.Map(step), options, **arguments
    )


def test_bundles_run_at_the_same_time():
    run_step(meet, elements=3)
    assert not MEETING.broken


def meet(_):
    MEETING.wait(timeout=30)  # raises unless all three are here at once


@pytest.mark.parametrize("kind", [UsageError, DocscoreError])
def test_a_steps_error_comes_back_as_it_was(kind):
    def fail(_):
        raise kind("Two\nlines.")

    with pytest.raises(DocscoreError) as raised:
        run_step(fail)
    assert (type(raised.value), str(raised.value)) == (kind, "Two\nlines.")


def test_a_bug_is_not_passed_off_as_the_users_mistake():
    with pytest.raises(ZeroDivisionError):
        run_step(lambda number: 1 / number)


@pytest.mark.parametrize(
    ("last_line", "kind", "message"),
    [
        ("docscore.transforms.core.errors.UsageError: Two\nlines.", UsageError, "Two\nlines."),
        ("OSError: [Errno 28] No space left", DocscoreError, "[Errno 28] No space left"),
    ],
)
def test_an_error_is_found_in_another_processes_traceback(last_line, kind, message):
    def fail(_):
        raise RuntimeError(f"Traceback (most recent call last):\n  File 'x'\n{last_line}")

    with pytest.raises(DocscoreError) as raised:
        run_step(fail)
    assert (type(raised.value), str(raised.value)) == (kind, message)
