"""Python values as Arrow arrays, even where a model's JSON mixes types within a field."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrow_types import MIXED

_LISTS = (list, tuple, np.ndarray)  # pandas gives arrays


def from_python(values: Sequence[Any], value_key: str = "value") -> pa.Array:
    """Convert the values of one column.

    Beside lists, any other value is a list of one. Beside dictionaries, it is one that has only
    `value_key`. Scalars of several types become a mixed column, in which each keeps its type.
    """
    kinds = list(dict.fromkeys(type(value) for value in values if value is not None))
    if any(issubclass(kind, _LISTS) for kind in kinds):
        lists = [v if isinstance(v, _LISTS) else () if v is None else (v,) for v in values]
        items = from_python([item for each in lists for item in each], value_key)
        return pa.ListArray.from_arrays([0, *itertools.accumulate(map(len, lists))], items)
    if any(issubclass(kind, Mapping) for kind in kinds):
        rows = [
            v if isinstance(v, Mapping) else {} if v is None else {value_key: v} for v in values
        ]
        keys = dict.fromkeys(key for row in rows for key in row)
        members = [from_python([row.get(key) for row in rows], value_key) for key in keys]
        return pa.StructArray.from_arrays(members, [*map(str, keys)]) if keys else pa.array(rows)
    if len(kinds) <= 1:
        return pa.array(values, from_pandas=True)
    members = [from_python([v if type(v) is kind else None for v in values]) for kind in kinds]
    return pa.StructArray.from_arrays(members, [f"{MIXED}{n}" for n in range(len(kinds))])
