from datetime import date

import pytest

from tests.transforms.read.vendors.importing import cells, header, one


def read(*fields, raw=False):
    result = {"documents": [{"docType": "invoice", "fields": each} for each in fields]}
    return one("azure", {"status": "succeeded", "analyzeResult": result}, raw=raw)


def text(content):
    return {"type": "string", "valueString": content, "content": content}


def group(**fields):
    return {"type": "object", "valueObject": fields, "content": "all of it"}


def array(*items):
    return {"type": "array", "valueArray": list(items)}


def labels(*pairs):
    made = [
        {"label": name, "value": [{"text": word, "boundingBoxes": []} for word in words.split(" ")]}
        for name, words in pairs
    ]
    return one("azure", {"document": "scan.7.pdf", "labels": made}, predicted=False)


@pytest.mark.parametrize(
    ("field", "normalized", "raw"),
    [
        ({"valueDate": "2026-04-03", "content": "3/4/26"}, date(2026, 4, 3), "3/4/26"),
        ({"valueNumber": 0, "content": "0,0"}, 0, "0,0"),
        ({"valueNumber": 0.19, "content": "19%"}, "19%", "19%"),
        ({"valueCurrency": {"amount": 1.5, "currencySymbol": "$"}, "content": "$1½"}, 1.5, "$1½"),
        ({"type": "date", "content": "soon"}, "soon", "soon"),
        ({"valueBoolean": False}, False, False),
        ({"valueSelectionMark": "selected", "content": ":selected:"}, "selected", "selected"),
        ({"valuePhoneNumber": "+15550100", "content": "555 0100"}, "555 0100", "555 0100"),
        ({"valueCountryRegion": "DEU", "content": "Germany"}, "DEU", "Germany"),
        ({"valueNumber": 2, "text": "two", "page": 1, "elements": []}, 2, "two"),
    ],
)
def test_values(field, normalized, raw):
    assert header(read({"x": field})) == [("x", normalized)]
    assert header(read({"x": field}, raw=True)) == [("x", raw)]


def test_currencies_addresses_objects_and_lists():
    fields = {
        "Total": {"valueCurrency": {"amount": 2, "currencyCode": "EUR"}},
        "To": {"content": "1 High St Ulm", "valueAddress": {"city": "Ulm"}},
        "bank_account": group(sort_code=text("12")),
        "Tags": array(text("a"), text("b")),
        "Absent": {"type": "string", "confidence": 0.9},
        "Null": None,
    }
    assert header(read(fields)) == [
        *[("Total", 2), ("Total.currency", "EUR"), ("To", "1 High St Ulm"), ("To.city", "Ulm")],
        *[("bank_account.sort_code", "12"), ("Tags", "a"), ("Tags", "b")],
    ]


def test_rows_run_on_over_the_documents_of_a_file():
    first = {"Items": array(group(A=text("1"))), "TaxDetails": array(group(Rate=text("7%")))}
    second = {"Items": array(group(Items=array(group(B=text("2")))))}
    assert cells(read(first, second)) == [
        ("line_items", "0", "A", "1"),
        ("TaxDetails", "0", "Rate", "7%"),
        ("line_items.Items", "1/0", "B", "2"),
    ]


def test_a_document_without_fields_gives_its_class():
    assert header(read({})) == [("docType", "invoice")]


def test_a_new_type_is_reported_and_its_text_kept():
    document = read({"x": {"valueColor": "#f00", "content": "red"}})
    assert (header(document), document.unknown_keys) == ([("x", "red")], {"valueColor"})


@pytest.mark.parametrize("status", ["running", "failed"])
def test_an_unfinished_analysis_is_a_fault(status):
    assert one("azure", {"status": status, "createdDateTime": "2026-03-02T09:00:00Z"}).fault


def test_labels_name_their_values_as_results_do():
    labelled = labels(
        ("a~1b", "Acme Ltd"), ("Items/0/A", "1"), ("Tax/State/Due", "2"), ("Years/2026/Due", "3")
    )
    fields = {
        "a/b": text("Acme Ltd"),
        "Items": array(group(A=text("1"))),
        "Tax": group(State=group(Due=text("2"))),
        "Years": group(**{"2026": group(Due=text("3"))}),
    }
    assert labelled.values == read(fields).values
    assert header(labelled) == [("a/b", "Acme Ltd"), ("Tax.State.Due", "2")]
    assert labelled.id == "scan.7"


def test_a_labelled_region_without_text_is_reported():
    assert labels(("Signature", "")).unknown_keys == {"Signature (no value)"}
