"""Google Document AI's `Document`, as predictions or as labels."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from .members import first_of, keys, listed, members, members_if_any
from .place import LINE_ITEMS, Place, field_types, is_percentage
from .vendor import Document, Scalar, Vendor

RESPONSE_KEYS = keys("document humanReviewStatus")
DOCUMENT_KEYS = keys(
    """uri content docid mimeType text textStyles pages entities entityRelations textChanges
    shardInfo error revisions documentLayout chunkedDocument blobAssets entityValidationOutput
    entitiesRevisions entitiesRevisionId"""
)
ENTITY_KEYS = keys(
    """type mentionText normalizedValue confidence properties textAnchor pageAnchor id mentionId
    provenance redacted method"""
)
NORMALIZED_KEYS = keys(
    """text moneyValue dateValue datetimeValue addressValue booleanValue integerValue floatValue
    signatureValue"""
)
TYPES = field_types(
    numbers="""total_amount net_amount total_tax_amount freight_amount amount_due tip_amount
    amount_paid_since_last_invoice currency_exchange_rate line_items.amount line_items.quantity
    line_items.unit_price line_items.tax_amount vat.amount vat.tax_amount vat.tax_rate
    vat.total_amount starting_balance ending_balance table_item.transaction_deposit
    table_item.transaction_withdrawal""",
    dates="""invoice_date due_date delivery_date receipt_date start_date end_date
    statement_date statement_start_date statement_end_date table_item.transaction_deposit_date
    table_item.transaction_withdrawal_date""",
)

# Google replaces these with its knowledge graph's entry, which the page need not resemble.
_LOOKED_UP = ("_name", "_address", "_phone", "_city")
_AMOUNT = re.compile(r"(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)(?: ([A-Z]{3}))?")
_ROWS_PER_SHARD = 1_000_000


def recognises(response: Any) -> bool:
    top = members_if_any(response)
    if isinstance(top.get("document"), dict):
        return "humanReviewStatus" in top or _is_document(members(top["document"]))
    return _is_document(top)


def _is_document(body: dict[str, Any]) -> bool:
    entity, page = first_of(body.get("entities")), first_of(body.get("pages"))
    if (
        "shardCount" in members_if_any(body.get("shardInfo"))
        or ("type" in entity and "textSegments" in members_if_any(entity.get("textAnchor")))
        or ("type" in entity and "pageRefs" in members_if_any(entity.get("pageAnchor")))
        or {"pageNumber", "dimension", "layout"} <= page.keys()
    ):
        return True
    # Anyone might use the names below, so they count only where nothing else is foreign.
    if not (DOCUMENT_KEYS.issuperset(body) and ENTITY_KEYS.issuperset(entity)):
        return False
    if entity:
        return "mentionText" in entity or isinstance(entity.get("normalizedValue"), dict)
    return "mimeType" in body or {"pageNumber", "dimension"} <= page.keys()


def read(response: Any, raw: bool, predicted: bool) -> Iterator[Document]:
    header = Place(Document())
    body = members(response)
    if "document" in body:
        header.check(body, RESPONSE_KEYS)
        body = members(body["document"])
    if not (DOCUMENT_KEYS.issuperset(body) or _is_document(body)):
        raise ValueError("not a Document AI document")
    header.check(body, DOCUMENT_KEYS)
    if shard := members(body.get("shardInfo", {})):
        header.document.shard = int(shard.get("shardIndex", 0))
    if body.get("entityRelations"):
        header.report("entityRelations")
    if any(body.get("error", {}).values()):
        header.document.fault = "Document AI reported an error"
    else:
        first_row = (header.document.shard or 0) * _ROWS_PER_SHARD
        _add_entities(header, body.get("entities"), "", body.get("text", ""), raw, first_row)
    yield header.document


def _add_entities(
    place: Place, entities: Any, parent: str, text: str, raw: bool, first_row: int = 0
) -> None:
    rows: dict[str, int] = {}
    for entity in map(members, listed(entities)):
        place.check(entity, ENTITY_KEYS)
        kind = entity["type"]
        name = kind.removeprefix(f"{parent}/") if parent else kind
        children = entity.get("properties")
        if children:
            # Only the processor's schema says which parents occur once, so each is a row.
            table = LINE_ITEMS if kind == "line_item" and not parent else name.replace("/", ".")
            rows[table] = rows.get(table, first_row - 1) + 1
            _add_entities(place.row(table, rows[table]), children, kind, text, raw)
        # A parent's text only repeats its children's.
        if not children or entity.get("normalizedValue"):
            _add_entity(place, name.replace("/", "."), entity, text, raw)


def _add_entity(place: Place, name: str, entity: dict[str, Any], text: str, raw: bool) -> None:
    printed = entity.get("mentionText") or _anchored_text(entity.get("textAnchor", {}), text)
    confidence = entity.get("confidence") or None  # protobuf writes 0 for "not given"
    value: Scalar | None = printed
    currency = None
    if "normalizedValue" in entity:
        normalized = members(entity["normalizedValue"])
        place.check(normalized, NORMALIZED_KEYS, "normalizedValue.")
        value, currency = _normalized(normalized, place.path(name), printed)
        if value is None or (printed and (raw or is_percentage(printed))):
            value = printed
    if value == "":
        place.report_no_value(name)  # a classifier's answer, for one
    place.add(name, value, confidence)
    place.add_currency(name, currency, confidence)


def _anchored_text(anchor: dict[str, Any], text: str) -> str:
    anchor = members(anchor)
    if anchor.get("content"):
        return str(anchor["content"])
    parts = []
    for segment in map(members, listed(anchor.get("textSegments"))):
        start, end = int(segment.get("startIndex", 0)), int(segment.get("endIndex", 0))
        if not 0 <= start <= end <= len(text):
            raise ValueError("an entity lies outside the document's text")
        parts.append(text[start:end].strip())
    return " ".join(parts)


def _normalized(
    normalized: dict[str, Any], path: str, printed: str
) -> tuple[Scalar | None, str | None]:
    """The value, or None where the page's text is the better one, and its currency."""
    text = normalized.get("text", "")
    money = members(normalized["moneyValue"]) if "moneyValue" in normalized else {}
    currency = money.get("currencyCode")
    units, nanos = int(money.get("units", 0)), int(money.get("nanos", 0))
    if units or nanos:
        return (units + Decimal(nanos) / 10**9), currency
    if (typed := _typed(normalized)) is not None:
        return typed, None
    # A typed number is safe from the locale, under which `1.234` could be a thousand.
    is_money = "moneyValue" in normalized
    if is_money or TYPES.get(path) == "number" or ("." in text and text != printed):
        if amount := _AMOUNT.fullmatch(text):
            return Decimal(amount[1]), currency or amount[2]
        if is_money and not (text or printed):
            return Decimal(0), currency  # protobuf leaves zeros out
    unlike_page = "addressValue" in normalized or "dateValue" in normalized
    if printed and (unlike_page or path.endswith(_LOOKED_UP)):
        return None, None
    if not text and not printed and unlike_page:
        raise ValueError("an address or a part of a date has no text")
    return text or None, currency


def _typed(normalized: dict[str, Any]) -> Scalar | None:
    moment = normalized.get("dateValue") or normalized.get("datetimeValue")
    if moment:
        day = [moment.get(part, 0) for part in ("year", "month", "day")]
        clock = [moment.get(part, 0) for part in ("hours", "minutes", "seconds")]
        try:
            return str(datetime(*day, *clock)) if any(clock) else date(*day)
        except ValueError:
            return None  # a date may lack its day or its year
    if "integerValue" in normalized:
        return int(normalized["integerValue"])
    if "floatValue" in normalized:
        return float(normalized["floatValue"])
    flag: bool | None = normalized.get("booleanValue", normalized.get("signatureValue"))
    return flag


DOCUMENTAI = Vendor("documentai", recognises, read, TYPES)
