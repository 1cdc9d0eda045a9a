"""What the formats share that have no footer: a survey at launch, and batches of one schema.

Only a pass over such a file shows all its columns, and the layout of both sides rests on those.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import ClassVar

import pyarrow as pa

from ...core.limits import check_field_count
from ...core.segments import gathered
from .. import times
from ..arrow_types import ShapeError, count_leaves, leaf_counts, leaf_paths
from ..inference import unify, widen
from ..scalars import as_text
from ..times import DayFilter, Kept
from .source import ROW_FAULT, ROW_FILE, ROW_NOTE, Opening, Projection, ReadSplit, Source, Split

_EXTRAS = {ROW_FILE: pa.int64(), ROW_FAULT: pa.string(), ROW_NOTE: pa.string()}
_LEAVES_OF_A_FIELD = 4  # its value in two types, its confidence and its place
_PACKED = 1.5  # values take so much more room in a Batch than in Arrow columns
_LEAF_BYTES = 8  # even a null takes this


@dataclass
class Survey:
    """What a pass over one split found."""

    kind: pa.StructType = field(default_factory=lambda: pa.struct([]))  # of a row
    rows: int = 0
    faults: int = 0
    size: int = 0
    values: Counter[tuple[str, ...]] = field(default_factory=Counter)  # by the path of each leaf
    moments: set[tuple[int, bool]] = field(default_factory=set)  # the ends of each batch's times

    def add(self, rows: pa.StructArray, opening: Opening) -> None:
        kind = pa.struct([member for member in rows.type if member.name not in _EXTRAS])
        if (wider := unify(self.kind, kind, opening.column("value"))) != self.kind:
            check_field_count(sum(1 for _ in leaf_paths(wider)) // _LEAVES_OF_A_FIELD)
            self.kind = wider
        self.rows, self.size = self.rows + len(rows), self.size + rows.nbytes
        if ROW_FAULT in rows.type.names:
            self.faults += count_leaves(rows.field(ROW_FAULT))
        if opening.side == "ground_truth":
            self.values.update(dict(leaf_counts(rows)))
        else:
            self.moments |= _ends(rows, opening.names.column("processed_at", kind.names))

    def kept(self, days: DayFilter | None) -> Kept | None:
        if days is None or not self.moments:
            return "some" if days else "all"
        micros = [moment for moment, _ in self.moments]
        found = {days.kept(min(micros), max(micros), is_date) for _, is_date in self.moments}
        return found.pop() if len(found) == 1 else "some"


def _ends(rows: pa.StructArray, column: str | None) -> set[tuple[int, bool]]:
    """Return the earliest and the latest time, and whether any is a plain date and any is not."""
    with suppress(ShapeError):  # the reader says what is wrong with the column
        if column:
            micros, is_date = times.read_moments(as_text(rows.field(column), "")[0], column)
            return {
                (int(end), bool(d))
                for end in (micros.min(), micros.max())
                for d in (is_date.min(), is_date.max())
            }
    return {(times.MISSING, False)}


@dataclass
class RowSource(Source):
    """A source that parses whole rows. Split n was surveyed as `surveys[n]`."""

    opening: Opening
    surveys: Sequence[Survey]
    columnar: ClassVar[bool] = False

    @abstractmethod
    def parse(self, split: int) -> Iterator[pa.StructArray]:
        """Yield a split's rows, in pieces of any type that the schema holds."""

    def splits(self, wanted: Projection, days: DayFilter | None = None) -> Iterator[Split]:
        least = _LEAF_BYTES * sum(1 for _ in leaf_paths(self.schema))
        for number, survey in enumerate(self.surveys):
            if survey.rows and (kept := survey.kept(days)):
                size = max(int(survey.size * _PACKED), survey.rows * least)
                yield Split(number, survey.rows, size, kept)

    def open(self) -> AbstractContextManager[ReadSplit]:
        return nullcontext(self._read)

    def _read(self, split: Split, _leaves: Sequence[int], most: int) -> Iterator[pa.RecordBatch]:
        kind, value_key = pa.struct([*self.schema, *_EXTRAS.items()]), self.opening.column("value")
        pieces = (
            widen(rows[start : start + most], kind, value_key)
            for rows in self.parse(split.number)
            for start in range(0, len(rows), most)
        )
        for alike in gathered(pieces, len, most):
            yield pa.RecordBatch.from_struct_array(pa.concat_arrays(alike))

    def count_values(self, path: tuple[str, ...]) -> int:
        counts = (pair for survey in self.surveys for pair in survey.values.items())
        return sum(count for leaf, count in counts if leaf[: len(path)] == path)


def schema_of(surveys: Iterable[Survey], opening: Opening) -> pa.Schema:
    kind = pa.struct([])
    for survey in surveys:
        kind = unify(kind, survey.kind, opening.column("value"))
    check_field_count(kind.num_fields)
    return pa.schema([*kind])  # given whole, its names would be cut at a null character
