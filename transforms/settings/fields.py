"""The settings of fields, and the rule that results for each."""

import functools
import re
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic

from ..core.fields import HEADER, SECTIONS, TABLE, Field
from .base import SettingsTable
from .toml import dotted_tables, dotted_values, once_each, toml_key, toml_value

ValueType = Literal["auto", "text", "number", "date"]
KnownType = Literal["boolean", "number", "date"]  # from the input; it refines the type `auto`
Comparison = Literal["levenshtein", "exact", "equal"]
FIELD_TABLES = (*SECTIONS, "tables")  # the settings that hold a table for each field
_HEAVIEST = 1e9  # sums of such weights stay finite
# The words for a row's free text, in the languages whose months are known.
_DESCRIPTION = re.compile(
    r"(?<![^\W_])desc(?![^\W_])|description|descri[pzçc]|d[ée]signation|bezeichnung|beschreibung"
    r"|omschrijving|beschrijving|beskrivning|beskrivelse|kuvaus|le[ií]r[aá]s|descriere|deskripsi"
    r"|a[çc][ıi]klama|περιγραφ|описани|(?<![^\W_])(p?opis|опис)(?![^\W_])"
)


class SharedSettings(SettingsTable):
    """The keys of a field that `[defaults]` can set for all. None leaves one to the default."""

    compare: Comparison | None = None
    ignore_case: bool | None = None
    ignore_spaces: bool | None = None
    ignore_punctuation: bool | None = None
    decimals: Annotated[int, pydantic.Field(ge=0, le=20)] | None = None
    absent: tuple[str, ...] | None = None
    aliases: dict[str, str] | None = None
    repeats: Literal["count", "merge"] | None = None

    @pydantic.field_validator("aliases", mode="before")
    @classmethod
    def _join_dotted_words(cls, given: Any) -> Any:
        words = once_each(dotted_values(given)) if isinstance(given, dict) else given
        for word, meaning in words.items() if isinstance(words, dict) else ():
            if isinstance(meaning, str) and words.get(meaning, meaning) != meaning:
                raise ValueError(f"{toml_value(word)} stands for another alias. Give its last word")
        return words


class FieldSettings(SharedSettings):
    type: ValueType | None = None
    weight: Annotated[float, pydantic.Field(ge=1 / _HEAVIEST, le=_HEAVIEST)] = 1
    required: bool = False
    critical: bool | None = None
    ignore: bool = False

    @pydantic.model_validator(mode="after")
    def _not_both_needed_and_ignored(self) -> "FieldSettings":
        for key in ("required", "critical"):
            if self.ignore and getattr(self, key):
                raise ValueError(f"ignore = true contradicts {key} = true. Remove one")
        return self


class FieldTables(SettingsTable):
    """The settings that hold for fields, at the top level or in an override."""

    defaults: SharedSettings = SharedSettings()
    header: dict[str, FieldSettings] = {}
    line_items: dict[str, FieldSettings] = {}
    entities: dict[str, FieldSettings] = {}
    tables: dict[str, FieldSettings] = {}  # by the dotted path of table and field

    @pydantic.field_validator(*FIELD_TABLES, mode="before")
    @classmethod
    def _join_dotted_fields(cls, given: Any) -> Any:
        return once_each(dotted_tables(given, _is_setting)) if isinstance(given, dict) else given

    @pydantic.model_validator(mode="after")
    def _each_field_once(self) -> Self:
        for path, given in self.tables.items():
            section, dot, name = path.partition(".")
            if not dot and given != FieldSettings(ignore=given.ignore):
                raise ValueError(
                    f"[{toml_key('tables', path)}] is a whole table, which takes only `ignore`. "
                    f"Set its fields one by one, as in [{toml_key('tables', path, 'amount')}]"
                )
            if section in SECTIONS and name in getattr(self, section):
                raise ValueError(f"[{toml_key(section, name)}] stands under [tables] too. Keep one")
        return self


class Notation(NamedTuple):
    """All that decides how a field's values are rewritten."""

    type: ValueType
    ignore_case: bool = False
    ignore_spaces: bool = False
    ignore_punctuation: bool = False
    decimals: int | None = None
    absent: tuple[str, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()


class FieldRule(NamedTuple):
    """How one field is treated, with every default filled in."""

    notation: Notation
    compare: Comparison
    merges_repeats: bool
    weight: float
    required: bool
    critical: bool
    ignore: bool


@functools.lru_cache(maxsize=4096)
def is_free_text(field: Field) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field.name).lower()
    return field.kind == HEADER or (field.kind == TABLE and bool(_DESCRIPTION.search(words)))


def settings_key(field: Field) -> tuple[str, ...]:
    """Return the parts of the name of the TOML table that sets a field."""
    section, name = field.shown
    return (section, name) if section in SECTIONS else ("tables", *section.split("."), name)


def _is_setting(key: str, value: Any) -> bool:
    """Tell a field's setting from a field within it, which may itself be called `aliases`."""
    if not isinstance(value, dict):
        return True
    return key == "aliases" and not (value and value.keys() <= FieldSettings.model_fields.keys())
