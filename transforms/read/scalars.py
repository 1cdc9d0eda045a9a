"""Columns read as text, numbers or booleans, whatever type the writer gave them."""

import re
import uuid
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, decoded, flags, text_buffers
from ..core.hashing import hash_texts
from .arrow_types import ShapeError, is_mixed, is_text

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan)$"
_DECIMAL_COMMA = r"^(0?),(\d+)$|^(\d+),(\d\d?|\d{4,}|\d+[eE]-\d+)$"  # `1,250` reads two ways
_TRIED_FIRST = 100
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux"), False),
}
_PRINTABLE = re.compile(b"[ -~]+")
_UUID = pa.binary(16)


def utf8(array: pa.Array) -> tuple[pa.Array, Array | None]:
    """Return text or bytes as strings, and a mask of any that are not UTF-8, which become null."""
    if array.type == _UUID:
        # The ninth byte of a standard UUID is never ASCII.
        uuids = [
            raw and (raw.decode() if _PRINTABLE.fullmatch(raw) else str(uuid.UUID(bytes=raw)))
            for raw in array.to_pylist()
        ]
        return pa.array(uuids, pa.string()), None
    texts = array if array.type == pa.string() else array.cast(pa.binary()).view(pa.string())
    offsets, data = text_buffers(texts)
    if data[offsets[0] : offsets[-1]].max(initial=0) < 0x80:
        return texts, None
    try:
        texts.validate(full=True)  # Parquet readers take the writer's word for it
    except pa.ArrowInvalid:
        raws = texts.view(pa.binary()).to_pylist()
        broken = np.array(
            [bool(raw) and raw.decode(errors="ignore").encode() != raw for raw in raws]
        )
        return pc.if_else(broken, None, texts), broken
    return texts, None


def as_text(array: pa.Array, column: str) -> tuple[pa.Array, Array | None]:
    """Return trimmed strings, so that 7, 7.0 and " 7" are the same. Blanks become null.

    Also returns a mask of the unreadable entries, if any: bytes that are not UTF-8, and floats too
    large to have kept all their digits.
    """
    array = decoded(array)
    kind = array.type
    if is_mixed(kind):
        parts = [as_text(part, column) for part in array.flatten()]
        masks = [broken for _, broken in parts if broken is not None]
        return pc.coalesce(*(texts for texts, _ in parts)), np.any(masks, 0) if masks else None
    if is_text(kind):
        texts, broken = utf8(array)
        texts = pc.utf8_trim_whitespace(texts)
        blank = np.diff(text_buffers(texts)[0]) == 0
        return (pc.if_else(blank, None, texts) if blank.any() else texts), broken
    if pa.types.is_floating(kind):
        return _floats_as_text(array)
    if pa.types.is_nested(kind):
        raise ShapeError(f"column `{column}` holds {kind}. Write one text or number in each row.")
    texts = array.cast(pa.string())
    if pa.types.is_decimal(kind) and kind.scale > 0:
        texts = pc.replace_substring_regex(texts, r"^0E-\d+$", "0")
        texts = pc.replace_substring_regex(texts, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    return texts, None


def _floats_as_text(array: pa.Array) -> tuple[pa.Array, Array | None]:
    values = array.to_numpy(zero_copy_only=False)
    rounded = np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)
    whole = (values == np.floor(values)) & ~rounded
    texts = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole).cast(pa.string())
    fraction = ~(whole | rounded | np.isnan(values))
    if fraction.any():
        texts = pc.if_else(fraction, array.cast(pa.string()), texts)
    return texts, rounded if rounded.any() else None


def as_numbers(array: pa.Array, column: str) -> Array:
    """Return floats, with NaN where none is given and infinity for text that is not a number."""
    array = decoded(array)
    kind = array.type
    if is_mixed(kind):
        return np.asarray(np.fmax.reduce([as_numbers(part, column) for part in array.flatten()]))
    if is_text(kind):
        texts, broken = as_text(array, column)
        numbers = _parse_numbers(texts)
        return numbers if broken is None else np.where(broken, np.inf, numbers)
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        array = array.cast(pa.float64())
    elif not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        if array.null_count < len(array):
            raise ShapeError(f"column `{column}` holds {kind}. Write it as numbers.")
        return np.full(len(array), np.nan)
    return np.asarray(array.to_numpy(zero_copy_only=False), np.float64)


def _parse_numbers(texts: pa.Array) -> Array:
    """Read numbers as a spreadsheet may write them too: `0,97` and `97%`."""
    with suppress(pa.ArrowInvalid):
        texts[:_TRIED_FIRST].cast(pa.float64())  # a cast that fails on every row is slow
        return np.asarray(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))
    encoded = texts.dictionary_encode(null_encoding="encode")
    written = encoded.dictionary
    plain = pc.replace_substring_regex(
        pc.utf8_rtrim(written, "% \xa0"), _DECIMAL_COMMA, r"\1\3.\2\4"
    )
    readable = pc.match_substring_regex(plain, _NUMBER)
    numbers = _parse_numbers(pc.if_else(readable, plain, "inf"))
    numbers = numbers / np.where(flags(pc.ends_with(written, "%")), 100, 1)
    return np.asarray(numbers[encoded.indices.to_numpy()])


def as_booleans(array: pa.Array, column: str) -> tuple[pa.Array, Array | None]:
    """Return booleans, and a mask of any entries that are neither true, false nor null."""
    if array.type == pa.bool_():
        return array, None
    words, codes, broken = as_names(array, column)
    truths = pa.array([*(_TRUTHS.get(word.lower()) for word in words), None], pa.bool_())
    result = truths.take(np.where(codes < 0, len(words), codes))
    unknown = flags(result.is_null()) & (codes >= 0)
    return result, unknown if broken is None else unknown | broken


def as_names(array: pa.Array, column: str) -> tuple[list[str], Array, Array | None]:
    """Do what `as_distinct` does, but return the texts as a list."""
    texts, codes, broken = as_distinct(array, column)
    return texts.to_pylist(), codes, broken


def as_distinct(array: pa.Array, column: str) -> tuple[pa.Array, Array, Array | None]:
    """Return the distinct texts, each row's index into them (-1 if null), and unreadable rows."""
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        array = as_text(array, column)[0]
    if not isinstance(array, pa.DictionaryArray):
        array = array.dictionary_encode()
    indices = array.indices
    codes = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
    texts, broken = as_text(array.dictionary, column)
    if broken is not None:
        broken = np.append(broken, False)[codes]
    if texts.null_count:
        valid = flags(texts.is_valid())
        codes = np.append(np.where(valid, np.cumsum(valid) - 1, -1), -1).astype(np.int32)[codes]
        texts = texts.drop_null()
    return texts, codes, broken


def hash_ids(ids: pa.Array) -> Array:
    """Hash ids of any type by their text, so that the integer 7 and the text `7` are one id."""
    return hash_texts(ids if ids.type == pa.string() else as_text(ids, "document_id")[0])


def present(column: pa.Array) -> pa.Array:
    """Tell which scalars are not null."""
    return as_text(column, "")[0].is_valid() if is_mixed(column.type) else column.is_valid()
