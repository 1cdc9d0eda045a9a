"""The names of the things in a document."""

from typing import Literal, NamedTuple

Section = Literal["header", "line_items", "entities"]
Side = Literal["ground_truth", "predictions"]

SECTIONS: tuple[Section, ...] = ("header", "line_items", "entities")
HEADER, LINE_ITEMS, ENTITIES = range(3)

ALL = "all"  # the slice name and the slice value of the whole
NONE = "(none)"  # a null slice value, the model of an unanswered document, no field


class Field(NamedTuple):
    section: Section
    name: str
