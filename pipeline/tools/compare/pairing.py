"""Pairing two models' answers by document, and deciding whose failure a missing answer is."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.text import counted
from docscore.transforms.schema.metrics import as_unanswered, true_values
from docscore.transforms.schema.tables import DOCUMENTS
from docscore.transforms.stats.ratio import LEAST_OVERLAP

from .inventory import Inventory
from .sample import BASELINE, CANDIDATE, NO_MODEL, Arm, Rows, Sample

_SIDES = (BASELINE, CANDIDATE)
_ROLES = ("baseline", "candidate")
_NOT_GIVEN = (
    "baseline that the candidate was not given, from days outside its trial.",
    "candidate that the baseline was not given: another model served them, or it did not run on "
    "their day.",
)
_REPLAYED = 0.05  # of a day's documents; fewer are taken for documents that were sent in twice
_UNLABELED_OVERLAP = 0.9
_ONE_BAD_DAY = 10  # times the other days' rate of missing answers


def paired_sample(inventory: Inventory, baseline: str, candidate: str) -> Sample:
    pairs = _Pairs(_read(inventory, baseline, candidate))
    rows, labeled, both = pairs.rows, pairs.weight > 0, pairs.both

    due = [pairs.due(side) for side in _SIDES]
    in_scope = both | due[BASELINE] | due[CANDIDATE]
    # This holds for the baseline only: a model that serves for the candidate may be its fallback.
    for other in range(NO_MODEL + 1, len(rows.models)):
        in_scope &= ~pairs.routed_away(other, due[BASELINE])
    _check_overlap(rows, both, in_scope, labeled)
    in_scope &= ~pairs.routed_away(CANDIDATE, due[BASELINE])

    # A model that was run on the labelled documents alone has not failed on all the others.
    unlabeled = in_scope & ~labeled
    counts_volume = (both & unlabeled).sum() > _UNLABELED_OVERLAP * unlabeled.sum()
    kept = np.flatnonzero(in_scope if counts_volume else in_scope & labeled)
    weight = pairs.weight[kept]
    volume = np.ones(len(kept)) if counts_volume else weight

    arms = [pairs.arm(side, kept, weight, volume) for side in _SIDES]
    biased = [pairs.has_label_bias(side, in_scope) for side in _SIDES]
    notes = [*_unanswered_notes(rows, arms), *pairs.notes(in_scope)]
    if unlabeled.any() and not counts_volume:
        notes.append(
            "The models did not both answer the unlabelled documents, so safe automation comes "
            "from the weighted labels alone."
        )
    return Sample(rows, arms, paired=True, biased=biased, notes=notes)


def _read(inventory: Inventory, *models: str) -> Rows:
    """Read the days that can hold a pair. The larger model's other days are searched for ids."""
    stored_days = inventory.days.values()
    smaller, larger = sorted(models, key=lambda m: sum(day.documents[m] for day in stored_days))
    trial = inventory.days_of(smaller)
    near = [day for day in inventory.days_of(larger) if trial[0] <= day <= trial[-1]]
    days = {*trial, *near}
    table = inventory.read_documents(days)
    if far := [day for day in inventory.days_of(larger) if day not in days]:
        wanted = _ids(table, smaller)
        wanted = wanted.filter(pc.invert(pc.is_in(wanted, _ids(table, larger))))

        def holds_wanted(file: pq.ParquetFile) -> bool:
            ids = _ids(file.read(["document_id", "model_version"]), larger)
            return bool(pc.any(pc.is_in(ids, wanted)).as_py())

        found = inventory.store.load(DOCUMENTS, far, holds_wanted) if len(wanted) else {}
        more = {day for day, holds in found.items() if holds}
        days, table = days | more, pa.concat_tables([table, inventory.read_documents(more)])
    return Rows.of(inventory, table, days, *models)


def _ids(documents: pa.Table, model: str) -> pa.ChunkedArray:
    return documents["document_id"].filter(pc.equal(documents["model_version"], model))


class _Pairs:
    """Each model's row for every document, or -1. A day on which both answered is preferred."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        answers = [rows.of_model(side) for side in _SIDES]
        self.row = [rows.best_of_each_document(answers[side]) for side in _SIDES]
        self.answered = [row >= 0 for row in self.row]
        self.both = self.answered[BASELINE] & self.answered[CANDIDATE]
        self.repeated = any(len(answers[side]) > self.answered[side].sum() for side in _SIDES)
        if self.repeated:
            days = np.int64(len(rows.days))
            document_days = [rows["document"][r] * days + rows["day"][r] for r in answers]
            for side in _SIDES:
                shared = np.isin(document_days[side], document_days[1 - side])
                self.row[side] = rows.best_of_each_document(answers[side], shared)
        self.day = [rows["day"][row] for row in self.row]
        self.same_day = self.both & (self.day[BASELINE] == self.day[CANDIDATE])

        # A weight derived from `audit_rate` is known only on the day that production routed it.
        weights = [rows["sample_weight"][self.row[s]] * self.answered[s] for s in _SIDES]
        sizes = true_values(rows.columns)
        self.stale = (self.both & ~self.same_day) & (
            ((weights[BASELINE] > 0) != (weights[CANDIDATE] > 0))
            | (sizes[self.row[BASELINE]] != sizes[self.row[CANDIDATE]])
        )
        self.weight = np.maximum(weights[BASELINE], weights[CANDIDATE]) * ~self.stale

    def due(self, side: int) -> Array:
        """Mark the documents that only the other model answered, while this one was running."""
        other, days = 1 - side, len(self.rows.days)
        day, answered = self.day[other], self.answered[other]
        running = np.bincount(day[self.same_day], minlength=days) > 0
        # The baseline's answer to a replayed document may lie outside the days asked for.
        if side == CANDIDATE or not self.rows.inventory.asked.bounded:
            paired = np.bincount(day[self.both], minlength=days)
            labeled = np.bincount(day[answered], self.weight[answered] > 0, days)
            running |= paired > _REPLAYED * labeled
            if not running.any():
                running[:] = True
        since_first = np.logical_or.accumulate(running)
        until_last = np.logical_or.accumulate(running[::-1])[::-1]
        return np.asarray(answered & ~self.both & (since_first & until_last)[day])

    def routed_away(self, other: int, due: Array) -> Array:
        """Mark the due documents that `other` served, if it splits traffic with the baseline."""
        if not due.any():
            return due
        by_baseline, by_other = self._served(BASELINE), self._served(other)
        is_live = 2 * (by_baseline & self.both).sum() > self.both.sum()
        splits = 2 * (by_baseline & by_other).sum() < min(by_baseline.sum(), by_other.sum())
        return np.asarray(due & by_other & (is_live and splits))

    def _served(self, model: int) -> Array:
        rows, served = self.rows, np.zeros(len(self.both), bool)
        served[rows["document"][(rows["model"] == model) & ~rows["shadow"]]] = True
        return served

    def has_label_bias(self, side: int, in_scope: Array) -> bool:
        answered = in_scope & self.answered[side]
        return self.rows.has_label_bias(self.row[side][answered], self.weight[answered])

    def arm(self, side: int, kept: Array, weight: Array, volume: Array) -> Arm:
        answered = self.answered[side][kept]
        columns = self.rows.take(np.where(answered, self.row[side][kept], self.row[1 - side][kept]))
        empty = np.flatnonzero(~answered)
        for name, values in as_unanswered({n: c[empty] for n, c in columns.items()}).items():
            columns[name][empty] = values
        return Arm(columns, answered, weight, volume)

    def notes(self, in_scope: Array) -> Iterator[str]:
        rows = self.rows
        for side in _SIDES:
            unread = (held for day, held in rows.inventory.days.items() if day not in rows.days)
            left_out = sum(held.labeled[rows.models[side]] for held in unread)
            left_out += (self.answered[side] & ~in_scope & (self.weight > 0)).sum()
            if left_out:
                yield f"Left out: {counted(left_out)} of the {_NOT_GIVEN[side]}"
        nobody = np.unique(rows["document"][rows.of_model(NO_MODEL)])
        if neither := (~(self.answered[BASELINE] | self.answered[CANDIDATE])[nobody]).sum():
            yield f"Left out: {counted(neither)} that neither model answered."
        if self.stale.any():
            yield (
                f"Left out: {counted(self.stale.sum(), 'label')} that arrived or changed between "
                "the scoring of one model's day and the other's. Score both days again."
            )
        if self.repeated:
            yield "A document that a model answered more than once counts once, on its latest day."


def _check_overlap(rows: Rows, both: Array, in_scope: Array, labeled: Array) -> None:
    compared, noun = in_scope & labeled, "labelled document"
    if not compared.any():
        compared, noun = in_scope, "document"
    shared, total = (both & compared).sum(), compared.sum()
    if shared and shared >= LEAST_OVERLAP * total:
        return
    inventory, models = rows.inventory, rows.models[:2]
    overlap = f"only {shared:,} of {counted(total, noun)}" if shared else f"no {noun}"
    advice = (
        "If they split the traffic between them, add --unpaired. Otherwise run both on the same "
        "documents, or choose such days with --start-date and --end-date."
        if inventory.days_of(*models)
        else "Run both on the same documents. --unpaired cannot help: it needs shared days."
    )
    raise UsageError(f"{inventory.describe(*models)} have {overlap} in common.\n{advice}")


def _unanswered_notes(rows: Rows, arms: list[Arm]) -> Iterator[str]:
    for role, arm in zip(_ROLES, arms, strict=True):
        labeled = np.bincount(arm.columns["day"], arm.weight > 0)
        missed = np.bincount(arm.columns["day"], (arm.weight > 0) & ~arm.answered)
        if missed.any():
            note = (
                f"The {role} gave no answer for {counted(missed.sum())}. Each counts as an empty "
                "prediction."
            )
            worst = int(missed.argmax())
            elsewhere = (missed.sum() - missed[worst] + 1) / (labeled.sum() - labeled[worst] + 1)
            if missed[worst] > _ONE_BAD_DAY * max(elsewhere * labeled[worst], 1):
                note += f" {int(missed[worst]):,} of them fell on {rows.days[worst]}."
                if worst in np.flatnonzero(labeled)[[0, -1]]:
                    note += " If it ran for only part of that day, set --start-date or --end-date."
            yield note
