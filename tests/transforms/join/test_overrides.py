"""Settings for some documents."""

import json
import tomllib
from datetime import date

import pyarrow as pa
import pytest
from click.testing import CliRunner

from docscore import DocscoreError, Settings, score_document, score_tables
from docscore.cli import main
from docscore.transforms.settings.loading import parse_settings
from tests.transforms.publish.nights import Nights
from tests.transforms.read.test_trees import CASES, cell

LOCALES = """
locale = "en_US"
[[override]]
where = { country = ["GB", "ie"] }
locale = "en_GB"
[[override]]
where = { country = "DE" }
locale = "de_DE"
"""


def documents(side, count=60):
    """Labels as the page has them, and perfect predictions in ISO form and as stored numbers."""
    truth, predicted = [], []
    for n in range(count):
        country, due = ("US", "GB", "IE", "DE")[n % 4], date(2026, 1 + n % 5, 6 + n % 7)
        written = f"{due:%m/%d/%Y}" if country == "US" else f"{due:%d/%m/%Y}"
        price = "1,125" if country == "DE" else "1.125"
        truth.append({"document_id": n, "header": {"due": written, "price": price}})
        predicted.append({"document_id": n, "header": {"due": str(due), "price": 1.125}})
        (truth if side == "ground_truth" else predicted)[-1]["country"] = country
    return truth, predicted


def doubts(record):
    return [row["rule"] for row in record["guidance"] if row["casts_doubt"]]


@pytest.mark.parametrize("side", ["ground_truth", "predictions"])
def test_mixed_locales_raise_a_doubt_and_init_proposes_the_overrides(tmp_path, side):
    nights = Nights(tmp_path).write(*documents(side))
    record = nights.json()
    assert (record["headline"]["f1"] < 0.6, "mixed_locales" in doubts(record)) == (True, True)
    inputs = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    for text in (LOCALES, CliRunner().invoke(main, ["init", *inputs]).stdout):
        record = nights.json(nights.config(text))
        assert (record["headline"]["f1"], doubts(record)) == (1, []), text
        stored = f"--config={nights.output}/_runs/{record['number']:06}.json"
        explained = CliRunner().invoke(main, ["explain", "1", *inputs, stored, "--json"])
        assert json.loads(explained.stdout)["scores"][0]["perfect"]


@pytest.mark.parametrize(("truth", "predicted"), [case[:2] for case in CASES.values()], ids=CASES)
def test_an_override_that_applies_to_no_document_changes_nothing(truth, predicted):
    chosen = Settings(override=[{"where": {"country": "GB"}, "locale": "en_GB"}])
    assert (
        score_document(truth, predicted, chosen).as_dict()
        == score_document(truth, predicted).as_dict()
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"header": {"po": {"required": False}}}, {"complete": True, "automated": True}),
        ({"header": {"a": {"critical": False}}}, {"perfect": True}),
        ({"header": {"a": {"ignore": True}}}, {"wrong": 0, "perfect": True, "q": 1}),
        ({"header": {"a": {"weight": 3}}}, {"q": 2 / 5}),
        ({"defaults": {"ignore_case": True}}, {"wrong": 0, "perfect": True, "q": 1}),
    ],
)
def test_an_override_changes_its_own_documents_only(keys, expected):
    truth = [{"document_id": n, "header": {"a": "x", "b": 1, "c": True}} for n in range(2)]
    header = {"a": cell("X"), "b": cell(1), "c": cell("Yes")}
    predicted = [{"document_id": n, "kind": n, "header": header} for n in range(2)]
    chosen = Settings(header={"po": {"required": True}}, override=[{"where": {"kind": 1}, **keys}])
    chosen = Settings.model_validate_json(chosen.model_dump_json())  # as from a run's record
    found = score_tables(*map(pa.Table.from_pylist, (truth, predicted)), chosen)["documents"]
    usual = {"complete": False, "automated": False, "perfect": False, "wrong": 1, "q": 2 / 3}
    assert found.select(list(usual)).to_pylist() == [usual, usual | expected]


def test_later_overrides_win_and_all_columns_must_fit():
    chosen = Settings(
        override=[
            {"where": {"country": "GB"}, "locale": "en_GB"},
            {"where": {"country": "GB", "sender": "x"}, "ground_truth": {"locale": "en_US"}},
        ]
    )
    found = [
        score_document(
            {"due": "03/04/2026", "country": "gb", "sender": sender}, {"due": "2026-04-03"}, chosen
        ).perfect
        for sender in "xy"
    ]
    assert found == [False, True]


def test_overrides_change_the_hash():
    def hash_of(**keys):
        return Settings(override=[{"where": {"a": "b"}, "header": {"x": keys}}]).hash

    assert len({Settings().hash, hash_of(), hash_of(required=False), hash_of(required=True)}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[override]]\nlocale = "de"', "where"),
        ("[[override]]\nwhere = {}", "must give columns their values"),
        ('[override]\nwhere = { a = "b" }', r"\[\[override\]\]"),
        ('[[override]]\nwhere = { a = "b" }\nlocal = "de"', "Did you mean locale"),
        ('[[override]]\nwhere = { a = "b" }\nheader.x.requierd = true', "Did you mean required"),
        ('[[override]]\nwhere = { a = "b" }\nheader.x.ignore = false', "cannot set ignore = false"),
    ],
)
def test_a_faulty_override_gets_a_message(text, message):
    with pytest.raises(DocscoreError, match=message):
        parse_settings(tomllib.loads(text))


def test_a_column_that_no_file_has_is_refused():
    rows = {"document_id": [1], "a": [1]}
    with pytest.raises(DocscoreError, match="override's `where` names `land`"):
        score_tables(rows, rows, Settings(override=[{"where": {"land": "DE"}}]))
