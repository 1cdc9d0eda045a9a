"""The sums that only the monitor needs: confidences, lengths and kinds of character."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, read_only
from ..core.batch import MICROS
from ..core.compiled import helper, kernel
from ..schema import sums as kinds
from ..schema.declaration import SumKind
from ..schema.metrics import PRECISION, SILENT_ERROR_RATE, Q
from ..schema.sums import HIGH_CONFIDENCE, SCRIPTS, TRAIT_SUMS
from ..score.scored import CORRECT, UNCHECKED, Scored
from ..settings.models import Settings
from ..stats.group_by import distinct_codes, total, total_by_pair
from ..stats.ratio import Terms
from .groups import Grouping, field_columns

# Later ranges override earlier ones. Punctuation, currency signs and the like belong to no script.
_RANGES = (
    ("other_script", 0x250, 0x10FFFF),
    ("accented", 0xC0, 0x24F),
    ("accented", 0x300, 0x36F),
    ("accented", 0x1E00, 0x1EFF),
    ("greek", 0x370, 0x3FF),
    ("greek", 0x1F00, 0x1FFF),
    ("cyrillic", 0x400, 0x52F),
    ("arabic_hebrew", 0x590, 0x77F),
    ("arabic_hebrew", 0xFB1D, 0xFDFF),
    ("arabic_hebrew", 0xFE70, 0xFEFE),
    ("east_asian", 0x1100, 0x11FF),
    ("east_asian", 0x2E80, 0xD7FF),
    ("east_asian", 0xF900, 0xFAFF),
    ("east_asian", 0xFF00, 0xFFEF),
    ("east_asian", 0x20000, 0x3FFFF),
    (None, 0xD7, 0xD7),
    (None, 0xF7, 0xF7),
    (None, 0x2010, 0x2BFF),
    ("unreadable", 0x00, 0x1F),
    ("unreadable", 0x7F, 0x9F),
    ("unreadable", 0xAD, 0xAD),
    ("unreadable", 0x200B, 0x200F),
    ("unreadable", 0x202A, 0x202E),
    ("unreadable", 0x2060, 0x206F),
    ("unreadable", 0xE000, 0xF8FF),
    ("unreadable", 0xFEFF, 0xFEFF),
    ("unreadable", 0xFFF0, 0xFFFF),
)
_UNREADABLE = 1 << list(SCRIPTS).index("unreadable")

# A running total of a document's bytes counts digits, letters and bytes outside printable ASCII.
_BITS = 21
_COUNT = (1 << _BITS) - 1
_ROWS_IN_CACHE = 20_000
# What one document holds of one field. `scripts` has a bit for each of SCRIPTS.
_SEEN_COUNTS = ("values", "rated", "confidence", "low", "high", "characters", "digits", "letters")
_SEEN = np.dtype([(name, "i8") for name in (*_SEEN_COUNTS, "scripts")])
# By unit: values with a confidence, their sum, and Σ (confidence − correct) of the checked ones.
_UNIT = np.dtype([("rated", "i8"), ("confidence", "i8"), ("overconfidence", "i8")])  # in millionths
_KEYS = [("group", "i8"), ("field", "i8")]
_MEASURES = [(name, "f8") for name in TRAIT_SUMS.measure_names if name not in SCRIPTS]
_ROW = np.dtype([*_KEYS, *_MEASURES, *((name, "f8") for name in SCRIPTS)])
_KERNEL_ROW = np.dtype([*_KEYS, *_MEASURES, ("scripts", "f8", (len(SCRIPTS),))])  # the same bytes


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
        "independent_documents": np.ones(len(units)),
        "independent_labels": (weight > 0).astype(float),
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


def measure_traits(
    scored: Scored, group: Array, groups: int, threshold: float
) -> tuple[Array, Array]:
    """Return the measures of TRAIT_SUMS by group and field, and each unit's confidence totals."""
    predicted, fields = scored.predicted, len(scored.fields)
    # Reading the units in their stored order is fastest. If a row of every group cannot stay in the
    # processor's cache meanwhile, the groups are taken one at a time.
    at_once = groups if groups * fields <= _ROWS_IN_CACHE else 1
    order = np.arange(len(group)) if at_once == groups else np.argsort(group, kind="stable")
    rows = np.zeros(min(groups * fields, len(predicted.cells)), _KERNEL_ROW)
    units = np.zeros(len(group), _UNIT)
    count = _measure(
        read_only(group),
        order,
        read_only(predicted.first),
        read_only(predicted.first_byte),
        read_only(predicted.cells),
        read_only(predicted.text),
        read_only(scored.outcomes),
        *_character_tables(),
        round(threshold * MICROS),
        round(HIGH_CONFIDENCE * MICROS),
        np.zeros(np.diff(predicted.first_byte).max(initial=0) + 1, np.int64),
        np.full((at_once, fields), -1),
        rows,
        units,
    )
    return rows[:count].view(_ROW), units


@functools.cache
def _character_tables() -> tuple[Array, Array]:
    script = np.zeros(0x110000, np.uint8)
    for name, first, last in _RANGES:
        script[first : last + 1] = 0 if name is None else 1 << list(SCRIPTS).index(name)
    plain = [chr(byte) if 0x20 <= byte < 0x7F else "" for byte in range(256)]
    counts = [c.isdigit() + (c.isalpha() << _BITS) + ((not c) << 2 * _BITS) for c in plain]
    return np.array(counts), script


@kernel
def _measure(
    group: Array,
    order: Array,
    first: Array,
    first_byte: Array,
    cells: Array,
    text: Array,
    outcomes: Array,
    byte_counts: Array,
    script: Array,
    threshold: int,
    high: int,
    running: Array,
    rows_of: Array,
    rows: Array,
    units: Array,
) -> int:
    seen, present = np.zeros(rows_of.shape[1] + 1, _SEEN), np.zeros(rows_of.shape[1] + 1, np.int64)
    count = 0
    # Unsigned indices spare Numba's check for negative ones.
    for unit in order:
        unit_text = text[first_byte[unit] : first_byte[unit + 1]]
        counts = 0
        for at in range(len(unit_text)):
            counts += byte_counts[unit_text[at]]
            running[at + 1] = counts
        start, fields, excess = 0, 0, 0
        for number in range(first[unit], first[unit + 1]):
            cell, outcome = cells[np.uint64(number)], outcomes[np.uint64(number)]
            field, confidence, end = cell["field"], cell["confidence"], start + cell["length"]
            present[np.uint64(fields)] = field
            held = seen[field]
            fields += held["values"] == 0
            counts = running[np.uint64(end)] - running[np.uint64(start)]
            held["values"] += 1
            held["characters"] += end - start
            held["digits"] += counts & _COUNT
            held["letters"] += counts >> _BITS & _COUNT
            if counts >> 2 * _BITS:
                _decode(unit_text, start, end, script, held)
            if confidence >= 0:
                held["rated"] += 1
                held["confidence"] += confidence
                held["low"] += confidence < threshold
                held["high"] += confidence >= high
                excess += (outcome != UNCHECKED) * (confidence - (outcome == CORRECT) * MICROS)
            start = end
        units[unit]["overconfidence"] = excess
        row_of = rows_of[group[unit] % len(rows_of)]
        for position in range(fields):
            found = np.uint64(present[position])
            if row_of[found] < 0 or rows[row_of[found]]["group"] != group[unit]:
                rows[count]["group"], rows[count]["field"] = group[unit], found
                row_of[found], count = count, count + 1
            units[unit]["rated"] += seen[found]["rated"]
            units[unit]["confidence"] += seen[found]["confidence"]
            _add_document(seen[found], rows[np.uint64(row_of[found])])
            seen[found] = seen[len(seen) - 1]  # the spare one, which stays zero
    return count


@helper
def _decode(text: Array, at: int, end: int, script: Array, held: Any) -> None:
    """Note the scripts in a UTF-8 value, and correct its counts of characters and letters."""
    while at < end:
        lead = int(text[at] & 0xFF)
        size = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        point = lead if size == 1 else lead & (0xFF >> (size + 1))
        for following in range(at + 1, min(at + size, end)):
            point = point << 6 | text[following] & 0x3F
        found = script[min(point, 0x10FFFF)]
        held["scripts"] |= found
        held["letters"] += 0 < found < _UNREADABLE
        held["characters"] -= size - 1
        at += size


@helper
def _add_document(held: Any, row: Any) -> None:
    """Add what one document holds in one field to a row of TRAIT_SUMS."""
    per_rated, per_character = 1 / max(held["rated"], 1), 1 / max(held["characters"], 1)
    confidence = held["confidence"] * per_rated * (1 / MICROS)
    low, high = held["low"] * per_rated, held["high"] * per_rated
    length = held["characters"] / held["values"]
    digits, letters = held["digits"] * per_character, held["letters"] * per_character
    row["predicted_documents"] += 1
    row["rated_documents"] += held["rated"] > 0
    row["confidence_sum"] += confidence
    row["confidence_squares"] += confidence**2
    row["low_confidence_sum"] += low
    row["low_confidence_squares"] += low**2
    row["high_confidence_sum"] += high
    row["high_confidence_squares"] += high**2
    row["length_sum"] += length
    row["length_squares"] += length**2
    row["digits_sum"] += digits
    row["digits_squares"] += digits**2
    row["letters_sum"] += letters
    row["letters_squares"] += letters**2
    if held["scripts"]:
        for script in range(len(row["scripts"])):
            row["scripts"][script] += held["scripts"] >> script & 1
