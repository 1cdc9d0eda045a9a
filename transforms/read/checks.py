"""Errors, notes and the day of undated rows, from the layouts of all files together."""

from collections.abc import Mapping, Sequence
from datetime import date

from ..core.batch import ANY_TABLE, slice_column
from ..core.days import Days, today
from ..core.errors import UsageError
from ..core.fields import HEADER, SECTIONS, Field, Side, side_name
from ..core.text import closest, listed
from ..settings.models import Settings
from .arrow_types import ShapeError
from .layout import DOCUMENT_ROLES, VALUE_ROLES, Layout
from .records import Dating
from .tree import Table, walk


def choose_dating(
    layouts: Mapping[Side, Sequence[Layout]], settings: Settings, days: Days
) -> Dating:
    """Choose how rows get their day. If no prediction has a date, all rows count for one day."""
    labels, predictions = layouts["ground_truth"], layouts["predictions"]
    if not predictions or any(layout.dated for layout in predictions):
        in_parts = any(layout.value_rows for layout in predictions)
        grace = in_parts or any(layout.dated for layout in labels)
        corrections = in_parts and settings.predictions.revisions == "value"
        return Dating(settings.timezone, None, grace, corrections)
    if days.bounded and days.first != days.last:
        raise UsageError(
            "The predictions have no `processed_at` column and no `date=` folders, so they cannot "
            "be spread over several days. Give one --date, or name their time column in the "
            'settings: [predictions] columns = { processed_at = "..." }.'
        )
    return Dating(
        settings.timezone, days.last if days.last != date.max else today(settings.timezone)
    )


def check_fields_found(layouts: Sequence[Layout], empty_input: str | None = None) -> None:
    """Refuse a side whose columns were all passed over; it would score as empty documents."""
    if not any(layout.holds_fields for layout in layouts) and (unused := _unused(layouts)):
        if empty_input:
            raise ShapeError(f"no column is known to be a field, since {empty_input} has no rows.")
        raise ShapeError(
            "no column holds fields: there is no `header`, `line_items` or `entities`, nor `field` "
            f"with `value`. To score any of {listed(unused)} as a header field, name it in the "
            f"settings, as in [header.{unused[0]}]. To map columns, use [{layouts[0].side}] "
            'columns = { field = "...", value = "..." }. `docscore init` proposes settings.'
        )


def check_settings_apply(layouts: Mapping[Side, Sequence[Layout]], settings: Settings) -> None:
    """Refuse settings that name a column which no file has; that is nearly always a typing slip."""
    for side, of_side in layouts.items():
        found = {role for layout in of_side for role in layout.columns}
        checked = {
            *DOCUMENT_ROLES[side],
            "field",
            "line_item",
            "table",
            *SECTIONS,
            *settings.document_columns,
        }
        # In document rows, the roles of value rows may be members of structs.
        if all(layout.value_rows for layout in of_side):
            checked |= {*VALUE_ROLES} - ({"confidence"} if side == "ground_truth" else set())
        for role, name in settings.side(side).columns.items():
            if of_side and role in checked and not found & {role, slice_column(role)}:
                raise UsageError(
                    f"[{side}] columns maps `{role}` to `{name}`, but no file has that column. "
                    f"The columns not in use are {listed(_unused(of_side))}."
                )
    every = [layout for of_side in layouts.values() for layout in of_side]
    for name in settings.document_columns if all(layouts.values()) else ():
        if any(slice_column(name) in layout.columns for layout in every):
            continue
        if name not in settings.required_columns:
            _check_cluster_field(every, settings)
            continue
        key = "`slices`" if name in settings.slice_columns else "An override's `where`"
        raise UsageError(
            f"{key} names `{name}`, but neither input has that column. "
            f"The columns not in use are {listed(_unused(every))}."
        )


def _check_cluster_field(layouts: Sequence[Layout], settings: Settings) -> None:
    """Where the names of fields are data, only the run can tell whether `cluster_by` is one."""
    fields = {cell.field: None for layout in layouts for cell in layout.cells}
    any_name = any("header" in layout.open_sections for layout in layouts)
    if not (any_name or any(map(settings.clusters_by, fields))):
        name = settings.cluster_by or ""
        names = [*(field.name for field in fields if field.kind == HEADER), *_unused(layouts)]
        likely = closest(name, names)
        raise UsageError(
            f"`cluster_by` names `{name}`, but neither input has such a column, or such a header "
            "field that is not ignored. "
            + (f"Did you mean `{likely}`?" if likely else f"There are {listed(names)}.")
        )


def notes_on(
    layouts: Mapping[Side, Sequence[Layout]], settings: Settings, dating: Dating
) -> list[str]:
    labels, predictions = layouts["ground_truth"], layouts["predictions"]
    notes = [
        f"Columns of the {side_name(side)} not used: {listed(unused)}."
        for side, of_side in layouts.items()
        if (unused := _unused(of_side))
    ]
    if absent := _absent_fields([*labels, *predictions], settings):
        notes.append(f"The settings name fields that no file has: {listed(absent)}.")
    if fieldless := _unused([one for one in predictions if not one.holds_fields]):
        notes.append(
            f"In the prediction files that have {listed(fieldless)}, no column holds fields, so "
            "their documents count as empty predictions."
        )
    has_spans_and_values = any(one.columns.keys() >= {"value", "start"} for one in predictions)
    for bit, section in enumerate(SECTIONS):
        labelled = [layout.sections >> bit & 1 for layout in labels]
        if not all(labelled) and any(
            one.sections >> bit & 1 for one in predictions if not one.is_vendor
        ):
            which = "Some ground-truth files have" if any(labelled) else "The ground truth has"
            where = " for their documents" if any(labelled) else ""
            notes.append(f"{which} no column for `{section}`, so that section is left out{where}.")
            if section == "entities" and has_spans_and_values:
                notes[-1] += " A value row with `start` and `end` is an entity, whatever its value."
    predicted = {
        node.row.field for one in predictions for node in walk(one.nodes) if isinstance(node, Table)
    }
    others = (row for row in predicted if len(row.tables) == 1 and row.section not in SECTIONS)
    if lacking := sorted(
        row.section for row in others if not all(one.covers(row) for one in labels)
    ):
        notes.append(
            f"Tables that are left out where a label's file lacks them: {listed(lacking)}."
        )
    if dating.fixed_day:
        notes.append(f"The predictions carry no date, so every row counts for {dating.fixed_day}.")
    elif labels and not any(layout.dated for layout in labels):
        notes.append(
            "The ground truth has no `processed_at`, so crashes go unseen: "
            "a labelled document without a prediction is not counted."
        )
    return notes


def _absent_fields(layouts: Sequence[Layout], settings: Settings) -> list[str]:
    """Return the settings' fields that no schema has. Sections with names as data are skipped."""
    found = {cell.field.path for layout in layouts for cell in layout.cells}
    any_name = tuple(Field(s, "").path for layout in layouts for s in layout.open_sections)
    any_table = any(layout.sections & ANY_TABLE for layout in layouts)
    named = {f: given for one in settings.alternatives for f, given in one.named_fields.items()}
    return [
        field.path
        for field, given in named.items()
        if not (field.path in found or field.path.startswith(any_name) or given.ignore)
        and not (any_table and field.section not in SECTIONS)
    ]


def _unused(layouts: Sequence[Layout]) -> list[str]:
    return list(dict.fromkeys(".".join(path) for layout in layouts for path in layout.unused))
