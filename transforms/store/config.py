"""The settings that `--config` names: a TOML file, or the record of an earlier run."""

import re

from .. import storage
from ..settings.loading import parse_settings, read_settings_file
from ..settings.models import Settings
from .records import read_record

_RUN_RECORD = re.compile(r"\b\d{6,}\.json$")


def load_settings(path: str | None) -> Settings:
    """Return the settings in a TOML file or a run's record, or the defaults if there is no path."""
    if path is None:
        return Settings()
    if _RUN_RECORD.search(path) and (record := read_record(storage.absolute(path))):
        return parse_settings(record.settings, source=f"the settings in {path}")
    return read_settings_file(path)
