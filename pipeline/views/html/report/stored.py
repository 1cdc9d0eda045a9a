"""Reading several days of a table. One bad file must not cost every later night its report."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.schema.table import COUNT, Table
from docscore.transforms.store.tables import day_path, open_stored

Row = dict[str, Any]
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16


class Stored:
    def __init__(self, output: str) -> None:
        self.output = output
        self.unreadable: set[tuple[str, date]] = set()  # for the page to own up to

    def load(self, table: Table, day: date, read: Callable[[Any], Result]) -> Result | None:
        """What `read` makes of the day's file; None if that is missing or damaged."""
        try:
            with open_stored(day_path(self.output, table.name, day)) as file:
                return read(file)
        except (DocscoreError, OSError):
            self.unreadable.add((table.name, day))
            return None

    def load_each(
        self, table: Table, days: Sequence[date], read: Callable[[Any], Result]
    ) -> dict[date, Result]:
        at_once = _REQUESTS_AT_ONCE if storage.is_remote(self.output) else 1
        with ThreadPoolExecutor(at_once) as pool:
            results = list(pool.map(lambda day: self.load(table, day, read), days))
        return {day: found for day, found in zip(days, results, strict=True) if found is not None}

    def rows(
        self, table: Table, days: Sequence[date], columns: Sequence[str] | None = None
    ) -> pa.Table:
        """The days' rows, with each one's ordinal in the column `day`."""
        empty = table.schema.empty_table().select(columns or table.schema.names)

        def read(file: Any) -> pa.Table:
            rows = pq.ParquetFile(file, pre_buffer=True).read(empty.column_names, use_threads=False)
            if rows.schema != empty.schema:
                raise DocscoreError("These are not the table's columns.")
            return rows

        parts = [empty.append_column("day", pa.nulls(0, COUNT))]
        for day, rows in self.load_each(table, days, read).items():
            parts.append(rows.append_column("day", pa.repeat(day.toordinal(), len(rows))))
        return pa.concat_tables(parts).combine_chunks()
