"""The rule of each field, in the form that kernels take."""

import functools
import hashlib

import numpy as np

from ..core.arrays import Array
from ..core.fields import DEEPEST_TABLE, Field
from ..settings.models import Settings

RULE = np.dtype(
    [
        ("kind", "i4"),
        ("depth", "i4"),  # how many tables hold the field
        ("tables", "i4", (DEEPEST_TABLE,)),  # those, the outermost first, as in `table_names`
        ("rank", "i4"),  # in order of name, so that no result depends on the order of columns
        ("salt", "u8"),  # a hash of the name
        ("weight", "f8"),
        ("levenshtein", "?"),
        ("by_confidence", "?"),  # `compare = "exact"`
        ("required", "?"),
        ("critical", "?"),
    ],
    align=True,
)


def table_names(fields: tuple[Field, ...]) -> list[str]:
    return sorted({table for field in fields for table in field.tables})


def field_rules(fields: tuple[Field, ...], settings: Settings) -> Array:
    ranks = {field: rank for rank, field in enumerate(sorted(fields))}
    numbers = {table: number for number, table in enumerate(table_names(fields))}
    rows = []
    for field in fields:
        rule, tables = settings.rule(field), [numbers[table] for table in field.tables]
        place = field.kind, len(tables), tables + [-1] * (DEEPEST_TABLE - len(tables))
        compare = rule.compare == "levenshtein", rule.compare == "exact"
        scoring = rule.weight, *compare, rule.required, rule.critical
        rows.append((*place, ranks[field], _salt(field), *scoring))
    return np.array(rows, RULE)


@functools.cache
def _salt(field: Field) -> int:
    return int.from_bytes(hashlib.blake2b(repr(tuple(field)).encode(), digest_size=8).digest())
