"""Repainting page images to match the shifted words, and the two image shifts."""

import functools
import io
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from PIL import Image, ImageDraw, ImageFont, ImageOps

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import DocscoreError, UsageError

from .copies import Draws
from .image_files import DECODING_ERRORS, decode, encode
from .layout import Warp
from .pages import Pages, lines_of

Box = tuple[int, int, int, int]
Colour = tuple[int, ...]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
Paint = Callable[[int, Image.Image], Image.Image]  # takes a page's number and its image

_FONT_SIZE = 48
_FAINTEST_INK = 30  # levels away from the paper
_MESH = 24  # straight pieces each way that stand in for the warp's curves
_DRAWN_SIDES = (1000, 4000)  # a drawn page's longer side is brought within these pixels


def _pixels(boxes: Array, size: Array, image: Image.Image) -> list[Box]:
    """Scale boxes from a page of `size` to the image, keeping at least one pixel of each."""
    scaled = np.rint(boxes * np.tile(image.size / size, 2)).astype(int)
    low = scaled[:, :2].clip(0, np.subtract(image.size, 1))
    high = scaled[:, 2:].clip(low + 1, image.size)
    return [(x0, y0, x1, y1) for x0, y0, x1, y1 in np.hstack([low, high]).tolist()]


def _extent(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


class _Ink:
    """The writing in a box, told apart from the paper, which has the median colour of the rim."""

    def __init__(self, image: Image.Image, box: Box) -> None:
        self.pixels = image.crop(box)
        colours = np.atleast_3d(np.asarray(self.pixels))
        rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
        paper = np.sort(rim, axis=0)[len(rim) // 2]
        contrast = np.abs(colours - paper.astype(np.int16)).max(axis=2)
        self.paper: Colour = tuple(paper.tolist())
        self.colour: Colour = tuple(colours.reshape(-1, len(paper))[contrast.argmax()].tolist())
        share = (contrast / max(float(contrast.max()), _FAINTEST_INK) - 0.25) / 0.25
        self.mask = Image.fromarray((share.clip(0, 1) * 255).astype(np.uint8))


@functools.cache
def load_font(path: str | None) -> Font:
    try:
        source = "DejaVuSans.ttf" if path is None else io.BytesIO(storage.read_bytes(path))
        return ImageFont.truetype(source, _FONT_SIZE)
    except OSError as error:
        if path is None:
            return ImageFont.load_default(_FONT_SIZE)
        raise UsageError(f"--font {path}: {error}") from None


@functools.lru_cache(maxsize=4096)
def _lettering(text: str, font: Font) -> Image.Image:
    left, top, right, bottom = map(int, font.getbbox(text))
    _, line_top, _, line_bottom = map(int, font.getbbox("Ág"))
    top, bottom = min(top, line_top), max(bottom, line_bottom)
    mask = Image.new("L", (right - left + 4, bottom - top + 4))
    ImageDraw.Draw(mask).text((2 - left, 2 - top), text, 255, font)
    return mask


def _write(image: Image.Image, box: Box, text: str, colour: Colour, font: Font) -> None:
    text = " ".join(text.split())
    absent = _lettering("\uffff", font)
    for character in set(text):
        if not character.isascii() and _lettering(character, font) == absent:
            raise UsageError(
                f"The font cannot draw U+{ord(character):04X}, so an image would not say what its "
                "words say. Name a font that can with --font, or add --images drop."
            )
    mask, (width, height) = _lettering(text, font), _extent(box)
    width = max(1, min(width, round(1.5 * mask.width * height / mask.height)))
    image.paste(colour, box[:2], mask.resize((width, height), Image.Resampling.BILINEAR))


def render(pages: Pages, font_path: str | None) -> pa.Array:
    """Draw each page from its words, black on white."""
    font, images = load_font(font_path), []
    for page, size in enumerate(pages.sizes):
        width, height = (size * np.clip(size.max(), *_DRAWN_SIDES) / size.max()).round().clip(1)
        image, words = Image.new("L", (int(width), int(height)), "white"), pages.words_of(page)
        boxes = _pixels(pages.content.boxes[words], size, image)
        for box, text in lines_of(boxes, pages.content.texts[words].to_pylist()).items():
            _write(image, box, text, (0,), font)
        images.append(encode(image))
    return pa.array(images, pa.large_binary())


def _repaint(pages: Pages, changed: Array, paint: Paint) -> pa.Array:
    """Return the images with the pages at `changed` repainted. The others keep their bytes."""
    assert pages.content.images is not None
    images = pages.content.images.to_pylist()
    for page in np.unique(changed).tolist():
        if images[page] is not None:
            images[page] = encode(paint(page, pages.open_image(page)))
    return pa.array(images, pa.large_binary())


def retype(pages: Pages, texts: pa.Array, font_path: str | None) -> pa.Array:
    """Paint over each changed word and write the new one in its place."""
    before, font = pages.content, load_font(font_path)

    def paint(page: int, image: Image.Image) -> Image.Image:
        words = pages.words_of(page)
        boxes = _pixels(before.boxes[words], pages.sizes[page], image)
        old, new = (lines_of(boxes, side[words].to_pylist()) for side in (before.texts, texts))
        inks = {box: _Ink(image, box) for box in new if new[box] != old[box]}
        for box, ink in inks.items():
            image.paste(ink.paper, box)
        for box, ink in inks.items():
            _write(image, box, new[box], ink.colour, font)
        return image

    return _repaint(pages, pages.page_of_word[before.retyped(texts)], paint)


def relocate(pages: Pages, boxes: Array) -> pa.Array:
    """Lift the ink of each moved word and put it down in its new box."""
    moved = pages.content.moved(boxes)

    def paint(page: int, image: Image.Image) -> Image.Image:
        words = pages.first[page] + np.flatnonzero(moved[pages.words_of(page)])
        old = _pixels(pages.content.boxes[words], pages.sizes[page], image)
        new = _pixels(boxes[words], pages.sizes[page], image)
        inks = [_Ink(image, box) for box in old]
        for box, ink in zip(old, inks, strict=True):
            image.paste(ink.paper, box)
        for box, ink in zip(new, inks, strict=True):
            image.paste(ink.pixels.resize(_extent(box)), box, ink.mask.resize(_extent(box)))
        return image

    return _repaint(pages, pages.page_of_word[moved], paint)


def change_background(
    pages: Pages, strength: float, draws: Draws, photographs: Sequence[str]
) -> pa.Array:
    """Fade all but the ink of the words into a photograph, by `strength`."""
    which = (draws.uniform(pages.keys, "which") * len(photographs)).astype(int)

    def paint(page: int, image: Image.Image) -> Image.Image:
        image = image.convert("RGB")
        shifted = Image.blend(image, _photograph(photographs[which[page]], image.size), strength)
        for box in _pixels(pages.content.boxes[pages.words_of(page)], pages.sizes[page], image):
            ink = _Ink(image, box)
            shifted.paste(ink.pixels, box, ink.mask)
        return shifted

    return _repaint(pages, np.arange(len(pages)), paint)


def _photograph(path: str, size: tuple[int, int]) -> Image.Image:
    data = storage.read_bytes(path)
    try:
        return ImageOps.fit(decode(data).convert("RGB"), size, Image.Resampling.BILINEAR)
    except DECODING_ERRORS:
        raise DocscoreError(f"The background {path} is not a whole image.") from None


def bend(pages: Pages, warp: Warp) -> pa.Array:
    def paint(page: int, image: Image.Image) -> Image.Image:
        xs, ys = (np.unique(np.linspace(0, side, _MESH + 1).astype(int)) for side in image.size)
        grid = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1)
        source = warp.source(grid / image.size, page) * image.size
        cells = np.concatenate([grid[:-1, :-1], grid[1:, 1:]], axis=-1).reshape(-1, 4)
        corners = [source[:-1, :-1], source[:-1, 1:], source[1:, 1:], source[1:, :-1]]
        quads = np.concatenate(corners, axis=-1).reshape(-1, 8)
        mesh = list(zip(map(tuple, cells.tolist()), quads.tolist(), strict=True))
        return image.transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)

    return _repaint(pages, np.arange(len(pages)), paint)
