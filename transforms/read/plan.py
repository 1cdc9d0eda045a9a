"""The plan of a run's reading, made once at launch from listings and footers."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from ..core.days import EVERY_DAY, Days
from ..core.fields import SIDES, Field, Side
from ..settings.models import Settings
from . import times
from .arrow_types import naming
from .checks import check_fields_found, check_settings_apply, choose_dating, notes_on
from .columns import lay_out_all
from .inputs import open_inputs
from .layout import DATE_ROLES, Layout, Shape, key_column
from .listing import list_input
from .projection import project
from .records import Dating
from .sources.source import Input, Projection, Source, Split, reading
from .tasks import Part, ReadTask, read_tasks
from .times import DayFilter, Kept

TASK_BYTES = BUCKET_BYTES = 64 << 20
_TINY_BYTES = 2 << 20  # not worth sharing between two workers
_FILE_BYTES = 32 << 10  # opening a file costs about as much as reading this
_LABELS_PER_PREDICTION = 3  # beyond this, reading ids first pays
# The likely and the largest share of a split's rows that the run keeps.
_LIKELY: dict[Kept, float] = {"all": 1, "some": 1 / 4, "few": 1 / 100}
_AT_MOST: dict[Kept, float] = {"all": 1, "some": 1, "few": 1 / 10}


@dataclass(frozen=True)
class InputPlan:
    files: tuple[str, ...]
    label_tasks: tuple[ReadTask, ...]
    prediction_tasks: tuple[ReadTask, ...]
    buckets: int
    dated: bool  # the predictions carry their days
    labels_dated: bool
    filtered: tuple[Side, ...]  # of these, only the ids that were predicted on the days are wanted
    unscored: dict[Field, int]  # the values in the labels' files that are not read
    labeled_paths: frozenset[str] | None  # of the labels' fields, if a vendor made the predictions
    notes: tuple[str, ...]


def plan_inputs(
    ground_truth: str, predictions: str, settings: Settings, days: Days, exclude: Sequence[str] = ()
) -> InputPlan:
    """List and open the files of both inputs, and plan their reading.

    `exclude` holds absolute paths that are never input, such as the run's output.
    """
    locations = zip(SIDES, (ground_truth, predictions), strict=True)
    listings = {
        side: list_input(place, exclude, settings.side(side).path) for side, place in locations
    }
    return plan_reading(open_inputs(listings, settings), settings, days)


def plan_reading(inputs: Mapping[Side, Input], settings: Settings, days: Days) -> InputPlan:
    """Check the columns of both sides' sources, and cut the sources into tasks."""
    shapes = {side: _shapes(inputs[side].sources) for side in SIDES}
    layouts = lay_out_all({side: [*shapes[side].values()] for side in SIDES}, settings)
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        empty = None if inputs[other].sources else inputs[other].name
        with naming(inputs[side].name):
            check_fields_found(layouts[side], empty)
    check_settings_apply(layouts, settings)
    dating = choose_dating(layouts, settings, days)

    paths: list[str] = []
    unscored: Counter[Field] = Counter()
    parts: dict[Side, list[Part]] = {side: [] for side in SIDES}
    for side in SIDES:
        readings = {
            key: (layout, project(shape.schema, layout))
            for (key, shape), layout in zip(shapes[side].items(), layouts[side], strict=True)
        }
        for source in inputs[side].sources:
            layout, projection = readings[_shape_key(source)]
            for path, field in layout.unused.items() if side == "ground_truth" else ():
                with reading(source.file.path):
                    unscored[field.shown] += source.count_values(path)
            if splits := _splits(source, layout, projection, dating, days):
                parts[side].append(Part(source, len(paths), layout, projection, splits))
                paths += [file.path for file in source.files]

    dated = dating.fixed_day is None
    labels_dated = not dated or any(layout.dated for layout in layouts["ground_truth"])
    labels, predicted = _size(parts["ground_truth"]), _size(parts["predictions"])
    likely = _size(parts["predictions"], _LIKELY)
    filter_labels = (
        dated and days.bounded and labels > max(_LABELS_PER_PREDICTION * likely, _TINY_BYTES)
    )
    if filter_labels:  # on a day when the model crashed, dated labels outnumber its predictions
        labels = min(labels, max(_LABELS_PER_PREDICTION * predicted, labels / 30 * labels_dated))
    label_tasks = _cut(parts["ground_truth"], dating)
    from_vendor = any(layout.is_vendor for layout in layouts["predictions"])
    return InputPlan(
        files=tuple(paths),
        label_tasks=label_tasks,
        labeled_paths=_labeled_paths(label_tasks, settings) if from_vendor else None,
        prediction_tasks=_cut(parts["predictions"], dating),
        buckets=_even_count(labels + predicted, BUCKET_BYTES),
        dated=dated,
        labels_dated=labels_dated,
        filtered=tuple(compress(SIDES, (filter_labels, dating.corrections and days.bounded))),
        unscored=dict(+unscored),
        notes=(*_notes_on_files(inputs, settings), *notes_on(layouts, settings, dating)),
    )


def _labeled_paths(tasks: Sequence[ReadTask], settings: Settings) -> frozenset[str]:
    """Return the labels' fields. Where their names are data, the labels must be read for it."""
    layouts = {id(part.layout): part.layout for task in tasks for part in task.parts}.values()
    fields = {cell.field for layout in layouts for cell in layout.cells}
    if any(layout.open_sections for layout in layouts):
        fields.update(*(batch.fields for batch in read_tasks(tasks, settings, EVERY_DAY)))
    return frozenset(field.path for field in fields)


def _shape_key(source: Source) -> tuple[object, ...]:
    return id(source.schema), *source.file.keys  # comparing thousands of schemas would be slow


def _shapes(sources: Sequence[Source]) -> dict[tuple[object, ...], Shape]:
    shapes = {}
    for source in sources:
        if (key := _shape_key(source)) not in shapes:
            shapes[key] = source.shape
    return shapes


def _splits(
    source: Source, layout: Layout, wanted: Projection, dating: Dating, days: Days
) -> tuple[Split, ...]:
    """Return the splits that may hold rows of the run."""
    with reading(source.file.path):
        if not (layout.side == "predictions" and layout.dated and days.bounded):
            return tuple(source.splits(wanted))
        on_days = DayFilter(days, dating.timezone, dating.grace)
        keys = {key_column(key): value for key, value in source.file.keys.items()}
        time, folder = (keys.get(layout.columns.get(role, "")) for role in DATE_ROLES)
        elsewhere = _keys_name_other_day(time, folder, on_days)
        # Stragglers are filed late, so a folder rules out only files with no time of their own.
        if wanted.time is not None:
            splits = [*source.splits(wanted, on_days)]
        else:
            splits = [] if elsewhere else [*source.splits(wanted)]
        splits = [s._replace(kept="few") if elsewhere and s.kept == "some" else s for s in splits]
        if dating.corrections:
            likely = {split.number: split for split in splits}
            splits = [likely.get(s.number, s._replace(kept="few")) for s in source.splits(wanted)]
    return tuple(splits)


@functools.lru_cache(maxsize=1024)
def _keys_name_other_day(time: str | None, folder: str | None, days: DayFilter) -> bool:
    day = near = np.array([times.folder_day(folder)])
    if time is not None:
        moments = times.read_moments(pa.array([time]), "processed_at")
        day = times.local_days(moments, days.timezone)
        near = day + days.grace * times.adjoining_days(moments, days.timezone)
    return bool(day[0] > times.UNREADABLE and not times.within(np.r_[day, near], days.days).any())


def _notes_on_files(inputs: Mapping[Side, Input], settings: Settings) -> Iterator[str]:
    yield from (note for side in SIDES for note in inputs[side].notes)
    labels, predictions = (
        {f.path for s in inputs[side].sources for f in s.files} for side in SIDES
    )
    # With different settings for the two sides, one file may well hold both.
    from_vendor = any(s.vendor_fields is not None for s in inputs["predictions"].sources)
    if (
        (both := labels & predictions)
        and not from_vendor
        and settings.ground_truth == settings.predictions
    ):
        yield f"{len(both):,} file(s) are read as labels and as predictions, such as {min(both)}."


def _size(parts: Sequence[Part], shares: Mapping[Kept, float] = _AT_MOST) -> float:
    return sum(split.size * shares[split.kept] for part in parts for split in part.splits)


def _even_count(size: float, each: int) -> int:
    """Return how many equal shares to cut `size` into, so that two workers finish together."""
    return 1 if size <= _TINY_BYTES else 2 * math.ceil(size / each / 2)


def _cut(parts: Sequence[Part], dating: Dating) -> tuple[ReadTask, ...]:
    """Cut the parts into tasks of about equal cost, each of consecutive splits."""
    total = sum(_FILE_BYTES + part.size for part in parts)
    count = _even_count(total, TASK_BYTES)
    shares: list[list[Part]] = [[] for _ in range(count)]
    done = 0
    for part in parts:
        done += _FILE_BYTES
        chosen: dict[int, list[Split]] = {}
        for split in part.splits:
            chosen.setdefault((done + split.size // 2) * count // total, []).append(split)
            done += split.size
        for share, splits in chosen.items():
            shares[share].append(part._replace(splits=tuple(splits)))
    shares = [share for share in shares if share]
    alone = len(shares) == 1
    return tuple(ReadTask(share[0].layout.side, dating, tuple(share), alone) for share in shares)
