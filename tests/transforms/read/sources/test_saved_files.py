"""The same documents give the same scores in every format, however it was saved."""

import gzip
import json
from datetime import datetime

import duckdb
import pandas as pd
import pytest
from click.testing import CliRunner

from docscore.cli import main
from tests.pipeline.tools.shift import study
from tests.transforms.publish.nights import Nights, assert_same_tables, day
from tests.transforms.read.sources.saving import (
    Run,
    as_csv,
    as_json,
    as_lines,
    as_parquet,
    as_workbook,
    item_rows,
    orders,
    save,
    with_errors,
)

TRUTH = orders()
PREDICTED = with_errors(TRUTH)


def without(key, one):
    return {name: value for name, value in one.items() if name != key}


def german(rows):
    return [
        row
        | {"total": f"{row['total']:.2f}".replace(".", ","), "issued": f"{row['issued']:%d.%m.%Y}"}
        for row in rows
    ]


def frame(documents):
    return pd.DataFrame(json.loads(as_json(documents)))


def items(documents):
    return [
        {"document_id": one["document_id"], **item} for one in documents for item in one["items"]
    ]


def titled(rows):
    return [["Orders, March"], [], [None, *rows[0]], *([None, *row.values()] for row in rows), []]


WAYS = {
    "lines": lambda d: {"a.jsonl": as_lines(d)},
    "lines as .json": lambda d: {"a.json": as_lines(d)},
    "lines from Windows": lambda d: {"a.ndjson": "\ufeff" + as_lines(d).replace("\n", "\r\n\r\n")},
    "lines in UTF-16": lambda d: {"a.jsonl": as_lines(d).encode("utf-16")},
    "lines gzipped": lambda d: {"a.JSONL.gz": gzip.compress(as_lines(d).encode())},
    "lines in two files": lambda d: {
        "a.jsonl": as_lines(d[:1]),
        "b.jsonl": as_lines(d[1:]).strip(),
    },
    "a list": lambda d: {"a.json": as_json(d, indent=2)},
    "a list as .jsonl": lambda d: {"a.jsonl": as_json(d)},
    "a list under a key": lambda d: {"a.json": as_json({"count": len(d), "documents": d})},
    "indented objects": lambda d: {"a.json": "\n".join(as_json(one, indent=2) for one in d)},
    "keyed by id": lambda d: {
        "a.json": as_json({o["document_id"]: without("document_id", o) for o in d})
    },
    **{
        f"a frame by {orient}": lambda d, orient=orient: {"a.json": frame(d).to_json(orient=orient)}
        for orient in ("columns", "split", "index", "records")
    },
    "a file each": lambda d: (
        {f"{o['document_id']}.json": as_json(without("document_id", o), indent=1) for o in d}
        | {"001.pdf": "%PDF"}
    ),
    "a fenced answer each": lambda d: {
        f"x{n}.json": f"Here it is:\n```json\n{as_json(o)}\n```\n" for n, o in enumerate(d)
    },
    "item rows": lambda d: {"a.csv": as_csv(item_rows(d))},
    "item rows in any order": lambda d: {
        "a.csv": as_csv(sorted(item_rows(d), key=lambda row: row["sku"] or ""))
    },
    "a header in the first row": lambda d: {"a.csv": as_csv(item_rows(d, repeated=False))},
    "prefixed columns": lambda d: {"a.csv": as_csv(item_rows(d, prefix="items."))},
    "tabs in UTF-16": lambda d: {"a.tsv": as_csv(item_rows(d), delimiter="\t").encode("utf-16")},
    "German Excel": lambda d: {
        "a.csv": "\ufeffsep=;\nAufträge, März;;\n;;\n"
        + as_csv(german(item_rows(d)), delimiter=";")
        + ";;;;;;;\n\n"
    },
    "escaped quotes": lambda d: {
        "a.csv": as_csv(item_rows(d), doublequote=False, escapechar="\\", quoting=1)
    },
    "two files joined": lambda d: {
        "a.csv.gz": gzip.compress((as_csv(item_rows(d[:5])) + as_csv(item_rows(d[5:]))).encode())
    },
    "a frame with its index": lambda d: {"a.csv": frame(item_rows(d)).to_csv()},
    "JSON in a cell": lambda d: {"a.csv": as_csv([o | {"items": as_json(o["items"])} for o in d])},
    "Python in a cell": lambda d: {"a.csv": frame(d).to_csv(index=False)},
    "headers and items": lambda d: {
        "head.csv": as_csv([without("items", o) for o in d]),
        "items.csv": as_csv(items(d)),
    },
    "a workbook": lambda d: {
        "a.xlsx": as_workbook(Orders=item_rows(d, repeated=False)),
        "~$a.xlsx": "lock",
    },
    "a workbook with a title": lambda d: {
        "a.xlsx": as_workbook(Notes=[["Read", "me"], ["a", "b"]], Orders=titled(item_rows(d)))
    },
    "a sheet for each month": lambda d: {
        "a.xlsx": as_workbook(May=item_rows(d[:2]), June=item_rows(d[2:]))
    },
    "sheets of headers and items": lambda d: {
        "a.xlsx": as_workbook(Head=[without("items", o) for o in d], Items=items(d))
    },
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    sides = ({"a.parquet": as_parquet(documents)} for documents in (TRUTH, PREDICTED))
    run = Run(tmp_path_factory.mktemp("parquet"), *sides, slices=["customer"])
    assert [sum(counts) for counts in zip(*run.outcomes.values(), strict=True)] == [74, 4, 6, 0]
    return run


@pytest.mark.parametrize("sides", ["labels", "predictions", "both"])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_save_gives_the_scores_of_parquet(tmp_path, expected, way, sides):
    truth = {"a.parquet": as_parquet(TRUTH)} if sides == "predictions" else WAYS[way](TRUTH)
    predicted = {"a.parquet": as_parquet(PREDICTED)} if sides == "labels" else WAYS[way](PREDICTED)
    run = Run(tmp_path, truth, predicted, slices=["customer"])
    assert (run.documents, run.rejects, run.plan.unscored) == (expected.documents, [], {})


def dated(documents):
    return [
        one | {"processed_at": datetime(2026, 3, 2 + n % 3, 9)} for n, one in enumerate(documents)
    ]


@pytest.mark.parametrize("flags", [[], [f"--date={day(1)}"]])
@pytest.mark.parametrize(
    ("labels", "answers"),
    [("item rows", "a file each"), ("a workbook", "lines"), ("a list", "JSON in a cell")],
)
def test_the_job_writes_the_tables_of_parquet(tmp_path, labels, answers, flags):
    parquet, other = Nights(tmp_path / "parquet").write(TRUTH, dated(PREDICTED)), Nights(tmp_path)
    save(other.truth, WAYS[labels](TRUTH))
    save(other.predicted, WAYS[answers](dated(PREDICTED)))
    for nights in (parquet, other):
        nights.run(nights.config('slices = ["customer"]'), *flags)
    assert len(other.rows("documents", 1)) == 4
    assert_same_tables(other.tables(), parquet.tables())


@pytest.mark.parametrize(
    ("labels", "answers"), [("item rows", "a file each"), ("a workbook", "lines")]
)
def test_init_maps_the_columns_and_explain_finds_a_document(tmp_path, labels, answers):
    names = {"document_id": "file", "total": "Betrag", "sku": "Artikel"}
    rows = [{names.get(k, k): v for k, v in row.items()} for row in item_rows(orders(40))]
    rows = [row | {"file": f"{row['file']}.pdf"} for row in rows]
    nights = Nights(tmp_path)
    save(
        nights.truth,
        {"a.csv": as_csv(rows)} if labels == "item rows" else {"a.xlsx": as_workbook(A=rows)},
    )
    save(nights.predicted, WAYS[answers](orders(40)))
    inputs = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    config = nights.config(
        CliRunner().invoke(main, ["init", *inputs], catch_exceptions=False).stdout
    )
    result = CliRunner().invoke(main, ["explain", "003", *inputs, config, "--json"])
    assert result.exit_code == 0, result.output
    nights.run(config, f"--date={day(0)}")
    documents = nights.rows("documents")
    assert [row["perfect"] for row in documents] == [True] * 40
    assert sum(row["correct"] for row in documents) == 40 * 4 + 60 * 2


@pytest.mark.parametrize("kind", ["json", "variant"])
@pytest.mark.parametrize("column", ["total", "header", "items"])
def test_parquets_json_and_variant_are_the_values_that_they_hold(tmp_path, kind, column):
    totals = ["12,50", 7, 0.25, True, None, "x" * 70, -(2**40)]
    values = {
        "total": totals,
        "header": [{"total": one, "more": {"n": n}} for n, one in enumerate(totals)],
        "items": [[{"sku": one}] * n for n, one in enumerate(totals)],
    }[column]
    text = as_lines({"document_id": n, column: value} for n, value in enumerate(values))
    source, stored = save(tmp_path, {"a.jsonl": text}), tmp_path / "a.parquet"
    columns = f"{{document_id: 'int', {column}: 'json'}}"
    rows = f"read_json('{source}/a.jsonl', columns={columns})"
    duckdb.sql(f"select document_id, {column}::{kind} {column} from {rows}").to_parquet(str(stored))
    run = Run(tmp_path, {"a.jsonl": text}, {"a.parquet": stored.read_bytes()})
    counts = {"total": 6, "header": 13, "items": 17}[column]
    assert [sum(each) for each in zip(*run.outcomes.values(), strict=True)] == [counts, 0, 0, 0]


def test_variant_keeps_dates_and_decimals(tmp_path):
    cells = ["date '2026-03-02'", "12.50", "timestamp '2026-03-02 10:30'", "1.5::float", "'a'"]
    rows = " union all ".join(
        f"select {n} document_id, ({cell})::variant a" for n, cell in enumerate(cells)
    )
    duckdb.sql(rows).write_parquet(str(tmp_path / "a.parquet"))
    texts = ["2.3.2026", "12.5", "2026-03-02 10:30", "1.5", "a"]
    truth = as_lines({"document_id": n, "a": text} for n, text in enumerate(texts))
    run = Run(tmp_path, {"a.jsonl": truth}, {"a.parquet": (tmp_path / "a.parquet").read_bytes()})
    assert [*run.outcomes.values()] == [(1, 0, 0, 0)] * 5


@pytest.mark.parametrize("way", ["lines", "a file each", "a row for each word"])
def test_shift_makes_the_copies_that_it_makes_of_parquet(tmp_path, way):
    pages = study.receipts(4)
    if way in WAYS:
        files = WAYS[way](pages)
    else:
        pages = study.as_word_rows(pages)
        files = {"a.csv": as_csv(pages)}
    sources = study.write(tmp_path / "a.parquet", pages), save(tmp_path / "pages", files)
    copies = []
    for number, source in enumerate(sources):
        study.shift(source, tmp_path / str(number), "--shift", "digits:1")
        rows = study.read(tmp_path / f"{number}/ground_truth")
        copies.append([[*map(str, row.values())] for row in rows])  # CSV's row numbers are text
    assert copies[0] == copies[1] != []
