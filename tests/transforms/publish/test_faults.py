import contextlib
import dataclasses
import resource
import signal
import stat
from datetime import timedelta

import pytest

from docscore import launch
from docscore.beam import nightly as graph
from docscore.beam import runners, steps
from docscore.beam.flags import beam_options
from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.core.progress import Progress
from docscore.transforms.publish import commit
from tests.transforms.publish import promises
from tests.transforms.publish.faults import Child, disk_full_from, signal_at
from tests.transforms.publish.nights import Nights, labels, predictions, scratch_files

pytestmark = pytest.mark.slow


def test_a_kill_leaves_every_day_whole_and_the_next_run_repairs(nights):
    promises.check_kills(nights, each_side=1)


@pytest.mark.external  # only for its length
def test_a_kill_before_any_change_at_all(nights):
    promises.check_kills(nights, each_side=1000)


def test_of_two_overlapping_runs_one_publishes(nights):
    promises.check_race(nights)


def test_a_disk_that_fills_up_fails_the_run_and_loses_nothing(nights):
    rescoring = promises.Rescoring(nights)
    for point in (rescoring.commit // 2, rescoring.commit, rescoring.commit + 5):
        exit_code, log = rescoring.start(disk_full_from(point)).wait()
        assert (exit_code, "No space left on device" in log) == (1, True), log
        assert ("The run is committed" in log) == (point > rescoring.commit)
        rescoring.check_whole_then_repaired()


def test_a_write_that_is_cut_short_names_its_file_and_publishes_nothing(nights):
    nights.write(labels(5), predictions(5)).run()
    before = nights.files()

    def limit_size(_, change):
        if "_staging" in change:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    exit_code, log = Child(nights.arguments(), limit_size).wait()
    assert exit_code == 1
    assert f"File too large: '{nights.output}/_staging/" in log
    assert nights.files() == before


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_an_interrupt_publishes_nothing_and_leaves_nothing(nights, number, exit_code):
    nights.write(labels(5), predictions(5))
    child = Child(nights.arguments(), signal_at("_staging", number))
    assert child.wait()[0] == exit_code
    assert not nights.files()
    assert not scratch_files()


def test_scratch_files_are_private(nights):
    nights.write(labels(5), predictions(5)).run()
    Child(nights.arguments(), signal_at("_staging")).wait()
    folder, _ = scratch_files()
    assert any(folder.rglob("*.arrows"))
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_steps_that_run_twice_change_nothing(nights, monkeypatch):
    nights.write(labels(5) + labels(4, 1), predictions(7, total="3") + predictions(4, 1)).run()
    retried = Nights(nights.root, "retried")
    ran = []

    def twice(step):
        def run_twice(work, job):
            ran.append(step.__name__)
            step(work, job)
            return step(work, job)

        return run_twice

    repeated = [(steps, name) for name in ("merge_pieces", "take_survey", "monitor_run")]
    for module, name in (*repeated, (commit, "_commit")):
        monkeypatch.setattr(module, name, twice(getattr(module, name)))
    retried.run()
    assert set(ran) == {"merge_pieces", "take_survey", "monitor_run", "_commit"}
    assert retried.tables() == nights.tables()
    monkeypatch.undo()

    replayed = Nights(nights.root, "replayed")
    replayed.run("--direct_runner_bundle_repeat=1")  # Beam runs every bundle once more
    assert replayed.tables() == nights.tables()
    assert [name for name in replayed.files() if name.startswith("_")] == ["_runs/000001.json"]


@pytest.mark.usefixtures("inline_blocks")
def test_a_job_that_is_started_again_publishes_once_and_later_fails(nights, monkeypatch):
    jobs = []
    nights.write(labels(2), predictions(2))
    places = {"ground_truth": nights.truth, "predictions": nights.predicted}
    request = launch.Request(**places, output=nights.output)
    launch.run(request, lambda job: contextlib.nullcontext(jobs.append(job)))
    nights.write(labels(2, total="corrected")).run()
    newer = nights.tables()

    def start_again():
        job = dataclasses.replace(jobs[0], progress=Progress())
        runners.execute(lambda pipeline: graph.build(pipeline, job), beam_options())

    nights.write(labels(2))
    start_again()
    assert (nights.tables(), nights.leftovers()) == (newer, [])
    monkeypatch.setattr(commit, "_RETRIES_END", timedelta(0))
    with pytest.raises(DocscoreError, match="already published, as run 1"):
        start_again()
