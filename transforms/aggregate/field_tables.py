"""The `fields` and `confusion` tables."""

import functools

import numpy as np
import pyarrow as pa

from ..core.batch import MICROS, Array
from ..core.fields import ALL
from ..schema.summaries import CONFUSION, FIELDS
from ..schema.sums import CONFUSION_SUMS, FIELD_SUMS, TENTH_GAPS
from ..stats.group_by import add_up, equals, numbers
from ..stats.ratio import Ratio, divide
from ..store.sums import Sums
from .calibration import ece_columns


def field_f1(rows: pa.Table) -> Ratio:
    """The F1 of each row of FIELD_SUMS."""
    correct, wrong, missing, spurious = outcome_counts(rows)
    moments = (numbers(rows, f"f1_{part}") for part in ("nn", "nd", "dd"))
    return Ratio(2 * correct, 2 * (correct + wrong) + missing + spurious, *moments)


def outcome_counts(rows: pa.Table) -> list[Array]:
    return [numbers(rows, name) for name in ("correct", "wrong", "missing", "spurious")]


def fields_table(sums: Sums) -> pa.Table:
    rows = sums[FIELD_SUMS]
    gaps = functools.reduce(np.add, (np.abs(numbers(rows, gap.name)) for gap in TENTH_GAPS))
    correct, wrong, missing, spurious = outcome_counts(rows)
    true = correct + wrong + missing
    return FIELDS.build(
        {
            **{name: rows[name] for name in set(rows.column_names) & set(FIELDS.schema.names)},
            "precision": divide(correct, correct + wrong + spurious),
            "recall": divide(correct, true),
            **field_f1(rows).columns("f1"),
            "anls": np.minimum(divide(numbers(rows, "anls_numerator"), true), 1),
            "corrections": wrong + missing + spurious,
            **ece_columns(gaps / MICROS, numbers(rows, "ece_denominator")),
        }
    )


def confusion_table(sums: Sums) -> pa.Table:
    fields = sums[FIELD_SUMS]
    fields = fields.filter(equals(fields, "slice_name", ALL) & (numbers(fields, "correct") > 0))
    diagonal = fields.select(["model_version", "shadow", "section", "field", "field", "correct"])
    names = CONFUSION.schema.names
    cells = pa.concat_tables([diagonal.rename_columns(names), sums[CONFUSION_SUMS].select(names)])
    cells = add_up(cells, CONFUSION.key, ["count"])
    return CONFUSION.build({name: cells[name] for name in names})
