"""How the slices of the settings are named in the tables."""

import itertools
import json
import re
from collections.abc import Sequence

_SEPARATOR = " / "


def slice_name(columns: Sequence[str]) -> str:
    """Return the `slice_name` of one column or a pair."""
    return _SEPARATOR.join(columns)


def slice_value(values: Sequence[str]) -> str:
    """Return the `slice_value`. In a pair, a value that looks like the separator is quoted."""
    if len(values) == 1:
        return values[0]
    return _SEPARATOR.join(
        json.dumps(value, ensure_ascii=False) if re.search('^"| /|/ ', value) else value
        for value in values
    )


def slices_of(text: str) -> dict[str, str]:
    """Turn a document's `slices` into its `slice_value` for each `slice_name` that it can have."""
    values = json.loads(text)
    entries = (*zip(values), *itertools.permutations(values, 2))
    return {slice_name(entry): slice_value([values[name] for name in entry]) for entry in entries}
