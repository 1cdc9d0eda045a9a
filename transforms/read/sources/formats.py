"""The file formats, and choosing one by a file's name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from ...core.errors import UsageError
from ..vendors.known import VENDORS
from .csv import csv_sources
from .excel import excel_sources
from .json_files import json_sources
from .parquet import parquet_sources
from .snapshot import TableFormat
from .source import InputFile, Opening, Source
from .table_files import table_sources

Opener = Callable[[Sequence[InputFile], Opening], Iterable[Source]]

# Each format's function takes files and gives sources for those that have rows.
FORMATS: dict[str, Opener] = {
    "parquet": parquet_sources,
    **dict.fromkeys(("json", "jsonl", "ndjson", *VENDORS), json_sources),
    **dict.fromkeys(("csv", "tsv"), csv_sources),
    **dict.fromkeys(("excel", "xlsx", "xlsm", "xls", "xlsb", "ods"), excel_sources),
}
_DEFAULT = "parquet"  # many writers give their Parquet files no ending, or their own
_TABLE_FORMATS = get_args(TableFormat)


def open_files(files: Sequence[InputFile], opening: Opening) -> list[Source]:
    """Return the sources of the files that have rows, in order of path."""
    by_format = defaultdict(list)
    for file in files:
        by_format[_opener(file, opening.given.format)].append(file)
    sources = (source for opener, alike in by_format.items() for source in opener(alike, opening))
    return sorted(sources, key=lambda source: source.file.path)


def _opener(file: InputFile, given: str | None) -> Opener:
    """No setting makes a table's file a plain one."""
    table = file.in_table.columns.table if file.in_table else None
    if given in _TABLE_FORMATS and (table is None or table.format != given):
        place = table or "no table"
        advice = "its *.metadata.json file" if given == "iceberg" else "the folder of `_delta_log`"
        raise UsageError(
            f'The settings say `format = "{given}"`, but {file.path} is in {place}. '
            f"Remove that setting, or give the table by {advice}."
        )
    if table:
        return table_sources
    ending = file.path.lower().removesuffix(".gz").rpartition(".")[2]
    return FORMATS.get(given or ending, FORMATS[_DEFAULT])
