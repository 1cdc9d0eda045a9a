"""The whole job, through its command."""

import apache_beam as beam
import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.orders import Shape, make_orders
from docscore.beam import nightly
from docscore.launch import Request
from docscore.transforms.core.progress import Progress
from docscore.transforms.publish.planning import plan_job
from docscore.transforms.storage.blocks import BlockStore
from tests.transforms.publish.nights import Nights, assert_same_tables, labels, predictions

CORD = {
    "qwen-72b": (0.751803, 0.794084, 0.709522),
    "v1": (0.334145, 0.343093, 0.325197),
    "v2": (0.631594, 0.757543, 0.505645),
}


def cord_quality(shared_data, folder, settings):
    nights = Nights(folder)
    nights.truth = str(shared_data / "cord" / "ground_truth.parquet")
    nights.predicted = str(shared_data / "cord" / "predictions.parquet")
    nights.run("--date=2026-03-02", *([nights.config(settings)] if settings else []))
    rows = nights.rows("quality")
    return {row["model_version"]: (row["q"], row["q_header"], row["q_line_items"]) for row in rows}


def test_real_receipts_get_their_known_q(shared_data, tmp_path):
    found = cord_quality(shared_data, tmp_path, 'default_type = "text"')
    assert found == {model: pytest.approx(q, abs=5e-7) for model, q in CORD.items()}


def test_real_receipts_need_no_settings(shared_data, tmp_path):
    """Numbers are then compared in one spelling, which moves Q a little."""
    found = cord_quality(shared_data, tmp_path, None)
    assert found == {model: pytest.approx(q, abs=0.01) for model, q in CORD.items()}


def tables_of(folder, *flags, layout="documents", files=1):
    nights, rng, numbers = Nights(folder), np.random.default_rng(0), np.arange(120)
    sides = make_orders(rng, numbers, numbers % 2, Shape(layout, wrong=0.2, customers=3))
    for table, side in zip(sides, ("truth", "predicted"), strict=True):
        (folder / side).mkdir(parents=True)
        order = rng.permutation(len(table)) if files > 1 else np.arange(len(table))
        for number, rows in enumerate(np.array_split(order, files)):
            pq.write_table(table.take(rows), folder / side / f"{number}.parquet")
    nights.run(nights.config('slices = ["customer"]'), *flags)
    return nights.tables()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return tables_of(tmp_path_factory.mktemp("plain"), "--direct_num_workers=1")


@pytest.mark.parametrize("layout", ["documents", "values", "maps"])
def test_layout_order_files_and_workers_change_no_table(layout, expected, tmp_path, monkeypatch):
    for name in ("TASK_BYTES", "BUCKET_BYTES"):  # as if the input were large
        monkeypatch.setattr(f"docscore.transforms.read.plan.{name}", 1 << 16)
    found = tables_of(tmp_path, "--direct_num_workers=3", layout=layout, files=5)
    assert len(found["documents/date=2026-03-02/data.parquet"]) == 60
    assert_same_tables(found, expected)


def test_the_graph_names_every_stage(tmp_path):
    nights = Nights(tmp_path).write(labels(1), predictions(1))
    request = Request(ground_truth=nights.truth, predictions=nights.predicted, output=nights.output)
    pipeline = beam.Pipeline("FnApiRunner")
    nightly.build(pipeline, plan_job(request, "", BlockStore(), Progress()))
    graph = pipeline.to_runner_api()
    [root] = (graph.components.transforms[name] for name in graph.root_transform_ids)
    assert [graph.components.transforms[name].unique_name for name in root.subtransforms] == [
        *("Read", "Key by document", "Join and score", "Summarise", "Guard"),
        *("Merge", "Monitor", "Commit", "Report"),
    ]
