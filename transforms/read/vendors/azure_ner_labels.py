"""The label file of a custom NER project in Azure AI Language, in its old and its new form."""

from collections.abc import Iterator
from typing import Any

from .ids import without_ending
from .members import first_of, keys, listed, members, members_if_any
from .place import Place
from .vendor import Document

DOCUMENT_KEYS = keys("location language dataset entities extractors")
REGION_KEYS = keys("regionOffset regionLength labels")
LABEL_KEYS = keys("category extractorName offset length")


def recognises(top: dict[str, Any]) -> bool:
    if "assets" in top:
        parts = (members_if_any(top.get(key)) for key in ("assets", "metadata"))
        return any(part.get("projectKind") == "CustomEntityRecognition" for part in parts)
    return "name" in first_of(top.get("extractors")) and "location" in first_of(
        top.get("documents")
    )


def read(top: dict[str, Any]) -> Iterator[Document]:
    for item in map(members, listed(top.get("assets", top).get("documents"))):
        header = Place(Document(id=without_ending(item["location"])))
        header.check(item, DOCUMENT_KEYS)
        for region in map(members, listed(item.get("entities", item.get("extractors")))):
            header.check(region, REGION_KEYS)
            for label in map(members, listed(region.get("labels"))):
                header.check(label, LABEL_KEYS)
                kind = label.get("category") or label["extractorName"]
                start = label["offset"]  # from the start of the document, not of the region
                header.add_entity(kind, None, None, start, start + label["length"])
        yield header.document
