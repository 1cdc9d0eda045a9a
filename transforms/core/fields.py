"""The names of the parts of a document, of the two inputs, and of models."""

from typing import Any, Literal, NamedTuple

# Every document may have these. Any other section is a table, as `line_items` is.
SECTIONS = ("header", "line_items", "entities")
HEADER, TABLE, ENTITIES = range(3)  # the kinds of section, in that order

# A table within a row has the section `line_items[].taxes`, which users see without the brackets.
# Its rows are numbered parent × INNER_ROWS + position.
WITHIN_ROW = "[]."
INNER_ROWS = 1_000
DEEPEST_TABLE = 3

Side = Literal["ground_truth", "predictions"]
SIDES: tuple[Side, Side] = ("ground_truth", "predictions")

ALL = "all"  # the slice name and the slice value that stand for all documents
NONE = "(none)"  # a null slice value, the model of an unanswered document, or no field
NO_NAME = "(no name)"  # the field of a value whose name is null or blank

Row = dict[str, Any]  # a row of a table, by column name


class Field(NamedTuple):
    section: str
    name: str

    @property
    def kind(self) -> int:
        return SECTIONS.index(self.section) if self.section in SECTIONS else TABLE

    @property
    def tables(self) -> list[str]:
        """The sections of the tables that hold the field, from the outermost to its own."""
        steps = self.section.split(WITHIN_ROW) if self.kind == TABLE else []
        return [WITHIN_ROW.join(steps[: n + 1]) for n in range(len(steps))]

    @property
    def shown(self) -> "Field":
        """The field as the output tables name it."""
        return Field(self.section.replace(WITHIN_ROW, "."), self.name)

    @property
    def path(self) -> str:
        return ".".join(self.shown)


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


def first_step(name: str) -> str:
    """Return what stands before the first dot of a name or a section, in lower case."""
    return name.replace(WITHIN_ROW, ".").partition(".")[0].casefold()
