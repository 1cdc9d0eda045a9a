"""Parsing JSON as people and language models write it."""

import codecs
import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from .source import InputFile

_FENCED = re.compile(
    rb"```(?:json)?\s*(.*?)(?:^\s*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE
)
_BETWEEN_INDENTED_OBJECTS = re.compile(rb"\n\}\s*(?=\{)")
_PLACE = re.compile(r"at line (\d+) column (\d+)")
_LINE_ENDINGS = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")


def holds_lines(head: bytes, file: InputFile, format: str | None) -> bool:
    """Tell from a file's beginning whether each of its lines is a value by itself."""
    first, _, rest = head.lstrip().partition(b"\n")
    if first.startswith(b"[") or first.strip() == b"{":
        return False
    if format == "jsonl" or file.path.lower().endswith(_LINE_ENDINGS):
        return True
    return first.startswith(b"{") and rest.lstrip(b"\r\n").startswith(b"{")


def parse(text: bytes) -> Any:
    """Parse one value. The `ValueError` says what is wrong and where, and quotes nothing."""
    text = _unfenced(text)
    if text[:2] in (b"{\n", b"{\r") and b"\n}" in text[: -len(b"\n}\r\n")]:
        listed, count = _BETWEEN_INDENTED_OBJECTS.subn(b"\n},", text)  # as `jq` prints several
        text = b"[" + listed + b"]" if count else text
    return from_json(text)


def parse_beginning(text: bytes, error: ValueError) -> Any:
    """Return what stands before the error that `parse` raised, or None."""
    text = _unfenced(text)
    if place := _PLACE.search(str(error)):
        *before, line = text.split(b"\n", int(place[1]))[: int(place[1])]
        text = b"\n".join([*before, line[: int(place[2])]])
    with suppress(ValueError):
        # The last value may be incomplete, as the id 12 is of 123.
        return from_json(text.rpartition(b",")[0], allow_partial=True)
    return None


def _unfenced(text: bytes) -> bytes:
    """Take an answer out of its Markdown fence."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if text[:100].lstrip().startswith((b"{", b"[")):
        return text
    return found[1] if (found := _FENCED.search(text)) else text
