"""Making and writing every copy of the documents of one bucket, with its ground truth."""

import contextlib
import hashlib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.hashing import combine, hash_texts
from docscore.transforms.core.progress import Progress, Step

from . import language, layout, stability, text
from .copies import ORIGINAL, SHIFT_COLUMN, SOURCE_COLUMN, Draws, copy_ids
from .job import ShiftJob
from .kinds import KINDS, Shift
from .layout import Warp
from .output import GROUND_TRUTH, PAGES, Part
from .pages import Content, Pages

# Not carried from the pages: these describe a word or a page, or mean something to `docscore run`.
_NOT_CARRIED = frozenset(
    {"text", "x0", "y0", "x1", "y1", "entity", "page", "page_width", "page_height", "image"}
    | {"field", "line_item", "value", "confidence", "start", "end"}
    | {"header", "line_items", "entities", "processed_at", "date"}
)


class Truth:
    """Builds the value rows once for all copies, which differ only in their ids and values."""

    def __init__(self, pages: Pages, class_field: str | None) -> None:
        self._entities = pages.entities
        self._labeled = pages.fields.take(self._entities.leads).is_valid()
        leads = self._entities.leads[self._labeled.to_numpy(zero_copy_only=False)]
        documents = pages.document_of_page[pages.page_of_word[leads]]
        first_rows = pages.rows.take(pages.first_rows[pages.first_pages])

        # One more row holds the class, or only says that a document without values exists.
        others = np.arange(len(first_rows))
        if class_field is None:
            others = np.setdiff1d(others, documents)
            self._classes = pa.nulls(len(others), pa.string())
        else:
            self._classes = first_rows[class_field].cast(pa.string())
        self._order = np.argsort(np.append(documents, others), kind="stable")

        carried = [
            field.name
            for field in first_rows.schema
            if field.name not in _NOT_CARRIED
            and (field.name == "labeled_fields" or not pa.types.is_nested(field.type))
        ]
        rows = first_rows.select(carried).take(np.append(documents, others)[self._order])
        self._columns = dict(zip(carried, rows.columns, strict=True))
        names = pa.repeat(pa.scalar(class_field, pa.string()), len(others))
        self._columns["field"] = self._in_order(pages.fields.take(leads), names)
        if "line_item" in pages.words:
            rows = pages.words["line_item"].take(leads)
            self._columns["line_item"] = self._in_order(rows, pa.nulls(len(others), rows.type))

    def of(self, texts: pa.Array) -> dict[str, pa.Array]:
        values = self._entities.texts(texts).filter(self._labeled)
        return self._columns | {"value": self._in_order(values, self._classes)}

    def _in_order(self, of_entities: pa.Array, of_others: pa.Array) -> pa.Array:
        return pa.concat_arrays([of_entities, of_others]).take(self._order)


def shift_bucket(
    job: ShiftJob,
    bucket: int,
    pages: Pages,
    predictions: Sequence[pa.RecordBatch],
    progress: Progress,
) -> Iterator[Part]:
    if job.request.images == "render":
        from .images import render  # Pillow is an extra

        pages.content = replace(pages.content, images=render(pages, job.request.font))
    truth, schema = Truth(pages, job.request.class_field), job.source.columns.schema
    digest = _digest(pages, truth)
    for shift in (Shift(ORIGINAL, ORIGINAL, 0), *job.shifts):
        # Fresh names, so that a retried bundle never touches its first attempt's files.
        drafts = {side: job.output.draft(uuid.uuid4().hex) for side in (PAGES, GROUND_TRUTH)}
        counts = np.zeros(4, np.int64)
        with _parquet(drafts[PAGES]) as write_pages, _parquet(drafts[GROUND_TRUTH]) as write_truth:
            for copy in range(1, shift.copies + 1):
                content = _shifted(job, pages, predictions, shift, copy)
                write_pages(_marked(pages.with_content(content), shift, copy, schema))
                write_truth(_marked(truth.of(content.texts), shift, copy))
                counts += _count_changes(pages, content)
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
    typed = {field.name: columns[field.name].cast(field.type) for field in types or ()}
    return pa.table({**columns, **typed, **marks})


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


def _count_changes(pages: Pages, after: Content) -> Array:
    before = pages.content
    words = before.changed(after)
    changed = np.bincount(pages.page_of_word[words], minlength=len(pages)) > 0
    if before.images is not None and after.images is not before.images:
        changed |= [old != new for old, new in zip(before.images, after.images or (), strict=True)]
    documents = len(np.unique(pages.document_of_page[changed]))
    return np.array([len(pages.first_pages), documents, len(words), words.sum()])


def _digest(pages: Pages, truth: Truth) -> int:
    """Hash the pages, so that a later run can tell if it has the same, however partitioned."""
    labels, files = truth.of(pages.content.texts), pages.content.images or ()
    values = hash_texts(labels["document_id"])
    for name in sorted({"field", "value", "line_item"}.intersection(labels)):
        values = combine(values, hash_texts(labels[name].cast(pa.string())))
    images = (hashlib.sha256(image.as_py() or b"").digest()[:8] for image in files)
    hashes = np.concatenate([values, combine(pages.keys, pages.digests)])
    return int(hashes.sum()) + sum(map(int.from_bytes, images))


def _shifted(
    job: ShiftJob, pages: Pages, predictions: Sequence[pa.RecordBatch], shift: Shift, copy: int
) -> Content:
    """Make one copy: shift the texts or the boxes, then repaint the images to match."""
    request, kind, strength = job.request, shift.kind, shift.strength
    if strength == 0:
        return pages.content
    group, draws = KINDS[kind].group, Draws(request.seed, kind, copy)
    texts, boxes = pages.content.texts, pages.content.boxes
    if model := request.language_model(kind):
        texts = text.swap_words(pages, strength, draws, language.load(kind, model))
    elif group == "text":
        texts = text.edit_characters(pages, strength, draws)
    elif kind == "merge":
        boxes = layout.merge(pages, strength, request.merge_distance)
    elif kind == "shuffle":
        boxes = layout.shuffle(pages, strength, draws)
    elif kind == "move":
        stable = stability.stable_entities(pages, predictions, request.settings)
        boxes = layout.move(pages, strength, draws, stable)
    elif kind == "warp":
        warp = Warp.draw(pages, strength, draws)
        boxes = warp.boxes(pages)

    # Merging keeps the image, as a coarser OCR would box the same image.
    if pages.content.images is None or kind == "merge":
        return Content(texts, boxes, pages.content.images)
    from . import images  # Pillow is an extra

    if group == "text":
        painted = images.retype(pages, texts, request.font)
    elif group == "layout":
        painted = images.relocate(pages, boxes)
    elif kind == "warp":
        painted = images.bend(pages, warp)
    else:
        painted = images.change_background(pages, strength, draws, job.photographs)
    return Content(texts, boxes, painted)
