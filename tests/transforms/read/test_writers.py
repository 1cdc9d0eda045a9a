"""The same two orders, as real libraries write them."""

from datetime import date
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.orders import Shape, write_orders
from docscore.transforms.settings.models import Settings
from tests.builders import read_tables
from tests.transforms.read.inputs import (
    DAY,
    NOON,
    ONE_DAY,
    Inputs,
    by_document,
    column,
    predicted,
    records_of,
    write,
)

EXPECTED = {
    "17": [
        ("due", -1, "2026-03-04", None),
        ("line_items.sku", 0, "Größe 7", None),
        ("line_items.sku", 1, "b", None),
        ("total", -1, "12.5", 0.9),
    ],
    "18": [],
}
HEADER = {"total": Decimal("12.50"), "total_confidence": 0.9, "due": date(2026, 3, 4), "po": None}
ROWS = [
    {
        "document_id": 17,
        "processed_at": NOON,
        "header": HEADER,
        "line_items": [{"sku": "Größe 7"}, {"sku": "b"}],
    },
    {"document_id": 18, "processed_at": NOON, "header": None, "line_items": []},
]
VALUE_ROWS = {
    "Document_ID ": [17, 17, 17, 17, 18],
    "FIELD": ["total", "due", "sku", "sku", None],
    "value": ["12,50", "4.3.2026", "Größe 7", "b", None],
    "line_item": [None, None, 0, 1, None],
    "confidence": [0.9, None, None, None, None],
    "date": [DAY] * 5,
    "shadow": [None] * 5,
}


def pandas_documents(path):
    frame = pd.DataFrame(ROWS, index=[5, 9]).astype({"document_id": float})
    frame.assign(processed_at=frame.processed_at.astype("datetime64[ns, UTC]")).to_parquet(path)


def pandas_values(path):
    frame = pd.DataFrame(VALUE_ROWS).astype({"FIELD": "category", "confidence": "float32"})
    frame["value"] = pd.Categorical(frame["value"], ordered=True)
    frame.to_parquet(path, partition_cols=["date"], row_group_size=2)
    pd.DataFrame().to_parquet(path / "empty.parquet")


def pandas_index(path):
    pd.DataFrame(ROWS).convert_dtypes().set_index("document_id").to_parquet(path)


def polars_documents(path):
    pl.DataFrame(ROWS).write_parquet(path)


def polars_values(path):
    frame = pl.DataFrame(VALUE_ROWS).cast({"FIELD": pl.Enum(["total", "due", "sku"])})
    frame.cast({"value": pl.Categorical}).write_parquet(path, partition_by="date")


def polars_views(path):
    table = pl.DataFrame(VALUE_ROWS).to_arrow(compat_level=pl.CompatLevel.newest())
    assert table["value"].type == pa.string_view()
    write(path, table)


def polars_from_maps(path):
    duckdb_maps(path.with_name("maps"))
    pl.read_parquet(path.with_name("maps")).write_parquet(path)


def duckdb_documents(path):
    _copy(
        pa.Table.from_pylist(ROWS), "SELECT *, NULL AS entities FROM data", path, "FORMAT parquet"
    )


def duckdb_values(path):
    options = "FORMAT parquet, PARTITION_BY (date, shadow), PARQUET_VERSION v2"
    _copy(pa.table(VALUE_ROWS), "FROM data", path, options)


def duckdb_maps(path):
    query = """
        SELECT document_id::DECIMAL(38, 0) AS document_id, '2026-03-02 12:00:00+00' AS processed_at,
            MAP {'total': {'value': header.total::TEXT, 'confidence': 0.9, 'box': [1]},
                 'due': {'value': header.due::TEXT, 'confidence': NULL, 'box': []}} AS header,
            [MAP {'sku': item.sku} FOR item IN line_items] AS line_items
        FROM data"""
    _copy(pa.Table.from_pylist(ROWS), query, path, "FORMAT parquet")


def _copy(table, query, path, options):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.register("data", table)
        connection.execute(f"COPY ({query}) TO '{path}' ({options})")


def spark_style(path):
    table = pa.Table.from_pylist(ROWS)
    options = {"use_compliant_nested_type": False, "store_decimal_as_integer": True}
    write(path / "part-00000.snappy.parquet", table, flavor="spark", store_schema=False, **options)
    write(path / "part-00001.snappy.parquet", table[:0], flavor="spark")
    for name in ("_SUCCESS", ".part-00000.snappy.parquet.crc", "_temporary/0/part-2.parquet"):
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text("no Parquet")


def bigquery_style(path):
    """No file ending, maps as records, text as bytes, and lists loaded without inference."""
    items = [{"element": {"sku": item["sku"].encode()}} for item in ROWS[0]["line_items"]]
    header = [
        {"key": "total", "value": {"value": "12.500000000", "confidence": Decimal("0.900000000")}},
        {"key": "due", "value": {"value": "2026-03-04", "confidence": None}},
    ]
    data = {
        "document_id": pa.array([Decimal(17), Decimal(18)], pa.decimal256(76, 38)),
        "processed_at": ["2026-03-02 12:00:00 UTC"] * 2,
        "header": [header, []],
        "line_items": [{"list": items}, None],
    }
    write(path / "000000000000", data, store_schema=False)


def legacy_lists(path):
    """Old Spark and parquet-avro wrote a list in two levels, with no group for the element."""
    required = pa.list_(pa.field("element", pa.struct([("sku", pa.string())]), nullable=False))
    table = pa.Table.from_pylist(ROWS)
    table = table.set_column(3, "line_items", table["line_items"].cast(required))
    data = write(path, table, store_schema=False).read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = data[start:-8]
    # In Thrift: `repeated list` with one child, then `required element`, become `repeated array`.
    three_levels = b"\x35\x04\x18\x04list\x15\x02\x00\x35\x00\x18\x07element"
    assert footer.count(three_levels) == 1
    footer = footer.replace(three_levels, b"\x35\x04\x18\x05array")
    footer = footer[:3] + bytes([footer[3] - 0x10]) + footer[4:]  # one schema element fewer
    path.write_bytes(data[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    assert pq.read_metadata(path).schema.column(6).path == "line_items.array.sku"


@pytest.mark.parametrize(
    "writer",
    [
        *(pandas_documents, pandas_values, pandas_index),
        *(polars_documents, polars_values, polars_views, polars_from_maps),
        *(duckdb_documents, duckdb_values, duckdb_maps),
        *(spark_style, bigquery_style, legacy_lists),
    ],
)
def test_every_writer_gives_the_same_documents(tmp_path, writer):
    writer(tmp_path / "written")
    records = predicted(tmp_path, tmp_path / "written", days=ONE_DAY)
    assert by_document(records) == EXPECTED
    assert set(column(records, "day")) == {DAY}
    assert not any(column(records, "shadow"))


def test_a_polars_frame_in_memory_holds_nested_views():
    table = pl.DataFrame(ROWS).to_arrow(compat_level=pl.CompatLevel.newest())
    _, [batch] = read_tables(table, table, Settings(), ONE_DAY)
    assert by_document(records_of(batch)) == EXPECTED


@pytest.mark.parametrize("layout", ["documents", "values"])
def test_enough_orders_for_dictionaries_survive_each_writer(tmp_path, layout):
    table = pq.read_table(write_orders(tmp_path, 2100, Shape(layout=layout, rows=1))[1])
    pl.from_arrow(table).write_parquet(tmp_path / "polars")
    _copy(table, "FROM data", tmp_path / "duckdb", "FORMAT parquet, PARQUET_VERSION v2")
    plain = by_document(predicted(tmp_path, write(tmp_path / "plain", table, use_dictionary=False)))
    for name in ("polars", "duckdb"):
        inputs = Inputs(tmp_path, predictions=tmp_path / name)
        assert inputs.plan.prediction_tasks[0].parts[0].splits[0].dictionaries
        assert by_document(inputs.predictions()) == plain


def test_duckdb_uuids_are_their_text(tmp_path):
    key = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"
    query = f"SELECT '{key}'::UUID AS document_id, 1 AS total"
    _copy(pa.table({"a": [1]}), query, tmp_path / "p", "FORMAT parquet")
    assert column(predicted(tmp_path, tmp_path / "p"), "document_id") == [key]


def test_files_of_one_side_may_differ_in_columns_types_and_layout(tmp_path):
    write(tmp_path / "p/a", {"document_id": [1], "header": [{"total": 1.5}]})
    write(tmp_path / "p/b", {"document_id": ["2"], "header": [{"po": "x", "total": "1,5"}]})
    write(tmp_path / "p/c", {"document_id": [3.0], "field": ["total"], "value": [Decimal("1.50")]})
    write(tmp_path / "p/d", {"document_id": [4]})
    total = ("total", -1, "1.5", None)
    assert by_document(predicted(tmp_path, tmp_path / "p")) == {
        "1": [total],
        "2": [("po", -1, "x", None), total],
        "3": [total],
        "4": [],
    }
