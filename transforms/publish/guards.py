"""Once every bucket is scored: the checks that stop a run before it changes anything."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from .. import storage
from ..core.batch import MOST_NOTES
from ..core.days import Days
from ..core.errors import DocscoreError, Doubt, UsageError
from ..core.fields import NONE, Model
from ..core.text import indented, listed
from ..join.clusters import cluster_notes
from ..join.match import Tally
from ..schema.tables import PER_DOCUMENT_TABLES, QUALITY, SUMS
from ..store.tables import Store
from .job import Job
from .pieces import MODEL_COLUMNS, DayCounts, Piece, StagedBucket, add_all

TOLERATED_REJECTS = 10  # a day; a rate says little about fewer
_LINES_SHOWN = 5


@dataclass(frozen=True)
class Survey:
    """What the guards found, for the run's record."""

    days: dict[date, DayCounts]  # in order
    notes: list[str]  # with those of the launch
    doubts: list[str]
    scored_at: float


@dataclass(frozen=True)
class MergeTask:
    table: str
    day: date
    pieces: list[Piece]
    doubts: list[str]  # for the day's guidance


def take_survey(buckets: Iterable[StagedBucket], job: Job) -> tuple[Survey, list[MergeTask]]:
    """Run the guards and plan the merges. Nothing staged is read, so a retry fails alike."""
    buckets = sorted(buckets, key=lambda bucket: bucket.order)
    last_day = max((day for b in buckets for day in b.counts if day), default=job.days.last)
    counts: dict[date, DayCounts] = defaultdict(DayCounts)
    pieces: dict[tuple[str, date], list[Piece]] = defaultdict(list)
    for bucket in buckets:
        for day, part in bucket.counts.items():
            counts[day or last_day].add(part)
        for piece in bucket.pieces:
            pieces[piece.table, piece.day or last_day].append(piece)
    days = dict(sorted(counts.items()))
    try:
        notes = _check(days, sum((bucket.tally for bucket in buckets), Tally()), job)
    except DocscoreError:
        storage.delete_folder(job.staging)
        raise
    doubts: list[str] = [note for note in (*job.notes, *notes) if isinstance(note, Doubt)]
    notes = [note for note in (*job.notes, *notes) if not isinstance(note, Doubt)]
    tasks = [
        MergeTask(table.name, day, pieces[table.name, day], [*doubts, *_left_out(days[day], job)])
        for table in (SUMS, *PER_DOCUMENT_TABLES)
        for day in days
    ]
    # Workers get tasks in turn, so sorting by size gives each a similar share.
    tasks.sort(key=lambda task: (task.table != SUMS.name, -sum(p.size for p in task.pieces)))
    doubts += _left_out(add_all(days.values()), job)
    return Survey(days, notes, doubts, time.time()), tasks


def _left_out(counts: DayCounts, job: Job) -> Iterator[str]:
    """Rejects that are too few to stop a run may still be the documents that went wrong."""
    unscored = counts.rejected - counts.counted_as_empty
    if unscored > job.settings.max_reject_rate * (total := unscored + counts.documents.total()):
        yield (
            f"{unscored:,} of {total:,} documents were rejected and are in no figure, however "
            "wrong they are. The `rejects` table says what to mend."
        )


def _check(days: dict[date, DayCounts], tally: Tally, job: Job) -> list[str]:
    whole = add_all(days.values())
    _check_something_counted(whole, job.days)
    check_rejects(days, job.settings.max_reject_rate)
    _check_label_dates(tally, job.days)
    notes = _check_common_ids(tally, whole, job.days)
    if not job.replace:
        _check_nothing_lost(days, job.output)
    if tally.unchecked_values:
        notes.append(
            "Predicted values in labelled documents that were not scored, since the labels do "
            f"not cover their section or field: {tally.unchecked_values:,}."
        )
    if tally.never_labeled:
        notes.append(
            "Fields that no label has are unchecked, and do not decide what is perfect or "
            f"automated: {listed(sorted(tally.never_labeled))}."
        )
    notes += sorted(tally.notes)[:MOST_NOTES]
    if tally.unlisted_values:
        notes.append(
            "Values in the labels that were not scored, since `labeled_fields` does not name "
            f"them: {tally.unlisted_values:,}."
        )
    if tally.superseded_labels or tally.superseded_predictions:
        notes.append(
            f"Copies that a later or an identical one replaced: {tally.superseded_labels:,} of "
            f"labels and {tally.superseded_predictions:,} of predictions."
        )
    unmatched = tally.labels - tally.matched_labels
    if unmatched and not job.days.bounded and not job.inputs.labels_dated:
        notes.append(
            Doubt(
                f"Labels whose id no prediction has, and that are not counted: {unmatched:,} of "
                f"{tally.labels:,}. To count them as unanswered, give the labels a `processed_at`."
            )
        )
    notes += cluster_notes(tally, job.settings)
    for number, override in enumerate(job.settings.override, 1):
        if override.title not in tally.overrides:
            notes.append(
                f"Override {number}, with where = {override.title}, applies to no document."
            )
    return notes + [f"Rejected: {line}" for line in _reject_reasons(whole)]


def check_rejects(days: Mapping[date, DayCounts], max_reject_rate: float) -> None:
    failed = {
        day: counts
        for day, counts in days.items()
        if (unscored := counts.rejected - counts.counted_as_empty) > TOLERATED_REJECTS
        and unscored / (unscored + counts.documents.total()) > max_reject_rate
    }
    if failed:
        lines = [
            f"{day}: {counts.rejected:,} of {counts.rejected + counts.documents.total():,} "
            f"documents ({counts.reject_rate:.1%})"
            for day, counts in failed.items()
        ]
        raise DocscoreError(
            f"More documents were rejected than max_reject_rate = {max_reject_rate:g} allows, "
            f"so nothing was published.{indented(lines)}\n"
            f"The commonest reasons:{indented(_reject_reasons(add_all(failed.values())))}"
        )


def _reject_reasons(counts: DayCounts) -> list[str]:
    commonest = counts.reasons.most_common(_LINES_SHOWN)
    return [f"{n:,} × {reason} (such as {counts.samples[reason]})" for reason, n in commonest]


def _check_something_counted(whole: DayCounts, days: Days) -> None:
    if whole.documents.total():
        return
    if whole.rejected:
        raise DocscoreError(
            f"Nothing could be scored: every document was rejected ({whole.rejected:,} in all)."
            f"{indented(_reject_reasons(whole))}"
        )
    if not days.bounded:
        raise DocscoreError("Nothing could be scored: the predictions hold no documents.")
    raise DocscoreError(
        f"Nothing could be scored: there are no predictions {_describe(days)}. "
        "Check the days and the `timezone` setting."
    )


def _describe(days: Days) -> str:
    if days.first == days.last:
        return f"on {days.last}"
    since = [f"from {days.first}"] if days.first != date.min else []
    return " ".join(since + ([f"up to {days.last}"] if days.last != date.max else []))


def _check_common_ids(tally: Tally, whole: DayCounts, days: Days) -> list[str]:
    """Raise if no ids match, or return a note if the labels may simply be yet to come."""
    if tally.matched_labels or not tally.predictions:
        return []
    if not tally.labels:
        return [
            "No prediction has a label yet. Once they come, --lookback scores these days again."
        ]
    found = (
        "The labels and the predictions have no id in common: a label has "
        f"{tally.sample_label_id!r} and a prediction has {tally.sample_prediction_id!r}."
    )
    if days.bounded and whole.no_prediction < min(tally.predictions, TOLERATED_REJECTS):
        return [f"{found} That is as it should be if these days are not labelled yet."]
    has_ending = ("." in tally.sample_label_id) != ("." in tally.sample_prediction_id)
    raise DocscoreError(
        f"{found}\nSpell the ids alike, or name the right column with "
        '`columns = { document_id = "..." }` under [ground_truth] or [predictions].'
        + (
            ' If one side ends in `.pdf` or the like, give it id_suffix = ".pdf".'
            if has_ending
            else ""
        )
        + ("" if days.bounded else " If the labels are yet to come, name the day with --date.")
        + (f"\nRejected:{indented(_reject_reasons(whole))}" if whole.rejected else "")
    )


def _check_label_dates(tally: Tally, days: Days) -> None:
    # Until a named day's labels come, its only matches are old documents that were sent again.
    tolerated = TOLERATED_REJECTS if days.bounded else 0
    if tally.misdated_matches > max(tally.dated_matches / 2, tolerated):
        raise UsageError(
            f"{tally.misdated_matches:,} of the {tally.dated_matches:,} dated labels that have a "
            "prediction give another day than it does, so `processed_at` in the ground truth does "
            "not say when the document was processed.\nIf it says when the label was made, write "
            '`columns = { labeled_at = "processed_at" }` under [ground_truth]; otherwise rename it.'
        )


def _check_nothing_lost(days: Mapping[date, DayCounts], output: str) -> None:
    """Raise if part of a day, such as a few stragglers, would replace the whole stored day."""
    losses = []
    store = Store(output)
    for day in sorted(days.keys() & store.days()):
        before = DayCounts()
        before.add_models(store.rows(QUALITY, [day], MODEL_COLUMNS))
        if lost := list(_losses(before, days[day])):
            losses.append(f"{day}: {'; '.join(lost)}")
    if losses:
        raise DocscoreError(
            f"This run would replace stored days with less than they hold, so nothing was changed."
            f"{indented(losses)}\nGive all of those days' input, or leave them out with --date or "
            "--start-date. If less is right, add --replace."
        )


def _losses(before: DayCounts, after: DayCounts) -> Iterator[str]:
    versions = {model.version for model in before.documents} - {NONE}
    for version in sorted(versions - {model.version for model in after.documents}):
        yield f"model version {version!r} would be dropped"
    for name, old, new in (
        ("documents", before.documents, after.documents),
        ("labels", before.labeled, after.labeled),
    ):
        if 10 * new.total() < 9 * old.total():
            yield f"{old.total():,} {name} would become {new.total():,}"
        elif 10 * _live(new) < 9 * _live(old):  # a new shadow model must not hide the loss
            yield f"{_live(old):,} live {name} would become {_live(new):,}"
    # Dated labels stand in for missing predictions, and so keep the counts above up.
    had, has = (_live(day.documents) - day.no_prediction for day in (before, after))
    if after.no_prediction and 10 * has < 9 * had:
        yield f"{had:,} live predictions would become {has:,}"


def _live(counts: Counter[Model]) -> int:
    return sum(count for model, count in counts.items() if not model.shadow)
