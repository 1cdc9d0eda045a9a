"""The vendors' responses against a sheet of labels."""

import json

import pytest
from click.testing import CliRunner

from docscore.cli import main
from tests.transforms.publish.nights import Nights, day
from tests.transforms.read.sources.saving import Run, as_csv, as_json, as_lines, save
from tests.transforms.read.vendors.test_label_studio import answer, task


def google(**values):
    entities = [
        {"type": k, "mentionText": v, "confidence": 0.9, "pageAnchor": {"pageRefs": []}}
        for k, v in values.items()
    ]
    return {"mimeType": "image/png", "text": "", "entities": entities}


def amazon(*pages):
    def fields(values):
        return [
            {"Type": {"Text": k}, "ValueDetection": {"Text": v, "Confidence": 90}}
            for k, v in values.items()
        ]

    return {"ExpenseDocuments": [{"SummaryFields": fields(page)} for page in pages]}


def test_real_responses_score_their_model_labelled_values_with_no_settings(tmp_path, shared_data):
    names = ["invoice_id", "invoice_date", "net_amount", "total_tax_amount", "total_amount"]
    others = ["INVOICE_RECEIPT_ID", "INVOICE_RECEIPT_DATE", "SUBTOTAL", "TAX", "TOTAL"]
    values = {
        "documentai_invoice": (names, ["NO. 001", "1970-01-01", "2000", "140", "2140"]),
        "documentai_energy_bill": (names, ["12345678901", "2022-12-11", "54.87", "7.99", "62.86"]),
        "textract_invoice": (others, ["123PQR456", "2021-01-01", "6169.40", "61.69", "6231.09"]),
        "textract_two_pages": (
            [*others[:2], "DUE_DATE", "TOTAL"],
            ["00000135", "2020-03-12", "2020-03-26", "5715.00"],
        ),
    }
    for id, (fields, texts) in values.items():
        labels = {"a.csv": as_csv([{"document_id": id, **dict(zip(fields, texts, strict=True))}])}
        run = Run(
            tmp_path / id, labels, {f"{id}.json": (shared_data / f"vendors/{id}.json").read_bytes()}
        )
        assert run.outcomes == {id: (len(fields), 0, 0, 0)}
        assert run.documents[0]["perfect"]


@pytest.mark.parametrize("override", [[], [{"where": {"customer": "x"}, "locale": "de"}]])
@pytest.mark.parametrize(
    "labels",
    [
        'document_id,customer,total,due_date,tax\n1,c,"1,234.50 USD",2026-03-04,2',
        "document_id,customer,field,value\n1,c,TOTAL,1234.5\n1,c,DUE_DATE,4 March 2026\n1,c,TAX,2",
    ],
)
def test_amounts_and_dates_are_known_and_repeats_and_unlabelled_fields_do_not_count(
    tmp_path, labels, override
):
    pages = (
        {"TOTAL": "$1,234.50", "DUE_DATE": "Mar 4, 2026", "PO_NUMBER": "7"},
        {"TOTAL": "1234.50"},
    )
    run = Run(
        tmp_path,
        {"a.csv": labels},
        {"1.json": as_json(amazon(*pages))},
        override=override,
        slices=["customer"],
    )
    assert run.outcomes == {"1": (2, 0, 1, 0)}
    assert run.scored.tally.never_labeled == {"header.PO_NUMBER"}


def test_a_field_that_some_label_has_is_spurious_where_another_lacks_it(tmp_path):
    labels = {"a.csv": "document_id,invoice_id,purchase_order\n1,A,7\n2,B,"}
    files = {
        f"{n}.json": as_json(google(invoice_id=id, purchase_order="7"))
        for n, id in ((1, "A"), (2, "B"))
    }
    assert Run(tmp_path, labels, files).outcomes == {"1": (2, 0, 0, 0), "2": (1, 0, 0, 1)}


def test_responses_may_be_lines_shards_failures_and_labels(tmp_path):
    whole = google(invoice_id="A", total_amount="5")
    shards = {
        f"x/3-{n}.json": as_json(
            google(invoice_id="A", **more) | {"shardInfo": {"shardIndex": n, "shardCount": 2}}
        )
        for n, more in enumerate([{}, {"total_amount": "5"}])
    }
    files = shards | {"a.jsonl": as_lines(whole | {"document_id": n} for n in (1, 2))}
    files |= {"4.json": '{"error": {"code": 429}}', "5.json": as_json(whole)[:-9]}
    run = Run(tmp_path, {f"{n}.json": as_json(whole) for n in range(1, 6)}, files)
    assert run.outcomes == dict.fromkeys("123", (2, 0, 0, 0)) | dict.fromkeys("45", (0, 0, 2, 0))
    assert [id for id, _ in run.reasons] == ["4", "5"]


def test_a_key_that_the_importer_does_not_know_is_reported(tmp_path):
    response, nights = google(invoice_id="A"), Nights(tmp_path)
    response["entities"][0]["novelty"] = 1
    save(nights.truth, {"a.csv": "document_id,invoice_id\n1,A"})
    save(nights.predicted, {"1.json": as_json(response)})
    assert any("`novelty`" in note for note in nights.json()["notes"])


def test_init_maps_each_vendors_names_to_the_labels(tmp_path):
    nights, ids = Nights(tmp_path), range(8)
    save(
        nights.truth,
        {"a.csv": as_csv([{"document_id": n, "number": f"R{n}", "sum": n + 0.5} for n in ids])},
    )
    answers = {
        "google": lambda n: google(invoice_id=f"R{n}", total_amount=f"{n},50", supplier_name="A"),
        "amazon": lambda n: amazon({"INVOICE_RECEIPT_ID": f"R{n}", "TOTAL": f"${n}.50"}),
        "plain": lambda n: {"number": f"R{n}", "sum": n + 0.5},
    }
    save(
        nights.predicted,
        {f"{m}/{n}.json": json.dumps(answer(n)) for m, answer in answers.items() for n in ids},
    )
    inputs = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    proposal = CliRunner().invoke(main, ["init", *inputs], catch_exceptions=False).stdout
    nights.run(nights.config(proposal), f"--date={day(0)}")
    found = [
        (row["model_version"], row["correct"], row["perfect"]) for row in nights.rows("documents")
    ]
    assert sorted(found) == [(model, 2, True) for model in sorted(answers) for _ in ids], proposal


def test_a_flat_sheet_of_predictions_is_scored_against_label_studio(tmp_path):
    tasks = [task(answer("5"), data={"document_id": name}) for name in "ab"]
    rows = [{"document_id": "a", "total": "5"}, {"document_id": "b", "total": "6"}]
    run = Run(tmp_path, {"export.json": as_json(tasks)}, {"a.csv": as_csv(rows)})
    assert run.outcomes == {"a": (1, 0, 0, 0), "b": (0, 1, 0, 0)}


def test_an_entity_of_a_type_that_no_label_has_is_spurious(tmp_path):
    found = [
        {"category": kind, "text": "Ulm", "offset": 4 * n, "length": 3, "confidenceScore": 0.9}
        for n, kind in enumerate(("ORG", "LOC"))
    ]
    response = {"documents": [{"id": "1", "entities": found, "warnings": []}], "errors": []}
    label = {"document_id": "1", "entities": [{"type": "ORG", "start": 0, "end": 3}]}
    answers = {"a.json": as_json(response | {"projectName": "p", "deploymentName": "d"})}
    assert Run(tmp_path, {"a.json": as_json(label)}, answers).outcomes == {"1": (1, 0, 0, 1)}
