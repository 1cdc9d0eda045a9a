"""What a day without an alert does and does not show, from its rows of `drift`."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ..core.days import WEEK
from ..core.fields import ALL, Row
from ..core.text import counted
from ..schema.monitoring import NOTE, SUSPECT
from .messages import slice_words, some_of, subject, where
from .rows import place_of
from .signals import CONFIDENT_ERRORS

SERIOUS = 0.3  # a field that is wrong this often must be visible, or the slice goes unwatched
_MOST_CHANGES = 3


def suspicions(drift: pa.Table) -> Iterator[str]:
    rows = _rows(drift, "status", SUSPECT)
    for row in sorted(rows, key=lambda row: row["adjusted_p_value"])[:_MOST_CHANGES]:
        yield f"{_change(row)} That is not yet an alert; further labels will tell."


def changes(drift: pa.Table) -> Iterator[str]:
    rows = _rows(drift, "status", NOTE)
    for row in rows[:_MOST_CHANGES]:
        yield f"{_change(row)} That is no alert, since no loss of quality was seen with it."
    if rest := rows[_MOST_CHANGES:]:
        yield f"The `drift` table has {counted(len(rest), 'more such change')}."


def visible_rise(drift: pa.Table) -> str | None:
    """Say what the labels could have shown over all live documents."""
    sizes = [size for (name, _), size in _detectable(drift).items() if name == ALL]
    if not sizes or sizes[0] > 1:
        return None
    return (
        f"The labels of the last {WEEK} days would probably have shown a field that was "
        f"confidently wrong in a further {sizes[0]:.0%} of all documents throughout. A newer or "
        "smaller fault may still be unseen."
    )


def unwatched(drift: pa.Table) -> str | None:
    """Name the live slices, largest first, in which even a serious fault would go unseen."""
    sizes = _detectable(drift)
    if not (blind := [slice_ for slice_, size in sizes.items() if size > SERIOUS]):
        return None
    which = "all documents" if blind[0][0] == ALL else some_of(map(slice_words, blind))
    return (
        f"Too few labels in the last {WEEK} days to show a field that is confidently wrong "
        f"{SERIOUS:.0%} of the time, for {which}."
    )


def lacks_reference(drift: pa.Table) -> bool:
    """Tell whether confident errors are counted, but have no earlier days to be held against."""
    running = drift.filter(pc.equal(drift["signal"], CONFIDENT_ERRORS.name))
    return bool(0 < running["reference"].null_count == len(running))


def _detectable(drift: pa.Table) -> dict[tuple[str, str], float]:
    """Return for each slice the rise in confident errors that would show under any live model."""
    rows = drift.filter(pc.invert(drift["shadow"]))
    volume = _rows(rows, "signal", "automation_rate")
    volume.sort(key=lambda row: (row["slice_name"] != ALL, -(row["documents"] or 0)))
    running = _rows(rows, "signal", CONFIDENT_ERRORS.name)
    if not running or lacks_reference(rows):
        return {}
    sizes = {(row["slice_name"], row["slice_value"]): 0.0 for row in volume if row["documents"]}
    for row in running:
        if (key := (row["slice_name"], row["slice_value"])) in sizes:
            sizes[key] = max(sizes[key], row["detectable_change"] or float("inf"))
    return sizes


def _rows(drift: pa.Table, column: str, value: str) -> list[Row]:
    return list(drift.filter(pc.equal(drift[column], value)).to_pylist())


def _change(row: Row) -> str:
    place = place_of(row)
    today, usual = (format(row[n] or 0, f"z{place.signal.style}") for n in ("today", "reference"))
    return f"{where(place)}, {subject(place)} is {today}, against {usual}."
