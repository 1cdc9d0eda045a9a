"""What a person reads during and after `docscore shift`."""

import shlex
from contextlib import AbstractContextManager

from docscore.transforms.core.fields import Row
from docscore.transforms.core.progress import Progress, Step

from ...tools.shift.job import ShiftJob
from ..listing import Cell, Listing, count, words
from .console import print_listing, say
from .progress import show_position


def show_shifting(job: ShiftJob, progress: Progress) -> AbstractContextManager[None]:
    steps = job.source.buckets * (1 + sum(shift.copies for shift in job.shifts))
    return show_position(progress, lambda: ("Shifting", progress.counts()[Step.WRITE_FILE], steps))


def print_shifts(record: Row) -> None:
    folder, notes = record["output"], list(record["notes"])
    say(f"{record['documents']:,} documents and their copies are in {folder}")
    print_listing(Listing.of(map(_describe, record["shifts"])))
    for row in record["shifts"]:
        if row["strength"] and not row["changed_documents"]:
            notes.append(f"{row['shift']} found nothing to change, so it tests nothing.")
    truth = shlex.quote(f"{folder}/ground_truth")
    say(
        "",
        *(f"Note: {note}" for note in notes),
        f"Run your model on {folder}/pages, keeping each document_id. Then:",
        f"  docscore run --ground-truth {truth} --predictions PREDICTIONS --output TABLES",
        "  docscore robustness TABLES",
    )


def _describe(row: Row) -> dict[str, Cell]:
    return {
        "Shift": words(row["shift"]),
        "Strength": Cell(f"{row['strength']:g}"),
        "Copies": count(row["documents"]),
        "Copies changed": count(row["changed_documents"]),
        "Words changed": Cell(f"{row['changed_words'] / max(row['words'], 1):.0%}"),
    }
