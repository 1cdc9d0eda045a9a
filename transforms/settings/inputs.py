"""The settings of one side's files."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import pydantic

from .base import LocaleName, Positive, SettingsTable
from .toml import dotted_values, once_each, toml_key, toml_value

Format = Literal[
    "parquet", "json", "jsonl", "csv", "tsv", "excel", "delta", "iceberg",
    "documentai", "textract", "azure", "azure-ner", "label-studio",
]  # fmt: skip
PATH_COLUMN = r"\{([^{}/]+)\}"


class InputSettings(SettingsTable):
    """`columns` and `fields` map docscore's name to the name in this side's files."""

    columns: dict[str, str] = {}
    fields: dict[str, str | tuple[str, ...]] = {}
    locale: LocaleName | None = None
    span_end: Literal["exclusive", "inclusive"] = "exclusive"
    span_offset: Annotated[int, pydantic.Field(ge=-(10**9), le=10**9)] = 0
    confidence_scale: Positive = 1
    revisions: Literal["document", "value"] | None = None
    format: Format | None = None
    encoding: str | None = None
    sheet: str | tuple[str, ...] = ()
    root: str | None = None
    path: str | None = None
    id_suffix: str | None = None
    values: Literal["normalized", "raw"] = "normalized"

    @pydantic.field_validator("columns", "fields", mode="before")
    @classmethod
    def _join_dotted_names(cls, given: Any) -> Any:
        return once_each(dotted_values(given)) if isinstance(given, dict) else given

    @pydantic.field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError('is not an encoding. Write a name such as "cp1252"') from None
        return name

    @pydantic.field_validator("path")
    @classmethod
    def _names_columns(cls, template: str | None) -> str | None:
        if template is None:
            return None
        names = re.findall(PATH_COLUMN, template)
        if not names or len(set(names)) < len(names) or "}{" in template:
            raise ValueError(
                "must name columns in braces, each once and with something between them, as in "
                '"{model_version}/{document_id}.json"'
            )
        return template

    @pydantic.field_validator("fields")
    @classmethod
    def _one_name_each(cls, names: dict[str, Any]) -> dict[str, Any]:
        first_use: dict[str, str] = {}
        for name, in_files in _renames(names):
            if first_use.setdefault(in_files, name) != name:
                raise ValueError(
                    f"{toml_key(first_use[in_files])} and {toml_key(name)} both stand for "
                    f"{toml_value(in_files)}. Keep one"
                )
        return names

    @property
    def renames(self) -> dict[str, str]:
        """docscore's name for each name in the files that `fields` gives."""
        return {theirs: ours for ours, theirs in _renames(self.fields)}


def _renames(fields: Mapping[str, str | tuple[str, ...]]) -> Iterator[tuple[str, str]]:
    for ours, given in fields.items():
        yield from ((ours, theirs) for theirs in ([given] if isinstance(given, str) else given))
