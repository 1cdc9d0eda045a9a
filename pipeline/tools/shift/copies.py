"""What makes a shifted copy: its id and its random numbers.

The id names its source, so scored tables pair with no settings. The numbers depend on the seed and
the page, never on the worker or the batch.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.hashing import combine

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


@dataclass(frozen=True)
class Draws:
    """The random numbers for one copy. They do not depend on the strength, so a stronger shift
    does more of what a weaker one does."""

    seed: int
    kind: str
    copy: int

    def uniform(self, keys: Array, purpose: str) -> Array:
        """Return a number in [0, 1) for each key."""
        text = f"{self.seed} {self.kind} {self.copy} {purpose}"
        salt = int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
        return (combine(keys, salt) >> np.uint64(11)) / 2.0**53
