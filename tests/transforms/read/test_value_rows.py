import itertools
import random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.orders import Shape, write_orders
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.scalars import hash_ids
from tests.transforms.read.inputs import (
    NOON,
    Inputs,
    by_document,
    column,
    labelled,
    predicted,
    write,
)


def rows(*names_and_rows):
    names, *values = names_and_rows
    return dict(zip(names.split(), map(list, zip(*values, strict=True)), strict=True))


def test_header_line_item_and_entity_rows_form_one_record(tmp_path):
    data = rows(
        "document_id field value line_item start end confidence",
        (1, "total", "12,50", None, None, None, 0.5),
        (2, None, None, None, None, None, None),
        (1, "total", "3", 4, None, None, None),
        (1, "person", "Ada", None, 0, 3, 0.25),
        (1, "po", None, None, None, None, 0.1),
    )
    first, second = predicted(tmp_path, data)
    assert first["cells"] == [
        ("entities.person", -1, "0:3", 0.25),
        ("line_items.total", 4, "3", None),
        ("total", -1, "12.5", 0.5),
    ]
    assert (first["whole"], first["sections"]) == (False, 0b111)
    assert (second["document_id"], second["cells"]) == ("2", [])


def test_entities_need_no_value_column_but_then_need_a_span(tmp_path):
    data = rows(
        "document_id field start end", (1, "a", 0, 3), (2, None, None, None), (3, "a", None, None)
    )
    entity, empty, bad = labelled(tmp_path, data)
    assert (entity["cells"], entity["sections"]) == ([("entities.a", -1, "0:3", None)], 0b100)
    assert empty["reason"] is None and "`start` and `end`" in bad["reason"]


def test_records_split_where_a_document_column_differs(tmp_path):
    later = NOON.replace(hour=13)
    data = rows(
        "document_id processed_at model_version customer field value",
        *[(1, NOON, "v1", "a", "x", "1"), (1, NOON, "v2", "a", "x", "2")],
        *[(1, later, "v1", "a", "x", "3"), (1, NOON, "v1", None, "x", "4")],
        (1, NOON, "v1", "a", "y", "5"),
    )
    records = predicted(tmp_path, data, slices=["customer"])
    assert [[cell[2] for cell in record["cells"]] for record in records] == [
        *(["1", "5"], ["2"], ["3"], ["4"])
    ]


@pytest.mark.parametrize(("revisions", "cells"), [("value", [("po", -1, "", None)]), (None, [])])
@pytest.mark.parametrize("absent", [None, " ", [], [None]], ids=repr)
def test_an_absent_value_deletes_only_under_value_revisions(tmp_path, revisions, cells, absent):
    data = rows("document_id field value", (1, "po", absent))
    [record] = labelled(tmp_path, data, ground_truth={"revisions": revisions})
    assert record["cells"] == cells


def test_line_item_labels_agree_between_files_and_types(tmp_path):
    labels = [0, 7, -1, -2, 999_999_999, 10**9, -(2**40), None]
    columns = {
        "integers": labels,
        "floats": [float("nan") if label is None else float(label) for label in labels],
        "texts": ["" if label is None else f" {label}" for label in labels],
    }
    for name, line_items in columns.items():
        data = {"document_id": [name] * 8, "field": ["a"] * 8, "value": [*"abcdefgh"]}
        write(tmp_path / "t" / name, data | {"line_item": line_items})
    write(tmp_path / "t/small", rows("document_id field value line_item", ("small", "a", "b", 7)))
    found = by_document(labelled(tmp_path, tmp_path / "t"))
    assert found["integers"] == found["floats"] == found["texts"]
    assert len({cell[1] for cell in found["texts"]}) == len(labels)
    assert [cell for cell in found["texts"] if cell[1] == -1] == [("a", -1, "h", None)]
    assert found["small"][0] in found["texts"]


def test_labels_whose_hashes_clash_stay_two_line_items(tmp_path):
    labels = pa.array([f"row-{n}" for n in range(300_000)])
    numbers = hash_ids(labels) % np.uint64(2**32 - 1)
    distinct, counts = np.unique(numbers, return_counts=True)
    pair = labels.filter(numbers == distinct[counts > 1][0]).to_pylist()
    data = rows("document_id field line_item value", *((1, f, p, p) for f in "ab" for p in pair))
    [record] = labelled(tmp_path, data)
    assert len({cell[1] for cell in record["cells"]}) == 2
    assert len({cell[1:3] for cell in record["cells"]}) == 2


def test_fields_are_renamed_ignored_and_spelled_by_their_own_rule(tmp_path):
    data = rows(
        "document_id field value", (1, "sum ", "€5,00"), (1, "note", "x"), (1, "sku", "1,0")
    )
    header = {"total": {"type": "number"}, "note": {"ignore": True}, "sku": {"type": "text"}}
    [record] = labelled(tmp_path, data, ground_truth={"fields": {"total": "sum"}}, header=header)
    assert record["cells"] == [("sku", -1, "1,0", None), ("total", -1, "5", None)]


def test_the_field_may_be_a_folder_key(tmp_path):
    for field, number in itertools.product("ab", "12"):
        write(tmp_path / f"t/field={field}/{number}", {"document_id": [number], "value": [field]})
    cells = [("a", -1, "a", None), ("b", -1, "b", None)]
    assert by_document(labelled(tmp_path, tmp_path / "t")) == {"1": cells, "2": cells}


def test_scattered_rows_gather_into_one_record_a_document(tmp_path):
    values = [(f"d{n}", f"f{field}", f"{n}/{field}") for n in range(30) for field in range(400)]
    random.Random(0).shuffle(values)
    records = labelled(tmp_path, rows("document_id field value", *values))
    assert sorted(column(records, "document_id")) == sorted({value[0] for value in values})
    found = [(r["document_id"], cell[0], cell[2]) for r in records for cell in r["cells"]]
    assert sorted(found) == sorted(values)


def test_values_that_pose_as_field_names_are_refused(tmp_path):
    data = {"document_id": [1] * 10_001, "field": range(10_001), "value": [1] * 10_001}
    with pytest.raises(UsageError, match="over 10,000 distinct field names"):
        labelled(tmp_path, data)


def test_the_three_layouts_of_the_same_orders_read_alike(tmp_path):
    found = []
    for layout in ("documents", "values", "maps"):
        truth, predictions = write_orders(tmp_path / layout, 500, Shape(layout=layout))
        inputs = Inputs(tmp_path, truth, predictions, line_items={"quantity": {"type": "text"}})
        found.append((by_document(inputs.labels()), by_document(inputs.predictions())))
    assert found[0] == found[1] == found[2]
    assert sum(map(len, found[0][1].values())) > 500 * 30


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_rows_with_no_id_count_as_the_documents_that_they_seem_to_be(tmp_path, missing):
    places = [("total", None), ("total", 0), ("sku", 0), ("total", 1)]
    values = [(key, *place, "x") for key in (missing, 1.0, missing, missing) for place in places]
    records = labelled(tmp_path, rows("document_id field line_item value", *values))
    assert column(records, "document_id") == [None, "1", None, None]
