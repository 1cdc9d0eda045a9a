"""The settings' rules for a batch's fields, as an array that kernels can read."""

import functools
import hashlib

import numpy as np

from ..core.arrays import Array
from ..core.fields import SECTIONS, Field
from ..settings.models import Settings

RULE = np.dtype(
    [
        ("section", "i4"),
        ("rank", "i4"),  # in order of name, so that no result depends on the order of columns
        ("salt", "u8"),  # a hash of the name
        ("weight", "f8"),
        ("levenshtein", "?"),
        ("required", "?"),
        ("critical", "?"),
    ],
    align=True,
)


def field_rules(fields: tuple[Field, ...], settings: Settings) -> Array:
    ranks = {field: rank for rank, field in enumerate(sorted(fields))}
    rows = []
    for field in fields:
        rule = settings.rule(field)
        identity = (SECTIONS.index(field.section), ranks[field], _salt(field))
        levenshtein = rule.compare == "levenshtein"
        rows.append((*identity, rule.weight, levenshtein, rule.required, rule.critical))
    return np.array(rows, RULE)


@functools.cache
def _salt(field: Field) -> int:
    return int.from_bytes(hashlib.blake2b(repr(tuple(field)).encode(), digest_size=8).digest())
