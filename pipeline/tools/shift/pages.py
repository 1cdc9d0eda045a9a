"""The pages of some documents as flat arrays, which is the form that shifts work on."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core import segments
from docscore.transforms.core.arrays import Array, filled, flags
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.hashing import combine, hash_texts
from docscore.transforms.read.scalars import as_numbers, as_text

from . import columns
from .columns import Columns

Place = TypeVar("Place")


@dataclass(frozen=True)
class Content:
    """The parts of the pages that a shift may change. Words keep their count, order and labels."""

    texts: pa.Array
    boxes: Array  # a row of x0, y0, x1, y1 per word
    images: pa.Array | None  # the bytes of a file per page

    def retyped(self, texts: pa.Array) -> Array:
        """Return a mask of the words that differ from `texts`."""
        return flags(pc.not_equal(self.texts, texts))

    def moved(self, boxes: Array) -> Array:
        return np.asarray((self.boxes != boxes).any(axis=1))

    def changed(self, other: "Content") -> Array:
        return np.asarray(self.retyped(other.texts) | self.moved(other.boxes))


@dataclass(frozen=True)
class Entities:
    """Groups of words that form one value or share an `entity` number, in order of page."""

    words: Array  # entity i has words[first[i] : first[i + 1]], in reading order
    first: Array

    @property
    def leads(self) -> Array:
        """Return the first word of each entity."""
        return np.asarray(self.words[self.first[:-1]])

    def texts(self, texts: pa.Array) -> pa.Array:
        offsets = pa.array(self.first, pa.int32())
        return pc.binary_join(pa.ListArray.from_arrays(offsets, texts.take(self.words)), " ")

    def boxes(self, boxes: Array) -> Array:
        return joint_boxes(boxes[self.words], self.first[:-1])


def joint_boxes(boxes: Array, starts: Array) -> Array:
    """Return the bounding box of each segment of `boxes`."""
    low, high = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    return np.hstack([low, high])


def lines_of(boxes: Sequence[Place], texts: Sequence[str]) -> dict[Place, str]:
    """Return the joined text of each box. Some OCR gives every word of a line the line's box."""
    lines = defaultdict(list)
    for box, text in zip(boxes, texts, strict=True):
        lines[box].append(text)
    return {box: " ".join(words) for box, words in lines.items()}


def codes(values: pa.Array) -> Array:
    """Number the distinct values from 0, with -1 for null."""
    return filled(values.dictionary_encode().indices, -1)


class Pages:
    """Holds the user's `rows`, which must be sorted by document and page and have text ids."""

    def __init__(self, rows: pa.RecordBatch, layout: Columns) -> None:
        self.rows, self.layout = rows, layout
        documents = codes(rows["document_id"])
        numbers = codes(rows["page"]) if "page" in rows.schema.names else np.zeros(len(rows), int)
        if layout.row_per_page:
            self.first_rows = np.arange(len(rows))
            lengths = pc.list_value_length(rows["words"]).fill_null(0).to_numpy()
            self.first = segments.offsets(lengths)
            self.words = columns.members(rows["words"].flatten())
        else:
            self.first_rows = segments.equal_starts(documents, numbers)
            self.first = np.append(self.first_rows, len(rows))
            self.words = dict(zip(rows.schema.names, rows.columns, strict=True))

        self.ids = rows["document_id"].take(self.first_rows)
        self.document_of_page = documents[self.first_rows]
        self.first_pages = segments.equal_starts(self.document_of_page)
        self.page_of_word = segments.owners(np.diff(self.first))
        place = np.arange(len(self)) - self.first_pages[self.document_of_page]
        self.keys = combine(hash_texts(self.ids), place)
        place = np.arange(self.first[-1]) - self.first[self.page_of_word]
        self.word_keys = combine(self.keys[self.page_of_word], place)

        self.fields = self._word_labels("field")
        self.line_items = self._word_labels("line_item")
        texts = self.words["text"].fill_null("")
        self.content = Content(texts, columns.read_boxes(self.words), self._images())
        self._check_boxes()
        self._check_repeats(numbers[self.first_rows])

    def __len__(self) -> int:
        return len(self.first_rows)

    def words_of(self, page: int) -> slice:
        return slice(self.first[page], self.first[page + 1])

    def open_image(self, page: int) -> Any:
        from .image_files import DECODING_ERRORS, decode  # Pillow is an extra

        assert self.content.images is not None
        try:
            return decode(self.content.images[page].as_py())
        except DECODING_ERRORS:
            problem = "an image is not a whole PNG, JPEG, TIFF or the like."
            raise self.refuse(page, problem) from None

    def _size_of_image(self, page: int, reach: Array) -> tuple[int, int]:
        """Return the size of a page that gives none, and whose words reach as far as `reach`."""
        size: tuple[int, int] = self.open_image(page).size
        if (reach > np.multiply(size, 1.1)).any() or 0 < reach.max() <= 1:
            raise self.refuse(
                page,
                "the boxes are not in the pixels of the image. "
                "Give `page_width` and `page_height` in the boxes' units.",
            )
        return size

    def refuse(self, page: int, problem: str) -> UsageError:
        return UsageError(f"Document {self.ids[int(page)].as_py()!r}: {problem}")

    @functools.cached_property
    def entities(self) -> Entities:
        fields, numbers = codes(self.fields), codes(self._word_labels("entity"))
        keys = (fields, numbers, codes(self.line_items), self.page_of_word)
        words = np.lexsort(keys)
        words = words[(fields[words] >= 0) | (numbers[words] >= 0)]
        first = segments.equal_segments(*(key[words] for key in keys))
        # Codes depend on the other pages of the batch; the place of the first word does not.
        leads = words[first[:-1]].repeat(np.diff(first))
        order = np.argsort(leads, kind="stable")
        return Entities(words[order], segments.equal_segments(leads[order]))

    @functools.cached_property
    def sizes(self) -> Array:
        """Return each page's width and height in the units of its boxes: as given, else that of
        its image, else as far as its words reach."""
        sizes = np.full((len(self), 2), np.nan)
        for axis, name in enumerate(columns.SIZES):
            if name in self.rows.schema.names:
                sizes[:, axis] = as_numbers(self.rows[name], name)[self.first_rows]
        sizes[~(np.isfinite(sizes) & (sizes > 0))] = np.nan
        reach = np.zeros((len(self), 2))
        np.maximum.at(reach, self.page_of_word, self.content.boxes[:, 2:])
        if self.content.images is not None:
            pictured = flags(self.content.images.is_valid())
            for page in np.flatnonzero(np.isnan(sizes).any(axis=1) & pictured).tolist():
                sizes[page] = self._size_of_image(page, reach[page])
        return np.where(np.isnan(sizes), np.where(reach > 0, reach, 1), sizes)

    @functools.cached_property
    def digests(self) -> Array:
        """Return a hash of each page's words, boxes and labels."""
        hashes = hash_texts(self.content.texts) ^ combine(hash_texts(self.fields.fill_null("")), 0)
        for corner in self.content.boxes.T:
            hashes = combine(hashes, np.ascontiguousarray(corner).view(np.uint64))
        digests = np.zeros(len(self), np.uint64)
        np.add.at(digests, self.page_of_word, hashes)
        return digests

    def with_content(self, content: Content) -> dict[str, pa.Array]:
        """Return the user's columns with `content` written into them."""
        rows = dict(zip(self.rows.schema.names, self.rows.columns, strict=True))
        changed = columns.write_boxes(self.words, content.boxes)
        changed["text"] = pc.if_else(self.words["text"].is_null(), None, content.texts)
        if self.layout.row_per_page:
            words = columns.as_structs({**self.words, **changed})
            changed = {"words": pa.ListArray.from_arrays(pa.array(self.first, pa.int32()), words)}
        if content.images is not None:
            images = content.images
            if not self.layout.row_per_page:
                images = images.take(pa.array(self.page_of_word, mask=~self._image_rows()))
            changed["image"] = columns.write_images(rows.get("image", images), images)
            if not self.layout.has_images:  # rendered images need not have the boxes' scale
                sizes = self.sizes if self.layout.row_per_page else self.sizes[self.page_of_word]
                for axis, name in enumerate(columns.SIZES):
                    changed[name] = pa.array(sizes[:, axis])
        return rows | changed

    def _image_rows(self) -> Array:
        """Return a mask of the rows that hold their page's image, where each row is a word."""
        if self.layout.has_images:
            return flags(columns.read_images(self.rows["image"]).is_valid())
        return np.isin(np.arange(len(self.rows)), self.first_rows)

    def _images(self) -> pa.Array | None:
        if not self.layout.has_images:
            return None
        images = columns.read_images(self.rows["image"])
        if self.layout.row_per_page:
            return images
        rows, held = np.full(len(self), -1), np.flatnonzero(self._image_rows())
        rows[self.page_of_word[held]] = held
        return images.take(pa.array(rows, mask=rows < 0))

    def _word_labels(self, name: str) -> pa.Array:
        return as_text(self.words.get(name, pa.nulls(self.first[-1], pa.string())), name)[0]

    def _check_boxes(self) -> None:
        boxes = self.content.boxes
        sound = np.isfinite(boxes).all(axis=1) & (boxes[:, :2] <= boxes[:, 2:]).all(axis=1)
        if not sound.all():
            raise self.refuse(
                self.page_of_word[sound.argmin()],
                "a word's box is not four numbers with x0 <= x1 and y0 <= y1. "
                "Give its corners, not its width and height.",
            )

    def _check_repeats(self, numbers: Array) -> None:
        numbered = "page" in self.rows.schema.names
        pages = np.flatnonzero(numbered | (np.diff(self.first) > 0))
        marks = combine(hash_texts(self.ids), numbers if numbered else self.digests)[pages]
        _, firsts, counts = np.unique(marks, return_index=True, return_counts=True)
        if (counts > 1).any():
            raise self.refuse(
                pages[firsts[counts.argmax()]],
                "a page stands twice. Remove one, or tell them apart in a `page` column.",
            )
