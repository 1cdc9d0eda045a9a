"""The hash of a document's id, which picks its bucket and filters records before the shuffle."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from .arrow_types import text_buffers
from .kernels import hash_texts
from .scalars import as_text


@dataclass(frozen=True)
class IdFilter:
    """Keeps records with one of these ids or with none, and perhaps labels of the run's days."""

    hashes: Array  # uint64, sorted
    dated_labels: bool = False

    def holds(self, hashes: Array) -> Array:
        if not len(self.hashes):
            return np.zeros(len(hashes), np.bool_)
        found: Array = self.hashes.take(np.searchsorted(self.hashes, hashes), mode="clip") == hashes
        return found


def hash_ids(ids: pa.Array) -> Array:
    """A well-mixed uint64 for each id, the same on every machine. Integer 7 hashes as text `7`."""
    if isinstance(ids, pa.ChunkedArray):
        ids = ids.combine_chunks()
    if ids.type != pa.string():
        ids = as_text(ids, "document_id")[0]
    hashes = np.empty(len(ids), np.uint64)
    hash_texts(*text_buffers(ids.fill_null("") if ids.null_count else ids), hashes)
    return hashes
