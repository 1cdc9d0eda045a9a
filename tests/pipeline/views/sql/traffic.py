"""An output with every way to count a document twice, and its figures as Python works them out."""

import functools
import random

import pytest

from docscore.transforms.aggregate import tables as summary
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.stats.group_by import equals
from docscore.transforms.store.records import load_settings
from docscore.transforms.store.sums import Sums, read_sums
from docscore.transforms.store.tables import day_path
from tests.builders import sums_file
from tests.transforms.publish.nights import Nights, day, label, prediction

NUMBERS = (27, 28, 29, 30, 31)
DAYS = tuple(map(day, NUMBERS))  # over the end of March; the last has no labels
MARKUP = '<img src=x onerror=alert(1)> O\'Neil "&" \\ 100%'
SETTINGS = 'slices = ["customer", "language", ["customer", "language"]]'


class Traffic:
    """Two live models, v2 in shadow too, unanswered and unlabelled documents, and weights."""

    def __init__(self, root):
        rng = random.Random(0)
        truth, predicted = [], []
        for on in NUMBERS:
            for number in range(150):
                about = {"customer": rng.choice(["acme", "all", MARKUP, None])}
                about["language"] = rng.choice(["de", "en", None])
                if on != NUMBERS[-1] and number % 5:
                    when = prediction(number, on)["processed_at"]
                    weight = rng.choice([1.0, 1.0, 2.5])
                    truth.append(
                        label(number, on, sample_weight=weight, processed_at=when, **about)
                    )
                    if number % 37 == 1:
                        continue
                predicted.append(_answer(rng, number, on, rng.choice(["v1", "v2"]), False) | about)
                if predicted[-1]["model_version"] == "v1":
                    predicted.append(_answer(rng, number, on, "v2", True) | about)
        nights = Nights(root).write(truth, predicted)
        nights.run(nights.config(SETTINGS))
        self.output, self.settings = nights.output, load_settings(f"{root}/docscore.toml")
        self.tables = functools.cache(self._tables)

    def sums(self, days):
        return merge(read_sums(sums_file(day_path(self.output, "sums", on))) for on in days)

    def _tables(self, days, *, pooled=True, model=None):
        """The rows of each table for these days as one; if `pooled`, live models as one too."""
        sums = self.sums(days)
        if model:
            sums = Sums({kind: _of_model(rows, model) for kind, rows in sums.tables.items()})
        tables = summary.day_tables(summary.pool_live(sums) if pooled else sums, self.settings)
        return {name: table.to_pylist() for name, table in tables.items()}


@functools.cache
def shared_traffic(base):
    return Traffic(base / "shared-traffic")


def _of_model(rows, model):
    return rows.filter(equals(rows, "model_version", model))


def _answer(rng, number, on, model, shadow):
    confidence = round(rng.random() ** 0.25, 3)
    # Too sure on one day and too unsure on the next, so that the days' ECE do not average.
    right = rng.random() < confidence + (0.2 if on % 2 else -0.2)
    row = prediction(number, on, "10.5" if right else rng.choice(["10.6", None]), confidence)
    row["header"]["po"] = rng.choices(["A", "B", None], [30, 1, 1])[0]
    return row | {"model_version": model, "shadow": shadow, "auto_processed": confidence > 0.9}


def tenths(bins, keys):
    """The rows of `calibration` added up to ten bins."""
    rows = {}
    for row in bins:
        place = {key: row[key] for key in keys} | {"tenth": row["bin"] // 10}
        total = rows.setdefault(tuple(place.values()), place)
        for name in ("count", "confidence_sum", "correct", "predicted"):
            total[name] = total.get(name, 0) + row[name]
    for row in rows.values():
        count = row["count"]
        row["accuracy"] = row["correct"] / count if count else None
        row["mean_confidence"] = row["confidence_sum"] / count if count else None
    return list(rows.values())


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else value
