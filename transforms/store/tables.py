"""Reading the tables of an output folder."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import storage
from ..core.days import Days
from ..core.errors import DocscoreError
from ..schema.table import Table

_PARTITION = re.compile(r"/date=(\d{4}-\d\d-\d\d)/data\.parquet")


def day_path(output: str, table: str, day: date) -> str:
    return storage.join(output, table, f"date={day}", "data.parquet")


def report_path(output: str) -> str:
    return storage.join(output, "report.html")


def stored_days(output: str, table: Table, days: Days | None = None) -> list[date]:
    folder = storage.join(output, table.name)
    matches = (_PARTITION.fullmatch(f.path, len(folder)) for f in storage.list_files(folder))
    found = sorted(date.fromisoformat(match[1]) for match in matches if match)
    return [day for day in found if days is None or day in days]


@contextlib.contextmanager
def open_stored(path: str) -> Iterator[pa.NativeFile]:
    """Open a table's file, so that a failure to decode it names it."""
    with storage.open_input(path) as file:
        try:
            yield file
        except (pa.ArrowInvalid, OSError) as error:
            raise DocscoreError(
                f"Cannot read {path}: {error}\n"
                "If the file is damaged, score its day again with --replace."
            ) from None


def read_file(path: str, columns: Sequence[str] | None = None) -> pa.Table:
    with open_stored(path) as file:
        return pq.ParquetFile(file, pre_buffer=True).read(columns=columns)


def read_day(
    output: str, table: Table, day: date, columns: Sequence[str] | None = None
) -> pa.Table:
    return read_file(day_path(output, table.name, day), columns)


def read_days(
    output: str,
    table: Table,
    days: Days | None = None,
    columns: Sequence[str] | None = None,
    where: Any = None,
) -> pa.Table:
    """The stored rows that meet the Arrow expression `where`, with a `date` column added."""
    empty = table.schema.empty_table().select(columns or table.schema.names)
    parts = [empty.append_column("date", pa.array([], pa.date32()))]
    for day in stored_days(output, table, days):
        rows = read_day(output, table, day, empty.column_names)
        rows = rows if where is None else rows.filter(where)
        parts.append(rows.append_column("date", pa.repeat(day, len(rows))))
    return pa.concat_tables(parts)
