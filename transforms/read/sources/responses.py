"""A vendor's responses as value rows."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core import segments
from ...core.fields import Row
from ..arrow_types import as_struct
from ..inference import from_python, mixed
from ..layout import VALUE_ROLES, KnownTypes
from ..names import fold
from ..vendors.known import VENDORS
from ..vendors.vendor import Document, Value, Vendor
from .source import ROW_FAULT, ROW_FILE, ROW_NOTE, Opening

SHARD, VALUES = "\0shard", "\0values"
NO_RESPONSE = "it is not a response in a format that docscore knows, or in the one of `format`"
_NO_VALUE = (None,) * len(Value._fields)
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError, ArithmeticError)
_STORED = (str, bool, int, float, date, type(None))
_TYPES = {
    "value": mixed([pa.string(), pa.float64(), pa.date32(), pa.bool_()]),
    **dict.fromkeys(("confidence", "start", "end"), pa.float64()),
}


def recognise(value: Any, opening: Opening) -> Vendor | None:
    chosen = VENDORS.get(opening.given.format or "")
    vendors = [chosen] if chosen else [] if opening.given.format else VENDORS.values()
    return next((vendor for vendor in vendors if vendor.recognises(value)), None)


def document_rows(vendor: Vendor, response: Any, outer: Row, opening: Opening) -> Iterator[Row]:
    """Yield a row for each document, with its VALUES. `outer` has the columns found around it."""
    raw, predicted = opening.given.values == "raw", opening.side == "predictions"
    try:
        documents = list(vendor.read(response, raw, predicted))
    except _MALFORMED:
        documents = [Document(fault=f"it does not have the shape of a response of {vendor.name}")]
    for document in documents:
        own = {"document_id": document.id, **document.columns}
        row = {opening.column(role): text for role, text in own.items() if text} | outer
        row |= {SHARD: document.shard, ROW_FAULT: document.fault}
        for key in document.unknown_keys:
            yield row | {ROW_NOTE: f"Not read, in the responses of {vendor.name}: `{key}`."}
        yield row | {VALUES: document.values}


def known_fields(vendors: Iterable[Vendor], rows: Iterable[Row]) -> KnownTypes:
    """Return the paths of the vendors' standard fields and of those in some rows."""
    values = (value for row in rows for value in row.get(VALUES, ()))
    seen = dict.fromkeys(".".join(filter(None, (one.table, one.field))) for one in values)
    return seen | {path: kind for vendor in vendors for path, kind in vendor.types.items()}


def response_schema(rows: Iterable[Row], keys: Collection[str], opening: Opening) -> pa.Schema:
    """Return the columns of all responses, given the rows of a few and the keys of their paths."""
    from_path = {fold(opening.column(key)) for key in keys}
    found = dict.fromkeys([opening.column("document_id"), *(name for row in rows for name in row)])
    own = {name: pa.string() for name in found if fold(name) in opening.wanted_columns - from_path}
    return pa.schema(own | {opening.column(r): _TYPES.get(r, pa.string()) for r in VALUE_ROLES})


def value_rows(documents: list[Row], schema: pa.Schema, opening: Opening) -> pa.StructArray:
    """Return a row for each value, and one for each document that has none."""
    lists = [document.get(VALUES) or [_NO_VALUE] for document in documents]
    owners = segments.owners(np.array([*map(len, lists)]))
    columns = {
        name: from_python([document.get(name) for document in documents]).take(owners)
        for name in (*schema.names, ROW_FAULT, ROW_NOTE, ROW_FILE)
    }
    cells = dict(zip(Value._fields, zip(*itertools.chain(*lists), strict=True), strict=True))
    cells["value"] = tuple(v if type(v) in _STORED else _stored(v) for v in cells["value"])
    given = {role: from_python(values) for role, values in cells.items()}
    given["confidence"] = pc.multiply(
        given["confidence"].cast(pa.float64()), opening.given.confidence_scale
    )
    columns |= {opening.column(role): column for role, column in given.items()}
    return as_struct(columns)


def _stored(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)
