"""One side's values, sorted into groups in an order that depends on their content alone.

A unit's groups are its header, its entities, then its line items. Within a group, values are in
order of field name, hash and falling confidence, so two groups are compared in one walk.
"""

import functools
import hashlib
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array, allocate, read_only
from ..core.batch import MICROS, NO_CONFIDENCE, Cells
from ..core.compiled import helper, kernel
from ..core.fields import ENTITIES, HEADER, SECTIONS, Field
from ..core.hashing import hash_cells, mix
from ..settings.models import QualitySettings, Settings

RULE = np.dtype(
    [
        ("section", "i4"),
        ("rank", "i4"),  # in order of name, so that no result depends on the order of columns
        ("salt", "u8"),  # a hash of the name
        ("weight", "f8"),
        ("levenshtein", "?"),
        ("required", "?"),
        ("critical", "?"),
    ],
    align=True,
)

HEADER_GROUP, ENTITY_GROUP, FIRST_ROW = range(3)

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

# An entry of the open-addressing table that numbers the line items of one record.
_SLOT = np.dtype([("record", "i8"), ("label", "i8"), ("row", "i8")])
_INDEX_BITS = np.uint64(24)  # holds the position of a cell within its document


def field_rules(fields: tuple[Field, ...], settings: Settings) -> Array:
    ranks = {field: rank for rank, field in enumerate(sorted(fields))}
    rows = []
    for field in fields:
        rule = settings.rule(field)
        identity = (SECTIONS.index(field.section), ranks[field], _salt(field))
        levenshtein = rule.compare == "levenshtein"
        rows.append((*identity, rule.weight, levenshtein, rule.required, rule.critical))
    return np.array(rows, RULE)


@functools.cache
def _salt(field: Field) -> int:
    return int.from_bytes(hashlib.blake2b(repr(tuple(field)).encode(), digest_size=8).digest())


class Groups(NamedTuple):
    """The sorted values of one side, for some consecutive units."""

    cells: Array  # CELL
    first_cell: int  # where `cells` starts among the cells of all units
    text: Array
    first_byte: Array  # in `text`, by cell
    first_group: Array  # by unit
    first_value: Array  # by group
    values: Array  # VALUE

    @property
    def rows(self) -> Array:
        """The number of line items in each unit."""
        return np.asarray(self.first_group[1:] - self.first_group[:-1] - FIRST_ROW)


def number_groups(cells: Cells, rules: Array) -> tuple[Array, Array]:
    """Return each cell's group within its record, and each record's number of line items."""
    longest = int((cells.first[1:] - cells.first[:-1]).max(initial=0))
    slots = np.full(2 << longest.bit_length(), -1, _SLOT)
    return _number_groups(read_only(cells.first), read_only(cells.cells), rules, slots)


def arrange(
    cells: Cells,
    group_of_cell: Array,
    units: slice,
    covered: Array,
    coverage: Array,
    rules: Array,
    quality: QualitySettings,
) -> Groups:
    """Sort the cells of `units`, leaving out those where `covered[coverage[unit], field]` fails."""
    first = cells.first[units.start : units.stop + 1]
    span = slice(first[0], first[-1])
    chunk = read_only(cells.cells[span])
    text = read_only(cells.text[cells.first_byte[units.start] : cells.first_byte[units.stop]])
    hashes, first_byte = hash_cells(chunk, text)
    first_group = np.empty(len(first), np.int64)
    first_value = np.empty(len(chunk) + FIRST_ROW * len(first), np.int64)
    values = allocate(len(chunk), VALUE)
    result = Groups(chunk, int(first[0]), text, first_byte, first_group, first_value, values)
    _arrange(
        result,
        first - first[0],
        hashes,
        group_of_cell[span],
        covered,
        coverage[units],
        rules,
        float(quality.alpha),
        float(quality.gamma),
        np.empty((5, int(np.diff(first).max()) + FIRST_ROW), np.uint64),
    )
    first_value = first_value[: first_group[-1] + 1]
    return result._replace(first_value=first_value, values=values[: first_value[-1]])


@kernel
def _number_groups(first: Array, cells: Array, rules: Array, slots: Array) -> tuple[Array, Array]:
    groups = np.empty(len(cells), np.uint16)
    rows = np.empty(len(first) - 1, np.int32)
    mask = len(slots) - 1
    for record in range(len(rows)):
        count = 0
        for cell in range(first[record], first[record + 1]):
            section = rules[cells[cell]["field"]]["section"]
            if section == HEADER:
                groups[cell] = HEADER_GROUP
            elif section == ENTITIES:
                groups[cell] = ENTITY_GROUP
            else:
                label = cells[cell]["line_item"]
                slot = (label + (label >> 10) * 7919) & mask
                while slots[slot]["record"] == record and slots[slot]["label"] != label:
                    slot = (slot + 1) & mask
                if slots[slot]["record"] != record:
                    slots[slot]["record"], slots[slot]["label"] = record, label
                    slots[slot]["row"] = count
                    count += 1
                groups[cell] = FIRST_ROW + slots[slot]["row"]
        rows[record] = count
    return groups, rows


@kernel
def _arrange(
    result: Groups,
    first: Array,
    hashes: Array,
    group_of_cell: Array,
    covered: Array,
    coverage: Array,
    rules: Array,
    alpha: float,
    gamma: float,
    scratch: Array,
) -> None:
    """Fill in `first_group`, `first_value` and `values` of the result."""
    cells, values = result.cells, result.values
    first_group, first_value = result.first_group, result.first_value
    major, minor, content, order, place = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    one, index_mask = np.uint64(1), (np.uint64(1) << _INDEX_BITS) - np.uint64(1)
    group_count = value_count = 0
    for unit in range(len(first) - 1):
        start, end = np.uint64(first[unit]), np.uint64(first[unit + 1])
        checked = np.uint64(coverage[unit])
        first_group[unit] = group_count
        groups = FIRST_ROW
        for cell in range(start, end):
            groups = max(groups, group_of_cell[cell] + 1)
        for group in range(groups):
            content[group], order[group], place[group] = 0, group, 0

        for cell in range(start, end):
            field, group = cells[cell]["field"], group_of_cell[cell]
            if covered[checked, field]:
                salted = rules[field]["salt"] + np.uint64(cells[cell]["confidence"] + 1)
                content[group] += mix(hashes[cell] ^ salted)
                place[group] += one
        _sort(content, order, FIRST_ROW, groups)

        first_of_unit, placed = group_count, 0
        for position in range(groups):
            row = order[position]
            size: Any = np.int64(place[row])
            if size or position < FIRST_ROW:
                first_value[group_count] = value_count + placed
                group_count += 1
                place[row] = placed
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
                if rule["levenshtein"]:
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
