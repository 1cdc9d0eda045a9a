"""One side's values, sorted into groups in an order that depends on their content alone.

A unit's groups are its header, its entities, then its rows. The rows within one parent, which is
the header or another row, stand together, table by table. Within a group, values are in order of
field name, hash and falling confidence, so two groups are compared in one walk.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array, allocate, read_only
from ..core.batch import MICROS, NO_CONFIDENCE, Cells
from ..core.compiled import helper, kernel
from ..core.hashing import hash_cells, mix
from ..settings.models import QualitySettings
from .numbering import FIRST_ROW, Numbering

VALUE = np.dtype(
    [
        ("hash", "u8"),
        ("weight", "f8"),
        ("hit", "f8"),  # the weighted score of this value if it is predicted and correct
        ("miss", "f8"),  # the same if it is wrong or spurious, before any credit for similarity
        ("cell", "i4"),  # its position in `Groups.cells`
        ("repeats", "i4"),  # values of this field in the group, from this one on
        ("rank", "i4"),  # of the field
        ("levenshtein", "?"),
    ],
    align=True,
)


# A sorted group's place in its document's tree.
LINK = np.dtype(
    [
        ("label", "i4"),  # the `line_item` of its cells
        ("table", "i4"),
        ("first_child", "i4"),  # the rows directly within it
        ("end_child", "i4"),
        ("inner_tables", "i4"),  # how many tables those belong to
        ("inner_values", "i4"),  # of the rows within a row, at any depth
    ]
)

_INDEX_BITS = np.uint64(24)  # holds the position of a cell within its document


class Groups(NamedTuple):
    """The sorted values of one side, for some consecutive units."""

    cells: Array  # CELL
    first_cell: int  # where `cells` starts among the cells of all units
    text: Array
    first_byte: Array  # in `text`, by cell
    first_group: Array  # by unit
    first_value: Array  # by group
    values: Array  # VALUE
    links: Array  # LINK, by group

    @property
    def rows(self) -> Array:
        """The number of rows in each unit, over all its tables."""
        return np.asarray(self.first_group[1:] - self.first_group[:-1] - FIRST_ROW)


def arrange(
    cells: Cells,
    numbering: Numbering,
    units: slice,
    covered: Array,
    coverage: Array,
    rules: Array,
    variant: Array,
    quality: QualitySettings,
) -> Groups:
    """Sort the cells of `units`, leaving out those where `covered[coverage[unit], field]` fails.

    A unit's fields have the rules `rules[variant[unit]]`.
    """
    first = cells.first[units.start : units.stop + 1]
    span = slice(first[0], first[-1])
    chunk = read_only(cells.cells[span])
    text = read_only(cells.text[cells.first_byte[units.start] : cells.first_byte[units.stop]])
    hashes, first_byte = hash_cells(chunk, text)
    first_group = np.empty(len(first), np.int64)
    first_row = numbering.first_row[units.start : units.stop + 1]
    first_value = np.empty(first_row[-1] - first_row[0] + FIRST_ROW * len(first), np.int64)
    values, links = allocate(len(chunk), VALUE), allocate(len(first_value), LINK)
    longest = max(np.diff(first).max(), np.diff(first_row).max())
    result = Groups(chunk, int(first[0]), text, first_byte, first_group, first_value, values, links)
    _arrange(
        result,
        first - first[0],
        hashes,
        Numbering(numbering.group_of_cell[span], first_row, numbering.rows),
        covered,
        coverage[units],
        rules,
        variant[units],
        float(quality.alpha),
        float(quality.gamma),
        np.empty((7, longest + FIRST_ROW), np.uint64),
    )
    first_value = first_value[: first_group[-1] + 1]
    return result._replace(first_value=first_value, values=values[: first_value[-1]])


@kernel
def _arrange(
    result: Groups,
    first: Array,
    hashes: Array,
    numbering: Numbering,
    covered: Array,
    coverage: Array,
    all_rules: Array,
    variant: Array,
    alpha: float,
    gamma: float,
    scratch: Array,
) -> None:
    """Fill in `first_group`, `first_value`, `values` and `links` of the result."""
    cells, values, links = result.cells, result.values, result.links
    group_of_cell, first_row, rows = numbering
    first_group, first_value = result.first_group, result.first_value
    major, minor, content, order, place = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    inner, number = scratch[5], scratch[6]
    one, index_mask = np.uint64(1), (np.uint64(1) << _INDEX_BITS) - np.uint64(1)
    group_count = value_count = 0
    for unit in range(len(first) - 1):
        start, end = np.uint64(first[unit]), np.uint64(first[unit + 1])
        checked, rules = np.uint64(coverage[unit]), all_rules[variant[unit]]
        first_group[unit] = group_count
        base = first_row[unit] - FIRST_ROW  # group g is rows[base + g]
        groups = first_row[unit + 1] - base
        for group in range(groups):
            content[group] = place[group] = inner[group] = number[group] = 0
            order[group] = group

        for cell in range(start, end):
            field, group = cells[cell]["field"], group_of_cell[cell]
            if covered[checked, field]:
                salted = rules[field]["salt"] + np.uint64(cells[cell]["confidence"] + 1)
                content[group] += mix(hashes[cell] ^ salted)
                place[group] += one
        _sort_rows(rows, base, groups, major, minor, content, order, place, inner, number)

        first_of_unit, placed = group_count, 0
        for position in range(groups):
            row = order[position]
            size: Any = np.int64(place[row])
            if size or inner[row] or position < FIRST_ROW:
                first_value[group_count] = value_count + placed
                link = links[group_count]
                link["first_child"] = link["end_child"] = link["inner_tables"] = 0
                link["inner_values"] = inner[row]
                if position >= FIRST_ROW:
                    read = rows[base + np.int64(row)]
                    link["label"], link["table"] = read["label"], read["table"]
                    parent = links[number[read["parent"]]]
                    if not parent["end_child"]:
                        parent["first_child"], parent["inner_tables"] = group_count, 1
                    elif links[group_count - 1]["table"] != link["table"]:
                        parent["inner_tables"] += 1
                    parent["end_child"] = group_count + 1
                number[row], place[row] = group_count, placed
                group_count += 1
                placed += size
        first_value[group_count] = value_count + placed

        for cell in range(start, end):
            field, group = cells[cell]["field"], group_of_cell[cell]
            if covered[checked, field]:
                slot = place[group]
                place[group] = slot + one
                # 128 bits of sort key: rank, hash, falling confidence, position.
                doubt = np.uint64(MICROS - cells[cell]["confidence"])
                rank = np.uint64(rules[field]["rank"])
                major[slot] = (rank << np.uint64(48)) | (hashes[cell] >> np.uint64(16))
                offset = np.uint64(cell - start)
                minor[slot] = (hashes[cell] << np.uint64(48)) | (doubt << _INDEX_BITS) | offset

        for group in range(first_of_unit, group_count):
            low, high = first_value[group] - value_count, first_value[group + 1] - value_count
            _sort(major, minor, low, high)
            repeats, next_rank = 0, -1
            for slot in range(high - 1, low - 1, -1):
                cell = start + (minor[np.uint64(slot)] & index_mask)
                rule, value = rules[cells[cell]["field"]], values[np.uint64(value_count + slot)]
                repeats = repeats + 1 if rule["rank"] == next_rank else 1
                next_rank = rule["rank"]
                value["hash"], value["cell"], value["repeats"] = hashes[cell], cell, repeats
                value["rank"], value["weight"] = rule["rank"], rule["weight"]
                value["levenshtein"] = rule["levenshtein"]
                if not rule["by_confidence"]:
                    value["hit"], value["miss"] = rule["weight"], 0.0
                else:
                    micros = cells[cell]["confidence"]
                    confidence = 1.0 if micros == NO_CONFIDENCE else micros / MICROS
                    unsure = 1.0 - confidence
                    credit = unsure * unsure if gamma == 2 else unsure**gamma
                    value["hit"] = rule["weight"] * confidence
                    value["miss"] = rule["weight"] * alpha * credit
        value_count += placed
    first_group[len(first) - 1] = group_count


@helper
def _sort_rows(
    rows: Array,
    base: int,
    groups: int,
    major: Array,
    minor: Array,
    content: Array,
    order: Array,
    sizes: Array,
    inner: Array,
    position_of: Array,
) -> None:
    """Fill in `order`, by level, parent, table and content, and `inner` with values within."""
    levels, half = 1, np.uint64(32)
    for group in range(groups - 1, FIRST_ROW - 1, -1):  # a row comes after its parent
        row = rows[base + group]
        if row["level"] and (sizes[group] or inner[group]):
            content[row["parent"]] += mix(content[group])
            inner[row["parent"]] += sizes[group] + inner[group]
            levels = max(levels, row["level"] + 1)
    for _ in range(levels):  # each round settles one more level
        for group in range(FIRST_ROW, groups):
            row = rows[base + group]
            place = row["level"] << 30 | np.int64(position_of[row["parent"]]) << 15 | row["table"]
            major[group] = np.uint64(place) << half | content[group] >> half
            minor[group] = content[group] << half | np.uint64(group)
        _sort(major, minor, FIRST_ROW, groups)
        for position in range(FIRST_ROW, groups):
            order[position] = minor[position] << half >> half
            position_of[order[position]] = position


@helper
def _sort(major: Array, minor: Array, start: int, end: int) -> None:
    """Sort (major, minor) pairs in place by Shell sort, which for a few is insertion sort."""
    gap = 1
    while gap * 9 < end - start:
        gap = gap * 3 + 1
    while gap:
        for position in range(start + gap, end):
            slot = position
            high, low = major[np.uint64(slot)], minor[np.uint64(slot)]
            while slot - gap >= start:
                before = np.uint64(slot - gap)
                if major[before] < high or (major[before] == high and minor[before] < low):
                    break
                major[np.uint64(slot)], minor[np.uint64(slot)] = major[before], minor[before]
                slot -= gap
            major[np.uint64(slot)], minor[np.uint64(slot)] = high, low
        gap //= 3
