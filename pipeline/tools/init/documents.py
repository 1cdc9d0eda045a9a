"""Settings about whole documents: the confidence scale, revisions, slices and the time zone."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from docscore.transforms.core.batch import MICROS
from docscore.transforms.core.fields import ALL, Side, side_name
from docscore.transforms.join.answers import RESTATED
from docscore.transforms.read.arrow_types import is_text
from docscore.transforms.read.names import fold

from .columns import Roles, SampledColumn
from .draft import Draft, quoted
from .observed import Observed
from .words import fit

TRIAL_SCALE = 1000  # the largest confidence scale that is recognised; the first reading uses it

_MOST_SLICES = 4
_MOST_SLICE_VALUES = 200


Key = tuple[object, ...]
Versions = dict[int | None, list[set[Key]]]  # the values of a document's rows, by their time


def propose_scale(predictions: Observed, draft: Draft) -> None:
    confidences = predictions.confidences * (TRIAL_SCALE / MICROS)
    if not len(confidences):
        draft.doubts.append(
            "The predictions have no confidences, so calibration will be empty and no document "
            "automated. If there are some, see `columns` and `fields` in the manual's settings."
        )
        return
    high = np.quantile(confidences, 0.9, method="higher")
    scale = next(scale for scale in (1, 10, 100, TRIAL_SCALE) if high <= scale)
    if scale > 1:
        why = f"confidences run up to {confidences.max():.4g}"
        draft.set(("predictions",), "confidence_scale", scale, why)
    if scale not in (1, 100):
        draft.doubts.append(f"`confidence_scale = {scale}` is unusual. Is that the highest score?")


def propose_revisions(side: Side, seen: Observed, draft: Draft) -> None:
    """Tell from what later rows of a document hold whether they replace it or amend it."""
    key_columns = ["document_id", "model_version", "shadow"]
    key_columns += ["day"] if side == "predictions" else []
    versions: dict[Key, Versions] = defaultdict(lambda: defaultdict(list))
    for batch in seen.batches:
        first, cells = batch.cells.first.tolist(), batch.cells.cells
        fields = [batch.fields[index] for index in cells["field"].tolist()]
        texts = batch.cells.texts.to_pylist()
        values = list(zip(fields, cells["line_item"].tolist(), texts, strict=True))
        columns = (batch.records[name].to_pylist() for name in ("timestamp", *key_columns))
        for row, (time, *key) in enumerate(zip(*columns, strict=True)):
            versions[tuple(key)][time].append({*values[first[row] : first[row + 1]]})

    name = side_name(side)
    time_role = "processed_at" if side == "predictions" else "labeled_at"
    revised = [times for times in versions.values() if len(times) > 1]
    if not any(layout.value_rows for layout in seen.layouts):
        clashes = sum(
            any(copy != copies[0] for copies in times.values() for copy in copies)
            for times in versions.values()
        )
        if revised:
            draft.seen.append(f"{len(revised):,} documents recur in the {name}; the latest counts.")
        if clashes:
            draft.doubts.append(
                f"{clashes:,} documents have differing rows in the {name} that no time orders, and "
                f"will be rejected. Map `{time_role}`"
                + (" or `model_version`" if side == "predictions" else "")
                + f" under [{side}.columns]."
            )
    elif revised:
        whole = statistics.median(map(_restated, revised)) >= RESTATED
        what = "the whole document again" if whole else "only some of its fields"
        why = f"{len(revised):,} documents have later rows, which give {what}"
        draft.set((side,), "revisions", "document" if whole else "value", why)
        draft.doubts.append(
            f'`revisions` of the {name}: with "document" the latest rows replace all earlier '
            'ones; with "value" each field keeps its latest value.'
        )
    elif any(time_role in layout.columns for layout in seen.layouts) and side == "ground_truth":
        why = 'none seen; needed once labels are corrected ("value" if only changes are written)'
        draft.suggest((side,), "revisions", "document", why)


def _restated(times: Versions) -> float:
    """Return the share of the earliest rows' fields that the latest rows give again."""
    order = sorted(times, key=lambda time: time or 0)
    earliest, latest = (
        {value[0] for values in times[time] for value in values} for time in (order[0], order[-1])
    )
    return len(earliest & latest) / len(earliest) if earliest else 1


def can_slice(column: SampledColumn, roles: Roles) -> bool:
    """Tell whether a column holds one of a few values for each document."""
    if column.nested or column.micros is not None or fold(column.name) == ALL:
        return False
    named = fit(column.name, "slice")
    if not named and (fit(column.name, "bookkeeping") or not is_text(column.values.type)):
        return False
    texts = roles.by_document(column).values()
    most = _MOST_SLICE_VALUES * 5 if named else _MOST_SLICE_VALUES
    few = 2 <= len(column.distinct) <= min(most, len(texts) / (2 if named else 5))
    return few and sum(len(found) > 1 for found in texts) <= len(texts) / 100


def propose_slices(roles: Mapping[Side, Roles], fields: set[str], draft: Draft) -> None:
    """Set the best slice columns, leaving out `fields`, the folded names of scored columns."""
    found: dict[str, SampledColumn] = {}
    for side, side_roles in roles.items():
        for column in side_roles.spare():
            # Unlabelled documents have no value for a column of the ground truth alone.
            wanted = side == "predictions" or fit(column.name, "slice")
            if wanted and fold(column.name) not in fields and can_slice(column, side_roles):
                found[fold(column.name)] = column
    best = sorted(found.values(), key=lambda c: (-fit(c.name, "slice"), len(c.distinct)))
    if chosen := best[:_MOST_SLICES]:
        counts = ", ".join(f"{len(column.distinct):,}" for column in chosen)
        draft.set((), "slices", [column.name for column in chosen], f"distinct values: {counts}")
    if others := [column.name for column in best[_MOST_SLICES:]]:
        draft.seen.append(f"These could be slices too: {quoted(*others)}.")


def propose_timezone(predictions: Roles, draft: Draft) -> None:
    column = predictions.column("processed_at")
    if column is None or not column.has_time_of_day:
        return
    zone = getattr(column.values.type, "tz", None) or ""
    if "/" in zone and not zone.startswith("Etc/"):
        draft.set((), "timezone", zone, f"that of {quoted(column.name)}")
    else:
        why = "days end at midnight UTC until you set yours"
        draft.suggest((), "timezone", "Europe/Berlin", why)
