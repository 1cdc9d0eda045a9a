"""How often the release gate passes good, bad and disguised candidates, at its defaults.

A trial generates traffic until it has 20,000 labels, scores it with the real scorer, and runs the
real gate on the tables. The candidates of a trial shadow the same baseline.

    uv run python -m benchmarks.gate [--trials N] [--first-seed 1000] [--labels 20000] [SETUP ...]
"""

import argparse
import dataclasses
import logging
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.traffic import Incident, Traffic, generate
from docscore import Settings, score_tables
from docscore.tools.compare.gate import compare
from docscore.transforms.store.tables import day_path

BASELINE = "v1"
CANDIDATES = {
    "equal": (),
    # Where silent errors are 1%, each of the next two doubles them.
    "worse throughout": (Incident("new_model", 0, size=1.5),),
    "1% of totals wrong": (Incident("broken_field", 0, size=0.0105),),
    "0.25% of totals wrong": (Incident("broken_field", 0, size=0.0026),),
    "a little worse": (Incident("new_model", 0, size=0.5),),
    "better": (Incident("new_model", 0, size=-0.5),),
}


class Setup(NamedTuple):
    title: str
    traffic: Traffic
    candidates: tuple[str, ...]
    trials: int
    cluster_by: str | None = "supplier"
    paired: bool = True
    miss_rates: tuple[float | None, ...] = (None,)  # what the gate is told


_ALL_LABELED = Traffic(days=9, audit_rate=1, reviewer_misses=0)
_GOOD = dataclasses.replace(_ALL_LABELED, risk=-14)
_DOUBLED = ("equal", "1% of totals wrong")
SETUPS = {
    "full": Setup(
        "All labelled", _GOOD, (*_DOUBLED, "worse throughout", "0.25% of totals wrong"), 100
    ),
    "piled": Setup(
        "Piled confidences, no `cluster_by`",
        dataclasses.replace(_GOOD, confidences="piled"),
        _DOUBLED,
        40,
        cluster_by=None,
    ),
    "split": Setup("A traffic split", _GOOD, _DOUBLED, 40, paired=False),
    "misses": Setup(
        "Queue and 50% audit, reviewers miss 20%",
        dataclasses.replace(_GOOD, days=16, audit_rate=0.5, reviewer_misses=0.2),
        _DOUBLED,
        40,
        miss_rates=(None, 0.2, 0.4),
    ),
    "audit": Setup(
        "Queue and 20% audit, confidences by field, threshold 0.97",
        dataclasses.replace(
            _GOOD, days=18, risk=-12.1, audit_rate=0.2, confidences="by_field", threshold=0.97
        ),
        _DOUBLED,
        40,
    ),
    "usual": Setup(
        "Queue and 5% audit, reviewers miss 20%, a weaker model",
        Traffic(days=36),
        ("equal", "a little worse"),
        20,
        miss_rates=(None, 0.2),
    ),
}


def store(folder, truth, *predictions, settings=None):
    """Score in memory and write the tables that the gate reads, as a run would."""
    tables = score_tables(truth, pa.concat_tables(predictions), settings)
    for day in pc.unique(tables["quality"]["date"]).to_pylist():
        for name in ("quality", "fields", "documents", "errors"):
            path = Path(day_path(str(folder), name, day))
            path.parent.mkdir(parents=True, exist_ok=True)
            rows = tables[name].filter(pc.equal(tables[name]["date"], day))
            pq.write_table(rows.drop_columns("date"), path)
    return tables


def inputs(traffic, candidates, labels):
    """Return the first `labels` labels, and each model's predictions up to the last of them."""
    predictions = {}
    for name in candidates:
        tables, facts = generate(dataclasses.replace(traffic, shadow=CANDIDATES[name]))
        count = np.flatnonzero(facts["labeled"])[labels - 1] + 1
        predictions[BASELINE] = tables["predictions"].slice(0, count)
        shadow = tables["predictions"].slice(len(facts["day"]), count)
        column = shadow.schema.get_field_index("model_version")
        predictions[name] = shadow.set_column(column, "model_version", pa.repeat(name, count))
    return tables["labels"].slice(0, labels), predictions


def trial(setup, seed, labels=20_000):
    """Return the gate's comparison for each of the setup's candidates and miss rates."""
    truth, answers = inputs(dataclasses.replace(setup.traffic, seed=seed), setup.candidates, labels)
    if not setup.paired:
        kept = np.random.default_rng(seed).random(len(answers[BASELINE])) < 0.5
        answers = {name: rows.filter(kept == (name == BASELINE)) for name, rows in answers.items()}
    settings = Settings(
        slices=("customer",),
        cluster_by=setup.cluster_by,
        automation={"threshold": setup.traffic.threshold},
    )
    with tempfile.TemporaryDirectory() as folder:
        store(folder, truth, *answers.values(), settings=settings)
        return {
            (name, rate): compare(folder, BASELINE, name, paired=setup.paired, miss_rate=rate)
            for rate in setup.miss_rates
            for name in setup.candidates
        }


def row(results):
    def means(name):
        checks = [result.measures[name] for result in results]
        old, new = np.mean([(check.baseline, check.candidate) for check in checks], axis=0)
        return f"{old:.1%} → {new:.1%}"

    verdicts = Counter(result.verdict for result in results)
    reasons = Counter(result.reasons[0].subject for result in results if result.reasons)
    return (
        *map(means, ("flawed_rate", "silent_error_rate")),
        *(str(verdicts[verdict]) for verdict in ("pass", "fail", "inconclusive")),
        "".join(subject for subject, _ in reasons.most_common(1)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("setups", nargs="*", metavar="SETUP", help=", ".join(SETUPS))
    parser.add_argument("--trials", type=int)
    parser.add_argument(
        "--first-seed", type=int, default=1000, help="seeds under 100 were tuned on"
    )
    parser.add_argument("--labels", type=int, default=20_000, help="at most 20,000")
    given = parser.parse_args()
    if unknown := set(given.setups) - set(SETUPS):
        parser.error(f"no such setup: {', '.join(sorted(unknown))}")
    logging.getLogger("docscore").setLevel(logging.ERROR)
    print("| setup | candidate | flawed | silent errors | pass | fail | inconclusive | reason |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for setup in (SETUPS[name] for name in given.setups or SETUPS):
        seeds = range(given.first_seed, given.first_seed + (given.trials or setup.trials))
        trials = [trial(setup, seed, given.labels) for seed in seeds]
        for place, (name, rate) in enumerate(trials[0]):
            told = f"{name}, `--reviewer-miss-rate {rate}`" if rate else name
            cells = "" if place else setup.title, told, *row([one[name, rate] for one in trials])
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
