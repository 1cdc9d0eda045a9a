"""The plan of a run's reading, made once at launch from listings and footers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.days import Days
from ..core.fields import Side
from ..settings.models import Settings
from .arrow_types import naming
from .checks import check_fields_found, check_settings_apply, choose_dating, notes_on
from .layout import Layout, Shape, Vocabulary, lay_out, learn_vocabulary
from .leaves import Leaves, choose_leaves
from .listing import list_input
from .parts import FilePart, Kept, RowGroup
from .records import Dating
from .sources.parquet import Footer, FooterReader
from .sources.parquet_reader import reading
from .sources.parquet_statistics import plan_row_groups
from .tasks import ReadTask

__all__ = ["InputPlan", "ReadTask", "plan_inputs"]

TASK_BYTES = BUCKET_BYTES = 64 << 20
_TINY_BYTES = 2 << 20  # not worth sharing between two workers
_FILE_BYTES = 32 << 10  # opening a file costs about as much as reading this
_LABELS_PER_PREDICTION = 3  # beyond this, reading ids first pays
# The share of a row group that the run keeps, where its footer cannot tell.
_LIKELY: dict[Kept, float] = {"all": 1, "some": 1 / 4, "few": 1 / 100}
_AT_MOST: dict[Kept, float] = {"all": 1, "some": 1, "few": 1 / 10}


@dataclass(frozen=True)
class InputPlan:
    files: tuple[str, ...]
    label_tasks: tuple[ReadTask, ...]
    prediction_tasks: tuple[ReadTask, ...]
    buckets: int
    predictions_dated: bool
    labels_dated: bool
    filter_labels: bool  # labels far outnumber the run's predictions
    notes: tuple[str, ...]


class _Reading(NamedTuple):
    layout: Layout
    leaves: Leaves


def plan_inputs(
    ground_truth: str, predictions: str, settings: Settings, days: Days, exclude: Sequence[str] = ()
) -> InputPlan:
    """List both inputs, check their shapes, and cut them into tasks.

    `exclude` holds absolute paths that are never input, such as the run's output.
    """
    locations: dict[Side, str] = {"ground_truth": ground_truth, "predictions": predictions}
    footers: dict[Side, list[Footer]] = {}
    shapes: dict[Side, list[Shape]] = {}
    notes: list[str] = []
    for side, location in locations.items():
        files, passed_over = list_input(location, exclude)
        reader = FooterReader()
        footers[side], shapes[side] = reader.read(files), reader.shapes
        notes += passed_over
    if settings.ground_truth == settings.predictions:  # else one file may hold both sides
        notes += _on_both_sides(footers)
    vocabulary = learn_vocabulary(shapes, settings)

    paths: list[str] = []
    parts: dict[Side, list[FilePart]] = {}
    layouts: dict[Side, list[Layout]] = {}
    for side, location in locations.items():
        readings = _readings(footers[side], shapes[side], side, settings, vocabulary)
        layouts[side], parts[side] = [layout for layout, _ in readings], []
        with naming(location):
            check_fields_found(layouts[side])
        for footer in footers[side]:
            layout, leaves = readings[footer.shape]
            with reading(footer.file.path):
                groups = (*plan_row_groups(footer, layout, leaves, days, settings.timezone),)
            if groups:
                part = FilePart(footer.file, len(paths), footer.length, layout, leaves, groups)
                parts[side].append(part)
                paths.append(footer.file.path)
    check_settings_apply(layouts, settings)

    dated = any(layout.dated for layout in layouts["predictions"]) or not layouts["predictions"]
    dating = choose_dating(dated, settings, days)
    labels_dated = not dated or any(layout.dated for layout in layouts["ground_truth"])
    labels, predicted = _size(parts["ground_truth"]), _size(parts["predictions"])
    likely = _size(parts["predictions"], _LIKELY)
    filter_labels = (
        dated and days.bounded and labels > max(_LABELS_PER_PREDICTION * likely, _TINY_BYTES)
    )
    if filter_labels:  # on a day when the model crashed, dated labels outnumber its predictions
        labels = min(labels, max(_LABELS_PER_PREDICTION * predicted, labels / 30 * labels_dated))
    return InputPlan(
        files=tuple(paths),
        label_tasks=_cut(parts["ground_truth"], dating),
        prediction_tasks=_cut(parts["predictions"], dating),
        buckets=_even_count(labels + predicted, BUCKET_BYTES),
        predictions_dated=dated,
        labels_dated=labels_dated,
        filter_labels=filter_labels,
        notes=(*notes, *notes_on(layouts, settings, dating)),
    )


def _on_both_sides(footers: Mapping[Side, list[Footer]]) -> list[str]:
    labels, predictions = ({footer.file.path for footer in own} for own in footers.values())
    if not (both := labels & predictions):
        return []
    return [f"{len(both):,} file(s) are read as labels and as predictions, such as {min(both)}."]


def _readings(
    footers: list[Footer], shapes: list[Shape], side: Side, settings: Settings, words: Vocabulary
) -> list[_Reading]:
    """How to read each shape. A fault is reported as that of the shape's first file."""
    first = {footer.shape: footer.file.path for footer in reversed(footers)}
    readings = []
    for number, shape in enumerate(shapes):
        with naming(first[number]):
            layout = lay_out(shape, side, settings, words)
            readings.append(_Reading(layout, choose_leaves(shape.schema, layout)))
    return readings


def _size(parts: Sequence[FilePart], shares: Mapping[Kept, float] = _AT_MOST) -> float:
    return sum(group.size * shares[group.kept] for part in parts for group in part.row_groups)


def _even_count(size: float, each: int) -> int:
    """How many equal shares to cut `size` into, so that two workers finish together."""
    return 1 if size <= _TINY_BYTES else 2 * math.ceil(size / each / 2)


def _cut(parts: Sequence[FilePart], dating: Dating) -> tuple[ReadTask, ...]:
    """Tasks of about equal cost, each of consecutive row groups."""
    total = sum(_FILE_BYTES + sum(group.size for group in part.row_groups) for part in parts)
    count = _even_count(total, TASK_BYTES)
    shares: list[list[FilePart]] = [[] for _ in range(count)]
    done = 0
    for part in parts:
        done += _FILE_BYTES
        chosen: dict[int, list[RowGroup]] = {}
        for group in part.row_groups:
            chosen.setdefault((done + group.size // 2) * count // total, []).append(group)
            done += group.size
        for share, groups in chosen.items():
            shares[share].append(part._replace(row_groups=tuple(groups)))
    shares = [share for share in shares if share]
    alone = len(shares) == 1
    return tuple(ReadTask(share[0].layout.side, dating, tuple(share), alone) for share in shares)
