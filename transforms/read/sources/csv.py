"""A CSV or TSV file as a source. Every cell stays the text that was typed."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ... import storage
from ...core.errors import Doubt
from ...core.limits import MAX_DOCUMENT_BYTES
from ...core.segments import gathered
from ..arrow_types import naming
from .sheet import TOP_ROWS, Headings, Sheet, column_names, find_headings
from .source import ROW_FAULT, InputFile, Opening, reading
from .text import line_blocks, open_text

_DELIMITERS = ",;\t|"
_CELLS_AT_ONCE = 1 << 19
_TOO_MANY_CELLS = "its row has more cells than there are headings"
_ESCAPED_QUOTE = re.compile(rb'\\"[^",;\t|\r\n]')  # as Spark writes one; Excel doubles it
_TWO_WAYS = re.compile(r'(?m)(^|;)"?-?[1-9]\d{0,2}[.,]\d{3}"?(;|\r?$)')
_AS_FORMULA = r'^="(.*)"$'  # which keeps Excel from dropping zeros

csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))


@dataclass
class CsvFile(Sheet):
    delimiter: str
    lines_above: int  # the first row of values

    def cells(self) -> Iterator[pa.StructArray]:
        """Arrow's parser is fast, but it takes only rows of one width, and passes stray quotes."""
        names, line = column_names(self.headings.names), self.lines_above
        with open_text(self.file, self.opening) as text:
            blocks = _after(line_blocks(text, self.file), self.lines_above)
            for block in blocks:
                if (rows := self._with_arrow(block, names)) is None:
                    yield from self._strictly(itertools.chain([block], blocks), names, line)
                    return
                line += len(rows)
                yield _without_formulas(rows) if b'"' in block and b'="' in block else rows

    def _with_arrow(self, block: bytes, names: list[str]) -> pa.StructArray | None:
        if b'"' in block and (
            f'{self.delimiter} "'.encode() in block
            or _ESCAPED_QUOTE.search(block)
            or block.count(b'"') % 2
        ):
            return None
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(block),
                pa.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=names
                ),
                pa.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                pa.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=["", "\\N"],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        is_whole = len(table) == np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) + (
            not block.endswith(b"\n")
        )
        return table.combine_chunks().to_batches()[0].to_struct_array() if is_whole else None

    def _strictly(
        self, blocks: Iterator[bytes], names: list[str], above: int
    ) -> Iterator[pa.StructArray]:
        first = next(blocks)
        reader = csv.reader(
            _lines(itertools.chain([first], blocks)),
            delimiter=self.delimiter,
            escapechar="\\" if _ESCAPED_QUOTE.search(first) else None,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for rows in gathered(reader, lambda _: len(names), _CELLS_AT_ONCE):
                padded = itertools.zip_longest(names, *(row[: len(names)] for row in rows))
                columns = [
                    pa.array([None if cell in ("", "\\N") else cell for cell in cells], pa.string())
                    for _, *cells in padded
                ]
                faults = [_TOO_MANY_CELLS if any(row[len(names) :]) else None for row in rows]
                columns.append(pa.array(faults, pa.string()))
                yield _without_formulas(pa.StructArray.from_arrays(columns, [*names, ROW_FAULT]))
        except csv.Error:
            raise OSError(
                f"a quotation mark on or before line {above + reader.line_num:,} is not closed "
                "where its cell ends; within a quoted cell, write it twice"
            ) from None


def _after(blocks: Iterable[bytes], lines: int) -> Iterator[bytes]:
    for block in blocks:
        if lines:
            split = block.splitlines(keepends=True)
            block, lines = b"".join(split[lines:]), max(0, lines - len(split))
        if block:
            yield block


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    return (line for block in blocks for line in io.StringIO(block.decode(), newline=""))


def _without_formulas(rows: pa.StructArray) -> pa.StructArray:
    columns = [pc.replace_substring_regex(column, _AS_FORMULA, r"\1") for column in rows.flatten()]
    return pa.StructArray.from_arrays(columns, rows.type.names)


def csv_sources(files: Sequence[InputFile], opening: Opening) -> Iterator[CsvFile]:
    def survey(file: InputFile) -> CsvFile | None:
        with naming(file.path), reading(file.path):
            with open_text(file, opening) as text:
                top = [*itertools.islice(_lines(line_blocks(text, file)), 4 * TOP_ROWS)]
            choices = (_headings(top, delimiter, opening) for delimiter in _DELIMITERS)
            headings, delimiter, lines = max(choices, key=lambda choice: choice[0].merit)
            source = CsvFile(file, pa.schema([]), opening, (), headings, delimiter, lines)
            if (
                delimiter == ";"
                and not opening.settings.locale_of(opening.side)
                and _TWO_WAYS.search("".join(top))
            ):
                opening.notes.append(
                    Doubt(
                        f"{file.path} has semicolons, and numbers such as 1.234 that read two "
                        f"ways. Say which is meant with `locale` under [{opening.side}]."
                    )
                )
            return source if headings.merit[1] and source.survey() else None

    return filter(None, storage.in_parallel(files[0].path, survey, files, pa.cpu_count()))


def _headings(top: list[str], delimiter: str, opening: Opening) -> tuple[Headings, str, int]:
    """Return the headings under one delimiter, that delimiter, and the lines up to their end."""
    reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(row, reader.line_num) for row in itertools.islice(reader, TOP_ROWS)]
    except csv.Error:
        raise OSError("its first rows are not CSV") from None
    headings = find_headings([row for row, _ in rows], opening)
    return headings, delimiter, rows[headings.row][1] if rows else 0
