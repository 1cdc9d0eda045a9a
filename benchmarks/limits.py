"""The hardest documents that are accepted, and those just past each limit, through `docscore run`.

uv run python -m benchmarks.limits [WORD_OF_A_CASE ...]
"""

import itertools
import json
import random
import string
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import measure

rng = random.Random(0)


def same(row, field):
    return "same"


def letters(length, alphabet=string.ascii_lowercase):
    return lambda row, field: "".join(rng.choices(alphabet, k=length))


def values(rows, fields, text, repeats=1):
    """(line item, field, text) for each value. With no rows, they make a header."""
    places = [None] if rows is None else range(rows)
    return [(r, f, text(r, f)) for r in places for f in fields for _ in range(repeats)]


def nested(widths, text):
    """Two fields in each row of tables within rows, with so many rows at each depth."""
    places = (
        "/".join(map(str, place))
        for depth in range(len(widths))
        for place in itertools.product(*map(range, widths[: depth + 1]))
    )
    return [(place, f, text(place, f)) for place in places for f in ("description", "code")]


def trees(*shape):
    return lambda: (nested(*shape), nested(*shape))


def named(count, stem="field"):
    return [f"{stem}_{n}" for n in range(count)]


FIVE, TWENTY = ["description", *named(4)], ["description", *named(19)]


def both(*shape):
    return lambda: (values(*shape), values(*shape))


ACCEPTED = {
    "5,000 identical rows": both(5000, FIVE, same),
    "4,999 against 5,000 identical rows": lambda: (
        values(4999, FIVE, same),
        values(5000, FIVE, same),
    ),
    "2,500 against 5,000 identical rows": lambda: (
        values(2500, FIVE, same),
        values(5000, FIVE, same),
    ),
    "5,000 rows of two kinds of value": both(5000, FIVE, letters(1, "ab")),
    "5,000 unrelated rows of 20 fields": both(5000, TWENTY, letters(60)),
    "5,000 unrelated rows of 20 descriptions": both(5000, named(20, "description"), letters(14)),
    "2,500 rows of 2 fields, each twice": both(2500, named(2), letters(1, "abc"), 2),
    "1,666 rows of 2 descriptions, each three times": both(
        1666, named(2, "description"), letters(8), 3
    ),
    "2 header fields, each 5,000 times": both(None, named(2), letters(14), 5000),
    "3 values of 100,000 characters": both(None, ["text"], letters(100_000), 3),
    "4 rows with 1,000 unrelated rows each": trees((4, 1000), letters(14)),
    "70 rows with 70 unrelated rows each": trees((70, 70), letters(14)),
    "1,666 rows with 2 rows of two kinds of value": trees((1666, 2), letters(1, "ab")),
    "three tables deep, 16 unrelated rows in each": trees((16, 16, 16), letters(14)),
    "three tables deep, 714 rows of 2 of 2": trees((714, 2, 2), letters(1, "ab")),
}
REFUSED = {
    "5,001 rows": both(5001, FIVE, same),
    "100,001 values": lambda: (values(None, ["a"], same), values(None, ["a"], same, 100_001)),
    "5,001 by 5,000 values in a field": lambda: (
        values(None, ["a"], same, 5001),
        values(None, ["a"], same, 5000),
    ),
    "3 header fields, each 4,083 times": both(None, named(3), same, 4083),
    "5,000 descriptions of 64 characters": both(5000, ["description"], letters(64)),
    "a value of 100,001 characters": both(None, ["text"], letters(100_001)),
    "71 rows with 70 rows each": trees((71, 70), same),
    "170 values of 100,000 characters": both(None, named(170), letters(100_000)),
}


def write(path, found, confident):
    # A second, ordinary document: a run in which nothing can be scored fails.
    line_items, fields, texts = zip(*found, (None, "po", "1"), strict=True)
    line_items = [None if place is None else str(place) for place in line_items]
    columns = {
        "document_id": ["hard"] * len(found) + ["ordinary"],
        "line_item": line_items,
        "table": [place and "line_items" + ".inner" * place.count("/") for place in line_items],
        "field": fields,
        "value": texts,
    }
    if confident:
        columns["confidence"] = [rng.random() for _ in texts]
    pq.write_table(pa.table(columns), path)


def run(make):
    with tempfile.TemporaryDirectory() as folder:
        truth, predictions, output = (
            Path(folder, name) for name in ("truth", "predictions", "out")
        )
        for path, found in zip((truth, predictions), make(), strict=True):
            write(path, found, confident=path == predictions)
        paths = "--ground-truth", truth, "--predictions", predictions, "--output", output
        cost = measure("docscore", "run", *paths, "--json")
        return cost, json.loads(cost.output)["counts"]["rejected"]


if __name__ == "__main__":
    run(both(3, FIVE, letters(2), 2))  # compiles the kernels
    print("| document | outcome | cost | met |\n|---|---|---|---|")
    for cases, rejects, seconds in ((ACCEPTED, 0, 60), (REFUSED, 1, 10)):
        for label, make in cases.items():
            if all(word in label for word in sys.argv[1:]):
                cost, rejected = run(make)
                met = rejected == rejects and cost.wall <= seconds and cost.gib <= 1.5
                outcome = "refused" if rejected else "scored"
                print(
                    f"| {label} | {outcome} | {cost} | {'yes' if met else '**no**'} |", flush=True
                )
