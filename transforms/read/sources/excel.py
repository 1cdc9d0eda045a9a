"""Each sheet of an Excel workbook as a source. A cell keeps its type: a number, a date or text."""

import io
import itertools
import re
import uuid
import warnings
import weakref
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ... import storage
from ...core.errors import Doubt, UsageError
from ...core.limits import MAX_PARSED_BYTES, MAX_SHEET_CELLS
from ...core.segments import gathered
from ...core.text import listed
from ..arrow_types import ShapeError, naming
from ..inference import from_python
from ..names import fold
from .sheet import TOP_ROWS, Headings, Sheet, column_names, find_headings
from .source import InputFile, Opening, reading

_CELLS_AT_ONCE = 1 << 19
_QUOTED = re.compile(r'"[^"]*"|\\.')  # text within a number format
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
# Parsing is slow, so the threads of a local run use what its launcher has parsed.
_PARSED: weakref.WeakValueDictionary[str, "_Parsed"] = weakref.WeakValueDictionary()


@dataclass
class _Parsed:
    headings: Headings
    rows: list[pa.StructArray]
    hidden: bool

    @property
    def is_table(self) -> bool:
        return self.headings.merit[0] or min(self.headings.merit[1], sum(map(len, self.rows))) > 1


@dataclass
class ExcelSheet(Sheet):
    title: str
    token: str
    parsed: _Parsed | None

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the values, which do not belong in a graph."""
        return super().__getstate__() | {"parsed": None}

    def cells(self) -> Iterator[pa.StructArray]:
        parsed = (
            _PARSED.get(self.token) or _parse(self.file, self.opening, [self.title])[self.title]
        )
        return iter(parsed.rows)


def excel_sources(files: Sequence[InputFile], opening: Opening) -> Iterator[ExcelSheet]:
    """Open the sheets that the settings name, or else those that have the id's column."""
    for file in files:
        with naming(file.path), reading(file.path):
            named = [wanted] if isinstance(wanted := opening.given.sheet, str) else [*wanted]
            sheets = _parse(file, opening, named)
            shown = [title for title, one in sheets.items() if not one.hidden]
            chosen = [title for title in shown if named or sheets[title].headings.merit[0]]
            chosen = chosen or sorted(shown, key=lambda t: sheets[t].headings.merit)[-1:]
            if others := [title for title in sheets if title not in chosen]:
                note = f"Sheets of {file.path} that are hidden or lack ids, and not read: "
                note += f"{listed(others)}. Name those to read with `sheet` under [{opening.side}]."
                has_table = any(sheets[title].is_table for title in others)
                is_label = opening.side == "ground_truth"
                opening.notes.append(Doubt(note) if has_table and is_label else note)
            for title in chosen:
                parsed, token = sheets[title], uuid.uuid4().hex
                _PARSED[token] = parsed
                about = parsed.headings, title, token, parsed
                if (source := ExcelSheet(file, pa.schema([]), opening, (), *about)).survey():
                    yield source


def _parse(file: InputFile, opening: Opening, only: Sequence[str]) -> dict[str, _Parsed]:
    """Parse the named sheets, or else all, but for the empty ones."""
    import openpyxl  # slow to import, and often not needed

    if file.size > MAX_PARSED_BYTES:
        raise _too_large()
    content = io.BytesIO(storage.read_bytes(file.path))
    try:
        with zipfile.ZipFile(content) as archive, warnings.catch_warnings():
            if sum(member.file_size for member in archive.infolist()) > MAX_PARSED_BYTES:
                raise _too_large()
            warnings.simplefilter("ignore")  # of charts and styles
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
            by_name = {fold(one.title): one for one in book.worksheets}
            if absent := [title for title in only if fold(title) not in by_name]:
                raise ShapeError(
                    f"there is no sheet `{absent[0]}`, only {listed(book.sheetnames)}."
                )
            _check_calculated(archive)
            sheets = {
                one.title: _parse_sheet(one, opening, not only and one.sheet_state != "visible")
                for one in [by_name[fold(title)] for title in only] or book.worksheets
            }
    except (ShapeError, UsageError, MemoryError):
        raise
    except Exception:  # the library raises whatever a damaged part causes
        raise OSError(
            "it is damaged, has a password, or is in another format than xlsx; save it as xlsx"
        ) from None
    return {title: parsed for title, parsed in sheets.items() if parsed.rows}


def _too_large() -> ShapeError:
    return ShapeError(
        f"there are over {MAX_PARSED_BYTES >> 20} MiB once unpacked, or over "
        f"{MAX_SHEET_CELLS:,} cells in a sheet. Save it as CSV."
    )


def _check_calculated(archive: zipfile.ZipFile) -> None:
    """Refuse a formula whose result was never stored, which would read as an empty cell."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (
            found := _UNCALCULATED.search(archive.read(name))
        ):
            raise ShapeError(
                f"the formula in cell {found[1].decode()} has no stored result. Open the workbook "
                "in Excel and save it again."
            )


def _parse_sheet(sheet: Any, opening: Opening, hidden: bool) -> _Parsed:
    sheet.reset_dimensions()  # some writers state too few rows
    rows = _rows(sheet)
    top = [*itertools.islice(rows, TOP_ROWS)]
    headings, arrays = find_headings(top, opening), []
    for some in gathered(itertools.chain(top[headings.row + 1 :], rows), len, _CELLS_AT_ONCE):
        columns = [cells for _, *cells in itertools.zip_longest(headings.names, *some)]
        names = column_names([*headings.names, *[""] * (len(columns) - len(headings.names))])
        arrays.append(pa.StructArray.from_arrays([*map(from_python, columns)], names))
    return _Parsed(headings, arrays, hidden)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield the rows that are not empty, without the empty cells at their ends."""
    count = 0
    for cells in sheet.iter_rows():
        if (count := count + len(cells)) > MAX_SHEET_CELLS:
            raise _too_large()
        row = [*map(_value, cells)]
        while row and row[-1] is None:
            row.pop()
        if row:
            yield row


def _value(cell: Any) -> Any:
    """Return a cell's value. A percentage and a number with leading zeros are what Excel shows."""
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "") if value.strip() else None
    if type(value) in (int, float) and (shown := cell.number_format) != "General":
        if "%" in _QUOTED.sub("", shown or ""):
            percent = f"{(Decimal(f'{value:.15g}') * 100).normalize():f}"
            return f"{percent}%"
        if re.fullmatch("00+", shown or "") and value == int(value) >= 0:
            return f"{int(value):0{len(shown)}}"
    return str(value) if isinstance(value, time | timedelta) else value
