"""Checking Beam's flags, and turning them into options for a runner."""

import argparse
import difflib
import os
from collections.abc import Sequence
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from docscore.transforms import storage
from docscore.transforms.core.errors import UsageError

from .internals import FlagParser
from .secrets import without_urls

LOCAL_RUNNER = "FnApiRunner"
MAX_DEFAULT_WORKERS = 8  # each holds a bucket, and more threads mostly wait for the GIL
# DirectRunner would first download Prism.
_LOCAL_NAMES = ("fnapi", "direct", "switchingdirect")
_WRITE_ONLY_FLAGS = ("template_location", "output_executable_path", "dry_run")


def beam_options(flags: Sequence[str] = (), command_flags: Sequence[str] = ()) -> Any:
    """Turn Beam's flags into options. `command_flags` may be suggested for a misspelt one."""
    given = _parse(flags, command_flags)
    overrides: dict[str, Any] = {}
    if (given.runner or LOCAL_RUNNER).lower().removesuffix("runner") in _LOCAL_NAMES:
        overrides["runner"] = LOCAL_RUNNER
        # The local runner would ignore these, and publish. `--dry_run` is a likely slip, too.
        for flag in _WRITE_ONLY_FLAGS:
            if getattr(given, flag):
                hint = " Did you mean --dry-run?" if flag == "dry_run" else ""
                raise UsageError(f"--{flag} is not for the local runner.{hint}")
        # Beam's other local modes listen on every network interface, without authentication.
        if given.direct_running_mode != "in_memory":
            raise UsageError(
                f"--direct_running_mode={given.direct_running_mode} is not supported. Remove it: "
                "a local run already works in threads, and --direct_num_workers sets their number."
            )
        if given.direct_num_workers is None:
            overrides["direct_num_workers"] = min(usable_cores(), MAX_DEFAULT_WORKERS)
        elif given.direct_num_workers < 0:
            raise UsageError("--direct_num_workers cannot be negative.")
    # Workers import docscore; whatever script called it is none of their business.
    if not given.save_main_session:
        overrides["save_main_session"] = False
    return PipelineOptions(list(flags), **overrides)


def _parse(flags: Sequence[str], command_flags: Sequence[str]) -> argparse.Namespace:
    parser = FlagParser()
    parser.set_defaults(direct_num_workers=None)
    given, unknown = parser.parse_known_args(flags)
    if unknown:
        argument = without_urls(unknown[0])
        name = argument.partition("=")[0]
        if not name.startswith("-"):
            hint = (
                "Put a glob in quotes." if argument == unknown[0] else "It needs a flag before it."
            )
            raise UsageError(f"Unexpected argument {argument!r}. {hint}")
        close = difflib.get_close_matches(name, [*command_flags, *parser.flags], 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise UsageError(f"Neither docscore nor Beam has a flag {name}.{hint}")
    return given


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_local(options: Any) -> bool:
    """Tell whether the workers run on this machine and see its files."""
    return bool(options.view_as(StandardOptions).runner == LOCAL_RUNNER)


def check_reachable(options: Any, *places: str) -> None:
    """Refuse local paths on Dataflow, where they would lead to a worker's temporary disk."""
    if "dataflow" in options.view_as(StandardOptions).runner.lower():
        for place in places:
            if not storage.is_remote(place):
                raise UsageError(f"Dataflow's workers cannot reach {place}. Give a gs:// path.")


def temp_location(options: Any) -> str:
    return str(options.get_all_options()["temp_location"] or "")


def only_writes_job(options: Any) -> bool:
    """Tell whether Beam is to write the job to a file, for something else to start."""
    return not is_local(options) and any(map(options.get_all_options().get, _WRITE_ONLY_FLAGS))
