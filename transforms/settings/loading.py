"""Reading settings from TOML. Each fault is reported with its key, its value and the remedy."""

import re
import tomllib
import typing
from collections.abc import Iterator, Mapping
from typing import Any

import pydantic
from pydantic_core import ErrorDetails

from .. import storage
from ..core.errors import UsageError
from ..core.text import closest, indented, shortened
from .fields import FIELD_TABLES
from .models import Settings
from .override import Override
from .toml import toml_key, toml_value

Path = tuple[str, ...]

_DEFAULTS = Settings()
_ANY_FIELD = "FIELD"
_LONGEST_QUOTE = 100
_EXPECTED = {
    "bool": "true or false",
    "date": "a day such as 2026-03-04",
    "dict": "a table",
    "finite": "a finite number",
    "float": "a number such as 0.5",
    "int": "a whole number",
    "model": "a table",
    "string": "text in quotes",
    "tuple": 'a list such as ["customer"]',
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_SYNTAX_HINTS = {
    "\u00a0": "Replace the no-break space with a plain one.",
    "\r.": "End each line with a line feed.",
    r"[“”„‘’]": 'Use straight quotes (").',
    r"=\s*(True|False|TRUE|FALSE|yes|no)\s*(#.*)?$": "Write true or false.",
    r"=\s*-?\d+,\d+\s*(#.*)?$|=\s*\.\d": "Write a number like 0.5.",
    r"=\s*[\d.]+\s*%": "Write a share like 0.05, not a percentage.",
    r"=\s*\[?\s*[^\W\d]": "Put text in quotes.",
    r"^\s*\[.*([^\x00-\x7f]|\w \w|/).*\]": 'Put the name in quotes, as in [header."unit price"].',
    r"^\s*[\w.]+\s*:": "Write key = value.",
}


def read_settings_file(path: str) -> Settings:
    """Read and validate a TOML file. Any fault in it raises a `UsageError`."""
    try:
        text = storage.read_bytes(storage.absolute(path)).decode("utf-8-sig")
        return parse_settings(tomllib.loads(text), source=f"the settings in {path}")
    except FileNotFoundError:
        fault = "there is no such file. `docscore init` prints settings to start from."
    except OSError as error:
        fault = f"{error.strerror or error}."
    except UnicodeDecodeError:
        fault = "the file is not UTF-8 text. Save it as UTF-8."
    except tomllib.TOMLDecodeError as error:
        fault = _syntax_fault(str(error), text)
    raise UsageError(f"Cannot use the settings in {path}: {fault}")


def parse_settings(given: Mapping[str, Any], source: str = "the settings") -> Settings:
    """Validate settings that are laid out as the TOML file is."""
    try:
        return Settings.model_validate(dict(given))
    except pydantic.ValidationError as error:
        faults = [_fault(details) for details in error.errors()]
    lines = [fault if fault.endswith("?") else f"{fault}." for fault in faults]
    listed = f" {lines[0]}" if len(lines) == 1 else indented(lines, len(lines))
    raise UsageError(f"Cannot use {source}:{listed}")


def given_settings(settings: Settings | None) -> Settings:
    """Check what a Python caller gave as `settings`. None stands for the defaults."""
    if not isinstance(settings, Settings | None):
        raise UsageError("`settings` must be a Settings object, such as load_settings(PATH) gives.")
    return settings or _DEFAULTS


def _syntax_fault(message: str, text: str) -> str:
    place = re.search(r"at line (\d+)", message)
    lines = text.split("\n")
    line = lines[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if "twice" in message or "overwrite" in message:
        hint = "Give each key and each table once."
    else:
        hints = (hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line))
        hint = next(hints, "The file must be TOML.")
    return f"{message}: `{shortened(line.strip(), _LONGEST_QUOTE)}`. {hint}"


def _fault(details: ErrorDetails) -> str:
    path, kind, value = tuple(map(str, details["loc"])), details["type"], details["input"]
    context = details.get("ctx", {})
    is_table = isinstance(value, Mapping)
    given = shortened(toml_value(value), _LONGEST_QUOTE)
    subject = f"[{toml_key(*path)}]" if is_table else f"{toml_key(*path)} = {given}"
    if kind == "value_error":
        return f"{subject}{':' * is_table} {context['error']}" if path else str(context["error"])
    if kind == "extra_forbidden":
        return f"{subject} is not a setting. {_remedy_for_unknown(path)}"
    if kind == "missing":
        return f"{toml_key(*path)} is missing"
    if path == ("override",):
        return "each override must stand under a line [[override]], with two brackets"
    if kind == "model_type" and len(path) == 2 and path[0] in FIELD_TABLES:
        return f'{subject} must stand under a field, as in [{path[0]}.total] with type = "number"'
    if kind == "literal_error":
        return f"{subject} must be {context['expected']}".replace("'", '"')
    if kind.startswith(("greater_than", "less_than")):
        ((bound, limit),) = context.items()
        percent = limit == 1 and isinstance(value, int | float) and 1 < value <= 100
        hint = f". For {value:g}% write {value / 100:g}" if percent else ""
        return f"{subject} must be {_BOUNDS[bound]} {limit:g}{hint}"
    expected = _EXPECTED.get(kind.partition("_")[0])
    if expected == "a table" and path[0] == "override":
        expected = f'a table, as in {toml_key(path[-1])} = {{ name = "value" }}'
    elif expected == "a table":
        expected = f"a table, with a line [{toml_key(*path)}] above its keys"
    return f"{subject} must be {expected}" if expected else f"{subject}: {details['msg']}"


def _remedy_for_unknown(path: Path) -> str:
    model, path = (Override, path[2:]) if path[0] == "override" else (Settings, path)
    table, name = path[:-1], path[-1]
    if len(table) == 2 and table[0] in FIELD_TABLES:
        table = (table[0], _ANY_FIELD)
    known = list(_keys(model))
    siblings = [key[-1] for key in known if key[:-1] == table]
    homes = [key[:-1] for key in known if key[-1] == name]
    meant = closest(name, siblings)
    if homes and not (meant and name in meant.split("_")):
        if () in homes:
            if model is Override:
                return "Move it directly under its [[override]]"
            return "Move it to the top of the file, above the first [table]"
        return "Move it under " + " or ".join(f"[{toml_key(*home)}]" for home in homes)
    if meant:
        return f"Did you mean {meant}?"
    return f"The keys here are {', '.join(siblings)}"


def _keys(model: type[pydantic.BaseModel], table: Path = ()) -> Iterator[Path]:
    for name, declared in model.model_fields.items():
        path, inner = (*table, name), declared.annotation
        yield path
        if typing.get_origin(inner) is dict:
            path, inner = (*path, _ANY_FIELD), typing.get_args(inner)[1]
        if isinstance(inner, type) and issubclass(inner, pydantic.BaseModel):
            yield from _keys(inner, path)
