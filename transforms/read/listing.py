"""Finding one side's files: a file, a folder or a glob, and the hive keys above each."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from .. import storage
from ..core.errors import DocscoreError, UsageError
from ..store.tables import written_to
from .sources.source import InputFile

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # what Python makes of such bytes
_WILDCARD = re.compile(r"[*?[]")
_RUN_RECORD = re.compile(r"(.*)/_runs/\d{6,}\.json")  # shows an output, by whatever path
_NULL_KEYS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")


def list_input(location: str, exclude: Sequence[str] = ()) -> tuple[list[InputFile], list[str]]:
    """Return the files to read, in order of path, and notes on those that are skipped."""
    if not location.strip():
        raise UsageError("An input path is empty. Give a Parquet file, a folder or a glob.")
    try:
        root, found = _search(storage.absolute(location))
    except OSError as error:
        raise DocscoreError(f"Cannot list {location}: {error}") from None
    outputs = {match[1] for file in found if (match := _RUN_RECORD.fullmatch(file.path))}
    exclude = [*exclude, *(path for output in outputs for path in written_to(output))]
    # An input may itself lie inside an excluded folder, as the demo's does inside its output.
    barred = tuple(f"{path}/" for path in exclude if not f"{root}/".startswith(f"{path}/"))
    found = [file for file in found if not f"{file.path}/".startswith(barred)]
    if not found:
        raise UsageError(f"There are no files at {location}. Check the path.")
    files, notes, empty = [], set(), []
    for path, size in found:
        below = path[len(root) :].split("/")
        visible = not any(map(_is_hidden, below))
        if visible and _NOT_UTF8.search(path):
            raise UsageError(f"The name of {path} is not UTF-8 text. Rename it.")
        if "_delta_log" in below:
            notes.add(
                f"{location} holds a Delta table. Its log is not read, so rows that it has "
                "deleted count until it is vacuumed."
            )
        if path == root or (size and visible):
            files.append(InputFile(path, size, hive_keys(path)))
        elif path.endswith(".parquet") and visible:
            empty.append(path)
    if empty:
        notes.add(f"Skipped {len(empty):,} Parquet file(s) of zero bytes, such as {empty[0]}.")
    return files, sorted(notes)


def _search(location: str) -> tuple[str, list[storage.StoredFile]]:
    """Return the folder that was searched, and the files in it that match `location`."""
    parts = location.split("/")
    wild = next((i for i, part in enumerate(parts) if _WILDCARD.search(part)), None)
    found = storage.list_files(location)  # a real name may hold brackets
    if found or wild is None:
        return location, found
    root = "/".join(parts[:wild])
    return root, [
        file
        for file in storage.list_files(root or "/")
        if _matches(parts[wild:], file.path[len(root) + 1 :].split("/"))
    ]


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Tell whether a glob names this file or a folder above it. Only `**` crosses folders."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(pattern[1:], parts[skip:]) for skip in range(len(parts)))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def hive_keys(path: str) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in path.split("/")[:-1] if "=" in folder)
    return {
        unquote(key): None if value in _NULL_KEYS else unquote(value) for key, _, value in pairs
    }
