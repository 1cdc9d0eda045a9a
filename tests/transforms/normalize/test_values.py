import re
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from unittest import mock
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_group_symbol
from hypothesis import example, given, settings
from hypothesis import strategies as st

from docscore.transforms.normalize.values import normalize
from tests.transforms.normalize import reference

TYPES = ("auto", "text", "number", "date")
LOCALES = ("en_US", "en_GB", "en_IN", "de_DE", "de_AT", "de_CH", "fr_FR", "it_IT", "es_ES")
LOCALES += ("pt_BR", "nl_NL", "pl_PL", "cs_CZ", "sv_SE", "hu_HU", "tr_TR", "ru_RU", "id_ID")
LOCALES += ("hr_HR", "fi_FI", "ja_JP", "zh_CN", "ko_KR")
SAME = object()


def spelled(values, type="auto", locale=None, ignore_case=False):
    array = values if isinstance(values, pa.Array) else pa.array(values, pa.string())
    result = normalize(array, type=type, ignore_case=ignore_case, locale=locale)
    result.validate(full=True)
    assert (result.type, len(result), result.null_count) == (pa.string(), len(array), 0)
    return result.to_pylist()


def one(text, type="auto", locale=None):
    return spelled([text], type, locale)[0]


@pytest.mark.parametrize(
    ("text", "auto", "number"),
    [
        ("12,50", "12.5", "12.5"),
        ("1250", SAME, SAME),
        ("1000.0", "1000", "1000"),
        ("1.234,56", "1234.56", "1234.56"),
        ("1,234.56", "1234.56", "1234.56"),
        ("0.125", SAME, SAME),
        ("0,125", "0.125", "0.125"),
        ("1234,567", "1234.567", "1234.567"),
        ("1.234.567", "1234567", "1234567"),
        ("1\u202f234,50", "1234.5", "1234.5"),
        ("1'234.50", "1234.5", "1234.5"),
        ("1’234.50", "1234.5", "1234.5"),
        ("12,34,567.80", "1234567.8", "1234567.8"),
        ("−,5", "-0.5", "-0.5"),
        ("-0.00", "0", "0"),
        ("12345678901234567890123,10", "12345678901234567890123.1", "12345678901234567890123.1"),
        ("007", SAME, "7"),
        ("007.50", SAME, "7.5"),
        ("+49 301 234", SAME, "49301234"),
        ("192.168.100.200", SAME, "192168100200"),
        ("1.200.000.000", "1200000000", "1200000000"),
        ("12,-", SAME, "12"),
        ("1.234,–", SAME, "1234"),
        ("Fr. 12.--", SAME, "12"),
        ("(12.50)", SAME, "-12.5"),
        ("($1,234.50)", SAME, "-1234.5"),
        ("12.50-", SAME, "-12.5"),
        ("EUR 12,50", SAME, "12.5"),
        ("-12,50€", SAME, "-12.5"),
        ("12 eur", SAME, "12"),
        ("Rp.500", SAME, "500"),
        ("$.50", SAME, "0.5"),
        ("12,50 ZŁ", SAME, "12.5"),
        ("19,0 %", SAME, "19%"),
        ("1.234E7", SAME, "12340000"),
        *[(text, SAME, SAME) for text in ("1.2.3", "1,23,4", "12 34", "1.234,5.6", "1e999")],
        *[(text, SAME, SAME) for text in ("(12", "-12-", "(-12)", "12,50,-", "12 kg", "A12")],
    ],
)
def test_numbers_that_read_one_way_do_so_under_every_locale(text, auto, number):
    for locale in (None, "en_US", "de_DE", "fr_FR"):
        assert one(text, "auto", locale) == (text if auto is SAME else auto)
        assert one(text, "number", locale) == (text if number is SAME else number)
    assert one(text, "text") == reference.tidy(text)


@pytest.mark.parametrize(
    ("text", "auto", "as_date"),
    [
        ("4.3.2026", "2026-03-04", "2026-03-04"),
        ("4. 3. 2026", "2026-03-04", "2026-03-04"),
        ("2026/3/4", "2026-03-04", "2026-03-04"),
        ("13/04/2026", "2026-04-13", "2026-04-13"),
        ("04-13-2026", "2026-04-13", "2026-04-13"),
        ("04/04/2026", "2026-04-04", "2026-04-04"),
        ("31.12.9999", "9999-12-31", "9999-12-31"),
        ("2026-03-04T00:00:00.000Z", "2026-03-04", "2026-03-04"),
        ("2026-03-04T10:30:00.50+00:00", "2026-03-04 10:30:00.5", "2026-03-04 10:30:00.5"),
        ("20260304", SAME, "2026-03-04"),
        ("4711-1-2", SAME, "4711-01-02"),
        ("4. März 2026", SAME, "2026-03-04"),
        ("4 MARZ 2026", SAME, "2026-03-04"),
        ("Wednesday, March 4th, 2026", SAME, "2026-03-04"),
        ("04-Mar-26", SAME, "2026-03-04"),
        ("1er août 2026", SAME, "2026-08-01"),
        ("mar, 3 de marzo de 2026", SAME, "2026-03-03"),
        ("2026年3月4日", SAME, "2026-03-04"),
        *[(text, SAME, SAME) for text in ("ASAP", "March 2026", "by 4 March 2026", "1.2.3")],
        *[(text, SAME, SAME) for text in ("29.2.2026", "31 April 2026", "2026-03-04T10:30+02:00")],
    ],
)
def test_dates_that_read_one_way_do_so_under_every_locale(text, auto, as_date):
    for locale in (None, "en_US", "de_DE"):
        assert one(text, "auto", locale) == (text if auto is SAME else auto)
        assert one(text, "date", locale) == (text if as_date is SAME else as_date)


@pytest.mark.parametrize(
    ("text", "type", "readings"),
    [
        ("1.234", "auto", {None: "1.234", "en_US": "1.234", "de_DE": "1234", "de_AT": "1234"}),
        ("1,234", "auto", {None: "1,234", "en_US": "1234", "de_DE": "1.234", "de_CH": "1,234"}),
        ("60.000", "auto", {None: "60.000", "en_US": "60", "id_ID": "60000"}),
        ("Rp 60.000", "number", {None: "Rp 60.000", "id_ID": "60000"}),
        ("01/05/2024", "auto", {None: "01/05/2024", "en_US": "2024-01-05", "en_GB": "2024-05-01"}),
        ("01/05/2024", "date", {None: "01/05/2024", "sv_SE": "01/05/2024"}),
        ("04.03.26", "auto", {None: "04.03.26", "de_DE": "2026-03-04"}),
        ("04.03.69", "date", {None: "1969-03-04"}),
        ("1.2.10", "auto", {"de_DE": "1.2.10"}),
        ("13/04/26", "date", {None: "13/04/26", "en_GB": "2026-04-13", "ja_JP": "2013-04-26"}),
        ("4 listopada 2026", "date", {None: "4 listopada 2026", "hr_HR": "2026-10-04"}),
        ("4.10", "date", {None: "4.10"}),
    ],
)
def test_the_locale_settles_what_reads_two_ways(text, type, readings):
    assert {locale: one(text, type, locale) for locale in readings} == readings


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (pa.array([12.5, 0.1, -0.0, np.nan, None], pa.float32()), ["12.5", "0.1", "0", "", ""]),
        (pa.array(np.array([0.1, np.nan], np.float16)), ["0.1", ""]),
        (pa.array([1.234, 1e21, -1.5e-7]), ["1.234", "1" + "0" * 21, "-0.00000015"]),
        (pa.array([np.inf, 5e-324]), ["inf", "0." + "0" * 323 + "5"]),
        (pa.array([2**64 - 1, None], pa.uint64()), [str(2**64 - 1), ""]),
        (pa.array([Decimal("12.50"), Decimal("0E-10"), None]), ["12.5", "0", ""]),
        (pa.array([date(2026, 3, 4), None]), ["2026-03-04", ""]),
        (pa.array([date(2026, 3, 4)], pa.date64()), ["2026-03-04"]),
        (pa.array([datetime(2026, 3, 4)], pa.timestamp("ns")), ["2026-03-04"]),
        (pa.array([datetime(2026, 3, 4, tzinfo=ZoneInfo("Europe/Berlin"))]), ["2026-03-04"]),
        (pa.array([datetime(2026, 3, 4, 9, 30, tzinfo=UTC)]), ["2026-03-04 09:30:00"]),
        (pa.array([time(9, 30), time(9, 30, 0, 500000)]), ["09:30:00", "09:30:00.5"]),
        (pa.array([True, None]), ["true", ""]),
        (pa.nulls(2), ["", ""]),
        (pa.array([], pa.float64()), []),
        (pa.array(["", " \u00a0\n", None, " a"], pa.string_view()), ["", "", "", "a"]),
        (pa.array(["x", None, "a  b"], pa.large_string())[1:], ["", "a b"]),
    ],
)
def test_stored_values_are_rewritten_whatever_the_type(stored, expected, type):
    assert spelled(stored, type, "de_DE") == expected


def test_a_stored_number_is_not_read_by_the_locale():
    assert spelled(pa.array([1.234]), locale="de_DE") == spelled(["1,234"], locale="de_DE")
    assert spelled(pa.array([1.234]), locale="de_DE") != spelled(["1.234"], locale="de_DE")


def test_a_date_stored_as_an_integer_is_a_date_in_a_date_field():
    assert spelled(pa.array([20260304, 7]), "date") == ["2026-03-04", "7"]


def test_bytes_under_a_null_are_not_a_value():
    _, offsets, data = pa.array(["a", "b", "c"]).buffers()
    masked = pa.Array.from_buffers(pa.string(), 3, [pa.py_buffer(b"\x05"), offsets, data])
    assert spelled(masked[1:]) == ["", "c"]


def test_results_may_be_far_longer_than_their_input():
    assert spelled(["1e300"] * 100, "number") == ["1" + "0" * 300] * 100


def test_every_character_is_composed_and_trimmed_as_python_does():
    codes = [*range(0xD800), *range(0xE000, 0x10000), 0x1D15E, 0x2F800, sys.maxunicode]
    texts = [f"{chr(code)}a{chr(code)}{chr(code)}" for code in codes]
    assert spelled(texts, "text") == [reference.tidy(text) for text in texts]
    assert spelled(["Mu\u0308ller", "\u1112\u1161\u11ab"]) == ["M\u00fcller", "\ud55c"]


def test_case_counts_unless_it_is_ignored():
    texts = ["Straße Ä", "STRASSE A\u0308", "ΟΔΟΣ", "οδος", "SHP-2024-001", "shp 2024 001"]
    assert len(set(spelled(texts))) == 6
    assert spelled(texts, ignore_case=True) == [
        *["strasse ä"] * 2,
        *["οδοσ"] * 2,
        "shp-2024-001",
        "shp 2024 001",
    ]


DIGITS = st.sampled_from(["0", "1", "00", "12", "000", "007", "120", "255", "256", "1000"])
NUMBER_LIKE = st.builds(
    lambda sign, first, rest: sign + first + "".join(mark + digits for mark, digits in rest),
    st.sampled_from(["", "", "-", "+"]),
    DIGITS | st.just(""),
    st.lists(st.tuples(st.sampled_from(".,.,' "), DIGITS), max_size=4),
)
PIECES = [*"0123456789.,-/:()%€eT −’\u0308\u00a0", "2026", "000", "12", "EUR", "Mar"]
ANYTHING = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | NUMBER_LIKE | st.none()


@given(st.lists(NUMBER_LIKE, min_size=30))
def test_plain_numbers_agree_with_the_reference(texts):
    texts = [text for text in texts if not re.fullmatch(r"\d+\.\d\d?\.\d+", text.strip())]  # dates
    for locale, mark in {None: None, "en_US": ".", "de_DE": ","}.items():
        tidied = map(reference.tidy, texts)
        expected = [reference.plain_number(text, mark) or text for text in tidied]
        assert spelled(texts, "auto", locale) == expected


@settings(max_examples=60)
@given(st.lists(ANYTHING, min_size=20), st.sampled_from(TYPES), st.sampled_from([None, "en_US"]))
def test_a_value_depends_on_no_other_and_is_not_rewritten_twice(texts, type, locale):
    together = spelled(texts, type, locale)
    assert together == [one(text, type, locale) for text in texts]
    assert spelled(together, type, locale) == together


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_floats_take_their_shortest_spelling(floats):
    expected = [reference.spell(Decimal(repr(number))) for number in floats]
    assert spelled(pa.array(floats, pa.float64())) == expected


def babel(write, *arguments, locale, **options):
    """Babel takes two of Switzerland's group marks for quotation marks, and drops them."""
    mark = get_group_symbol(locale)
    with mock.patch("babel.numbers.get_group_symbol", return_value="¦"):
        return write(*arguments, locale=locale, **options).replace("¦", mark)


@pytest.mark.parametrize("locale", LOCALES)
@settings(max_examples=12)
@example(10**9, 0)
@given(st.integers(-(10**6), 10**6) | st.integers(-(10**11), 10**11), st.integers(0, 3))
def test_numbers_are_read_as_babel_writes_them(locale, digits, places):
    number = Decimal(digits).scaleb(-places)
    assert one(babel(format_decimal, number, locale=locale), "auto", locale) == reference.spell(
        number
    )
    amount = round(number, 2)
    written = [
        babel(format_currency, amount, currency, locale=locale, format_type=style)
        for currency in ("EUR", "USD", "CHF", "PLN", "SEK", "INR")
        for style in ("standard", "accounting")
    ]
    assert spelled(written, "number", locale) == [reference.spell(amount)] * len(written)


@pytest.mark.parametrize("locale", LOCALES)
@settings(max_examples=20)
@given(st.dates(date(1969, 1, 1), date(2068, 12, 31)))
def test_dates_are_read_as_babel_writes_them(locale, day):
    written = [format_date(day, width, locale) for width in ("short", "medium", "long")]
    assert spelled(written, "date", locale) == [day.isoformat()] * 3
