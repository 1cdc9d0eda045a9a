"""From plain documents to summary tables, as lists of rows."""

import random

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.aggregate.tables import day_tables
from docscore.transforms.settings.models import Settings
from tests.builders import scored


def sums_of(truth, predicted, settings=None):
    settings = settings or Settings()
    return merge(sum_up(scored(truth, predicted, settings), settings).values())


def tables_of(truth, predicted, training=None, **settings):
    chosen = Settings(**settings)
    return as_rows(day_tables(sums_of(truth, predicted, chosen), chosen, training))


def as_rows(tables):
    return {name: table.to_pylist() for name, table in tables.items()}


def where(rows, **wanted):
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def one(rows, **wanted):
    (row,) = where(rows, **wanted)
    return row


def pick(row, names):
    return tuple(row[name] for name in names.split())


def header(**values):
    return {"header": values}


def mixed_documents(count, seed=0):
    """Weights, two slices, live and shadow models, routing, and gaps in labels and confidences."""
    rng = random.Random(seed)
    names = ["po", "total", "buyer"]

    def read(values):
        found = {}
        for name, value in values.items():
            slip = rng.random()
            confidence = rng.choice([None, 1, 0.8, rng.random(), *[1 - rng.random() ** 4 / 4] * 9])
            if slip > 0.05:
                text = value if slip > 0.25 else rng.choice([value.upper(), value + "x", "a"])
                found[name if slip < 0.97 else "note"] = (text, confidence)
        return found

    truth, predicted = [], []
    for number in range(count):
        top = {name: rng.choice(["a", "bb", "cccc"]) for name in names}
        rows = [{"sku": f"s{n}", "unit": rng.choice("ab")} for n in range(rng.randrange(4))]
        keys = {"document_id": f"d{number}", "customer": rng.choice(["x", "y", "z", None])}
        keys["language"] = rng.choice(["de", "en"])
        if rng.random() < 0.8:
            weight = {"sample_weight": rng.choice([1, 1, 2.5, 10 / 3])}
            truth.append(keys | weight | {"header": top, "line_items": rows})
        for model, shadow in (("v1", False), ("v2", True)):
            run = {"model_version": model, "shadow": shadow, "auto_processed": rng.random() < 0.4}
            predicted.append(keys | run | {"header": read(top), "line_items": [*map(read, rows)]})
    return truth, predicted
