"""Which fields each label has checked."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array
from ..core.fields import SECTIONS, Field


def label_coverage(labels: pa.RecordBatch, fields: tuple[Field, ...]) -> tuple[Array, Array]:
    """A matrix with a row per kind of label and a column per field, and each label's row.

    The last row checks nothing, and so does the last label: index -1 stands for no label.
    """
    lists = pc.dictionary_encode(labels["labeled_fields"], null_encoding="encode")
    kind = (lists.indices.to_numpy().astype(np.int64) << len(SECTIONS)) + labels[
        "sections"
    ].to_numpy()
    kinds, row = np.unique(kind, return_inverse=True)
    columns_named: dict[str, list[int]] = {}
    for column, (section, name) in enumerate(fields):
        for alias in (section, name, f"{section}.{name}"):
            columns_named.setdefault(alias.casefold(), []).append(column)
    section_bits = np.array([1 << SECTIONS.index(field.section) for field in fields], np.int64)

    covered = np.zeros((len(kinds) + 1, len(fields)), bool)
    texts = lists.dictionary.to_pylist()
    for position, number in enumerate(kinds.tolist()):
        text = texts[number >> len(SECTIONS)]
        names = SECTIONS if text is None else json.loads(text)
        covered[position, [c for name in names for c in columns_named.get(name.casefold(), ())]] = (
            True
        )
        covered[position] &= (number & section_bits) > 0
    return covered, np.append(row, len(kinds))
