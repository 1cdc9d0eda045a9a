"""Partitioning records by a hash of their id, so that each document falls in one bucket."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array
from ..core.batch import Batch
from ..core.hashing import hash_texts
from ..settings.models import Settings
from .records import Records, shared_fields

_BYTES_AT_ONCE = 96 << 20  # each round makes a block per bucket, and small blocks are costly


def bucket_order(hashes: Array, buckets: int) -> tuple[Array, dict[int, slice]]:
    """Return the order that sorts rows by bucket, and each bucket's part of that order."""
    bucket = (hashes % np.uint64(buckets)).astype(np.min_scalar_type(buckets))
    order = bucket.argsort(kind="stable")
    bounds = itertools.pairwise(segments.equal_segments(bucket[order]).tolist())
    return order, {int(bucket[order[start]]): slice(start, end) for start, end in bounds}


def partition(
    batches: Iterable[Batch], buckets: int, settings: Settings
) -> Iterator[dict[int, pa.Buffer]]:
    """Encode the batches as a block for each bucket, in as few rounds as memory allows."""
    rounds = segments.gathered(batches, lambda b: b.records.get_total_buffer_size(), _BYTES_AT_ONCE)
    return (_drain(waiting, buckets, settings) for waiting in rounds)


def _drain(waiting: list[Batch], buckets: int, settings: Settings) -> dict[int, pa.Buffer]:
    records = Records(waiting, shared_fields(waiting, settings), settings)
    order, parts = bucket_order(hash_texts(records.columns["document_id"]), buckets)
    ordered = Batch.pack(
        records.columns.take(order), records.fields, records.gather(order), records.notes
    )
    del records  # so that only two copies of the cells are ever held
    waiting.clear()
    return {bucket: ordered[part].to_ipc() for bucket, part in parts.items()}
