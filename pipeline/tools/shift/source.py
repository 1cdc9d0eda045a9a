"""Finding and reading the pages, and dealing their rows into buckets by document."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.batch import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.ids import hash_ids
from docscore.transforms.read.listing import InputFile, list_input
from docscore.transforms.read.scalars import as_text
from docscore.transforms.read.sources.parquet import read_footers
from docscore.transforms.read.sources.parquet_reader import reading

from .columns import Columns, plain_type
from .copies import SHIFT_COLUMN, SOURCE_COLUMN, parse_ids
from .output import GROUND_TRUTH, PAGES, Output
from .pages import Pages, run_starts

_TASK_BYTES = 64 << 20
_BUCKET_BYTES = 8 << 20
_VALUE_BYTES = 8  # what a value takes once decoded, however well it is packed
_SMALL_BUCKET_BYTES, _SMALL_BUCKETS = 256 << 10, 8  # so that few pages still use several workers
_PICTURED_PAGES, _PICTURED_WORDS = 16, 1000  # a bucket; a shifted image may far outgrow its scan
_MAX_BUCKETS = 99_999


ImageUse = Literal["keep", "drop", "render"]


class RowGroup(NamedTuple):
    file: InputFile
    number: int
    rows: int
    size: int


@dataclass(frozen=True)
class Source:
    """The number of buckets follows from the files alone, so any runner writes the same files."""

    columns: Columns
    pictured: bool
    tasks: tuple[tuple[RowGroup, ...], ...]
    buckets: int
    notes: tuple[str, ...]

    def check_class_column(self, name: str) -> None:
        schema = self.columns.schema
        if name not in schema.names or pa.types.is_nested(schema.field(name).type):
            raise UsageError(
                f"--class-field: the pages have no column {name!r} with one class a row. "
                f"They have: {', '.join(schema.names)}."
            )


def plan_source(location: str, output: Output, images: ImageUse) -> Source:
    listed, notes = list_input(location)
    files = [file for file in listed if output.shift_of(file.path) is None]
    places = tuple(storage.join(output.folder, side, "") for side in (PAGES, GROUND_TRUTH))
    if clash := next((file for file in files or listed if file.path.startswith(places)), None):
        raise UsageError(f"The copies would be written beside {clash.path}. Change --output.")

    schemas, groups = [], []
    for file, metadata in read_footers(files):
        with reading(file.path):
            stored = metadata.schema.to_arrow_schema()
        types = {key: pa.string() for key in file.keys}
        types |= {column.name: plain_type(column.type) for column in stored}
        if "document_id" in types:
            types["document_id"] = pa.string()
        unwanted = () if images == "keep" else ("image",)
        schemas.append(pa.schema([pair for pair in types.items() if pair[0] not in unwanted]))
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            groups.append(RowGroup(file, number, group.num_rows, _decoded_size(group, unwanted)))
    groups = [group for group in groups if group.rows]
    if not groups:
        raise UsageError(f"{location} holds no pages.")

    columns = Columns(_unify(schemas))
    pictured = columns.has_images or images == "render"
    size, rows = sum(group.size for group in groups), sum(group.rows for group in groups)
    wanted = max(
        size / _BUCKET_BYTES,
        min(_SMALL_BUCKETS, size / _SMALL_BUCKET_BYTES),
        pictured * rows / (_PICTURED_PAGES if columns.row_per_page else _PICTURED_WORDS),
    )
    buckets = min(_MAX_BUCKETS, math.ceil(wanted) or 1)
    return Source(columns, pictured, tuple(_tasks(groups)), buckets, tuple(notes))


def _decoded_size(group: pq.RowGroupMetaData, unwanted: Sequence[str]) -> int:
    chunks = (group.column(index) for index in range(group.num_columns))
    return sum(
        max(chunk.total_uncompressed_size, _VALUE_BYTES * chunk.num_values)
        for chunk in chunks
        if chunk.path_in_schema.partition(".")[0] not in unwanted
    )


def _unify(schemas: Sequence[pa.Schema]) -> pa.Schema:
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise UsageError(f"The files of the pages differ in their columns: {error}") from None
    for name in {SHIFT_COLUMN, SOURCE_COLUMN}.intersection(schema.names):
        raise UsageError(f"The copies get a column `{name}`, but the pages have one. Rename it.")
    # Arrow miscounts the members of a nested column that have no type but null.
    return pa.schema(
        field.with_type(plain_type(field.type, pa.string())) if field.type.num_fields else field
        for field in schema
    )


def _tasks(groups: Sequence[RowGroup]) -> Iterator[tuple[RowGroup, ...]]:
    task = np.cumsum([0, *(group.size for group in groups[:-1])]) // _TASK_BYTES
    for members in np.split(np.arange(len(groups)), run_starts(task))[1:]:
        yield tuple(groups[member] for member in members)


def read_rows(source: Source, task: int) -> Iterator[pa.RecordBatch]:
    """The task's rows in the order of the files, about `_TASK_BYTES` at a time."""
    held: list[pa.RecordBatch] = []
    size = 0
    for file, number, rows, group_size in source.tasks[task]:
        with reading(file.path), storage.open_input(file.path, file.size) as opened:
            parquet = pq.ParquetFile(opened, buffer_size=1 << 20)
            names = [
                name for name in source.columns.schema.names if name in parquet.schema_arrow.names
            ]
            step = max(1, min(rows, rows * _TASK_BYTES // max(group_size, 1)))
            for batch in parquet.iter_batches(step, [number], names):
                held.append(_conform(batch, file, source.columns.schema))
                size += held[-1].nbytes
                if size >= _TASK_BYTES:
                    yield pa.concat_batches(held)
                    held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def _conform(batch: pa.RecordBatch, file: InputFile, schema: pa.Schema) -> pa.RecordBatch:
    def column(name: str) -> pa.Array:
        if name in batch.schema.names:
            return batch[name]
        return pa.repeat(file.keys.get(name), len(batch))

    stored = column("document_id")
    ids, broken = (stored, True) if pa.types.is_nested(stored.type) else as_text(stored, "")
    if ids.null_count or np.any(broken):
        raise UsageError(f"{file.path} has a row whose `document_id` is empty or unreadable.")
    if len(copies := ids.filter(parse_ids(ids)[0].is_valid())):
        raise UsageError(f"{file.path} holds {copies[0].as_py()!r}, which is itself a copy.")
    arrays = [ids if f.name == "document_id" else column(f.name).cast(f.type) for f in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def deal(rows: pa.RecordBatch, hashes: Array, buckets: int) -> dict[int, pa.Buffer]:
    """The rows of each bucket, in their order, as Arrow IPC."""
    bucket = hashes % np.uint64(buckets)
    order = np.argsort(bucket, kind="stable")
    blocks = {}
    for members in np.split(order, run_starts(bucket[order]))[1:]:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_batch(rows.take(members))
        blocks[int(bucket[members[0]])] = sink.getvalue()
    return blocks


def deal_pages(rows: pa.RecordBatch, source: Source) -> dict[int, pa.Buffer]:
    return deal(rows, hash_ids(rows["document_id"]), source.buckets)


def unpack(blocks: Iterable[Any]) -> list[pa.RecordBatch]:
    return [pa.ipc.open_stream(block).read_next_batch() for block in blocks]


def gather_pages(batches: Sequence[pa.RecordBatch], columns: Columns) -> Pages:
    """The pages of a bucket, from its blocks in the order of the files."""
    rows = pa.concat_batches(batches)
    keys = [(name, "ascending") for name in ("document_id", "page") if name in rows.schema.names]
    return Pages(rows.take(pc.sort_indices(rows, keys)), columns)
