"""What CSV and Excel share: finding the row of headings, and tidying the rows below it."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, flags
from ...core.hashing import combine, hash_texts
from ...core.limits import check_field_count
from ...core.text import listed
from ...normalize.values import normalize
from ..arrow_types import ShapeError, as_struct, changed_rows, members_of
from ..layout import PANDAS_INDEX, VALUE_ROLES
from ..names import CONFIDENCE_SUFFIX, ID_SPELLINGS, fold, tidy
from ..scalars import as_numbers, as_text, present
from .rowwise import RowSource, Survey, schema_of
from .source import ROW_FAULT, Opening

TOP_ROWS = 50  # the headings are looked for among these
_ROWS_COMPARED = 200_000
_JSON_TRIED = 50
_FEWEST_SUMMED = 3  # with fewer rows, an item may equal their sum by chance
_PANDAS_UNNAMED = re.compile(r"Unnamed: \d+")
_NULL_WORDS = pa.array(["NA", "NULL", "null", "NaN", "nan", "None", "NaT", "<NA>", "\\N"])
_FOOTERS = pa.array(["total", "totals", "grand total", "sum", "summe", "gesamt", "```"])
_ROUNDED_ID = r"^\d[.,]\d+E\+\d\d$"
_ROUNDED = "a spreadsheet has rounded its id, as in 1.23E+11; format that column as text"


class Headings(NamedTuple):
    row: int
    names: list[str]
    merit: tuple[bool, int]  # whether they name the id, and how many they are


def find_headings(top: Sequence[Sequence[Any]], opening: Opening) -> Headings:
    """Take the first row that names the id, or else the first with as many texts as most have."""
    texts = [["" if cell is None else tidy(str(cell)) for cell in row] for row in top] or [[]]
    widths = [sum(map(bool, row)) for row in texts]
    wanted = ID_SPELLINGS | {fold(opening.column(role)) for role in ("document_id", "field")}
    named = [n for n, row in enumerate(texts) if wanted & {*map(fold, row)}]
    if named:
        row = max(named, key=lambda n: min(widths[n], 3))  # a title may say `field` too
    else:
        usual = Counter(filter(None, widths[::-1])).most_common(1) or [(0, 0)]
        row = next(n for n, width in enumerate(widths) if width >= usual[0][0])
    return Headings(row, texts[row], (bool(named), widths[row]))


def column_names(headings: Sequence[str]) -> list[str]:
    """Name the columns that have no heading, of which the first is a data frame's index."""
    check_field_count(len(headings))
    names = [
        name
        if name and not _PANDAS_UNNAMED.fullmatch(name)
        else f"column {n + 1}"
        if n
        else f"{PANDAS_INDEX}0__"
        for n, name in enumerate(headings)
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ShapeError(f"more than one column is headed {listed(twice)}. Rename or drop one.")
    return names


@dataclass
class Repetition:
    """How a sheet's first rows repeat documents, which shows whether each row is a line item."""

    rows: int = 0
    documents: int = 0
    varying: Counter[str] = field(default_factory=Counter)  # the later rows with a new value
    blank_ids: int = 0

    def add(self, rows: pa.StructArray, opening: Opening) -> None:
        if self.rows >= _ROWS_COMPARED or not (keys := document_keys(rows, opening)):
            return
        self.rows += len(rows)
        blank = flags(keys[0].is_null())
        first = first_rows(keys, blank)
        later = np.flatnonzero(first != np.arange(len(rows)))
        self.documents += len(rows) - len(later)
        self.blank_ids += int(blank.sum())
        if blank[-1:].any() and blank.sum() == 1:  # a row of sums
            later = later[:-1]
        for name in rows.type.names if len(later) else ():
            texts = as_text(rows.field(name), name)[0]
            given = texts.take(later)
            is_new = differ(given, texts.take(first[later])) | blank[later]
            self.varying[name] += int((flags(given.is_valid()) & is_new).sum())


def differ(texts: pa.Array, others: pa.Array) -> Array:
    """Tell which texts are other values than their counterparts, and not just written otherwise."""
    unequal = ~flags(pc.equal(texts, others)) & flags(texts.is_valid())
    sides = (
        normalize(side.filter(unequal), type="auto", ignore_case=False, locale=None)
        for side in (texts, others)
    )
    unequal[unequal] = ~flags(pc.equal(*sides))
    return np.asarray(unequal)


def document_keys(rows: pa.StructArray, opening: Opening) -> list[pa.Array]:
    """Return the id and the other columns that tell one answer from another, as text."""
    roles = ("document_id", "model_version", "shadow", "processed_at", "labeled_at")
    names = [opening.names.column(role, rows.type.names) for role in roles]
    return [as_text(rows.field(name), name)[0] for name in names if name] if names[0] else []


def first_rows(keys: Sequence[pa.Array], continues: Array) -> Array:
    """Return the first row of each row's document. Some rows just go on with the one above."""
    rows = np.arange(len(continues))
    above = np.maximum.accumulate(np.where(continues, 0, rows))
    ids = keys[0].take(above)
    segment = np.zeros(len(rows), np.int64)
    starts = changed_rows([ids], len(rows))
    segment[starts] = starts
    segment = np.maximum.accumulate(segment)
    hashes = []
    for key in keys:  # a blank cell stands for the one above it, within the rows of one id
        filled_from = np.maximum.accumulate(np.where(flags(key.is_valid()), rows, 0))
        hashes.append(hash_texts(key.take(np.maximum(filled_from, segment))))
    nameless = np.where(flags(ids.is_null()), rows + 1, 0)
    _, first, document = np.unique(combine(nameless, *hashes), True, True)
    return np.asarray(first[document])


@dataclass
class Sheet(RowSource):
    """A CSV file or a sheet of a workbook. It is one split, since a document may span rows."""

    headings: Headings
    repetition: Repetition = field(default_factory=Repetition, kw_only=True)
    # The first cells of each column in which all begin with a bracket. Workers do not need them.
    bracketed: dict[str, list[str]] = field(default_factory=dict, kw_only=True)

    rows_above_sums: int | None = field(default=None, kw_only=True)
    fills_down: bool = field(default=False, kw_only=True)  # only a document's first row has its id

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"bracketed": {}}

    @abstractmethod
    def cells(self) -> Iterator[pa.StructArray]:
        """Yield the rows below the headings, with `column_names` and nulls for empty cells."""

    def survey(self) -> bool:
        """Pass over the rows, and tell whether there are any."""
        found, plain = Survey(), set[str]()
        for rows in self.parse(0):
            for name in {*rows.type.names} - plain:
                texts = as_text(rows.field(name)[:_JSON_TRIED], name)[0].drop_null().to_pylist()
                if not all(text.startswith(("[", "{")) for text in texts):
                    plain.add(name)
                    self.bracketed.pop(name, None)
                elif texts:
                    self.bracketed.setdefault(name, texts)
            found.add(rows, self.opening)
            self.repetition.add(rows, self.opening)
        if found.rows > _FEWEST_SUMMED and self._holds_sums(rows[-1:]):
            self.rows_above_sums = found.rows - 1
        self.surveys, self.schema = [found], schema_of([found], self.opening)
        names = self.opening.names
        is_value_rows = bool(names.column("field", self.schema.names))
        self.fills_down = (
            is_value_rows and 2 * self.repetition.blank_ids >= self.repetition.rows > 0
        )
        if self.fills_down:  # which writes some columns as text
            self.surveys = [Survey()]
            for rows in self.parse(0):
                self.surveys[0].add(rows, self.opening)
            self.schema = schema_of(self.surveys, self.opening)
        is_one = found.rows == 1 or is_value_rows
        if is_one and not names.column("document_id", [*self.schema.names, *self.file.keys]):
            self.file = self.file._replace(keys=self.file.keys | {"document_id": self.file.name})
        return found.rows > 0

    def parse(self, split: int) -> Iterator[pa.StructArray]:
        above, left = None, self.rows_above_sums
        for rows in filter(len, map(self._tidied, self.cells())):
            if left is not None:
                if not left:
                    return
                rows, left = rows[:left], max(left - len(rows), 0)
            if self.fills_down:
                rows = _filled_down(rows, above, self.opening)
                above = rows[-1:]
            yield rows

    def _holds_sums(self, last: pa.StructArray) -> bool:
        """Tell whether the last row has no id, and in each cell a word or its column's sum."""
        keys = document_keys(last, self.opening)
        if not (keys and keys[0].null_count):
            return False
        cells = {name: as_text(cell, name)[0] for name, cell in members_of(last).items()}
        given = {n: cell for n, cell in cells.items() if not (cell.null_count or _is_footer(cell))}
        stated = np.array([self._sum(cell) for cell in given.values()])
        if not (len(stated) and np.isfinite(stated).all()):
            return False
        totals = np.zeros(len(given))
        for columns in map(members_of, self.parse(0)):
            totals += [self._sum(columns[name]) if name in columns else 0 for name in given]
        return bool(np.allclose(totals - stated, stated, rtol=0, atol=0.005))

    def _sum(self, column: pa.Array) -> float:
        locale = self.opening.settings.locale_of(self.opening.side)
        texts = normalize(as_text(column, "")[0], type="number", ignore_case=False, locale=locale)
        return float(np.nansum(as_numbers(texts, "")))

    def _tidied(self, rows: pa.StructArray) -> pa.StructArray:
        columns = members_of(rows)
        roles = {fold(self.opening.column(r)) for r in VALUE_ROLES if r not in ("field", "value")}
        own = self.opening.document_columns - {*map(fold, self.opening.settings.document_columns)}
        is_value_rows = self.opening.names.column("field", [*columns])
        given = np.zeros(len(rows), np.bool_)
        for name, column in [*columns.items()]:
            is_own = fold(name) in own or fold(name).endswith(CONFIDENCE_SUFFIX)
            if column.type == pa.string() and (is_own or (is_value_rows and fold(name) in roles)):
                columns[name] = column = pc.if_else(pc.is_in(column, _NULL_WORDS), None, column)
            if not name.startswith(PANDAS_INDEX):
                given |= flags(present(column))
            if name not in self.headings.names and column.null_count == len(column):
                del columns[name]
        if id_column := self.opening.names.column("document_id", [*columns]):
            ids = as_text(columns[id_column], id_column)[0]
            given &= ~flags(pc.equal(ids, id_column))  # files that were joined repeat the headings
            given &= ~_is_footer(ids)
            if (rounded := pc.match_substring_regex(ids, _ROUNDED_ID)).true_count:
                columns[id_column] = pc.if_else(rounded, None, ids)
                columns[ROW_FAULT] = pc.if_else(
                    flags(rounded), _ROUNDED, columns.get(ROW_FAULT, pa.scalar(None, pa.string()))
                )
        rows = as_struct(columns)
        return rows if given.all() else rows.filter(given)


def _is_footer(texts: pa.Array) -> Array:
    return flags(pc.is_in(pc.utf8_lower(pc.utf8_rtrim(texts, ":")), _FOOTERS))


def _filled_down(
    rows: pa.StructArray, above: pa.StructArray | None, opening: Opening
) -> pa.StructArray:
    """Give each row without an id the document's columns of the row above it."""
    columns = members_of(rows)
    has_id = np.r_[True, flags(document_keys(rows, opening)[0].is_valid())]
    source = np.maximum.accumulate(np.where(has_id, np.arange(len(has_id)), 0))[1:]
    for name in (name for name in columns if fold(name) in opening.document_columns):
        texts = as_text(columns[name], name)[0]
        before = pa.nulls(1, pa.string()) if above is None else above.field(name)
        columns[name] = pc.coalesce(texts, pa.concat_arrays([before, texts]).take(source))
    return as_struct(columns)
