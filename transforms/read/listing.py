"""Finding one side's files: a file, a folder or a glob, and the hive keys above each."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from .. import storage
from ..core.errors import DocscoreError, UsageError
from ..settings.inputs import PATH_COLUMN
from ..store.tables import written_to
from .sources.source import InputFile

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # what Python makes of such bytes
_WILDCARD = re.compile(r"[*?[]")
_RUN_RECORD = re.compile(r"(.*)/_runs/\d{6,}\.json")  # shows an output, by whatever path
_SCAN = re.compile(r"(?i)\.(pdf|png|jpe?g|tiff?)$")
_EMPTY_ANSWER = re.compile(r"/(?!part-)[^/]+\.json$")  # Spark leaves empty parts
_NULL_KEYS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")


class Listing(NamedTuple):
    location: str
    files: list[InputFile]  # in order of path
    notes: list[str]  # on those that are skipped


def list_input(location: str, exclude: Sequence[str] = (), template: str | None = None) -> Listing:
    """Find the files to read. `template` is the setting `path`."""
    if not location.strip():
        raise UsageError("An input path is empty. Give a file, a folder or a glob.")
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
    files, empty, scans = [], [], []
    for path, size in found:
        if path != root and any(map(_is_hidden, path[len(root) :].split("/"))):
            continue
        if _NOT_UTF8.search(path):
            raise UsageError(f"The name of {path} is not UTF-8 text. Rename it.")
        if path != root and _SCAN.search(path):
            scans.append(path)
        elif path == root or size or _EMPTY_ANSWER.search(path):
            files.append(InputFile(path, size, hive_keys(path) | _template_keys(path, template)))
        elif "." in path.rpartition("/")[2]:
            empty.append(path)
    notes = [
        f"Skipped {len(paths):,} {what}, such as {paths[0]}."
        for what, paths in (("file(s) of zero bytes", empty), ("scan(s)", scans))
        if paths
    ]
    return Listing(location, files, notes)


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
    """`~$` begins the lock of a workbook that is open."""
    is_internal = name.startswith("_") and "=" not in name
    return is_internal or name.startswith((".", "~$")) or name in ("Thumbs.db", "desktop.ini")


def _template_keys(path: str, template: str | None) -> dict[str, str | None]:
    if template is None:
        return {}
    pieces = re.split(PATH_COLUMN, template.lstrip("/"))
    texts = (re.escape(text).replace(r"\*", "[^/]*") for text in pieces[::2])
    if not (found := re.search(f"/{'([^/]+?)'.join(texts)}$", path)):
        raise UsageError(
            f'{path} does not end like `path = "{template}"`. Change that setting, or choose the '
            "files with a glob."
        )
    return dict(zip(pieces[1::2], found.groups(), strict=True))


def hive_keys(path: str) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in path.split("/")[:-1] if "=" in folder)
    return {
        unquote(key): None if value in _NULL_KEYS else unquote(value) for key, _, value in pairs
    }
