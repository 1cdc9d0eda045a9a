"""Evidently's default drift test on the monitor's quiet days, and on its incidents.

uv run --with evidently --with 'pandas<3' python -m benchmarks.monitoring_evidently

Evidently gets a row per document, and the trailing 28 days as its reference.
"""

import os
import time
from collections import Counter

import numpy as np
import pandas as pd

from tests.transforms.monitor.pool import FAULTY_FIELD
from tests.transforms.monitor.simulations import HISTORY, incidents, quiet_days, quiet_nights
from tests.transforms.monitor.world import CUSTOMERS, World

NIGHTS = 56
MOST_ROWS = 28_000  # per side; above 1,000 rows the default tests do not depend on the size
TRIALS = 3


def order_columns(variant):
    read = [order["header"].get(FAULTY_FIELD, ("", np.nan)) for order in variant.predictions]
    return {
        "q": variant.units["q"],
        "automated": variant.units["automated"],
        "min_confidence": variant.units["min_confidence"] / 1e6,
        "line_items": variant.units["predicted_line_items"].astype(float),
        f"{FAULTY_FIELD}_length": np.array([len(text) for text, _ in read], float),
        f"{FAULTY_FIELD}_confidence": np.array([confidence for _, confidence in read]),
    }


def frame(day, most, rng):
    share = min(1, most / sum(counts.sum() for counts in day.documents.values()))
    parts = []
    for name, documents in day.documents.items():
        columns = order_columns(day.pool[name])
        for counts, known in ((day.labeled[name], 1), (documents - day.labeled[name], np.nan)):
            cells = np.repeat(np.arange(counts.size), rng.binomial(counts, share).ravel())
            customer, order = np.divmod(cells, counts.shape[1])
            rows = {column: values[order] for column, values in columns.items()}
            rows |= {"q": rows["q"] * known, "customer": np.array(CUSTOMERS, object)[customer]}
            parts.append(pd.DataFrame(rows))
    return pd.concat(parts, ignore_index=True)


def drifted_columns(day, reference, rng):
    """Return the columns that Evidently flags, and whether it flags the data set."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    today = frame(day, MOST_ROWS, rng).dropna(axis=1, how="all")
    past = pd.concat(reference[-28:], ignore_index=True)[today.columns]
    result = Report([DataDriftPreset()], include_tests=True).run(today, past).dict()
    failed = [
        test["metric_config"]["params"] for test in result["tests"] if test["status"] == "FAIL"
    ]
    columns = {test["column"] for test in failed if "column" in test}
    return columns, any("column" not in test for test in failed)


def main():
    os.environ["DO_NOT_TRACK"] = "1"
    rng = np.random.default_rng(0)
    for documents in (1_000, 1_000_000):
        days, first_nights = quiet_days(0, documents, NIGHTS)
        past = [frame(day, MOST_ROWS / 28, rng) for day in days]
        found = [drifted_columns(day, past[:n], rng) for n, day in first_nights.items()]
        print(
            f"{documents:,} documents a day, {NIGHTS} quiet nights: docscore alerts on "
            f"{quiet_nights(0, documents, NIGHTS)}. Evidently flags a column on "
            f"{sum(bool(columns) for columns, _ in found)}, one other than the customer on "
            f"{sum(bool(columns - {'customer'}) for columns, _ in found)}, and the data set on "
            f"{sum(whole for _, whole in found)}."
        )
    worlds = [World(100, documents) for documents in (25_000, 1_000)]
    past = {w: [frame(w.day(n), MOST_ROWS / 28, rng) for n in range(HISTORY)] for w in worlds}
    by_column, by_data_set = Counter(), Counter()
    for number in range(HISTORY, HISTORY + TRIALS):
        for name, world, day, *_ in incidents(*worlds, number):
            columns, whole = drifted_columns(day, past[world], rng)
            by_column[name] += bool(columns - {"customer"})
            by_data_set[name] += whole
    for name, count in by_column.items():
        print(
            f"{name}, {TRIALS} trials: Evidently flags a column other than the customer in "
            f"{count}, and the data set in {by_data_set[name]}"
        )
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
