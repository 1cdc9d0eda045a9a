"""Choosing a Beam runner from flags, running a graph on it, and learning why it failed."""

import argparse
import contextlib
import copy
import difflib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    DirectOptions,
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
)
from apache_beam.runners import create_runner
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from docscore.transforms import storage
from docscore.transforms.core.errors import DocscoreError, UsageError

from . import worker
from .quiet import quiet_beam, without_job_errors
from .scratch import scratch_folder
from .worker_watch import WorkerWatch

Build = Callable[[Any], object]  # adds the steps to a `beam.Pipeline`

LOCAL_RUNNER = "FnApiRunner"
MAX_DEFAULT_WORKERS = 8  # each holds a bucket, and more threads mostly wait for the GIL

# DirectRunner would first download Prism.
_LOCAL_NAMES = ("fnapi", "direct", "switchingdirect")
_WRITE_ONLY_FLAGS = ("template_location", "output_executable_path", "dry_run")
_OUR_ERROR = re.compile(
    r"(?:docscore\.transforms\.core\.errors\.(UsageError|DocscoreError)|\b\w+Error(?=: \[Errno \d+\])): "
    r"(.*?)(?: \[while running '|\n\nDuring handling|\Z)",
    re.DOTALL,
)
_STEP_NOTE = re.compile(r" \[while running '.*'\]$", re.DOTALL)


class _Parser(argparse.ArgumentParser):
    def add_value_provider_argument(self, *names: str, **details: Any) -> None:
        self.add_argument(*names, **details)

    def error(self, message: str) -> NoReturn:
        hint = " Did you mean --dry-run?" if "--dry_run" in message else ""
        raise UsageError(f"Beam's flags: {message}.{hint}")


def beam_options(flags: Sequence[str] = (), own_flags: Sequence[str] = ()) -> Any:
    """`PipelineOptions` from Beam's flags. `own_flags` are suggested in place of a misspelt one."""
    given = _parse(flags, own_flags)
    overrides: dict[str, Any] = {}
    if (given.runner or LOCAL_RUNNER).lower().removesuffix("runner") in _LOCAL_NAMES:
        overrides["runner"] = LOCAL_RUNNER
        # The local runner would ignore these, and publish. `--dry_run` is a likely slip, too.
        for flag in _WRITE_ONLY_FLAGS:
            if getattr(given, flag):
                hint = " Did you mean --dry-run?" if flag == "dry_run" else ""
                raise UsageError(f"--{flag} is not for the local runner.{hint}")
        if given.direct_num_workers is None:
            overrides["direct_num_workers"] = min(usable_cores(), MAX_DEFAULT_WORKERS)
        elif given.direct_num_workers < 0:
            raise UsageError("--direct_num_workers cannot be negative.")
    # Workers import docscore; whatever script called it is none of their business.
    if not given.save_main_session:
        overrides["save_main_session"] = False
    return PipelineOptions(list(flags), **overrides)


def _parse(flags: Sequence[str], own_flags: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(allow_abbrev=False, add_help=False, conflict_handler="resolve")
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    parser.set_defaults(direct_num_workers=None)
    given, unknown = parser.parse_known_args(flags)
    if unknown:
        name = unknown[0].partition("=")[0]
        if not name.startswith("-"):
            raise UsageError(f"Unexpected argument {unknown[0]!r}. Put a glob in quotes.")
        close = difflib.get_close_matches(name, [*own_flags, *parser._option_string_actions], 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise UsageError(f"Neither docscore nor Beam has a flag {name}.{hint}")
    return given


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_local(options: Any) -> bool:
    """Whether the workers run on this machine and see its files."""
    return bool(options.view_as(StandardOptions).runner == LOCAL_RUNNER)


def check_reachable(options: Any, *places: str) -> None:
    """On Dataflow a local path is a worker's own disk, which goes when the job ends."""
    if "dataflow" in options.view_as(StandardOptions).runner.lower():
        for place in places:
            if not storage.is_remote(place):
                raise UsageError(f"Dataflow's workers cannot reach {place}. Give a gs:// path.")


def temp_location(options: Any) -> str | None:
    location: str | None = options.view_as(GoogleCloudOptions).temp_location
    return location


def only_writes_job(options: Any) -> bool:
    """Whether Beam was told to write the job to a file, for something else to start."""
    return not is_local(options) and any(map(options.get_all_options().get, _WRITE_ONLY_FLAGS))


def execute(
    build: Build, options: Any, *, wait: bool = True, stop: Callable[[], None] = lambda: None
) -> Any:
    """Run a graph and give Beam's result. A step's `DocscoreError` is raised again as it was.

    After a failure or an interrupt, `stop` is called to make local workers give up.
    """
    if not is_local(options):
        if only_writes_job(options):  # to Spark's job server, writing the jar is the job
            wait = bool(options.get_all_options()["output_executable_path"])
        return _run_remotely(_pipeline(build, options), wait)
    with quiet_beam(), WorkerWatch() as watch:
        try:
            with _local_workers(options) as (runner, local_options):
                return watch.run(_pipeline(build, local_options, runner).run)
        except BaseException as error:
            stop()
            watch.await_workers()
            # Ctrl-C ends the worker processes as well; that is not their failure.
            ours = (watch.death or _unwrap(error)) if isinstance(error, Exception) else None
            if ours is None:
                raise
            raise ours from None


def _pipeline(build: Build, options: Any, runner: Any = None) -> Any:
    try:
        runner = runner or create_runner(options.view_as(StandardOptions).runner)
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
        failure = f"The job failed on its runner. {type(error).__name__}: {error}"
        raise _unwrap(error) or DocscoreError(failure) from None
    if state != "DONE":
        raise DocscoreError(f"The job ended in state {state}.")
    return result


@contextlib.contextmanager
def _local_workers(options: Any) -> Iterator[tuple[Any, Any]]:
    """A runner and its options. Any worker processes end with the block."""
    if options.view_as(DirectOptions).direct_running_mode != "multi_processing":
        yield FnApiRunner(), options
        return
    options = copy.deepcopy(options)
    options.view_as(DirectOptions).direct_running_mode = "in_memory"  # or Beam starts its own kind
    with scratch_folder() as lifeline:
        environment = SubprocessSDKEnvironment.from_command_string(worker.command(lifeline))
        yield FnApiRunner(environment), options


def _unwrap(error: Exception) -> DocscoreError | None:
    """Beam adds to an error's message, and from another process passes on only its traceback."""
    if isinstance(error, DocscoreError):
        return type(error)(_STEP_NOTE.sub("", str(error)))
    if isinstance(error, OSError):
        return DocscoreError(_STEP_NOTE.sub("", str(error)))
    if isinstance(error, MemoryError):
        return DocscoreError("The run is out of memory. Lower --direct_num_workers.")
    found = _OUR_ERROR.findall(str(error))
    if not found:
        return None
    kind, message = found[-1]
    return (UsageError if kind == "UsageError" else DocscoreError)(message.strip())
