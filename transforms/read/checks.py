"""What follows from the layouts of all files together: the day of undated rows, errors, notes."""

from collections.abc import Mapping, Sequence

from ..core.batch import slice_column
from ..core.days import Days
from ..core.errors import UsageError
from ..core.fields import SECTIONS, Side, side_name
from ..core.text import listed
from ..settings.models import Settings
from .arrow_types import ShapeError
from .layout import DOCUMENT_ROLES, VALUE_ROLES, Layout
from .records import Dating


def choose_dating(predictions: Sequence[Layout], settings: Settings, days: Days) -> Dating:
    """Predictions that carry no date all count for one day, and so do their labels."""
    if not predictions or any(layout.dated for layout in predictions):
        return Dating(settings.timezone, None)
    if days.bounded and days.first != days.last:
        raise UsageError(
            "The predictions have no `processed_at` column and no `date=` folders, so they cannot "
            "be spread over several days. Give one --date, or name their time column in the "
            'settings: [predictions] columns = { processed_at = "..." }.'
        )
    return Dating(settings.timezone, days.day_of_undated(settings.timezone))


def check_fields_found(layouts: Sequence[Layout]) -> None:
    """Refuse a side whose columns were all passed over; it would score as empty documents."""
    if not any(layout.sections for layout in layouts) and (unused := _unused(layouts)):
        raise ShapeError(
            "no column holds fields: there is no `header`, `line_items` or `entities`, nor `field` "
            f"with `value`. To score any of {listed(unused)} as a header field, name it in the "
            f"settings, as in [header.{unused[0]}]. To map columns, use [{layouts[0].side}] "
            'columns = { field = "...", value = "..." }. `docscore init` proposes settings.'
        )


def check_settings_apply(layouts: Mapping[Side, Sequence[Layout]], settings: Settings) -> None:
    """Refuse settings that name a column which no file has; that is nearly always a typing slip."""
    for side, own in layouts.items():
        found = {role for layout in own for role in layout.columns}
        checked = {*DOCUMENT_ROLES[side], "field", "line_item", *SECTIONS, *settings.slice_columns}
        if all(layout.value_rows for layout in own):  # elsewhere these may be members of structs
            checked |= {*VALUE_ROLES} - ({"confidence"} if side == "ground_truth" else set())
        for role, name in settings.side(side).columns.items():
            if own and role in checked and not found & {role, slice_column(role)}:
                raise UsageError(
                    f"[{side}] columns maps `{role}` to `{name}`, but no file has that column. "
                    f"The columns not in use are {listed(_unused(own))}."
                )
    every = [layout for own in layouts.values() for layout in own]
    for name in settings.slice_columns if all(layouts.values()) else ():
        if not any(slice_column(name) in layout.columns for layout in every):
            raise UsageError(
                f"`slices` names `{name}`, but neither input has that column. "
                f"The columns not in use are {listed(_unused(every))}."
            )


def notes_on(
    layouts: Mapping[Side, Sequence[Layout]], settings: Settings, dating: Dating
) -> list[str]:
    notes = [
        f"Columns of the {side_name(side)} not used: {listed(unused)}."
        for side, own in layouts.items()
        if (unused := _unused(own))
    ]
    if absent := _absent_fields([one for own in layouts.values() for one in own], settings):
        notes.append(f"The settings name fields that no file has: {listed(absent)}.")
    labels = layouts["ground_truth"]
    if hollow := _unused([one for one in layouts["predictions"] if not one.sections]):
        notes.append(
            f"In the prediction files that have {listed(hollow)}, no column holds fields, so "
            "their documents count as empty predictions."
        )
    for bit, section in enumerate(SECTIONS):
        labelled = [layout.sections >> bit & 1 for layout in labels]
        if not all(labelled) and any(one.sections >> bit & 1 for one in layouts["predictions"]):
            which = "Some ground-truth files have" if any(labelled) else "The ground truth has"
            where = " for their documents" if any(labelled) else ""
            notes.append(f"{which} no column for `{section}`, so that section is left out{where}.")
            if section == "entities" and any(map(_has_spans_and_values, layouts["predictions"])):
                notes[-1] += " A value row with `start` and `end` is an entity, whatever its value."
    if dating.fixed_day:
        notes.append(f"The predictions carry no date, so every row counts for {dating.fixed_day}.")
    elif labels and not any(layout.dated for layout in labels):
        notes.append(
            "The ground truth has no `processed_at`, so crashes go unseen: "
            "a labelled document without a prediction is not counted."
        )
    return notes


def _has_spans_and_values(layout: Layout) -> bool:
    return layout.columns.keys() >= {"value", "start"}


def _absent_fields(layouts: Sequence[Layout], settings: Settings) -> list[str]:
    """Only schemas are looked at, so nothing is said of a section with names in its data."""
    open_ended = {
        section
        for layout in layouts
        for bit, section in enumerate(SECTIONS)
        if layout.sections >> bit & 1 and section not in layout.members
    }
    found = {one.field for layout in layouts for own in layout.members.values() for one in own}
    return [
        f"{field.section}.{field.name}"
        for field, given in settings.named_fields.items()
        if not (field in found or field.section in open_ended or given.ignore)
    ]


def _unused(layouts: Sequence[Layout]) -> list[str]:
    names = dict.fromkeys(name for layout in layouts for name in layout.unused)
    return [name for name in names if not name.startswith("__index_level_")]  # pandas' own
