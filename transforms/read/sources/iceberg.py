"""The current snapshot of an Iceberg table, by `pyiceberg`, which reads through `storage`."""

import functools
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io import FileIO, InputFile
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile as ListedFile
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import Schema
from pyiceberg.serializers import FromByteStream, GzipCompressor, NoopCompressor
from pyiceberg.table import FileScanTask, StaticTable
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.transforms import IdentityTransform

from ... import storage
from ...core.arrays import Array
from .snapshot import NO_ROWS, DataFile, Snapshot, StoredAs, Table, TableColumns, field_id

_GZIP = b"\x1f\x8b"
_FILE_SCHEME = re.compile("^file:(//)?")


def read_snapshot(table: Table, metadata_file: str) -> Snapshot:
    data = storage.read_bytes(metadata_file)
    codec = GzipCompressor() if data.startswith(_GZIP) else NoopCompressor()
    metadata = FromByteStream.table_metadata(io.BytesIO(data), compression=codec)
    files = _Files(table, metadata.location)
    opened = StaticTable(("docscore",), metadata, metadata_file, files, NoopCatalog("docscore"))
    try:
        tasks = list(opened.scan().plan_files())
    except ValueError as error:
        if "equality deletes" not in str(error):
            raise
        advice = "Compact it with `rewrite_data_files`, or export its rows."
        raise table.refusal(
            "it has equality deletes, which pyiceberg cannot apply", advice
        ) from None
    for file in (file for task in tasks for file in (task.file, *task.delete_files)):
        if file.file_format not in (FileFormat.PARQUET, FileFormat.PUFFIN):
            raise table.refusal(f"it has {file.file_format.name} files")

    schema, names = metadata.schema(), dict(_mapped_names(metadata.name_mapping() or ()))
    stored_as = functools.partial(_stored_as, schema, names)
    columns = TableColumns(table, schema_to_pyarrow(schema), stored_as)
    found = [
        DataFile(
            files.locate(task.file.file_path),
            task.file.file_size_in_bytes,
            *_partition(metadata, task.file),
            deleted,
            columns,
        )
        for task, deleted in zip(tasks, _deleted_rows(tasks, files), strict=True)
    ]
    outside = [file.path for file in found if not file.path.startswith(f"{table.root}/")]
    note = f"{len(outside):,} data file(s) of {table} lie outside its folder, such as "
    return Snapshot(found, [f"{note}{min(outside)}."] if outside else [])


def _deleted_rows(tasks: Sequence[FileScanTask], files: "_Files") -> Iterator[Array]:
    """Yield each task's positions. A delete file may serve many, and is read once."""

    def read(file: ListedFile) -> dict[str, Array]:
        data = storage.read_bytes(files.locate(file.file_path))
        if file.file_format == FileFormat.PUFFIN:
            vectors = deletion_vectors_from_puffin_file(PuffinFile(data))
            return {one.referenced_data_file: one.to_vector().to_numpy() for one in vectors}
        rows = pq.ParquetFile(pa.BufferReader(data)).read(["file_path", "pos"])
        groups = rows.group_by("file_path").aggregate([("pos", "list")])
        lists = (positions.values.to_numpy() for positions in groups["pos_list"])
        return dict(zip(groups["file_path"].to_pylist(), lists, strict=True))

    deletes = list({file for task in tasks for file in task.delete_files})
    rows = dict(zip(deletes, storage.in_parallel(files.table.root, read, deletes), strict=True))
    for task in tasks:
        parts = (rows[file].get(task.file.file_path, NO_ROWS) for file in task.delete_files)
        yield np.concatenate([NO_ROWS, *parts])


def _partition(
    metadata: TableMetadata, file: ListedFile
) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """Return a file's partition values, and those of them that are whole columns' values."""
    partition, keys = {}, {}
    columns = {column.field_id: column for column in metadata.schema().fields}
    for position, field in enumerate(metadata.specs()[file.spec_id].fields):
        value, column = file.partition[position], columns.get(field.source_id)
        partition[field.name] = None if value is None else str(value)
        if column and isinstance(field.transform, IdentityTransform):
            text = field.transform.to_human_string(column.field_type, value)
            keys[column.name] = None if value is None else text
    return partition, keys


def _mapped_names(fields: Iterable[MappedField]) -> Iterator[tuple[int | None, list[str]]]:
    """Yield the names that files without ids use, such as those taken over from Hive."""
    for field in fields:
        yield field.field_id, field.names
        yield from _mapped_names(field.fields)


def _stored_as(schema: Schema, names: Mapping[int | None, list[str]], field: pa.Field) -> StoredAs:
    if (number := field_id(field)) is None:  # a map's key or value
        return StoredAs(None, [field.name])
    has_default = schema.find_field(number).initial_default is not None
    return StoredAs(number, names.get(number, ()), has_default)


class _Files(FileIO):
    """Finds the files that the metadata names, in the folder where the table now is."""

    def __init__(self, table: Table, written_at: str) -> None:
        super().__init__()
        self.table, self._written_at = table, _FILE_SCHEME.sub("", written_at).rstrip("/")

    def locate(self, location: str) -> str:
        path, root = _FILE_SCHEME.sub("", location), self.table.root
        for folder in (self._written_at, root):
            if path.startswith(f"{folder}/"):
                return root + path[len(folder) :]
        if os.path.realpath(self._written_at) != os.path.realpath(root):
            raise self.table.refusal(
                f"it was written at {self._written_at}, and needs {path} from outside that folder",
                "Read it where it was written, or export its rows.",
            )
        return path

    def new_input(self, location: str) -> InputFile:
        return _File(self.locate(location))

    def new_output(self, location: str) -> NoReturn:
        raise NotImplementedError

    def delete(self, location: Any) -> NoReturn:
        raise NotImplementedError


class _File(InputFile):
    def __len__(self) -> int:
        return len(storage.read_bytes(self.location))

    def exists(self) -> bool:
        return storage.exists(self.location)

    def open(self, seekable: bool = True) -> io.BytesIO:
        return io.BytesIO(storage.read_bytes(self.location))
