"""The score of two groups: the weighted mean over the fields present on either side.

Most terms are known at a glance. The *open* ones need a Levenshtein distance or an assignment
among repeated values, so they are first bounded, and worked out only where it matters.
"""

from typing import Any

import numpy as np

from ..core import segments
from ..core.arrays import Array, allocate
from ..core.compiled import helper, kernel
from .assignment import BLOCK, pair_values
from .groups import FIRST_ROW, Groups
from .similarity import similarities

_MOST_SIMILAR = 1 - 1e-6  # unequal values within the length limit are less alike than this


def score_groups(
    truth: Groups, true_groups: Array, predicted: Groups, predicted_groups: Array
) -> tuple[Array, Array]:
    """The exact score (NaN if both are empty) and the count of equal values of each pair.

    Given a column and a row of consecutive groups, it scores each with each, row after row.
    """
    grid = None
    if true_groups.ndim == 2:
        grid = _similarity_grid(truth, true_groups.ravel(), predicted, predicted_groups.ravel())
        true_groups, predicted_groups = (
            side.flatten() for side in np.broadcast_arrays(true_groups, predicted_groups)
        )
    most_blocks = (truth.first_value[true_groups + 1] - truth.first_value[true_groups]).sum()
    blocks, pair_of_block = np.empty(most_blocks, BLOCK), np.empty(most_blocks, np.int64)
    total, weight, equal, count = _compare_pairs(
        (truth.first_value, truth.values, predicted.first_value, predicted.values),
        true_groups,
        predicted_groups,
        grid is None,
        blocks,
        pair_of_block,
    )
    if grid is not None:
        total += grid.ravel()

    def similarity_gain(true: Array, guess: Array) -> Array:
        gain = similarities(truth, true, predicted, guess)
        gain *= predicted.values["weight"][guess]
        return gain

    def equality_gain(true: Array, guess: Array) -> Array:
        values = predicted.values
        same = truth.values["hash"][true] == values["hash"][guess]
        return np.where(same, values["hit"][guess] - values["miss"][guess], 0.0)

    levenshtein = truth.values["levenshtein"][blocks["true"][:count]]
    for kind, gain in ((levenshtein, similarity_gain), (~levenshtein, equality_gain)):
        chosen = kind.nonzero()[0]
        if len(chosen):
            pairs = pair_values(blocks.take(chosen), gain)
            total += np.bincount(pair_of_block[chosen[pairs.block]], pairs.gain, len(total))
    # Gains are added in another order than weights, so a flawless pair could round past 1.
    scores = np.divide(total, weight, out=np.full(len(total), np.nan), where=weight > 0)
    return scores.clip(0, 1), equal


def _similarity_grid(truth: Groups, rows: Array, predicted: Groups, columns: Array) -> Array:
    """The open terms of fields that neither group repeats.

    RapidFuzz compares each text with each ten times as fast as it does a list of pairs.
    """
    grid = np.zeros((len(rows), len(columns)))
    (true, row), (guess, column) = _lone_texts(truth, rows), _lone_texts(predicted, columns)
    true_ranks, ranks = truth.values["rank"][true], predicted.values["rank"][guess]
    for rank in np.intersect1d(true_ranks, ranks):
        own, other = true_ranks == rank, ranks == rank
        gains = similarities(truth, true[own, None], predicted, guess[None, other])
        gains[gains == 1] = 0  # equal values are known terms
        gains *= predicted.values["weight"][guess[other]]
        grid[np.ix_(row[own], column[other])] += gains
    return grid


def _lone_texts(side: Groups, groups: Array) -> tuple[Array, Array]:
    """The Levenshtein values that are their field's only one, and their place among `groups`."""
    first = side.first_value[groups[0] : groups[-1] + 2]
    values = side.values[first[0] : first[-1]]
    last = values["repeats"] == 1
    lone = (values["levenshtein"] & last & np.append(True, last[:-1])).nonzero()[0]
    return first[0] + lone, segments.owners(np.diff(first))[lone]


@helper
def agreement(score: Any, equal: Any, pairs: Any) -> Any:
    """Ranks an assignment of `pairs` rows by equal values first, and by total score second."""
    return equal * (pairs + 1.0) + score


def bound_rows(truth: Groups, predicted: Groups, units: slice, entries: int) -> tuple[Array, ...]:
    """Each true row against each predicted row, unit after unit.

    Returns upper bounds of the score and of the `agreement`, and where they are exact.
    """
    results = allocate(entries, float), allocate(entries, float), np.empty(entries, bool)
    _bound_rows(
        (truth.first_value, truth.values, predicted.first_value, predicted.values),
        truth.first_group[units.start : units.stop + 1],
        predicted.first_group[units.start : units.stop + 1],
        *results,
    )
    return results


Sides = tuple[Array, Array, Array, Array]


@helper
def _compare(
    truth: Array, true: int, true_end: int, predicted: Array, guess: int, guess_end: int
) -> tuple[float, float, float, int]:
    """The total of the known terms, the most that the open ones can add, weight, equal values."""
    known = slack = weight = 0.0
    equal = 0
    while true < true_end and guess < guess_end:
        t, p = truth[np.uint64(true)], predicted[np.uint64(guess)]
        if t["rank"] == p["rank"] and t["repeats"] + p["repeats"] == 2:
            same = t["hash"] == p["hash"]
            weight += p["weight"]
            known += p["hit"] if same else p["miss"]
            equal += same
            if p["levenshtein"]:
                slack += 0.0 if same else p["weight"] * _MOST_SIMILAR
            true, guess = true + 1, guess + 1
        elif t["rank"] < p["rank"]:
            weight += t["weight"]
            true += 1
        elif t["rank"] > p["rank"]:
            weight += p["weight"]
            known += p["miss"]
            guess += 1
        else:
            true_stop, guess_stop, common = true + t["repeats"], guess + p["repeats"], 0
            for other in range(guess, guess_stop):
                known += predicted[other]["miss"]
                while true < true_stop and truth[true]["hash"] < predicted[other]["hash"]:
                    true += 1
                if true < true_stop and truth[true]["hash"] == predicted[other]["hash"]:
                    true, common = true + 1, common + 1
            weight += p["weight"] * max(t["repeats"], p["repeats"])
            slack += p["weight"] * (min(t["repeats"], p["repeats"]) if p["levenshtein"] else common)
            equal += common
            true, guess = true_stop, guess_stop
    for rest in range(true, true_end):
        weight += truth[rest]["weight"]
    for rest in range(guess, guess_end):
        weight += predicted[rest]["weight"]
        known += predicted[rest]["miss"]
    return known, slack, weight, equal


@kernel
def _bound_rows(
    sides: Sides,
    true_groups: Array,
    predicted_groups: Array,
    scores: Array,
    agreements: Array,
    exact: Array,
) -> None:
    first_true, truth, first_guess, predicted = sides
    entry = 0
    for unit in range(len(true_groups) - 1):
        top, bottom = true_groups[unit] + FIRST_ROW, true_groups[unit + 1]
        left, right = predicted_groups[unit] + FIRST_ROW, predicted_groups[unit + 1]
        pairs = min(bottom - top, right - left)
        for row in range(top, bottom):
            true, true_end = first_true[row], first_true[row + 1]
            for column in range(left, right):
                guess, guess_end = first_guess[column], first_guess[column + 1]
                known, slack, weight, equal = _compare(
                    truth, true, true_end, predicted, guess, guess_end
                )
                score = min((known + slack) / weight, 1.0)
                scores[entry], agreements[entry] = score, agreement(score, equal, pairs)
                exact[entry] = slack == 0
                entry += 1


@kernel
def _compare_pairs(
    sides: Sides,
    true_groups: Array,
    predicted_groups: Array,
    list_lone: bool,
    blocks: Array,
    pair_of_block: Array,
) -> tuple[Array, Array, Array, int]:
    """Total the known terms of each pair, and list open ones: repeated, or also lone."""
    first_true, truth, first_guess, predicted = sides
    totals, weights = np.empty(len(true_groups)), np.empty(len(true_groups))
    equals = np.empty(len(true_groups), np.int64)
    count = 0
    for pair in range(len(true_groups)):
        row, column = true_groups[pair], predicted_groups[pair]
        true, true_end = first_true[row], first_true[row + 1]
        guess, guess_end = first_guess[column], first_guess[column + 1]
        totals[pair], slack, weights[pair], equals[pair] = _compare(
            truth, true, true_end, predicted, guess, guess_end
        )
        while slack > 0 and true < true_end and guess < guess_end:
            t, p = truth[true], predicted[guess]
            repeated = t["repeats"] + p["repeats"] > 2
            if t["rank"] == p["rank"] and (
                repeated or (list_lone and p["levenshtein"] and t["hash"] != p["hash"])
            ):
                block = blocks[count]
                block["true"], block["true_count"] = true, t["repeats"]
                block["predicted"], block["predicted_count"] = guess, p["repeats"]
                pair_of_block[count] = pair
                count += 1
            if t["rank"] <= p["rank"]:
                true += t["repeats"]
            if t["rank"] >= p["rank"]:
                guess += p["repeats"]
    return totals, weights, equals, count
