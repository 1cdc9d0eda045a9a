"""Which values count as equal, by default and under each setting."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docscore import DocscoreError, Settings, score_document, score_tables
from tests.transforms.read.test_trees import cell


def equal(true, predicted, **keys):
    score = score_document(
        {"x": true, "n": 1}, {"x": predicted, "n": 1}, Settings(header={"x": keys})
    )
    return score.perfect


@pytest.mark.parametrize(
    ("true", "predicted"),
    [
        (12.3, float(np.float32(12.3))),
        ("12,30", "12.300000190734863"),
        (123456.78, float(np.float32(123456.78))),
        (0.3, 0.1 + 0.2),
        (1.1, 1.2 - 0.1),
        ("Acme", "Ac\u200bme"),
        ("Acme", "Ac\u00adme"),
        ("Acme Ltd", "\ufeffAcme \u200b Ltd\u200e"),
        (None, "\u200b"),
        ("office", "o\ufb03ce"),
        ("AB-12", "ＡＢ－１２"),
        ("ガス", "ｶﾞｽ"),
        (120, "١٢٠"),
        (1234.5, "١٬٢٣٤٫٥"),
        (120, "१२०"),
        (date(2026, 3, 2), "٢٠٢٦/٣/٢"),
        (True, "Yes"),
        (True, "SELECTED"),
        (":unselected:", False),
        (date(2026, 3, 2), "2026-03-02T00:00:00+01:00"),
        (date(2026, 3, 2), "2026-03-02T00:00:00-0530"),
        (date(2026, 3, 2), "Mon, 2026-03-02"),
        (date(2026, 3, 2), "Montag, den 02.03.2026"),
        (date(2026, 3, 2), "02.03.2026 (Mo.)"),
    ],
)
def test_equal_by_default_unless_the_type_is_text(true, predicted):
    assert equal(true, predicted)
    assert not equal(true, predicted, type="text")


@pytest.mark.parametrize(
    ("true", "predicted"),
    [
        (12.3, 12.30001),
        (0.12345678, 0.12345679),
        ("1.00000000000000000001", "1"),
        (16777217, 16777216.0),
        ("m2", "m²"),
        ("12", "½"),
        (True, "No"),
        ("true", "Yes"),
        (date(2026, 3, 2), "2026-03-02T01:00:00+01:00"),
        (date(2026, 3, 2), "until 2026-03-02"),
        (None, "N/A"),
        ("SO 2026-03-02", "DO 2026-03-02"),
    ],
)
def test_nothing_that_changes_the_meaning_is_folded(true, predicted):
    assert not equal(true, predicted)


@given(st.integers(-9_999_999, 9_999_999))
def test_any_amount_survives_a_float32_and_differs_from_the_next(cents):
    widened = float(np.float32(cents / 100))
    assert equal(cents / 100, widened)
    assert not equal((cents + 1) / 100, widened)


@pytest.mark.parametrize(
    ("keys", "same", "different"),
    [
        ({"ignore_spaces": True}, ("DE89 3704", "DE893704"), ("DE89 3704", "DE893705")),
        ({"ignore_punctuation": True}, ("Acme, Inc.", "Acme Inc"), (12.5, 125)),
        ({"ignore_punctuation": True}, ("A - 1", "A 1"), ("-5 kg", "5 kg")),
        ({"ignore_punctuation": True, "type": "text"}, ("123.456-7", "1234567"), ("a", "b")),
        ({"decimals": 2}, (2.675, "2,68"), (2.674, "2,68")),
        ({"decimals": 2}, (-0.004, 0), ("1.234", "1.231")),
        ({"decimals": 0}, (99.5, 100), (99.4, 100)),
        ({"absent": ["N/A", "0,00"]}, (0, "N/A"), ("a", "N/A")),
        ({"absent": ["N/A"], "ignore_case": True}, (None, "n/a"), (None, "-")),
        ({"aliases": {"Stk.": "pcs", "St": "pcs"}}, ("Stk.", "St"), ("Stk.", "kg")),
        ({"repeats": "merge"}, ("N-7", ["N-7", "N-7"]), ("N-7", ["N-7", "N-8"])),
    ],
)
def test_each_setting_removes_its_difference_and_no_other(keys, same, different):
    assert (equal(*same), equal(*same, **keys), equal(*different, **keys)) == (False, True, False)


@pytest.mark.parametrize(
    "pair",
    [
        *[
            ("EUR -5", "EUR 5"),
            ("$-5", "$5"),
            ("-$5", "$5"),
            ("–5", "5"),
            ("5-", "5"),
            ("(5)", "5"),
        ],
        *[
            (".5 mg", "5 mg"),
            ("1/2", "12"),
            ("5%", "5"),
            ("1/11/2026", "11/1/2026"),
            ("1 1/4", "11/4"),
        ],
    ],
)
def test_a_number_keeps_its_meaning_without_punctuation_and_spaces(pair):
    assert not equal(*pair, ignore_punctuation=True, ignore_spaces=True)


def test_an_alias_means_one_thing():
    locales = {"locale": "de_DE", "predictions": {"locale": "en_US"}}
    chosen = Settings(
        **locales, defaults={"aliases": {"k": "1.000", "x": "N/A"}, "absent": ["N/A"]}
    )
    assert score_document({"a": "k", "b": "x"}, {"a": "k"}, chosen).perfect
    with pytest.raises(ValueError, match="another alias"):
        Settings(defaults={"aliases": {"a": "b", "b": "c"}})


def test_a_field_overrides_the_defaults():
    chosen = Settings(defaults={"ignore_case": True}, header={"b": {"ignore_case": False}})
    score = score_document(
        {"a": "x", "b": "x", "t": [{"c": "x"}]}, {"a": "X", "b": "X", "t": [{"c": "X"}]}, chosen
    )
    assert (score.correct, score.wrong) == (2, 1)


def test_repeats_merge_only_within_a_row_and_keep_the_highest_confidence():
    truth = {"t": [{"a": 1}, {"a": 1}]}
    predicted = {"t": [{"a": [cell(1, 0.2), cell(1, 0.9)]}, {"a": cell(1, 0.95)}]}
    score = score_document(truth, predicted, Settings(defaults={"repeats": "merge"}))
    assert (score.correct, score.spurious, score.min_confidence) == (2, 0, 0.9)


@pytest.mark.parametrize(("predicted", "q"), [(cell("12", 0.75), 1), (cell("13", 0.1), 0)])
def test_equal_scores_one_or_nothing_whatever_the_confidence(predicted, q):
    assert (
        score_document({"x": 12}, {"x": predicted}, Settings(defaults={"compare": "equal"})).q == q
    )


@pytest.mark.parametrize(
    ("name", "is_text"),
    [
        ("desc", 1),
        ("itemDesc", 1),
        ("Artikelbezeichnung", 1),
        ("opis", 1),
        ("descuento", 0),
        ("sku", 0),
    ],
)
def test_free_text_in_rows_is_known_by_its_name(name, is_text):
    assert score_document({"t": [{name: "abcd"}]}, {"t": [{name: "abcx"}]}).q == 0.75 * is_text


def test_each_side_has_its_locale():
    chosen = Settings(locale="de_DE", predictions={"locale": "en_US"})
    assert score_document(
        {"a": "1.125", "d": "03/04/2026"}, {"a": "1,125", "d": "04/03/2026"}, chosen
    ).perfect


@pytest.mark.parametrize(
    ("true", "predicted", "setting"),
    [
        ([], ["N/A"], "absent = "),
        (["-"], [], "absent = "),
        (["N-7"], ["N-7", "N-7"], 'repeats = "merge"'),
        (["DE89 3704"], ["DE893704"], "ignore_spaces = true"),
    ],
)
def test_a_doubt_names_the_setting(true, predicted, setting):
    sides = (
        {"document_id": list(range(20)), "x": [["a"]] * 10 + [one] * 10}
        for one in (true, predicted)
    )
    [doubt] = (row for row in score_tables(*sides)["guidance"].to_pylist() if row["casts_doubt"])
    assert (doubt["field"], setting in doubt["message"]) == ("x", True)


@pytest.mark.parametrize(
    ("chosen", "stored"),
    [
        ({}, "44136fa355b3"),
        (
            {
                "locale": "de_DE",
                "header": {"a": {"ignore_case": False}, "b": {"ignore_case": True}},
            },
            "4fd40488a767",
        ),
    ],
)
def test_settings_keep_the_hash_that_format_1_stored(chosen, stored):
    assert Settings(**chosen).hash == stored


def test_a_document_has_a_largest_size():
    with pytest.raises(DocscoreError, match="more than 16 MiB"):
        score_document({"x": ["a" * 100_000] * 170}, {})


def test_weights_that_would_overflow_are_refused():
    rows = {"document_id": [1, 2], "x": [1, 1]}
    found = score_tables(rows | {"sample_weight": [1e300, 1.0]}, rows)
    assert (len(found["rejects"]), found["quality"]["q"].to_pylist()) == (1, [1])
    with pytest.raises(ValueError, match="weight"):
        Settings(header={"x": {"weight": 1e308}})
