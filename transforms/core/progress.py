"""How workers on this machine tell the launcher how far they are, and learn that it gave up."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

from .errors import DocscoreError

Item = TypeVar("Item")


class Step(IntEnum):
    READ = 0  # a read task is done
    SCORE = 1  # a bucket is scored
    PLAN_FILE = 2  # one more file is to be written
    WRITE_FILE = 3
    PUBLISH = 4


@dataclass(frozen=True)
class Progress:
    """A file that grows by a byte for each step done. On a cluster there is none."""

    path: str | None = None

    def tick(self, step: Step, count: int = 1) -> None:
        """Count a step. Raises once the run was stopped, which ends the calling worker."""
        if self.path is None:
            return
        try:
            file = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        except FileNotFoundError:
            raise DocscoreError("The run was stopped.") from None
        try:
            os.write(file, bytes([step]) * count)
        finally:
            os.close(file)

    def until_stopped(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, checking before each that the run has not been stopped."""
        for item in items:
            self.tick(Step.READ, 0)
            yield item

    def start(self) -> None:
        if self.path is not None:
            Path(self.path).touch()

    def stop(self) -> None:
        if self.path is not None:
            Path(self.path).unlink(missing_ok=True)

    def counts(self) -> dict[Step, int]:
        done = b"" if self.path is None else Path(self.path).read_bytes()
        return {step: done.count(step) for step in Step}
