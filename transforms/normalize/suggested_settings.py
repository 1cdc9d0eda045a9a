"""Which setting would make a wrong value right, because it differs in spelling alone."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..settings.models import ValueType
from .values import fold_case, normalize

# Between them, the usual meanings of `1.234` and orders of `03/04/2026`.
TRIAL_LOCALES = ("en_US", "en_GB", "de_DE")


class Suggestion(NamedTuple):
    setting: str = ""  # of the field
    locales: tuple[str, ...] = ()  # one of these is needed too

    def __str__(self) -> str:
        locale = self.locales and f"locale = {' or '.join(self.locales)}"
        return " and ".join(part for part in (self.setting, locale) if part)


# `60.000` against `60,000` is one number, but every locale reads one of them as sixty.
MIXED_CONVENTIONS = Suggestion(locales=("none",))

_SETTINGS = ("", 'type = "number"', 'type = "date"', "ignore_case = true")
_LOCALE_SETS = 1 << len(TRIAL_LOCALES)
SUGGESTIONS = (
    *(
        Suggestion(
            setting, tuple(name for bit, name in enumerate(TRIAL_LOCALES) if chosen >> bit & 1)
        )
        for setting in _SETTINGS
        for chosen in range(_LOCALE_SETS)
    ),
    MIXED_CONVENTIONS,
)
NOTHING, AS_NUMBER, AS_DATE, IGNORE_CASE, MIXED = range(0, len(SUGGESTIONS), _LOCALE_SETS)

_ROUND_THOUSANDS = r"^-?[1-9][0-9]{0,2}[.,][0-9]{2}0$"  # a stored fraction never ends in 0
_DIGIT = "[0-9]"
# The search for month names is slow, so it is kept to texts in the shape of a date.
_WORDS, _DAY, _YEAR = r"[^0-9]*", "[0-3]?[0-9]", "(19|20)[0-9]{2}"
_DATE_SHAPE = "|".join(
    [
        f"^{_WORDS}{_DAY}[^0-9]+{_YEAR}{_WORDS}$",
        f"^{_YEAR}[^0-9]+{_DAY}{_WORDS}$",
        f"^{_DAY}[ .-]+[^0-9]{{3,}}[0-9]{{2}}$",
        f"^{_YEAR}[0-9]{{4}}$",
        "^[0-9]+([^0-9]{1,2}[0-9]+){2}[^0-9]?$",
    ]
)


def suggest_settings(
    true: pa.StringArray,
    predicted: pa.StringArray,
    *,
    type: ValueType,
    ignore_case: bool,
    locale: str | None,
) -> NDArray[np.int8]:
    """For each pair of normalised texts of one field, an index into SUGGESTIONS.

    The keywords are the field's present settings.
    """
    mends = np.zeros(len(true), np.int8)
    if not ignore_case:
        equal = pc.equal(fold_case(true), fold_case(predicted))
        mends[_to_numpy(pc.indices_nonzero(equal))] = IGNORE_CASE
    if type == "text":  # the user has said that spelling counts
        return mends

    numeric = _both_match(true, predicted, _DIGIT)
    if not numeric.true_count:
        return mends
    if locale is None:
        alike = pc.equal(*(pc.replace_substring(side, ",", ".") for side in (true, predicted)))
        mixed = pc.and_(alike, _both_match(true, predicted, _ROUND_THOUSANDS))
        mends[_to_numpy(pc.indices_nonzero(mixed))] = MIXED

    def agree(
        rows: NDArray[np.uint64], as_type: ValueType, under: str | None
    ) -> NDArray[np.uint64]:
        if not len(rows):
            return rows
        texts = true.take(rows), predicted.take(rows)
        again = [_read_again(side, as_type, under, locale is not None) for side in texts]
        return rows[_to_numpy(pc.indices_nonzero(pc.equal(*again)))]

    trials: list[tuple[int, ValueType]] = [(NOTHING, type)]
    if type == "auto":
        trials += [(AS_DATE, "date"), (AS_NUMBER, "number")]
    for mend, trial in trials:
        shaped = _both_match(true, predicted, _DATE_SHAPE) if trial == "date" else numeric
        rows = _to_numpy(pc.indices_nonzero(shaped))
        if trial != type:
            mends[agree(rows[mends[rows] == NOTHING], trial, locale)] = mend
        rows = rows[mends[rows] == NOTHING]
        for bit, name in enumerate(TRIAL_LOCALES if locale is None else ()):
            mends[agree(rows, trial, name)] |= mend | 1 << bit
    return mends


def _read_again(
    texts: pa.StringArray, type: ValueType, locale: str | None, settled: bool
) -> pa.StringArray:
    again = normalize(texts, type=type, ignore_case=False, locale=locale)
    if not settled:
        return again
    # Under a locale, `1.234` is the result of the first reading and must not become 1234.
    return pc.if_else(pc.match_substring_regex(texts, r"^-?[0-9]{1,3}\.[0-9]{3}$"), texts, again)


def _both_match(true: pa.StringArray, predicted: pa.StringArray, pattern: str) -> pa.BooleanArray:
    return pc.and_(*(pc.match_substring_regex(side, pattern) for side in (true, predicted)))


def _to_numpy(rows: pa.UInt64Array) -> NDArray[np.uint64]:
    return np.frombuffer(rows.buffers()[1] or b"", np.uint64, len(rows), 8 * rows.offset)
