"""Choosing one version of each document from its fragments, copies and revisions."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, filled, flags, nullable
from ..core.batch import Cells
from ..core.fields import Side
from ..core.hashing import combine, hash_values
from ..settings.models import Settings
from .records import Records

_UNDATED = np.iinfo(np.int64).min
_TIMESTAMP = {"ground_truth": "labeled_at", "predictions": "processed_at"}
_FEWEST_PLACES = 3  # fewer may be repeated fields that were cut in two
_MOST_ANSWERS = 50  # with more different ones in a day, the id is a placeholder
_OTHER_MODELS = (
    '; if models differ, give `model_version`, or a folder each with path = "{model_version}/*"'
)
_MUST_AGREE = ("auto_processed", "sample_weight", "labeled_fields", "slice:")


@dataclass(frozen=True)
class Versions:
    """One version for each distinct key, in order of key, or the versions that `take` chose."""

    records: Records
    keys: Array
    columns: pa.RecordBatch  # `reason` is set where the version cannot be scored
    first_member: Array  # where each version's segment of `members` starts
    members: Array  # the records whose cells make up each version
    by_value: bool  # later cells replace earlier ones
    superseded: int = 0  # records that a later or an identical copy replaced

    def take(self, chosen: Array) -> "Versions":
        """Return the versions at these positions. -1 gives one with null columns and no cells."""
        counts = np.append(np.diff(self.first_member), 0)[chosen]
        members = self.members[segments.spread(self.first_member[chosen], counts)]
        keys = np.append(self.keys, -1)[chosen]
        rows = self.columns.take(nullable(chosen, chosen < 0))
        return Versions(self.records, keys, rows, segments.offsets(counts), members, self.by_value)

    def totals(self, per_record: Array) -> Array:
        """Add up a count over the records of each version."""
        return np.diff(segments.offsets(per_record[self.members])[self.first_member])

    def cells(self) -> Cells:
        """Copy out the cells, as one record for each version."""
        cells = self.records.gather(self.members, self.first_member)
        if self.by_value:
            times = _timestamps(self.records)[self.members]
            cells = _latest_values(cells, times.repeat(self.records.cell_counts[self.members]))

        return cells


def choose_versions(records: Records, keys: Array, side: Side, settings: Settings) -> Versions:
    """Reduce the records that share a key to one version. A negative key leaves a record out."""
    revisions = settings.side(side).revisions
    members = keys.argsort(kind="stable")
    members = members[keys[members].searchsorted(0) :]
    first = segments.equal_segments(keys[members])
    distinct, given = keys[members[first[:-1]]], len(members)
    if len(distinct) == len(members):
        columns = records.columns.take(members)
    else:
        candidates = _Candidates(records, members, segments.owners(np.diff(first)), side)
        candidates.reject_shared_ids()
        candidates.drop_superseded(revisions)
        merged = candidates.merge_columns()
        if revisions == "value" and merged["labeled_fields"].null_count < len(distinct):
            merged["labeled_fields"] = candidates.merge_labeled_fields()
        candidates.drop_identical_copies(revisions)
        merged["reason"] = pc.coalesce(merged["reason"], pa.array(candidates.reasons, pa.string()))
        columns = pa.record_batch(merged)
        members, first = candidates.members, segments.equal_segments(candidates.version)
    return Versions(
        records, distinct, columns, first, members, revisions == "value", given - len(members)
    )


class _Candidates:
    """The records that may still be part of each version, in order of version."""

    def __init__(self, records: Records, members: Array, version: Array, side: Side) -> None:
        self.records, self.side = records, side
        self.times = _timestamps(records)
        self.whole = flags(records.columns["whole"])
        # A document row is a copy by itself. The value rows of one file make one together.
        files = records.columns["file"].to_numpy().astype(np.int64)
        self.source = np.where(self.whole, -1 - np.arange(len(records)), files)
        order = np.lexsort((self.times[members], self.source[members], version))
        self.members, self.version = members[order], version[order]
        self.reasons = np.full(version[-1] + 1, None, object)

    def reject_shared_ids(self) -> None:
        """Reject an id, such as `unknown`, under which the latest of many documents would hide."""
        crowded = np.bincount(self.version)[self.version] > _MOST_ANSWERS
        if not crowded.any():
            return
        cells, version = self.records.gather(self.members[crowded]), self.version[crowded]
        texts = hash_values(cells)
        # The parts of one document in value rows differ too, but each has other fields or rows.
        places = _sum_hashes(combine(cells.cells["field"], cells.cells["line_item"]), cells.first)
        different = first_of_each(version, places, _sum_hashes(texts, cells.first))
        rivals = np.where(self.whole[self.members[crowded]], np.uint64(0), places)[different]
        rivals = numbered(combine(version[different], rivals))
        for number in np.unique(version[different][np.bincount(rivals)[rivals] > _MOST_ANSWERS]):
            self.reasons[number] = (
                f"over {_MOST_ANSWERS} different documents have this id; give each its own"
            )

    def drop_superseded(self, revisions: str | None) -> None:
        times, whole = self.times[self.members], self.whole[self.members]
        latest = self._per_version(np.maximum, times)
        if revisions == "value":
            self._keep(times >= self._per_version(np.maximum, np.where(whole, times, _UNDATED)))
        elif revisions == "document":
            self._keep(times == latest)
        else:
            revised = self.version[(times != latest) & self._per_version(np.maximum, ~whole)]
            self.reasons[revised[np.equal(self.reasons[revised], np.array(None))]] = (
                f"its value rows differ in `{_TIMESTAMP[self.side]}`; under [{self.side}], set "
                'revisions = "document" to keep the latest rows or "value" to keep the latest '
                "of each field"
            )
            self._keep((times == latest) | (times == _UNDATED))

    def merge_columns(self) -> dict[str, pa.Array]:
        """Return each version's latest value that is not null, for each column."""
        order = np.lexsort((self.times[self.members], self.version))
        members, starts = self.members[order], segments.equal_starts(self.version)
        merged = {}
        for name in self.records.columns.schema.names:
            column = self.records.columns[name]
            given = flags(column.is_valid())[members]
            last = np.maximum.reduceat(np.where(given, np.arange(len(members)), -1), starts)
            winners = members[np.maximum(last, starts)]
            merged[name] = column.take(winners)
            if name.startswith(_MUST_AGREE) and given.any():
                differs = pc.not_equal(column.take(members), merged[name].take(self.version))
                times, latest = self.times[members], self.times[winners][self.version]
                unordered = (times == latest) | (times == _UNDATED)
                clash = flags(differs) & unordered
                self._reject(self.version[clash], f"differ in `{name.removeprefix('slice:')}`")
        sections = self.records.columns["sections"].to_numpy()[members]
        merged["sections"] = pa.array(np.bitwise_or.reduceat(sections, starts))
        days = filled(self.records.columns["day"].cast(pa.int32()), -(2**31))
        last_day = np.maximum.reduceat(days[members], starts)
        merged["day"] = pa.array(last_day, pa.date32(), mask=last_day == -(2**31))
        return merged

    def merge_labeled_fields(self) -> pa.Array:
        """Return the fields that any revision checked, or null if the first checked them all."""
        column = self.records.columns["labeled_fields"].take(self.members)
        given = pc.dictionary_encode(column, null_encoding="encode")
        lists = [json.loads(text or "[]") for text in given.dictionary.to_pylist()]
        times, kinds = self.times[self.members], max(len(lists), 1)
        first_names = flags(column.is_valid()) & (times == self._per_version(np.minimum, times))
        pairs = self.version * kinds + given.indices.to_numpy()
        names: dict[int, set[str]] = {}
        for pair in np.unique(pairs[self._per_version(np.maximum, first_names)]).tolist():
            names.setdefault(pair // kinds, set()).update(lists[pair % kinds])
        texts = np.full(len(self.reasons), None, object)
        texts[list(names)] = [json.dumps(sorted(checked)) for checked in names.values()]
        return pa.array(texts, pa.string())

    def drop_identical_copies(self, revisions: str | None) -> None:
        # The copies of a version form a group, and are compared with each other. Under
        # revisions = "value", each timestamp has a group to itself.
        times = np.where(revisions == "value", self.times[self.members], 0)
        first = segments.equal_segments(combine(self.version, times, self.source[self.members]))
        group = numbered(combine(self.version, times)[first[:-1]])
        copies = (np.bincount(group)[group] > 1).nonzero()[0]
        if not len(copies):
            return
        sizes = np.diff(first)[copies]
        positions = segments.spread(first[copies], sizes)
        cells = self.records.gather(self.members[positions], segments.offsets(sizes))
        whole = self.whole[self.members[first[copies]]]
        redundant, clashing = _compare_copies(cells, group[copies], whole)
        is_entity = np.array([field.section == "entities" for field in self.records.fields], bool)
        clashing |= _fill_same_places(cells, group[copies], ~redundant, is_entity)
        self._reject(self.version[first[copies[clashing]]], "hold different values")
        keep = np.ones(len(self.members), bool)
        keep[positions[redundant.repeat(sizes)]] = False
        self._keep(keep)

    def _reject(self, versions: Array, how: str) -> None:
        versions = versions[np.equal(self.reasons[versions], np.array(None))]
        self.reasons[versions] = (
            f"its copies {how}, and no `{_TIMESTAMP[self.side]}` says which is the latest"
            + (_OTHER_MODELS if self.side == "predictions" else "")
        )

    def _per_version(self, reduce: np.ufunc, values: Array) -> Array:
        """Reduce the values of each version, and give every member its version's result."""
        return reduce.reduceat(values, segments.equal_starts(self.version))[self.version]

    def _keep(self, mask: Array) -> None:
        self.members, self.version = self.members[mask], self.version[mask]


def _compare_copies(cells: Cells, group: Array, whole: Array) -> tuple[Array, Array]:
    """Return which copies repeat another of their group, and which contradict one."""
    sizes, confidence = np.diff(cells.first), cells.cells["confidence"]
    copy_of_cell, has_whole = segments.owners(sizes), np.bincount(group, whole)[group] > 0
    hashes = combine(hash_values(cells), cells.cells["field"])
    placed_hashes = combine(hashes, cells.cells["line_item"])
    identity = _sum_hashes(combine(placed_hashes, confidence), cells.first)
    if whole.any():
        unordered = _hash_in_any_row_order(cells, copy_of_cell, combine(hashes, confidence))
        identity = np.where(has_whole, unordered, identity)
    redundant = np.ones(len(group), bool)
    redundant[first_of_each(group, identity)] = False
    several = np.bincount(group, ~redundant & (has_whole | (sizes > 0)))[group] > 1
    # One value that stands in two files, beside others elsewhere, is a repeated field.
    redundant &= has_whole | (sizes > 1) | ~several

    # The parts of a document do not overlap. Value rows that mostly do are conflicting versions.
    counted = (~redundant & several & ~has_whole)[copy_of_cell]
    copy = copy_of_cell[counted]
    values = combine(group[copy], placed_hashes[counted])
    ordered = np.sort(values)
    repeated = np.isin(values, ordered[1:][ordered[1:] == ordered[:-1]])
    copy, value = copy[repeated], numbered(values[repeated])
    holders = np.bincount(value[first_of_each(value, copy)])
    shared = np.bincount(copy[holders[value] > 1], minlength=len(group))
    return redundant, (several & has_whole) | ((shared > 1) & (shared * 2 > sizes))


def _fill_same_places(cells: Cells, group: Array, counted: Array, is_entity: Array) -> Array:
    """Return which copies fill exactly the fields and rows that all others of their group fill.

    Those are versions, however few of their values agree, and not parts of repeated fields.
    """
    copy = segments.owners(np.diff(cells.first))
    kept = counted[copy] & ~is_entity[cells.cells["field"]]
    copy = copy[kept]
    place = combine(group[copy], cells.cells["field"][kept], cells.cells["line_item"][kept])
    distinct = first_of_each(place, copy)
    copy, place = copy[distinct], numbered(place[distinct])
    places = np.bincount(copy, minlength=len(group))
    copies_in_group = np.bincount(group, places > 0)[group]
    partial = np.bincount(copy, np.bincount(place)[place] < copies_in_group[copy], len(group))
    same: Array = (copies_in_group > 1) & (np.bincount(group, partial)[group] == 0)
    return same & (places >= _FEWEST_PLACES)


def _timestamps(records: Records) -> Array:
    return filled(records.columns["timestamp"], _UNDATED)


def _latest_values(cells: Cells, times: Array) -> Cells:
    """Keep the latest cells of each field of each row, unless they are deletions."""
    record = segments.owners(np.diff(cells.first))
    place = numbered(combine(record, cells.cells["field"], cells.cells["line_item"]))
    latest = np.full(place.max(initial=0) + 1, _UNDATED)
    np.maximum.at(latest, place, times)
    return cells.keep((times == latest[place]) & (cells.cells["length"] > 0))


def _hash_in_any_row_order(cells: Cells, record_of_cell: Array, hashes: Array) -> Array:
    """Hash each record from its cells' hashes, ignoring how its line items are numbered."""
    rows = (record_of_cell << 32) + cells.cells["line_item"] + 2**31
    order = rows.argsort()
    bounds = segments.equal_segments(rows[order])
    row_hashes = combine(_sum_hashes(hashes[order], bounds), 0)
    return _sum_hashes(row_hashes, bounds.searchsorted(cells.first))


def numbered(hashes: Array) -> Array:
    """Replace the hashes by 0, 1, 2, ..., so that equal ones get the same number."""
    return np.unique(hashes, return_inverse=True)[1]


def first_of_each(*keys: Array) -> Array:
    """Return where each distinct combination of the keys first occurs."""
    return np.unique(combine(*keys), return_index=True)[1]


def _sum_hashes(hashes: Array, first: Array) -> Array:
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return np.diff(running[first])
