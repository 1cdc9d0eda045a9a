"""Dealing records into buckets, so that all those of one document meet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ..core.batch import Batch
from ..read.ids import hash_ids
from ..settings.models import Settings
from .records import Records, shared_fields

_BYTES_AT_ONCE = 96 << 20  # each deal makes a block per bucket, and small blocks are costly


def deal(
    batches: Iterable[Batch], buckets: int, settings: Settings
) -> Iterator[dict[int, pa.Buffer]]:
    """Blocks by bucket, in as few rounds as memory allows."""
    waiting: list[Batch] = []
    size = 0
    for batch in batches:
        waiting.append(batch)
        size += batch.records.get_total_buffer_size()
        if size >= _BYTES_AT_ONCE:
            yield _deal(waiting, buckets, settings)
            size = 0
    if waiting:
        yield _deal(waiting, buckets, settings)


def _deal(waiting: list[Batch], buckets: int, settings: Settings) -> dict[int, pa.Buffer]:
    ordered, bounds = _in_bucket_order(waiting, buckets, settings)
    waiting.clear()
    return {
        bucket: ordered.slice(start, end - start).to_ipc()
        for bucket, (start, end) in enumerate(pairwise(bounds))
        if end > start
    }


def _in_bucket_order(
    batches: Sequence[Batch], buckets: int, settings: Settings
) -> tuple[Batch, list[int]]:
    records = Records(batches, shared_fields(batches, settings), settings)
    bucket = hash_ids(records.columns["document_id"]) % np.uint64(buckets)
    order = bucket.astype(np.min_scalar_type(buckets)).argsort(kind="stable")
    ordered = Batch.pack(records.columns.take(order), records.fields, records.gather(order))
    return ordered, bucket[order].searchsorted(np.arange(buckets + 1, dtype=np.uint64)).tolist()
