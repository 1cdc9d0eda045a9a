import pickle
import random
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.orders import Shape, write_orders
from docscore.transforms import storage
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.read import plan, tasks
from docscore.transforms.read.listing import list_input
from docscore.transforms.read.scalars import hash_ids
from docscore.transforms.read.selection import IdFilter
from docscore.transforms.read.sources import parquet_reader
from docscore.transforms.read.tasks import read_id_hashes, read_task
from tests.transforms.read.inputs import (
    DAY,
    NOON,
    ONE_DAY,
    PLAIN,
    Inputs,
    by_document,
    column,
    predicted,
    write,
)

FILES = ["a.parquet", "b", "x/c.parquet", "x/y/d.parquet", "z[1]/e.parquet"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("", FILES),
        ("b", ["b"]),
        ("*.parquet", FILES[:1]),
        ("*/*.parquet", [FILES[2], FILES[4]]),
        ("**/*.parquet", [FILES[0], *FILES[2:]]),
        ("[xw]", FILES[2:4]),
        ("z[1]/", FILES[4:]),
    ],
)
def test_files_folders_and_globs(tmp_path, pattern, found):
    root = tmp_path / "_in"
    for name in [*FILES, "_SUCCESS", "x/.c.crc", "_temporary/f.parquet", "out/g.parquet"]:
        write(root / name, PLAIN)
    (root / "x_$folder$").touch()
    _, files, notes = list_input(f"{root}/{pattern}", exclude=[str(root / "out"), str(tmp_path)])
    assert ([file.path for file in files], notes) == ([str(root / name) for name in found], [])


@pytest.mark.parametrize("name", ["absent", "*.orc"])
def test_a_path_with_no_files_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="no files at"):
        Inputs(tmp_path, predictions=tmp_path / name)


def test_a_side_may_be_empty_and_files_of_no_bytes_are_noted(tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/part.parquet").touch()
    inputs = Inputs(tmp_path, tmp_path / "t")
    assert inputs.labels() == [] and "part.parquet" in inputs.plan.notes[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"document_id,total\n1,2\n",
        lambda data: data[-60:],
        lambda data: data[:4] + bytes(40) + data[44:],
        lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1",
    ],
    ids=["truncated", "CSV", "only the end", "a damaged page", "a wrong footer length"],
)
def test_an_unreadable_file_fails_and_is_named(tmp_path, damage):
    write(tmp_path / "p/good", PLAIN)
    bad = write(tmp_path / "p/bad", PLAIN)
    bad.write_bytes(damage(bad.read_bytes()))
    with pytest.raises(DocscoreError, match=f"Cannot read {bad}: ") as failure:
        predicted(tmp_path, tmp_path / "p")
    assert failure.value.exit_code == 1


def test_a_file_that_vanishes_after_the_plan_is_named(tmp_path):
    inputs = Inputs(tmp_path)
    (tmp_path / "truth.parquet").unlink()
    with pytest.raises(DocscoreError, match=r"truth.parquet: No such file or directory.$"):
        inputs.labels()


def test_random_damage_never_gives_a_traceback(tmp_path):
    _, folder = write_orders(tmp_path, 5, Shape(layout="maps"))
    whole, rng, failures = storage.read_bytes(list_input(folder).files[0].path), random.Random(0), 0
    for _ in range(150):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.randrange(256)
        (tmp_path / "damaged").write_bytes(data)
        try:
            predicted(tmp_path, tmp_path / "damaged", days=ONE_DAY)
        except DocscoreError:
            failures += 1
    assert failures > 10


def days_of_documents(count, each=2):
    times = [NOON + timedelta(n // each - 1) for n in range(count * each)]
    return {"document_id": range(len(times)), "processed_at": times, "total": ["1"] * len(times)}


def row_groups(inputs):
    shares = [part for task in inputs.plan.prediction_tasks for part in task.parts]
    return [group.number for part in shares for group in part.splits]


@pytest.mark.parametrize("kind", [pa.timestamp("ms"), pa.timestamp("ns", "UTC"), pa.date32()])
def test_statistics_prune_row_groups_of_other_days(tmp_path, kind):
    data = days_of_documents(6)
    data["processed_at"] = pa.array([*data["processed_at"][:-1], None]).cast(kind)
    path = write(tmp_path / "p", data, row_group_size=3)
    inputs = Inputs(tmp_path, predictions=path, days=ONE_DAY)
    assert row_groups(inputs) == [0, 1, 3]
    assert column(inputs.predictions(), "document_id") == ["2", "3", "11"]


def test_pruning_allows_for_the_time_zone(tmp_path):
    path = write(tmp_path / "p", days_of_documents(3), row_group_size=2)
    inputs = Inputs(tmp_path, predictions=path, days=ONE_DAY, timezone="Pacific/Kiritimati")
    assert row_groups(inputs) == [0]


@pytest.mark.parametrize("key", ["date", "dt"])
def test_folders_of_other_days_are_pruned(tmp_path, key):
    for day in range(1, 4):
        write(tmp_path / f"p/{key}=2026-03-0{day}/a", {"document_id": [day], "total": ["1"]})
    given = {"columns": {"processed_at": "dt"}} if key == "dt" else {}
    inputs = Inputs(tmp_path, predictions=tmp_path / "p", days=ONE_DAY, predictions_settings=given)
    assert inputs.plan.files[1:] == (str(tmp_path / f"p/{key}=2026-03-02/a"),)
    assert column(inputs.predictions(), "day") == [DAY]


@pytest.mark.parametrize("int96", [False, True])
def test_stragglers_in_a_later_folder_count_for_their_own_day(tmp_path, int96):
    path = tmp_path / "p/date=2026-03-03/a"
    write(path, days_of_documents(3), use_deprecated_int96_timestamps=int96)
    assert column(predicted(tmp_path, tmp_path / "p", days=ONE_DAY), "document_id") == ["2", "3"]


def test_only_needed_leaves_are_read(tmp_path):
    header = {"a": {"value": "1", "confidence": 1.0, "box": [1]}, "b": "x", "b_confidence": 1.0}
    path = write(tmp_path / "in", [{"scan": b"x", "document_id": 1, "header": header}])
    inputs = Inputs(tmp_path, path, path, header={"b": {"ignore": True}})
    schema = pq.read_metadata(path).schema
    assert [
        [schema.column(leaf).path for leaf in own[0].parts[0].projection.needed]
        for own in (inputs.plan.label_tasks, inputs.plan.prediction_tasks)
    ] == [
        ["document_id", "header.a.value"],
        ["document_id", "header.a.value", "header.a.confidence"],
    ]


@pytest.fixture(scope="module", params=["documents", "values", "maps"])
def orders(request, tmp_path_factory):
    return write_orders(tmp_path_factory.mktemp("orders"), 1200, Shape(layout=request.param))


def test_streaming_in_small_chunks_changes_nothing(tmp_path, orders, monkeypatch):
    whole = Inputs(tmp_path, *orders).predictions()
    monkeypatch.setattr(parquet_reader, "STREAM_BYTES", 0)
    monkeypatch.setattr(tasks, "CHUNK_BYTES", 50_000)
    inputs = Inputs(tmp_path, *orders)
    [task] = inputs.plan.prediction_tasks
    sizes = [batch.records.nbytes for batch in read_task(task, inputs.settings, inputs.days)]
    assert len(sizes) > 10 and max(sizes) < 100_000
    assert by_document(inputs.predictions()) == by_document(whole)


def test_a_filter_keeps_exactly_the_labels_of_the_predicted_ids(tmp_path, orders, monkeypatch):
    monkeypatch.setattr(tasks, "CHUNK_BYTES", 50_000)
    day = DAY + timedelta(3)
    inputs = Inputs(tmp_path, *orders, Days(day, day))
    ids = sorted(set(column(inputs.predictions(), "document_id")))
    hashes = read_id_hashes(*inputs.plan.prediction_tasks, inputs.days)
    assert 100 < len(ids) < 300 and hashes.tolist() == sorted(hash_ids(pa.array(ids)).tolist())
    every = by_document(inputs.labels())
    assert by_document(inputs.labels(IdFilter(hashes))) == {key: every[key] for key in ids}


def test_a_filter_keeps_labels_with_no_id_and_may_keep_those_of_the_days(tmp_path):
    truth = days_of_documents(3) | {"document_id": [0, 1, 2, 3, 4, None]}
    inputs, zero = Inputs(tmp_path, truth, days=ONE_DAY), hash_ids(pa.array([0]))
    for only, ids in [
        (IdFilter(zero[:0]), [None]),
        (IdFilter(zero), ["0", None]),
        (IdFilter(zero, or_in_days=True), ["0", "2", "3", None]),
    ]:
        assert column(inputs.labels(only), "document_id") == ids


def test_tasks_are_even_in_number_and_size_and_cover_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "TASK_BYTES", 1 << 20)
    data = days_of_documents(40, each=1000)
    inputs = Inputs(tmp_path, predictions=write(tmp_path / "p", data, row_group_size=500))
    copies = pickle.loads(pickle.dumps(inputs.plan)).prediction_tasks
    rows = [sum(group.rows for part in task.parts for group in part.splits) for task in copies]
    assert len(copies) == 6 and max(rows) - min(rows) <= 1000
    assert row_groups(inputs) == list(range(80))
    assert (inputs.plan.buckets, Inputs(tmp_path).plan.buckets) == (2, 1)


@pytest.mark.parametrize("length", [10, 1000, 30_000])
def test_the_size_of_repeated_texts_is_not_hidden_by_their_dictionary(tmp_path, length):
    data = {"document_id": range(2000), "total": ["x" * length] * 2000}
    inputs = Inputs(tmp_path, predictions=data)
    [task] = inputs.plan.prediction_tasks
    real = sum(batch.records.nbytes for batch in read_task(task, inputs.settings, inputs.days))
    assert real / 4 < task.parts[0].splits[0].size < real * 4


def test_labels_are_filtered_only_when_they_far_outnumber_the_predictions(tmp_path):
    data = days_of_documents(40, each=1000)
    path = write(tmp_path / "in", data, row_group_size=1000)
    assert Inputs(tmp_path, path, path, ONE_DAY, header={"total": {}}).plan.filtered
    assert not Inputs(tmp_path, path, path, Days(DAY), header={"total": {}}).plan.filtered


def test_tiny_files_share_a_batch_and_keep_their_own_names(tmp_path):
    for number in range(40):
        write(
            tmp_path / f"p/customer={number % 3}/{number}", {"document_id": [number], "total": [1]}
        )
    inputs = Inputs(tmp_path, predictions=tmp_path / "p", slices=["customer"])
    [task] = inputs.plan.prediction_tasks
    assert len(list(read_task(task, inputs.settings, inputs.days))) == 1
    for record in inputs.predictions():
        name = f"customer={record['slice:customer']}/{record['document_id']}"
        assert inputs.plan.files[record["file"]].endswith(name)


@pytest.mark.external
@pytest.mark.parametrize("stream", [False, True])
def test_little_more_than_the_needed_columns_is_fetched(
    tmp_path, monkeypatch, shim, bucket, stream
):
    monkeypatch.setattr(parquet_reader, "STREAM_BYTES", 0 if stream else 1 << 40)
    table = pq.read_table(write_orders(tmp_path, 6000)[1])
    scans = np.random.default_rng(0).bytes(500 * len(table))
    table = table.add_column(1, "scan", [[scans[n : n + 500] for n in range(0, len(scans), 500)]])
    path = write(tmp_path / "p", table, row_group_size=2000)
    storage.write_bytes(f"{bucket}/p/a", path.read_bytes())
    assert len(predicted(tmp_path, f"{bucket}/*/a", slices=["customer"])) == 6000
    groups = pq.read_metadata(path).to_dict()["row_groups"]
    chunks = [chunk for group in groups for chunk in group["columns"]]
    needed = sum(one["total_compressed_size"] for one in chunks if one["path_in_schema"] != "scan")
    assert needed <= shim.fetched.total() <= 1.2 * needed


@pytest.mark.external
def test_small_files_in_a_bucket_are_read_in_order_and_a_bad_one_is_named(tmp_path, bucket):
    for number in range(70):
        path = write(tmp_path / "one", {"document_id": [number], "total": ["1"]})
        storage.write_bytes(f"{bucket}/date={DAY}/{number:02}", path.read_bytes())
    inputs = Inputs(tmp_path, predictions=bucket, days=ONE_DAY)
    assert column(inputs.predictions(), "document_id") == [*map(str, range(70))]
    inputs.plan = pickle.loads(pickle.dumps(inputs.plan))  # as a worker gets it, without footers
    storage.write_bytes(f"{bucket}/date={DAY}/33", bytes(path.stat().st_size))
    with pytest.raises(DocscoreError, match="/33: it is not a Parquet file"):
        inputs.predictions()


def test_a_file_on_both_sides_is_noted(tmp_path):
    file = write(tmp_path / "both.parquet", PLAIN)
    assert "read as labels and as predictions" in Inputs(tmp_path, file, file).plan.notes[0]


def test_a_prediction_file_without_fields_is_noted(tmp_path):
    write(tmp_path / "p" / "a.parquet", PLAIN)
    write(tmp_path / "p" / "b.parquet", [{"document_id": "2", "name": "total", "text": "1"}])
    notes = " ".join(Inputs(tmp_path, predictions=tmp_path / "p").plan.notes)
    assert "have `name`, `text`, no column holds fields" in notes
