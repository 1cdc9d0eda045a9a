"""The day of each answer, where its value rows were written on more than one."""

import numpy as np

from ..core import segments
from ..core.arrays import Array, flags
from ..core.batch import NO_LINE_ITEM
from ..core.fields import NO_NAME
from ..core.hashing import combine, hash_values
from .records import Records
from .versions import first_of_each, numbered

RESTATED = 0.8  # rows that give this share of the earlier fields again are a whole new answer


def answer_days(records: Records, answer: Array, day: Array, corrections: bool) -> Array:
    """Return each record's day, or the day of the earlier answer that it goes on with.

    `answer` is equal for the records of one document and model, and negative for undatable ones.
    Only rows near one midnight go together, unless later rows may be `corrections`.
    """
    if flags(records.columns["whole"]).all():
        return day
    adjoins = records.columns["adjoins"].to_numpy()
    chosen = np.flatnonzero((answer >= 0) & (corrections | (adjoins != 0)))
    midnight = 0 if corrections else (day + (adjoins > 0))[chosen]
    story = numbered(combine(answer[chosen], midnight))
    on_days = np.bincount(story[first_of_each(story, day[chosen])])
    several = np.flatnonzero(on_days[story] > 1)
    if not len(several):
        return day
    several = several[np.lexsort((day[chosen[several]], story[several]))]
    chosen, story = chosen[several], story[several]
    first = segments.equal_segments(combine(story, day[chosen]))
    is_new = _restates(records, chosen, first, story[first[:-1]], spans=not corrections)
    is_new |= np.logical_or.reduceat(flags(records.columns["whole"])[chosen], first[:-1])
    begins = np.maximum.accumulate(np.where(is_new, first[:-1], 0))
    day = day.copy()
    day[chosen] = day[chosen[begins]].repeat(np.diff(first))
    return day


def _restates(records: Records, members: Array, first: Array, story: Array, spans: bool) -> Array:
    """Tell for each day's records, in order of story and day, whether they are a new answer.

    Rows are numbered anew in each answer, so only the header is compared if there is one.
    """
    cells = records.gather(members, first)
    # A row without a field says that the answer was empty. It deletes nothing.
    is_marker = np.array([field.name == NO_NAME for field in records.fields], bool)
    cells = cells.keep(~is_marker[cells.cells["field"]])
    sizes, found = np.diff(cells.first), cells.cells
    part, starts = segments.owners(sizes), segments.equal_starts(story)
    is_span = np.array([spans and field.section == "entities" for field in records.fields], bool)
    span = hash_values(cells) * is_span[found["field"]]
    place = combine(story[part], found["field"], found["line_item"], span)

    def earlier(counts: Array) -> Array:
        before = np.cumsum(counts) - counts
        return np.asarray(before - before[starts].repeat(np.diff(starts, append=len(story))))

    def count(kept: Array) -> tuple[Array, Array]:
        """Count the places that a day fills again, and those that its earlier days filled."""
        owner, places = part[kept], place[kept]
        filled = np.bincount(owner[first_of_each(places, owner)], minlength=len(story))
        fresh = np.bincount(owner[first_of_each(places)], minlength=len(story))
        return filled - fresh, earlier(fresh)

    in_header, anywhere = count(found["line_item"] == NO_LINE_ITEM), count(part >= 0)
    again, before = np.where(in_header[1] > 0, in_header, anywhere)
    return np.asarray((again >= RESTATED * before) | (sizes == 0))
