"""The current snapshot of a Delta table, by `deltalake`.

The library is shown a temporary copy of the log. So it needs no credentials of its own, and a
commit that lands meanwhile changes nothing.
"""

import functools
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import deltalake
import numpy as np
import pyarrow as pa

from ... import storage
from ...core.arrays import Array, flags
from .snapshot import NO_ROWS, DataFile, Snapshot, StoredAs, Table, TableColumns, field_id

# The library lists the files of some tables whose rows take more than these to read.
_FEATURES = frozenset(
    {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"}
    | {"vacuumProtocolCheck", "variantType"}
)
_VERSIONED = re.compile(r"/_delta_log/(\d{20})\.[^/]*(json|parquet)$")
_VECTORS = re.compile(r"/deletion_vector_[^/]+\.bin$")
_ABSOLUTE = re.compile(r"/|[A-Za-z][A-Za-z0-9+]*:/")


def read_snapshot(table: Table) -> Snapshot:
    with tempfile.TemporaryDirectory(prefix="docscore-delta-") as temporary:
        copy = Path(temporary).resolve()
        _copy(table, _log_files(table), copy)
        log = deltalake.DeltaTable(copy)
        features = {name.removesuffix("-preview") for name in log.protocol().reader_features or ()}
        if unknown := features - _FEATURES:
            raise table.refusal(f"it uses the feature {min(unknown)}")
        added = pa.table(log.get_add_actions())
        paths = [unquote(path) for path in added["path"].to_pylist()] if len(added) else []
        if any(map(_ABSOLUTE.match, paths)):
            raise table.refusal("its log names files by absolute paths, as a shallow clone's does")
        deleted = {}
        if "deletionVectors" in features:
            stored = (file.path for file in storage.list_files(table.root))
            _copy(table, filter(_VECTORS.search, stored), copy)
            deleted = dict(_deleted_rows(log, copy))
            if deleted.keys() - set(paths):
                raise table.refusal("a deletion vector belongs to none of its files")
        metadata, schema = log.metadata(), pa.schema(log.schema().to_arrow())
    partitions = _partitions(added, metadata.partition_columns)
    columns = TableColumns(
        table,
        pa.schema([field for field in schema if field.name not in metadata.partition_columns]),
        functools.partial(_stored_as, metadata.configuration.get("delta.columnMapping.mode")),
    )
    sizes = added["size_bytes"].to_pylist() if paths else []
    return Snapshot(
        [
            DataFile(f"{table.root}/{path}", size, keys, keys, deleted.get(path, NO_ROWS), columns)
            for path, size, keys in zip(paths, sizes, partitions, strict=True)
        ]
    )


def _log_files(table: Table) -> Iterator[str]:
    """Yield the log from its last checkpoint on."""
    folder = storage.join(table.root, "_delta_log")
    try:  # before the listing, which then holds that checkpoint
        first = json.loads(storage.read_bytes(f"{folder}/_last_checkpoint"))["version"]
    except (FileNotFoundError, ValueError):
        first = 0
    for path, _ in storage.list_files(folder):
        found = _VERSIONED.search(path)
        if int(found[1]) >= first if found else path.startswith(f"{folder}/_sidecars/"):
            yield path


def _copy(table: Table, paths: Iterable[str], folder: Path) -> None:
    def copy(path: str) -> None:
        target = (folder / path[len(table.root) + 1 :]).resolve()
        if target.is_relative_to(folder):  # an object's name may hold `..`
            with storage.open_output(str(target)) as file:
                file.write(storage.read_bytes(path))

    list(storage.in_parallel(table.root, copy, paths))


def _deleted_rows(log: Any, copy: Path) -> Iterator[tuple[str, Array]]:
    for batch in pa.RecordBatchReader.from_stream(log.deletion_vectors()):
        for url, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            yield unquote(url).partition(f"/{copy.name}/")[2], np.flatnonzero(~flags(kept.values))


def _partitions(added: pa.Table, names: list[str]) -> list[dict[str, str | None]]:
    """Return each file's values as text. Folder names need not show them."""
    if not names or not len(added):
        return [{} for _ in range(len(added))]
    values = added["partition"].combine_chunks()
    texts = {name: values.field(name).cast(pa.string()) for name in names}
    return list(pa.table(texts).to_pylist())


def _stored_as(mapping: str | None, field: pa.Field) -> StoredAs:
    physical = (field.metadata or {}).get(b"delta.columnMapping.physicalName")
    name = physical.decode() if physical and mapping in ("name", "id") else field.name
    return StoredAs(field_id(field, b"delta.columnMapping.id") if mapping == "id" else None, [name])
