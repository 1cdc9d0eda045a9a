"""Finding one side's files: a file, a folder or a glob, and the hive keys above each.

Of a Delta or Iceberg table, only the data files of its current snapshot are found.
"""

import itertools
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from .. import storage
from ..core.errors import DocscoreError, UsageError
from ..settings.inputs import PATH_COLUMN
from ..store.tables import written_to
from .sources.snapshot import DataFile, Snapshot, Table
from .sources.source import InputFile
from .sources.table_choice import choose_files, read_snapshot
from .sources.table_roots import METADATA_FILE, table_above, tables_among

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
        search = _search(storage.absolute(location))
        root, found = search.root, _without_outputs(search, exclude)
        if not any(search.matches(file.path) for file in found):
            raise UsageError(f"There are no files at {location}. Check the path.")
        snapshots, found = _read_tables(search, found)
    except OSError as error:
        raise DocscoreError(f"Cannot list {location}: {error}") from None
    files, empty, scans = [], [], []
    for path, size in found:
        if not search.matches(path) or search.hides(path):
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
    for snapshot in snapshots:
        files += [_table_file(entry, template) for entry in snapshot.files]
        notes += snapshot.notes
    if snapshots:
        files.sort(key=lambda file: file.path)
    return Listing(location, files, notes)


class _Search(NamedTuple):
    location: str
    root: str  # the file or folder that was listed
    pattern: Sequence[str]  # the parts of a glob below it
    listed: list[storage.StoredFile]

    def matches(self, path: str) -> bool:
        """Tell whether the location names this file or folder, or a folder above it."""
        if not f"{path}/".startswith(f"{self.root}/"):
            return False
        return not self.pattern or _matches(self.pattern, path[len(self.root) :].split("/")[1:])

    def hides(self, path: str) -> bool:
        return any(map(_is_hidden, path[len(self.root) :].split("/")))


def _search(location: str) -> _Search:
    parts = location.split("/")
    wild = next((i for i, part in enumerate(parts) if _WILDCARD.search(part)), None)
    found = storage.list_files(location)  # a real name may hold brackets
    if found or wild is None:
        return _Search(location, location, (), found)
    root = "/".join(parts[:wild])
    return _Search(location, root, parts[wild:], storage.list_files(root or "/"))


def _without_outputs(search: _Search, exclude: Sequence[str]) -> list[storage.StoredFile]:
    records = (_RUN_RECORD.fullmatch(file.path) for file in search.listed)
    outputs = {record[1] for record in records if record and search.matches(record[0])}
    exclude = [*exclude, *(path for output in outputs for path in written_to(output))]
    # An input may itself lie inside an excluded folder, as the demo's does inside its output.
    barred = tuple(f"{path}/" for path in exclude if not f"{search.root}/".startswith(f"{path}/"))
    return [file for file in search.listed if not f"{file.path}/".startswith(barred)]


def _read_tables(
    search: _Search, found: list[storage.StoredFile]
) -> tuple[list[Snapshot], list[storage.StoredFile]]:
    """Return what is wanted of the tables that the search touches, and the files in no table."""
    tables = tables_among(file.path for file in found)
    if search.root not in tables and (above := _table_around(search)):
        table, search = above
        folder, _, name = search.location.rpartition("/")
        if folder == f"{table.root}/metadata" and not search.pattern and METADATA_FILE.search(name):
            return [read_snapshot(table._replace(format="iceberg"), search.location)], []
        return [choose_files(table, search.location, search.matches)], []
    if not tables:
        return [], found
    touched: set[Table] = set()
    plain = []
    for file in found:
        folders = itertools.accumulate(file.path.split("/")[:-1], "{}/{}".format)
        if not (around := [tables[folder] for folder in folders if folder in tables]):
            plain.append(file)
            continue
        outer, inner = around[0], around[-1]
        # A glob of JSON files beside a table does not mean that table's log.
        is_meant = inner.root == search.root or search.matches(inner.root)
        if search.matches(file.path) and not search.hides(inner.root if is_meant else file.path):
            if inner != outer:
                raise UsageError(f"{search.location} holds {inner} inside {outer}. Move it out.")
            touched.add(inner)
    return [choose_files(t, search.location, search.matches) for t in sorted(touched)], plain


def _table_around(search: _Search) -> tuple[Table, _Search] | None:
    """Look upwards, also from where a link leads. Return the search in the table's own paths."""
    real = search.root if storage.is_remote(search.root) else os.path.realpath(search.root or "/")
    for root in dict.fromkeys((search.root, real)):
        if table := table_above(root):
            return table, search._replace(location="/".join([root, *search.pattern]), root=root)
    return None


def _table_file(entry: DataFile, template: str | None) -> InputFile:
    """Within a table, the metadata gives the keys. Its folders may have any names."""
    keys = hive_keys(f"{entry.columns.table.root}/") | entry.keys
    return InputFile(entry.path, entry.size, keys | _template_keys(entry.path, template), entry)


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
