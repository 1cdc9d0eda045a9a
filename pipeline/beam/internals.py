"""All that relies on private parts of Beam: its flags' parser, its error texts and its frames."""

import argparse
import re
import sys
import traceback
from typing import Any, NoReturn

from apache_beam.options.pipeline_options import PipelineOptions

from docscore.transforms.core.errors import DocscoreError, UsageError

from .secrets import without_urls

_STEP_NOTE = re.compile(r" \[while running '.*'\]$", re.DOTALL)
# The last line of a traceback from a worker process, if the error is ours or the system's.
_OUR_ERROR = re.compile(
    rf"(?:{re.escape(DocscoreError.__module__)}\.(UsageError|DocscoreError)"
    r"|\b\w+Error(?=: \[Errno \d+\])): (.*?)(?: \[while running '|\n\nDuring handling|\Z)",
    re.DOTALL,
)


class FlagParser(argparse.ArgumentParser):
    """Knows all of Beam's flags. Beam's own parser ignores a flag that it does not know."""

    def __init__(self) -> None:
        super().__init__(allow_abbrev=False, add_help=False, conflict_handler="resolve")
        for group in PipelineOptions.__subclasses__():
            group._add_argparse_args(self)

    @property
    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def add_value_provider_argument(self, *names: str, **details: Any) -> None:
        self.add_argument(*names, **details)

    def error(self, message: str) -> NoReturn:
        hint = " Did you mean --dry-run?" if "--dry_run" in message else ""
        raise UsageError(f"Beam's flags: {without_urls(message)}.{hint}")


def users_error(error: BaseException) -> DocscoreError | None:
    """Recover a step's error for the user, or return None if it is a bug or an interrupt.

    Beam adds the step's name to the message, and from another process passes on only a traceback.
    """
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


def local_workers_are_busy() -> bool:
    """Tell whether any thread of the local runner is still inside a bundle."""
    frames = (f for top in sys._current_frames().values() for f, _ in traceback.walk_stack(top))
    return any(frame.f_code.co_name == "do_instruction" for frame in frames)
