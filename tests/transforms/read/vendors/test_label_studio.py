import pytest

from tests.transforms.read.vendors.importing import documents, header, one, spans

BOX = {"x": 1, "y": 2, "width": 3, "height": 4}


def result(kind, name, region=None, **value):
    return {"id": region, "type": kind, "from_name": name, "to_name": "page", "value": value}


def answer(text, **more):
    return {"result": [result("textarea", "total", text=[text])], **more}


def task(*annotations, data=None, **more):
    return {"id": 7, "inner_id": 1, "data": data or {}, "annotations": [*annotations], **more}


def label(response):
    return one("label-studio", response, predicted=False)


def read(*results):
    return label(task({"result": [*results]}))


def test_a_region_s_label_names_its_text():
    document = read(
        result("rectangle", "box", "a", **BOX),
        result("labels", "label", "a", **BOX, labels=["total"]),
        result("rectanglelabels", "label", "b", **BOX, rectanglelabels=["vendor"]),
        result("textarea", "words", "b", **BOX, text=["Acme"]),
        result("textarea", "words", "a", **BOX, text=["12.50"]),
        result("choices", "unit", "a", **BOX, choices=["EUR"]),
        result("ocrlabels", "label", "c", **BOX, ocrlabels=["city"], ocrtext="Ulm"),
    )
    expected = [("total", "12.50"), ("total.unit", "EUR"), ("vendor", "Acme"), ("city", "Ulm")]
    assert (header(document), document.unknown_keys) == (expected, set())


def test_spans_and_the_inputs_of_a_whole_document():
    document = read(
        result("labels", "ner", start=0, end=3, text="Ulm", labels=["City", "Place"]),
        result("choices", "tags", choices=["a", "b"]),
        result("number", "count", number=0),
        result("datetime", "due", datetime="2026-03-02"),
        result("taxonomy", "class", taxonomy=[["bill", "gas"]]),
    )
    assert spans(document) == [("City", 0, 3), ("Place", 0, 3)]
    assert header(document) == [
        *[("tags", "a"), ("tags", "b"), ("count", 0), ("due", "2026-03-02"), ("class", "bill/gas")]
    ]


def test_what_is_not_read_is_reported():
    document = read(
        {"type": "relation", "from_id": "a", "to_id": "b"},
        result("rectanglelabels", "label", **BOX, rectanglelabels=["logo"]),
        result("rectangle", "box", **BOX),
        {**result("number", "n", number=1, unit="kg"), "parentID": "a"},
    )
    expected = {"type relation", "logo (no value)", "box (no value)", "value.unit", "parentID"}
    assert document.unknown_keys == expected


def test_the_latest_annotation_counts_and_a_disagreement_is_reported():
    document = label(
        task(
            answer("new", updated_at="2026-03-02T00:00:00Z"),
            answer("old", updated_at="2026-03-01T00:00:00Z"),
            answer("skipped", updated_at="2026-03-03T00:00:00Z", was_cancelled=True),
        )
    )
    assert header(document) == [("total", "new")]
    assert document.columns == {"labeled_at": "2026-03-02T00:00:00Z"}
    assert document.unknown_keys == {"annotations (earlier ones that differ)"}


def test_an_annotation_marked_as_ground_truth_wins():
    assert header(label(task(answer("a", ground_truth=True), answer("b")))) == [("total", "a")]


def test_a_skipped_task_is_no_label_but_an_empty_annotation_is():
    export = [task(), task(answer("a", was_cancelled=True)), task({"result": []})]
    assert label(export).values == []


def test_each_side_reads_only_its_own():
    predictions = [answer("1", model_version="v1", score=0.5), answer("2", model_version="v2")]
    found = documents("label-studio", task(answer("3"), predictions=predictions))
    assert [(each.columns["model_version"], *each.values[0][1:3]) for each in found] == [
        ("v1", "1", 0.5),
        ("v2", "2", None),
    ]
    assert documents("label-studio", task(answer("3"))) == []
    assert documents("label-studio", task(predictions=predictions), predicted=False) == []


def test_predictions_listed_by_number():
    annotation = answer("3", prediction=answer("1", id=5))
    assert header(one("label-studio", task(annotation, predictions=[5]))) == [("total", "1")]
    assert one("label-studio", task(annotation, predictions=[6])).fault


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"document_id": "007", "image": "/x.png"}, "007"),
        ({"ocr": "/data/upload/3/0a1b2c3d-x.png"}, "x"),
        ({"ocr": "gs://scans/20260302-x.PDF"}, "20260302-x"),
        ({"ocr": "/data/local-files/?d=scans/a%20b.jpg"}, "a b"),
        ({"ocr": "https://example.com/x.png?signature=a/b"}, "x"),
        ({"front": "/a.png", "back": "/b.png"}, "7"),
        ({"text": "See x.pdf"}, "7"),
    ],
)
def test_ids(data, expected):
    assert label(task(answer("1"), data=data)).id == expected


def test_json_min():
    row = {"id": 7, "annotator": 1, "annotation_id": 2, "lead_time": 3, "page": "/x.png"}
    span = {"start": 0, "end": 3, "text": "Ulm", "labels": ["City"]}
    document = label([{**row, "kind": "bill", "n": [{"number": 2}], "ner": [span]}])
    assert (document.id, spans(document)) == ("x", [("City", 0, 3)])
    assert header(document) == [("kind", "bill"), ("n", 2)]
    assert "export as JSON" in label([{**row, "label": [{**BOX, "labels": ["total"]}]}]).fault
    assert documents("label-studio", [{**row, "annotation_id": None}], predicted=False) == []
    assert one("label-studio", [row]).fault
