"""Copied and late labels on the simulated traffic.

`python -m tests.transforms.aggregate.label_trials` prints the figures of docs/metrics.md.
"""

import numpy as np
import pyarrow as pa

from benchmarks.traffic import HEADER, ROW, Traffic, generate
from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.copies import labels_copy
from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.aggregate.tables import headline
from docscore.transforms.settings.models import Settings
from tests.builders import read_tables, score_batches

CONFIDENCES = ("overconfident", "calibrated", "rounded", "piled", "by_field")
KINDS = ("export", "export with audit", "all checked", "audit")


def final_values(tables, audit=0.0):
    """Labels as an export has them: what was predicted, unless a person looked."""
    predictions, oracle = tables["predictions"], tables["oracle"]
    header, items = (predictions[name].combine_chunks() for name in ("header", "line_items"))

    def values(cells, names):
        return pa.StructArray.from_arrays([cells.field(n).field("value") for n in names], names)

    copies = {
        "header": values(header, HEADER),
        "line_items": pa.ListArray.from_arrays(items.offsets, values(items.values, ROW)),
    }
    copies = pa.table({name: copies.get(name, oracle[name]) for name in oracle.column_names})
    audited = np.random.default_rng(0).random(len(oracle)) < audit
    untouched = predictions["auto_processed"].to_numpy() & ~audited
    return pa.concat_tables([copies.filter(untouched), oracle.filter(~untouched)])


def labels_after(traffic, tables, facts, days):
    """The labels that have arrived by 06:00, so many days after their document's day."""
    deadline = np.datetime64(traffic.first_day) + facts["day"][facts["labeled"]] + days
    arrived = tables["labels"]["labeled_at"].to_numpy() < deadline + np.timedelta64(6, "h")
    return tables["labels"].filter(arrived)


def day_sums(labels, predictions, settings):
    """Each day's sums before they are merged."""
    return sum_up(score_batches(*read_tables(labels, predictions, settings), settings), settings)


def flawed_in_labels(facts):
    return np.bincount(facts["doc"], facts["wrong"] & ~facts["accepted"], len(facts["day"])) > 0


def accused(lowest, flawed, kind, routed, size, trials, rng):
    """The share of runs of `size` documents whose labels are taken for copies."""
    automated = lowest >= 0.8
    looked_at = ~automated | (rng.random(len(lowest)) < (0 if kind == "export" else 0.05))
    labeled = looked_at | (kind != "audit")
    columns = {
        "complete": np.ones(len(lowest), bool),
        "min_confidence": np.rint(lowest * 1e6).astype(int),
        "auto_processed": automated & routed,
        "sample_weight": labeled.astype(float),
        "fully_checked": labeled,
        "perfect": ~(flawed & (looked_at | (kind == "all checked"))),
    }
    runs = (slice(start, start + size) for start in rng.integers(0, len(lowest) - size, trials))
    return np.mean([labels_copy({n: c[run] for n, c in columns.items()}) for run in runs])


def modest_model(count, power, rng):
    """Lowest confidences, and errors that fall with a power of the doubt."""
    doubt = np.minimum(rng.lognormal(np.log(0.07), 0.9, count), 0.95)
    return 1 - doubt, rng.random(count) < np.minimum((doubt / 0.45) ** power, 0.9)


def print_copies(seed):
    rng, sizes = np.random.default_rng(seed), (100, 300, 600, 1000, 2000, 5000, 20_000)
    models = {"traffic": [], **{f"doubt^{n}": [modest_model(200_000, n, rng)] for n in (2, 3, 4)}}
    for number, confidences in enumerate(CONFIDENCES):
        _, facts = generate(Traffic(seed + number, days=14, confidences=confidences))
        models["traffic"].append((facts["lowest"], flawed_in_labels(facts)))
    print("Taken for copies, by documents:", sizes)
    for name, each in models.items():
        for kind in KINDS if name == "traffic" else KINDS[2:]:
            for routed in (True, False):
                shares = (
                    np.mean([accused(*m, kind, routed, n, 100, rng) for m in each]) for n in sizes
                )
                print(name, kind, f"{routed=}", *(f"{share:.1%}" for share in shares), sep=" | ")


def print_late(seed):
    settings = Settings()
    for size, days in ((100, 140), (300, 140), (5000, 84)):
        traffic = Traffic(seed, days=days, weekday_documents=size, calendar=False)
        tables, facts = generate(traffic)
        perfect = ~flawed_in_labels(facts)
        for age in (1, 3, 7, 99):
            labels, rows = labels_after(traffic, tables, facts, age), []
            for day, sums in day_sums(labels, tables["predictions"], settings).items():
                row = headline(merge_day([sums]), settings)
                if day.weekday() < 5 and row["labeled"]:
                    number = (np.datetime64(day) - np.datetime64(traffic.first_day)).astype(int)
                    true = perfect[facts["day"] == number].mean()
                    rows.append(
                        {
                            "true": true,
                            "plain": headline(sums, settings)["perfect_rate"],
                            "shown": row["perfect_rate"],
                            "covered": row["perfect_rate_low"] <= true <= row["perfect_rate_high"],
                            "marked": row["provisional"] or not row["labels_representative"],
                            "reweighted": row["reweighted"],
                            "copied": row["labels_copied"],
                        }
                    )
            means = (f"{name} {np.mean([row[name] for row in rows]):.1%}" for name in rows[0])
            print(f"{size} a day", f"morning {age}", *means, sep=" | ")


if __name__ == "__main__":
    print_copies(seed=200)
    print_late(seed=100)
