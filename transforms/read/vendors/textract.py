"""Amazon Textract's answers to AnalyzeExpense and GetExpenseAnalysis."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from .members import keys, listed
from .place import LINE_ITEMS, Place, field_types
from .vendor import Document, Vendor

RESPONSE_KEYS = keys(
    """DocumentMetadata ExpenseDocuments JobStatus NextToken Warnings StatusMessage
    AnalyzeExpenseModelVersion ResponseMetadata $metadata"""
)
EXPENSE_KEYS = keys("ExpenseIndex SummaryFields LineItemGroups Blocks")
GROUP_KEYS = keys("LineItemGroupIndex LineItems")
ROW_KEYS = keys("LineItemExpenseFields")
FIELD_KEYS = keys("Type LabelDetection ValueDetection PageNumber Currency GroupProperties")
DETECTION_KEYS = keys("Text Geometry Confidence")
STATUSES = ("SUCCEEDED", "IN_PROGRESS", "FAILED", "PARTIAL_SUCCESS")
TYPES = field_types(
    numbers="""TOTAL SUBTOTAL TAX AMOUNT_DUE AMOUNT_PAID DISCOUNT GRATUITY PRIOR_BALANCE
    SERVICE_CHARGE SHIPPING_HANDLING_CHARGE line_items.QUANTITY line_items.PRICE
    line_items.UNIT_PRICE""",
    dates="INVOICE_RECEIPT_DATE DUE_DATE ORDER_DATE DELIVERY_DATE",
)

_NO_FIELDS = ("OTHER", "EXPENSE_ROW")  # text that was not classed, and a whole row once more


def recognises(response: Any) -> bool:
    if not isinstance(response, dict):
        return False
    if isinstance(response.get("ExpenseDocuments"), list):
        return True
    return RESPONSE_KEYS.issuperset(response) and (
        response.get("JobStatus") in STATUSES or "DocumentMetadata" in response
    )


def read(response: Any, raw: bool, predicted: bool) -> Iterator[Document]:
    if not recognises(response):
        raise ValueError("not a response of Textract's expense analysis")
    header = Place(Document(fault=_fault(response)))
    header.check(response, RESPONSE_KEYS)
    if header.document.fault is None:
        _add_expenses(header, listed(response.get("ExpenseDocuments")))
    yield header.document


def _fault(response: dict[str, Any]) -> str | None:
    if response.get("JobStatus") not in (None, "SUCCEEDED"):
        return "the Textract job failed, wholly or in part, or has not finished"
    if response.get("NextToken"):
        return "the Textract response has a NextToken, so it is only a part of the answer"
    return None


def _add_expenses(header: Place, expenses: list[Any]) -> None:
    rows = count()  # one invoice can span several expense documents
    for expense in expenses:
        header.check(expense, EXPENSE_KEYS)
        _add_fields(header, expense.get("SummaryFields"))
        for group in listed(expense.get("LineItemGroups")):
            header.check(group, GROUP_KEYS)
            for row in listed(group.get("LineItems")):
                header.check(row, ROW_KEYS)
                _add_fields(header.row(LINE_ITEMS, next(rows)), row.get("LineItemExpenseFields"))


def _add_fields(place: Place, fields: Any) -> None:
    for field in listed(fields):
        place.check(field, FIELD_KEYS)
        detection = field.get("ValueDetection") or {}
        place.check(detection, DETECTION_KEYS, "ValueDetection.")
        text = detection.get("Text")
        if not text or (kind := field["Type"]["Text"]) in _NO_FIELDS:
            continue
        confidence = _share(detection.get("Confidence"))
        groups, currency = field.get("GroupProperties"), field.get("Currency")
        for name in _grouped_names(kind, groups) if groups else (kind,):
            place.add(name, text, confidence)
            if currency:
                sure = _share(currency.get("Confidence", detection.get("Confidence")))
                place.add_currency(name, currency.get("Code"), sure)


def _grouped_names(kind: str, groups: list[Any]) -> list[str]:
    if kind.startswith(("VENDOR_", "RECEIVER_")):
        return [kind]
    parties = dict.fromkeys(party for group in groups for party in listed(group.get("Types")))
    return [f"{party}_{kind}" for party in parties] or [kind]


def _share(percent: float | None) -> float | None:
    return None if percent is None else percent / 100


TEXTRACT = Vendor("textract", recognises, read, TYPES)
