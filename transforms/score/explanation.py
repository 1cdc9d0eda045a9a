"""One document's score, value by value."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from typing import Any

import numpy as np

from ..core.batch import MICROS
from ..core.fields import TABLE, Field, Model
from ..join.joined import Joined
from ..schema.tables import STATUSES
from ..settings.models import Settings
from .groups import Groups
from .line_items import Assigned, RowPairs
from .rules import table_names
from .scored import OUTCOMES, Scored
from .scorer import Assignment, score


@dataclass(frozen=True)
class ValueScore:
    """A true value, a predicted one, or both, as they were compared. An entity is `start:end`."""

    field: str
    true: str | None
    predicted: str | None
    confidence: float | None
    outcome: str  # correct, wrong, missing, spurious, or unchecked where no label covers it
    score: float | None  # None for entities and unchecked values, which are no part of Q
    weight: float


@dataclass(frozen=True)
class GroupScore:
    """The two headers, the entities, a pair of rows, or a row without a partner."""

    section: str
    depth: int  # 1 for the rows of a table, and more for those within rows
    true_line_item: int | None
    predicted_line_item: int | None
    score: float | None
    values: tuple[ValueScore, ...]


@dataclass(frozen=True)
class RowPair:
    section: str
    true_line_item: int
    predicted_line_item: int
    score: float


@dataclass(frozen=True)
class DocumentScore:
    document_id: str
    model_version: str
    shadow: bool
    day: date
    status: str
    q: float | None
    q_header: float | None
    q_line_items: float | None
    correct: int
    wrong: int
    missing: int
    spurious: int
    min_confidence: float | None
    automated: bool
    perfect: bool | None
    blocking_field: str | None  # the field that alone keeps the document from automation
    _details: "_Details" = field(repr=False, compare=False)
    unscored: tuple[str, ...] = ()  # what the label holds besides the values that were compared
    fault: str | None = None  # why the prediction could not be read

    @functools.cached_property
    def groups(self) -> tuple[GroupScore, ...]:
        """Every value, with line items paired for the most equal values."""
        return self._details.groups()

    @functools.cached_property
    def q_pairs(self) -> tuple[RowPair, ...]:
        """The line items as Q pairs them. Low confidences can make this differ from `groups`."""
        return self._details.row_pairs(self._details.tables.for_q)

    @property
    def q_rows(self) -> int:
        """What the total of `q_pairs` is divided by: the larger count of rows in each table."""
        tables = self._details.tables
        return int(tables.rows[tables.parent == self._details.local].sum())

    def as_dict(self) -> dict[str, Any]:
        figures = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        return figures | {
            "groups": [asdict(group) for group in self.groups],
            "q_pairs": [asdict(pair) for pair in self.q_pairs],
        }


def explain(joined: Joined, settings: Settings) -> list[DocumentScore]:
    """Score a few documents, and keep the details behind each figure."""
    trace: list[Assignment] = []
    scored = score(joined, settings, trace)
    places = [(part, local) for part in trace for local in range(len(part[0].rows))]
    faults = {(r["document_id"], *Model.of(r)): r["reason"] for r in joined.rejects.to_pylist()}
    scores = []
    for index, keys in enumerate(scored.keys.to_pylist()):
        part, local = places[index]
        unit = dict(zip(scored.units.dtype.names or (), scored.units[index].tolist(), strict=True))
        scores.append(
            DocumentScore(
                **{name: keys[name] for name in ("document_id", "model_version", "shadow", "day")},
                q=_number(unit["q"]),
                q_header=_number(unit["q_header"]),
                q_line_items=_number(unit["q_line_items"]),
                **{n: unit[n] for n in ("correct", "wrong", "missing", "spurious", "automated")},
                status=STATUSES[unit["status"]],
                min_confidence=_confidence(unit["min_confidence"]),
                perfect=None if unit["perfect"] < 0 else bool(unit["perfect"]),
                blocking_field=None if unit["blocker"] < 0 else scored.fields[unit["blocker"]].name,
                fault=faults.get((keys["document_id"], *Model.of(keys))),
                _details=_Details(scored, joined.variants[unit["variant"]], index, local, *part),
            )
        )
    return scores


_Place = tuple[int | None, int | None, float | None]  # true and predicted line item, and score


@dataclass(frozen=True)
class _Details:
    scored: Scored
    settings: Settings
    unit: int
    local: int  # the unit's place among those of `truth` and `predicted`
    truth: Groups
    predicted: Groups
    tables: Assigned
    for_outcomes: RowPairs

    def row_pairs(self, pairs: RowPairs) -> tuple[RowPair, ...]:
        first, end = self.truth.first_group[self.local : self.local + 2]
        chosen = (pairs.true_group >= first) & (pairs.true_group < end)
        true = self.truth.links[pairs.true_group[chosen]]
        predicted = self.predicted.links[pairs.predicted_group[chosen]]
        names = [Field(table, "").shown.section for table in table_names(self.scored.fields)]
        columns = (
            true["label"].tolist(),
            predicted["label"].tolist(),
            pairs.score[chosen].tolist(),
        )
        rows = sorted(zip(map(names.__getitem__, true["table"]), *columns, strict=True))
        return tuple(RowPair(*row) for row in rows)

    def groups(self) -> tuple[GroupScore, ...]:
        pairs = self.row_pairs(self.for_outcomes)
        by_true = {(pair.section, pair.true_line_item): pair for pair in pairs}
        by_predicted = {(pair.section, pair.predicted_line_item): pair for pair in pairs}
        header_score = _number(float(self.scored.units["q_header"][self.unit]))
        members: dict[tuple[str, int, _Place], list[ValueScore]] = defaultdict(list)
        for owner, line_item, value in self._values():
            section, missing = owner.shown.section, value.outcome == "missing"
            pair = (by_true if missing else by_predicted).get((section, line_item))
            place: _Place
            if owner.kind != TABLE:
                place = None, None, header_score if section == "header" else None
            elif pair:
                place = pair.true_line_item, pair.predicted_line_item, pair.score
            else:
                place = (line_item, None, None) if missing else (None, line_item, None)
                if value.score is not None:
                    value = replace(value, score=0.0)  # Q gives a row without a partner nothing
            if section == "entities":
                value = replace(value, score=None)
            members[section, len(owner.tables), place].append(value)
        groups = [
            GroupScore(section, depth, *place, tuple(sorted(values, key=lambda value: value.field)))
            for (section, depth, place), values in members.items()
        ]
        return tuple(sorted(groups, key=_reading_order))

    def _values(self) -> Iterator[tuple[Field, int, ValueScore]]:
        """Yield the predicted values and then the missing ones, with field and line item."""
        scored, arranged = self.scored, self.predicted.values
        errors = scored.errors[scored.errors["unit"] == self.unit]
        error_of = {int(error["predicted_cell"]): error for error in errors}
        cells = arranged["cell"] + np.int64(self.predicted.first_cell)
        credit = dict(zip(cells.tolist(), arranged, strict=True))
        for cell in range(*scored.predicted.first[self.unit : self.unit + 2]):
            number, line_item, micros, _ = scored.predicted.cells[cell].tolist()
            owner = scored.fields[number]
            weight = self.settings.rule(owner).weight
            text, outcome = scored.predicted.texts[cell].as_py(), OUTCOMES[scored.outcomes[cell]]
            true, points = None, None
            if outcome == "correct":
                true, points = text, float(credit[cell]["hit"]) / weight
            elif cell in error_of:
                error, miss = error_of[cell], credit[cell]["miss"] / weight
                if error["true_cell"] >= 0:
                    true = scored.truth.texts[error["true_cell"]].as_py()
                points = float(error["similarity"] if credit[cell]["levenshtein"] else miss)
            value = ValueScore(owner.name, true, text, _confidence(micros), outcome, points, weight)
            yield owner, line_item, value
        for cell in errors["true_cell"][errors["predicted_cell"] < 0]:
            number, line_item, _, _ = scored.truth.cells[cell].tolist()
            owner = scored.fields[number]
            weight = self.settings.rule(owner).weight
            true = scored.truth.texts[cell].as_py()
            yield owner, line_item, ValueScore(owner.name, true, None, None, "missing", 0.0, weight)


def _reading_order(group: GroupScore) -> tuple[int, str, bool, int]:
    true, predicted = group.true_line_item, group.predicted_line_item
    row = (predicted or 0) if true is None else true
    return Field(group.section, "").kind, group.section, true is None, row


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _confidence(micros: int) -> float | None:
    return None if micros < 0 else micros / MICROS
