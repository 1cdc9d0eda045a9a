"""Prints, as JSON, the keys of the vendors' models and a sample of each as users would save it.

Run by the Python that .ci/install/vendor-sdks.sh sets up. It makes no client.
"""

import json
import tempfile
from pathlib import Path

from azure.ai import formrecognizer, textanalytics
from azure.ai.documentintelligence import models as intelligence
from azure.ai.formrecognizer._generated.v2023_07_31 import models as recognizer
from azure.ai.textanalytics._generated.v2023_04_01 import models as language
from botocore.loaders import Loader
from botocore.model import ServiceModel
from botocore.parsers import create_parser
from google.cloud import documentai
from google.protobuf.json_format import MessageToDict
from label_studio_sdk import types as studio
from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import control_tags

keys, saved = {}, {}


def google():
    document, entity = documentai.Document, documentai.Document.Entity
    for model in (documentai.ProcessResponse, document, entity, entity.NormalizedValue):
        keys[f"google {model.__name__}"] = [f.json_name for f in model.pb().DESCRIPTOR.fields]
    money = {"money_value": {"units": 12, "nanos": 500_000_000, "currency_code": "EUR"}}
    day = {"date_value": {"year": 2026, "month": 3, "day": 2}}
    anchor = {"text_segments": [{"end_index": 4}]}
    entities = [
        entity(type_="total", mention_text="12,50 €", normalized_value=money, confidence=0.5),
        entity(type_="day", mention_text="2.3.26", normalized_value=day),
        entity(type_="line_item", properties=[entity(type_="line_item/item", text_anchor=anchor)]),
    ]
    response = documentai.ProcessResponse(document=document(text="Bolt", entities=entities))
    saved["documentai"] = [
        form
        for message in (response, response.document)
        for form in (
            json.loads(type(message).to_json(message)),
            type(message).to_dict(message),
            MessageToDict(type(message).pb(message)),
        )
    ]


def amazon():
    model = ServiceModel(Loader().load_service_model("textract", "service-2"))
    for name in model.shape_names:
        if name.startswith(("Expense", "LineItem", "GetExpense", "AnalyzeExpense")):
            keys[f"amazon {name}"] = list(getattr(model.shape_for(name), "members", ()))
    keys["amazon JobStatus"] = model.shape_for("JobStatus").enum

    def field(kind, text, **more):
        return {"Type": {"Text": kind}, "ValueDetection": {"Text": text}, **more}

    total = field("total", "12.50", Currency={"Code": "EUR"})
    total["ValueDetection"]["Confidence"] = 50
    expense = {
        "SummaryFields": [total, field("day", "2026-03-02")],
        "LineItemGroups": [{"LineItems": [{"LineItemExpenseFields": [field("item", "Bolt")]}]}],
    }
    body = json.dumps({"ExpenseDocuments": [expense], "JobStatus": "SUCCEEDED"}).encode()
    saved["textract"] = [
        create_parser("json").parse(
            {"status_code": 200, "headers": {}, "body": body},
            model.operation_model(operation).output_shape,
        )
        for operation in ("AnalyzeExpense", "GetExpenseAnalysis")
    ]


def azure_documents():
    for name in ("AnalyzeResult", "AnalyzedDocument", "DocumentField", "CurrencyValue"):
        keys[f"azure {name}"] = list(getattr(intelligence, name).__annotations__)
    kinds = [*intelligence.DocumentFieldType, *formrecognizer.FieldValueType]
    keys["azure types"] = [kind.value for kind in kinds]
    money = {"amount": 12.5, "currencyCode": "EUR", "currencySymbol": "€"}
    row = {"type": "object", "valueObject": {"item": {"type": "string", "valueString": "Bolt"}}}
    fields = {
        "total": {"type": "currency", "valueCurrency": money, "confidence": 0.5},
        "day": {"type": "date", "valueDate": "2026-03-02", "content": "2.3.26"},
        "Items": {"type": "array", "valueArray": [row]},
        "absent": {"type": "number"},
    }
    sent = {"apiVersion": "2023-07-31", "modelId": "m", "pages": []}
    sent["documents"] = [{"docType": "invoice", "fields": fields, "spans": []}]
    older = formrecognizer.AnalyzeResult._from_generated(recognizer.AnalyzeResult.deserialize(sent))
    saved["azure"] = [intelligence.AnalyzeResult(sent).as_dict(), older.to_dict()]


def azure_entities():
    for model in (language.Entity, language.CustomEntitiesResultDocumentsItem):
        keys[f"ner {model.__name__}"] = [each["key"] for each in model._attribute_map.values()]
    entity = language.Entity(text="Ulm", category="City", offset=4, length=3, confidence_score=0.5)
    item = language.CustomEntitiesResultDocumentsItem(id="x", warnings=[], entities=[entity])
    results = language.CustomEntitiesResult(
        errors=[], project_name="p", deployment_name="d", documents=[item]
    )
    now = "2026-03-02T00:00:00Z"
    task = language.CustomEntityRecognitionLROResult(
        last_update_date_time=now, status="succeeded", results=results
    )
    tasks = language.TasksStateTasks(completed=1, failed=0, in_progress=0, total=1, items=[task])
    job = language.AnalyzeTextJobState(
        tasks=tasks,
        created_date_time=now,
        last_update_date_time=now,
        job_id="j",
        status="succeeded",
    )
    public = textanalytics.RecognizeCustomEntitiesResult._from_generated(item)
    saved["azure-ner"] = [
        job.serialize(),
        job.as_dict(),
        json.loads(json.dumps([public], default=vars)),
    ]


def label_studio():
    for name, model in vars(control_tags).items():
        if name.endswith("Value") and hasattr(model, "model_fields"):
            keys[f"studio {name.removesuffix('Value').lower()}"] = list(model.model_fields)
    for model in (studio.Annotation, studio.Prediction, studio.LseTask):
        keys[f"studio {model.__name__}"] = list(model.model_fields)
    value = control_tags.LabelsValue(start=4, end=7, labels=["City"]).model_dump()
    result = {"id": "a", "type": "labels", "from_name": "ner", "to_name": "page", "value": value}
    annotation = studio.Annotation(id=1, result=[result], created_at="2026-03-02T00:00:00Z")
    task = studio.LseTask.model_construct(id=7, data={"page": "/x.txt"}).dict()
    task |= {"annotations": [json.loads(annotation.json())], "predictions": []}
    config = """<View><Text name="page" value="$page"/>
        <Labels name="ner" toName="page"><Label value="City"/></Labels></View>"""
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.json")
        export.write_text(json.dumps([task]))
        Converter(config, folder, download_resources=False).convert_to_json_min(
            str(export), folder, is_dir=False
        )
        saved["label-studio"] = [task, json.loads(Path(folder, "result.json").read_text())]


for vendor in (google, amazon, azure_documents, azure_entities, label_studio):
    vendor()
print(json.dumps({"keys": keys, "saved": saved}, default=str))
