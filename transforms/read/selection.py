"""Which rows a read keeps, decided from their ids and days alone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, contains, flags
from ..core.days import Days
from ..core.hashing import hash_texts
from . import times
from .arrow_types import changed_rows
from .layout import KEY_ROLES, Layout
from .records import Dating
from .scalars import as_text

Keys = dict[str, pa.Array]  # by role


@dataclass(frozen=True)
class IdFilter:
    """Keeps records with one of these ids, or with no id."""

    hashes: Array  # uint64, sorted
    or_in_days: bool = False  # also keep the records that are dated within the run's days


@dataclass(frozen=True)
class Selection:
    dating: Dating
    days: Days
    only: IdFilter | None = None

    def keep(self, rows: pa.RecordBatch, layout: Layout) -> Array:
        """Return a mask of the rows to keep."""
        keys, lengths = _key_segments(rows, layout)
        return np.repeat(self._keep(keys, layout), lengths)

    def id_hashes(self, rows: pa.RecordBatch, layout: Layout) -> Array:
        """Return the hashes of the ids on the run's days, in no order and perhaps repeated."""
        keys, _ = _key_segments(rows, layout)
        return hash_texts(_ids(keys, layout).filter(self._in_days(keys, layout)).drop_null())

    def _keep(self, keys: Keys, layout: Layout) -> Array:
        """Rows with no id stay so that they can be rejected."""
        kept = np.ones(len(keys["document_id"]), np.bool_)
        if self.only:
            ids = _ids(keys, layout)
            kept = contains(self.only.hashes, hash_texts(ids)) | flags(ids.is_null())
            if self.only.or_in_days:
                kept |= self._in_days(keys, layout)
        if layout.side == "predictions" and not self.dating.corrections:
            kept &= self._in_days(keys, layout)
        return kept

    def _in_days(self, keys: Keys, layout: Layout) -> Array:
        """Predictions with no day count, so that they can be rejected."""
        day = self.dating.read(keys, layout)[0]
        near = day + self.dating.adjoins(keys, layout)
        inside = times.within(day, self.days) | times.within(near, self.days)
        return inside | (day <= times.UNREADABLE) if layout.side == "predictions" else inside


def _ids(keys: Keys, layout: Layout) -> pa.Array:
    ids = as_text(keys["document_id"], layout.columns["document_id"])[0]
    return layout.names.without_id_suffix(ids)


def _key_segments(rows: pa.RecordBatch, layout: Layout) -> tuple[Keys, Array | int]:
    """Return the keys of each segment of value rows that share them, and the segments' lengths."""
    keys = {role: rows.column(name) for role, name in layout.columns.items() if role in KEY_ROLES}
    if not layout.value_rows:
        return keys, 1
    starts = changed_rows(list(keys.values()), len(rows))
    taken = {role: column.take(starts) for role, column in keys.items()}
    return taken, np.diff(starts, append=len(rows))
