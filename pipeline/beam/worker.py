"""A local worker process: Beam's own, but silent, and gone as soon as its launcher gives up."""

import os
import shlex
import sys
import threading
import time


def command(lifeline: str) -> str:
    """The shell command for a worker that lives while this process and that folder do."""
    # -P keeps the user's own modules off the path. Errors reach the launcher without the log.
    words = [sys.executable, "-P", "-m", __name__, str(os.getpid()), lifeline]
    return f"exec {shlex.join(words)} 2>{os.devnull}"


def _exit_when_orphaned(launcher: int, lifeline: str) -> None:
    while os.getppid() == launcher and os.path.isdir(lifeline):
        time.sleep(0.1)
    os._exit(0)


if __name__ == "__main__":
    watched = int(sys.argv[1]), sys.argv[2]
    threading.Thread(target=_exit_when_orphaned, args=watched, daemon=True).start()

    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main(sys.argv[:1])
