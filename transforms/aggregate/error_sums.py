"""The sums over errors and rejects."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import Cells
from ..core.fields import NONE, Field
from ..core.hashing import hash_texts
from ..normalize.suggested_settings import SUGGESTIONS, suggest_settings
from ..schema.sums import CONFUSION_SUMS, DISAGREEMENT_SUMS, REJECT_SUMS, SUGGESTION_SUMS
from ..score.scored import MISSING, SPURIOUS, WRONG, Scored
from ..settings.fields import Notation
from ..stats.group_by import add_up, coded, distinct_codes, total_by_pair
from .groups import Grouping, field_columns
from .suggestion_sample import levels, lowest_level

UNDATED = date.min


def confusion_sums(scored: Scored, whole: Grouping) -> pa.Table:
    errors, none = scored.errors, len(scored.fields)
    positive = errors["outcome"] != MISSING
    # A false negative that another field took is already in that false positive's cell.
    negative = (errors["outcome"] != SPURIOUS) & (errors["predicted_field"] < 0)
    taken_from = errors["true_field"][positive]
    unit = np.concatenate([errors["unit"][positive], errors["unit"][negative]])
    predicted = np.concatenate([errors["field"][positive], np.full(negative.sum(), none)])
    true = np.concatenate([np.where(taken_from < 0, none, taken_from), errors["field"][negative]])

    group, cell, counts = count_by_key(scored, whole, unit, predicted * (none + 1) + true)
    predicted, true = np.divmod(cell, none + 1)
    names = [*(field.name for field in scored.fields), NONE]
    keys = {
        "section": field_columns(scored.fields, np.minimum(predicted, true))["section"],
        "predicted_field": coded(names, predicted),
        "true_field": coded(names, true),
    }
    return whole.rows(CONFUSION_SUMS, group, keys | counts)


def suggestion_sums(scored: Scored, whole: Grouping) -> pa.Table:
    wrong = np.flatnonzero(scored.errors["outcome"] == WRONG)
    unit, field = scored.errors["unit"][wrong], scored.errors["field"][wrong].astype(np.int64)
    true = texts_of(scored.truth, scored.errors["true_cell"][wrong])
    level = levels(hash_texts(scored.keys["document_id"])[unit] + hash_texts(true))
    field_count = len(scored.fields)
    owner, _ = distinct_codes(whole.index[unit] * field_count + field, len(whole) * field_count)
    sampled = level >= lowest_level(np.bincount(owner))[owner]

    same_rule: dict[tuple[Notation, str | None], list[int]] = defaultdict(list)
    rule = scored.variant[unit] * field_count + field
    for number in np.flatnonzero(np.bincount(rule)).tolist():
        own = scored.variants[number // field_count]
        locale = own.locale_of("predictions") or own.locale_of("ground_truth")
        same_rule[own.rule(scored.fields[number % field_count]).notation, locale].append(number)
    suggestions = np.zeros(len(wrong), np.int64)
    for (notation, locale), numbers in same_rule.items():
        chosen = np.flatnonzero(sampled & np.isin(rule, numbers))
        predicted = texts_of(scored.predicted, scored.errors["predicted_cell"][wrong[chosen]])
        suggestions[chosen] = suggest_settings(true.take(chosen), predicted, notation, locale)

    shape = (max(field_count, 1), level.max(initial=0) + 1, len(SUGGESTIONS))
    keys = np.ravel_multi_index((field, level, suggestions), shape)
    group, key, counts = count_by_key(scored, whole, unit, keys)
    field, level, suggestion = np.unravel_index(key, shape)
    columns = {"level": level, "mend": coded([*map(str, SUGGESTIONS)], suggestion)}
    columns |= field_columns(scored.fields, field)
    return whole.rows(SUGGESTION_SUMS, group, columns | counts)


def disagreement_sums(scored: Scored, whole: Grouping) -> Iterator[pa.Table]:
    for name, differs in scored.other_slice.items():
        if differs.any() and Field("header", name) not in scored.fields:  # a field has its errors
            group, counts = np.unique(whole.index[differs], return_counts=True)
            columns = {"field": coded([name], np.zeros_like(group)), "labeled": counts}
            yield whole.rows(DISAGREEMENT_SUMS, group, columns)


def reject_sums(rejects: pa.Table) -> pa.Table:
    columns = {
        "day": rejects["day"].fill_null(UNDATED),
        "model_version": rejects["model_version"].fill_null(NONE),
        "shadow": rejects["shadow"].fill_null(False),
        "side": rejects["side"],
        "rejected": np.ones(len(rejects), np.int64),
    }
    return add_up(pa.table(columns), ("day", *REJECT_SUMS.key_names), REJECT_SUMS.measure_names)


def texts_of(cells: Cells, index: Array) -> pa.StringArray:
    return cells.texts.take(index).cast(pa.string())


def count_by_key(
    scored: Scored, whole: Grouping, unit: Array, key: Array
) -> tuple[Array, Array, dict[str, Array]]:
    """Return the distinct pairs of group and key, with their weighted and plain counts."""
    weight, ones = scored.units["sample_weight"][unit], np.ones(len(unit), np.int64)
    return total_by_pair(whole.index[unit], key, {"count": weight, "unweighted_count": ones})
