"""The commands on gs://, against the emulator."""

import itertools
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms import storage
from tests.transforms.publish import promises
from tests.transforms.publish.nights import Nights, assert_same_tables, day, labels, predictions

pytestmark = pytest.mark.external


def fill(nights):
    nights.write(labels(6) + labels(6, 1), predictions(8, total="3", shop="a"))
    nights.write(None, predictions(8, 1, shop="b"), name="more/part")
    return nights.config('slices = ["shop"]')


def test_the_tables_equal_those_on_local_disk(bucket, tmp_path):
    cloud, local = Nights(bucket), Nights(tmp_path)
    local.run(fill(local))
    config = fill(cloud)
    cloud.predicted += "/**/*.parquet"
    assert cloud.json(config, "--dry-run")["counts"]["documents"] == 16
    assert not cloud.files()
    cloud.run(config)
    assert_same_tables(cloud.tables(), local.tables())
    assert cloud.files().keys() == local.files().keys()


def test_a_guard_leaves_the_bucket_as_it_was(bucket):
    nights = Nights(bucket).write(labels(30), predictions(30))
    nights.run()
    assert "30 documents would become 3" in nights.write(None, predictions(3)).refused()


def test_a_kill_leaves_every_day_whole_and_the_next_run_repairs(bucket):
    promises.check_kills(Nights(bucket), each_side=2)


def test_of_two_overlapping_runs_one_publishes(bucket):
    promises.check_race(Nights(bucket))


def test_429_and_503_are_retried_even_if_the_request_took_effect(bucket, shim, tmp_path):
    cloud, local = Nights(bucket), Nights(tmp_path)
    local.run(fill(local))
    config = fill(cloud)
    statuses, failed = itertools.cycle([429, 503]), Counter()

    def once_for_each_kind(when):
        def fail(method, path):
            marks = ("moveTo", "ifGenerationMatch", "alt=media", "prefix=", "/upload/")
            kind = when, method, next((mark for mark in marks if mark in path), "")
            failed[kind] += 1
            return next(statuses) if failed[kind] == 1 else None

        return fail

    shim.fail_before, shim.fail_after = once_for_each_kind("before"), once_for_each_kind("after")
    cloud.run(config)
    assert {("after", "POST", "moveTo"), ("after", "POST", "ifGenerationMatch")} <= set(failed)
    assert_same_tables(cloud.tables(), local.tables())
    assert not cloud.leftovers()


def test_a_refusal_is_one_message_that_names_the_place(bucket, shim):
    nights = Nights(bucket).write(labels(2), predictions(2))
    shim.fail_before = lambda method, path: 403 if method == "POST" else None
    assert f"Cloud Storage failed on {nights.output}/_staging" in nights.refused()


def test_a_move_that_does_not_happen_is_not_taken_for_done(bucket, shim):
    nights = Nights(bucket).write(labels(2), predictions(2))
    shim.fail_before = lambda method, path: 404 if "moveTo" in path else None
    assert "The run is committed" in nights.run(exit_code=1).stderr
    assert nights.leftovers()


def test_only_the_needed_column_chunks_are_fetched(bucket, shim):
    noise = random.Random(0).randbytes
    rows = [row for on in range(4) for row in predictions(5000, on)]
    for row in rows:
        row["header"]["total"], row["scan"] = noise(20).hex(), noise(150)
    nights = Nights(bucket).write(labels(5000, 2))
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows), sink, row_group_size=5000)
    storage.write_bytes(f"{nights.predicted}/all.parquet", sink.getvalue().to_pybytes())

    assert nights.json("--date", day(2))["counts"]["labeled"] == 5000

    group = pq.read_metadata(pa.BufferReader(sink.getvalue())).row_group(2)
    chunks = map(group.column, range(group.num_columns))
    needed = sum(c.total_compressed_size for c in chunks if c.path_in_schema != "scan")
    [fetched] = (size for name, size in shim.fetched.items() if name.endswith("all.parquet"))
    assert needed <= fetched <= 1.2 * needed


def test_a_file_too_large_for_one_request_is_uploaded_whole(bucket):
    data = random.Random(0).randbytes(40 << 20)
    with storage.open_output(f"{bucket}/large") as file:
        file.write(data)
    assert storage.read_bytes(f"{bucket}/large") == data
