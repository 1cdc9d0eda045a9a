"""The sums over values: each field's outcomes, and the histograms of confidence."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.arrays import Array, read_only
from ..core.batch import MICROS
from ..schema import sums as kinds
from ..schema.sum_kind import SumKind
from ..schema.table import COUNT
from ..score.scored import Scored
from ..settings.models import Settings
from . import bins
from .groups import Grouping, field_columns
from .value_kernel import row_type, sum_values

_FINE = bins.with_no_confidence(bins.FINE_EDGES)
_EDGES = {  # in the kernel's order
    kinds.FIELD_SUMS: np.zeros(1, np.int64),
    kinds.CONFIDENCE_SUMS: _FINE,
    kinds.FIELD_CALIBRATION_SUMS: bins.with_no_confidence(bins.HUNDREDTHS),
}


def value_sums(
    scored: Scored, settings: Settings, whole: Grouping, slicings: Sequence[Grouping]
) -> Iterator[tuple[SumKind, pa.Table]]:
    for groups in slicings:
        owners = (groups, groups, whole)
        outputs = [_room(kind, len(o), scored) for kind, o in zip(_EDGES, owners, strict=True)]
        counts = sum_values(
            groups.order,
            groups.index,
            whole.index,
            read_only(scored.units),
            read_only(scored.predicted.first),
            read_only(scored.predicted.cells),
            read_only(scored.outcomes),
            segments.offsets(np.bincount(scored.errors["unit"], minlength=len(scored.units))),
            read_only(scored.errors),
            np.array([settings.rule(field).critical for field in scored.fields], float),
            round(settings.automation.threshold * MICROS),
            _fine_bins(),
            *outputs,
        )
        for kind, owner, output, count in zip(_EDGES, owners, outputs, counts, strict=True):
            if "slice_name" in kind.key_names or groups is slicings[0]:
                yield kind, _as_table(kind, output[:count], owner, scored)


def _room(kind: SumKind, groups: int, scored: Scored) -> Array:
    """As many rows as could be needed. The system gives memory only to those that are used."""
    keys = len(_EDGES[kind]) * (len(scored.fields) if "field" in kind.key_names else 1)
    rows = min(groups * keys, len(scored.outcomes) + len(scored.errors) + len(scored.units))
    return np.zeros(rows, row_type(kind))


@functools.cache
def _fine_bins() -> Array:
    return np.repeat(np.arange(len(_FINE), dtype=np.uint16), np.diff(_FINE, append=MICROS + 1))


def _as_table(kind: SumKind, rows: Array, groups: Grouping, scored: Scored) -> pa.Table:
    field, position = np.divmod(rows["key"], len(_EDGES[kind]))
    columns = {"bin": _EDGES[kind][position]}
    if "field" in kind.key_names:
        columns |= field_columns(scored.fields, field)
    for measure in kind.measures:
        is_gap = measure in kinds.TENTH_GAPS
        values = rows["gaps"][:, kinds.TENTH_GAPS.index(measure)] if is_gap else rows[measure.name]
        columns[measure.name] = values.astype(np.int64 if measure.type == COUNT else float)
    return groups.rows(kind, rows["group"], columns)
