"""The commands other than `run` give on gs:// what they give on local disk."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms import storage
from tests.pipeline.tools.shift.study import copy_labeled_words, docscore, receipts
from tests.transforms.publish.nights import Nights, day, labels, predictions
from tests.transforms.read.sources.saving import in_every_format

pytestmark = pytest.mark.external


@pytest.fixture
def on_both(bucket, tmp_path):
    def check(action):
        cloud, local = (str(action(Nights(root))).replace(root, "") for root in roots)
        assert cloud == local
        return cloud

    roots = bucket, str(tmp_path)
    return check


def fill(nights):
    worse = predictions(200, total="3", model_version="v2")
    nights.write(labels(200), predictions(200) + worse)
    return "--ground-truth", nights.truth, "--predictions", nights.predicted


def test_init(on_both):
    def init(nights):
        docscore("init", *fill(nights), "--output", f"{nights.root}/settings.toml")
        return storage.read_bytes(f"{nights.root}/settings.toml").decode()

    assert "header.total" in on_both(init)


def test_explain(on_both):
    def explain(nights):
        config = nights.config("[header.total]\nweight = 3")
        return docscore("explain", "0-7", *fill(nights), config, "--json").stdout

    assert "10.5" in on_both(explain)


def test_compare(on_both):
    def compare(nights):
        fill(nights)
        nights.run()
        page = f"{nights.root}/gate.html"
        flags = "--baseline=v1", "--candidate=v2", "--json", "--html", page
        said = docscore("compare", nights.output, *flags, exit_code=3).stdout
        assert b"v2" in storage.read_bytes(page)
        return said

    assert "total" in on_both(compare)


def test_report(bucket):
    nights = Nights(bucket)
    fill(nights)
    nights.run()
    docscore("report", nights.output, "--html", f"{bucket}/again.html")
    for page in (f"{nights.output}/report.html", f"{bucket}/again.html"):
        assert b"v2" in storage.read_bytes(page)


def test_shift_and_robustness(on_both):
    def study(nights):
        source, shifted = f"{nights.root}/pages.parquet", f"{nights.root}/shifted"
        with storage.open_output(source) as file:
            pq.write_table(pa.Table.from_pylist(receipts(12)), file)
        docscore("shift", "--pages", source, "--output", shifted, "--shift", "digits:1")
        pages = [
            page
            for found in storage.list_files(f"{shifted}/pages")
            for page in pq.read_table(pa.BufferReader(storage.read_bytes(found.path))).to_pylist()
        ]
        nights.truth = f"{shifted}/ground_truth"
        nights.write(None, copy_labeled_words(pages)).run("--date", "2026-03-02")
        flags = "--json", "--html", f"{nights.root}/study.html", "--shifted", shifted
        said = docscore("robustness", nights.output, *flags).stdout
        assert b"digits" in storage.read_bytes(f"{nights.root}/study.html")
        return [(row["shift"], row["model"]) for row in json.loads(said)["results"]]

    assert "digits" in on_both(study)


def test_every_format(on_both):
    def run(nights):
        correct = in_every_format(nights)
        nights.run(f"--date={day(0)}")
        assert sum(row["correct"] for row in nights.rows("documents")) == correct
        inputs = "--ground-truth", nights.truth, "--predictions", nights.predicted
        return nights.tables(), docscore("explain", "021", *inputs, "--json").stdout

    on_both(run)
