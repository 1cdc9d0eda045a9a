"""Writing keys and values as TOML, and reading a name with dots in it as one name."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def toml_key(*parts: str) -> str:
    """Join parts into a dotted key, quoting where needed: `header."total.total_price"`."""
    return ".".join(part if _BARE_KEY.fullmatch(part) else toml_value(part) for part in parts)


def toml_value(value: object) -> str:
    if isinstance(value, str):
        return '"' + "".join(map(_escape, value)) + '"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        pairs = (f"{toml_key(str(key))} = {toml_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }" if value else "{}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _escape(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def dotted_values(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each name and value. TOML nests an unquoted `menu.price`; here it is one name."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from dotted_values(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def dotted_tables(
    tables: dict[str, Any], is_value: Callable[[str, Any], bool], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Yield each field's name and table. `[header.total.cash]` is the field `total.cash`."""
    for name, table in tables.items():
        if not isinstance(table, dict):
            yield f"{prefix}{name}", table
            continue
        direct = {key: value for key, value in table.items() if is_value(key, value)}
        inner = {key: value for key, value in table.items() if key not in direct}
        if direct or not inner:
            yield f"{prefix}{name}", direct
        yield from dotted_tables(inner, is_value, f"{prefix}{name}.")


def once_each(entries: Iterator[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in entries:
        if name in table:
            raise ValueError(f"names {toml_value(name)} both with and without quotes. Keep one")
        table[name] = value
    return table
