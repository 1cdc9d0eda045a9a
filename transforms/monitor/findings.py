"""Finding, among the tests that show drift, those that explain the others.

A fault in one customer also moves the whole and that customer's language. Only the first is named.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import divide
from . import signals
from .checks import Cell, Checks, Place, slicings_of

MOST_SLICES_NAMED = 10  # a change in more of them is a general one
_GENERAL = 0.4  # so is one that the other slices share to this degree
_CLEARLY, _CLEARLY_GENERAL = 2.5, 0.2  # or to this, if they clearly move, and without labels
_KNOWN_GENERAL = 0.125  # or to this, while an alert is open for the whole


@dataclass(frozen=True, eq=False)
class Drift:
    """A finding: one test that shows drift."""

    checks: Checks
    cell: Cell

    @property
    def place(self) -> Place:
        return self.checks.place(self.cell)

    @property
    def has_reference(self) -> bool:
        return bool(self.checks.evidence.has_reference[self.cell])

    @property
    def strength(self) -> float:
        return float(self.checks.evidence.t[self._compared_cell])

    @property
    def reference(self) -> float:
        return float(self.checks.evidence.reference[self._compared_cell])

    @property
    def _compared_cell(self) -> Cell:
        """A slice without a history takes its reference and its strength from the whole."""
        return self.cell if self.has_reference else (0, self.cell[1])

    @property
    def reference_model(self) -> str | None:
        version: str | None = self.checks.reference_models[self.cell[1]]
        return version

    @property
    def can_be_held(self) -> bool:
        """Whether its days may be kept out of the reference. Other changes become the norm."""
        model, _, signal, _ = self.place
        if not (self.has_reference and signal.faults):
            return False
        if signal is signals.VOLUME:  # customers come and go
            return self.cell[0] == 0
        neutral = signal.ideal is None and len(signal.faults) > 1  # a new version may differ
        return not neutral or self.reference_model == model.version

    @property
    def is_fault(self) -> bool:
        direction = np.sign(self.checks.within[self.cell])
        return self.can_be_held and direction in self.place.signal.faults

    @property
    def since(self) -> date:
        return self.checks.days[int(self.checks.first[self.cell])]

    def quality_beside(self) -> list["Drift"]:
        """Return the findings that quality fell too, in the same slice and field."""
        beside = (signals.F1, signals.CONFIDENT_ERRORS) if self.place.field else (signals.Q,)
        cells = (self.checks.cell(self.place._replace(signal=signal)) for signal in beside)
        return [
            Drift(self.checks, cell) for cell in cells if cell and self.checks.still_drifting(cell)
        ]

    def was_building_since(self, first_day: date) -> bool:
        """Tell whether the change has been under way since that day, and is only now clear."""
        checks, (row, column) = self.checks, self.cell
        size, mean = checks.moments.size[:-1, row, column], checks.moments.mean[:-1, row, column]
        since = np.array([day >= first_day for day in checks.days[:-1]], np.bool_)
        before, after = (divide(mean @ (size * d), size @ d) for d in (~since, since))
        return not (after - before) / (checks.evidence.today[self.cell] - before) < 0.25


def find(checks: Checks, open_places: Collection[Place]) -> tuple[list[Drift], list[Drift]]:
    """Return the findings, which are explanations and known causes that persist, and the notes."""
    faulty = [cell for place in open_places if (cell := checks.cell(place))]
    cells = {cell for cell in faulty if checks.still_drifting(cell)}
    notes = []
    for column in np.flatnonzero(checks.drifting.any(0)).tolist():
        general = _KNOWN_GENERAL if (0, column) in cells else _GENERAL
        for row in map(int, _explaining_rows(checks, column, general, {row for row, _ in faulty})):
            finding = Drift(checks, (row, column))
            beside = finding.quality_beside() if checks.minor[finding.cell] else [finding]
            if beside or finding.cell in cells:
                cells.update(one.cell for one in (finding, *beside))
            else:
                notes.append(finding)
    return [Drift(checks, cell) for cell in sorted(cells)], notes


def _explaining_rows(
    checks: Checks, column: int, general: float, faulty: Collection[int]
) -> Collection[int] | Array:
    evidence, signal = checks.evidence, checks.columns[column].signal
    drifting, effect = checks.drifting[:, column], checks.within[:, column].copy()
    weight, known = evidence.weight[:, column], evidence.has_reference[:, column]
    if signal is signals.MIX:  # one slice's gain is the others' loss
        return [int(np.argmax(drifting * (abs(effect) + 1e-6 * effect)))]
    if signal is signals.VOLUME:
        usual = np.maximum(evidence.expected[:, column], 1)
        weight, effect = usual / usual[0], effect / usual
    else:
        # What late labels could explain must not make one slice's fault seem general.
        effect -= np.sign(effect) * np.minimum(abs(effect), checks.bias_allowance[:, column])
        effect[~known] = evidence.today[~known, column] - evidence.expected[0, column]

    part = weight * effect * np.sign(effect[0])
    # The whole is added up from the slices, since its own test may pool other days than theirs.
    slicings = [rows for rows in slicings_of(checks.slices) if known[rows].any()]
    candidates = np.zeros_like(drifting)
    for rows in slicings:
        candidates[rows] = drifting[rows] | (drifting[0] & (part[rows] > abs(part[rows].sum()) / 2))
    if not candidates.any():
        return [0]
    best = int(np.argmax(np.where(candidates, weight * effect**2, -1)))
    rows = next(rows for rows in slicings if best in rows)
    siblings, rest = rows[candidates[rows]], rows[~candidates[rows]]

    here, elsewhere = (
        weight[some] @ effect[some] / weight[rows].sum() for some in (siblings, rest)
    )
    others = weight[rest].sum() / weight[rows].sum()
    if not signal.labeled and abs(elsewhere) > _CLEARLY * evidence.standard_error[0, column]:
        general = min(general, _CLEARLY_GENERAL)
    is_general = (
        others < 0.02
        or len(siblings) > MOST_SLICES_NAMED
        or elsewhere / others / effect[best] >= general
        or (drifting[0] and abs(here) < elsewhere * np.sign(effect[0]))
    )
    if best in faulty and 0 not in faulty:  # its known fault is the likelier cause
        is_general &= drifting[0] and others >= 0.02
    if signal is signals.VOLUME:  # slices may lose documents to a surge in another
        is_general &= checks.within[0, column] <= -checks.smallest_effect[0, column] / 2
    return [0] if is_general and known[0] else siblings
