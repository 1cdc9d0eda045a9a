"""How one kind of additive state is declared."""

import functools
from dataclasses import dataclass

import pyarrow as pa

from ..stats.group_by import CODED_TEXT
from .table import NUMBER, TEXT, Column


@dataclass(frozen=True, eq=False)
class SumKind:
    """A sparse table. Rows with equal keys merge by adding their measures; nothing is null.

    Keys are TEXT, COUNT or FLAG, and measures COUNT or NUMBER. Kinds may share a column's name
    if they agree on its type.
    """

    name: str
    description: str
    keys: tuple[Column, ...]
    measures: tuple[Column, ...]

    @property
    def key_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.keys)

    @property
    def measure_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.measures)

    @functools.cached_property
    def schema(self) -> pa.Schema:
        """In memory, text is dictionary-coded, so that merging compares integers."""
        columns = (*self.keys, *self.measures)
        return pa.schema([(c.name, CODED_TEXT if c.type == TEXT else c.type) for c in columns])


def fraction_columns(name: str, numerator: str, denominator: str) -> tuple[Column, ...]:
    return (
        Column(f"{name}_numerator", NUMBER, f"{numerator}, weighted."),
        Column(f"{name}_denominator", NUMBER, f"{denominator}, weighted."),
    )


def moment_columns(name: str) -> tuple[Column, ...]:
    """What the variance of a ratio needs, when the document is the unit."""
    each = f"Sum over documents of their weighted {{}} of `{name}`."
    return (
        Column(f"{name}_nn", NUMBER, each.format("numerator²")),
        Column(f"{name}_nd", NUMBER, each.format("numerator × denominator")),
        Column(f"{name}_dd", NUMBER, each.format("denominator²")),
    )
