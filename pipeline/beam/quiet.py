"""Keeping Beam's log off the terminal. This file stands apart so that it can wrap Beam's import."""

import contextlib
import gc
import logging
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def quiet_beam() -> Iterator[None]:
    """Silence all logging, since Beam warns of optional packages and logs each failure twice."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


@contextlib.contextmanager
def importing_beam() -> Iterator[None]:
    """Import quietly and without garbage collection, since imports make no garbage.

    Searching their objects, then and again at exit, is a fifth of a small run's time.
    """
    pause = gc.isenabled() and "apache_beam" not in sys.modules
    if pause:
        gc.disable()
    try:
        with quiet_beam():
            yield
    finally:
        if pause:
            gc.freeze()
            gc.enable()


@contextlib.contextmanager
def without_job_errors() -> Iterator[None]:
    """Hide the cluster's errors that Beam logs on the root logger. It raises the last anyway."""

    def below_error(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR

    logging.root.addFilter(below_error)  # named loggers pass it by
    try:
        yield
    finally:
        logging.root.removeFilter(below_error)
