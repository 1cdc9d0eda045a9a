import io
import pickle
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge, merge_day
from docscore.transforms.aggregate.tables import day_tables
from docscore.transforms.core.errors import UsageError
from docscore.transforms.schema import sums as kinds
from docscore.transforms.schema.tables import TABLES
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import find_rows, group_rows
from docscore.transforms.store import sums as sums_module
from docscore.transforms.store.sums import Sums, read_settings_hash, read_sums, write_sums
from tests.builders import DAY, scored, sums_file
from tests.transforms.aggregate.summaries import (
    header,
    mixed_documents,
    pick,
    sums_of,
    tables_of,
    where,
)

SLICED = Settings(slices=["customer", ["customer", "language"]])


@pytest.fixture(scope="module")
def documents():
    return mixed_documents(1500)


@pytest.fixture(scope="module")
def whole(documents):
    return sums_of(*documents, SLICED)


def assert_close(first, second):
    assert first.schema == second.schema
    for name, a, b in zip(first.column_names, first.columns, second.columns, strict=True):
        if a.type == pa.float64():
            np.testing.assert_allclose(a.to_numpy(), b.to_numpy(), 1e-9, 1e-7, err_msg=name)
        else:
            assert a.to_pylist() == b.to_pylist(), name


def test_parts_merge_into_the_whole(documents, whole, monkeypatch):
    monkeypatch.setattr("docscore.transforms.aggregate.merge._ROWS_BEFORE_ADDING", 10)
    parts = (
        sums_of(
            *([d for d in side if int(d["document_id"][1:]) % 7 == n] for side in documents), SLICED
        )
        for n in reversed(range(7))
    )
    merged = merge_day(pickle.loads(pickle.dumps(part)) for part in parts)
    assert merged.tables.keys() == whole.tables.keys()
    assert (
        max(whole[kinds.SUGGESTION_SUMS]["unweighted_count"].to_pylist()) > 64
    )  # so it is sampled
    for kind in whole.tables:
        assert_close(merged[kind], whole[kind])
    expected = day_tables(whole, SLICED)
    for name, table in day_tables(merged, SLICED).items():
        assert_close(table, expected[name])


def test_slices_do_not_move_the_whole(documents, whole):
    plain = sums_of(*documents)
    for kind, table in whole.without_slices().tables.items():
        assert_close(table, plain[kind])


def test_days_are_kept_apart():
    days = [DAY + timedelta(n) for n in (2, 0, 2)]
    predicted = [header(a="1") | {"day": day, "customer": "x"} for day in days]
    sums = sum_up(scored([], predicted, SLICED), SLICED)
    counts = {day: part[kinds.DOCUMENT_SUMS]["documents"].to_pylist() for day, part in sums.items()}
    assert counts == {days[0]: [2, 2, 2], DAY: [1, 1, 1]}


def test_rejects_are_counted_on_their_day():
    bad = header(a="1") | {"reason": "unreadable"}
    sums = sum_up(scored([], [bad, bad, bad | {"day": None}]), Settings())
    counts = {day: part[kinds.REJECT_SUMS]["rejected"].to_pylist() for day, part in sums.items()}
    assert counts == {DAY: [2], None: [1]}


@pytest.mark.parametrize("empty", [False, True])
def test_tables_match_their_declarations(whole, empty):
    for name, table in day_tables(Sums() if empty else whole, SLICED).items():
        assert table.schema == TABLES[name].schema
        keys = [tuple(row.values()) for row in table.select(TABLES[name].key).to_pylist()]
        assert len(set(keys)) == len(keys)
        assert bool(keys) != empty
        for column in table.columns:
            assert column.type != pa.float64() or np.isfinite(column.drop_null().to_numpy()).all()


@pytest.mark.parametrize("row_group", [700, 250_000])
def test_stored_sums_read_back(whole, monkeypatch, row_group):
    monkeypatch.setattr(sums_module, "_ROW_GROUP", row_group)
    monkeypatch.setattr(sums_module, "_SMALLEST_ROW_GROUP", row_group)
    file = io.BytesIO()
    write_sums(whole, "abc", file)
    assert pq.read_schema(file) == TABLES["sums"].schema
    file = sums_file(file)
    assert read_settings_hash(file) == "abc"
    stored = read_sums(file)
    for kind, table in whole.tables.items():
        assert_close(stored[kind], table)
    assert list(read_sums(file, [kinds.FIELD_SUMS]).tables) == [kinds.FIELD_SUMS]


def test_an_empty_day_is_stored_too():
    file = io.BytesIO()
    write_sums(Sums(), "abc", file)
    file = sums_file(file)
    assert (read_sums(file).tables, read_settings_hash(file)) == ({}, "")


def test_values_of_a_pair_of_slices_never_collide():
    pairs = [
        ("a / b", "c"),
        ("a", "b / c"),
        ("a /", "b"),
        ("a", "/ b"),
        ('"a / b"', "c"),
        ("N/A", None),
    ]
    predicted = [header(a="1") | {"x": x, "y": y} for x, y in pairs]
    rows = where(tables_of([], predicted, slices=[["x", "y"]])["quality"], slice_name="x / y")
    assert len(rows) == len(pairs)
    assert {'"a / b" / c', "N/A / (none)"} < {row["slice_value"] for row in rows}


def test_a_slice_value_named_all_is_not_the_whole():
    predicted = [header(a="1") | {"x": "all"}, header(a="1") | {"x": "b"}]
    rows = where(tables_of([], predicted, slices=["x"])["quality"], slice_value="all")
    assert [pick(row, "slice_name documents") for row in rows] == [("all", 2), ("x", 1)]


def test_ten_thousand_slice_values_a_day_and_no_more():
    settings = Settings(slices=["customer"])
    predicted = [{"header": {f"f{n % 400}": ("1", 0.9)}, "customer": str(n)} for n in range(10_001)]
    most, last = sums_of([], predicted[:-1], settings), sums_of([], predicted[-1:], settings)
    tables = day_tables(merge_day([most, most]), settings)
    assert (len(tables["quality"]), len(tables["fields"])) == (10_001, 10_400)
    with pytest.raises(UsageError, match="'customer' has over 10,000 values"):
        sums_of([], predicted, settings)

    def parts():
        yield from (most, last)
        pytest.fail("the merge went on")

    with pytest.raises(UsageError, match="'customer' has over 10,000 values"):
        merge_day(parts())
    assert len(merge([most, last])[kinds.DOCUMENT_SUMS]) == 10_002  # as the sums of two days


def test_keys_too_varied_for_one_integer():
    rng = np.random.default_rng(0)
    table = pa.table({name: rng.permutation(3000) for name in "abcdefg"})
    index, distinct = group_rows(pa.concat_tables([table, table]), table.column_names)
    assert distinct == table.take(np.argsort(table["a"]))
    assert index.tolist() == table["a"].to_pylist() * 2
    assert find_rows(table.slice(0, 3), table.slice(1), table.column_names).tolist() == [-1, 0, 1]


def test_parts_with_other_fields_and_one_name_in_two_sections():
    both = sums_of(
        [{"header": {"total": "1"}, "line_items": [{"total": "2"}]}], [header(total="9")]
    )
    other = sums_of([header(buyer="x", total="1")], [header(buyer="x")])
    cells = day_tables(merge([both, other, both]), Settings())["confusion"].to_pylist()
    assert [pick(cell, "section predicted_field true_field count") for cell in cells] == [
        ("header", "(none)", "total", 3),
        ("header", "buyer", "buyer", 1),
        ("header", "total", "(none)", 2),
        ("line_items", "(none)", "total", 2),
    ]
