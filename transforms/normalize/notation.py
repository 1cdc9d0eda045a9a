"""The differences between values that a field's settings declare to be none."""

import functools

import pyarrow as pa
import pyarrow.compute as pc

from ..settings.fields import KnownType, Notation
from .locales import UNSETTLED, conventions
from .values import fold_case, normalize

_TRUE = ("true", "t", "yes", "y", "1", "selected", "checked", "on", "x", "ja", "oui", "si", "sí")
_FALSE = (
    "false",
    "f",
    "no",
    "n",
    "0",
    "not_selected",
    "unselected",
    "unchecked",
    "off",
    "nein",
    "non",
)
_BOOLEAN_WORDS = pa.array([*_TRUE, *_FALSE])
_BOOLEANS = pa.array(["true"] * len(_TRUE) + ["false"] * len(_FALSE))

# A number keeps its sign and its marks, without which it would be another number.
_SIGN = r"(?:^|[\s\p{Sc}])(?:[\p{Pd}(]\p{Sc}?)?[.,]?"
_PUNCTUATION_OUTSIDE_NUMBERS = rf"((?:{_SIGN})?\d+(?:[.,/:]\d+)*(?: ?%|-$)?)|\pP"
_SPACES_OUTSIDE_FRACTIONS = r"(\d \d\d?/\d\d?\b)| "
_READS_TWO_WAYS = r"^-?[1-9]\d{0,2}\.\d{3}$"


def apply_notation(
    values: pa.Array, notation: Notation, locale: str | None, known: KnownType | None = None
) -> pa.StringArray:
    """Normalise a column. `known` is the type that one of the inputs gives the field."""
    if notation.type == "auto" and (known == "number" or known == "date"):
        notation = notation._replace(type=known)
    texts = _folded(values, notation, locale)
    if notation.absent or notation.aliases:
        texts = _substitute(texts, *_words(notation, locale))
    if known == "boolean" and notation.type != "text":
        words = pc.utf8_trim(pc.utf8_lower(texts), ":")  # Azure writes `:selected:`
        texts = pc.coalesce(_BOOLEANS.take(pc.index_in(words, _BOOLEAN_WORDS)), texts)
    return texts


def without_spaces(texts: pa.StringArray) -> pa.StringArray:
    return pc.replace_substring_regex(texts, _SPACES_OUTSIDE_FRACTIONS, r"\1")


def without_punctuation(texts: pa.StringArray, in_numbers_too: bool = False) -> pa.StringArray:
    pattern = r"()\pP" if in_numbers_too else _PUNCTUATION_OUTSIDE_NUMBERS
    left = pc.replace_substring_regex(texts, pattern, r"\1")
    return pc.utf8_trim(pc.replace_substring_regex(left, "  +", " "), " ")


def rounded(texts: pa.StringArray, decimals: int, settled: bool = True) -> pa.StringArray:
    """Round the numbers, with halves away from zero. `1.234` may be 1234 unless it is `settled`."""
    pattern = rf"^(-?\d{{1,50}}\.\d{{{decimals + 1}}})\d*$"
    chosen = pc.match_substring_regex(texts, pattern)
    if not settled:
        chosen = pc.and_not(chosen, pc.match_substring_regex(texts, _READS_TWO_WAYS))
    cut = pc.replace_substring_regex(texts.filter(chosen), pattern, r"\1")
    numbers = pc.round(cut.cast(pa.decimal256(76, decimals + 1)), decimals, "half_towards_infinity")
    written = normalize(numbers, type="text", ignore_case=False, locale=None)
    return pc.replace_with_mask(texts, chosen, written)


def _folded(values: pa.Array, notation: Notation, locale: str | None) -> pa.StringArray:
    texts = normalize(values, type=notation.type, ignore_case=False, locale=locale)
    if notation.decimals is not None and notation.type != "text":
        settled = not pa.types.is_string(values.type) or conventions(locale).dot != UNSETTLED
        texts = rounded(texts, notation.decimals, settled)
    if notation.ignore_case:
        texts = fold_case(texts)
    if notation.ignore_punctuation:
        texts = without_punctuation(texts, in_numbers_too=notation.type == "text")
    return without_spaces(texts) if notation.ignore_spaces else texts


@functools.lru_cache(maxsize=256)
def _words(notation: Notation, locale: str | None) -> tuple[pa.StringArray, pa.StringArray]:
    """Return the words of `absent` and `aliases` and what each means, rewritten as values are."""
    words, meanings = zip(*((word, "") for word in notation.absent), *notation.aliases, strict=True)
    # A meaning is the same for both sides, whatever their locales.
    left, right = (
        _folded(pa.array(words), notation, locale),
        _folded(pa.array(meanings), notation, None),
    )
    given = pc.not_equal(left, "")  # an absent value has no alias
    left, right = left.filter(given), right.filter(given)
    return left, _substitute(right, left, right)


def _substitute(texts: pa.Array, words: pa.Array, meanings: pa.Array) -> pa.StringArray:
    return pc.coalesce(meanings.take(pc.index_in(texts, words)), texts)
