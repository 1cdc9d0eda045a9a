"""Finding the documents in a JSON text, as rows."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ...core.fields import Row
from ..names import fold
from ..vendors.vendor import Vendor
from . import json_text, responses
from .source import ROW_FAULT, InputFile, Opening

_NOT_JSON = "it is not valid JSON"
_CUT_SHORT = "its JSON is cut short"
_NOT_UTF8 = "it is not UTF-8 text; for another encoding set `encoding`"
_NO_OBJECT = "it is not a JSON object"
_NO_ROOT = "it has nothing under the key that `root` names"
_DIGIT = re.compile(r"\d")


@dataclass
class Documents:
    """Turns texts into rows: one for each document."""

    opening: Opening
    holds: Literal["documents", "responses", "either"]
    vendors: dict[str, Vendor] = field(default_factory=dict)  # those that were met
    first_error: str = ""  # a sentence that names a file
    _error: str = ""

    def of_line(self, line: bytes, file: InputFile) -> list[Row]:
        return self._completed(self._parse(line, {}, self._root), file, is_one=False)

    def of_file(self, text: bytes, file: InputFile) -> list[Row]:
        rows = self._parse(text, {}, self._root)
        if not rows and "document_id" in file.keys:  # an empty list of values
            rows = [{}]
        is_one = len(rows) == 1 or all(responses.SHARD in r or self._find("field", r) for r in rows)
        return self._completed(rows, file, is_one)

    @property
    def _root(self) -> list[str]:
        return self.opening.given.root.split(".") if self.opening.given.root else []

    def _find(self, role: str, row: Row) -> str | None:
        name = self.opening.column(role)
        return name if name in row else self.opening.names.column(role, [*row])

    def _completed(self, rows: list[Row], file: InputFile, is_one: bool) -> list[Row]:
        """Give rows without an id the one that their file's path stands for."""
        if self._error and not self.first_error:
            self.first_error = f"In {file.path}, {self._error}."
        name = file.keys.get("document_id") or (file.name if is_one else None)
        for row in rows:
            shard = row.pop(responses.SHARD, None)
            column = self._find("document_id", row) or self.opening.column("document_id")
            if name and row.get(column) is None:
                row[column] = name if shard is None else name.removesuffix(f"-{shard}")
        return rows

    def _parse(self, text: bytes, outer: Row, root: list[str]) -> list[Row]:
        try:
            return [*self._rows(json_text.parse(text), outer, root)]
        except ValueError as error:
            self._error = self._error or f"{_fault(text, error)} ({error})"
            beginning = json_text.parse_beginning(text, error)
            listed = self._listed(beginning)
            if (
                len(listed) > 1
                and isinstance(listed[0], dict)
                and self._find("document_id", listed[0])
            ):
                raise OSError(f"{_NOT_JSON}: {error}") from None  # it is no single answer
            return [outer | self._describing(beginning) | {ROW_FAULT: _fault(text, error)}]

    def _rows(self, value: Any, outer: Row, root: list[str]) -> Iterator[Row]:
        """`outer` holds the columns that were found around the value."""
        if root and isinstance(value, dict):
            outer, inner = outer | self._describing(value), _below(value, root)
            if isinstance(inner, str):  # a model's answer, as the text that it returned
                yield from self._parse(inner.encode(), outer, [])
            elif inner is None:
                yield outer | {ROW_FAULT: _NO_ROOT}
            else:
                yield from [*self._rows(inner, outer, [])] or [outer]
        elif not root and (rows := self._response_rows(value, outer)) is not None:
            yield from rows
        elif not _is_itself(listed := self._listed(value), value):
            around = self._describing(value)
            around.pop(self._find("document_id", around) or "", None)
            for item in listed:
                yield from self._rows(item, outer | around, root)
        elif not isinstance(value, dict):
            yield outer | {ROW_FAULT: _NO_OBJECT}
        elif self.holds == "responses":
            yield outer | self._describing(value) | {ROW_FAULT: responses.NO_RESPONSE}
        else:
            yield value | outer if outer else value

    def _response_rows(self, value: Any, outer: Row) -> Iterator[Row] | None:
        if self.holds == "documents":
            return None
        if added := self._describing(value):  # by the user, and not by the vendor
            value = {key: member for key, member in value.items() if key not in added}
        if vendor := responses.recognise(value, self.opening):
            self.vendors[vendor.name] = vendor
            return responses.document_rows(vendor, value, outer | added, self.opening)
        return None

    def _describing(self, value: Any) -> Row:
        """Return as text those of an object's members that are docscore's own columns."""
        if not isinstance(value, dict):
            return {}
        own = self.opening.wanted_columns
        found = {k: v for k, v in value.items() if fold(k) in own and not isinstance(v, dict)}
        return {k: v if isinstance(v, str | None) else json.dumps(v) for k, v in found.items()}

    def _listed(self, value: Any) -> list[Any]:
        """Return the documents of a collection, or else the value by itself."""
        if not isinstance(value, dict):
            return value if isinstance(value, list) else [value]
        if id_key := self._find("document_id", value):
            return _transposed(value, id_key)
        if (
            isinstance(value.get("columns"), list)
            and self.opening.column("document_id") in value["columns"]
        ):
            return [dict(zip(value["columns"], row, strict=False)) for row in value.get("data", ())]
        lists = [
            one
            for one in value.values()
            if isinstance(one, list) and one and isinstance(one[0], dict)
            if self._find("document_id", one[0])
        ]
        if len(lists) == 1:
            return lists[0]
        by_id = all(isinstance(one, dict) and _DIGIT.search(key) for key, one in value.items())
        if value and by_id:
            column = self.opening.column("document_id")
            return [
                one if self._find("document_id", one) else {column: key} | one
                for key, one in value.items()
            ]
        return [value]


def _transposed(value: Row, id_key: str) -> list[Row]:
    """Return the rows of a data frame that was saved by column, or else the document itself."""
    ids = value[id_key]
    if not isinstance(ids, dict | list) or any(
        type(one) is not type(ids) for one in value.values()
    ):
        return [value]
    columns = {k: v if isinstance(v, Mapping) else dict(enumerate(v)) for k, v in value.items()}
    return [{key: column.get(row) for key, column in columns.items()} for row in columns[id_key]]


def _below(value: Any, steps: list[str]) -> Any:
    for step in steps:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _fault(text: bytes, error: ValueError) -> str:
    if str(error).startswith("EOF"):
        return _CUT_SHORT
    return _NOT_JSON if text.decode(errors="ignore").encode() == text else _NOT_UTF8


def _is_itself(listed: list[Any], value: Any) -> bool:
    return len(listed) == 1 and listed[0] is value
