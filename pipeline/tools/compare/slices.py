"""Sorting the compared documents into the slices that the run was given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docscore.transforms.core.arrays import Array

from .inventory import Inventory
from .rows import Rows
from .sample import Sample


class Slicing(NamedTuple):
    name: str
    values: list[str]
    value: Array  # for each of `Rows.slices`; -1 if its day was scored without this slice


def slicings(inventory: Inventory, rows: Rows) -> list[Slicing]:
    names = {name for day in rows.days for name in inventory.days[day].slice_names}
    found = []
    for name in dict.fromkeys(name for slices in rows.slices for name in slices if name in names):
        texts = [slices.get(name) for slices in rows.slices]
        values = sorted({text for text in texts if text is not None})
        number: dict[str | None, int] = {text: n for n, text in enumerate(values)}
        found.append(Slicing(name, values, np.array([number.get(t, -1) for t in texts], np.int32)))
    return found


def members(sample: Sample, slicing: Slicing) -> Iterator[tuple[str, Array, Array]]:
    """Each value that has a label, with its documents in the baseline's and the candidate's arm."""

    def grouped(slices: Array) -> list[Array]:
        value = (slicing.value[slices] + 1).astype(np.min_scalar_type(len(slicing.values)))
        ends = np.bincount(value, minlength=len(slicing.values) + 1).cumsum()
        return np.split(value.argsort(kind="stable"), ends[:-1])[1:]

    before = grouped(sample.arms[0].columns["slices"])
    # The models may disagree on a document's slice; a pair stays together, in the baseline's.
    after = before if sample.paired else grouped(sample.arms[1].columns["slices"])
    for value, own, other in zip(slicing.values, before, after, strict=True):
        if sample.arms[0].weight[own].any():
            yield value, own, other
