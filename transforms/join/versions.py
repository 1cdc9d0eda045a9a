"""One version of each document, out of its fragments, copies and revisions."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, flags, read_only
from ..core.batch import Cells
from ..core.fields import Side
from ..core.hashing import combine, hash_cells
from ..settings.models import Settings
from .records import Records

_UNDATED = np.iinfo(np.int64).min
_TIMESTAMP = {"ground_truth": "labeled_at", "predictions": "processed_at"}
_FEWEST_PLACES = 3  # fewer may be repeated fields that were cut in two
_MUST_AGREE = ("auto_processed", "sample_weight", "labeled_fields", "slice:")


@dataclass(frozen=True)
class Versions:
    """The version that counts for each distinct key, in order of key."""

    records: Records
    keys: Array
    columns: pa.RecordBatch  # `reason` is set where there is none that can be scored
    first_member: Array
    members: Array  # the records whose cells make up each version
    by_value: bool  # later cells replace earlier ones

    def totals(self, per_record: Array, chosen: Array) -> Array:
        """Add up a count over the members of the chosen versions; -1 chooses none."""
        totals = np.diff(segments.offsets(per_record[self.members])[self.first_member])
        return np.append(totals, 0)[chosen]

    def rows(self, chosen: Array) -> pa.RecordBatch:
        """The columns of each chosen version; -1 gives nulls."""
        return self.columns.take(pa.array(chosen, mask=chosen < 0))

    def cells(self, chosen: Array) -> Cells:
        """A record for each chosen version; -1 gives an empty one."""
        counts = np.append(np.diff(self.first_member), 0)[chosen]
        members = self.members[segments.spread(self.first_member[chosen], counts)]
        cells = self.records.gather(members, segments.offsets(counts))
        if not self.by_value:
            return cells
        times = _timestamps(self.records)[members].repeat(self.records.cell_counts[members])
        return _latest_values(cells, times)


def choose_versions(records: Records, keys: Array, side: Side, settings: Settings) -> Versions:
    """Reduce the records that share a key to one version. A negative key leaves a record out."""
    revisions = settings.side(side).revisions
    members = keys.argsort(kind="stable")
    members = members[keys[members].searchsorted(0) :]
    first = segments.equal_segments(keys[members])
    distinct = keys[members[first[:-1]]]
    if len(distinct) == len(members):
        columns = records.columns.take(members)
    else:
        rivals = _Rivals(records, members, segments.owners(np.diff(first)), side)
        rivals.drop_superseded(revisions)
        columns = rivals.merge_columns()
        if revisions == "value" and columns["labeled_fields"].null_count < len(columns):
            position = columns.schema.get_field_index("labeled_fields")
            columns = columns.set_column(position, "labeled_fields", rivals.ever_labeled())
        rivals.drop_identical_copies(revisions)
        reasons = pc.coalesce(columns["reason"], pa.array(rivals.reasons, pa.string()))
        columns = columns.set_column(columns.schema.get_field_index("reason"), "reason", reasons)
        members, first = rivals.members, segments.equal_segments(rivals.version)
    return Versions(records, distinct, columns, first, members, revisions == "value")


class _Rivals:
    """The records that still count towards each version, in order of version."""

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

    def drop_superseded(self, revisions: str | None) -> None:
        times, whole = self.times[self.members], self.whole[self.members]
        latest = self._each(np.maximum, times)
        if revisions == "value":
            self._keep(times >= self._each(np.maximum, np.where(whole, times, _UNDATED)))
        elif revisions == "document":
            self._keep(times == latest)
        else:
            self.reasons[self.version[(times != latest) & self._each(np.maximum, ~whole)]] = (
                f"its value rows differ in `{_TIMESTAMP[self.side]}`; under [{self.side}], set "
                'revisions = "document" to keep the latest rows or "value" to keep the latest '
                "of each field"
            )
            self._keep((times == latest) | (times == _UNDATED))

    def merge_columns(self) -> pa.RecordBatch:
        """Each column's latest value that is not null."""
        order = np.lexsort((self.times[self.members], self.version))
        members, starts = self.members[order], segments.equal_starts(self.version)
        merged = {}
        for name, column in zip(
            self.records.columns.schema.names, self.records.columns, strict=True
        ):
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
        days = self.records.columns["day"].cast(pa.int32()).fill_null(-(2**31)).to_numpy()
        last_day = np.maximum.reduceat(days[members], starts)
        merged["day"] = pa.array(last_day, pa.date32(), mask=last_day == -(2**31))
        return pa.record_batch(merged)

    def ever_labeled(self) -> pa.Array:
        """A correction adds to the fields that the first label checked, which may be all."""
        column = self.records.columns["labeled_fields"].take(self.members)
        given = pc.dictionary_encode(column, null_encoding="encode")
        lists = [json.loads(text or "[]") for text in given.dictionary.to_pylist()]
        times, kinds = self.times[self.members], max(len(lists), 1)
        first_names = flags(column.is_valid()) & (times == self._each(np.minimum, times))
        pairs = self.version * kinds + given.indices.to_numpy()
        names: dict[int, set[str]] = {}
        for pair in np.unique(pairs[self._each(np.maximum, first_names)]).tolist():
            names.setdefault(pair // kinds, set()).update(lists[pair % kinds])
        texts = np.full(len(self.reasons), None, object)
        texts[list(names)] = [json.dumps(sorted(own)) for own in names.values()]
        return pa.array(texts, pa.string())

    def drop_identical_copies(self, revisions: str | None) -> None:
        # Under revisions = "value", only copies with one timestamp are rivals.
        times = self.times[self.members] * (revisions == "value")
        first = segments.equal_segments(combine(self.version, times, self.source[self.members]))
        _, contest, rivals = np.unique(
            combine(self.version, times)[first[:-1]], return_inverse=True, return_counts=True
        )
        copies = (rivals[contest] > 1).nonzero()[0]
        if not len(copies):
            return
        sizes = np.diff(first)[copies]
        positions = segments.spread(first[copies], sizes)
        cells = self.records.gather(self.members[positions], segments.offsets(sizes))
        whole = self.whole[self.members[first[copies]]]
        spare, clashing = _compare_copies(cells, contest[copies], whole)
        is_entity = np.array([field.section == "entities" for field in self.records.fields], bool)
        clashing |= _fill_same_places(cells, contest[copies], ~spare, is_entity)
        self._reject(self.version[first[copies[clashing]]], "hold different values")
        keep = np.ones(len(self.members), bool)
        keep[positions[spare.repeat(sizes)]] = False
        self._keep(keep)

    def _reject(self, versions: Array, how: str) -> None:
        versions = versions[np.equal(self.reasons[versions], np.array(None))]
        self.reasons[versions] = (
            f"its copies {how}, and no `{_TIMESTAMP[self.side]}` says which is the latest"
        )

    def _each(self, reduce: np.ufunc, values: Array) -> Array:
        reduced: Array = reduce.reduceat(values, segments.equal_starts(self.version))[self.version]
        return reduced

    def _keep(self, mask: Array) -> None:
        self.members, self.version = self.members[mask], self.version[mask]


def _compare_copies(cells: Cells, contest: Array, whole: Array) -> tuple[Array, Array]:
    """Which copies repeat another of their contest, and which contradict one."""
    prints, sizes = _Fingerprints(cells), np.diff(cells.first)
    has_whole = np.bincount(contest, whole)[contest] > 0
    identity = prints.exact()
    if whole.any():
        identity = np.where(has_whole, prints.in_any_row_order(), identity)
    spare = np.ones(len(contest), bool)
    spare[np.unique(combine(contest, identity), return_index=True)[1]] = False
    several = np.bincount(contest, ~spare & (has_whole | (sizes > 0)))[contest] > 1
    # One value that stands in two files, beside others elsewhere, is a repeated field.
    spare &= has_whole | (sizes > 1) | ~several

    # The parts of a document do not overlap. Value rows that mostly do are rival versions.
    counted = (~spare & several & ~has_whole)[prints.record_of_cell]
    copy = prints.record_of_cell[counted]
    values = combine(contest[copy], prints.placed_values[counted])
    ordered = np.sort(values)
    repeated = np.isin(values, ordered[1:][ordered[1:] == ordered[:-1]])
    copy, value = copy[repeated], np.unique(values[repeated], return_inverse=True)[1]
    holders = np.bincount(value[np.unique(combine(value, copy), return_index=True)[1]])
    shared = np.bincount(copy[holders[value] > 1], minlength=len(contest))
    return spare, (several & has_whole) | ((shared > 1) & (shared * 2 > sizes))


def _fill_same_places(cells: Cells, contest: Array, counted: Array, is_entity: Array) -> Array:
    """Which copies give the very fields and rows that all others of their contest give.

    Those are versions, however few of their values agree, and not parts of repeated fields.
    """
    copy = segments.owners(np.diff(cells.first))
    kept = counted[copy] & ~is_entity[cells.cells["field"]]
    copy = copy[kept]
    place = combine(contest[copy], cells.cells["field"][kept], cells.cells["line_item"][kept])
    distinct = np.unique(combine(place, copy), return_index=True)[1]
    copy, place = copy[distinct], np.unique(place[distinct], return_inverse=True)[1]
    places = np.bincount(copy, minlength=len(contest))
    rivals = np.bincount(contest, places > 0)[contest]
    partial = np.bincount(copy, np.bincount(place)[place] < rivals[copy], len(contest))
    same: Array = (rivals > 1) & (np.bincount(contest, partial)[contest] == 0)
    return same & (places >= _FEWEST_PLACES)


def _timestamps(records: Records) -> Array:
    return np.asarray(records.columns["timestamp"].fill_null(_UNDATED).to_numpy())


def _latest_values(cells: Cells, times: Array) -> Cells:
    """Keep the latest cells of each field of each row, unless they are deletions."""
    record = segments.owners(np.diff(cells.first))
    places, place = np.unique(
        combine(record, cells.cells["field"], cells.cells["line_item"]), return_inverse=True
    )
    latest = np.full(len(places), _UNDATED)
    np.maximum.at(latest, place, times)
    keep = (times == latest[place]) & (cells.cells["length"] > 0)
    first_byte = segments.offsets(cells.cells["length"] * keep)[cells.first]
    text = cells.text[keep.repeat(cells.cells["length"])]
    return Cells(segments.offsets(keep)[cells.first], cells.cells.compress(keep), first_byte, text)


class _Fingerprints:
    """Of the records of `cells`. None depends on the order of the cells."""

    def __init__(self, cells: Cells) -> None:
        hashes, _ = hash_cells(read_only(cells.cells), read_only(cells.text))
        self._cells = cells
        self._values = combine(hashes, cells.cells["field"])
        self.record_of_cell = segments.owners(np.diff(cells.first))
        self.placed_values = combine(self._values, cells.cells["line_item"])

    def exact(self) -> Array:
        """Equal if the same values stand in the same line items."""
        return _totals(
            combine(self.placed_values, self._cells.cells["confidence"]), self._cells.first
        )

    def in_any_row_order(self) -> Array:
        rows = (self.record_of_cell << 32) + self._cells.cells["line_item"] + 2**31
        order = rows.argsort()
        bounds = segments.equal_segments(rows[order])
        values = combine(self._values, self._cells.cells["confidence"])[order]
        return _totals(combine(_totals(values, bounds), 0), bounds.searchsorted(self._cells.first))


def _totals(hashes: Array, first: Array) -> Array:
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return np.diff(running[first])
