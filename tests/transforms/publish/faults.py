"""Runs in a forked process that meets a fault just before a chosen change to storage."""

import errno
import itertools
import os
import re
import signal
import sys
import tempfile
import time
import warnings

from apache_beam.utils import thread_pool_executor

from docscore.cli import main

_CACHE_FILE = re.compile(r"\.(pyc|nbi|nbc|cache)")
_CHANGES = ("os.rename", "os.link", "os.remove", "os.rmdir")


def _describe(event, arguments):
    """What an audit event is about to change, if anything."""
    if event == "open" and isinstance(arguments[0], str) and arguments[2] & os.O_TRUNC:
        return f"write {arguments[0]}"
    if event in _CHANGES:
        return f"{event} {arguments[0]}"
    if event == "http.client.send" and isinstance(arguments[1], bytes):
        line = arguments[1].partition(b" HTTP/1.1\r\n")[0]
        return line.decode() if line.startswith((b"POST /", b"PUT /", b"DELETE /")) else None
    return None


class Child:
    """A run that calls `before_change(number, description)` ahead of each change it makes."""

    def __init__(self, arguments, before_change=lambda number, change: None):
        self._log = tempfile.TemporaryFile("w+", buffering=1)  # noqa: SIM115
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.pid = os.fork()
        if self.pid == 0:
            exit_code = 70
            try:
                self._run(arguments, before_change)
            except SystemExit as end:
                exit_code = end.code
            finally:
                os._exit(exit_code)

    def _run(self, arguments, before_change):
        signal.alarm(120)  # a hang fails the test
        sys.stdout = sys.stderr = self._log
        # The parent's idle threads did not come along.
        pool = thread_pool_executor._SharedUnboundedThreadPoolExecutor()
        thread_pool_executor._SHARED_UNBOUNDED_THREAD_POOL_EXECUTOR = pool
        numbers = itertools.count()

        def audit(event, details):
            change = _describe(event, details)
            # Caches of compiled code are written on some runs only, and would shift the numbers.
            if change and not _CACHE_FILE.search(change):
                before_change(next(numbers), change)

        sys.addaudithook(audit)
        main(arguments)

    def wait(self):
        """The exit code, negative for a signal, and all that was printed."""
        _, status = os.waitpid(self.pid, 0)
        with self._log:
            self._log.seek(0)
            return os.waitstatus_to_exitcode(status), self._log.read()

    def wait_until_paused(self):
        assert os.WIFSTOPPED(os.waitpid(self.pid, os.WUNTRACED)[1])
        return self

    def resume(self):
        os.kill(self.pid, signal.SIGCONT)
        return self.wait()


def list_changes(arguments):
    exit_code, log = Child(arguments, lambda _, change: sys.stdout.write(f"> {change}\n")).wait()
    assert exit_code == 0, log
    return [line[2:] for line in log.splitlines() if line.startswith("> ")]


def signal_at(point, number=signal.SIGKILL):
    """Signal the run once: at the change numbered `point`, or at the first that has that text."""
    times = itertools.count()

    def before_change(count, change):
        if (point in change if isinstance(point, str) else count == point) and not next(times):
            # To this thread: the kernel may choose any, and only the main one runs handlers.
            signal.raise_signal(number)
            if number != signal.SIGSTOP:
                time.sleep(1)  # for the main thread to handle it

    return before_change


def disk_full_from(point):
    def before_change(count, change):
        if count >= point and change.startswith(("write", "os.link", "os.rename")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), change.partition(" ")[2])

    return before_change
