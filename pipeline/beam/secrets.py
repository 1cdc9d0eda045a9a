"""Quoting the command line, where a notification URL may have lost its flag."""

import re

_URL = re.compile(r"""(?<![a-z0-9])(?!gs://)([a-z0-9]+:/+).*?(?=['"](?:\s|\.|$)|$)""", re.I | re.S)


def without_urls(text: str) -> str:
    """Leave only the scheme of each URL, up to the end of the quotation or of the text."""
    return _URL.sub(r"\1…", text)
