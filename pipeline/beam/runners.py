"""The one way in which a graph is run: in threads on this machine, or on a cluster."""

import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import StandardOptions
from apache_beam.runners import create_runner

from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.core.progress import Progress

from .flags import is_local, only_writes_job
from .internals import local_workers_are_busy, users_error
from .quiet import quiet_beam, without_job_errors

Build = Callable[[Any], object]  # adds the steps to a `beam.Pipeline`

_SECONDS_TO_STOP = 10


def execute(
    build: Build,
    options: Any,
    progress: Progress | None = None,
    *,
    clean_up: Callable[[], None] = lambda: None,
    wait: bool = True,
) -> Any:
    """Run a graph and return Beam's result. A step's `DocscoreError` is raised again as it was.

    If a local run fails or is interrupted, `progress` stops its workers and `clean_up` is called.
    On a cluster neither happens, since the job may still be running.
    """
    if not is_local(options):
        if only_writes_job(options):  # to Spark's job server, writing the jar is the job
            wait = bool(options.get_all_options()["output_executable_path"])
        return _run_remotely(_pipeline(build, options), wait)
    with quiet_beam():
        try:
            return _run_interruptibly(_pipeline(build, options))
        except BaseException as error:
            (progress or Progress()).stop()
            # Other bundles go on after a failure, and would write into folders being deleted.
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while local_workers_are_busy() and time.monotonic() < deadline:
                time.sleep(0.02)
            clean_up()
            if ours := users_error(error):
                raise ours from None
            raise


def _run_interruptibly(pipeline: Any) -> Any:
    """Run in another thread, since Ctrl-C cannot end the waits in Beam, which have no limit."""
    outcome: futures.Future[Any] = futures.Future()

    def run() -> None:
        try:
            outcome.set_result(pipeline.run())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="beam", daemon=True).start()
    while not outcome.done():
        futures.wait([outcome], timeout=0.1)
    return outcome.result()


def _pipeline(build: Build, options: Any) -> Any:
    try:
        runner = create_runner(options.view_as(StandardOptions).runner)
    except (ValueError, ImportError, AttributeError) as error:
        raise UsageError(f"--runner: {error}") from None
    try:
        pipeline = beam.Pipeline(runner, options)
    except ValueError as error:
        raise UsageError(f"Beam's flags: {error}") from None
    build(pipeline)
    return pipeline


def _run_remotely(pipeline: Any, wait: bool) -> Any:
    try:
        result = pipeline.run()
        with without_job_errors():
            state = result.wait_until_finish() if wait else "DONE"
    except Exception as error:
        failure = f"The job failed on its runner.\n{type(error).__name__}: {error}"
        raise users_error(error) or DocscoreError(failure) from None
    if state != "DONE":
        raise DocscoreError(f"The job ended in state {state}.")
    return result
