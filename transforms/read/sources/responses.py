"""A vendor's responses as value rows."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ...core.fields import Row
from ..inference import mixed
from ..layout import VALUE_ROLES, KnownTypes
from ..names import fold
from ..vendors.known import VENDORS
from ..vendors.vendor import Document, Value, Vendor
from .source import ROW_FAULT, ROW_NOTE, Opening

SHARD = "\0shard"
NO_RESPONSE = "it is not a response in a format that docscore knows, or in the one of `format`"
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


def value_rows(vendor: Vendor, response: Any, outer: Row, opening: Opening) -> Iterator[Row]:
    """Yield the rows of a response. `outer` holds the columns that were found around it."""
    raw, predicted = opening.given.values == "raw", opening.side == "predictions"
    try:
        documents = list(vendor.read(response, raw, predicted))
    except _MALFORMED:
        documents = [Document(fault=f"it does not have the shape of a response of {vendor.name}")]
    columns = [opening.column(role) for role in Value._fields]
    scale = opening.given.confidence_scale
    for document in documents:
        own = {"document_id": document.id, **document.columns}
        shared = {opening.column(role): text for role, text in own.items() if text} | outer
        shared |= {SHARD: document.shard, ROW_FAULT: document.fault}
        for key in document.unknown_keys:
            yield shared | {ROW_NOTE: f"Not read, in the responses of {vendor.name}: `{key}`."}
        if not document.values:
            yield dict(shared)
        for field, value, confidence, *place in document.values:
            if type(value) not in _STORED:
                value = float(value) if isinstance(value, Decimal) else str(value)
            cells = field, value, confidence and confidence * scale, *place
            yield shared | dict(zip(columns, cells, strict=True))


def known_fields(vendors: Iterable[Vendor], rows: Iterable[Row], opening: Opening) -> KnownTypes:
    """Return the paths of the vendors' standard fields and of those in some rows."""
    names = (opening.column("table"), opening.column("field"))
    seen = {".".join(filter(None, map(row.get, names))): None for row in rows}
    return seen | {path: kind for vendor in vendors for path, kind in vendor.types.items()}


def response_schema(rows: Iterable[Row], keys: Collection[str], opening: Opening) -> pa.Schema:
    """Return the columns of all responses, given the rows of a few and the keys of their paths."""
    from_path = {fold(opening.column(key)) for key in keys}
    found = dict.fromkeys([opening.column("document_id"), *(name for row in rows for name in row)])
    own = {
        name: pa.string() for name in found if fold(name) in opening.document_columns - from_path
    }
    return pa.schema(own | {opening.column(r): _TYPES.get(r, pa.string()) for r in VALUE_ROLES})


def within(columns: Collection[str], rows: list[Row]) -> list[Row]:
    """Leave out what `response_schema` lacks."""
    kept = {*columns, ROW_FAULT, ROW_NOTE}
    return [row if row.keys() <= kept else {k: row[k] for k in row.keys() & kept} for row in rows]
