import json

import pytest

from tests.transforms.read.vendors.importing import cells, header, one


def field(kind, text, **more):
    return {"Type": {"Text": kind}, "ValueDetection": {"Text": text, "Confidence": 80.0}, **more}


def expense(*fields, rows=()):
    items = [{"LineItemExpenseFields": row} for row in rows]
    return {"SummaryFields": list(fields), "LineItemGroups": [{"LineItems": items}]}


def read(*expenses, **more):
    return one("textract", {"ExpenseDocuments": list(expenses), **more})


def test_text_stays_and_confidence_runs_to_one():
    document = read(expense(field("TOTAL", "$1,200.50", Currency={"Code": "USD"})))
    assert [value[:3] for value in document.values] == [
        ("TOTAL", "$1,200.50", 0.8),
        ("TOTAL.currency", "USD", 0.8),
    ]


@pytest.mark.parametrize(
    ("kind", "types", "names"),
    [
        ("NAME", ["VENDOR"], ["VENDOR_NAME"]),
        ("NAME", [], ["NAME"]),
        ("VENDOR_NAME", ["VENDOR"], ["VENDOR_NAME"]),
        ("CITY", ["RECEIVER_SHIP_TO", "RECEIVER"], ["RECEIVER_SHIP_TO_CITY", "RECEIVER_CITY"]),
    ],
)
def test_groups_are_prefixes(kind, types, names):
    document = read(expense(field(kind, "x", GroupProperties=[{"Types": types}])))
    assert [name for name, _ in header(document)] == names


def test_rows_run_on_over_expense_documents():
    row = [field("ITEM", "Bolt"), field("EXPENSE_ROW", "Bolt 2"), field("OTHER", "2")]
    page = expense(field("TAX", ""), rows=[row])
    document = read(page, page)
    assert cells(document) == [("line_items", label, "ITEM", "Bolt") for label in "01"]
    assert header(document) == []


def test_unknown_keys_are_reported():
    assert read(expense(field("TAX", "1", Normalized=1))).unknown_keys == {"Normalized"}


@pytest.mark.parametrize(
    "more", [{"JobStatus": "FAILED"}, {"JobStatus": "PARTIAL_SUCCESS"}, {"NextToken": "abc"}]
)
def test_an_incomplete_answer_is_a_fault(more):
    document = read(expense(field("TAX", "1")), **more)
    assert document.fault
    assert document.values == []


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("invoice", {"INVOICE_RECEIPT_ID": "123PQR456", "SUBTOTAL": "$6169.40", "TAX": "$61.69"}),
        ("two_pages", {"INVOICE_RECEIPT_ID": "00000135", "TOTAL": "$5,715.00"}),
    ],
)
def test_real_responses(shared_data, file, expected):
    response = json.loads((shared_data / f"vendors/textract_{file}.json").read_bytes())
    document = one("textract", response)
    assert {pair for pair in header(document) if pair[0] in expected} == set(expected.items())
    groups = [group for page in response["ExpenseDocuments"] for group in page["LineItemGroups"]]
    assert len({cell[1] for cell in cells(document)}) == sum(len(g["LineItems"]) for g in groups)
    assert document.unknown_keys == set()
