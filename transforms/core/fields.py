"""The names of the parts of a document, of the two inputs, and of models."""

from typing import Any, Literal, NamedTuple

Section = Literal["header", "line_items", "entities"]
SECTIONS: tuple[Section, ...] = ("header", "line_items", "entities")
HEADER, LINE_ITEMS, ENTITIES = range(3)  # positions in SECTIONS

Side = Literal["ground_truth", "predictions"]
SIDES: tuple[Side, Side] = ("ground_truth", "predictions")

ALL = "all"  # the slice name and the slice value that stand for all documents
NONE = "(none)"  # a null slice value, the model of an unanswered document, or no field

Row = dict[str, Any]  # a row of a table, by column name


class Field(NamedTuple):
    section: Section
    name: str


class Model(NamedTuple):
    version: str
    shadow: bool

    @classmethod
    def of(cls, row: Row) -> "Model":
        return cls(row["model_version"], row["shadow"])

    def __str__(self) -> str:
        return f"shadow model {self.version!r}" if self.shadow else f"model {self.version!r}"


def side_name(side: Side) -> str:
    """Return the side as it is written in a sentence."""
    return side.replace("_", " ")
