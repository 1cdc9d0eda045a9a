import pyarrow as pa
import pytest

from docscore.transforms.core.errors import DocscoreError, UsageError
from tests.transforms.read.inputs import Inputs, column, labelled, predicted, write

CELL = pa.struct([("value", pa.string()), ("confidence", pa.float64())])


def cell(value, confidence=None):
    return {"value": value, "confidence": confidence}


def one(**columns):
    return {"document_id": ["1"], **{name: [value] for name, value in columns.items()}}


def cells_of(folder, data, **settings):
    [record] = predicted(folder, data, **settings)
    assert record["reason"] is None
    return record["cells"]


@pytest.mark.parametrize(
    "header",
    [
        pa.array([{"total": cell("12,50", 0.9)}]),
        pa.array([{"total": "12,50", "total_confidence": 0.9}]),
        pa.array([{"total": 12.5, "Total_Confidence ": "0.9"}]),
        pa.array([{"total": [cell("12.50", 0.9), None, cell(None, 7)]}]),
        pa.array([{"total": ["12.5"], "total_confidence": [0.9]}]),
        pa.array([{"total": cell(["12.5"], 0.9)}]),
        pa.array([{"total": {"box": [1, 2], "Value": "12.5", "CONFIDENCE": 0.9}}]),
        pa.array([[("total", cell("12.5", 0.9))]], pa.map_(pa.string(), CELL)),
        pa.array(
            [[("total", {"box": 3, **cell("12.5", 0.9)})]],
            pa.map_(pa.string(), pa.struct([("box", pa.int8()), *CELL])),
        ),
        pa.array([[("total", [cell("12.5", 0.9)])]], pa.map_(pa.string(), pa.list_(CELL))),
        pa.array(
            [[("total_confidence", "0.9"), ("po_confidence", "0.1"), ("total", "12.5")]],
            pa.map_(pa.string(), pa.string()),
        ),
        pa.array([[{"key": "total", "value": cell("12.5", 0.9)}]]),
    ],
    ids=lambda header: str(header.type),
)
def test_every_form_of_a_cell_reads_alike(tmp_path, header):
    data = {"document_id": [1], "header": header}
    assert cells_of(tmp_path, data) == [("total", -1, "12.5", 0.9)]


def test_line_items_are_numbered_by_position_and_absent_values_give_no_cell(tmp_path):
    rows = [{"sku": "a", "note": " "}, None, {"sku": None, "note": ""}, {"sku": "b", "note": "x"}]
    data = {"document_id": [1, 2, 3, 4], "line_items": [rows, None, [], rows[:1]]}
    assert column(predicted(tmp_path, data), "cells") == [
        [
            ("line_items.note", 3, "x", None),
            *(("line_items.sku", *at, None) for at in [(0, "a"), (3, "b")]),
        ],
        [],
        [],
        [("line_items.sku", 0, "a", None)],
    ]


def test_maps_take_confidences_from_their_own_row_and_each_field_its_own_rule(tmp_path):
    rows = [[("sku", "1,0"), ("n", "1,0")], [("n_confidence", "0.5"), ("n", "2"), ("x", "y")]]
    kind = pa.list_(pa.map_(pa.string(), pa.string()))
    data = {"document_id": [1], "line_items": pa.array([rows], kind)}
    assert cells_of(
        tmp_path, data, line_items={"sku": {"type": "text"}, "x": {"ignore": True}}
    ) == [
        ("line_items.n", 0, "1", None),
        ("line_items.n", 1, "2", 0.5),
        ("line_items.sku", 0, "1,0", None),
    ]


def test_one_confidence_serves_a_repeated_field_and_unequal_lists_are_rejected(tmp_path):
    assert cells_of(tmp_path, one(header={"po": ["a", "b"], "po_confidence": 0.5})) == [
        ("po", -1, "a", 0.5),
        ("po", -1, "b", 0.5),
    ]
    given = [[0.1], None, [0.2, 0.3]]
    headers = [{"po": ["a", "b"], "po_confidence": confidences} for confidences in given]
    short, none, whole = predicted(tmp_path, {"document_id": [1, 2, 3], "header": headers})
    assert "differ in length" in short["reason"]
    assert [found[3] for found in none["cells"] + whole["cells"]] == [None, None, 0.2, 0.3]


def test_flat_header_fields_have_a_confidence_in_the_predictions_or_are_named(tmp_path):
    truth = one(**{" TOTAL": "5", "po": "x", "reviewer": "z"})
    predictions = one(total="5", total_confidence=0.5, po="x", latency=3)
    inputs = Inputs(tmp_path, truth, predictions, header={"po": {}})
    assert inputs.labels()[0]["cells"] == [("po", -1, "x", None), ("total", -1, "5", None)]
    assert inputs.predictions()[0]["cells"] == [("po", -1, "x", None), ("total", -1, "5", 0.5)]
    assert "Columns of the ground truth not used: `reviewer`." in inputs.plan.notes
    assert "Columns of the predictions not used: `latency`." in inputs.plan.notes


def test_a_flat_column_of_cells_is_a_field(tmp_path):
    data = one(po=cell("a", 0.5), tags=[cell("b", 1.0)])
    assert cells_of(tmp_path, data) == [("po", -1, "a", 0.5), ("tags", -1, "b", 1)]


def test_flat_columns_answer_to_the_other_side_s_header(tmp_path):
    assert cells_of(tmp_path, one(total="5", latency=3)) == [("total", -1, "5", None)]


def test_field_names_that_differ_in_case_are_one_unless_a_file_tells_them_apart(tmp_path):
    truth = one(header={"InvoiceTotal": "1", "a": "2", "A": "3"})
    inputs = Inputs(tmp_path, truth, one(header={"INVOICETOTAL ": "1", "A": "3"}))
    assert [found[0] for found in inputs.labels()[0]["cells"]] == ["A", "InvoiceTotal", "a"]
    assert [found[0] for found in inputs.predictions()[0]["cells"]] == ["A", "InvoiceTotal"]


def test_renames_apply_to_columns_fields_and_the_members_of_cells(tmp_path):
    header = {"grand": "7", "grand_confidence": 90, "total": "0", "po": {"text": "x", "score": 5}}
    given = {
        "columns": {"document_id": "doc", "header": "top", "value": "text", "confidence": "score"},
        "fields": {"total": "grand"},
        "confidence_scale": 100,
    }
    data = {"doc": ["a"], "document_id": ["other"], "top": [header]}
    inputs = Inputs(tmp_path, predictions=data, predictions_settings=given)
    [record] = inputs.predictions()
    assert record["document_id"] == "a"
    assert record["cells"] == [("po", -1, "x", 0.05), ("total", -1, "7", 0.9)]
    assert "Columns of the predictions not used: `document_id`, `top.total`." in inputs.plan.notes


def test_entities_become_spans(tmp_path):
    entities = [
        {"type": "person", "start": 0.0, "end": 5, "confidence": 0.25, "text": "Ada"},
        {"type": "misc", "start": -1, "end": 5},
        None,
    ]
    assert cells_of(tmp_path, one(entities=entities), entities={"misc": {"ignore": True}}) == [
        ("entities.person", -1, "0:5", 0.25)
    ]


@pytest.mark.parametrize(
    "entity", [("a", 5, 2), ("a", -1, 2), ("a", 1.5, 2), ("a", None, 2), (None, 1, 2)], ids=str
)
def test_a_bad_entity_rejects_its_document_alone(tmp_path, entity):
    entities = [
        [dict(zip(("type", "start", "end"), e, strict=True))] for e in (entity, ("a", 1, 2))
    ]
    bad, good = predicted(tmp_path, {"document_id": [1, 2], "entities": entities})
    assert "entity" in bad["reason"] and not bad["cells"]
    assert good["cells"] == [("entities.a", -1, "1:2", None)]


def test_sections_tell_which_columns_a_file_has(tmp_path):
    write(tmp_path / "t/a", one(header={"total": "1"}))
    write(tmp_path / "t/b", one(header=None, line_items=[], entities=None))
    inputs = Inputs(tmp_path, tmp_path / "t", one(line_items=[{"sku": "a"}]))
    assert column(inputs.labels(), "sections") == [0b001, 0b111]
    assert any("no column for `line_items`" in note for note in inputs.plan.notes)


def test_confidences_are_rounded_and_nan_or_null_means_none(tmp_path):
    confidences = pa.array([0.9, float("nan"), None, 1.0000001, 0], pa.float32())
    data = {"document_id": range(5), "total": ["1"] * 5, "total_confidence": confidences}
    assert [r["cells"][0][3] for r in predicted(tmp_path, data)] == [0.9, None, None, 1, 0]


@pytest.mark.parametrize("stray", ["1.5", "-0.1", "inf", "high"])
def test_a_stray_confidence_rejects_its_document(tmp_path, stray):
    data = {"document_id": [1, 2], "total": ["secret", "1"], "total_confidence": [stray, "0.5"]}
    bad, good = predicted(tmp_path, data)
    assert "confidence_scale" in bad["reason"] and not bad["cells"]
    assert good["cells"] == [("total", -1, "1", 0.5)]


def test_confidences_from_0_to_100_fail_and_name_the_setting(tmp_path):
    data = {"document_id": [1, 2, 3], "total": ["1"] * 3, "total_confidence": [0, 87, 100]}
    with pytest.raises(DocscoreError, match="confidence_scale = 100") as failure:
        predicted(tmp_path, data)
    assert failure.value.exit_code == 1


def test_one_document_in_percent_does_not_fail_the_task_that_it_has_to_itself(tmp_path):
    write(tmp_path / "p/a", one(total="1", total_confidence=90.0))
    many = {"document_id": range(2, 20_000), "total": range(2, 20_000)}
    write(tmp_path / "p/b", many | {"total_confidence": [0.5] * 19_998})
    inputs = Inputs(tmp_path, predictions=tmp_path / "p")
    assert len(inputs.plan.prediction_tasks) == 2
    assert sum(map(bool, column(inputs.predictions(), "reason"))) == 1


def test_a_scale_of_100_on_confidences_from_0_to_1_fails(tmp_path):
    data = {"document_id": range(200), "total": ["1"] * 200, "total_confidence": [0.9] * 200}
    with pytest.raises(DocscoreError, match="Remove that setting"):
        predicted(tmp_path, data, predictions_settings={"confidence_scale": 100})


def test_confidences_on_the_ground_truth_are_not_read(tmp_path):
    [record] = labelled(tmp_path, one(header={"a": cell("x", 99), "b": "y", "b_confidence": -1}))
    assert record["cells"] == [("a", -1, "x", None), ("b", -1, "y", None)]


def test_the_limit_on_a_value_counts_characters(tmp_path):
    data = {"document_id": [1, 2], "total": ["é" * 100_000, "é" * 100_001]}
    longest, too_long = predicted(tmp_path, data)
    assert len(longest["cells"][0][2]) == 100_000
    assert too_long["reason"] == "a value has over 100,000 characters" and not too_long["cells"]


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
@pytest.mark.parametrize("copies", [1, 1000], ids=["plain", "dictionary"])
def test_bytes_that_are_not_utf8_reject_their_document(tmp_path, kind, copies):
    totals = pa.array([b"M\xfcller", "Müller".encode(), None] * copies).view(kind)
    records = predicted(tmp_path, {"document_id": range(3 * copies), "total": totals})
    assert column(records, "reason") == ["a value is not UTF-8 text", None, None] * copies
    assert column(records, "cells") == [[], [("total", -1, "Müller", None)], []] * copies


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"id": [1], "header": [{"a": "b"}]}, "no `document_id` column, only `id`, `header`"),
        (one(header='{"a": 1}'), "`header` holds string.*JSON text"),
        (one(line_items={"a": 1}), "`line_items` holds struct.*list of structs"),
        (one(line_items=["a"]), "`line_items` holds list.*list of structs"),
        (one(header={"a": "b", "a_confidence": True}), "`a confidence` holds bool"),
        (one(entities=[{"label": "a", "start": 1, "end": 2}]), "need `type`, `start` and `end`"),
        (one(amount="5"), r"no column holds fields.*\[header.amount\]"),
        (one(found=[{"name": "a", **cell("b", 1)}]), "no column holds fields.*`found`"),
        (one(field="a", start=1), "both a `start` and an `end`"),
        (one(total="1", processed_at=1772452800), "`processed_at` holds int64.*timestamp"),
        (one(total="1", model_version=["a"]), "`model_version` holds list"),
        (one(total="1", Total="2", TOTAL="3"), "are both the field `total`"),
        ({"Document_ID": [1], "DOCUMENT_ID": [2]}, "could each be `document_id`"),
    ],
)
def test_a_wrong_shape_names_file_column_and_remedy(tmp_path, data, message):
    with pytest.raises(UsageError, match=rf"predictions\.parquet, .*{message}"):
        predicted(tmp_path, data)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slices": ["custmer"]}, "`slices` names `custmer`.*`customer`"),
        ({"predictions_settings": {"columns": {"processed_at": "made"}}}, "`made`, but no file"),
    ],
)
def test_settings_that_name_no_column_are_refused(tmp_path, settings, message):
    with pytest.raises(UsageError, match=message):
        predicted(tmp_path, one(total="1", customer="a"), **settings)


def test_settings_for_a_field_that_no_file_has_are_noted(tmp_path):
    notes = Inputs(tmp_path, header={"totl": {"weight": 2}, "total": {}}).plan.notes
    assert notes == ("The settings name fields that no file has: `header.totl`.",)
