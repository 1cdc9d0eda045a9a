"""The documents on which two models are compared, as NumPy columns, and their slices."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.curves import curves_of, highest_threshold, threshold_terms
from docscore.transforms.aggregate.representative import representative
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.documents import DOCUMENTS
from docscore.transforms.schema.slices import slices_of
from docscore.transforms.stats.group_by import numbers
from docscore.transforms.store.documents import SCORE_COLUMNS, score_columns
from docscore.transforms.store.tables import Store

from .inventory import Inventory

Columns = dict[str, Array]

BASELINE, CANDIDATE, NO_MODEL = range(3)  # other models follow

_COLUMNS = ("document_id", "model_version", "slices", *SCORE_COLUMNS)

LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Rows:
    """`document`, `model`, `day` and `slices` index the lists of the same meaning."""

    columns: Columns
    ids: pa.Array
    models: tuple[str, ...]
    days: tuple[date, ...]
    slices: tuple[dict[str, str], ...]  # from `slice_name` to `slice_value`

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, rows: Array) -> Columns:
        return {name: values.take(rows) for name, values in self.columns.items()}

    def of_model(self, model: int) -> Array:
        return np.flatnonzero(self["model"] == model)

    def best_of_each_document(self, rows: Array, preferred: Array | bool = False) -> Array:
        """For each document one of `rows`, or -1: labelled, then preferred, latest and live."""
        rank = (self["sample_weight"][rows] > 0) * 2 + preferred
        rank = (rank * len(self.days) + self["day"][rows]) * 2 + ~self["shadow"][rows]
        size = len(self["day"])
        best = np.full(len(self.ids), -1)
        np.maximum.at(best, self["document"][rows], rank * size + rows)
        return np.where(best < 0, -1, best % size)


def read_documents(store: Store, days: Iterable[date]) -> pa.Table:
    return store.rows(DOCUMENTS, sorted(days), _COLUMNS)


def as_rows(table: pa.Table, days: Iterable[date], baseline: str, candidate: str) -> Rows:
    """Number the texts of what `read_documents` gave for these days."""
    days = tuple(sorted(days))
    model, slices = (table[name].combine_chunks() for name in ("model_version", "slices"))
    names = model.dictionary.to_pylist()
    models = tuple(dict.fromkeys([baseline, candidate, NONE, *names]))
    ids = pc.dictionary_encode(table["document_id"]).combine_chunks()
    columns = score_columns(table) | {
        "document": ids.indices.to_numpy(),
        "model": np.array([models.index(name) for name in names], np.int32)[model.indices],
        "day": day_positions(table, days),
        "slices": slices.indices.to_numpy(),
    }
    by_name = tuple(map(slices_of, slices.dictionary.to_pylist()))
    return Rows(columns, ids.dictionary, models, days, by_name)


def day_positions(table: pa.Table, days: Sequence[date]) -> Array:
    """Return where each row's day stands among `days`, which are in order."""
    ordinals = [day.toordinal() for day in days]
    return np.searchsorted(ordinals, numbers(table, "day")).astype(np.int32)


@dataclass(frozen=True)
class Arm:
    """One model's documents, each once."""

    columns: Columns  # those of `Rows`; an unanswered document has an empty prediction's
    answered: Array
    weight: Array  # in the figures that need a label; 0 without one
    volume: Array  # in the automation rate


@dataclass(frozen=True)
class Sample:
    """If `paired`, both arms hold the same documents in the same order, with the same weights."""

    rows: Rows
    arms: tuple[Arm, Arm]
    paired: bool
    biased: tuple[bool, bool]  # the labels are not a fair sample of that model's documents
    notes: tuple[str, ...]

    @property
    def days(self) -> list[date]:
        used = sum(np.bincount(a.columns["day"], minlength=len(self.rows.days)) for a in self.arms)
        return [self.rows.days[day] for day in np.flatnonzero(used)]


def has_label_bias(rows: Rows, chosen: Array, weight: Array) -> bool:
    """Whether the weighted labels clearly differ from these rows in confidence or routing."""
    if weight.all():
        return False
    documents = rows.take(chosen) | {"sample_weight": weight}
    table = pa.table({"bin": highest_threshold(documents), **threshold_terms(documents)})
    curves = curves_of(table, np.zeros(len(chosen), np.int64), 1)
    return bool(representative(curves)[0] == 0)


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
