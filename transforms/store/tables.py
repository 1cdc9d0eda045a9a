"""Reading the tables in an output folder."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .. import storage
from ..core.arrays import Array, filled, flags
from ..core.batch import MICROS, NO_CONFIDENCE
from ..core.days import EVERY_DAY, Days, span
from ..core.errors import DocscoreError, UsageError
from ..schema.declaration import COUNT, Table
from ..schema.metrics import OUTCOME_COUNTS
from ..schema.tables import QUALITY, TABLES

Result = TypeVar("Result")

_DAY_FILE = re.compile(r"/date=(\d{4}-\d\d-\d\d)/data\.parquet")
_LOCAL_THREADS = 4

_COUNTS = (*OUTCOME_COUNTS, "true_line_items", "brier_count")
_FLAGS = ("shadow", "complete", "automated", "auto_processed", "fully_checked", "perfect")
_NUMBERS = ("q", "min_confidence", "sample_weight", "anls_sum", "confidence_sum", "brier_sum")
SCORE_COLUMNS = (*_COUNTS, *_FLAGS, *_NUMBERS, "cluster")


def day_path(output: str, table: str, day: date) -> str:
    return storage.join(output, table, f"date={day}", "data.parquet")


def report_path(output: str) -> str:
    return storage.join(output, "report.html")


class Store:
    """Reads the tables below `output`. It lists the days of each table only once."""

    def __init__(self, output: str) -> None:
        self.output = output
        self._days: dict[str, list[date]] = {}

    def days(self, table: Table = QUALITY) -> list[date]:
        """Return the days that the table has a file for, in order."""
        if table.name not in self._days:
            folder = storage.join(self.output, table.name)
            found = (_DAY_FILE.fullmatch(f.path, len(folder)) for f in storage.list_files(folder))
            self._days[table.name] = sorted(_stored_day(folder, m[1]) for m in found if m)
        return self._days[table.name]

    def days_within(self, days: Days = EVERY_DAY) -> list[date]:
        """Return the stored days that a command was asked about, or raise if there are none."""
        if not self.days():
            raise UsageError(f"{self.output} holds no tables. Give the --output of `docscore run`.")
        if not (chosen := [day for day in self.days() if day in days]):
            raise UsageError(f"{self.output} has none of those days. It has {span(self.days())}.")
        return chosen

    def path(self, table: Table, day: date) -> str:
        return day_path(self.output, table.name, day)

    @contextmanager
    def open(self, table: Table, day: date, *, coded: bool = True) -> Iterator[pq.ParquetFile]:
        """Open a day's file. With `coded`, texts other than ids are read as dictionaries."""
        path = self.path(table, day)
        with storage.open_input(path) as file:
            try:
                footer = pq.read_metadata(file)
                stored = set(footer.schema.names)
                if not stored >= {table.columns[0].name, *table.key}:
                    raise OSError(f"it does not have the columns of `{table.name}`.")
                texts = [name for name in table.coded_names if coded and name in stored]
                yield pq.ParquetFile(file, metadata=footer, read_dictionary=texts, pre_buffer=True)
            except (pa.ArrowInvalid, OSError) as error:
                raise DocscoreError(
                    f"Cannot read {path}: {error}\n"
                    "If the file is damaged, score its day again with --replace."
                ) from None

    def load(
        self, table: Table, days: Sequence[date], read: Callable[[pq.ParquetFile], Result | None]
    ) -> dict[date, Result]:
        """Apply `read` to the file of each day, several at a time. A None is left out."""

        def load_day(day: date) -> Result | None:
            try:
                with self.open(table, day) as parquet:
                    return read(parquet)
            except (DocscoreError, OSError):
                if not self.may_skip(table, day):
                    raise
                return None

        results = storage.in_parallel(self.output, load_day, days, _LOCAL_THREADS)
        return {day: found for day, found in zip(days, results, strict=True) if found is not None}

    def may_skip(self, table: Table, day: date) -> bool:
        """Decide whether `load` goes on without a file that is missing or damaged."""
        return False

    def rows(
        self, table: Table, days: Sequence[date], columns: Sequence[str] = (), where: Any = None
    ) -> pa.Table:
        """Return the rows that meet the Arrow expression `where`, with each one's ordinal `day`."""
        schema = pa.schema(map(table.coded_schema.field, columns or table.schema.names))

        def read(parquet: pq.ParquetFile) -> pa.Table:
            rows = _read(parquet, schema)
            return rows if where is None else rows.filter(where)

        parts = [schema.empty_table().append_column("day", pa.nulls(0, COUNT))]
        for day, rows in self.load(table, days, read).items():
            parts.append(rows.append_column("day", pa.repeat(day.toordinal(), len(rows))))
        return pa.concat_tables(parts).combine_chunks()

    def whole_day(self, table: Table, day: date) -> pa.Table:
        """Return a day's rows in the table's declared schema."""
        with self.open(table, day, coded=False) as parquet:
            return _read(parquet, table.schema)


def _stored_day(folder: str, text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise DocscoreError(f"{folder}/date={text} is no day. Move it out of the output.") from None


def _read(parquet: pq.ParquetFile, schema: pa.Schema) -> pa.Table:
    """Read the schema's columns. One that was declared after the file was written is null."""
    rows = parquet.read(schema.names, use_threads=False)
    stored = dict(zip(rows.column_names, rows.columns, strict=True))
    columns = [stored[c.name] if c.name in stored else pa.nulls(len(rows), c.type) for c in schema]
    return pa.table(columns, schema=schema)


def score_columns(rows: pa.Table) -> dict[str, Array]:
    """Convert those of SCORE_COLUMNS that were read to NumPy, as the scorer holds them."""
    return {n: _score_column(n, rows[n]) for n in SCORE_COLUMNS if n in rows.column_names}


def _score_column(name: str, column: pa.ChunkedArray) -> Array:
    """Most nulls become 0 or false."""
    if name in _COUNTS:
        return filled(column, 0).astype(np.int32)
    if name in _FLAGS:
        return flags(column)
    if name == "cluster":
        return filled(column, -1).astype(np.int16)
    if name == "min_confidence":
        return np.asarray(np.rint(filled(column, NO_CONFIDENCE / MICROS) * MICROS), np.int32)
    return filled(column, np.nan if name == "q" else 0)


def written_to(output: str) -> list[str]:
    """List the paths that a run writes to. Inputs may lie elsewhere in the output folder."""
    return [*(storage.join(output, table) for table in TABLES), report_path(output)]
