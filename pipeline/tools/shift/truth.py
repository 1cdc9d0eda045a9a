"""The ground truth of a copy: what its labelled words now say, as value rows."""

import numpy as np
import pyarrow as pa

from .pages import Pages

# Not carried from the pages: these describe a word or a page, or mean something to `docscore run`.
_NOT_CARRIED = frozenset(
    {"text", "x0", "y0", "x1", "y1", "entity", "page", "page_width", "page_height", "image"}
    | {"field", "line_item", "value", "confidence", "start", "end"}
    | {"header", "line_items", "entities", "processed_at", "date"}
)


class Truth:
    """Builds the value rows once for all copies, which differ only in their ids and values."""

    def __init__(self, pages: Pages, class_field: str | None) -> None:
        self._entities = pages.entities
        self._labeled = pages.fields.take(self._entities.leads).is_valid()
        leads = self._entities.leads[self._labeled.to_numpy(zero_copy_only=False)]
        documents = pages.document_of_page[pages.page_of_word[leads]]
        first_rows = pages.rows.take(pages.first_rows[pages.first_pages])

        # One more row holds the class, or only says that a document without values exists.
        others = np.arange(len(first_rows))
        if class_field is None:
            others = np.setdiff1d(others, documents)
            self._classes = pa.nulls(len(others), pa.string())
        else:
            self._classes = first_rows[class_field].cast(pa.string())
        self._order = np.argsort(np.append(documents, others), kind="stable")

        carried = [
            field.name
            for field in first_rows.schema
            if field.name not in _NOT_CARRIED
            and (field.name == "labeled_fields" or not pa.types.is_nested(field.type))
        ]
        rows = first_rows.select(carried).take(np.append(documents, others)[self._order])
        self._columns = dict(zip(carried, rows.columns, strict=True))
        names = pa.repeat(pa.scalar(class_field, pa.string()), len(others))
        self._columns["field"] = self._in_order(pages.fields.take(leads), names)
        if "line_item" in pages.words:
            rows = pages.words["line_item"].take(leads)
            self._columns["line_item"] = self._in_order(rows, pa.nulls(len(others), rows.type))

    def of(self, texts: pa.Array) -> dict[str, pa.Array]:
        values = self._entities.texts(texts).filter(self._labeled)
        return self._columns | {"value": self._in_order(values, self._classes)}

    def _in_order(self, of_entities: pa.Array, of_others: pa.Array) -> pa.Array:
        return pa.concat_arrays([of_entities, of_others]).take(self._order)
