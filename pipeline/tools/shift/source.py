"""Finding and reading the pages, and partitioning their rows into buckets by document."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.segments import gathered
from docscore.transforms.join.partition import bucket_order
from docscore.transforms.read.listing import list_input
from docscore.transforms.read.projection import whole_columns
from docscore.transforms.read.scalars import as_numbers, as_text
from docscore.transforms.read.sources.formats import open_files
from docscore.transforms.read.sources.source import InputFile, Opening, Source, Split, reading
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import to_block

from .columns import CORNERS, SIZES, Columns, plain_type
from .copies import SHIFT_COLUMN, SOURCE_COLUMN, parse_ids
from .output import GROUND_TRUTH, PAGES, Output
from .pages import Pages

_TASK_BYTES = 64 << 20
_BUCKET_BYTES = 8 << 20
_SMALL_BUCKET_BYTES, _SMALL_BUCKETS = 256 << 10, 8  # so that few pages still use several workers
_PICTURED_PAGES, _PICTURED_WORDS = 16, 1000  # per bucket; a shifted image may outgrow its scan
_MAX_BUCKETS = 99_999
_NUMBERS = (*CORNERS, *SIZES, "page")  # which CSV holds as text

ImageUse = Literal["keep", "drop", "render"]
_Task = Sequence[tuple[Source, Split]]


@dataclass(frozen=True)
class PageFiles:
    """The plan for reading the pages and partitioning them."""

    columns: Columns
    pictured: bool
    tasks: tuple[_Task, ...]
    buckets: int  # follows from the files alone, so that any runner writes the same files
    notes: tuple[str, ...]

    def check_class_column(self, name: str) -> None:
        schema = self.columns.schema
        if name not in schema.names or pa.types.is_nested(schema.field(name).type):
            raise UsageError(
                f"--class-field: the pages have no column {name!r} with one class a row. "
                f"They have: {', '.join(schema.names)}."
            )


def plan_source(location: str, output: Output, images: ImageUse) -> PageFiles:
    _, listed, notes = list_input(location)
    opening = Opening("ground_truth", Settings(), notes)
    files = [file for file in listed if output.shift_of(file.path) is None]
    places = tuple(storage.join(output.folder, side, "") for side in (PAGES, GROUND_TRUTH))
    if clash := next((file for file in files or listed if file.path.startswith(places)), None):
        raise UsageError(f"The copies would be written beside {clash.path}. Change --output.")

    schemas, splits = [], []
    unwanted = () if images == "keep" else ("image",)
    for opened in open_files(files, opening):
        types = {key: pa.string() for key in opened.file.keys}
        types |= {column.name: plain_type(column.type) for column in opened.schema}
        types |= {name: pa.float64() for name in _NUMBERS if types.get(name) == pa.string()}
        if "document_id" in types:
            types["document_id"] = pa.string()
        schemas.append(pa.schema([pair for pair in types.items() if pair[0] not in unwanted]))
        with reading(opened.file.path):
            leaves = whole_columns(opened.schema, schemas[-1].names)
            splits += [(opened, split) for split in opened.splits(leaves)]
    if not splits:
        raise UsageError(f"{location} holds no pages.")

    columns = Columns(_unify(schemas))
    pictured = columns.has_images or images == "render"
    size, rows = sum(split.size for _, split in splits), sum(split.rows for _, split in splits)
    wanted = max(size / _BUCKET_BYTES, min(_SMALL_BUCKETS, size / _SMALL_BUCKET_BYTES))
    if pictured:
        wanted = max(wanted, rows / (_PICTURED_PAGES if columns.row_per_page else _PICTURED_WORDS))
    buckets = min(_MAX_BUCKETS, math.ceil(wanted) or 1)
    tasks = tuple(gathered(splits, lambda part: part[1].size, _TASK_BYTES))
    return PageFiles(columns, pictured, tasks, buckets, tuple(notes))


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


def read_rows(source: PageFiles, task: int) -> Iterator[pa.RecordBatch]:
    """Yield the task's rows in the order of the files, about `_TASK_BYTES` at a time."""
    schema = source.columns.schema
    batches = (batch for part in source.tasks[task] for batch in _read_split(*part, schema))
    return map(pa.concat_batches, gathered(batches, lambda batch: batch.nbytes, _TASK_BYTES))


def _read_split(opened: Source, split: Split, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    step = max(1, min(split.rows, split.rows * _TASK_BYTES // max(split.size, 1)))
    with reading(opened.file.path), opened.open() as read:
        for batch in read(split, whole_columns(opened.schema, schema.names).needed, step):
            yield _conform(batch, opened.file, schema)


def _conform(batch: pa.RecordBatch, file: InputFile, schema: pa.Schema) -> pa.RecordBatch:
    def column(name: str) -> pa.Array:
        if name not in batch.schema.names:
            return pa.repeat(file.keys.get(name), len(batch))
        if name in _NUMBERS and plain_type(batch[name].type) == pa.string():
            return pa.array(as_numbers(batch[name], name), from_pandas=True)
        return batch[name]

    stored = column("document_id")
    ids, broken = (stored, True) if pa.types.is_nested(stored.type) else as_text(stored, "")
    if ids.null_count or np.any(broken):
        raise UsageError(f"{file.path} has a row whose `document_id` is empty or unreadable.")
    if len(copies := ids.filter(parse_ids(ids)[0].is_valid())):
        raise UsageError(f"{file.path} holds {copies[0].as_py()!r}, which is itself a copy.")
    arrays = [ids if f.name == "document_id" else column(f.name).cast(f.type) for f in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def partition_rows(rows: pa.RecordBatch, hashes: Array, buckets: int) -> dict[int, pa.Buffer]:
    """Encode the rows as a block for each bucket, in which they keep their order."""
    order, parts = bucket_order(hashes, buckets)
    return {bucket: to_block(rows.take(order[part])) for bucket, part in parts.items()}


def gather_pages(batches: Sequence[pa.RecordBatch], columns: Columns) -> Pages:
    """Build a bucket's pages from its blocks, which come in the order of the files."""
    rows = pa.concat_batches(batches)
    keys = [(name, "ascending") for name in ("document_id", "page") if name in rows.schema.names]
    return Pages(rows.take(pc.sort_indices(rows, keys)), columns)
