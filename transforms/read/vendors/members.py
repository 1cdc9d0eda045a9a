"""Looking at the members of a response's objects, however an SDK spelled their keys."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any


def keys(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=1024)
def _camel(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(word.capitalize() for word in rest) if first else key


def members(item: Mapping[str, Any]) -> dict[str, Any]:
    """An object as the service sends it: keys in camelCase, and no nulls. One level only."""
    return {_camel(key): value for key, value in item.items() if value is not None}


def members_if_any(item: object) -> dict[str, Any]:
    """As `members`, for recognising a format, where `item` may be anything."""
    return members(item) if isinstance(item, dict) else {}


def first_of(items: object) -> dict[str, Any]:
    """The members of a list's first object. Empty for anything else."""
    return members_if_any(items[0]) if isinstance(items, list) and items else {}


def listed(items: object) -> list[Any]:
    """A list that may be absent. Any other shape would be misread, or read as nothing."""
    if items is None:
        return []
    if not isinstance(items, list):
        raise TypeError("expected a list")
    return items
