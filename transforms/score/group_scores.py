"""The score of two groups: the weighted mean over the fields present on either side.

Most terms are *known* from comparing hashes. The *open* ones need a Levenshtein distance or an
assignment among repeated values, so they are first bounded, and worked out only where it matters.
"""

from typing import Any

import numpy as np

from ..core import segments
from ..core.arrays import Array
from ..core.compiled import helper, kernel
from ..stats.ratio import divide
from .assignment import BLOCK, pair_values
from .groups import Groups
from .similarity import similarities

_MOST_SIMILAR = 1 - 1e-6  # unequal values within the length limit are less alike than this


def compare_groups(
    truth: Groups, true_groups: Array, predicted: Groups, predicted_groups: Array
) -> tuple[Array, Array, Array]:
    """Return each pair's total score, total weight and count of equal values, without inner rows.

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
        truth, true_groups, predicted, predicted_groups, grid is None, blocks, pair_of_block
    )
    if grid is not None:
        total += grid.ravel()

    def similarity_gain(true_at: Array, predicted_at: Array) -> Array:
        gain = similarities(truth, true_at, predicted, predicted_at)
        gain *= predicted.values["weight"][predicted_at]
        return gain

    def equality_gain(true_at: Array, predicted_at: Array) -> Array:
        values = predicted.values
        same = truth.values["hash"][true_at] == values["hash"][predicted_at]
        return np.where(same, values["hit"][predicted_at] - values["miss"][predicted_at], 0.0)

    levenshtein = truth.values["levenshtein"][blocks["true"][:count]]
    for kind, gain in ((levenshtein, similarity_gain), (~levenshtein, equality_gain)):
        chosen = kind.nonzero()[0]
        if len(chosen):
            pairs = pair_values(blocks.take(chosen), gain)
            total += np.bincount(pair_of_block[chosen[pairs.block]], pairs.gain, len(total))
    return total, weight, equal


def mean_score(total: Array, weight: Array) -> Array:
    # Gains are added in another order than weights, so a perfect pair could round past 1.
    return divide(total, weight).clip(0, 1)


def _similarity_grid(truth: Groups, rows: Array, predicted: Groups, columns: Array) -> Array:
    """Return the open terms of each row with each column, for fields that neither repeats.

    RapidFuzz compares each text with each ten times as fast as it does a list of pairs.
    """
    grid = np.zeros((len(rows), len(columns)))
    true_at, row = _single_texts(truth, rows)
    predicted_at, column = _single_texts(predicted, columns)
    true_ranks, ranks = truth.values["rank"][true_at], predicted.values["rank"][predicted_at]
    for rank in np.intersect1d(true_ranks, ranks):
        down, across = true_ranks == rank, ranks == rank
        gains = similarities(truth, true_at[down, None], predicted, predicted_at[None, across])
        gains[gains == 1] = 0  # equal values are known terms
        gains *= predicted.values["weight"][predicted_at[across]]
        grid[np.ix_(row[down], column[across])] += gains
    return grid


def _single_texts(side: Groups, groups: Array) -> tuple[Array, Array]:
    """Return the Levenshtein values that are not repeated, and the place of each one's group."""
    first = side.first_value[groups[0] : groups[-1] + 2]
    values = side.values[first[0] : first[-1]]
    last = values["repeats"] == 1
    single = (values["levenshtein"] & last & np.append(True, last[:-1])).nonzero()[0]
    return first[0] + single, segments.owners(np.diff(first))[single]


@helper
def agreement(score: Any, equal: Any, pairs: Any) -> Any:
    """Return a gain that ranks assignments of `pairs` rows by equal values, and then by score."""
    return equal * (pairs + 1.0) + score


@helper
def _compare(
    truth: Array, true: int, true_end: int, predicted: Array, predicted_at: int, predicted_end: int
) -> tuple[float, float, float, int]:
    """Return the known terms' total, the most that open ones add, the weight and equal values."""
    known = slack = weight = 0.0
    equal = 0
    while true < true_end and predicted_at < predicted_end:
        t, p = truth[np.uint64(true)], predicted[np.uint64(predicted_at)]
        if t["rank"] == p["rank"] and t["repeats"] + p["repeats"] == 2:
            same = t["hash"] == p["hash"]
            weight += p["weight"]
            known += p["hit"] if same else p["miss"]
            equal += same
            if p["levenshtein"]:
                slack += 0.0 if same else p["weight"] * _MOST_SIMILAR
            true, predicted_at = true + 1, predicted_at + 1
        elif t["rank"] < p["rank"]:
            weight += t["weight"]
            true += 1
        elif t["rank"] > p["rank"]:
            weight += p["weight"]
            known += p["miss"]
            predicted_at += 1
        else:
            true_stop, predicted_stop, common = true + t["repeats"], predicted_at + p["repeats"], 0
            for other in range(predicted_at, predicted_stop):
                known += predicted[other]["miss"]
                while true < true_stop and truth[true]["hash"] < predicted[other]["hash"]:
                    true += 1
                if true < true_stop and truth[true]["hash"] == predicted[other]["hash"]:
                    true, common = true + 1, common + 1
            weight += p["weight"] * max(t["repeats"], p["repeats"])
            slack += p["weight"] * (min(t["repeats"], p["repeats"]) if p["levenshtein"] else common)
            equal += common
            true, predicted_at = true_stop, predicted_stop
    for rest in range(true, true_end):
        weight += truth[rest]["weight"]
    for rest in range(predicted_at, predicted_end):
        weight += predicted[rest]["weight"]
        known += predicted[rest]["miss"]
    return known, slack, weight, equal


@kernel
def bound_rows(
    truth: Groups, predicted: Groups, tables: Array, scores: Array, agreements: Array, exact: Array
) -> None:
    """Compare each true row with each predicted row, in one pair of tables after another.

    Fills in upper bounds of the score and of the `agreement`, and whether they are exact.
    """
    first_true, true_values, true_links = truth.first_value, truth.values, truth.links
    first_predicted, predicted_values = predicted.first_value, predicted.values
    links = predicted.links
    entry = 0
    for table in tables:
        top, left = table["true"], table["predicted"]
        pairs = min(table["true_count"], table["predicted_count"])
        for row in range(top, top + table["true_count"]):
            true, true_end, link = first_true[row], first_true[row + 1], true_links[row]
            for column in range(left, left + table["predicted_count"]):
                predicted_at, predicted_end = first_predicted[column], first_predicted[column + 1]
                known, slack, weight, equal = _compare(
                    true_values, true, true_end, predicted_values, predicted_at, predicted_end
                )
                other = links[np.uint64(column)]
                if link["inner_tables"] or other["inner_tables"]:
                    # At best, the two rows hold the same tables, and those are perfect.
                    slack += min(link["inner_tables"], other["inner_tables"])
                    weight += max(link["inner_tables"], other["inner_tables"])
                    equal += min(link["inner_values"], other["inner_values"])
                score = min((known + slack) / weight, 1.0)
                scores[entry], agreements[entry] = score, agreement(score, equal, pairs)
                exact[entry] = slack == 0
                entry += 1


@kernel
def _compare_pairs(
    truth: Groups,
    true_groups: Array,
    predicted: Groups,
    predicted_groups: Array,
    list_all: bool,
    blocks: Array,
    pair_of_block: Array,
) -> tuple[Array, Array, Array, int]:
    """Add up each pair's known terms, and list its repeated open ones, or all, in `blocks`."""
    first_true, true_values = truth.first_value, truth.values
    first_predicted, predicted_values = predicted.first_value, predicted.values
    totals, weights = np.empty(len(true_groups)), np.empty(len(true_groups))
    equals = np.empty(len(true_groups), np.int64)
    count = 0
    for pair in range(len(true_groups)):
        row, column = true_groups[pair], predicted_groups[pair]
        true, true_end = first_true[row], first_true[row + 1]
        predicted_at, predicted_end = first_predicted[column], first_predicted[column + 1]
        totals[pair], slack, weights[pair], equals[pair] = _compare(
            true_values, true, true_end, predicted_values, predicted_at, predicted_end
        )
        while slack > 0 and true < true_end and predicted_at < predicted_end:
            t, p = true_values[true], predicted_values[predicted_at]
            repeated = t["repeats"] + p["repeats"] > 2
            if t["rank"] == p["rank"] and (
                repeated or (list_all and p["levenshtein"] and t["hash"] != p["hash"])
            ):
                block = blocks[count]
                block["true"], block["true_count"] = true, t["repeats"]
                block["predicted"], block["predicted_count"] = predicted_at, p["repeats"]
                pair_of_block[count] = pair
                count += 1
            if t["rank"] <= p["rank"]:
                true += t["repeats"]
            if t["rank"] >= p["rank"]:
                predicted_at += p["repeats"]
    return totals, weights, equals, count
