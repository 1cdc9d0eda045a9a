"""Documents of any shape, read alike by the job, by `score_tables` and by `score_document`."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore import DocscoreError, Settings, score_document, score_tables
from tests.transforms.publish.nights import Nights


def tables(truth, predicted, **chosen):
    sides = (pa.Table.from_pylist([{"document_id": 1, **one}]) for one in (truth, predicted))
    return score_tables(*sides, Settings(**chosen))


def errors_in(found):
    return sorted(
        (f"{r['section']}.{r['field']}", r["outcome"]) for r in found["errors"].to_pylist()
    )


def doubts_in(found):
    rows = found["guidance"].to_pylist()
    return {row["field"]: row["message"] for row in rows if row["rule"] == "not_scored"}


def cell(value, confidence=0.9, **more):
    return {"value": value, "confidence": confidence, **more}


def pairs(**values):
    return [{"type": name, "value": value} for name, value in values.items()]


ROWS = [{"sku": "A", "qty": 1}]
CASES = {
    "top-level values beside tables": (
        {"number": "1", "total": 5, "line_items": ROWS, "tax_lines": [{"rate": 19}]},
        {"number": "2", "total": 6, "line_items": ROWS, "tax_lines": [{"rate": 7}]},
        2,
        [("header.number", "wrong"), ("header.total", "wrong"), ("tax_lines.rate", "wrong")],
    ),
    "a unit in a cell": (
        {"header": {"weight": {"value": 5, "unit": "kg"}}},
        {"header": {"weight": cell(5, unit="t", bbox=[1, 2], model="m")}},
        1,
        [("header.weight.unit", "wrong")],
    ),
    "an amount with its currency": (
        {"total": {"amount": 5, "currency": "EUR"}},
        {"total": {"amount": 5, "currency": "JPY"}},
        1,
        [("header.total.currency", "wrong")],
    ),
    "units swapped between repeated cells": (
        {"header": {"size": [{"value": 1, "unit": "m"}, {"value": 2, "unit": "cm"}]}},
        {"header": {"size": [cell(1, unit="m"), cell(2, unit="m")]}},
        3,
        [("size.unit", "wrong")],
    ),
    "more members in a model's repeated cells": (
        {"header": {"po": ["a", "b"]}},
        {"header": {"po": [cell("b", page=1, by="x"), cell("a", page=2, by="y")]}},
        2,
        [],
    ),
    "a list of types and values": (
        {"parties": pairs(buyer="Ann", seller="Bo")},
        {"parties": [one | {"confidence": 0.9} for one in pairs(buyer="Bo", seller="Ann")]},
        0,
        [("header.parties.buyer", "wrong"), ("header.parties.seller", "wrong")],
    ),
    "such a list as the header": (
        {"header": {"a": "1", "b": "2"}},
        {"header": pairs(b="2", a="1")},
        2,
        [],
    ),
    "a value with no name": (
        {"header": [*pairs(a="1"), {"type": None, "value": "2"}]},
        {"header": pairs(a="1")},
        1,
        [("header.(no name)", "missing")],
    ),
    "a map of objects": (
        {"header": [{"key": "ship", "value": {"city": "Ulm", "zip": "1"}}]},
        {"header": {"ship": {"city": "Ulm", "zip": "2"}}},
        1,
        [("header.ship.zip", "wrong")],
    ),
    "nested objects, in another case and flattened": (
        {"supplier": {"name": "A", "address": {"city": "Ulm"}}},
        {"Supplier.Name": "A", "supplier.address.CITY": "Kiel"},
        1,
        [("header.supplier.address.city", "wrong")],
    ),
    "an object and a table beside a header": (
        {"header": {"a": 1}, "payment": {"iban": "X", "instalments": [{"due": 5}]}},
        {"header": {"a": 1}, "payment": {"iban": "X", "instalments": [{"due": 6}]}},
        2,
        [("payment.instalments.due", "wrong")],
    ),
    "a list of lists": (
        {"grid": [["a", "b"], ["c", "d"]]},
        {"grid": [["c", "d"], ["a", "x"]]},
        3,
        [("grid.1", "wrong")],
    ),
    "rows pair only within their table": (
        {"items": [{"x": 1}], "fees": [{"x": 2}]},
        {"items": [{"x": 2}], "fees": [{"x": 1}]},
        0,
        [("fees.x", "wrong"), ("items.x", "wrong")],
    ),
    "an inner row under the wrong parent": (
        {"items": [{"a": 1, "b": 1, "tax": [{"r": 7}]}, {"a": 2, "b": 2, "tax": []}]},
        {"items": [{"a": 1, "b": 1, "tax": []}, {"a": 2, "b": 2, "tax": [{"r": 7}]}]},
        4,
        [("items.tax.r", "missing"), ("items.tax.r", "spurious")],
    ),
    "a table that the model leaves out": (
        {"a": 1, "fees": [{"x": 1}]},
        {"a": 1},
        1,
        [("fees.x", "missing")],
    ),
    "a table that the label has empty": (
        {"header": {"a": 1}, "fees": []},
        {"header": {"a": 1}, "fees": [{"x": 1}]},
        1,
        [("fees.x", "spurious")],
    ),
    "a row's members that would be provenance in a cell": (
        {"pay": [{"source": "card", "value": 5, "page": 1}]},
        {"pay": [{"source": "cash", "value": 5, "page": 2}]},
        1,
        [("pay.page", "wrong"), ("pay.source", "wrong")],
    ),
    "a confidence around every key, row and table": (
        {"t": [{"name": "x", "value": 5}], "line_items": [{"a": 1, "b": 2}]},
        {
            "t": [{"name": cell("x"), "value": cell(5)}],
            "line_items": cell([cell({"a": 1, "b": 3})]),
        },
        2,
        [("line_items.b", "wrong")],
    ),
    "a model's other output": (
        {"header": {"a": 1}},
        {"header": {"a": 1}, "words": [{"text": "x", "confidence": 0.1}], "meta": {"ms": 5}},
        1,
        [],
    ),
    "a predicted entity without a span": (
        {"entities": [{"type": "P", "start": 0, "end": 1}]},
        {
            "entities": [
                {"type": "P", "start": 0, "end": 1},
                {"type": "P", "start": None, "end": None},
            ]
        },
        1,
        [("entities.P", "spurious")],
    ),
}


@pytest.mark.parametrize(("truth", "predicted", "correct", "errors"), CASES.values(), ids=CASES)
def test_every_interface_finds_the_same_errors(tmp_path, truth, predicted, correct, errors):
    found = tables(truth, predicted)
    [document] = found["documents"].to_pylist()
    assert (document["correct"], errors_in(found), doubts_in(found)) == (correct, errors, {})

    score = score_document(truth, predicted)
    values = ((g.section, v) for g in score.groups for v in g.values if v.outcome != "correct")
    assert sorted((f"{section}.{v.field}", v.outcome) for section, v in values) == errors
    assert (score.q, score.correct, score.perfect) == (document["q"], correct, not errors)

    nights = Nights(tmp_path).write(*([{"document_id": 1, **one}] for one in (truth, predicted)))
    nights.run()
    [stored] = pq.read_table(f"{nights.output}/documents").drop_columns("date").to_pylist()
    assert stored.items() <= document.items()


def test_q_adds_the_rows_of_all_tables_and_an_inner_table_is_one_term_of_its_row():
    truth = {"items": [{"a": 1, "tax": [{"r": 1}, {"r": 2}]}], "fees": [{"x": 1}, {"x": 2}]}
    predicted = {"items": [{"a": 1, "tax": [{"r": 2}]}], "fees": [{"x": 2}]}
    score = score_document(truth, predicted)
    assert (score.q, score.q_rows) == (((1 + 1 / 2) / 2 + 1) / 3, 3)
    inner = [g for g in score.groups if g.section == "items.tax"]
    assert [(g.depth, g.true_line_item, g.predicted_line_item) for g in inner] == [
        (2, 0, None),
        (2, 1, 0),
    ]


def test_a_confidence_beside_values_is_theirs_unless_they_have_one():
    truth = {"to": {"city": "a"}, "items": [{"a": 1, "b": 2}]}
    predicted = {
        "to": {"city": "a"},
        "to_confidence": 0.5,
        "items": [{"a": cell(1), "b": 2, "confidence": 0.7}],
    }
    found = {
        v.field: v.confidence for g in score_document(truth, predicted).groups for v in g.values
    }
    assert found == {"to.city": 0.5, "a": 0.9, "b": 0.7}


def test_a_value_takes_its_sibling_confidence_in_a_cell_and_in_an_entry():
    rated = {"value": 5, "value_confidence": 0.5}
    truth = {"a": 5, "t": [{"name": "x", "value": 5}]}
    [header] = score_document(truth, {"a": rated, "t": [rated | {"name": "x"}]}).groups
    assert [value.confidence for value in header.values] == [0.5, 0.5]


@pytest.mark.parametrize("nothing", [[{}], [None], [], {}, None])
def test_an_empty_table_in_any_form_misses_its_values(nothing):
    assert score_document({"t": [{"a": 1}]}, {"t": nothing}).missing == 1


def test_a_further_member_of_an_entity_is_not_scored_in_silence():
    document = {"entities": [{"type": "P", "start": 0, "end": 2, "text": "ab", "norm": "a"}]}
    assert list(doubts_in(tables(document, document))) == ["norm"]


@pytest.mark.parametrize(("header", "rules"), [({}, ["slices_disagree"]), ({"currency": {}}, [])])
def test_a_slice_on_which_the_sides_disagree_is_a_doubt_unless_it_is_a_field(header, rules):
    found = tables(
        {"a": 1, "currency": "EUR"}, {"a": 1, "currency": "JPY"}, slices=["currency"], header=header
    )
    assert [row["rule"] for row in found["guidance"].to_pylist() if row["casts_doubt"]] == rules
    assert found["documents"].select(["wrong", "slices"]).to_pylist() == [
        {"wrong": len(header), "slices": '{"currency": "JPY"}'}
    ]


def test_a_table_that_only_the_model_has_is_unchecked():
    score = score_document({"header": {"a": 1}}, {"header": {"a": 1}, "fees": [{"x": cell(1)}]})
    assert (score.spurious, score.perfect) == (0, None)


def test_one_document_whose_prediction_lacks_a_key_misses_that_value():
    assert score_document({"total": 5, "to": {"city": "a"}, "n": 1}, {"n": 1}).missing == 2
    assert score_document({"header": {"n": 1}, "total": 5}, {"header": {"n": 1}}).unscored == (
        "total",
    )


@pytest.mark.parametrize(
    ("names", "correct"),
    [
        (["items"], 2),
        (["items.tax"], 1),
        (["to"], 1),
        (["header.to", "fees.x"], 2),
        (["header"], 1),
    ],
)
def test_labeled_fields_name_tables_and_objects(names, correct):
    document = {"to": {"city": "a"}, "items": [{"a": 1, "tax": [{"r": 1}]}], "fees": [{"x": 1}]}
    assert score_document(document | {"labeled_fields": names}, document).correct == correct


@pytest.mark.parametrize(
    ("chosen", "errors"),
    [
        ({"tables": {"items": {"ignore": True}}}, ["header.to.city"]),
        ({"tables": {"items": {"tax": {"ignore": True}}}}, ["header.to.city", "items.a"]),
        ({"header": {"to": {"ignore": True}}}, ["items.a", "items.tax.r.net"]),
        ({"tables": {"items.tax.r.net": {"type": "number"}}}, ["header.to.city", "items.a"]),
    ],
)
def test_settings_reach_into_the_tree(chosen, errors):
    truth = {"to": {"city": "a"}, "items": [{"a": 1, "tax": [{"r": {"net": "7"}}]}]}
    predicted = {"to": {"city": "b"}, "items": [{"a": 2, "tax": [{"r": {"net": "7 €"}}]}]}
    found = tables(truth, predicted, **chosen)
    assert ([name for name, _ in errors_in(found)], doubts_in(found)) == (errors, {})


@pytest.mark.parametrize(("second", "complete"), [({"r": 2}, True), ({"n": 2}, False)])
def test_a_required_field_must_be_in_every_row_of_its_own_table(second, complete):
    document = {"items": [{"a": 1, "tax": [{"r": 1, "n": 1}, second]}], "fees": [{"x": 1}]}
    found = tables(document, document, tables={"items.tax.r": {"required": True}})
    assert found["documents"]["complete"].to_pylist() == [complete]


def value_rows(*rows):
    names = ("table", "line_item", "field", "value")
    return pa.Table.from_pylist([dict(zip(names, row, strict=True), document_id=1) for row in rows])


def test_value_rows_name_their_tables_and_the_rows_above():
    truth = value_rows(
        *[(None, None, "n", "1"), (None, "0", "a", "x"), ("pay.due", "0", "b", "y")],
        *[("items", "0", "a", "p"), ("items", "1", "a", "q"), ("items.tax", "1/0", "r", "7")],
    )
    items = [{"a": "q", "tax": [{"r": 7}]}, {"a": "p", "tax": []}]
    document = {"header": {"n": 1}, "line_items": [{"a": "x"}], "pay": {"due": [{"b": "y"}]}}
    found = score_tables(
        truth, pa.Table.from_pylist([document | {"document_id": 1, "items": items}])
    )
    assert (errors_in(found), found["documents"]["correct"].to_pylist()) == ([], [6])


def test_a_value_row_in_a_table_needs_a_row():
    rows = value_rows(("fees", None, "x", "1"), (None, "0", "a", "x"))
    assert "no `line_item`" in score_tables(rows, rows)["rejects"]["reason"][0].as_py()


def test_limits_cover_all_tables():
    with pytest.raises(DocscoreError, match="over 1,000 in one"):
        score_document({"a": [{"b": [{"c": 1}] * 1001}]}, {})
    with pytest.raises(DocscoreError, match="5,000 line items"):
        score_document({"a": [{"x": 1}] * 2501, "b": [{"x": 1}] * 2500}, {})


def test_what_a_label_holds_and_the_run_did_not_compare_is_a_doubt_until_it_is_ignored(tmp_path):
    common = [{"document_id": n, "header": {"a": 1}, "total": 5} for n in range(4)]
    extras = [
        {"to": {"city": "a", "zip": None}, "note": "x" if n else None, "empty": None}
        for n in range(4)
    ]
    nights = Nights(tmp_path).write([a | b for a, b in zip(common, extras, strict=True)], common)
    record = nights.json()
    doubts = {row["field"]: row["message"] for row in record["guidance"] if row["casts_doubt"]}
    counts = {name: message.split("hold ")[1][0] for name, message in doubts.items()}
    assert counts == {"total": "4", "to": "4", "note": "3"}
    assert doubts_in({"guidance": pq.read_table(f"{nights.output}/guidance")}) == doubts
    assert "3 values of `note`" in (tmp_path / "out/report.html").read_text()
    assert "Check before you trust" in nights.run().stdout
    in_memory = score_tables(*(pq.read_table(path) for path in (nights.truth, nights.predicted)))
    assert doubts_in(in_memory) == doubts
    config = nights.config("".join(f"[header.{name}]\nignore = true\n" for name in doubts))
    assert not any(row["casts_doubt"] for row in nights.json(config)["guidance"])


NAMES = st.sampled_from(
    ["a", "b", "value", "type", "unit", "header", "line_items", "entities", "all"]
)


def shapes(depth):
    """A shape is "" for a value, a dictionary of shapes, or a list that holds one."""
    if not depth:
        return st.just("")
    inner = shapes(depth - 1)
    objects = st.dictionaries(NAMES, inner, min_size=1, max_size=3)
    return st.one_of(st.just(""), objects, st.tuples(st.one_of(objects, inner)).map(list))


def filled(shape, numbers):
    if isinstance(shape, dict):
        return {name: filled(inner, numbers) for name, inner in shape.items()}
    return [filled(shape[0], numbers) for _ in range(2)] if shape else f"v{next(numbers)}"


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(["a", "b", "unit"]), shapes(3), min_size=1),
    st.booleans(),
    st.data(),
)
def test_changing_any_one_value_makes_a_document_imperfect_or_raises_a_doubt(shape, header, data):
    numbers = iter(range(10**6))
    truth = filled(shape | ({"header": {"n": ""}} if header else {}), numbers)
    assert tables(truth, truth)["documents"]["perfect"].to_pylist() == [True]
    text = json.dumps(f"v{data.draw(st.integers(0, next(numbers) - 1))}")
    [top] = (name for name, inner in truth.items() if text in json.dumps(inner))
    predicted = json.loads(json.dumps(truth).replace(text, '"other"'))
    found = tables(truth, predicted)
    assert found["documents"]["perfect"].to_pylist() == [False] or top in doubts_in(found)
    score = score_document(truth, predicted)
    assert score.perfect is False or top in score.unscored


@pytest.mark.parametrize("layout", ["struct", "map", "value rows"])
def test_a_renamed_field_displaces_its_namesake_in_every_layout(layout):
    given = {"grand": "7", "total": "0"}
    predicted = {
        "struct": [{"header": given}],
        "map": [{"header": pairs(**given)}],
        "value rows": [{"field": name, "value": value} for name, value in given.items()],
    }[layout]
    found = score_tables(
        {"document_id": [1], "header": [{"total": "7"}]},
        pa.Table.from_pylist([row | {"document_id": 1} for row in predicted]),
        Settings(predictions={"fields": {"total": "grand"}}),
    )
    assert found["documents"]["q"].to_pylist() == [1]


@pytest.mark.parametrize(
    ("start", "end", "named", "chosen"),
    [
        (0, -1, 'inclusive"` under [predictions]', {"predictions": {"span_end": "inclusive"}}),
        (0, 1, 'inclusive"` under [ground_truth]', {"ground_truth": {"span_end": "inclusive"}}),
        (1, 1, "UTF-16", {"predictions": {"span_offset": -1}}),
    ],
)
def test_spans_that_are_all_displaced_alike_raise_a_doubt_that_names_a_setting(
    start, end, named, chosen
):
    truth, predicted = (
        {
            "entities": [
                {"type": "P", "start": n + by[0], "end": n + 5 + by[1]} for n in range(0, 200, 20)
            ]
        }
        for by in ((0, 0), (start, end))
    )
    [doubt] = (
        row for row in tables(truth, predicted)["guidance"].to_pylist() if row["casts_doubt"]
    )
    assert named in doubt["message"]
    assert tables(truth, predicted, **chosen)["documents"]["perfect"].to_pylist() == [True]
