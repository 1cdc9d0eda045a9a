"""Which fields the live models take for which, as a matrix for each section."""

import bisect
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from docscore.transforms.core.fields import NONE, SECTIONS, Model
from docscore.transforms.schema.declaration import MODEL_KEYS
from docscore.transforms.schema.tables import CONFUSION
from docscore.transforms.stats.group_by import add_up
from docscore.transforms.store.tables import Store

from ...formatting import section_title
from ...listing import Cell, count
from . import figures

_MOST_FIELDS = 15
_SHADES = (0.01, 0.05, 0.2)  # shares of the true field's values at which a cell darkens
_KEYS = ("section", "true_field", "predicted_field")


class Matrix(NamedTuple):
    title: str
    names: list[str]
    rows: list[list[Cell]]  # by true field, then by predicted field
    left_out: int


def confusion_matrices(store: Store, days: Sequence[date], model: Model | None) -> list[Matrix]:
    """Return the matrices of one model, or with None those of all live models together."""
    rows = figures.of_model(store.rows(CONFUSION, days, [*MODEL_KEYS, *_KEYS, "count"]), model)
    sections: dict[str, dict[tuple[str, str], float]] = {section: {} for section in SECTIONS}
    for row in add_up(rows, _KEYS, ["count"]).to_pylist():
        sections.setdefault(row["section"], {})[row["true_field"], row["predicted_field"]] = row[
            "count"
        ]
    return [_matrix(section, counts) for section, counts in sections.items() if counts]


def _matrix(section: str, counts: dict[tuple[str, str], float]) -> Matrix:
    values, mix_ups, errors = Counter[str](), Counter[str](), Counter[str]()
    for (true, predicted), total in counts.items():
        values[true] += round(total)
        if true != predicted:
            tally = errors if NONE in (true, predicted) else mix_ups
            tally.update({true: round(total), predicted: round(total)})
    fields = sorted({name for pair in counts for name in pair} - {NONE})
    fields.sort(key=lambda name: (-mix_ups[name], -errors[name]))
    names = [*sorted(fields[:_MOST_FIELDS]), NONE]

    def cell(true: str, predicted: str) -> Cell:
        total = counts.get((true, predicted))
        if not total:
            return Cell("")
        # One stray value of a rare field should not be the darkest cell.
        share = total / (values[predicted if true == NONE else true] + figures.THIN)
        style = "diagonal" if true == predicted else f"shade-{bisect.bisect(_SHADES, share)}"
        return count(total)._replace(style=style)

    rows = [[cell(true, predicted) for predicted in names] for true in names]
    return Matrix(section_title(section), names, rows, len(fields[_MOST_FIELDS:]))
