"""The sums by cluster, and the confident errors, which clusters later weigh down."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS, NO_CONFIDENCE
from ..join.clusters import CLUSTERS
from ..schema import sums as kinds
from ..schema.declaration import SumKind
from ..score.scored import WRONG, Scored
from ..settings.models import Settings
from ..stats.group_by import total_by_pair
from .curves import count_terms
from .groups import Grouping, field_columns


def cluster_sums(
    scored: Scored, settings: Settings, slicings: Sequence[Grouping]
) -> Iterator[tuple[SumKind, pa.Table]]:
    unit, field, errors = _errors_by_document(scored, settings.automation.threshold)
    confident = np.flatnonzero(errors["independent_errors"])
    for groups in slicings:
        counts = {"independent_errors": np.ones(len(confident))}
        group, key, sums = total_by_pair(groups.index[unit[confident]], field[confident], counts)
        sums |= field_columns(scored.fields, key)
        yield kinds.CONFIDENT_ERROR_SUMS, groups.rows(kinds.CONFIDENT_ERROR_SUMS, group, sums)
    if not settings.cluster_by:
        return

    units, cluster = scored.units, scored.cluster.astype(np.int64)
    terms = count_terms(units) | {"automated": units["automated"]}
    for rate in kinds.CLUSTERED_RATES:
        terms |= rate.sums(units)
    terms = {name: terms[name] for name in kinds.CLUSTER_SUMS.measure_names}
    for groups in slicings:
        group, key, sums = total_by_pair(groups.index, cluster, terms)
        yield kinds.CLUSTER_SUMS, groups.rows(kinds.CLUSTER_SUMS, group, sums | {"cluster": key})

        pair = field * CLUSTERS + cluster[unit]
        group, pair, sums = total_by_pair(groups.index[unit], pair, errors)
        sums |= field_columns(scored.fields, pair // CLUSTERS) | {"cluster": pair % CLUSTERS}
        yield kinds.CLUSTER_ERROR_SUMS, groups.rows(kinds.CLUSTER_ERROR_SUMS, group, sums)


def _errors_by_document(scored: Scored, threshold: float) -> tuple[Array, Array, dict[str, Array]]:
    """Return each unit and field that has errors, with the measures of CLUSTER_ERROR_SUMS."""
    errors = scored.errors
    unit, cell = errors["unit"].astype(np.int64), errors["predicted_cell"]
    confidence = np.full(len(errors), NO_CONFIDENCE)
    confidence[cell >= 0] = scored.predicted.cells["confidence"][cell[cell >= 0]]
    terms = {
        "errors": scored.sample_weight[unit] * (1 + (errors["outcome"] == WRONG)),
        "confident": (confidence == NO_CONFIDENCE) | (confidence >= round(threshold * MICROS)),
    }
    unit, field, sums = total_by_pair(unit, errors["field"].astype(np.int64), terms)
    return (
        unit,
        field,
        {"errors": sums["errors"], "independent_errors": np.sign(sums["confident"], dtype=float)},
    )
