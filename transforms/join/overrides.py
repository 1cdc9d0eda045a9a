"""Finding each unit's settings, and rewriting its values by them."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import segments
from ..core.arrays import Array, filled, flags, read_only, text_buffers
from ..core.batch import NO_LINE_ITEM, REPEATS_HEADER, Cells, slice_column
from ..core.fields import ENTITIES, Field, Side
from ..normalize.deferred import MARKS, completed
from ..settings.fields import Notation
from ..settings.models import Settings
from ..stats.group_by import indices_by_code
from .repeats import merge_repeats

_MARK_OF_BYTE = np.array([max(MARKS.find(byte), 0) for byte in range(256)])


def choose_variants(
    labels: pa.RecordBatch, predictions: pa.RecordBatch, settings: Settings
) -> tuple[tuple[Settings, ...], Array, frozenset[str]]:
    """Return the units' distinct settings, each unit's position among them, and the overrides."""
    if not (settings.override and len(labels)):
        return (settings,), np.zeros(len(labels), np.int64), frozenset()
    columns = {
        name: pc.utf8_lower(
            pc.coalesce(*(side[slice_column(name)] for side in (predictions, labels)))
        )
        for name in settings.where_columns
    }
    applies = np.ones((len(labels), len(settings.override)), bool)
    for mask, override in zip(applies.T, settings.override, strict=True):
        for name, values in override.where.items():
            mask &= flags(pc.is_in(columns[name], pc.utf8_lower(pa.array(values))))
    _, examples, variant = np.unique(_as_keys(applies), return_index=True, return_inverse=True)
    chosen = (itertools.compress(settings.override, row) for row in applies[examples])
    used = frozenset(settings.override[n].title for n in np.flatnonzero(applies.any(0)))
    return tuple(map(settings.overridden, chosen)), variant, used


def _as_keys(rows: Array) -> Array:
    packed = np.packbits(rows, axis=1)
    return packed.view(f"V{packed.shape[1]}").ravel()


def under_settings(
    cells: Cells,
    columns: pa.RecordBatch,
    side: Side,
    fields: Sequence[Field],
    variants: Sequence[Settings],
    variant: Array,
) -> Cells:
    """Apply to each unit's values what is left of its settings after reading."""
    places = list(itertools.product(variants, fields))
    rules = [one.rule(field) for one, field in places]
    merged = np.array([rule.merges_repeats for rule in rules], bool)
    repeating = (filled(columns["sections"], 0) & REPEATS_HEADER) > 0
    if not (variants[0].override or merged.any() or repeating.any()):
        return cells

    def rule_of(cells: Cells) -> Array:
        return np.asarray(variant.repeat(np.diff(cells.first)) * len(fields) + cells.cells["field"])

    if variants[0].override and len(cells.cells):
        ways = [
            None if field.kind == ENTITIES else (rule.notation, one.locale_of(side))
            for (one, field), rule in zip(places, rules, strict=True)
        ]
        way = rule_of(cells)
        ignored = np.array([rule.ignore for rule in rules])[way]
        cells = _rewritten(cells, ways, way)
        cells = cells.keep((cells.cells["length"] > 0) & ~ignored)
    in_header = repeating.repeat(np.diff(cells.first)) & (cells.cells["line_item"] == NO_LINE_ITEM)
    return merge_repeats(cells, merged[rule_of(cells)] | in_header)


def _rewritten(
    cells: Cells, ways: Sequence[tuple[Notation, str | None] | None], way: Array
) -> Cells:
    """Normalise the cells, in one call for each notation, locale and mark."""
    distinct = list(dict.fromkeys(ways))
    marks = _MARK_OF_BYTE[cells.text[segments.offsets(cells.cells["length"])[:-1]]]
    codes = np.array([*map(distinct.index, ways)])[way] * len(MARKS) + marks
    parts, order = [], indices_by_code(codes, len(distinct) * len(MARKS))
    for code, chosen in enumerate(order):
        texts, how = cells.texts.take(chosen).cast(pa.string()), distinct[code // len(MARKS)]
        parts.append(completed(texts, code % len(MARKS), *how) if how and len(texts) else texts)
    position = np.empty(len(codes), np.int64)
    position[np.concatenate(order)] = np.arange(len(codes))
    bounds, text = text_buffers(pa.concat_arrays(parts).take(position))
    result = cells.cells.copy()
    result["length"] = np.diff(bounds)
    return Cells(
        cells.first, result, bounds[cells.first].astype(np.int64), read_only(text[: bounds[-1]])
    )
