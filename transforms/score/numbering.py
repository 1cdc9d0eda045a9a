"""Numbering the groups of each record: its header, its entities, and its rows as they come."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, read_only
from ..core.batch import Cells
from ..core.compiled import kernel
from ..core.fields import ENTITIES, INNER_ROWS

HEADER_GROUP, ENTITY_GROUP, FIRST_ROW = range(3)


# A row as it was read. Its parent is a group of the same record.
ROW = np.dtype([("label", "i4"), ("table", "i2"), ("parent", "i2"), ("level", "i2")], align=True)


# An entry of the open-addressing table that numbers the rows of one record.
_SLOT = np.dtype([("record", "i8"), ("key", "i8"), ("group", "i8")])


class Numbering(NamedTuple):
    """The groups of each record, in the order in which its cells mention them."""

    group_of_cell: Array  # within the record
    first_row: Array  # record i has rows[first_row[i] : first_row[i + 1]]
    rows: Array  # ROW


def number_groups(cells: Cells, rules: Array) -> Numbering:
    depth = int(rules["depth"].max(initial=1))
    longest = depth * int((cells.first[1:] - cells.first[:-1]).max(initial=0))
    slots = np.full(2 << longest.bit_length(), -1, _SLOT)
    count, first_row = len(cells.cells), np.empty(len(cells.first), np.int64)
    result = Numbering(np.empty(count, np.uint16), first_row, np.empty(depth * count, ROW))
    _number_groups(read_only(cells.first), read_only(cells.cells), rules, slots, result)
    return result


@kernel
def _number_groups(
    first: Array, cells: Array, rules: Array, slots: Array, result: Numbering
) -> None:
    groups, first_row, rows = result
    mask = len(slots) - 1
    count = 0
    for record in range(len(first) - 1):
        first_row[record] = count
        for cell in range(first[record], first[record + 1]):
            rule = rules[cells[cell]["field"]]
            group = ENTITY_GROUP if rule["kind"] == ENTITIES else HEADER_GROUP
            for level in range(rule["depth"]):
                table, label = rule["tables"][level], np.int64(cells[cell]["line_item"])
                for _ in range(level + 1, rule["depth"]):
                    label //= INNER_ROWS
                key, slot = label << 16 | table, (label + (label >> 10) * 7919 + table * 61) & mask
                while slots[slot]["record"] == record and slots[slot]["key"] != key:
                    slot = (slot + 1) & mask
                found = slots[slot]
                if found["record"] != record:
                    found["record"], found["key"] = record, key
                    found["group"] = FIRST_ROW + count - first_row[record]
                    row = rows[count]
                    row["label"], row["table"] = label, table
                    row["parent"], row["level"] = group, level
                    count += 1
                group = found["group"]
            groups[cell] = group
    first_row[len(first) - 1] = count
