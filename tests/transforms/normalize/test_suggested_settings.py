import pyarrow as pa
import pytest

from docscore.transforms.normalize.suggested_settings import SUGGESTIONS, suggest_settings
from docscore.transforms.settings.fields import Notation


def suggested(pairs, type="auto", ignore_case=False, locale=None):
    true, predicted = (pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1))
    found = suggest_settings(true, predicted, Notation(type, ignore_case), locale)
    return [str(SUGGESTIONS[index]) or None for index in found]


def test_each_pair_gets_the_setting_that_fixes_it():
    expected = {
        ("2024-01-05", "01/05/2024"): "locale = en_US",
        ("2024-05-01", "01/05/2024"): "locale = en_GB or de_DE",
        ("1234", "1.234"): "locale = de_DE",
        ("60.000", "60,000"): "locale = none",
        ("5.455", "5,455"): None,  # as texts they differ under every locale
        ("12.5", "EUR 12,50"): 'type = "number"',
        ("1234", "EUR 1.234"): 'type = "number" and locale = de_DE',
        ("2026-03-04", "4. März 2026"): 'type = "date"',
        ("2026-03-04", "20260304"): 'type = "date"',
        ("Straße", "STRASSE"): "ignore_case = true",
        ("12.5", "1250"): None,
        ("12.5", "125"): None,
        ("-5", "5"): None,
        ("01067", "1067"): None,  # a postcode
        ("€5", "$5"): None,
        ("DE89 3704 0044", "DE8937040044"): "ignore_spaces = true",
        ("Acme, Inc.", "Acme Inc"): "ignore_punctuation = true",
        ("12.35", "12.3456"): "decimals = 2",
        ("12.34", "12.3456"): None,
        ("0.02", "0.0234"): None,
        ("EUR -28", "EUR 28"): None,
        ("SHP-2024-001", "shp 2024 001"): None,
    }
    assert suggested(expected) == list(expected.values())
    assert suggested([]) == []


@pytest.mark.parametrize(
    ("pair", "given", "suggestion"),
    [
        (("1.234", "1234"), {"locale": "de_DE"}, None),
        (("1.234", "1,234 €"), {"locale": "de_DE"}, 'type = "number"'),
        (("1234", "EUR 1.234"), {"type": "number"}, "locale = de_DE"),
        (("12.5", "12,50"), {"type": "text"}, None),
    ],
)
def test_present_settings_are_respected(pair, given, suggestion):
    assert suggested([pair], **given) == [suggestion]
