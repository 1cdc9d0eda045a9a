"""Sorting the compared documents into the slices that the run was given."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docscore.transforms.aggregate.groups import PAIR_SEPARATOR, pair_value
from docscore.transforms.core.batch import Array

from .inventory import Inventory
from .rows import Rows
from .sample import Sample


class Slicing(NamedTuple):
    name: str
    values: list[str]
    value: Array  # for each of `Rows.slices`; -1 if its day was scored without this slice


def slicings(inventory: Inventory, rows: Rows) -> list[Slicing]:
    names = {name for day in rows.days for name in inventory.days[day].slice_names}
    columns = list(dict.fromkeys(column for slices in rows.slices for column in slices))
    found = []
    for entry in (*zip(columns), *itertools.permutations(columns, 2)):
        if PAIR_SEPARATOR.join(entry) in names:
            texts = [_value(slices, entry) for slices in rows.slices]
            values = sorted({text for text in texts if text is not None})
            number: dict[str | None, int] = {text: n for n, text in enumerate(values)}
            value = np.array([number.get(text, -1) for text in texts], np.int32)
            found.append(Slicing(PAIR_SEPARATOR.join(entry), values, value))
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


def _value(slices: dict[str, str], columns: tuple[str, ...]) -> str | None:
    if not all(column in slices for column in columns):
        return None
    return slices[columns[0]] if len(columns) == 1 else pair_value([slices[c] for c in columns])
