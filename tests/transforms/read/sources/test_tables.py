"""Delta and Iceberg tables give the rows of their current snapshot."""

import gzip
import json
import pickle
import shutil
import subprocess
import sys
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.types import StringType

from docscore.tools.shift.copies import SOURCE_COLUMN
from docscore.transforms import storage
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.read import sources
from docscore.transforms.read.listing import list_input
from docscore.transforms.read.sources.formats import open_files
from docscore.transforms.read.sources.parquet import ParquetSource
from docscore.transforms.read.sources.source import Opening, Projection
from docscore.transforms.settings.models import Settings
from tests.pipeline.tools.shift import study
from tests.transforms.read.inputs import DAY, NOON, ONE_DAY, Inputs, column, predicted, write
from tests.transforms.read.sources.tables import documents, ids, new_iceberg, spark_tables, values

FORMATS = ["delta", "iceberg"]
FROM_SPARK = ["delta", "iceberg2", "iceberg3"]
SPARK_VALUES = {
    key: {"total": total, "line_items.article": f"A{key}"}
    for key, total in {"0": "0", "2": "21", "3": "30", "5": "50", "6": "60"}.items()
} | {"8": {"total": "80", "line_items.article": "A8", "note": "new"}}
SPARK_FIELDS = [{"document_id": "0", "total": "", "note": "", "line_items": [{"article": ""}]}]


def make(kind, root, by=None):
    """Write documents 1 to 3 on one day and 4 on the next, and then delete 2."""
    days = [documents("123", date=DAY), documents("4", date=DAY + timedelta(1))]
    if kind == "delta":
        for rows in days:
            write_deltalake(root, rows, mode="append", partition_by=by)
        table = DeltaTable(root)
    else:
        table = new_iceberg(root, days[0].schema)
        if by:
            table.update_spec().add_identity(by).commit()
        for rows in days:
            table.append(rows)
    table.delete("document_id = '2'")
    return table


def data_folder(kind, root):
    return root if kind == "delta" else root / "data"


def upload(folder, place):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        storage.write_bytes(f"{place}/{path.relative_to(folder)}", path.read_bytes())


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("given", [None, "parquet", "json", "own"])
def test_every_way_to_name_a_table_gives_its_snapshot(tmp_path, kind, given):
    make(kind, root := tmp_path / "lake/t")
    data = data_folder(kind, root)
    (tmp_path / "link").symlink_to(data)
    places = [root, root.parent, data, data / "*.parquet", root / "**", tmp_path / "link"]
    settings = {"format": kind if given == "own" else given}
    for place in [*places, tmp_path / "l?ke/**/*.parquet"]:
        assert ids(tmp_path, place, ground_truth=settings) == "134"


def test_delta_updates_overwrites_and_checkpoints(tmp_path):
    table = make("delta", root := tmp_path / "a b%20#é")
    table.create_checkpoint()
    table.update(new_values={"total": "9"}, predicate="document_id = '3'")
    (root / f"_delta_log/{0:020}.json").unlink()
    assert values(tmp_path, root) == {"1": {"total": "1"}, "3": {"total": "9"}, "4": {"total": "4"}}
    write_deltalake(root, documents("7", date=DAY), mode="overwrite")
    assert ids(tmp_path, root) == "7"


@pytest.mark.parametrize("kind", FORMATS)
def test_a_table_may_have_no_rows(tmp_path, kind):
    make(kind, tmp_path / "t", "date").delete()
    assert ids(tmp_path, tmp_path / "t") == ""


@pytest.mark.parametrize("name", FROM_SPARK)
def test_sparks_deleted_rows_and_changed_columns(tmp_path, name):
    root = spark_tables(tmp_path / "moved here") / name
    assert values(tmp_path, root, predictions=SPARK_FIELDS) == SPARK_VALUES
    assert ids(tmp_path, root) == "023568"
    other = [{"document_id": "0", "line_items": [{"article": ""}]}]
    unscored = Inputs(tmp_path, root, other).plan.unscored
    assert {field.path: n for field, n in unscored.items()} == {"header.note": 1, "header.total": 6}
    records = predicted(tmp_path, root, days=ONE_DAY)
    models = {record["document_id"]: record["model_version"] for record in records}
    assert sorted(models) == [*"02356"]
    assert models["0"] == models["2"] == "a b/c%" != models["5"]


def test_delta_columns_mapped_by_id(tmp_path):
    root = spark_tables(tmp_path) / "delta"
    for path in (root / "_delta_log").glob("*.json"):
        path.write_text(path.read_text().replace('mode":"name"', 'mode":"id"  '))
    assert DeltaTable(root).metadata().configuration["delta.columnMapping.mode"] == "id"
    assert values(tmp_path, root, predictions=SPARK_FIELDS) == SPARK_VALUES


def test_init_sees_the_rows_that_are_left(tmp_path):
    sides = ["--ground-truth", spark_tables(tmp_path) / "delta", "--predictions"]
    printed = study.docscore("init", *sides, tmp_path / "iceberg2")
    assert "in 6 labelled and 6 predicted documents" in printed.output


def test_shift_copies_no_deleted_page(tmp_path):
    plain = pq.read_table(study.write(tmp_path / "pages.parquet", study.receipts(3)))
    write_deltalake(tmp_path / "t", plain)
    gone, *left = plain["document_id"].to_pylist()
    DeltaTable(tmp_path / "t").delete(f"document_id = '{gone}'")
    study.shift(tmp_path / "t", tmp_path / "out", "--shift", "lookalike")
    copies = pq.read_table(tmp_path / "out/pages")[SOURCE_COLUMN]
    assert set(copies.to_pylist()) == set(left)


@pytest.mark.external
@pytest.mark.parametrize("name", FROM_SPARK)
def test_tables_in_a_bucket(tmp_path, bucket, name):
    upload(spark_tables(tmp_path / "all") / name, f"{bucket}/t")
    for place in ("", "/t", "/t/**/*.parquet", *(["/t/data"] if name != "delta" else [])):
        assert values(tmp_path, bucket + place, predictions=SPARK_FIELDS) == SPARK_VALUES


@pytest.mark.external
def test_looking_upwards_in_a_bucket(tmp_path, bucket, shim):
    write(tmp_path / "plain/a.parquet", documents("12"))
    upload(tmp_path / "plain", f"{bucket}/x/plain")
    asked = []

    def deny(method, path):
        if "_delta_log" in path or "metadata" in path:
            asked.append(path)
            return status
        return None

    shim.fail_before, status = deny, None
    assert len(list_input(f"{bucket}/x/plain").files) == 1 and len(asked) == 2 * 3
    status = 403
    assert ids(tmp_path, f"{bucket}/x/plain") == "12"
    status = 400  # says nothing about what is there
    with pytest.raises(DocscoreError, match="Cloud Storage failed"):
        list_input(f"{bucket}/x/plain")


@pytest.mark.parametrize("kind", FORMATS)
def test_plain_data_files_stay_parquet_and_other_days_are_skipped(tmp_path, kind):
    make(kind, tmp_path / "t", "date")
    inputs = Inputs(tmp_path, predictions=tmp_path / "t", days=ONE_DAY)
    [[part]] = [task.parts for task in inputs.plan.prediction_tasks]
    assert type(part.source) is ParquetSource
    assert column(inputs.predictions(), "document_id") == ["1", "3"]


@pytest.mark.parametrize("kind", FORMATS)
def test_part_of_a_table(tmp_path, kind):
    make(kind, root := tmp_path / "t", "date")
    day = data_folder(kind, root) / f"date={DAY}"
    assert ids(tmp_path, day) == ids(tmp_path, f"{day.parent}/*-02/*.parquet") == "13"
    assert "1 of the 2 data files" in Inputs(tmp_path, day).plan.notes[0]
    stale, current = sorted(day.glob("*.parquet"), key=lambda p: -pq.read_metadata(p).num_rows)
    assert ids(tmp_path, current) == "13"
    write(root / "extra/a.parquet", documents("9"))
    for place in (stale, root / "extra", root / ("_delta_log" if kind == "delta" else "metadata")):
        with pytest.raises(UsageError, match=f"none of the current data files .* Give {root} "):
            list_input(str(place))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_glob_that_cuts_through_a_partition_is_refused(tmp_path, kind):
    make(kind, root := tmp_path / "t")
    with pytest.raises(UsageError, match=f"only some .* Give {root} "):
        list_input(list_input(str(root)).files[0].path + "*")


def test_a_partition_column_that_is_no_field_is_noted(tmp_path):
    rows = documents("1", currency="EUR", date=DAY, model_version="v1")
    write_deltalake(root := tmp_path / "t", rows, partition_by=rows.schema.names[2:])
    notes = [note for note in Inputs(tmp_path, predictions=root).plan.notes if "partition" in note]
    assert len(notes) == 1 and "`currency` is not scored" in notes[0]


def test_a_partition_is_refused_if_older_files_may_hold_its_rows(tmp_path):
    table = make("iceberg", root := tmp_path / "t")
    table.update_spec().add_identity("date").commit()
    table.append(documents("5", date=DAY))
    assert ids(tmp_path, root) == "1345"
    with pytest.raises(UsageError, match="only some"):
        list_input(f"{root}/data/date={DAY}")


def test_tables_and_plain_files_side_by_side(tmp_path):
    root = tmp_path / "in"
    make("delta", root / "t")
    write(root / "data/a.parquet", documents("5"))
    (root / "metadata").mkdir()
    (root / "metadata/6.metadata.json").write_text('{"document_id": "6", "total": "6"}')
    assert ids(tmp_path, root) == "13456"
    assert (ids(tmp_path, root / "data"), ids(tmp_path, root / "**/*.json")) == ("5", "6")
    with pytest.raises(UsageError, match=r'format = "delta".* is in no table'):
        ids(tmp_path, root, ground_truth={"format": "delta"})
    make("iceberg", root / "t/inner")
    with pytest.raises(UsageError, match=r"Iceberg table at .* inside the Delta table"):
        ids(tmp_path, root)


@pytest.mark.parametrize("name", ["out", "_trash"])
def test_an_excluded_or_hidden_table_is_left_alone(tmp_path, name):
    plain = write(tmp_path / "a.parquet", documents("1"))
    storage.write_bytes(f"{tmp_path}/{name}/t/_delta_log/{0:020}.json", b"damaged")
    files = list_input(str(tmp_path), exclude=[f"{tmp_path}/out"]).files
    assert [file.path for file in files] == [str(plain)]


def test_a_parent_that_may_not_be_listed(tmp_path, monkeypatch):
    def locked(folder):
        raise PermissionError(13, "Permission denied", folder)

    make("delta", tmp_path / "t", "date")
    plain = write(tmp_path / "plain/a.parquet", documents("9"))
    monkeypatch.setattr(storage, "list_names", locked)
    assert (ids(tmp_path, plain), ids(tmp_path, tmp_path / f"t/date={DAY}")) == ("9", "13")


@pytest.mark.parametrize("kind", FORMATS)
def test_the_snapshot_is_fixed_at_launch(tmp_path, kind):
    table = make(kind, tmp_path / "t")
    inputs = pickle.loads(pickle.dumps(Inputs(tmp_path, tmp_path / "t")))
    table.delete()
    assert sorted(column(inputs.labels(), "document_id")) == [*"134"]


def test_deleted_rows_across_row_groups_and_batches(tmp_path):
    rows = pa.table({"document_id": range(50_000), "total": range(50_000)})
    write_deltalake(tmp_path, rows)
    [file] = list_input(str(tmp_path)).files
    size = write(file.path, rows, row_group_size=10_000).stat().st_size
    deleted = pa.array([0, 9_999, *range(10_000, 20_000), *range(30_001, 50_000, 7)]).to_numpy()
    file = file._replace(size=size, in_table=file.in_table._replace(deleted=deleted))
    [source] = open_files([file], Opening("ground_truth", Settings()))
    splits = [*source.splits(Projection((0,)))]
    sent = pickle.dumps(source)
    assert len(sent) < 3_000
    with pickle.loads(sent).open() as read:
        batches = [batch for split in splits for batch in read(split, [0], 999)]
    assert max(map(len, batches)) == 999
    left = pa.Table.from_batches(batches).to_pydict()
    assert left == {"document_id": sorted({*range(50_000)} - {*deleted})}
    assert sum(split.rows for split in splits) == len(left["document_id"])


def test_a_time_added_later_is_null_in_older_rows(tmp_path):
    write_deltalake(tmp_path / "t", documents("1"))
    later = documents("2", processed_at=NOON)
    write_deltalake(tmp_path / "t", later, mode="append", schema_mode="merge")
    plain = pa.concat_tables([documents("1"), later], promote_options="default")

    def read(data):
        records = predicted(tmp_path, data, days=ONE_DAY)
        return {record["document_id"]: (record["reason"], record["cells"]) for record in records}

    assert read(tmp_path / "t") == read(plain)


def test_iceberg_columns_are_followed_by_id(tmp_path):
    cell = pa.struct({"value": pa.string(), "confidence": pa.float64()})
    header = pa.array([[("order", {"value": "7", "confidence": 0.5})]], pa.map_(pa.string(), cell))
    rows = documents("1", tax="9", line_items=[{"old": "x"}]).append_column("header", header)
    table = new_iceberg(tmp_path / "t", rows.schema)
    table.append(rows)
    for old, new in (("total", "x"), ("tax", "total"), ("x", "tax")):
        table.update_schema().rename_column(old, new).commit()
    table.update_schema().add_column(("line_items", "article"), StringType()).commit()
    table.update_schema().delete_column("line_items.element.old").commit()
    table.update_schema().add_column(("header", "page"), StringType()).commit()
    [source] = open_files(list_input(f"{tmp_path}/t").files, Opening("ground_truth", Settings()))
    with source.open() as read:
        [split] = source.splits(Projection((0,)))
        [whole], [added] = read(split, range(8), 10), read(split, [3], 10)
    assert whole.to_pylist() == [
        {
            "document_id": "1",
            "tax": "1",
            "total": "9",
            "line_items": [{"article": None}],
            "header": [{"key": "order", "value": {"value": "7", "confidence": 0.5, "page": None}}],
        }
    ]
    assert added.to_pylist() == [{"line_items": [{"article": None}]}]


def test_iceberg_files_without_ids_and_outside_the_folder(tmp_path):
    rows = documents("12").rename_columns(["document_id", "amount"])
    table = new_iceberg(tmp_path / "t", rows.schema)
    table.add_files([str(write(tmp_path / "hive/a.parquet", rows))])
    table.update_schema().rename_column("amount", "total").commit()
    assert values(tmp_path, tmp_path / "t") == {"1": {"total": "1"}, "2": {"total": "2"}}
    assert "outside its folder" in list_input(f"{tmp_path}/t").notes[0]
    with pytest.raises(DocscoreError, match=f"was written at {tmp_path}/t,"):
        list_input(str(shutil.copytree(tmp_path / "t", tmp_path / "copy")))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_copy_never_reads_the_original(tmp_path, kind):
    make(kind, tmp_path / "t")
    copy = shutil.copytree(tmp_path / "t", tmp_path / "t2")
    assert ids(tmp_path, copy) == "134"
    for path in copy.rglob("*.parquet"):
        path.unlink()
    with pytest.raises(DocscoreError, match=f"Cannot read {copy}/.*No such file"):
        ids(tmp_path, copy)


def test_choosing_icebergs_metadata(tmp_path):
    make("iceberg", root := tmp_path / "t")
    *_, older, latest = sorted((root / "metadata").glob("*.metadata.json"))
    assert (ids(tmp_path, older), ids(tmp_path, latest)) == ("1234", "134")
    (hint := root / "metadata/version-hint.text").write_text("2\n")
    assert ids(tmp_path, root) == "1234" and latest.name in list_input(str(root)).notes[0]
    hint.write_text("99")
    with pytest.raises(DocscoreError, match="names no single metadata file"):
        ids(tmp_path, root)
    hint.unlink()
    (root / "metadata/v10.gz.metadata.json").write_bytes(gzip.compress(older.read_bytes()))
    assert ids(tmp_path, root) == "1234"
    new_iceberg(root, documents("1").schema)
    with pytest.raises(DocscoreError, match="do not show which is current"):
        ids(tmp_path, root)


@pytest.mark.parametrize(
    ("content", "stored", "reason"),
    [
        (DataFileContent.EQUALITY_DELETES, FileFormat.PARQUET, "equality deletes"),
        (DataFileContent.DATA, FileFormat.ORC, "ORC files"),
    ],
)
def test_iceberg_files_that_cannot_be_applied(tmp_path, content, stored, reason):
    table = make("iceberg", tmp_path)
    file = DataFile.from_args(
        content=content,
        file_path=f"{tmp_path}/data/x",
        file_format=stored,
        partition=[],
        record_count=1,
        file_size_in_bytes=1,
    )
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(file)
    with pytest.raises(DocscoreError, match=f"table at {tmp_path}: it has {reason}"):
        list_input(str(tmp_path))


FEATURES = {"readerFeatures": ["future"], "writerFeatures": ["future"]}
ADDED = {"partitionValues": {}, "size": 1, "modificationTime": 1, "dataChange": True}


@pytest.mark.parametrize(
    ("version", "action"),
    [
        (3, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **FEATURES}}),
        (3, {"protocol": {"minReaderVersion": 4, "minWriterVersion": 7}}),
        (3, {"add": {"path": "file:///elsewhere/a.parquet", **ADDED}}),
        (3, {"add": "SECRET"}),
        (5, {"commitInfo": {}}),
    ],
    ids=["a feature", "a version", "a clone", "damage", "a gap"],
)
def test_delta_logs_that_cannot_be_followed(tmp_path, version, action):
    make("delta", tmp_path)
    (tmp_path / f"_delta_log/{version:020}.json").write_text(json.dumps(action))
    with pytest.raises(DocscoreError, match=f"Cannot read the Delta table at {tmp_path}") as error:
        list_input(str(tmp_path))
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("delta", "*.bin"),
        ("delta", "*.checkpoint.*.parquet"),
        ("delta", "*8.checkpoint.*.json"),
        ("iceberg2", "*-deletes.parquet"),
        ("iceberg2", "*-m0.avro"),
        ("iceberg3", "*.puffin"),
    ],
)
def test_a_table_that_lacks_files_is_refused(tmp_path, name, lost):
    for path in (root := spark_tables(tmp_path) / name).rglob(lost):
        path.unlink()
    with pytest.raises(DocscoreError, match=f"table at {root}"):
        list_input(str(root))


@pytest.mark.parametrize(("kind", "library"), [("delta", "deltalake"), ("iceberg", "pyiceberg.io")])
def test_without_the_extra(tmp_path, monkeypatch, kind, library):
    make(kind, tmp_path)
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"{sources.__name__}.{kind}", raising=False)
    monkeypatch.delattr(sources, kind, raising=False)
    with pytest.raises(UsageError, match=rf"^[^\n]*pip install 'docscore\[{kind}\]'[^\n]*$"):
        list_input(str(tmp_path))


def test_plain_files_import_neither_library(tmp_path):
    script = (
        "import sys; from docscore.transforms.read import plan; plan.list_input(sys.argv[1]); "
        "assert not {'deltalake', 'pyiceberg'} & sys.modules.keys()"
    )
    subprocess.run(
        [sys.executable, "-c", script, write(tmp_path / "a", documents("1"))], check=True
    )
