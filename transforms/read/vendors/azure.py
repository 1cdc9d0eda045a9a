"""Azure Document Intelligence's results, and those of Form Recognizer before it."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

from . import azure_labels
from .azure_labels import table_name
from .members import keys, listed, members, members_if_any
from .place import Place, field_types, is_percentage
from .vendor import Document, Scalar, Vendor

OPERATION_KEYS = keys("status createdDateTime lastUpdatedDateTime error analyzeResult")
RESULT_KEYS = keys(
    """apiVersion modelId stringIndexType contentFormat content pages paragraphs tables figures
    sections keyValuePairs styles languages documents warnings version readResults pageResults
    documentResults errors"""
)
DOCUMENT_KEYS = keys(
    "docType fields confidence boundingRegions spans modelId pageRange docTypeConfidence"
)
# The member that holds a field's value, by the field's type as the service or an SDK names it.
VALUE_KEYS = {
    **{
        kind: f"value{kind[0].upper()}{kind[1:]}"
        for kind in keys(
            """string date time phoneNumber number integer selectionMark countryRegion signature
            array object currency address boolean selectionGroup"""
        )
    },
    "float": "valueNumber",
    "list": "valueArray",
    "dictionary": "valueObject",
}
FIELD_KEYS = frozenset(VALUE_KEYS.values()) | keys(
    "type content confidence boundingRegions spans text boundingBox page elements"
)
CURRENCY_KEYS = keys("amount currencyCode currencySymbol code symbol")
TYPES = field_types(
    numbers="""InvoiceTotal SubTotal TotalTax TotalDiscount AmountDue PreviousUnpaidBalance Total
    Subtotal Tax Tip line_items.Amount line_items.Quantity line_items.UnitPrice line_items.Tax
    line_items.TaxRate line_items.Price line_items.TotalPrice TaxDetails.Amount TaxDetails.Rate
    TaxDetails.NetAmount PaidInFourInstallements.Amount Payments.Amount""",
    dates="""InvoiceDate DueDate ServiceStartDate ServiceEndDate TransactionDate ArrivalDate
    DepartureDate DateOfBirth DateOfExpiration DateOfIssue line_items.Date
    PaidInFourInstallements.DueDate""",
)

_UNFINISHED = ("notStarted", "running", "failed", "canceled", "skipped")
_PLAIN = (
    *("valueString", "valueNumber", "valueInteger", "valueBoolean"),
    *("valueTime", "valueCountryRegion"),
)


def recognises(response: Any) -> bool:
    top = members_if_any(response)
    return _is_result(top) or azure_labels.recognises(top)


def _is_result(top: dict[str, Any]) -> bool:
    if isinstance(top.get("analyzeResult"), dict):
        return True
    if "apiVersion" in top and "modelId" in top:
        return "pages" in top or "stringIndexType" in top or RESULT_KEYS.issuperset(top)
    return (
        top.get("status") in _UNFINISHED
        and "createdDateTime" in top
        and OPERATION_KEYS.issuperset(top)
    )


def read(response: Any, raw: bool, predicted: bool) -> Iterator[Document]:
    top = members(response)
    if azure_labels.recognises(top):
        yield azure_labels.read(top)
        return
    if not _is_result(top):
        raise ValueError("not a result or a label file of Azure Document Intelligence")
    header = Place(Document())
    result = top
    if "analyzeResult" in top:
        header.check(top, OPERATION_KEYS)
        result = members(top["analyzeResult"])
    if top.get("status", "succeeded") != "succeeded" or result.get("errors"):
        header.document.fault = "the Azure analysis failed or has not finished"
    else:
        _add_result(header, result, raw)
    yield header.document


def _add_result(header: Place, result: dict[str, Any], raw: bool) -> None:
    header.check(result, RESULT_KEYS)
    if result.get("keyValuePairs"):
        header.report("keyValuePairs")
    rows: Counter[str] = Counter()  # they run on from one of a file's documents to the next
    for document in map(members, listed(result.get("documents", result.get("documentResults")))):
        header.check(document, DOCUMENT_KEYS)
        fields = document.get("fields", {})
        if not fields:  # a classifier's whole answer
            header.add("docType", document.get("docType"), document.get("confidence"))
        for name, field in fields.items():
            _add_field(header, name, _members(field), raw, rows)


def _members(field: dict[str, Any] | None) -> dict[str, Any]:
    """A field as the service sends it. The Form Recognizer SDK has one `value` for all types."""
    found = {} if field is None else members(field)
    if "value" in found and found.get("valueType") in VALUE_KEYS:
        value = found.pop("value")
        found[VALUE_KEYS[found["valueType"]]] = value
    found.pop("valueType", None)
    return found


def _add_field(
    place: Place, name: str, field: dict[str, Any], raw: bool, rows: Counter[str]
) -> None:
    place.check(field, FIELD_KEYS)
    if field.get("valueArray"):
        for item in map(_members, listed(field["valueArray"])):
            if item.get("valueObject"):
                place.check(item, FIELD_KEYS)
                _add_row(place, name, rows[name], item, raw)
                rows[name] += 1
            else:
                _add_field(place, name, item, raw, rows)
    elif field.get("valueObject"):
        for key, member in field["valueObject"].items():
            member = _members(member)
            if key.isdecimal() and member.get("valueObject"):
                _add_row(place, name, int(key), member, raw)  # as a label file would have it
            else:
                _add_field(place, f"{name}.{key}", member, raw, rows)
    else:
        _add_cell(place, name, field, raw)


def _add_row(place: Place, table: str, number: int, item: dict[str, Any], raw: bool) -> None:
    row = place.row(table_name(place, table), number)
    rows: Counter[str] = Counter()
    for name, field in item["valueObject"].items():
        _add_field(row, name, _members(field), raw, rows)


def _add_cell(place: Place, name: str, field: dict[str, Any], raw: bool) -> None:
    printed, confidence = field.get("content", field.get("text")), field.get("confidence")
    if "valueSelectionGroup" in field:
        for choice in listed(field["valueSelectionGroup"]):
            place.add(name, choice, confidence)
        return
    # A mark has no text on the page: its content is a token such as `:selected:`.
    value = field.get("valueSelectionMark") or field.get("valueSignature")
    if value is None and not (printed and (raw or is_percentage(printed))):
        value = _normalized(field)
    if value is None or value == "":
        value = printed or field.get("valuePhoneNumber")
    place.add(name, value, confidence)
    if "valueCurrency" in field:
        money = members(field["valueCurrency"])
        place.check(money, CURRENCY_KEYS, "valueCurrency.")
        place.add_currency(name, money.get("currencyCode", money.get("code")), confidence)
    if "valueAddress" in field:
        for part, text in members(field["valueAddress"]).items():
            place.add(f"{name}.{part}", text, confidence)


def _normalized(field: dict[str, Any]) -> Scalar | None:
    value: Scalar | None
    if "valueCurrency" in field:
        value = field["valueCurrency"].get("amount")
    elif "valueDate" in field:
        try:
            value = date.fromisoformat(field["valueDate"])
        except ValueError:
            value = field["valueDate"]
    else:
        value = next((field[key] for key in _PLAIN if key in field), None)
    return value


AZURE = Vendor("azure", recognises, read, TYPES)
