"""A private folder for the files of one local run, which hold document values."""

import contextlib
import shutil
import signal
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock

from docscore.transforms.core.progress import Progress
from docscore.transforms.storage.blocks import BlockStore

_PREFIX = "docscore-scratch-"


@dataclass(frozen=True)
class Workspace:
    """What the workers share with the launcher. On a cluster they share no folder."""

    folder: str | None = None

    @property
    def blocks(self) -> BlockStore:
        return BlockStore(self.folder and f"{self.folder}/blocks")

    @property
    def progress(self) -> Progress:
        return Progress(self.folder and f"{self.folder}/progress")


@contextlib.contextmanager
def open_workspace(local: bool) -> Iterator[Workspace]:
    """Make a local run's folder in TMPDIR. It goes at the end or, after `kill -9`, next time."""
    if not local:
        yield Workspace()
        return
    _sweep()
    # The lock is taken before the folder is made, so no sweep finds a live folder unlocked.
    folder = Path(tempfile.gettempdir(), f"{_PREFIX}{uuid.uuid4().hex}")
    with _exit_on_sigterm(), _lock(folder):
        try:
            folder.mkdir(mode=0o700)
            workspace = Workspace(str(folder))
            workspace.progress.start()
            yield workspace
        finally:
            _remove(folder)


def _sweep() -> None:
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        folder = path.with_suffix("")
        # A live run's lock times out, and another user's cannot be opened.
        with contextlib.suppress(OSError), _lock(folder).acquire(timeout=0):
            _remove(folder)


def _lock(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder.with_suffix(".lock"), mode=0o600)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        folder.with_suffix(".lock").unlink()


@contextlib.contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit. By default it ends Python without any clean-up."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
