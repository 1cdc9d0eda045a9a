"""Making and writing every copy of the documents of one bucket."""

import contextlib
import hashlib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.hashing import combine, hash_texts
from docscore.transforms.core.progress import Progress, Step

from .copier import Copier
from .copies import ORIGINAL, SHIFT_COLUMN, SOURCE_COLUMN, copy_ids
from .job import ShiftJob
from .kinds import Shift
from .output import GROUND_TRUTH, PAGES, Part
from .pages import Content, Pages
from .truth import Truth


def shift_bucket(
    job: ShiftJob,
    bucket: int,
    pages: Pages,
    predictions: Sequence[pa.RecordBatch],
    progress: Progress,
) -> Iterator[Part]:
    copier, truth = Copier(job, pages, predictions), Truth(pages, job.request.class_field)
    digest = _digest(pages, copier.original, truth)
    for shift in (Shift(ORIGINAL, ORIGINAL, 0), *job.shifts):
        # Fresh names, so that a retried bundle never touches its first attempt's files.
        drafts = {side: job.output.draft(uuid.uuid4().hex) for side in (PAGES, GROUND_TRUTH)}
        counts = np.zeros(4, np.int64)
        with _parquet(drafts[PAGES]) as write_pages, _parquet(drafts[GROUND_TRUTH]) as write_truth:
            for copy in range(1, shift.copies + 1):
                content = copier.shifted(shift, copy)
                write_pages(
                    _marked(pages.with_content(content), shift, copy, job.source.columns.schema)
                )
                write_truth(_marked(truth.of(content.texts), shift, copy))
                counts += _count_changes(pages, copier.original, content)
                progress.tick(Step.WRITE_FILE)
        moves = [(path, job.output.path(side, shift.name, bucket)) for side, path in drafts.items()]
        yield Part(shift.name, tuple(moves), tuple(counts.tolist()), digest)


def _marked(
    columns: Mapping[str, pa.Array], shift: Shift, copy: int, types: pa.Schema | None = None
) -> pa.Table:
    sources = columns["document_id"]
    marks = {
        "document_id": copy_ids(sources, shift.name, copy),
        SHIFT_COLUMN: pa.repeat(shift.name, len(sources)),
        SOURCE_COLUMN: sources,
    }
    return pa.table(
        {**columns, **{f.name: columns[f.name].cast(f.type) for f in types or ()}, **marks}
    )


@contextlib.contextmanager
def _parquet(path: str) -> Iterator[Callable[[pa.Table], None]]:
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(storage.open_output(path))
        writers: list[pq.ParquetWriter] = []

        def write(table: pa.Table) -> None:
            if not writers:
                writer = pq.ParquetWriter(file, table.schema, write_statistics=False)
                writers.append(stack.enter_context(writer))
            writers[0].write_table(table)

        yield write


def _count_changes(pages: Pages, before: Content, after: Content) -> Array:
    words = before.changed(after)
    changed = np.bincount(pages.page_of_word[words], minlength=len(pages)) > 0
    if before.images is not None and after.images is not before.images:
        changed |= [old != new for old, new in zip(before.images, after.images or (), strict=True)]
    documents = len(np.unique(pages.document_of_page[changed]))
    return np.array([len(pages.first_pages), documents, len(words), words.sum()])


def _digest(pages: Pages, original: Content, truth: Truth) -> int:
    """Tells whether a later run is given the same pages, however they are dealt into buckets."""
    labels = truth.of(original.texts)
    values = hash_texts(labels["document_id"])
    for name in sorted({"field", "value", "line_item"}.intersection(labels)):
        values = combine(values, hash_texts(labels[name].cast(pa.string())))
    images = (hashlib.sha256(image.as_py() or b"").digest()[:8] for image in original.images or ())
    hashes = np.concatenate([values, combine(pages.keys, pages.digests)])
    return int(hashes.sum()) + sum(map(int.from_bytes, images))
