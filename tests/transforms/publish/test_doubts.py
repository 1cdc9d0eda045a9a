"""Input that makes the figures look better than the truth is a doubt, wherever figures are read."""

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from tests.transforms.publish.nights import Nights, labels, prediction, predictions
from tests.transforms.read.sources.saving import as_lines, as_workbook, save

ROWS = [{"document_id": str(n), "total": "1.201"} for n in range(20)]


def cut_before_the_day(nights):
    lines = as_lines(predictions(20)).splitlines()
    save(nights.predicted, {"a.jsonl": "\n".join([*(line[:25] for line in lines[:4]), *lines[4:]])})
    nights.write(labels(20))
    return "4 of 20 documents were rejected"


def bad_confidences(nights):
    wrong = [prediction(n, total="0", confidence=95) for n in range(16, 20)]
    nights.write(labels(20), predictions(16) + wrong)
    return "4 of 20 documents were rejected"


def unanswered(nights):
    nights.write(labels(20), predictions(15))
    return "not counted: 5 of 20"


def sheet_without_ids(nights):
    items = [{"invoice": n, "sku": "a"} for n in range(3)]
    save(nights.truth, {"a.xlsx": as_workbook(Head=ROWS, Items=items, Help=[["Read me"]])})
    nights.write(None, ROWS)
    return "`Items`"


def partition_column(nights):
    rows = pa.Table.from_pylist([row | {"currency": "EUR"} for row in ROWS])
    write_deltalake(nights.truth, rows, partition_by="currency")
    nights.write(None, [row | {"currency": "USD"} for row in ROWS])
    return "`currency` is not scored"


def thousands(nights):
    save(
        nights.truth, {"a.csv": "document_id;total\n" + "".join(f"{n};1.201\n" for n in range(20))}
    )
    nights.write(None, ROWS)
    return "read two ways"


@pytest.mark.parametrize(
    "fill",
    [
        cut_before_the_day,
        bad_confidences,
        unanswered,
        sheet_without_ids,
        partition_column,
        thousands,
    ],
)
def test_the_summary_the_table_and_the_report_have_the_doubt(tmp_path, fill):
    nights = Nights(tmp_path)
    words = fill(nights)
    said = " ".join(nights.run().stdout.split())
    assert (
        words
        in said[said.index("Check before you trust") : said.index("Tables ")].split("Notes")[0]
    )
    [file] = (name for name in nights.files() if name.startswith("guidance"))
    assert any(words in row["message"] and row["casts_doubt"] for row in nights.tables()[file])
    page = nights.files()["report.html"].decode()
    assert "figures may mislead" in page or "could be checked" in page
    assert words.strip("`").split("`")[0] in page


def test_a_sheet_of_remarks_and_a_rare_reject_are_no_doubt(tmp_path):
    nights = Nights(tmp_path)
    rows = [{"document_id": f"0-{n}", "total": "10.5", "po": "A"} for n in range(200)]
    save(nights.truth, {"a.xlsx": as_workbook(Labels=rows, Help=[["Read me"], ["first"]])})
    nights.write(None, [*predictions(199), prediction(199, confidence=95)])
    assert not any(row["casts_doubt"] for row in nights.json()["guidance"])


def test_one_model_is_shown_with_the_documents_that_it_left_out(tmp_path):
    undated = [row | {"processed_at": None} for row in predictions(15)]
    nights = Nights(tmp_path).write(
        labels(20), [{k: v for k, v in r.items() if v} for r in undated]
    )
    [row] = (line for line in nights.run().stdout.splitlines() if line.startswith("v1"))
    assert row.split()[1:3] == ["20", "25.0%"] and "0.7500" in row


def test_an_override_that_matches_nothing_or_names_no_field_is_noted(tmp_path):
    nights = Nights(tmp_path).write(labels(3, country="US"), predictions(3))
    overrides = [f'[[override]]\nwhere = {{ country = "{c}" }}\n' for c in ("US", "USA")]
    notes = " ".join(
        nights.json(nights.config("header.totl.decimals = 1\n".join(overrides)))["notes"]
    )
    assert "Override 2" in notes and "Override 1" not in notes
    assert "`header.totl`" in notes
