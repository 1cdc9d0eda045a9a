"""The `*.labels.json` files of Azure Document Intelligence Studio."""

from typing import Any

from .ids import without_ending
from .members import first_of, keys, listed
from .place import LINE_ITEMS, Place
from .vendor import Document

FILE_KEYS = keys("$schema document labels labelingState")
LABEL_KEYS = keys("label value labelType key confidence originValue revised")
WORD_KEYS = keys("text page boundingBoxes")


def recognises(top: dict[str, Any]) -> bool:
    if not isinstance(top.get("labels"), list):
        return False
    schema = top.get("$schema")
    if isinstance(schema, str) and "cognitiveservices.azure.com" in schema:
        return schema.endswith("labels.json")
    label = first_of(top["labels"])
    return "label" in label and "boundingBoxes" in first_of(label.get("value"))


def table_name(place: Place, name: str) -> str:
    return LINE_ITEMS if name == "Items" and place.table is None else name


def read(top: dict[str, Any]) -> Document:
    header = Place(Document(id=without_ending(top.get("document", "")) or None))
    header.check(top, FILE_KEYS)
    for label in top["labels"]:
        header.check(label, LABEL_KEYS)
        place, name = _locate(header, label["label"])
        words = listed(label.get("value"))
        for word in words:
            header.check(word, WORD_KEYS, "value.")
        text = " ".join(word["text"] for word in words if word.get("text"))
        if words and not text:  # a region that was drawn, such as a signature
            place.report_no_value(name)
        place.add(name, text)
    return header.document


def _locate(place: Place, pointer: str) -> tuple[Place, str]:
    """`Items/0/Amount` is in a row; `Taxes/State/Amount`, of a fixed table, is a dotted name."""
    *steps, last = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/"))
    names: list[str] = []
    for step in steps:
        if names and step.isdecimal():
            place, names = place.row(table_name(place, ".".join(names)), int(step)), []
        else:
            names.append(step)
    return place, ".".join([*names, last])
