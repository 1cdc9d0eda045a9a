"""A day's tests of one model, or of the traffic, and which of them show drift."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.fields import Field, Model
from ..settings.models import Settings
from ..settings.monitor import MonitorSettings
from .evidence import Evidence, Moments
from .profile import WHOLE, Slice
from .signals import AUTOMATION, CONFIDENT_ERRORS, PRESENCE, SIGNALS, SILENT_ERRORS, Signal

_SHARES = {name: (s.share, s.slice_share or s.share) for name, s in SIGNALS.items()}
_ALL_SHARES = sum(map(sum, _SHARES.values()))
_NEARLY_ALWAYS, _VANISHED = 0.98, 0.05
_SUSPECT = 20  # times `significance`
_FOUR_IN_FIVE = 0.8416  # the normal quantile for a power of 80%

Cell = tuple[int, int]  # the row of a slice and the column of a series


class Series(NamedTuple):
    signal: Signal
    field: Field | None


class Place(NamedTuple):
    """What one test is about."""

    model: Model
    slice: Slice
    signal: Signal
    field: Field | None


@dataclass(frozen=True)
class Cause:
    """A test that explains an alert. The `drift` table carries these from one day to the next."""

    place: Place
    alert_id: str
    first_day: date  # the alert's
    last_day: date
    held_from: date | None
    is_open: bool = False  # its alert was, on the day before


@dataclass(frozen=True)
class Checks:
    model: Model
    slices: list[Slice]  # the whole first
    columns: list[Series]
    evidence: Evidence
    bias_allowance: Array  # how much of a change the label bias could explain
    eligible: Array  # tests that may open an alert
    days: list[date]  # today last
    moments: Moments  # [day, slice, column], without the columns of trends
    first: Array  # [slice, column]: the position of the first day that the test pools
    reference_models: Array  # of each column's whole; None for the traffic
    settings: Settings
    relabeled: bool = False  # today's labels were set aside

    @functools.cached_property
    def tested(self) -> Array:
        return np.asarray(self.evidence.has_today & self.evidence.has_reference)

    @functools.cached_property
    def within(self) -> Array:
        return np.asarray(self.evidence.today - self.evidence.expected)

    @functools.cached_property
    def harm(self) -> Array:
        """The size of the change or, if there is an ideal, how much further from it today is."""
        ideal = np.array([column.signal.ideal for column in self.columns], float)
        further = abs(self.evidence.today - ideal) - abs(self.evidence.expected - ideal)
        return np.where(np.isnan(ideal), abs(self.within), further - self.bias_allowance)

    @functools.cached_property
    def smallest_effect(self) -> Array:
        return smallest_effects(self.columns, self.evidence.expected, self.settings)

    @functools.cached_property
    def corrections(self) -> Array:
        """Bonferroni's factor for `p_value`. The whole has a share, and all slices another."""
        _, signal_of = np.unique([c.signal.name for c in self.columns], return_inverse=True)
        tests = self.tested[0], self.tested[1:].sum(0)
        counts = np.array([np.bincount(signal_of, of_column)[signal_of] for of_column in tests])
        shares = np.array([_SHARES[column.signal.name] for column in self.columns]).T
        sides = np.array([column.signal.sides for column in self.columns])
        factors = sides / 2 * np.maximum(counts, 1) * _ALL_SHARES / shares
        return np.repeat(factors, [1, len(self.slices) - 1], axis=0)

    @functools.cached_property
    def p_value(self) -> Array:
        """The two-sided p-value before correction; NaN where there was no test."""
        p_value = np.full(self.tested.shape, np.nan)
        if self.tested.any():
            from scipy.special import stdtr  # a run with no history is spared the import

            degrees, t = self.evidence.degrees[self.tested], self.evidence.t[self.tested]
            p_value[self.tested] = 2 * stdtr(degrees, -t)
        return p_value

    @functools.cached_property
    def adjusted_p_value(self) -> Array:
        return np.asarray(np.minimum(self.p_value * self.corrections, 1))

    @functools.cached_property
    def drifting(self) -> Array:
        significant = self.adjusted_p_value <= self.settings.monitor.significance
        return np.asarray(self.eligible & significant & (self.harm >= self.smallest_effect))

    @functools.cached_property
    def minor(self) -> Array:
        """Changes that are only a note, unless quality moves too."""
        falls, rises = (np.array([way in c.signal.notes for c in self.columns]) for way in (-1, 1))
        # Whether an optional field is there depends on who is sending, unless it has vanished.
        today, usual = self.evidence.today, self.evidence.expected
        optional = (usual > 0) & (usual < _NEARLY_ALWAYS) & (today > usual * _VANISHED)
        optional &= np.array([column.signal is PRESENCE for column in self.columns])
        return np.asarray(np.where(self.within < 0, falls, rises) | optional)

    @functools.cached_property
    def suspect(self) -> Array:
        """Running tests that are well on their way to an alert."""
        running = np.array([column.signal is CONFIDENT_ERRORS for column in self.columns])
        unusual = self.adjusted_p_value <= min(_SUSPECT * self.settings.monitor.significance, 0.5)
        return np.asarray(running & unusual & (self.harm >= self.smallest_effect))

    def still_drifting(self, cell: Cell) -> bool:
        """A known fault needs less proof than a new one, or its alert would flicker."""
        large = self.harm[cell] >= self.smallest_effect[cell] / 2
        return bool(large and self.eligible[cell] and self.p_value[cell] <= 0.01)

    def detectable(self, rows: Array, columns: Array) -> Array:
        """Return the smallest change in these cells that would alert four times in five."""
        cells, evidence = (rows, columns), self.evidence
        if not self.tested[cells].any():
            return np.full(len(rows), np.nan)
        from scipy.special import stdtrit

        level = self.settings.monitor.significance / self.corrections[cells]
        needed = _FOUR_IN_FIVE - stdtrit(evidence.degrees[cells], level / 2)
        error, step = evidence.standard_error[cells], evidence.smallest_step[cells]
        large = self.smallest_effect[cells] + _FOUR_IN_FIVE * error
        change = np.maximum(large, needed * error + needed**2 * step)
        return np.where(self.tested[cells], change + self.bias_allowance[cells], np.nan)

    def place(self, cell: Cell) -> Place:
        return Place(self.model, self.slices[cell[0]], *self.columns[cell[1]])

    def cell(self, place: Place) -> Cell | None:
        rows, columns = self._positions
        cell = rows.get(place.slice, -1), columns.get(Series(place.signal, place.field), -1)
        return cell if place.model == self.model and min(cell) >= 0 else None

    @functools.cached_property
    def _positions(self) -> tuple[dict[Slice, int], dict[Series, int]]:
        rows = {slice_: row for row, slice_ in enumerate(self.slices)}
        return rows, {column: number for number, column in enumerate(self.columns)}


def smallest_effects(columns: list[Series], reference: Array, settings: Settings) -> Array:
    """Return the smallest change from the reference that is worth an alert."""
    target = settings.automation.target_error_rate
    tied = {
        SILENT_ERRORS.effect: np.minimum(np.maximum(reference, target) / 4, 0.02),
        CONFIDENT_ERRORS.effect: np.maximum(np.minimum(reference, (1 - reference) / 4), 2 * target),
        AUTOMATION.effect: np.clip((1 - reference) / 6, 0.01, 0.05),
    }
    effect = np.array([column.signal.effect for column in columns])
    given = np.array([getattr(settings.monitor.effects, name) for name in effect], float)
    size = np.select([np.isnan(given) & (effect == name) for name in tied], [*tied.values()], given)
    scale = np.array([column.signal.scale for column in columns])
    scaled = {
        "relative": size * np.maximum(reference, 1),
        "presence": np.clip(0.75 * reference, np.where(reference > 0, size / 10, size), size),
        "script": np.maximum(size, 0.25 * np.minimum(reference, 1 - reference)),
    }
    return np.select([scale == name for name in scaled], list(scaled.values()), size)


def slicings_of(slices: Sequence[Slice]) -> list[Array]:
    """Return, for each slice name, the rows of its slices."""
    rows: dict[str, list[int]] = {}
    for row, (name, _) in enumerate(slices[1:], 1):
        rows.setdefault(name, []).append(row)
    return [np.array(numbers) for numbers in rows.values()]


def last_days(causes: Iterable[Cause]) -> dict[str, date]:
    """Return the last day on which each alert showed, by its id. An open one has none yet."""
    return dict(sorted((c.alert_id, date.max if c.is_open else c.last_day) for c in causes))


def held_days(
    causes: Sequence[Cause], days: Sequence[date], slices: list[Slice], columns: list[Series]
) -> Array:
    """Return a mask [day, slice, column] of the figures that a known fault has touched."""
    held = np.zeros((len(days), len(slices), len(columns)), np.bool_)
    numbers = {column: number for number, column in enumerate(columns)} if causes else {}
    ends = last_days(causes)
    for cause in causes:
        place = cause.place
        number = numbers.get(Series(place.signal, place.field))
        if cause.held_from and number is not None:
            during = [cause.held_from <= day <= ends[cause.alert_id] for day in days]
            touched = [not disjoint(place.slice, other) for other in slices]
            held[:, :, number] |= np.outer(during, touched).astype(np.bool_)
    return held


def clean_days(held: Array, usual: Array, settings: MonitorSettings) -> Array:
    """Mask the usual days that are not held. A trailing reference makes up with older days."""
    mask: Array = usual[:, None, None] & ~held
    if not settings.reference_start:
        touched = held.any(0)
        clean = ~held[:, touched]
        mask[:, touched] = clean & (np.cumsum(clean[::-1], axis=0)[::-1] <= settings.reference_days)
    return mask


def disjoint(first: Slice, second: Slice) -> bool:
    """Tell whether no document can be in both slices."""
    return first[0] == second[0] and first != second and WHOLE not in (first, second)
