"""From the names in one side's files to docscore's: renames, letter case and stray spaces."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ..core.fields import SECTIONS
from ..settings.inputs import InputSettings
from .arrow_types import ShapeError

CONFIDENCE_SUFFIX = "_confidence"
ID_SPELLINGS = frozenset({"document_id", "document id", "document-id", "documentid"})


def tidy(name: str) -> str:
    """Strip the spaces and the byte order mark that a CSV heading brings along."""
    return unicodedata.normalize("NFC", name).lstrip("\ufeff").strip()


@functools.lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return tidy(name).casefold()


def find(wanted: str, names: Sequence[str]) -> str | None:
    """Return the name that equals `wanted`, or else the one that differs only in case or spaces."""
    if names.count(wanted) == 1:
        return wanted
    folded = fold(wanted)
    alike = [name for name in names if fold(name) == folded]
    if len(alike) > 1:
        listed = " and ".join(f"`{name}`" for name in alike)
        raise ShapeError(f"columns {listed} could each be `{wanted}`. Rename or drop one.")
    return alike[0] if alike else None


def canonical_names(groups: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map each folded name to the first form met, unless one group has it in two forms."""
    canonical: dict[str, str] = {}
    distinct = set()
    for group in groups:
        seen: dict[str, str] = {}
        for name in map(tidy, group):
            canonical.setdefault(fold(name), name)
            if seen.setdefault(fold(name), name) != name:
                distinct.add(fold(name))
    return {folded: name for folded, name in canonical.items() if folded not in distinct}


@dataclass(frozen=True)
class Names:
    """How one side names things."""

    columns: dict[str, str]  # docscore's name to the files'
    renamed: dict[str, str]  # a field's folded name in the files to docscore's
    canonical: dict[str, str]  # a field's folded name to the form that both sides use
    id_suffix: str | None = None

    @classmethod
    def of(cls, given: InputSettings, canonical: dict[str, str]) -> "Names":
        renamed = {fold(theirs): ours for theirs, ours in given.renames.items()}
        return cls(given.columns, renamed, canonical, given.id_suffix)

    def column(self, role: str, names: Sequence[str]) -> str | None:
        """Return which of a file's columns, or of a struct's members, plays `role`."""
        if role in self.columns and (found := find(self.columns[role], names)):
            return found
        found = find(role, names)
        if not found and role == "document_id":
            found = next((name for name in names if fold(name) in ID_SPELLINGS), None)
        taken = found and any(fold(theirs) == fold(found) for theirs in self.columns.values())
        return None if taken else found

    def field(self, name: str, within: str = "") -> str:
        """Return docscore's name for a field, which may be a member of the object `within`."""
        name = f"{within}.{tidy(name)}" if within else name
        name = self.renamed.get(fold(name), name)
        return self.canonical.get(fold(name)) or tidy(name)

    def confidence(self, members: Sequence[str]) -> str | None:
        """Return which of a cell's members holds the confidence of its value."""
        value = self.column("value", members) or "value"
        return self.column("confidence", members) or find(value + CONFIDENCE_SUFFIX, members)

    def without_id_suffix(self, ids: pa.Array) -> pa.Array:
        if not self.id_suffix:
            return ids
        pattern = f"(?i)(.){re.escape(self.id_suffix)}$"
        return pc.replace_substring_regex(ids, pattern, r"\1")

    def is_renamed(self, name: str) -> bool:
        return fold(name) in self.renamed

    def labeled(self, name: str) -> str:
        """Rename an entry of `labeled_fields`, which is a section, a field or `section.field`."""
        for section in SECTIONS:
            if fold(name) in (section, fold(self.columns.get(section, section))):
                return section
        prefix, dot, field = name.partition(".")
        if dot and fold(name) not in self.renamed and self.labeled(prefix) in SECTIONS:
            return f"{self.labeled(prefix)}.{self.field(field)}"
        return self.field(name)
