"""Making and writing every copy of the documents of one bucket."""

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
from .copies import ORIGINAL, SHIFT_COLUMN, SOURCE_COLUMN, copy_ids
from .draws import Draws
from .job import ShiftJob
from .kinds import KINDS, Shift
from .output import GROUND_TRUTH, PAGES, Part
from .pages import Content, Pages
from .truth import Truth
from .warp import Warp


def shift_bucket(
    job: ShiftJob,
    bucket: int,
    pages: Pages,
    predictions: Sequence[pa.RecordBatch],
    progress: Progress,
) -> Iterator[Part]:
    copier, truth = _Copier(job, pages, predictions), Truth(pages, job.request.class_field)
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


class _Copier:
    """`images` is imported only where there are some, since Pillow is an extra."""

    def __init__(self, job: ShiftJob, pages: Pages, predictions: Sequence[pa.RecordBatch]) -> None:
        self._job, self._pages, self._predictions = job, pages, predictions
        self.original = pages.content
        if job.request.images == "render":
            from .images import load_font, render

            self.original = replace(
                pages.content, images=render(pages, load_font(job.request.font))
            )

    def shifted(self, shift: Shift, copy: int) -> Content:
        if shift.strength == 0:
            return self.original
        draws = Draws(self._job.request.seed, shift.kind, copy)
        change = {"text": self._text, "layout": self._layout, "image": self._image}
        return change[KINDS[shift.kind].group](shift.strength, draws)

    def _text(self, strength: float, draws: Draws) -> Content:
        request, pages, before = self._job.request, self._pages, self.original
        if model := request.language_model(draws.kind):
            texts = text.swap_words(pages, strength, draws, language.load(draws.kind, model))
        else:
            texts = text.edit_characters(pages, strength, draws)
        if before.images is None:
            return replace(before, texts=texts)
        from .images import load_font, retype

        return Content(texts, before.boxes, retype(pages, before, texts, load_font(request.font)))

    def _layout(self, strength: float, draws: Draws) -> Content:
        request, pages, before = self._job.request, self._pages, self.original
        if draws.kind == "merge":  # as a coarser OCR would box the same image
            return replace(before, boxes=layout.merge(pages, strength, request.merge_distance))
        if draws.kind == "shuffle":
            boxes = layout.shuffle(pages, strength, draws)
        else:
            stable = stability.stable_entities(pages, self._predictions, request.settings)
            boxes = layout.move(pages, strength, draws, stable)
        if before.images is None:
            return replace(before, boxes=boxes)
        from .images import relocate

        return Content(before.texts, boxes, relocate(pages, before, boxes))

    def _image(self, strength: float, draws: Draws) -> Content:
        pages, before = self._pages, self.original
        warp = Warp.draw(pages, strength, draws)
        if before.images is None:
            return replace(before, boxes=warp.boxes(pages))
        from .images import bend, change_background

        if draws.kind == "warp":
            return Content(before.texts, warp.boxes(pages), bend(pages, before, warp))
        images = change_background(pages, before, strength, draws, self._job.photographs)
        return replace(before, images=images)
