"""`docscore run`: the nightly job."""

import sys
from typing import TYPE_CHECKING, Any

import click

from docscore.transforms.core.errors import GATE_EXIT_CODE, UsageError

from ..beam.quiet import importing_beam
from . import options

if TYPE_CHECKING:
    from docscore.transforms.publish.job import Job


@click.command(context_settings={"ignore_unknown_options": True})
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
    no_wait: bool,
    as_json: bool,
    **asked: Any,  # fields of the request, which pass through as they are
) -> None:
    """Score predictions against their ground truth and publish the daily tables.

    With no day named, every day in the input is scored. Beam's own flags, such as --runner and
    --direct_num_workers, pass through.
    """
    with importing_beam():
        from .. import launch
        from ..beam import flags
    from docscore.transforms.core.days import choose_days
    from docscore.transforms.store.records import load_settings

    from ..views.terminal.console import print_json
    from ..views.terminal.progress import show_progress
    from ..views.terminal.run import print_summary

    command_flags = [flag for parameter in command.params for flag in parameter.opts]
    beam_options = flags.beam_options(asked["beam_flags"], command_flags)
    settings = load_settings(config)
    days = choose_days(
        day=day, lookback=lookback, start=start_date, end=end_date, timezone=settings.timezone
    )
    request = launch.Request(settings=settings, days=days, **asked)
    only_written = flags.only_writes_job(beam_options)
    if no_wait or only_written:
        if fail_on_alert:
            raise UsageError("--fail-on-alert must wait for the job. Read the run record instead.")
        job, _ = launch.submit(request)
        _print_submitted(job, "written" if only_written else "submitted", as_json)
        return
    record = launch.run(request, show_progress)
    exit_code = GATE_EXIT_CODE if fail_on_alert and record.new_alerts else 0
    if as_json:
        print_json(record.model_dump(mode="json", exclude={"moves"}) | {"exit_code": exit_code})
    else:
        print_summary(record)
    sys.exit(exit_code)


def _print_submitted(job: "Job", status: str, as_json: bool) -> None:
    from docscore.transforms.publish.commit import draft_path
    from docscore.transforms.store.records import record_path

    from ..views.terminal.console import print_json, say

    record = draft_path(job) if job.dry_run else record_path(job.output, job.number)
    if as_json:
        print_json({"status": status, "exit_code": 0, "run_id": job.run_id, "record": record})
    else:
        say(f"The job is {status}. When it has run, its record is {record}")
