"""CSV files and workbooks: typed cells, odd rows, and files that are refused."""

import io
import zipfile
from datetime import date, datetime

import pytest

from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.read.sources import excel, item_rows, text
from tests.transforms.read.sources import saving
from tests.transforms.read.sources.saving import Run, as_csv, as_lines, as_workbook, orders

ANSWERS = {"a.jsonl": as_lines({"document_id": id, "po": "007", "total": 5} for id in ("01", "1"))}
RIGHT = (2, 0, 0, 0)


@pytest.mark.parametrize(
    "content",
    [
        "document_id,po,total\n01,007,5\n1,007,5",
        "document_id,po,total\r01,007,5\r1,007,5\r",
        ' Document_ID , po, total\n01, "007", 5\n1, 007, 5\n',
        'document_id,po,total\n="01","=""007""",5\n1,007,5\n',
        "Document ID,po,total\n01,007,5\n1,007,5\nTotal:,,10\n",
        "document_id|po|total\n01|007|5\n\n\n1|007|5\n",
        "document_id,po,total,,\n01,007,5,,\n1,007,5\n,,,,\n",
        "# exported, by hand\ndocument_id;po;total\n01;007;5,00\n1;007;5\n",
        "document_id,field,value,line_item\n01,po,007,NA\n01,total,5,NA\n1,po,007,\n1,total,5,\\N\n",
        "document_id,field,value\n01,po,007\n,total,5\n1,po,007\n,total,5\n",
    ],
)
def test_text_stays_as_it_was_typed(tmp_path, content):
    run = Run(tmp_path, {"a.csv": content}, ANSWERS, header={"po": {}, "total": {}})
    assert (run.outcomes, run.rejects, run.plan.unscored) == ({"01": RIGHT, "1": RIGHT}, [], {})


@pytest.mark.parametrize("confidence", ["0.97", "0,97", "97%", "97,0 %", "9,7E-01"])
def test_a_confidence_may_have_a_decimal_comma_or_be_a_percentage(tmp_path, confidence):
    run = Run(
        tmp_path, ANSWERS, {"a.csv": f"document_id;po;po_confidence\n1;007;{confidence}\n01;007;NA"}
    )
    assert [row["min_confidence"] for row in run.documents] == [None, 0.97]


@pytest.mark.parametrize(
    ("row", "id", "cause"),
    [
        ("1,007,5,50", "1", "more cells than there are headings"),
        ("1.23457E+11,007,5", None, "a spreadsheet has rounded its id"),
        (",Sum,10", None, "no `document_id`"),
    ],
)
def test_a_bad_row_hurts_only_itself(tmp_path, row, id, cause):
    run = Run(tmp_path, {"a.csv": f"document_id,po,total\n01,007,5\n{row}\n"}, ANSWERS)
    assert run.outcomes["01"] == RIGHT
    [reject] = run.reasons
    assert reject[0] == id and cause in reject[1]


def test_rows_that_differ_in_a_header_column_are_rejected(tmp_path):
    rows = saving.item_rows(orders())
    rows[3] |= {"total": 1}
    rows[5] |= {"total": f"{rows[5]['total']:.4f}"}
    run = Run(tmp_path, {"a.csv": as_csv(rows)}, {"a.jsonl": as_lines(orders())})
    assert run.reasons == [
        ("002", "its rows differ in `total`, which is taken for a header's column")
    ]
    assert "line item with `sku`, `quantity`" in run.notes


@pytest.mark.parametrize("repeated", [True, False])
def test_a_document_may_span_the_blocks_of_a_large_file(tmp_path, monkeypatch, repeated):
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    monkeypatch.setattr(item_rows, "_AT_ONCE", 1)
    documents = [one | {"supplier": "Acme"} for one in orders(60)] + orders(70)[60:]
    labels = {"a.csv": "A title\n" * 40 + as_csv(saving.item_rows(documents, repeated))}
    run = Run(tmp_path, labels, {"a.jsonl": as_lines(documents)})
    assert ([row["perfect"] for row in run.documents], run.rejects) == ([True] * 70, [])


def test_a_file_for_each_document_takes_its_name(tmp_path):
    labels = {"01.csv": "po,total\n007,5", "1.csv": "field,value\npo,007\ntotal,5"}
    assert Run(tmp_path, labels, ANSWERS).outcomes == {"01": RIGHT, "1": RIGHT}


def test_another_encoding_is_read_once_it_is_named(tmp_path):
    sides = (
        {"a.csv": "document_id;name\n1;Müller €\n".encode("cp1252")},
        {"1.json": '{"name": "Müller €"}'},
    )
    with pytest.raises(DocscoreError, match=r'a\.csv: it is not UTF-8 .* encoding = "cp1252"'):
        Run(tmp_path, *sides)
    assert Run(tmp_path, *sides, ground_truth={"encoding": "cp1252"}).outcomes == {
        "1": (1, 0, 0, 0)
    }


def test_numbers_that_read_two_ways_between_semicolons_are_named(tmp_path):
    sides = {"a.csv": "document_id;total\n1;1.234\n2;0,5"}, {"1.json": '{"total": 1234}'}
    assert "`locale`" in Run(tmp_path, *sides).notes
    run = Run(tmp_path, *sides, ground_truth={"locale": "de"})
    assert (run.outcomes["1"], "`locale`" in run.notes) == ((1, 0, 0, 0), False)


@pytest.mark.parametrize(
    ("value", "shown_as", "answer"),
    [
        (date(2026, 3, 4), "mm/dd/yy", "4.3.2026"),
        (datetime(2026, 3, 4, 10, 30), "yyyy-mm-dd hh:mm", "2026-03-04 10:30"),
        (0.1 + 0.2, "General", 0.3),
        (1234.5, '#,##0.00 "€"', "1.234,50"),
        (0.07, "0%", "7%"),
        (7, '0"%"', 7),
        (1067, "00000", "01067"),
        (4006381333931, "General", "4006381333931"),
        (True, "General", "yes"),
        ("007", "@", "007"),
    ],
)
def test_a_cell_of_a_workbook_is_the_value_that_excel_shows(tmp_path, value, shown_as, answer):
    def formatted(book):
        book["A"]["B2"].number_format = shown_as

    labels = as_workbook(formatted, A=[["document_id", "x"], [1, value], ["2", "text"]])
    answers = as_lines([{"document_id": 1, "x": answer}, {"document_id": 2, "x": "text"}])
    assert Run(tmp_path, {"a.xlsx": labels}, {"a.jsonl": answers}).outcomes == dict.fromkeys(
        "12", (1, 0, 0, 0)
    )


def test_a_hidden_sheet_is_named_and_a_setting_chooses_one(tmp_path):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    headings = ["document_id", "po", "total"]
    labels = {
        "a.xlsx": as_workbook(hide, New=[headings, [1, "007", 5]], Old=[headings, [1, "007", 6]])
    }
    run = Run(tmp_path, labels, ANSWERS)
    assert run.outcomes["1"] == RIGHT and "not read: `Old`" in run.notes
    assert Run(tmp_path, labels, ANSWERS, ground_truth={"sheet": "old"}).outcomes["1"] == (
        1,
        1,
        0,
        0,
    )


def padded_archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            'document_id,total,po\n1,5,"007\n01,5,007\n',
            "quotation mark on or before line 3",
        ),
        (
            "a.csv",
            'document_id,total,po\n1,5,"007\n01,5,"007\n',
            "quotation mark on or before line 3",
        ),
        ("a.csv", "document_id,po,total\n", "has no rows"),
        ("a.csv", "document_id,po,po\n1,2,3\n", "more than one column is headed `po`"),
        ("a.csv", "1,007,5\n01,007,5\n2,007,5\n", "no `document_id` column"),
        (
            "a.xlsx",
            as_workbook(A=[["document_id", "total"], [1, "=2+3"]]),
            "cell B2 has no stored result",
        ),
        ("a.xlsx", as_workbook(A=[["document_id"], [1]])[:-50], "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" * 9, "save it as xlsx"),
        ("a.xlsx", padded_archive(), "once unpacked"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(
    tmp_path, monkeypatch, name, content, message
):
    monkeypatch.setattr(excel, "MAX_PARSED_BYTES", 100_000)
    with pytest.raises(DocscoreError, match=f"truth.*{message}"):
        Run(tmp_path, {name: content}, ANSWERS)


@pytest.mark.parametrize(("last", "items"), [(",,6", 3), (",Total:,6", 3), (",,5", 4), (",d,6", 4)])
def test_a_last_row_is_no_item_if_it_holds_the_sums(tmp_path, last, items):
    sheet = f"document_id,sku,quantity\n1,a,1\n,b,2\n,c,3\n\n{last}\n"
    answer = {"1.json": '{"line_items": [{"sku": "a", "quantity": 1}]}'}
    assert Run(tmp_path, {"a.csv": sheet}, answer).documents[0]["true_line_items"] == items


def test_sheets_of_headers_and_items_may_spell_the_id_differently(tmp_path):
    head, items = [["document_id", "po"], [1, "a"]], [["Document ID", "sku"], [1, "b"], [1, "c"]]
    answer = {"1.json": '{"po": "a", "line_items": [{"sku": "b"}, {"sku": "c"}]}'}
    run = Run(tmp_path, {"a.xlsx": as_workbook(Head=head, Items=items)}, answer)
    assert run.outcomes == {"1": (3, 0, 0, 0)}
