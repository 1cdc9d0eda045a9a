"""Normalising a column of any type into the texts that are compared."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, text_buffers
from ..settings.fields import ValueType
from . import locales
from .floats import without_noise
from .months import read_written_date, without_weekday
from .rewrite import (
    AUTO,
    DATE,
    MAY_BE_NOISY,
    MAY_COMPOSE,
    MAY_NAME_MONTH,
    MAY_NAME_WEEKDAY,
    NUMBER,
    TEXT,
    rewrite,
)

_MODES = {"text": TEXT, "auto": AUTO, "number": NUMBER, "date": DATE}
_AS_ARROW_WRITES = locales.Conventions(dot=locales.DECIMAL)
_STRING = pa.string()

_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u061c\ufeff"
_OTHER_FORMS = "\ufb00-\ufb06\uff01-\uffdc\uffe0-\uffe6"  # ligatures; full and half width
_ARABIC_MARKS = {"\u066a": "%", "\u066b": ".", "\u066c": "'"}  # percent, decimal and grouping
_MAY_DIFFER = f"[{_INVISIBLE}{_OTHER_FORMS}{''.join(_ARABIC_MARKS)}]"
_FOLDED, _FOLDED_IN_ARROW = re.compile(rf"{_MAY_DIFFER}|[^\D0-9]"), rf"{_MAY_DIFFER}|[^\P{{Nd}}0-9]"


def normalize(
    values: pa.Array, *, type: ValueType, ignore_case: bool, locale: str | None
) -> pa.StringArray:
    """Return each value as the text that is compared, or "" where it is absent.

    Decimal `12.50`, float `12.5` and the text `12,50` all give `12.5`. The result is not input
    for a second call: under a German locale `1,234` gives `1.234`, which as text means 1234.
    """
    if len(values) == 0:
        return pa.nulls(0, _STRING)
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        texts = _stored_numbers(values, exactly=type == "text")
        # 20260304 must not differ from the same digits as text.
        return rewrite(texts, DATE, _AS_ARROW_WRITES)[0] if type == "date" else texts
    if pa.types.is_temporal(kind):
        return _stored_times(values)
    texts = _texts(values if kind == _STRING else values.cast(_STRING), _MODES[type], locale)
    return fold_case(texts) if ignore_case else texts


def fold_case(texts: pa.StringArray) -> pa.StringArray:
    """Remove differences of case. Going through upper case also merges σ with ς, and i with ı."""
    return pc.replace_substring(pc.utf8_lower(pc.utf8_upper(texts)), "ß", "ss")


def _stored_numbers(values: pa.Array, exactly: bool) -> pa.StringArray:
    if pa.types.is_integer(values.type):
        texts = values.cast(_STRING)
        return rewrite(texts, TEXT, _AS_ARROW_WRITES)[0] if texts.null_count else texts
    if pa.types.is_float16(values.type):  # Arrow would write the digits of the nearest float32
        values = pa.array(values.to_numpy(zero_copy_only=False).astype(str).astype(np.float64))
    if pa.types.is_floating(values.type):
        is_nan = pc.is_nan(values)
        if is_nan.true_count:
            values = pc.if_else(is_nan, pa.nulls(len(values), values.type), values)
    texts, left = rewrite(values.cast(_STRING), NUMBER, _AS_ARROW_WRITES)
    return (
        texts if left is None or exactly else _replace(texts, _mask(left & MAY_BE_NOISY), _denoised)
    )


def _denoised(numbers: pa.StringArray) -> pa.StringArray:
    return rewrite(without_noise(numbers), NUMBER, _AS_ARROW_WRITES)[0]


def _stored_times(values: pa.Array) -> pa.StringArray:
    if pa.types.is_timestamp(values.type) and values.type.tz is not None:
        values = pc.local_timestamp(values)
    texts = values.cast(_STRING)
    if pa.types.is_time(values.type):
        texts = pc.replace_substring_regex(texts, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
    mode = DATE if pa.types.is_timestamp(values.type) else TEXT
    return rewrite(texts, mode, _AS_ARROW_WRITES)[0]


def _texts(values: pa.StringArray, mode: int, locale: str | None) -> pa.StringArray:
    conventions = locales.conventions(locale)
    currencies = locales.currency_table(locale) if mode == NUMBER else locales.NO_CURRENCIES
    texts, left = rewrite(values, mode, conventions, currencies)
    if left is None:
        return texts

    def composed(distinct: pa.StringArray) -> pa.StringArray:
        # Not Arrow's utf8_normalize, which in some releases decomposes when asked for NFC.
        given = distinct.to_pylist()
        plain = given if mode == TEXT else [_FOLDED.sub(_plain_form, text) for text in given]
        nfc = pa.array([unicodedata.normalize("NFC", text) for text in plain], _STRING)
        return finish(*rewrite(nfc, mode, conventions, currencies))

    def without_weekdays(distinct: pa.StringArray) -> pa.StringArray:
        rest = pa.array([without_weekday(text, locale) for text in distinct.to_pylist()], _STRING)
        return rewrite(rest, mode, conventions, currencies)[0]

    def dated(distinct: pa.StringArray) -> pa.StringArray:
        return pa.array([read_written_date(text, locale) for text in distinct.to_pylist()], _STRING)

    def finish(texts: pa.StringArray, left: Array | None) -> pa.StringArray:
        steps = {MAY_BE_NOISY: _denoised, MAY_NAME_WEEKDAY: without_weekdays, MAY_NAME_MONTH: dated}
        for flag, step in steps.items():
            texts = texts if left is None else _replace(texts, _mask(left & flag), step)
        return texts

    texts, may_compose = finish(texts, left), _mask(left & MAY_COMPOSE)
    if not may_compose.true_count:
        return texts
    candidates = texts.filter(may_compose)
    if _all_composed(candidates):
        folded = pc.match_substring_regex(candidates, _FOLDED_IN_ARROW)
        may_compose = pc.replace_with_mask(may_compose, may_compose, folded)
    return _replace(texts, may_compose, composed)


def _plain_form(found: re.Match[str]) -> str:
    character = found[0]
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Cf":
        return ""
    return _ARABIC_MARKS.get(character) or unicodedata.normalize("NFKC", character)


def _mask(flags: np.ndarray) -> pa.BooleanArray:
    bits = pa.py_buffer(np.packbits(flags, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, bits])


def _all_composed(texts: pa.StringArray) -> bool:
    """Tell whether all texts are in NFC. Any part of an NFC text is too, so one test serves."""
    bounds, data = text_buffers(texts)
    return unicodedata.is_normalized("NFC", str(data[bounds[0] : bounds[-1]].data, "utf-8"))


def _replace(texts: pa.Array, where: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a slow `change` once to each distinct text among those chosen."""
    if not where.true_count:
        return texts
    chosen = texts.filter(where).dictionary_encode()
    return pc.replace_with_mask(texts, where, change(chosen.dictionary).take(chosen.indices))
