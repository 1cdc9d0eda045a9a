"""Values that stand more than once within one version of a document."""

import numpy as np
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, flags
from ..core.batch import Cells
from ..core.hashing import combine, hash_values
from .versions import Versions, first_of_each


def without_doubling(labels: Versions, predictions: Versions) -> list[Cells]:
    """Return both sides' cells, with value rows that were all written again counted once.

    Where the other side has as many values, the document really repeats them, and they stay.
    """
    sides = [side.cells() for side in (labels, predictions)]
    in_rows = (flags(pc.invert(side.columns["whole"])) for side in (labels, predictions))
    masks = list(map(_first_copies, sides, in_rows))
    given = [np.diff(cells.first) for cells in sides]
    once = [
        size if mask is None else np.diff(segments.offsets(mask)[cells.first])
        for cells, mask, size in zip(sides, masks, given, strict=True)
    ]
    for index, mask in enumerate(masks):
        if mask is not None:
            stays = abs(given[0] - given[1]) < abs(once[0] - once[1])
            sides[index] = sides[index].keep(mask | stays.repeat(given[index]))
    return sides


def _first_copies(cells: Cells, from_value_rows: Array) -> Array | None:
    """Mask all cells but the further copies in records that repeat whole, or return None."""
    if not from_value_rows.any():
        return None
    sizes, fields, rows = np.diff(cells.first), cells.cells["field"], cells.cells["line_item"]
    # Few records have their first field twice in one row, so only those are hashed.
    starts = cells.first[:-1][sizes > 0]
    again = (fields == fields[starts].repeat(sizes[sizes > 0])).nonzero()[0]
    record = cells.first.searchsorted(again, "right") - 1
    twice = np.bincount(record[rows[again] == rows[cells.first[record]]], minlength=len(sizes)) > 1
    if not (twice := twice & from_value_rows).any():
        return None
    chosen = segments.spread(cells.first[:-1][twice], sizes[twice])
    record, found = segments.owners(sizes[twice]), cells.cells[chosen]
    texts = hash_values(cells)[chosen]
    values = combine(texts, record, found["field"], found["line_item"], found["confidence"])
    order = np.lexsort((values, record))
    bounds = segments.equal_segments(values[order])
    counts, starts = np.diff(bounds), segments.equal_starts(record[order][bounds[:-1]])
    # One value that stands alone is a repeated field, however often it comes.
    times = np.where(np.diff(starts, append=len(counts)) > 1, np.gcd.reduceat(counts, starts), 1)
    keep = np.ones(len(cells.cells), bool)
    keep[chosen[order]] = segments.spread(0 * counts, counts) % times[record[order]] == 0
    return keep


def merge_repeats(cells: Cells, merged: Array) -> Cells:
    """Keep the most confident of a group's equal values, among the cells that `merged` masks."""
    if not merged.any():
        return cells
    chosen = merged.nonzero()[0]
    chosen = chosen[np.argsort(-cells.cells["confidence"][chosen], kind="stable")]
    texts = hash_values(cells)[chosen]
    record, places = segments.owners(np.diff(cells.first))[chosen], cells.cells[chosen]
    keep = np.ones(len(cells.cells), bool)
    keep[np.delete(chosen, first_of_each(texts, record, places["field"], places["line_item"]))] = (
        False
    )
    return cells.keep(keep)
