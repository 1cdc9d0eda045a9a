"""Results of custom named entity recognition in Azure AI Language."""

from collections.abc import Iterator
from typing import Any

from . import azure_ner_labels
from .ids import without_ending
from .members import first_of, keys, listed, members, members_if_any
from .place import Place
from .vendor import Document, Vendor

DOCUMENT_KEYS = keys("id entities warnings statistics detectedLanguage isError kind")
ENTITY_KEYS = keys("category text offset length confidenceScore")

_KINDS = (
    *("CustomEntityRecognitionLROResults", "CustomEntityRecognitionResults"),
    *("EntityRecognitionLROResults", "EntityRecognitionResults"),
)
_FAILED = "the Azure job failed, has not finished, or had no task of entity recognition"


def recognises(response: Any) -> bool:
    if isinstance(response, list):  # the SDK gives a list of documents
        return _is_document(first_of(response))
    top = members_if_any(response)
    shapes = (_is_job, _is_task, _is_results, _is_document, azure_ner_labels.recognises)
    return any(is_shape(top) for is_shape in shapes)


def _is_job(top: dict[str, Any]) -> bool:
    return {"jobId", "status", "createdDateTime"} <= top.keys() and isinstance(
        top.get("tasks"), dict
    )


def _is_task(top: dict[str, Any]) -> bool:
    return top.get("kind") in _KINDS


def _is_results(top: dict[str, Any]) -> bool:
    return {"documents", "errors", "projectName", "deploymentName"} <= top.keys()


def _is_document(top: dict[str, Any]) -> bool:
    if "id" not in top:
        return False
    if top.get("kind") in ("CustomEntityRecognition", "DocumentError"):
        return True
    if not (DOCUMENT_KEYS.issuperset(top) and isinstance(top.get("warnings"), list)):
        return False
    return top.get("entities") == [] or first_of(top.get("entities")).keys() >= ENTITY_KEYS


def read(response: Any, raw: bool, predicted: bool) -> Iterator[Document]:
    if isinstance(response, list):
        yield from map(_document, response)
        return
    top = members(response)
    if azure_ner_labels.recognises(top):
        yield from azure_ner_labels.read(top)
    elif _is_job(top):
        yield from _job(top)
    elif _is_task(top):
        yield from _task(top)
    elif "documents" in top:
        yield from _task({"results": top})
    else:
        yield _document(top)


def _job(job: dict[str, Any]) -> Iterator[Document]:
    listing = members(job["tasks"])
    tasks = [task for task in map(members, listed(listing.get("items"))) if _is_task(task)]
    tasks += map(members, listed(listing.get("customEntityRecognitionTasks")))  # before 2022
    if not tasks:
        yield Document(fault=_FAILED)
    for number, task in enumerate(tasks):
        for document in _task(task):
            if len(tasks) > 1:  # otherwise two models' answers would be taken for one
                document.columns["model_version"] = task.get("taskName") or str(number)
            yield document


def _task(task: dict[str, Any]) -> Iterator[Document]:
    status = task.get("status", task.get("state", "succeeded"))
    if not status.lower().endswith(("succeeded", "completed")) or "results" not in task:
        yield Document(fault=_FAILED)
        return
    results = task["results"]
    yield from map(_document, listed(results["documents"]) + listed(results.get("errors")))


def _document(item: dict[str, Any]) -> Document:
    item = members(item)
    header = Place(Document(id=without_ending(str(item["id"]))))
    if "error" in item or item.get("isError"):
        header.document.fault = "Azure reported an error for this document"
        return header.document
    header.check(item, DOCUMENT_KEYS)
    for entity in map(members, listed(item["entities"])):
        header.check(entity, ENTITY_KEYS)
        start, confidence = entity["offset"], entity.get("confidenceScore")
        end = start + entity["length"]
        header.add_entity(entity["category"], entity.get("text"), confidence, start, end)
    return header.document


AZURE_NER = Vendor("azure-ner", recognises, read, {})
