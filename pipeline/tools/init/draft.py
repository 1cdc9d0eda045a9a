"""The settings file being proposed: its keys, the reason for each, and what to check."""

import copy
import itertools
import textwrap
from collections import defaultdict
from typing import Any, NamedTuple

from docscore.transforms.core.text import printable
from docscore.transforms.settings.fields import FIELD_TABLES
from docscore.transforms.settings.loading import parse_settings
from docscore.transforms.settings.models import Settings
from docscore.transforms.settings.toml import toml_key, toml_value

Table = tuple[str, ...]

_BULLET = textwrap.TextWrapper(100, "# - ", "#   ", break_long_words=False, break_on_hyphens=False)
_MOST_FIELD_TABLES = 40  # more fields than this get one line each
_ORDER = ("ground_truth", "predictions", *FIELD_TABLES)


class _Entry(NamedTuple):
    value: object
    why: str
    active: bool


class Draft:
    """Collects the proposal. Its comments hold names and counts, never a document's values."""

    def __init__(self) -> None:
        self.seen: list[str] = []
        self.doubts: list[str] = []
        self.overrides: list[tuple[dict[str, list[str]], str]] = []  # `where`, and the locale
        self._tables: dict[Table, dict[str, _Entry]] = defaultdict(dict)
        self._remarks: dict[Table, str] = {}

    def set(self, table: Table, key: str, value: object, why: str = "") -> None:
        self._tables[table][key] = _Entry(value, why, active=True)

    def suggest(self, table: Table, key: str, value: object, why: str) -> None:
        """Write the key as a comment, for the user to switch on."""
        self._tables[table][key] = _Entry(value, why, active=False)

    def describe(self, table: Table, remark: str) -> None:
        """Write the table even if it gets no key; that is how a flat column becomes a field."""
        self._tables.setdefault(table, {})
        self._remarks[table] = remark

    def without_empty_tables(self) -> "Draft":
        shorter = copy.copy(self)
        shorter._tables = {table: keys for table, keys in self._tables.items() if keys}
        return shorter

    def settings(self) -> Settings:
        given: dict[str, Any] = {}
        for table, entries in self._tables.items():
            inner = given
            for name in table:
                inner = inner.setdefault(name, {})
            inner.update({key: entry.value for key, entry in entries.items() if entry.active})
        return parse_settings(given, "the proposed settings")

    def to_toml(self) -> str:
        lines = ["# Proposed by `docscore init` from a sample. Pass it to `docscore run --config`."]
        for title, notes in (("Seen:", self.seen), ("To check:", self.doubts)):
            lines += ["#", f"# {title}"] if notes else []
            for note in notes:
                lines += _BULLET.wrap(printable(note))
        tables = sorted(self._tables, key=lambda t: (_ORDER.index(t[0]) if t else -1, len(t)))
        fields = [table for table in tables if table and table[0] in FIELD_TABLES]
        inline = fields if len(fields) > _MOST_FIELD_TABLES else []
        for table in tables[: len(tables) - len(inline)]:
            lines.append("")
            if table:
                lines.append(_commented(f"[{toml_key(*table)}]", self._remarks.get(table, "")))
            for key, (value, why, active) in self._tables[table].items():
                line = f"{'' if active else '# '}{toml_key(key)} = {toml_value(value)}"
                lines.append(_commented(line, why))
        for section, alike in itertools.groupby(inline, lambda table: table[0]):
            lines += ["", f"[{section}]", *map(self._on_one_line, alike)]
        for where, locale in self.overrides:
            lines += ["", "[[override]]", f"where = {toml_value(where)}", f'locale = "{locale}"']
        return "\n".join(lines) + "\n"

    def _on_one_line(self, table: Table) -> str:
        entries = self._tables[table].items()
        keys = toml_value({key: entry.value for key, entry in entries if entry.active})
        advice = (f"{key} = {toml_value(e.value)}? {e.why}" for key, e in entries if not e.active)
        return _commented(f"{toml_key('.'.join(table[1:]))} = {keys}", "; ".join(advice))


def quoted(*names: str) -> str:
    return ", ".join(map(toml_value, names))


def _commented(line: str, comment: str) -> str:
    return f"{line}  # {printable(comment)}" if comment else line
