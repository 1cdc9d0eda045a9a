import json
from datetime import date
from decimal import Decimal

import pytest

from tests.transforms.read.vendors.importing import cells, header, one


def read(*entities, raw=False, **more):
    return one("documentai", {"mimeType": "image/png", "entities": list(entities), **more}, raw=raw)


def entity(kind, text, normalized=None, **more):
    return {"type": kind, "mentionText": text, "normalizedValue": normalized, **more}


def parent(kind, *children):
    return entity(kind, "all of it", confidence=1, properties=list(children))


@pytest.mark.parametrize(
    ("kind", "text", "normalized", "expected"),
    [
        ("x", "(1,75)", {"moneyValue": {"units": "-1", "nanos": -750000000}}, Decimal("-1.75")),
        ("x", "0,05", {"moneyValue": {"nanos": 50000000}}, Decimal("0.05")),
        ("x", "0,00", {"moneyValue": {}, "text": "0"}, Decimal(0)),
        ("x", "", {"moneyValue": {}}, Decimal(0)),
        ("x", "12", {"moneyValue": {}}, "12"),
        ("total_amount", "1.234", {"text": "1.234"}, Decimal("1.234")),
        ("weight", "1,234", {"text": "1.234"}, Decimal("1.234")),
        ("version", "1.10", {"text": "1.10"}, "1.10"),
        ("invoice_id", "No. 007", {"text": "007"}, "007"),
        ("rate", "20 %", {"floatValue": 0.2}, "20 %"),
        ("x", "3/4/26", {"dateValue": {"year": 2026, "month": 4, "day": 3}}, date(2026, 4, 3)),
        ("x", "May 2026", {"dateValue": {"year": 2026, "month": 5}, "text": "2026-05"}, "May 2026"),
        (
            "x",
            "noon",
            {"datetimeValue": {"year": 2026, "month": 5, "day": 1, "hours": 12}},
            "2026-05-01 12:00:00",
        ),
        ("x", "☐", {"booleanValue": False}, False),
        ("x", "", {"signatureValue": True}, True),
        ("x", "none", {"integerValue": 0}, 0),
        ("currency", "€", {"text": "EUR"}, "EUR"),
        ("supplier_name", "Acme", {"text": "Acme Holdings plc"}, "Acme"),
        ("site", "1 High St", {"text": "9 Low Rd", "addressValue": {}}, "1 High St"),
    ],
)
def test_normalized_values(kind, text, normalized, expected):
    [(_, value)] = header(read(entity(kind, text, normalized)))
    assert (value, type(value)) == (expected, type(expected))


def test_a_currency_is_a_field_of_its_own():
    document = read(entity("total_amount", "$140", {"text": "140 USD"}))
    assert header(document) == [("total_amount", 140), ("total_amount.currency", "USD")]


def test_raw_takes_the_text_on_the_page_where_there_is_any():
    entities = entity("total_amount", "1,50", {"text": "1.5"}), entity("kind", "", {"text": "bill"})
    assert header(read(*entities, raw=True)) == [("total_amount", "1,50"), ("kind", "bill")]


def test_text_comes_from_the_anchor_if_there_is_no_mention():
    segments = [{"endIndex": "4"}, {"startIndex": "9", "endIndex": "12"}]
    anchored = {"type": "name", "textAnchor": {"textSegments": segments}}
    assert header(read(anchored, text="Café and Bar")) == [("name", "Café Bar")]
    with pytest.raises(ValueError, match="outside"):
        read(anchored)


def test_parents_are_rows_and_give_no_confidence():
    tax = parent("line_item/tax", entity("line_item/tax/rate", "7", confidence=0.5))
    document = read(
        parent("vat", entity("vat/amount", "1")),
        parent("line_item", entity("line_item/amount", "2")),
        parent("line_item", entity("amount", "3"), tax),
    )
    assert cells(document) == [
        ("vat", "0", "amount", "1"),
        ("line_items", "0", "amount", "2"),
        ("line_items", "1", "amount", "3"),
        ("line_items.tax", "1/0", "rate", "7"),
    ]
    assert [value.confidence for value in document.values] == [None, None, None, 0.5]


def test_shards_label_their_rows_apart():
    row = parent("line_item", entity("line_item/amount", "2"))
    first = read(row, shardInfo={"shardCount": "2"})
    second = read(row, shardInfo={"shardCount": "2", "shardIndex": "1"})
    assert (first.shard, second.shard, read(row).shard) == (0, 1, None)
    assert first.values[0].line_item != second.values[0].line_item


def test_what_is_not_read_is_reported():
    document = read(
        entity("a", "1", {"colorValue": "red"}, verdict="bad"),
        entity("receipt", "", confidence=0.9),
        entityRelations=[{"relation": "of"}],
        shardInfo={"shardCount": "1"},
    )
    expected = {"verdict", "normalizedValue.colorValue", "receipt (no value)", "entityRelations"}
    assert document.unknown_keys == expected


def test_an_error_is_a_fault():
    assert read(entity("a", "1"), error={"code": 3}).fault
    assert read(entity("a", "1"), error={"code": 0, "message": ""}).fault is None


@pytest.mark.parametrize(
    ("file", "expected", "rows"),
    [
        ("invoice", ["NO. 001", date(1970, 1, 1), 2000, 140, 2140], {"line_items": 3, "vat": 1}),
        (
            "energy_bill",
            ["12345678901", date(2022, 12, 11), *map(Decimal, ("54.87", "7.99", "62.86"))],
            {"line_items": 8, "vat": 2},
        ),
    ],
)
def test_real_responses(shared_data, file, expected, rows):
    response = json.loads((shared_data / f"vendors/documentai_{file}.json").read_bytes())
    document = one("documentai", response)
    names = ("invoice_id", "invoice_date", "net_amount", "total_tax_amount", "total_amount")
    assert [dict(header(document))[name] for name in names] == expected
    assert {table: int(row) + 1 for table, row, *_ in cells(document)} == rows
    assert document.unknown_keys == set()
    assert one("documentai", {"document": response}) == document
