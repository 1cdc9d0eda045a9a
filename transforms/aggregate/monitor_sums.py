"""A bucket's part of the monitor's sums."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..core.batch import Array
from ..schema import monitor_sums as kinds
from ..schema.sum_kind import SumKind
from ..score.scored import Scored
from ..settings.models import Settings
from ..stats.group_by import distinct_codes, total
from .document_sums import judged_and_flawed
from .groups import Groups, field_columns
from .trait_kernel import Traits, measure_traits


def collect_sums(
    scored: Scored, settings: Settings, whole: Groups, slicings: Sequence[Groups]
) -> Iterator[tuple[SumKind, pa.Table]]:
    # The values are read once, for the groups in which all slicings meet.
    finest, size = slicings[0].index, len(slicings[0])
    for groups in slicings[1:]:
        finest, distinct = distinct_codes(finest * len(groups) + groups.index, size * len(groups))
        size = len(distinct)
    traits = measure_traits(scored, finest, size, settings.automation.threshold)
    member = np.zeros(size, np.int64)
    member[finest] = np.arange(len(finest))

    by_field = dict(zip(kinds.TRAIT_SUMS.measure_names, traits.sums.T, strict=True))
    signals, (bins, levels) = _signals(scored, traits), _levels(scored, traits)
    for groups in slicings:
        owner = groups.index[member[traits.group]]
        group, field, sums = _add(owner, traits.field, len(scored.fields), by_field)
        sums |= field_columns(scored.fields, field)
        yield kinds.TRAIT_SUMS, groups.rows(kinds.TRAIT_SUMS, group, sums)

        sums = {name: total(groups.index, values, len(groups)) for name, values in signals.items()}
        yield kinds.SIGNAL_SUMS, groups.rows(kinds.SIGNAL_SUMS, np.arange(len(groups)), sums)

        group, bin_, sums = _add(groups.index, bins, kinds.BINS, levels)
        yield kinds.LEVEL_SUMS, groups.rows(kinds.LEVEL_SUMS, group, sums | {"bin": bin_})


def _add(
    group: Array, key: Array, keys: int, measures: Mapping[str, Array]
) -> tuple[Array, Array, dict[str, Array]]:
    """The distinct pairs of group and key, and each measure's total for them."""
    codes = group * keys + key
    index, distinct = distinct_codes(codes, int(codes.max(initial=0)) + 1)
    totals = {name: total(index, values, len(distinct)) for name, values in measures.items()}
    return distinct // max(keys, 1), distinct % max(keys, 1), totals


def _doubt(traits: Traits) -> Array:
    doubt: Array = (traits.rated - traits.confidence) / np.maximum(traits.rated, 1)
    return doubt


def _signals(scored: Scored, traits: Traits) -> dict[str, Array]:
    units, doubt = scored.units, _doubt(traits)
    weight, rows = units["sample_weight"].copy(), units["predicted_line_items"].astype(float)
    routing = units["auto_processed"]
    reviewed = np.where(routing < 0, ~units["automated"], routing == 0)
    return {
        "line_items_sum": rows,
        "line_items_squares": rows**2,
        **_moments("overconfidence", weight * traits.overconfidence, weight * units["brier_count"]),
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
    weight, automated = units["sample_weight"].copy(), units["automated"]
    judged, flawed = judged_and_flawed(units)
    has_q = ~np.isnan(units["q"])
    return 2 * level + automated, {
        "documents": np.ones(len(units), np.int64),
        "predicted": values,
        **_moments("q", weight * np.where(has_q, units["q"], 0), weight * has_q),
        "precision_numerator": weight * units["correct"],
        "precision_denominator": weight * (units["correct"] + units["wrong"] + units["spurious"]),
        "silent_error_rate_numerator": weight * (automated & flawed),
        "silent_error_rate_denominator": weight * (automated & judged),
    }


def _moments(name: str, numerator: Array, denominator: Array) -> dict[str, Array]:
    return {
        f"{name}_numerator": numerator,
        f"{name}_denominator": denominator,
        f"{name}_nn": numerator**2,
        f"{name}_nd": numerator * denominator,
        f"{name}_dd": denominator**2,
    }
