"""Watching the local runner's workers, since Beam waits forever for a process that died."""

import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, Self

from docscore.transforms.core.errors import DocscoreError

# For each worker process Beam has a thread that waits for it and two that listen to it.
_WAITING_THREAD = "run_worker"
_WORKER_THREADS = (_WAITING_THREAD, "beam_control_read", "read_grpc_client_inputs")


class WorkerWatch:
    def __init__(self) -> None:
        self.death: DocscoreError | None = None
        self._outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        self._usual_hook, threading.excepthook = threading.excepthook, self._thread_failed
        return self

    def __exit__(self, *_: object) -> None:
        threading.excepthook = self._usual_hook

    def _thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        name = failure.thread and failure.thread.name
        if name == _WAITING_THREAD:
            self.death = DocscoreError(
                f"A worker process died ({failure.exc_value}). "
                "If it ran out of memory, lower --direct_num_workers."
            )
            self._outcomes.put(self.death)
        elif name not in _WORKER_THREADS:
            self._usual_hook(failure)

    def run(self, run_pipeline: Callable[[], Any]) -> Any:
        """Give the result, or raise as soon as the pipeline does or a worker dies."""

        def run() -> None:
            try:
                self._outcomes.put(run_pipeline())
            except BaseException as error:
                self._outcomes.put(error)

        threading.Thread(target=run, name="beam", daemon=True).start()
        while True:
            try:
                # A signal that reaches another thread would not end a wait without a limit.
                outcome = self._outcomes.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

    def await_workers(self, seconds: float = 10) -> None:
        """After a failure other bundles go on, and would write into folders being deleted."""
        deadline = time.monotonic() + seconds
        while _workers_are_busy() and time.monotonic() < deadline:
            time.sleep(0.02)


def _workers_are_busy() -> bool:
    frames = (f for top in sys._current_frames().values() for f, _ in traceback.walk_stack(top))
    in_bundle = any(frame.f_code.co_name == "do_instruction" for frame in frames)
    return in_bundle or any(thread.name in _WORKER_THREADS for thread in threading.enumerate())
