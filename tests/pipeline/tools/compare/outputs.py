"""Small outputs for the gate to read, from value rows given as plain dictionaries."""

from datetime import date, timedelta

import pyarrow as pa

from benchmarks.gate import store
from docscore import Settings
from docscore.tools.compare.tolerances import TOLERANCES

FIRST_DAY = date(2026, 3, 2)
FIELDS = ("number", "total")
# For tests of which documents count: 100 that agree are enough for these, but not for the defaults.
WIDE = {name: default.most for name, default in TOLERANCES.items()}
BY_CUSTOMER = Settings(slices=("customer",))


def day(number):
    return FIRST_DAY + timedelta(number)


def labels(ids, fields=FIELDS, **columns):
    return [
        {"document_id": str(n), "field": field, "value": "right", **columns}
        for n in ids
        for field in fields
    ]


def answers(model, ids, on=0, *, wrong=(), fields=FIELDS, confidence=0.99, shadow=False, **columns):
    """The last field is wrong in the documents of `wrong`."""
    about = {"model_version": model, "processed_at": day(on), "shadow": shadow, **columns}
    rows = labels(ids, fields, confidence=confidence, **about)
    wrong = set(map(str, wrong))
    return [
        row | {"value": "xxxxx"}
        if row["document_id"] in wrong and row["field"] == fields[-1]
        else row
        for row in rows
    ]


def table(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in names})


def output(folder, truth, *predictions, settings=None):
    predicted = table([row for rows in predictions for row in rows])
    store(folder, table(truth), predicted, settings=settings or Settings())
    return str(folder)
