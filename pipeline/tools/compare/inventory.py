"""Which models an output holds on which days, read from its small `quality` table."""

import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.days import Days, span
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import ALL, NONE
from docscore.transforms.core.text import closest, indented
from docscore.transforms.schema.summaries import QUALITY
from docscore.transforms.store.tables import Store

_COLUMNS = ("model_version", "slice_name", "documents", "labeled", "weight", "settings_hash")
_MODELS_NAMED = 30


@dataclass(frozen=True)
class StoredDay:
    """The counters are by model version, live and shadow together."""

    documents: Counter[str]
    labeled: Counter[str]
    weight: dict[str, float]
    slice_names: tuple[str, ...]
    settings_hash: str


@dataclass(frozen=True)
class Inventory:
    store: Store
    asked: Days
    days: dict[date, StoredDay]

    def days_of(self, *models: str) -> list[date]:
        """The days on which all these models have documents."""
        return [day for day, held in self.days.items() if all(held.documents[m] for m in models)]

    def check_model(self, model: str) -> None:
        if model == NONE:
            raise UsageError(f"{NONE} is not a model: it holds the labels that no model answered.")
        if self.days_of(model):
            return
        present = sorted({name for held in self.days.values() for name in held.documents} - {NONE})
        meant = closest(model, present, cutoff=0.8)
        when = " on those days" if self.asked.bounded else ""
        lines = [
            f"{self.store.output} has no model version {model!r}{when}."
            + (f" Did you mean {meant!r}?" if meant else ""),
            "It has:" if present else "It has no predictions at all.",
        ]
        spans = [f"{name!r}: {span(self.days_of(name))}" for name in present]
        raise UsageError("\n".join(lines) + indented(spans, _MODELS_NAMED))

    def check_settings(self, days: Collection[date]) -> None:
        """Figures made under different settings, such as two thresholds, do not add up."""
        periods = [
            list(period)
            for _, period in itertools.groupby(sorted(days), lambda d: self.days[d].settings_hash)
        ]
        if len(periods) > 1:
            raise UsageError(
                f"These days were scored under different settings: {'; '.join(map(span, periods))}."
                "\nScore them again under one set, or compare only the latest with "
                f"--start-date {periods[-1][0]}."
            )


def take_inventory(output: str, days: Days) -> Inventory:
    store = Store(output)
    found = store.load(
        QUALITY, store.days_within(days), lambda file: _summarise(file.read(_COLUMNS))
    )
    return Inventory(store, days, found)


def _summarise(quality: pa.Table) -> StoredDay:
    names = tuple(name for name in pc.unique(quality["slice_name"]).to_pylist() if name != ALL)
    settings_hash = quality["settings_hash"][0].as_py() if len(quality) else ""
    day = StoredDay(Counter(), Counter(), {}, names, settings_hash)
    for row in quality.filter(pc.equal(quality["slice_name"], ALL)).to_pylist():
        model = row["model_version"]
        day.documents[model] += row["documents"]
        day.labeled[model] += row["labeled"]
        day.weight[model] = day.weight.get(model, 0) + row["weight"]
    return day
