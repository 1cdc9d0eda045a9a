"""The importers against the vendors' own SDKs. Needs .ci/install/vendor-sdks.sh."""

import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from docscore.transforms.read.vendors import azure, azure_ner, documentai, textract
from docscore.transforms.read.vendors import label_studio_results as studio
from docscore.transforms.read.vendors.members import members
from tests.deploy.places import tool
from tests.transforms.read.vendors.importing import cells, header, one, spans

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def sdks():
    command = [tool("vendor-sdks/bin/python"), "-I", Path(__file__).with_name("sdk_models.py")]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


KNOWN = {
    "google ProcessResponse": documentai.RESPONSE_KEYS,
    "google Document": documentai.DOCUMENT_KEYS,
    "google Entity": documentai.ENTITY_KEYS,
    "google NormalizedValue": documentai.NORMALIZED_KEYS,
    "amazon AnalyzeExpenseResponse": textract.RESPONSE_KEYS,
    "amazon GetExpenseAnalysisResponse": textract.RESPONSE_KEYS,
    "amazon ExpenseDocument": textract.EXPENSE_KEYS,
    "amazon ExpenseField": textract.FIELD_KEYS,
    "amazon ExpenseDetection": textract.DETECTION_KEYS,
    "amazon LineItemGroup": textract.GROUP_KEYS,
    "amazon LineItemFields": textract.ROW_KEYS,
    "azure AnalyzeResult": azure.RESULT_KEYS,
    "azure AnalyzedDocument": azure.DOCUMENT_KEYS,
    "azure DocumentField": azure.FIELD_KEYS,
    "azure CurrencyValue": azure.CURRENCY_KEYS,
    "azure types": azure.VALUE_KEYS,
    "ner Entity": azure_ner.ENTITY_KEYS | {"subcategory"},  # which is reported
    "ner CustomEntitiesResultDocumentsItem": azure_ner.DOCUMENT_KEYS,
    **{
        f"studio {kind}": studio.VALUE_KEYS
        for kind in (*studio.INPUTS, *studio.LABELS, *studio.SHAPES)
    },
}


@pytest.mark.parametrize("model", sorted(KNOWN))
def test_every_key_of_a_model_is_known(sdks, model):
    keys = members(dict.fromkeys(sdks["keys"][model], True))
    assert keys
    assert set(keys) - set(KNOWN[model]) == set()


def test_textract_s_statuses(sdks):
    assert set(sdks["keys"]["amazon JobStatus"]) == set(textract.STATUSES)


def test_label_studio_has_the_keys_that_choose_an_answer(sdks):
    keys = {name: set(sdks["keys"][f"studio {name}"]) for name in ("Annotation", "Prediction")}
    assert {"result", "was_cancelled", "ground_truth", "updated_at"} <= keys["Annotation"]
    assert {"result", "score", "model_version", "created_at"} <= keys["Prediction"]


@pytest.mark.parametrize(("name", "forms"), [("documentai", 6), ("textract", 2), ("azure", 2)])
def test_an_invoice_as_the_sdks_save_it(sdks, name, forms):
    found = [one(name, response) for response in sdks["saved"][name]]
    assert found == [found[0]] * forms
    values = dict(header(found[0]))
    assert list(values) == ["total", "total.currency", "day"]
    assert (Decimal(values["total"]), values["total.currency"]) == (Decimal("12.5"), "EUR")
    assert str(values["day"]) == "2026-03-02"
    assert cells(found[0]) == [("line_items", "0", "item", "Bolt")]
    assert (found[0].values[0].confidence, found[0].unknown_keys) == (0.5, set())


@pytest.mark.parametrize(("name", "forms"), [("azure-ner", 3), ("label-studio", 2)])
def test_entities_as_the_sdks_save_them(sdks, name, forms):
    found = [one(name, response, predicted=False) for response in sdks["saved"][name]]
    summary = [(each.id, spans(each), header(each), each.unknown_keys) for each in found]
    assert summary == [("x", [("City", 4, 7)], [], set())] * forms
