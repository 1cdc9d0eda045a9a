"""The record that each run leaves in `OUTPUT/_runs/`. Creating it is what commits the run."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Literal, NamedTuple, Self

import pydantic

from .. import storage
from ..core.days import Days, choose_days
from ..core.errors import DocscoreError, UsageError
from ..core.fields import Row
from ..schema.declaration import FORMAT_VERSION
from ..settings.loading import parse_settings, read_settings_file
from ..settings.models import Settings
from .ranking import Ranking

_RECORD_NAME = re.compile(r"\b(\d{6,})\.json$")
_UNDATED_NOTE = "The predictions carry no date"  # as release 0.1.0 wrote it


class Move(NamedTuple):
    """A file to move into place. Both paths are relative to the output folder."""

    source: str
    target: str


class Counts(pydantic.BaseModel):
    """A document counts once for each model version that answered it."""

    documents: int
    labeled: int
    no_prediction: int
    rejected: int


class Delivery(pydantic.BaseModel):
    """What there was to send at the commit. `OUTPUT/_told/` says what has been sent since."""

    notifies: bool = False  # the run had URLs to send to
    alerts: dict[str, Row] = {}  # its own and earlier runs', by the name of their marker


class RunRecord(pydantic.BaseModel):
    status: Literal["published", "dry_run"]
    number: int
    run_id: str
    version: str
    table_format: int
    started_at: datetime
    finished_at: datetime  # before the files are moved into place
    ground_truth: str
    predictions: str
    output: str
    settings: Row
    settings_hash: str
    counts: Counts
    days: dict[date, Counts]
    updated_days: list[date]  # later days whose monitoring changed with these
    headline: Row  # columns of `quality`, over the run's days and all live models
    models: list[Row]  # the same for each model version
    ranking: Ranking | None = None  # if several models answered the same documents
    dated: bool = True  # the predictions carry a date, or the run named one
    notes: list[str]
    guidance: list[Row]
    alerts: list[Row]  # those of the run's last day
    new_alerts: list[Row]  # those of any day that no earlier run reported
    notices: list[Row]  # what the monitor could not check
    timings: dict[str, float]  # seconds
    delivery: Delivery | None = None  # absent in table format 1
    moves: list[Move]

    @pydantic.model_validator(mode="after")
    def _read_dating_of_older_record(self) -> Self:
        if "dated" not in self.model_fields_set:
            self.dated = not any(note.startswith(_UNDATED_NOTE) for note in self.notes)
        return self


def record_path(output: str, number: int) -> str:
    return storage.join(output, "_runs", f"{number:06d}.json")


def records_newest_first(output: str) -> Iterator[RunRecord]:
    names = map(_RECORD_NAME.fullmatch, storage.list_names(storage.join(output, "_runs")))
    numbers = sorted((int(name[1]) for name in names if name), reverse=True)
    yield from filter(None, (read_record(record_path(output, number)) for number in numbers))


def newest_record(output: str) -> RunRecord | None:
    return next(records_newest_first(output), None)


def read_record(path: str) -> RunRecord | None:
    """Return the record, or None if there is none. Refuse one that a newer docscore wrote."""
    try:
        text = storage.read_bytes(path)
        given = json.loads(text)
        if given["table_format"] > FORMAT_VERSION:
            raise UsageError(
                f"{path} says that these tables are in format {given['table_format']}, but this "
                f"docscore knows format {FORMAT_VERSION}. Upgrade it, or choose another output."
            )
        return RunRecord.model_validate(given)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise DocscoreError(
            f"{path} is not a run record that docscore wrote. Restore it, or delete it."
        ) from None


def asked_days(output: str, start: str | None, end: str | None) -> Days:
    """Read `--start-date` and `--end-date`, with `yesterday` in the newest run's time zone."""
    record = None if storage.exists(output) else newest_record(output)  # a file holds no runs
    return choose_days(
        start=start, end=end, timezone=record.settings["timezone"] if record else "UTC"
    )


def load_settings(path: str | None) -> Settings:
    """Return the settings in a TOML file or a run's record, or the defaults if there is no path."""
    if path is None:
        return Settings()
    if _RECORD_NAME.search(path) and (record := read_record(storage.absolute(path))):
        return parse_settings(record.settings, source=f"the settings in {path}")
    return read_settings_file(path)
