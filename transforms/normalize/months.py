"""Dates that name their month, such as `4. März 2026` and `March 4th, 2026`."""

import datetime
import functools
import re
import unicodedata
from collections.abc import Iterable

from . import locales
from .dates import full_year

# These are understood under any locale. Each takes milliseconds to load, so the list is short.
LANGUAGES = "en de de_AT fr es it pt nl da sv nb fi pl cs sk hu ro hr sl tr id el ru uk".split()  # noqa: SIM905

_ORDINAL = re.compile(r"(?<=[0-9])(?:st|nd|rd|th|er|o)\b")
_PARTS = re.compile(r"[0-9]+|[^0-9\s.,/'’-]+")
_EAST_ASIAN = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]")
_BESIDE_DATE = re.compile(
    r"(?:(?P<before>[^\d\s.,]+)[.,]* (?:den |der )?)?(?P<date>\d[\d\s.:/T-]*\d)"
    r"(?(before)|,? \(?(?P<after>[^\d\s.,()]+)\.?\)?)"
)
_FILLERS = ("of", "the", "de", "del", "den", "der", "le", "d", "г", "р")
_MAX_CHARACTERS = 80


@functools.lru_cache(maxsize=1 << 16)
def read_written_date(text: str, locale: str | None) -> str:
    """Return the date in ISO form, or the text unchanged if it is not a date."""
    if len(text) > _MAX_CHARACTERS or not any(map(str.isalpha, text)):
        return text
    marked = _EAST_ASIAN.fullmatch(text)
    reading = tuple(map(int, marked.groups())) if marked else _read_words(text, locale)
    try:
        return datetime.date(*reading).isoformat() if reading else text
    except ValueError:
        return text


def _read_words(text: str, locale: str | None) -> tuple[int, int, int] | None:
    parts = _PARTS.findall(_ORDINAL.sub(" ", _plain(text)))
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    if len(numbers) != 2:
        return None
    months, skippable = _vocabulary(locale)
    words = [part for part in parts if part not in numbers]
    named = [word for word in words if word not in skippable]
    if not named:  # Spanish `mar` is March and Tuesday; the weekday comes first
        named = [word for word in words if word in months][-1:]
    if len(named) != 1 or len(months.get(named[0], ())) != 1:
        return None
    (month,) = months[named[0]]
    day, year = numbers
    year_first = locales.conventions(locale).order == locales.YEAR_FIRST
    if len(day) == 4 or (year_first and len(day) == len(year) == 2 and parts[0] == day):
        day, year = year, day
    if len(day) > 2 or len(year) not in (2, 4):
        return None
    return int(year) if len(year) == 4 else full_year(int(year)), month, int(day)


def _plain(text: str) -> str:
    """Return the text in lower case and without accents, which capitals and OCR often lose."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _words(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in _PARTS.findall(_plain(name))]


@functools.cache
def _vocabulary(locale: str | None) -> tuple[dict[str, set[int]], frozenset[str]]:
    """Return the months that each word can mean, and the words that add nothing to a date."""
    if locale is None:
        months: dict[str, set[int]] = {"sept": {9}, "mrz": {3}, "maerz": {3}}
        skippable, languages = set(_FILLERS), LANGUAGES
    else:
        months, skippable, languages = {}, set(), [locale]
    for language in map(locales.load, languages):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                skippable.update(_words(language.days[context][width].values()))
                for month, name in language.months[context][width].items():
                    for word in _words([name]):
                        months.setdefault(word, set()).add(month)
        for pattern in language.date_formats.values():
            skippable.update(_words(re.findall("'(.*?)'", pattern.pattern)))
    if locale is None:
        return months, frozenset(skippable)
    common_months, common_skippable = _vocabulary(None)
    return common_months | months, common_skippable | skippable


def without_weekday(text: str, locale: str | None) -> str:
    """Return the text without a weekday before or after it, as in `Mon, 2.3.2026`."""
    found = _BESIDE_DATE.fullmatch(text)
    word = found and (found["before"] or found["after"])
    if word and len(word) == 2 and word.isupper():  # `SO` is more often a sales order than Sunday
        return text
    return found["date"] if found and word and _plain(word) in _weekdays(locale) else text


@functools.cache
def _weekdays(locale: str | None) -> frozenset[str]:
    languages = map(locales.load, [*LANGUAGES, *filter(None, [locale])])
    names = (
        one.days["format"][width].values() for one in languages for width in ("wide", "abbreviated")
    )
    return frozenset(_plain(name).rstrip(".") for each in names for name in each)
