import pytest

from docscore.transforms.read.vendors.vendor import Value
from tests.transforms.read.vendors.importing import documents, one, spans

ENTITY = {"text": "Ulm", "category": "City", "offset": 4, "length": 3, "confidenceScore": 0.5}
DOCUMENT = {"id": "01.txt", "entities": [ENTITY], "warnings": []}
RESULTS = {"documents": [DOCUMENT], "errors": [], "projectName": "p", "deploymentName": "d"}


def task(results=RESULTS, **more):
    return {"kind": "CustomEntityRecognitionLROResults", "results": results, **more}


def job(*items, **tasks):
    return {
        "jobId": "j",
        "status": "",
        "createdDateTime": "",
        "tasks": tasks or {"items": [*items]},
    }


@pytest.mark.parametrize(
    "response",
    [
        *(job(task()), job(customEntityRecognitionTasks=[{"results": RESULTS}])),
        *(task(), RESULTS, DOCUMENT, [DOCUMENT]),
    ],
)
def test_every_wrapping_gives_the_same(response):
    document = one("azure-ner", response)
    assert (document.id, document.columns, document.unknown_keys) == ("01", {}, set())
    assert document.values == [Value("City", "Ulm", 0.5, start=4, end=7)]


def test_a_failed_document_is_a_fault_of_its_own():
    results = {**RESULTS, "errors": [{"id": "02", "error": {"code": "InvalidDocument"}}]}
    found = documents("azure-ner", job(task(results)))
    assert [(each.id, bool(each.fault)) for each in found] == [("01", False), ("02", True)]


@pytest.mark.parametrize("response", [job(), job(task(status="failed"))])
def test_an_unfinished_job_is_a_fault(response):
    assert one("azure-ner", response).fault


def test_two_tasks_are_two_models():
    found = documents("azure-ner", job(task(taskName="a"), task(taskName="b")))
    assert [each.columns["model_version"] for each in found] == ["a", "b"]


def test_unknown_keys_are_reported():
    response = {**DOCUMENT, "entities": [{**ENTITY, "subcategory": "Town"}]}
    assert one("azure-ner", response).unknown_keys == {"subcategory"}


def labelled(regions, kind):
    region = {"regionOffset": 0, "labels": [{kind: "City", "offset": 4, "length": 3}]}
    return [{"location": "01.txt", regions: [region]}, {"location": "a/02.txt", regions: []}]


@pytest.mark.parametrize(
    "file",
    [
        {"extractors": [{"name": "City"}], "documents": labelled("extractors", "extractorName")},
        {
            "metadata": {"projectKind": "CustomEntityRecognition"},
            "assets": {"documents": labelled("entities", "category")},
        },
    ],
)
def test_label_files(file):
    found = documents("azure-ner", file, predicted=False)
    assert [(each.id, spans(each)) for each in found] == [("01", [("City", 4, 7)]), ("a/02", [])]


@pytest.mark.parametrize("wrong", [{"text": []}, {"confidenceScore": {}}, {"offset": 1.5}])
def test_a_member_of_the_wrong_shape_raises(wrong):
    with pytest.raises(TypeError):
        one("azure-ner", {**DOCUMENT, "entities": [{**ENTITY, **wrong}]})
