"""A document's id from the name of the file that was sent to the vendor."""

import re

ENDING = r"(?i)\.(pdf|png|jpe?g|tiff?|bmp|gif|webp|hei[cf]|txt|html?|docx|xlsx|pptx)$"


def without_ending(name: str) -> str:
    """`x.pdf` is `x`, as `x.json` is. Only known endings go, so `INV.2026` stays whole."""
    return re.sub(ENDING, "", name)
