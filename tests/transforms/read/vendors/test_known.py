import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore.transforms.read.vendors.known import VENDORS
from tests.transforms.read.vendors.importing import claimants, one

OWN_JSON = [
    {"document_id": 1, "entities": [{"type": "x", "start": 0, "end": 3}]},
    {"document_id": 1, "entities": [{"type": "x", "mention_text": "a", "start": 0, "end": 3}]},
    {"id": 1, "entities": [{"category": "x", "offset": 0, "length": 3}]},
    {"text": "abc", "entities": [{"type": "x", "start": 0, "end": 3}]},
    {"documents": [{"id": 1, "total": 3}]},
    {"document": {"total": 3}},
    {"document": "x.pdf", "labels": [{"label": "total", "value": "3"}]},
    {"status": "failed", "total": 3},
    {"id": 1, "data": {"total": 3}, "annotations": [{"result": "ok"}]},
    {"id": 1, "data": {"total": 3}, "predictions": []},
    {"mime_type": "image/png", "total": 3},
    {"DocumentMetadata": {"Pages": 1}, "Blocks": []},
]


@pytest.mark.parametrize("value", [*OWN_JSON, {}, {"text": "abc", "entities": []}, 3, None])
def test_a_user_s_own_json_is_not_claimed(value):
    assert claimants(value) == claimants([value]) == []


@pytest.mark.parametrize("name", VENDORS)
def test_foreign_json_is_never_read_as_an_empty_answer(name):
    with pytest.raises((KeyError, ValueError)):
        list(VENDORS[name].read({"id": 1, "total": 3}, False, True))


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("documentai", {"uri": "", "mimeType": "application/pdf", "text": ""}),
        ("documentai", {"document": {}, "humanReviewStatus": {"state": "SKIPPED"}}),
        ("textract", {"DocumentMetadata": {"Pages": 1}, "ExpenseDocuments": []}),
        ("azure", {"apiVersion": "2024-11-30", "modelId": "prebuilt-invoice", "pages": []}),
        ("azure-ner", {"id": "1", "entities": [], "warnings": []}),
        ("label-studio", {"data": {}, "predictions": [{"result": []}]}),
    ],
)
def test_a_response_in_which_nothing_was_found(name, response):
    document = one(name, response)
    assert (document.values, document.fault, document.unknown_keys) == ([], None, set())


KEYS = """document entities pages type textAnchor shardInfo JobStatus ExpenseDocuments status labels
    $schema label value analyzeResult kind id tasks assets metadata extractors documents warnings
    data annotations predictions result"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@settings(max_examples=300)
@given(JSON)
def test_any_json_gets_a_yes_or_a_no(value):
    assert {type(vendor.recognises(value)) for vendor in VENDORS.values()} == {bool}
