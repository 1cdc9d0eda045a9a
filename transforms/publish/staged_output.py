"""The output as it will be: the files that this run staged, laid over the stored ones."""

from collections.abc import Iterable, Sequence
from datetime import date

import pyarrow as pa

from ..core.errors import DocscoreError
from ..core.progress import Step
from ..schema.sum_kind import SumKind
from ..schema.summaries import SUMS
from ..schema.table import Table
from ..store import tables as stored
from ..store.sums import Sums, read_settings_hash, read_sums
from .job import Job
from .merge import StagedFile, stage_rows


class History:
    def __init__(self, files: Iterable[StagedFile], job: Job) -> None:
        self._job = job
        self._stored: dict[str, set[date]] = {}
        self.staged = {(file.table, file.day): file.path for file in files}
        self.fresh_days = sorted({day for _, day in self.staged})
        self.stored_days = sorted(self._stored_days(SUMS))

    def sums(self, day: date, kinds: Sequence[SumKind]) -> tuple[Sums, str]:
        """With the hash of the settings that they were made under."""
        self._job.progress.tick(Step.WRITE_FILE, 0)
        path = self._path(SUMS, day)
        if path is None:
            return Sums(), ""
        with stored.open_stored(path) as file:
            return read_sums(file, kinds), read_settings_hash(file) or ""

    def rows(self, table: Table, day: date) -> pa.Table | None:
        path = self._path(table, day)
        return None if path is None else stored.read_file(path)

    def rows_before(self, table: Table, day: date) -> pa.Table | None:
        """What the output holds now, whatever this run staged."""
        if day not in self._stored_days(table):
            return None
        try:
            return stored.read_day(self._job.output, table, day)
        except DocscoreError:
            if self._job.replace and day in self.fresh_days:  # a damaged file on its way out
                return None
            raise

    def restage(self, table: Table, day: date, rows: pa.Table) -> None:
        """A stored day outside the run keeps its file if the rows are the same."""
        before = None if day in self.fresh_days else self.rows_before(table, day)
        if before is not None and before.equals(rows):
            return
        self.staged[table.name, day] = stage_rows(table.name, day, [rows], self._job).path

    def _path(self, table: Table, day: date) -> str | None:
        if (table.name, day) in self.staged:
            return self.staged[table.name, day]
        if day in self._stored_days(table):
            return stored.day_path(self._job.output, table.name, day)
        return None

    def _stored_days(self, table: Table) -> set[date]:
        if table.name not in self._stored:
            self._stored[table.name] = set(stored.stored_days(self._job.output, table))
        return self._stored[table.name]
