"""docscore and its baselines, side by side on the same generated documents.

uv run --isolated --no-dev --with psutil --with stickler-eval python -m benchmarks.speed [CASE ...]
"""

import argparse
import functools
import os
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import measure
from benchmarks.orders import FIRST_DAY, Shape, write_orders

SETTINGS = 'slices = ["customer"]\n'


class Bench:
    """Each `case_` method yields rows of (case, measurement, target, whether it is met)."""

    def __init__(self, folder, documents):
        self.folder, self.documents = Path(folder), documents

    def orders(self, name, documents=None, **shape):
        """Generated once per folder."""
        documents = documents or self.documents
        folder = self.folder / f"{name}-{documents}"
        if not (folder / "done").exists():
            write_orders(folder, documents, Shape(**shape))
            (folder / "done").touch()
        return folder / "ground_truth", folder / "predictions"

    def command(self, name, inputs, *flags, settings=SETTINGS):
        config = self.folder / "settings.toml"
        config.write_text(settings)
        paths = "--ground-truth", inputs[0], "--predictions", inputs[1], "--config", config
        return measure("docscore", name, *paths, *flags)

    def run(self, inputs, *flags, settings=SETTINGS):
        output = self.folder / "output"
        shutil.rmtree(output, ignore_errors=True)
        os.sync()  # or the job would wait for inputs that were just generated to reach the disk
        return self.command("run", inputs, "--output", output, *flags, settings=settings)

    @staticmethod
    def decode(*folders):
        """CPU-seconds, without Python's start-up: the least of three tries."""
        return min(float(measure("benchmarks.baselines.decode", *folders).output) for _ in range(3))

    @functools.cached_property
    def base(self):
        """The middle one of three runs, since every other case is held against it."""
        return sorted((self.run(self.orders("base")) for _ in range(3)), key=lambda c: c.wall)[1]

    def against_base(self, label, cost, limit):
        ratio = cost.cpu / self.base.cpu
        return label, f"{cost}: {ratio:.2f}× the first case", f"{limit}×", ratio <= limit

    def case_base(self):
        decoding, cost = self.decode(*self.orders("base")), self.base
        ratio, busy = cost.cpu / decoding, cost.cpu / cost.wall / min(2, pa.cpu_count())
        measured = f"{cost}: {ratio:.1f}× decoding ({decoding:.1f} CPU-s)"
        yield (
            f"{self.documents:,} document rows",
            measured,
            "15×, 2 GiB",
            ratio <= 15 and cost.gib < 2,
        )
        yield "  use of both cores", f"{busy:.1%}", "80%", busy >= 0.8

    def against_peer(self, label, documents, cpu, target):
        ratio = (self.documents / self.base.cpu) / (documents / cpu)
        measured = (
            f"{documents / cpu:,.0f} documents per CPU-s on {documents:,}: {ratio:,.0f}× that"
        )
        return label, measured, f"{target:,}×", ratio >= target

    def case_textbook(self):
        count = min(self.documents, 100_000)
        cost = measure("benchmarks.baselines.textbook_beam", *self.orders("base", count))
        yield self.against_peer("textbook Beam, Q only", count, cost.cpu, 12)

    def case_stickler(self):
        cost = measure("benchmarks.baselines.stickler_eval", *self.orders("base", 500))
        yield self.against_peer("stickler-eval with calibration", 500, float(cost.output), 1000)

    def case_values(self):
        yield self.against_base("value rows", self.run(self.orders("values", layout="values")), 2)

    def case_maps(self):
        yield self.against_base("maps", self.run(self.orders("maps", layout="maps")), 2)

    def case_trees(self):
        def values():
            return (
                pq.read_table(
                    self.folder / "output" / "fields", filters=[("slice_name", "=", "all")]
                )["predicted"]
                .to_numpy()
                .sum()
            )

        plain = self.run(self.orders("base")).cpu / values()
        cost = self.run(self.orders("trees", taxes=True))
        ratio = cost.cpu / values() / plain
        measured = f"{cost}: {ratio:.2f}× the first case, for each value"
        yield "three tables, one within rows", measured, "1.5×", ratio <= 1.5

    def case_german(self):
        cost = self.run(self.orders("german", german=True), settings=SETTINGS + 'locale = "de_DE"')
        yield self.against_base("German spellings", cost, 2)

    def case_weak(self):
        cost = self.run(self.orders("weak", wrong=0.3, shuffled=True))
        yield self.against_base("30% wrong, rows shuffled", cost, 3)

    def case_tenfold(self):
        cost = self.run(self.orders("base", self.documents * 10))
        ratio = max(cost.cpu / self.base.cpu, cost.wall / self.base.wall)
        measured, met = f"{cost}: {ratio:.1f}× the first case", ratio <= 11 and cost.gib < 2
        yield f"{self.documents * 10:,} documents", measured, "11×, 2 GiB", met

    def case_one_day(self):
        per_day = self.documents // 20
        season = self.orders("season", per_day * 90, days=90, partitioned=True)
        day = "--date", (FIRST_DAY + timedelta(45)).date()
        alone = self.run(self.orders("day", per_day, days=1, partitioned=True))
        cost, limit = self.run(season, *day), 2 * alone.cpu + self.decode(season[0])
        measured = f"{cost}; that day alone {alone.cpu:.1f} CPU-s"
        yield f"one day of 90, {per_day:,} a day", measured, f"{limit:.1f} CPU-s", cost.cpu <= limit

    def case_small(self):
        cost = self.run(self.orders("base", 100))
        yield "100 documents, second run", str(cost), "3 s", cost.wall <= 3

    def case_long(self):
        plain, with_long = self.orders("base", 100), self.orders("with-long", 100)
        write_orders(with_long[0].parent, 1, Shape(rows=2000, shuffled=True, first_id=100))
        added = self.run(with_long).wall - self.run(plain).wall
        yield "a document of 2,000 line items", f"adds {added:.1f} s", "2 s", added <= 2

    def case_explain(self):
        cost = self.command("explain", self.orders("base"), f"order-{self.documents // 2:09d}")
        yield "`explain` one document", str(cost), "3 s", cost.wall <= 3

    def case_compare(self):
        truth, baseline = self.orders("base")
        both = self.folder / f"two-models-{self.documents}"
        if not both.exists():
            # The same seed gives the same orders, read with a few more errors.
            shutil.copytree(self.orders("candidate", model="v2", wrong=0.021)[1], both / "v2")
            shutil.copytree(baseline, both / "v1")
        self.run((truth, both))
        versions = "--baseline", "v1", "--candidate", "v2"
        cost = measure(
            "docscore", "compare", self.folder / "output", *versions, allowed_exit_codes=(0, 3)
        )
        yield f"`compare` {self.documents:,} pairs", str(cost), "5 s", cost.wall <= 5

    def case_init(self):
        for documents in (100, self.documents):
            truth, predictions = self.orders("base", documents)
            cost = measure(
                "docscore", "init", "--ground-truth", truth, "--predictions", predictions
            )
            yield f"`init`, {documents:,} documents", str(cost), "", None

    def case_call(self):
        milliseconds = float(measure("benchmarks.one_document").output)
        yield "`score_document`, warm", f"{milliseconds:.2f} ms", "2 ms", milliseconds <= 2

    def case_shapes(self):
        """Inputs with no target of their own, each against its own decoding."""
        for label, shape in {
            "60 header fields": {"extra_fields": 52},
            "descriptions of 30 words": {"description_words": 30},
            "identical rows": {"identical_rows": True},
            "2,000 customers, one with 90%": {"customers": 2000, "skewed": True},
        }.items():
            inputs = self.orders(next(iter(shape)), self.documents // 2, **shape)
            cost = self.run(inputs)
            measured = f"{cost}: {cost.cpu / self.decode(*inputs):.1f}× decoding"
            yield f"{self.documents // 2:,} with {label}", measured, "", None


def main(kind=Bench, description=__doc__):
    cases = [name.removeprefix("case_") for name in vars(kind) if name.startswith("case_")]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--folder", help="keep the generated inputs here, for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = kind(given.folder or scratch, given.documents)
        bench.run(bench.orders("warm-up", 2000, wrong=0.3))  # compiles the kernels
        print("| case | measured | target | met |\n|---|---|---|---|", flush=True)
        for case in given.cases or cases:
            for *cells, met in getattr(bench, f"case_{case}")():
                verdict = {True: "yes", False: "**no**", None: ""}[met]
                print("|", " | ".join([*cells, verdict]), "|", flush=True)


if __name__ == "__main__":
    main()
