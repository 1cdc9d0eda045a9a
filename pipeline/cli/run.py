"""`docscore run`: the nightly job."""

import atexit
import contextlib
import signal
import sys
import threading
from typing import TYPE_CHECKING, Any

import click

from docscore.transforms.core.errors import GATE_EXIT_CODE, DocscoreError, UsageError

from ..beam.quiet import importing_beam
from . import notifying, options

if TYPE_CHECKING:
    from docscore.transforms.publish.job import Job
    from docscore.transforms.store.records import RunRecord


@click.command(cls=notifying.NotifyingCommand, context_settings={"ignore_unknown_options": True})
@options.ground_truth
@options.predictions
@click.option("--output", required=True, metavar="PATH", help="The tables' folder, local or gs://.")
@options.config
@click.option("--date", "day", metavar="DAY", help="One day: YYYY-MM-DD or yesterday.")
@click.option(
    "--lookback",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Also score the N days before --date again, for labels that came late.",
)
@options.start_date
@options.end_date
@click.option(
    "--training-labels",
    metavar="PATH",
    help="The labels that the model was trained on, to be compared with the ground truth.",
)
@click.option("--dry-run", is_flag=True, help="Score and report, but leave the output untouched.")
@click.option("--replace", is_flag=True, help="Replace stored days even with less than they hold.")
@click.option("--fail-on-alert", is_flag=True, help="Exit with 3 if there is a new alert.")
@notifying.option
@click.option("--no-wait", is_flag=True, help="Start the job on a cluster and return.")
@options.as_json
@click.argument("beam_flags", nargs=-1, type=click.UNPROCESSED)
def command(
    config: str | None,
    day: str | None,
    lookback: int,
    start_date: str | None,
    end_date: str | None,
    fail_on_alert: bool,
    notify: tuple[str, ...],
    no_wait: bool,
    as_json: bool,
    **asked: Any,  # fields of the request, which pass through as they are
) -> None:
    """Score predictions against their ground truth and publish the daily tables.

    With no day named, every day in the input is scored. Beam's own flags, such as --runner and
    --direct_num_workers, pass through.
    """
    with notifying.telling_failure(notify, asked) as notifier:
        with importing_beam():
            from .. import launch
            from ..beam import flags
        from docscore.transforms.core.days import choose_days
        from docscore.transforms.store.records import load_settings

        from ..views.terminal.progress import show_progress

        command_flags = [flag for parameter in command.params for flag in parameter.opts]
        beam_options = flags.beam_options(asked["beam_flags"], command_flags)
        settings = load_settings(config)
        days = choose_days(
            day=day, lookback=lookback, start=start_date, end=end_date, timezone=settings.timezone
        )
        request = launch.Request(settings=settings, days=days, **asked)
        only_written = flags.only_writes_job(beam_options)
        if no_wait or only_written:
            _check_nothing_waits(fail_on_alert, notifier.is_asked)
            job, _ = launch.submit(request)
            _print_submitted(job, "written" if only_written else "submitted", as_json)
            return
        record = launch.publish(request, show_progress, notifies=notifier.is_asked)
    problem = notifier.send_owed(record)
    with notifier.telling_failure():
        exit_code = _report(record, problem, fail_on_alert, as_json)
    sys.exit(exit_code)


def _check_nothing_waits(fail_on_alert: bool, notifies: bool) -> None:
    if fail_on_alert:
        raise UsageError("--fail-on-alert must wait for the job. Read the run record instead.")
    if notifies:
        raise UsageError(
            f"--notify and {notifying.VARIABLE} must wait for the job, since the URL is a secret "
            "and is not given to the workers. Leave them out, and read the run record instead."
        )


def _report(record: "RunRecord", problem: str | None, fail_on_alert: bool, as_json: bool) -> int:
    """Print the result, and return the exit code. `problem` is why alerts were not sent."""
    from ..views.terminal.console import print_json, say
    from ..views.terminal.run import print_summary

    exit_code = DocscoreError.exit_code if problem else 0
    if fail_on_alert and record.new_alerts:
        exit_code = GATE_EXIT_CODE
    if as_json:
        result = record.model_dump(mode="json", exclude={"moves", "delivery"})
        print_json(result | {"exit_code": exit_code} | ({"error": problem} if problem else {}))
    else:
        print_summary(record)
    if problem:
        say(f"Error: {problem}", stderr=True)
    if record.new_alerts and exit_code != DocscoreError.exit_code:
        _mark_reported(record)
    return exit_code


def _mark_reported(record: "RunRecord") -> None:
    """Do this last. From here on only the exit code tells of the alerts, so SIGTERM is ignored."""
    from docscore.transforms.publish.owed import mark_reported

    from ..views.terminal.console import say

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
            # The caller may be a program that lives on. If not, Python takes a while to exit.
            stack.callback(signal.signal, signal.SIGTERM, before)
            atexit.register(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        try:
            mark_reported(record, record.output)
        except (DocscoreError, OSError) as error:
            say(f"Warning: the next run will report these alerts again: {error}", stderr=True)


def _print_submitted(job: "Job", status: str, as_json: bool) -> None:
    from docscore.transforms.publish.commit import draft_path
    from docscore.transforms.store.records import record_path

    from ..views.terminal.console import print_json, say

    record = draft_path(job) if job.dry_run else record_path(job.output, job.number)
    if as_json:
        print_json({"status": status, "exit_code": 0, "run_id": job.run_id, "record": record})
    else:
        say(f"The job is {status}. When it has run, its record is {record}")
