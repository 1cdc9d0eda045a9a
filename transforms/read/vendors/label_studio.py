"""Label Studio's JSON exports: which of a task's answers counts, and which document it is."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from .ids import without_ending
from .label_studio_results import add_results, results_of_short_form
from .members import first_of, keys, listed
from .place import Place
from .vendor import Document, Vendor

# A row of JSON-MIN has these beside the task's data and the annotation's values.
SHORT_FORM_KEYS = keys("id annotator annotation_id created_at updated_at lead_time agreement")

_SHORT_FORM_MARKS = keys("id annotator annotation_id lead_time")
_ANSWERS = ("annotations", "completions", "predictions")  # `completions` until version 1.0
_TASK_MARKS = keys("inner_id total_annotations cancelled_annotations file_upload drafts")
_UPLOADED = re.compile(r"(/upload/(?:\d+/)?)[0-9a-f]{8}-(?=[^/]+$)")


def recognises(response: Any) -> bool:
    if isinstance(response, list):
        # Tasks that nobody has answered may come first.
        return any(map(_is_task, response[:100]))
    return _is_task(response)


def _is_task(task: Any) -> bool:
    if not isinstance(task, dict):
        return False
    if task.keys() >= _SHORT_FORM_MARKS:
        return True
    answers = [task[key] for key in _ANSWERS if isinstance(task.get(key), list)]
    if not (answers and isinstance(task.get("data"), dict)):
        return False
    if not _TASK_MARKS.isdisjoint(task):
        return True
    results = [first_of(answer).get("result") for answer in answers]
    return any(
        result == [] or {"fromName", "toName"} <= first_of(result).keys() for result in results
    )


def read(response: Any, raw: bool, predicted: bool) -> Iterator[Document]:
    for task in response if isinstance(response, list) else [response]:
        if task.keys() >= _SHORT_FORM_MARKS:
            yield from _short_form(task, predicted)
        else:
            document_id = _document_id(task["data"], task.get("id"))
            yield from (_predictions if predicted else _label)(task, document_id)


def _label(task: dict[str, Any], document_id: str | None) -> Iterator[Document]:
    """A task that was skipped or never opened is no label, which is not an empty one."""
    annotations = [
        annotation
        for annotation in listed(task.get("annotations", task.get("completions")))
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    if annotations:
        chosen = [annotation for annotation in annotations if annotation.get("ground_truth")]
        yield _latest(chosen or annotations, document_id, predicted=False)


def _predictions(task: dict[str, Any], document_id: str | None) -> Iterator[Document]:
    """Never the annotations: an export given as both sides would be found perfect."""
    # Some exports list predictions by number, and spell out those that an annotation began from.
    spelled_out = {
        prediction.get("id"): prediction
        for annotation in listed(task.get("annotations"))
        if (prediction := annotation.get("prediction"))
    }
    versions: dict[str, list[Any]] = {}
    for entry in listed(task.get("predictions")):
        prediction = entry if isinstance(entry, dict) else spelled_out.get(entry)
        if prediction is None:
            yield Document(id=document_id, fault="the export gives only a prediction's number")
        else:
            versions.setdefault(prediction.get("model_version") or "", []).append(prediction)
    for version, predictions in versions.items():
        document = _latest(predictions, document_id, predicted=True)
        if version:
            document.columns["model_version"] = str(version)
        yield document


def _latest(answers: list[Any], document_id: str | None, *, predicted: bool) -> Document:
    documents = []
    for answer in sorted(answers, key=_time):
        header = Place(Document(id=document_id))
        add_results(header, listed(answer["result"]), predicted, answer.get("score"))
        if not predicted and (time := _time(answer)):
            header.document.columns["labeled_at"] = time
        documents.append(header.document)
    *earlier, latest = documents
    if any(Counter(other.values) != Counter(latest.values) for other in earlier):
        kind = "predictions" if predicted else "annotations"
        latest.unknown_keys.add(f"{kind} (earlier ones that differ)")
    return latest


def _time(answer: dict[str, Any]) -> str:
    time = answer.get("updated_at") or answer.get("created_at")
    return time if isinstance(time, str) else ""


def _short_form(row: dict[str, Any], predicted: bool) -> Iterator[Document]:
    header = Place(Document(id=_document_id(row, row["id"])))
    if predicted:
        header.document.fault = "a JSON-MIN export holds no predictions"
    elif row["annotation_id"] in (None, ""):
        return
    else:
        results = results_of_short_form(
            {
                name: value
                for name, value in row.items()
                if name not in SHORT_FORM_KEYS and name != "document_id" and not _file_id(value)
            }
        )
        if results is None:
            header.document.fault = "JSON-MIN does not say which text is whose: export as JSON"
        else:
            add_results(header, results, False, None)
        if time := _time(row):
            header.document.columns["labeled_at"] = time
    yield header.document


def _document_id(data: dict[str, Any], task_id: object) -> str | None:
    given = data.get("document_id")
    if given is None or given == "":
        names = set(filter(None, map(_file_id, data.values())))
        given = names.pop() if len(names) == 1 else task_id
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    return None if given is None else str(given)


def _file_id(value: object) -> str | None:
    """The name of the document that a task's value points to, if it is such a pointer."""
    if not (isinstance(value, str) and re.match(r"/|(https?|s3|gs|azure-blob)://", value)):
        return None
    path = value.partition("?d=")[2] or value.partition("?")[0]  # `?d=` leads a local file's path
    if path != value or value.startswith(("/", "http")):
        path = unquote(path)
    name = _UPLOADED.sub(r"\1", path).rpartition("/")[2]  # uploads get a random prefix
    stem = without_ending(name)
    return stem if stem != name else None


LABEL_STUDIO = Vendor("label-studio", recognises, read, {})
