"""The documents on which two models are compared, as NumPy columns, and their slices."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate import curves
from docscore.transforms.aggregate.copies import labels_copy
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.fields import NONE
from docscore.transforms.schema.declaration import slices_of
from docscore.transforms.stats.group_by import indices_by_code, numbers
from docscore.transforms.stats.paired import cluster_units
from docscore.transforms.store.tables import score_columns

from .inventory import Inventory

Columns = dict[str, Array]

BASELINE, CANDIDATE, NO_MODEL = range(3)  # positions in `Rows.models`; other models follow


class Slicing(NamedTuple):
    name: str
    values: list[str]
    value: Array  # for each of `Rows.slices`; -1 if its day was scored without this slice


@dataclass(frozen=True)
class Rows:
    """Stored documents. The columns `document`, `model`, `day` and `slices` index these lists."""

    inventory: Inventory
    columns: Columns
    ids: pa.Array
    models: list[str]
    days: list[date]
    slices: list[dict[str, str]]  # from `slice_name` to `slice_value`

    @classmethod
    def of(cls, inventory: Inventory, table: pa.Table, days: Iterable[date], *pair: str) -> "Rows":
        """Convert what `read_documents` gave for these days. `pair` is baseline and candidate."""
        days = sorted(days)
        model, slices = (table[name].combine_chunks() for name in ("model_version", "slices"))
        names = model.dictionary.to_pylist()
        models = list(dict.fromkeys([*pair, NONE, *names]))
        ids = pc.dictionary_encode(table["document_id"]).combine_chunks()
        columns = score_columns(table) | {
            "document": ids.indices.to_numpy(),
            "model": np.array([models.index(name) for name in names], np.int32)[model.indices],
            "day": day_positions(table, days),
            "slices": slices.indices.to_numpy(),
        }
        by_name = list(map(slices_of, slices.dictionary.to_pylist()))
        return cls(inventory, columns, ids.dictionary, models, days, by_name)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, rows: Array) -> Columns:
        return {name: values.take(rows) for name, values in self.columns.items()}

    def of_model(self, model: int) -> Array:
        return np.flatnonzero(self["model"] == model)

    def best_of_each_document(self, rows: Array, preferred: Array | bool = False) -> Array:
        """Pick each document's row, or -1: labelled first, then preferred, latest and live."""
        rank = (self["sample_weight"][rows] > 0) * 2 + preferred
        rank = (rank * len(self.days) + self["day"][rows]) * 2 + ~self["shadow"][rows]
        size = len(self["day"])
        best = np.full(len(self.ids), -1)
        np.maximum.at(best, self["document"][rows], rank * size + rows)
        return np.where(best < 0, -1, best % size)

    def has_label_bias(self, chosen: Array, weight: Array) -> bool:
        """Tell whether weighted labels clearly differ from all rows in confidence or routing."""
        if weight.all():
            return False
        documents = self.take(chosen) | {"sample_weight": weight}
        table = pa.table(
            {"bin": curves.highest_threshold(documents), **curves.threshold_terms(documents)}
        )
        found = curves.curves_of(table, np.zeros(len(chosen), np.int64), 1)
        return bool(curves.representative(found)[0] == 0)

    @functools.cached_property
    def slicings(self) -> list[Slicing]:
        stored = {name for day in self.days for name in self.inventory.days[day].slice_names}
        found = []
        for name in dict.fromkeys(name for each in self.slices for name in each if name in stored):
            texts = [each.get(name) for each in self.slices]
            values = sorted({text for text in texts if text is not None})
            code: dict[str | None, int] = {text: n for n, text in enumerate(values)}
            codes = np.array([code.get(text, -1) for text in texts], np.int32)
            found.append(Slicing(name, values, codes))
        return found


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

    @functools.cached_property
    def units(self) -> Array | None:
        """Each document's cluster of its day, or None without `cluster_by`."""
        return cluster_units(self.columns["day"], self.columns["cluster"])


@dataclass(frozen=True)
class Sample:
    """If `paired`, both arms hold the same documents in the same order, with the same weights."""

    rows: Rows
    arms: list[Arm]  # the baseline's and the candidate's
    paired: bool
    biased: list[bool]  # the labels are not a fair sample of that model's documents
    notes: list[str]

    @property
    def days(self) -> list[date]:
        used = sum(np.bincount(a.columns["day"], minlength=len(self.rows.days)) for a in self.arms)
        return [self.rows.days[day] for day in np.flatnonzero(used)]

    def has_copied_labels(self) -> bool:
        """Tell whether the labels of any day, or of all together, copy a live model's answers."""
        rows = self.rows
        if any(rows.inventory.days[day].labels_copied for day in self.days):
            return True
        if rows.inventory.settings.automation.independent_labels:
            return False
        live = (
            np.flatnonzero((rows["model"] == n) & ~rows["shadow"])
            for n in range(len(rows.models))
            if n != NO_MODEL
        )
        return any(labels_copy(rows.take(own)) for own in live if len(own))

    def members(self, slicing: Slicing) -> Iterator[tuple[str, Array, Array]]:
        """Yield each slice value that has a label, with its documents in each of the two arms."""

        def grouped(arm: Arm) -> list[Array]:
            value = slicing.value[arm.columns["slices"]] + 1
            return indices_by_code(value, len(slicing.values) + 1)[1:]

        before = grouped(self.arms[BASELINE])
        # The models may disagree on a document's slice; a pair stays together, in the baseline's.
        after = before if self.paired else grouped(self.arms[CANDIDATE])
        for value, in_baseline, in_candidate in zip(slicing.values, before, after, strict=True):
            if self.arms[BASELINE].weight[in_baseline].any():
                yield value, in_baseline, in_candidate
