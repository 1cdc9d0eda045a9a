"""The ids of shifted copies. Each names its source, so that pairing them needs no settings."""

import pyarrow as pa
import pyarrow.compute as pc

ORIGINAL = "original"
SHIFT_COLUMN = "shift"
SOURCE_COLUMN = "source_document_id"

_MARK = "~shift~"  # safe in file names and in URLs
_COPY = rf"(?s)^(?P<source>.+){_MARK}(?P<shift>[^~]+)~(?P<copy>\d{{1,9}})$"


def copy_ids(sources: pa.Array, shift: str, copy: int) -> pa.Array:
    """Return the copies' ids, such as `7~shift~merge~1` for `7`. An original keeps its id."""
    if shift == ORIGINAL:
        return sources
    return pc.binary_join_element_wise(sources, f"{shift}~{copy}", _MARK)


def parse_ids(ids: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Return the source, shift and number of each copy, and nulls for any other document."""
    source, shift, copy = pc.extract_regex(ids, _COPY).flatten()
    return source, shift, copy.cast(pa.int64())
