"""Recognising Delta and Iceberg tables by the names of their files, without their libraries."""

import os
import re
from collections.abc import Iterable

from ... import storage
from ...core.errors import AccessDenied
from .snapshot import Table, TableFormat

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_METADATA = r"(?:\.gz)?\.metadata\.json(?:\.gz)?"
METADATA_FILE = re.compile(f"{_METADATA}$")
_NUMBERED = re.compile(rf"(?:v(\d+)|(\d+)-{_UUID}){_METADATA}")
_HINT = "version-hint.text"
# `7.metadata.json` may describe a document, so only the names that Iceberg gives will do.
_MARK = re.compile(
    rf"/(?:(_delta_log)/[^/]+|metadata/(?:{_NUMBERED.pattern}|{_HINT}|snap-\d+-[^/]+\.avro))$"
)
# For each folder of metadata, the files to ask for if it may not be listed.
_USUAL_FILES = {"_delta_log": (f"{0:020}.json", "_last_checkpoint"), "metadata": (_HINT,)}


def tables_among(paths: Iterable[str]) -> dict[str, Table]:
    """Return the tables that these files show, by root. One in both formats counts as Delta."""
    tables: dict[str, Table] = {}
    for path in paths:
        # Searching for plain text first is many times faster.
        if ("/_delta_log/" in path or "/metadata/" in path) and (mark := _MARK.search(path)):
            root = path[: mark.start()]
            kind: TableFormat = "delta" if mark[1] else "iceberg"
            if kind == "delta" or root not in tables:
                tables[root] = Table(root, kind)
    return tables


def table_above(location: str) -> Table | None:
    """Return the nearest table that holds `location`. It takes two small listings a level."""
    top = 3 if storage.is_remote(location) else 1
    parts = location.split("/")
    roots = ["/".join(parts[:end]) for end in range(len(parts) - 1, top - 1, -1)]
    folders = [f"{root}/{name}" for root in roots for name in _USUAL_FILES]
    listed = storage.in_parallel(location, _paths_in, folders)
    tables = tables_among(path for paths in listed for path in paths)
    return next((tables[root] for root in roots if root in tables), None)


def _paths_in(folder: str) -> list[str]:
    name = folder.rpartition("/")[2]
    try:
        return [f"{folder}/{name}" for name in storage.list_names(folder)]
    except NotADirectoryError:
        return []
    except (PermissionError, AccessDenied):
        usual = [f"{folder}/{file}" for file in _USUAL_FILES[name]]
    if name == "_delta_log" and os.path.isdir(folder):
        return usual
    try:
        return [*filter(storage.exists, usual)]
    except AccessDenied:
        return []


def current_metadata(table: Table) -> tuple[str, list[str]]:
    """Choose an Iceberg table's metadata file, as only a catalog could for sure. Give notes too."""
    folder = storage.join(table.root, "metadata")
    names = storage.list_names(folder)
    versions: dict[int, list[str]] = {}
    for name in names:
        if found := _NUMBERED.fullmatch(name):
            versions.setdefault(int(found[1] or found[2]), []).append(name)
    latest, notes = versions.get(max(versions, default=0), []), []
    if _HINT in names:
        hint = storage.read_bytes(f"{folder}/{_HINT}").decode(errors="replace").strip()
        named = [name for name in names if hint in (name, METADATA_FILE.sub("", name))]
        chosen = versions.get(int(hint), named) if hint.isdecimal() else named
        doubt = f"its {_HINT} names no single metadata file"
        if latest and chosen != latest:
            notes = [f"Read {table} as of its {_HINT}, although {latest[0]} may be newer."]
    else:
        # A table that is dropped and made again counts from 0 again, beside the old one's files.
        chosen = latest if len(versions.get(0, ())) < 2 else []
        doubt = "the names of its metadata files do not show which is current"
    if len(chosen) != 1:
        raise table.refusal(doubt, "Give the path of its current *.metadata.json file.")
    return f"{folder}/{chosen[0]}", notes
