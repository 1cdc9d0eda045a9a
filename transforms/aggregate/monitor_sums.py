"""A bucket's part of the monitor's sums."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..schema import monitor_sums as kinds
from ..schema.metrics import PRECISION, SILENT_ERROR_RATE, Q
from ..schema.table import SumKind
from ..score.scored import Scored
from ..settings.models import Settings
from ..stats.group_by import distinct_codes, total, total_by_pair
from ..stats.ratio import Terms
from .groups import Grouping, field_columns
from .trait_kernel import measure_traits


def monitor_sums(
    scored: Scored, settings: Settings, whole: Grouping, slicings: Sequence[Grouping]
) -> Iterator[tuple[SumKind, pa.Table]]:
    # The values are read once, grouped by the values of all slices together.
    finest, size = slicings[0].index, len(slicings[0])
    for groups in slicings[1:]:
        finest, distinct = distinct_codes(finest * len(groups) + groups.index, size * len(groups))
        size = len(distinct)
    traits, totals = measure_traits(scored, finest, size, settings.automation.threshold)
    member = np.zeros(size, np.int64)
    member[finest] = np.arange(len(finest))

    by_field = {name: traits[name] for name in kinds.TRAIT_SUMS.measure_names}
    doubt = (totals["rated"] - totals["confidence"] / MICROS) / np.maximum(totals["rated"], 1)
    signals = _signals(scored.units, doubt, totals["overconfidence"] / MICROS)
    bins, levels = _levels(scored, doubt, totals["rated"])
    for groups in slicings:
        owner = groups.index[member[traits["group"]]]
        group, field, sums = total_by_pair(owner, traits["field"], by_field)
        sums |= field_columns(scored.fields, field)
        yield kinds.TRAIT_SUMS, groups.rows(kinds.TRAIT_SUMS, group, sums)

        sums = {name: total(groups.index, values, len(groups)) for name, values in signals.items()}
        yield kinds.SIGNAL_SUMS, groups.rows(kinds.SIGNAL_SUMS, np.arange(len(groups)), sums)

        group, bin_, sums = total_by_pair(groups.index, bins, levels)
        yield kinds.LEVEL_SUMS, groups.rows(kinds.LEVEL_SUMS, group, sums | {"bin": bin_})


def _signals(units: Array, doubt: Array, overconfidence: Array) -> dict[str, Array]:
    weight, rows = units["sample_weight"].copy(), units["predicted_line_items"].astype(float)
    routing = units["auto_processed"]
    reviewed = np.where(routing < 0, ~units["automated"], routing == 0)
    return {
        "line_items_sum": rows,
        "line_items_squares": rows**2,
        **Terms(overconfidence, units["brier_count"]).weighted(weight).sums("overconfidence"),
        "doubt_sum": doubt,
        "doubt_squares": doubt**2,
        "doubt_labeled": weight * doubt,
        "reviewed": reviewed,
        "reviewed_labeled": weight * reviewed,
    }


def _levels(scored: Scored, doubt: Array, rated: Array) -> tuple[Array, dict[str, Array]]:
    units, values = scored.units, np.diff(scored.predicted.first)
    level = np.minimum(np.sqrt(doubt) * kinds.LEVELS, kinds.LEVELS - 1).astype(np.int64)
    level[rated == 0] = kinds.NO_CONFIDENCE_LEVEL
    level[values == 0] = kinds.EMPTY_LEVEL
    terms = {"documents": np.ones(len(units), np.int64), "predicted": values}
    for rate in (Q, PRECISION, SILENT_ERROR_RATE):
        terms |= rate.sums(units)
    return 2 * level + units["automated"], {n: terms[n] for n in kinds.LEVEL_SUMS.measure_names}
