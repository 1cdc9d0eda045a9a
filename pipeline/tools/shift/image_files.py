"""Decoding and encoding the image of a page."""

import io

from PIL import Image, ImageOps

DECODING_ERRORS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def decode(data: bytes) -> Image.Image:
    """Return the image upright and opaque. Grey stays grey, as colour takes thrice the time."""
    image: Image.Image = Image.open(io.BytesIO(data))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 257).convert("L")
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def encode(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def thumbnail(data: bytes) -> bytes:
    """Return a JPEG that is small enough to embed in a web page."""
    image, file = decode(data), io.BytesIO()
    image.thumbnail((900, 900))
    image.save(file, "JPEG", quality=75)
    return file.getvalue()
