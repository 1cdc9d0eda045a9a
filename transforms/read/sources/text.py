"""A text file as UTF-8 bytes, unpacked if it is gzipped, and in blocks of whole lines."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from ... import storage
from ...core.errors import DocscoreError, UsageError
from ...core.limits import MAX_EXPANSION, MAX_PARSED_BYTES
from .source import InputFile, Opening

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 256 << 10  # what `peek` gives
_GZIP = b"\x1f\x8b"


@contextmanager
def open_text(file: InputFile, opening: Opening) -> Iterator[io.BufferedReader]:
    """Open a file past any byte order mark. It can seek only if it is plain UTF-8."""
    with storage.open_input(file.path, file.size) as opened:
        text = io.BufferedReader(opened, min(HEAD_BYTES, file.size + 1))
        if (head := text.peek()).startswith(_GZIP):
            text = io.BufferedReader(pa.input_stream(text, "gzip"), HEAD_BYTES)
            head = text.peek()
        marked = json.detect_encoding(head[:4])
        if marked == "utf-8-sig":
            text.read(len(codecs.BOM_UTF8))
        elif encoding := opening.given.encoding if marked == "utf-8" else marked:
            recoded = pa.transcoding_input_stream(pa.input_stream(text), encoding, "utf-8")
            text = io.BufferedReader(recoded, HEAD_BYTES)
        try:
            yield text
        except UnicodeError:
            raise DocscoreError(f"Cannot read {file.path}: {wrong_encoding(opening)}.") from None


def wrong_encoding(opening: Opening) -> str:
    return (
        f"it is not {opening.given.encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
        f'encoding under [{opening.side}], such as encoding = "cp1252" for Excel on Windows'
    )


def line_blocks(
    text: io.BufferedReader, file: InputFile, end: int | None = None
) -> Iterator[bytes]:
    """Yield the lines that start before the offset `end`, or all that are left."""
    left = max(MAX_PARSED_BYTES, file.size * MAX_EXPANSION) if end is None else end - text.tell()
    while left > 0:
        if not (block := text.read(min(left, BLOCK_BYTES))):
            return
        if not block.endswith(b"\n"):
            block += _within_limit(text.readline(MAX_PARSED_BYTES + 1), file)
        left -= len(block)
        yield block
    if end is None and text.peek():
        raise UsageError(
            f"{file.path} unpacks to over {MAX_EXPANSION} times its size. If that is as it should "
            "be, unpack it first."
        )


def whole_text(text: io.BufferedReader, file: InputFile) -> bytes:
    most = min(file.size, MAX_PARSED_BYTES) if text.seekable() else MAX_PARSED_BYTES
    return _within_limit(text.read(most + 1), file)


def _within_limit(text: bytes, file: InputFile) -> bytes:
    if len(text) > MAX_PARSED_BYTES:
        raise UsageError(
            f"{file.path} holds a line or a JSON value of over {MAX_PARSED_BYTES >> 20} MiB. "
            "Write each document on a line of its own, or split the file."
        )
    return text
