"""The output as a run will leave it."""

from collections.abc import Iterable, Sequence
from datetime import date

import pyarrow as pa

from ..core.errors import DocscoreError
from ..core.progress import Step
from ..schema.declaration import SumKind, Table
from ..schema.tables import QUALITY, SUMS
from ..store.sums import Sums, read_settings_hash, read_sums
from ..store.tables import Store
from .job import Job
from .merge import StagedFile, stage_rows


class StagedOutput(Store):
    """The output as it will be after the commit: staged files laid over the stored ones."""

    def __init__(self, files: Iterable[StagedFile], job: Job) -> None:
        super().__init__(job.output)
        self._job, self._before = job, Store(job.output)
        self.staged = {(file.table, file.day): file.path for file in files}
        self.fresh_days = sorted({day for _, day in self.staged})
        self.stored_days = self._before.days(SUMS)

    def path(self, table: Table, day: date) -> str:
        return self.staged.get((table.name, day)) or super().path(table, day)

    def has(self, table: Table, day: date) -> bool:
        return (table.name, day) in self.staged or day in self._before.days(table)

    def sums(self, day: date, kinds: Sequence[SumKind]) -> tuple[Sums, str]:
        """Return a day's sums, and the hash of the settings under which they were made."""
        self._job.progress.tick(Step.WRITE_FILE, 0)
        if not self.has(SUMS, day):
            return Sums(), ""
        with self.open(SUMS, day) as parquet:
            return read_sums(parquet, kinds), read_settings_hash(parquet)

    def thresholds(self, day: date) -> list[float]:
        """Return the threshold with which a stored day was scored, if it has any document."""
        stored = self.rows_before(QUALITY, day)
        return [] if stored is None else stored["threshold"][:1].to_pylist()

    def rows_before(self, table: Table, day: date) -> pa.Table | None:
        """Return what the output holds now, whatever this run staged."""
        try:
            return self._before.whole_day(table, day) if day in self._before.days(table) else None
        except DocscoreError:
            if self._job.replace and day in self.fresh_days:  # a damaged file is being replaced
                return None
            raise

    def restage(self, table: Table, day: date, rows: pa.Table) -> None:
        """Stage new rows for a day. A day outside the run keeps its file if they are the same."""
        before = None if day in self.fresh_days else self.rows_before(table, day)
        if before is None or not before.equals(rows):
            self.staged[table.name, day] = stage_rows(table.name, day, [rows], self._job).path
