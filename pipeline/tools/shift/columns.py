"""Reading and writing the words and images in the user's rows. Copies keep layout and types."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.scalars import as_numbers

CORNERS = ("x0", "y0", "x1", "y1")
SIZES = ("page_width", "page_height")
_SHAPE = (
    "Give a row per page with a list `words`, or a row per word. A word has `text`, `field` and "
    "either `box` (x0, y0, x1, y1) or those four as columns."
)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def plain_type(kind: pa.DataType, nulls: pa.DataType | None = None) -> pa.DataType:
    """Return the type without what differs between writers: dictionaries, views and widths.
    A member that is null throughout takes the type `nulls`."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type, nulls)) for field in kind])
    if is_list(kind):
        return pa.list_(plain_type(kind.value_type, nulls))
    if pa.types.is_null(kind):
        return nulls or kind
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return pa.string()
    return pa.large_binary() if pa.types.is_binary(kind) or pa.types.is_binary_view(kind) else kind


@dataclass(frozen=True)
class Columns:
    """The schema of the pages. Creating one checks it."""

    schema: pa.Schema

    def __post_init__(self) -> None:
        words = self.word_types
        box = ("box",) if "box" in words else CORNERS
        missing = [name for name in ("text", "field", *box) if name not in words]
        missing += [] if "document_id" in self.schema.names else ["document_id"]
        if missing:
            found = ", ".join(dict.fromkeys([*self.schema.names, *words]))
            raise UsageError(f"The pages lack {', '.join(missing)}; they have {found}. {_SHAPE}")
        for name in box:
            if not (_is_box(words[name]) if name == "box" else _is_number(words[name])):
                raise UsageError(f"The pages' `{name}` is {words[name]}. {_SHAPE}")
        for name in ("field", "line_item", "entity"):
            if name in words and pa.types.is_nested(words[name]):
                raise UsageError(f"A word has one `{name}`, but here it is {words[name]}.")
        if not pa.types.is_string(words["text"]):
            raise UsageError(f"A word's `text` must be text, but here it is {words['text']}.")
        if "page" in self.schema.names and pa.types.is_nested(self.schema.field("page").type):
            raise UsageError("The pages' `page` must be the number of the page.")
        for name in set(SIZES).intersection(self.schema.names):
            if not _is_number(self.schema.field(name).type):
                raise UsageError(f"The pages' `{name}` must be a number.")
        if self.has_images and not _holds_bytes(self.schema.field("image").type):
            raise UsageError(
                "The pages' `image` must hold the bytes of an image file, alone or in a struct's "
                "`bytes`. To leave it out, add --images drop."
            )

    @property
    def row_per_page(self) -> bool:
        return "words" in self.schema.names

    @property
    def has_images(self) -> bool:
        return "image" in self.schema.names

    @property
    def word_types(self) -> dict[str, pa.DataType]:
        if not self.row_per_page:
            return {field.name: field.type for field in self.schema}
        kind = self.schema.field("words").type
        if not (is_list(kind) and pa.types.is_struct(kind.value_type)):
            raise UsageError(f"The pages' `words` is {kind}, not a list of structs. {_SHAPE}")
        return {field.name: field.type for field in kind.value_type}

    @property
    def whole_boxes(self) -> bool:
        kind = self.word_types.get("box") or self.word_types["x0"]
        return bool(pa.types.is_integer(kind.field(0).type if kind.num_fields else kind))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _is_box(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return sorted(kind.names) == sorted(CORNERS) and all(_is_number(one.type) for one in kind)
    return is_list(kind) and _is_number(kind.value_type)


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind) and "bytes" in kind.names:
        kind = kind.field("bytes").type
    return bool(pa.types.is_large_binary(kind))


def members(structs: pa.StructArray) -> dict[str, pa.Array]:
    return dict(zip(structs.type.names, structs.flatten(), strict=True))


def read_boxes(words: Mapping[str, pa.Array]) -> Array:
    """Return a row of x0, y0, x1, y1 for each word, with NaN where a box is not four numbers."""
    box = words.get("box")
    if box is not None and is_list(box.type):
        box = pc.if_else(pc.equal(pc.list_value_length(box), 4), box, None)
        corners = [pc.list_element(box, index) for index in range(4)]
    else:
        named = words if box is None else members(box)
        corners = [named[name] for name in CORNERS]
    return np.column_stack([as_numbers(corner, "box") for corner in corners])


def write_boxes(words: Mapping[str, pa.Array], boxes: Array) -> dict[str, pa.Array]:
    """Return the box columns of `words` with `boxes` written into them."""
    box = words.get("box")
    if box is not None and is_list(box.type):
        values = pa.array(boxes.ravel()).cast(box.type.value_type, safe=False)
        return {"box": pa.FixedSizeListArray.from_arrays(values, 4).cast(box.type)}
    named = words if box is None else members(box)
    corners = {
        name: pa.array(boxes[:, index]).cast(named[name].type, safe=False)
        for index, name in enumerate(CORNERS)
    }
    return corners if box is None else {"box": as_structs({**named, **corners})}


def read_images(column: pa.Array) -> pa.Array:
    return members(column)["bytes"] if pa.types.is_struct(column.type) else column


def write_images(column: pa.Array, images: pa.Array) -> pa.Array:
    if not pa.types.is_struct(column.type):
        return images.cast(column.type)
    # A struct's `path` would lead a loader back to the unshifted image.
    empty = {field.name: pa.nulls(len(images), field.type) for field in column.type}
    return as_structs({**empty, "bytes": images.cast(empty["bytes"].type)}, images.is_null())


def as_structs(columns: Mapping[str, pa.Array], nulls: Any = None) -> pa.StructArray:
    return pa.StructArray.from_arrays(list(columns.values()), list(columns), mask=nulls)
