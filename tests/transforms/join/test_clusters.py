"""Finding each document's value of `cluster_by`, wherever the input keeps it."""

import pyarrow as pa
import pytest

from docscore import Settings, score_document, score_tables
from docscore.transforms.core.errors import Doubt, UsageError
from docscore.transforms.join.clusters import cluster_notes
from tests.builders import scored
from tests.transforms.publish.nights import Nights, label, prediction
from tests.transforms.read.sources.saving import Run, as_csv, as_lines, as_parquet
from tests.transforms.read.sources.test_responses import google

SUPPLIERS = ["Acme", "Bolt", "Acme", None, "Bolt", None]
GROUPS = [0, 1, 0, 3, 1, 5]  # for each document, the first of its cluster


def cell(value):
    return {"value": value, "confidence": 0.9}


def documents(shape):
    """`shape` gives a supplier's document, or its several rows."""
    shaped = (shape(supplier) for supplier in SUPPLIERS)
    return [
        {"document_id": str(number), **row}
        for number, rows in enumerate(shaped)
        for row in (rows if isinstance(rows, list) else [rows])
    ]


def saved(shape, write=as_parquet):
    ending = {as_parquet: "parquet", as_csv: "csv", as_lines: "jsonl"}[write]
    return {f"a.{ending}": write(documents(shape))}


def groups(rows):
    numbers = [row["cluster"] for row in rows]
    return [numbers.index(number) for number in numbers]


def without(supplier):
    return {"header": {"total": "1"}}


def column(supplier):
    return {"supplier": supplier, "header": {"total": "1"}}


def field(supplier):
    return {"header": {"total": "1", "supplier": supplier}}


def flat(supplier):
    return {"total": "1", "supplier": supplier}


def misread(supplier):
    return {"total": "1", "supplier": supplier and "Acne", "supplier_confidence": 0.5}


def cells(supplier):
    return {"total": cell("1"), "supplier": cell(supplier)}


def value_rows(supplier):
    return [{"field": "total", "value": "1"}, {"field": "supplier", "value": supplier}]


def item_rows(supplier):
    return [{"Supplier": supplier, "total": "1", "sku": sku} for sku in "ab"]


def response(supplier):
    return google(total="1", **({"supplier": supplier} if supplier else {}))


INPUTS = {
    "label's column": (saved(column), saved(without)),
    "prediction's column": (saved(without), saved(column)),
    "column before field": (saved(lambda s: field(s and "Same")), saved(column)),
    "numbers": (saved(without), saved(lambda s: column(s and ord(s[0])))),
    "header field": (saved(field), saved(field)),
    "unlabelled field": (saved(without), saved(field)),
    "flat field": (saved(flat), saved(flat)),
    "misread": (saved(flat), saved(misread)),
    "flat cell": (saved(flat), saved(cells)),
    "flat cell alone": (saved(lambda s: {"total": "1"}), saved(cells)),
    "value rows": (saved(value_rows), saved(value_rows)),
    "column of value rows": (
        saved(without),
        saved(lambda s: {"field": "total", "value": "1", "supplier": s}),
    ),
    "CSV": (saved(flat, as_csv), saved(misread, as_csv)),
    "CSV of items": (saved(item_rows, as_csv), saved(item_rows, as_csv)),
    "JSON": (saved(field, as_lines), saved(cells, as_lines)),
    "vendor's field": (saved(without), saved(response, as_lines)),
    "beside a response": (
        saved(without),
        saved(lambda s: response(None) | {"supplier": s}, as_lines),
    ),
}


@pytest.mark.parametrize("sides", INPUTS.values(), ids=INPUTS)
def test_clusters_are_found_and_change_no_score(tmp_path, sides):
    run, plain = Run(tmp_path, *sides, cluster_by="supplier"), Run(tmp_path, *sides)
    assert groups(run.documents) == GROUPS
    assert [row | {"cluster": None} for row in run.documents] == plain.documents
    assert {*run.scored.fields} <= {*plain.scored.fields}


@pytest.mark.parametrize("name", ["header.supplier", "Supplier"])
@pytest.mark.parametrize("shape", [field, flat, value_rows])
def test_other_ways_to_name_a_field(tmp_path, shape, name):
    assert groups(Run(tmp_path, saved(shape), saved(shape), cluster_by=name).documents) == GROUPS


@pytest.mark.parametrize(
    "settings",
    [
        {"slices": ["supplier"]},
        {"header": {"supplier": {"ignore": True}}},
        {"override": [{"where": {"supplier": "Acme"}, "locale": "de_DE"}]},
    ],
)
def test_a_column_may_serve_another_setting_too(tmp_path, settings):
    run = Run(tmp_path, saved(flat), saved(flat), cluster_by="supplier", **settings)
    assert groups(run.documents) == GROUPS
    assert run.outcomes == Run(tmp_path, saved(flat), saved(flat), **settings).outcomes


def test_a_slice_must_still_be_a_plain_column(tmp_path):
    with pytest.raises(UsageError, match="one plain value"):
        Run(tmp_path, saved(flat), saved(cells), cluster_by="supplier", slices=["supplier"])


def test_several_values_give_one_cluster_in_any_order():
    truth = [{"header": {"supplier": names}} for names in (["a", "b"], ["b", "a"])]
    first, second = scored(truth, truth, Settings(cluster_by="supplier")).cluster
    assert first == second


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cluster_by": "suplier"}, "Did you mean `supplier`"),
        ({"cluster_by": "region"}, "There are `total`, `supplier`"),
        ({"cluster_by": "supplier", "header": {"supplier": {"ignore": True}}}, "not ignored"),
    ],
)
def test_a_name_that_no_schema_has_is_refused(tmp_path, settings, words):
    with pytest.raises(UsageError, match=words):
        Run(tmp_path, saved(field), saved(field), **settings)


def notes(suppliers):
    settings, rows = Settings(cluster_by="supplier"), [*map(field, suppliers)]
    return [*cluster_notes(scored(rows, rows, settings).tally, settings)]


def test_notes_say_when_there_is_little_to_cluster_by():
    many = [f"s{n % 30}" for n in range(300)]
    assert notes(many) == notes(many[:5]) == notes([*many, None]) == []
    [[none], [some], [few]] = notes([None] * 3), notes(many + [None] * 50), notes(many[:3] * 20)
    assert isinstance(none, Doubt)
    assert "50 of 350" in some
    assert "`supplier`: 3." in few


def test_a_misspelt_field_of_value_rows_is_a_doubt(tmp_path):
    nights = Nights(tmp_path).write(documents(value_rows), documents(value_rows))
    guidance = nights.json(nights.config('cluster_by = "suplier"'))["guidance"]
    assert any("`suplier`" in row["message"] and row["casts_doubt"] for row in guidance)


def test_no_value_is_stored(tmp_path):
    sides = ([row(n, supplier=f"Secret {n % 2}") for n in range(40)] for row in (label, prediction))
    nights = Nights(tmp_path).write(*sides)
    said = nights.run(nights.config('cluster_by = "supplier"')).output
    assert len({row["cluster"] for row in nights.rows("documents")}) == 2
    assert {row["kind"] for row in nights.rows("sums")}.isdisjoint({"clusters", "cluster_errors"})
    assert "Secret" not in f"{said} {nights.tables()} {nights.files()}"


@pytest.mark.parametrize(
    ("true", "predicted"), [(field, field), (flat, flat), (flat, cells), (column, column)]
)
def test_the_python_functions_take_it(true, predicted):
    settings = Settings(cluster_by="supplier")
    tables = (pa.Table.from_pylist(documents(shape)) for shape in (true, predicted))
    assert groups(score_tables(*tables, settings)["documents"].to_pylist()) == GROUPS
    pair = true("Acme"), predicted("Acne")
    assert score_document(*pair, settings).q == score_document(*pair).q
