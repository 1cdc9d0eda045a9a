"""The sums over documents: every rate's numerator and denominator, and the automation curve."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..core import segments
from ..core.batch import NO_CONFIDENCE, Array
from ..schema.sum_kind import SumKind
from ..schema.sums import DOCUMENT_SUMS, THRESHOLD_SUMS, WITH_INTERVAL
from ..score.scored import NO_PREDICTION, UNLABELED
from ..stats.group_by import distinct_codes, total
from . import bins
from .groups import Groups

_THRESHOLD_BINS = bins.with_no_confidence(bins.THRESHOLDS)


def document_sums(units: Array, slicings: Sequence[Groups]) -> Iterator[tuple[SumKind, pa.Table]]:
    for groups in slicings:
        columns = {name: units[name][groups.order] for name in units.dtype.names or ()}
        group = groups.index[groups.order]
        starts = segments.equal_segments(group)[:-1]
        sums = {name: np.add.reduceat(terms, starts) for name, terms in _terms(columns)}
        yield DOCUMENT_SUMS, groups.rows(DOCUMENT_SUMS, np.arange(len(groups)), sums)

        lowest = np.where(columns["complete"], columns["min_confidence"], NO_CONFIDENCE)
        keys = group * len(_THRESHOLD_BINS) + bins.bin_of(_THRESHOLD_BINS, lowest)
        predicted = columns["status"] != NO_PREDICTION
        predicted = slice(None) if predicted.all() else predicted
        index, distinct = distinct_codes(keys[predicted], len(groups) * len(_THRESHOLD_BINS))
        size = len(distinct)
        group, positions = np.divmod(distinct, len(_THRESHOLD_BINS))
        sums = {name: total(index, terms[predicted], size) for name, terms in _curve_terms(columns)}
        sums["bin"] = _THRESHOLD_BINS[positions]
        yield THRESHOLD_SUMS, groups.rows(THRESHOLD_SUMS, group, sums)


def _fractions(units: dict[str, Array]) -> Iterator[tuple[str, Array, Array]]:
    """Each rate's name, with every document's unweighted numerator and denominator."""
    for name in ("q", "q_header", "q_line_items"):
        known = ~np.isnan(units[name])
        yield name, np.where(known, units[name], 0), known
    correct, wrong = units["correct"], units["wrong"]
    predicted, true = correct + wrong + units["spurious"], correct + wrong + units["missing"]
    yield "precision", correct, predicted
    yield "recall", correct, true
    yield "f1", 2 * correct, predicted + true
    yield "brier", units["brier_sum"], units["brier_count"]
    judged, flawed = judged_and_flawed(units)
    automated, unreviewed = units["automated"], units["auto_processed"] == 1
    yield "silent_error_rate", flawed & automated, judged & automated
    yield "actual_silent_error_rate", flawed & unreviewed, judged & unreviewed
    yield "perfect_rate", units["perfect"] == 1, judged


def judged_and_flawed(units: Mapping[str, Array] | Array) -> tuple[Array, Array]:
    """The documents that count for silent errors, and those of them that are not perfect.

    A label that leaves a critical field unchecked can show a flaw but never its absence. Counting
    only its flaws would inflate the rate, so such a document is left out altogether.
    """
    judged = units["fully_checked"]
    return judged, judged & (units["perfect"] == 0)


def _counts(units: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    yield "documents", np.ones(len(units["status"]), np.int64)
    yield "labeled", units["status"] != UNLABELED
    yield "auto_processed", units["auto_processed"] == 1
    yield "weight", units["sample_weight"]
    yield "weight_squared", units["sample_weight"] ** 2


def _terms(units: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    yield from _counts(units)
    yield "no_prediction", units["status"] == NO_PREDICTION
    yield "automated", units["automated"]
    yield "routed", units["auto_processed"] >= 0
    weight = units["sample_weight"]
    for name in ("correct", "wrong", "missing", "spurious"):
        yield name, weight * units[name]
    for name, numerator, denominator in _fractions(units):
        above, below = weight * numerator, weight * denominator
        yield f"{name}_numerator", above
        yield f"{name}_denominator", below
        if name in WITH_INTERVAL:
            yield f"{name}_nn", above * above
            yield f"{name}_nd", above * below
            yield f"{name}_dd", below * below


def _curve_terms(units: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    yield from _counts(units)
    weight = units["sample_weight"]
    unreviewed = weight * (units["auto_processed"] == 1)
    judged, flawed = (weight * flag for flag in judged_and_flawed(units))
    yield "auto_processed_weight", unreviewed
    yield "auto_processed_squared", unreviewed * weight
    yield "judged_labels", judged > 0
    yield "judged", judged
    yield "judged_squared", judged * weight
    yield "judged_cubed", judged * weight * weight
    yield "flawed", flawed
    yield "flawed_squared", flawed * weight
