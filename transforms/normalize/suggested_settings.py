"""Suggesting the setting that would fix a wrong value which differs only in notation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array
from ..settings.fields import Notation, ValueType
from .notation import rounded, without_punctuation, without_spaces
from .values import fold_case, normalize

# Together these cover the usual meanings of `1.234` and orders of `03/04/2026`.
TRIAL_LOCALES = ("en_US", "en_GB", "de_DE")


class Suggestion(NamedTuple):
    setting: str = ""  # to put under the field's table
    locales: tuple[str, ...] = ()  # the settings also need one of these locales

    def __str__(self) -> str:
        locale = f"locale = {' or '.join(self.locales)}" if self.locales else ""
        return " and ".join(part for part in (self.setting, locale) if part)


# `60.000` against `60,000` is one number, but every locale reads one of them as sixty.
MIXED_CONVENTIONS = Suggestion(locales=("none",))

_SETTINGS = (
    *("", 'type = "number"', 'type = "date"', "ignore_case = true", "ignore_spaces = true"),
    *("ignore_punctuation = true", "decimals = 2"),
)
_LOCALE_SETS = [
    tuple(name for bit, name in enumerate(TRIAL_LOCALES) if chosen >> bit & 1)
    for chosen in range(1 << len(TRIAL_LOCALES))
]
SUGGESTIONS = (
    *(Suggestion(setting, locales) for setting in _SETTINGS for locales in _LOCALE_SETS),
    MIXED_CONVENTIONS,
)
NOTHING, AS_NUMBER, AS_DATE, IGNORE_CASE, IGNORE_SPACES, IGNORE_PUNCTUATION, ROUND, MIXED = range(
    0, len(SUGGESTIONS), len(_LOCALE_SETS)
)

_ROUND_THOUSANDS = r"^-?[1-9][0-9]{0,2}[.,][0-9]{2}0$"  # a stored fraction never ends in 0
_DIGIT = "[0-9]"
_PADDED = r"^0[0-9]"  # such as a postcode, which loses a digit as a number
_PART_OF_NUMBER = r"[0-9.,'’()%\s+−–-]"
CENTS = r"^-?[1-9][0-9]*(\.[0-9][0-9]?)?$"  # below 1, rounding would hide much of a value

# What models and people write for "no value", in lower case.
PLACEHOLDERS = (
    "n/a",
    "n.a.",
    "k.a.",
    "none",
    "null",
    "nan",
    "unknown",
    "not found",
    "not available",
    "-",
    "--",
    "–",
    "—",
)
# The search for month names is slow, so it is kept to texts in the shape of a date.
_WORDS, _DAY, _YEAR = r"[^0-9]*", "[0-3]?[0-9]", "(19|20)[0-9]{2}"
_DATE_SHAPE = (
    f"^{_WORDS}{_DAY}[^0-9]+{_YEAR}{_WORDS}$"
    f"|^{_YEAR}[^0-9]+{_DAY}{_WORDS}$"
    f"|^{_DAY}[ .-]+[^0-9]{{3,}}[0-9]{{2}}$"
    f"|^{_YEAR}[0-9]{{4}}$"
    "|^[0-9]+([^0-9]{1,2}[0-9]+){2}[^0-9]?$"
)


def suggest_settings(
    true: pa.Array, predicted: pa.Array, notation: Notation, locale: str | None
) -> Array:
    """Return an index into SUGGESTIONS for each pair of normalised texts of one field."""
    type = notation.type
    suggested = np.zeros(len(true), np.int8)
    folds = {
        IGNORE_PUNCTUATION: without_punctuation,
        IGNORE_SPACES: without_spaces,
        IGNORE_CASE: fold_case,
    }
    for suggestion, fold in folds.items():
        suggested[_true_rows(pc.equal(fold(true), fold(predicted)))] = suggestion
    if type == "text":  # the user has said that notation counts
        return suggested

    numeric = _both_match(true, predicted, _DIGIT)
    if not numeric.true_count:
        return suggested
    in_cents = pc.or_(*(pc.match_substring_regex(side, CENTS) for side in (true, predicted)))
    same_cents = pc.equal(*(rounded(side, 2, settled=False) for side in (true, predicted)))
    suggested[_true_rows(pc.and_(in_cents, same_cents))] = ROUND
    if locale is None:
        alike = pc.equal(*(pc.replace_substring(side, ",", ".") for side in (true, predicted)))
        mixed = pc.and_(alike, _both_match(true, predicted, _ROUND_THOUSANDS))
        suggested[_true_rows(mixed)] = MIXED

    def agree(rows: Array, as_type: ValueType, under: str | None) -> Array:
        if not len(rows):
            return rows
        texts = true.take(rows), predicted.take(rows)
        again = [_read_again(side, as_type, under, locale is not None) for side in texts]
        return rows[_true_rows(pc.equal(*again))]

    trials: list[tuple[int, ValueType]] = [(NOTHING, type)]
    if type == "auto":
        trials += [(AS_DATE, "date"), (AS_NUMBER, "number")]
    for suggestion, trial in trials:
        shaped = _both_match(true, predicted, _DATE_SHAPE) if trial == "date" else numeric
        rows = _true_rows(
            shaped
            if trial == type or trial == "date"
            else pc.and_(shaped, _safe_as_numbers(true, predicted))
        )
        if trial != type:
            # A type says more than that spaces or punctuation do not count.
            fixed = agree(
                rows[np.isin(suggested[rows], (NOTHING, IGNORE_SPACES, IGNORE_PUNCTUATION))],
                trial,
                locale,
            )
            suggested[fixed] = suggestion
        rows = rows[suggested[rows] == NOTHING]
        for bit, name in enumerate(TRIAL_LOCALES if locale is None else ()):
            suggested[agree(rows, trial, name)] |= suggestion | 1 << bit
    return suggested


def _safe_as_numbers(true: pa.StringArray, predicted: pa.StringArray) -> pa.BooleanArray:
    """Mask the pairs in which `number` would hide neither a lost zero nor another currency."""
    padded = pc.or_(*(pc.match_substring_regex(side, _PADDED) for side in (true, predicted)))
    first, second = [
        pc.replace_substring_regex(side, _PART_OF_NUMBER, "") for side in (true, predicted)
    ]
    return pc.invert(
        pc.or_(padded, pc.and_(_both_match(first, second, "."), pc.not_equal(first, second)))
    )


def _read_again(texts: pa.Array, type: ValueType, locale: str | None, had_locale: bool) -> pa.Array:
    again = normalize(texts, type=type, ignore_case=False, locale=locale)
    if not had_locale:
        return again
    # Under a locale, `1.234` is the result of the first reading and must not become 1234.
    return pc.if_else(pc.match_substring_regex(texts, r"^-?[0-9]{1,3}\.[0-9]{3}$"), texts, again)


def _both_match(true: pa.StringArray, predicted: pa.StringArray, pattern: str) -> pa.BooleanArray:
    return pc.and_(*(pc.match_substring_regex(side, pattern) for side in (true, predicted)))


def _true_rows(mask: pa.BooleanArray) -> Array:
    return np.asarray(pc.indices_nonzero(mask).to_numpy())
