"""A document's id from the name of the file that was sent to the vendor."""

import re

_ENDING = re.compile(
    r"\.(pdf|png|jpe?g|tiff?|bmp|gif|webp|hei[cf]|txt|html?|docx|xlsx|pptx)$", re.I
)


def without_ending(name: str) -> str:
    """`x.pdf` is `x`, as `x.json` is. Only known endings go, so `INV.2026` stays whole."""
    return _ENDING.sub("", name)
