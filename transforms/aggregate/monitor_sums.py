"""A bucket's part of the monitor's sums."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..schema import monitor_sums as kinds
from ..schema.metrics import PRECISION, SILENT_ERROR_RATE, Q
from ..schema.table import SumKind
from ..score.scored import Scored
from ..settings.models import Settings
from ..stats.group_by import distinct_codes, total, total_by_pair
from ..stats.ratio import Terms
from .groups import Grouping, field_columns
from .trait_kernel import Traits, measure_traits


def monitor_sums(
    scored: Scored, settings: Settings, whole: Grouping, slicings: Sequence[Grouping]
) -> Iterator[tuple[SumKind, pa.Table]]:
    # The values are read once, for the groups in which all slicings meet.
    finest, size = slicings[0].index, len(slicings[0])
    for groups in slicings[1:]:
        finest, distinct = distinct_codes(finest * len(groups) + groups.index, size * len(groups))
        size = len(distinct)
    traits = measure_traits(scored, finest, size, settings.automation.threshold)
    member = np.zeros(size, np.int64)
    member[finest] = np.arange(len(finest))

    by_field = {name: traits.rows[name] for name in kinds.TRAIT_SUMS.measure_names}
    signals, (bins, levels) = _signals(scored, traits), _levels(scored, traits)
    for groups in slicings:
        owner = groups.index[member[traits.rows["group"]]]
        group, field, sums = total_by_pair(owner, traits.rows["field"], by_field)
        sums |= field_columns(scored.fields, field)
        yield kinds.TRAIT_SUMS, groups.rows(kinds.TRAIT_SUMS, group, sums)

        sums = {name: total(groups.index, values, len(groups)) for name, values in signals.items()}
        yield kinds.SIGNAL_SUMS, groups.rows(kinds.SIGNAL_SUMS, np.arange(len(groups)), sums)

        group, bin_, sums = total_by_pair(groups.index, bins, levels)
        yield kinds.LEVEL_SUMS, groups.rows(kinds.LEVEL_SUMS, group, sums | {"bin": bin_})


def _doubt(traits: Traits) -> Array:
    return np.asarray((traits.rated - traits.confidence) / np.maximum(traits.rated, 1))


def _signals(scored: Scored, traits: Traits) -> dict[str, Array]:
    units, doubt = scored.units, _doubt(traits)
    weight, rows = units["sample_weight"].copy(), units["predicted_line_items"].astype(float)
    routing = units["auto_processed"]
    reviewed = np.where(routing < 0, ~units["automated"], routing == 0)
    return {
        "line_items_sum": rows,
        "line_items_squares": rows**2,
        **Terms(traits.overconfidence, units["brier_count"])
        .weighted(weight)
        .sums("overconfidence"),
        "doubt_sum": doubt,
        "doubt_squares": doubt**2,
        "doubt_labeled": weight * doubt,
        "reviewed": reviewed,
        "reviewed_labeled": weight * reviewed,
    }


def _levels(scored: Scored, traits: Traits) -> tuple[Array, dict[str, Array]]:
    units, values = scored.units, np.diff(scored.predicted.first)
    level = np.minimum(np.sqrt(_doubt(traits)) * kinds.LEVELS, kinds.LEVELS - 1).astype(np.int64)
    level[traits.rated == 0] = kinds.NO_CONFIDENCE_LEVEL
    level[values == 0] = kinds.EMPTY_LEVEL
    terms = {"documents": np.ones(len(units), np.int64), "predicted": values}
    for rate in (Q, PRECISION, SILENT_ERROR_RATE):
        terms |= rate.sums(units)
    return 2 * level + units["automated"], {n: terms[n] for n in kinds.LEVEL_SUMS.measure_names}
