"""Normalising after the join, which is the first place to know which overrides a document has.

Until then a value is plain text behind a mark, which says how it was stored.
"""

import pyarrow as pa
import pyarrow.compute as pc

from ..settings.fields import KnownType, Notation
from .notation import apply_notation
from .values import normalize

_KNOWN: tuple[KnownType | None, ...] = (None, "boolean", "number", "date")
MARKS = b"tTbBnNdD"  # for each of those; in capitals for a value that was not stored as text
_AS_STORED = "en_US"  # how `normalize` writes stored numbers


def deferred(values: pa.Array, known: KnownType | None) -> pa.StringArray:
    texts = normalize(values, type="text", ignore_case=False, locale=None)
    mark = chr(MARKS[2 * _KNOWN.index(known) + (not pa.types.is_string(values.type))])
    return pc.if_else(pc.equal(texts, ""), texts, pc.utf8_replace_slice(texts, 0, 0, mark))


def completed(texts: pa.Array, mark: int, notation: Notation, locale: str | None) -> pa.StringArray:
    """Normalise texts that `deferred` gave the mark at this position of MARKS."""
    plain = pc.binary_slice(texts.cast(pa.binary()), 1, 2**31 - 1).view(pa.string())
    known, is_stored = divmod(mark, 2)
    return apply_notation(plain, notation, _AS_STORED if is_stored else locale, _KNOWN[known])
