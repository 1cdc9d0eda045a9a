"""One page before and after each shift, from the output of `docscore shift`."""

import base64
import importlib.util
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.sources.source import reading

from ..shift.columns import Columns
from ..shift.copies import ORIGINAL, SOURCE_COLUMN
from ..shift.kinds import kind_of
from ..shift.output import PAGES, Output
from ..shift.pages import Content, Pages, lines_of
from ..shift.source import gather_pages

_CANDIDATES = 20
_MARGIN = 0.03


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Picture(NamedTuple):
    words: list[tuple[Box, str]]
    outlines: dict[Box, bool]  # whether the shift changed a word in it
    image: str | None  # a data URL


class Pair(NamedTuple):
    shift: str
    view: tuple[float, ...]  # the x, y, width and height that both pictures show
    before: Picture
    after: Picture


class Pictures(NamedTuple):
    document: str
    pairs: list[Pair]


def read_pictures(folder: str, document: str | None) -> Pictures:
    """Return pictures of a page that many shifts changed, from `document` if one is named."""
    output = Output(folder)
    record = output.record()
    if record is None:
        raise UsageError(f"--shifted: {folder} is not an output of `docscore shift`.")
    files = output.files(PAGES)

    def read(shift: str, ids: pa.Array | None) -> Pages:
        paths = [path for path in files if output.shift_of(path) == shift]
        return _read_first_copies(paths, ids, f"{folder} has no {shift} page of that document.")

    original = read(ORIGINAL, None if document is None else pa.array([document]))
    ids = original.ids.unique()
    copies = {row["shift"]: read(row["shift"], ids).content for row in record["shifts"]}
    changed = {shift: original.content.changed(content) for shift, content in copies.items()}
    counts = [np.bincount(original.page_of_word, mask, len(original)) for mask in changed.values()]
    page = int(np.log1p(np.array(counts).clip(max=5)).sum(axis=0).argmax())
    pairs = [_pair(shift, original, copies[shift], changed[shift], page) for shift in copies]
    return Pictures(original.ids[page].as_py(), pairs)


def _read_first_copies(paths: list[str], ids: pa.Array | None, if_missing: str) -> Pages:
    """Read the first copy (row group) of these documents, or of the first few without `ids`."""
    batches: list[pa.RecordBatch] = []
    for path in paths:
        with reading(path), storage.open_input(path) as file:
            parquet = pq.ParquetFile(file)
            sources = parquet.read_row_group(0, [SOURCE_COLUMN])[SOURCE_COLUMN]
            ids = sources.unique()[:_CANDIDATES] if ids is None else ids
            wanted = pc.is_in(sources, ids)
            if pc.any(wanted).as_py():
                rows = parquet.read_row_group(0).filter(wanted).drop_columns("document_id")
                batches += rows.rename_columns({SOURCE_COLUMN: "document_id"}).to_batches()
        if batches and sum(len(batch["document_id"].unique()) for batch in batches) >= len(ids):
            return gather_pages(batches, Columns(batches[0].schema))
    raise UsageError(if_missing)


def _pair(shift: str, original: Pages, after: Content, changed: Array, page: int) -> Pair:
    words, sides = original.words_of(page), (original.content, after)
    images = [_data_url(content, page) for content in sides]
    boxes = np.vstack([content.boxes[words] for content in sides])
    if images[0] or not len(boxes):
        view = np.array([0, 0, *original.sizes[page]])
    else:
        low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        margin = _MARGIN * (high - low).max()
        view = np.concatenate([low - margin, high - low + 2 * margin])
    before = _picture(original.content, words, changed, images[0], original.content)
    # Merged words are still written where they were; only their boxes grew.
    written = original.content if kind_of(shift) == "merge" else after
    shifted = _picture(after, words, changed, images[1], written)
    return Pair(shift, tuple(view.tolist()), before, shifted)


def _picture(
    content: Content, words: slice, changed: Array, image: str | None, written: Content
) -> Picture:
    def boxes(of: Content) -> list[Box]:
        return [Box(x, y, x1 - x, y1 - y) for x, y, x1, y1 in of.boxes[words].tolist()]

    marked = zip(boxes(content), changed[words].tolist(), strict=True)
    outlines = dict(sorted(marked, key=itemgetter(1)))
    lines = lines_of(boxes(written), written.texts[words].to_pylist())
    return Picture([] if image else list(lines.items()), outlines, image)


def _data_url(content: Content, page: int) -> str | None:
    data = None if content.images is None else content.images[page].as_py()
    if data is None or not importlib.util.find_spec("PIL"):
        return None
    from ..shift.image_files import thumbnail

    return f"data:image/jpeg;base64,{base64.b64encode(thumbnail(data)).decode()}"
