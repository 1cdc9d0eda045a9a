"""The file formats, and choosing one by a file's name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ..vendors.known import VENDORS
from .csv import csv_sources
from .excel import excel_sources
from .json_files import json_sources
from .parquet import parquet_sources
from .source import InputFile, Opening, Source

# Each format's function takes files and gives sources for those that have rows.
FORMATS: dict[str, Callable[[Sequence[InputFile], Opening], Iterable[Source]]] = {
    "parquet": parquet_sources,
    **dict.fromkeys(("json", "jsonl", "ndjson", *VENDORS), json_sources),
    **dict.fromkeys(("csv", "tsv"), csv_sources),
    **dict.fromkeys(("excel", "xlsx", "xlsm", "xls", "xlsb", "ods"), excel_sources),
}
_DEFAULT = "parquet"  # many writers give their Parquet files no ending, or their own


def open_files(files: Sequence[InputFile], opening: Opening) -> list[Source]:
    """Return the sources of the files that have rows, in order of path."""
    by_format = defaultdict(list)
    for file in files:
        ending = file.path.lower().removesuffix(".gz").rpartition(".")[2]
        by_format[FORMATS.get(opening.given.format or ending, FORMATS[_DEFAULT])].append(file)
    sources = (source for opener, alike in by_format.items() for source in opener(alike, opening))
    return sorted(sources, key=lambda source: source.file.path)
