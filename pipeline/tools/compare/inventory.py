"""Which models an output holds on which days, read from its small `quality` table."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms.core.arrays import flags
from docscore.transforms.core.days import Days, span
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import ALL, NONE
from docscore.transforms.core.text import closest, indented
from docscore.transforms.schema.tables import DOCUMENTS, QUALITY
from docscore.transforms.settings.loading import parse_settings
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.records import newest_record
from docscore.transforms.store.tables import SCORE_COLUMNS, Store

_COLUMNS = ("model_version", "slice_name", "documents", "labeled", "weight", "settings_hash")
_DOCUMENT_COLUMNS = ("document_id", "model_version", "slices", *SCORE_COLUMNS)
_MODELS_NAMED = 30


@dataclass(frozen=True)
class StoredDay:
    """One day's totals by model version, with live and shadow documents together."""

    documents: Counter[str]
    labeled: Counter[str]
    weight: dict[str, float]
    slice_names: tuple[str, ...]
    settings_hash: str
    labels_copied: bool  # as far as the run could tell; format 1 does not say


class Inventory:
    def __init__(self, output: str, asked: Days) -> None:
        self.store, self.asked = Store(output), asked
        self.days = self.store.load(QUALITY, self.store.days_within(asked), _summarise)

    @functools.cached_property
    def settings(self) -> Settings:
        """Those of the last run. They may differ from the ones that a day was scored under."""
        record = newest_record(self.store.output)
        return parse_settings(record.settings, "the last run's settings") if record else Settings()

    def days_of(self, *models: str) -> list[date]:
        """Return the days on which all these models have documents."""
        return [day for day, held in self.days.items() if all(held.documents[m] for m in models)]

    def describe(self, *models: str) -> str:
        """Name each model with the days on which it has documents, for a message."""
        return " and ".join(f"{model!r} ({span(self.days_of(model))})" for model in models)

    def read_documents(self, days: Collection[date]) -> pa.Table:
        return self.store.rows(DOCUMENTS, sorted(days), _DOCUMENT_COLUMNS)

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
        """Refuse days that were scored under different settings: their figures do not add up."""
        by_settings = itertools.groupby(sorted(days), lambda day: self.days[day].settings_hash)
        periods = [list(period) for _, period in by_settings]
        if len(periods) > 1:
            raise UsageError(
                f"These days were scored under different settings: {'; '.join(map(span, periods))}."
                "\nScore them again under one set, or compare only the latest with "
                f"--start-date {periods[-1][0]}."
            )


def _summarise(file: pq.ParquetFile) -> StoredDay:
    quality = file.read([*_COLUMNS, "labels_copied"])
    names = tuple(name for name in pc.unique(quality["slice_name"]).to_pylist() if name != ALL)
    settings_hash = quality["settings_hash"][0].as_py() if len(quality) else ""
    copied = "labels_copied" in quality.column_names and flags(quality["labels_copied"]).any()
    day = StoredDay(Counter(), Counter(), defaultdict(float), names, settings_hash, bool(copied))
    for row in quality.filter(pc.equal(quality["slice_name"], ALL)).to_pylist():
        model = row["model_version"]
        day.documents[model] += row["documents"]
        day.labeled[model] += row["labeled"]
        day.weight[model] += row["weight"]
    return day
