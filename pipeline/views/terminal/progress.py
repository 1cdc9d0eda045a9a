"""Showing on standard error how far a run is."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from docscore.transforms.core.progress import Progress, Step
from docscore.transforms.publish.job import Job

from .console import console

_BAR_SECONDS = 0.2
_LOG_SECONDS = 10.0  # between lines, where there is no terminal

Position = tuple[str, int, int | None]  # what is being done, steps done, steps in all
Show = Callable[[str, int, int | None], None]


def show_progress(job: Job) -> contextlib.AbstractContextManager[None]:
    return show_position(job.progress, lambda: _position(job))


@contextlib.contextmanager
def show_position(progress: Progress, position: Callable[[], Position]) -> Iterator[None]:
    if progress.path is None:  # a cluster shows its own
        yield
        return
    done = threading.Event()
    on_terminal = console(stderr=True).is_terminal

    def follow(show: Show) -> None:
        with contextlib.suppress(FileNotFoundError):  # the run was stopped
            while not done.wait(_BAR_SECONDS if on_terminal else _LOG_SECONDS):
                show(*position())

    with _bar() if on_terminal else contextlib.nullcontext(_log_line) as show:
        thread = threading.Thread(target=follow, args=[show], daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def _position(job: Job) -> Position:
    counts = job.progress.counts()
    reads = len(job.inputs.label_tasks) + len(job.inputs.prediction_tasks)
    if counts[Step.PUBLISH]:
        return "Publishing", 0, None
    if counts[Step.WRITE_FILE] < counts[Step.PLAN_FILE]:
        return "Writing tables", counts[Step.WRITE_FILE], counts[Step.PLAN_FILE]
    if counts[Step.PLAN_FILE]:
        return "Monitoring", 0, None
    if counts[Step.READ] < reads:
        return "Reading", counts[Step.READ], reads
    return "Scoring", counts[Step.SCORE], job.inputs.buckets


@contextlib.contextmanager
def _bar() -> Iterator[Show]:
    from rich import progress

    columns = (*progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn())
    with progress.Progress(
        *columns, console=console(stderr=True), transient=True, refresh_per_second=5
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(doing: str, done: int, total: int | None) -> None:
            if doing not in tasks:
                for task in tasks.values():
                    bars.update(task, completed=1, total=1)
                tasks[doing] = bars.add_task(doing, total=total)
            bars.update(tasks[doing], completed=done)

        yield show


def _log_line(doing: str, done: int, total: int | None) -> None:
    console(stderr=True).print(f"{doing}: {done:,} of {total:,}" if total else doing)
