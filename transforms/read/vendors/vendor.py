"""The interface between the reader and a vendor's format: parsed JSON in, values out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal, NamedTuple

Scalar = str | bool | int | float | Decimal | date
Types = Mapping[str, Literal["number", "date"]]  # by `NAME`, or by `TABLE.NAME`


class Value(NamedTuple):
    """One value row. With `start` and `end` it is an entity of the type `field`."""

    field: str
    value: Scalar | None
    confidence: float | None = None  # from 0 to 1
    table: str | None = None  # `line_items`, or a path such as `line_items.taxes`
    line_item: str | None = None  # tells a table's rows apart; `2/0` for a row within a row
    start: int | None = None
    end: int | None = None


@dataclass
class Document:
    values: list[Value] = field(default_factory=list)
    id: str | None = None  # None where the file's name stands for it
    columns: dict[str, str] = field(default_factory=dict)  # `labeled_at` or `model_version`
    unknown_keys: set[str] = field(default_factory=set)  # of its fields; they are reported
    fault: str | None = None  # why it holds no answer, in words that quote no value
    shard: int | None = None  # a file's name that ends in `-SHARD` loses that to give the id


class Vendor(NamedTuple):
    name: str  # as `format` in the settings
    recognises: Callable[[Any], bool]  # from the top-level keys of any parsed JSON
    # Takes a response, whether to give the text on the page and not the normalized value, and
    # whether it is the predictions that are being read.
    read: Callable[[Any, bool, bool], Iterable[Document]]
    types: Types
