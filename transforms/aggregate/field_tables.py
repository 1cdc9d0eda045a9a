"""The `fields` and `confusion` tables."""

import functools

import numpy as np
import pyarrow as pa

from ..core.batch import MICROS
from ..core.fields import ALL
from ..schema.metrics import ANLS, F1, PRECISION, RECALL, corrections
from ..schema.summaries import CONFUSION, FIELDS
from ..schema.sums import CONFUSION_SUMS, FIELD_SUMS, TENTH_GAPS
from ..stats.group_by import add_up, equals, numbers
from ..stats.ratio import divide
from ..store.sums import Sums
from .calibration import ece_columns
from .rates import field_f1, outcome_counts


def fields_table(sums: Sums) -> pa.Table:
    rows = sums[FIELD_SUMS]
    gaps = functools.reduce(np.add, (np.abs(numbers(rows, gap.name)) for gap in TENTH_GAPS))
    counts = outcome_counts(rows) | {"anls_sum": numbers(rows, "anls_numerator")}
    return FIELDS.build(
        {
            **{name: rows[name] for name in set(rows.column_names) & set(FIELDS.schema.names)},
            **{
                rate.name: divide(*rate.terms(counts)).clip(max=1)
                for rate in (PRECISION, RECALL, ANLS)
            },
            **field_f1(rows).figures(F1.name),
            "corrections": corrections(counts),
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
