"""A day's sums, reduced to the dense arrays that the monitor compares."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..aggregate.rates import field_f1
from ..core.arrays import Array, decoded
from ..core.fields import ALL, NONE, Field, Model
from ..schema import sums as kinds
from ..schema.declaration import FIELD_KEYS, GROUP_KEYS, MODEL_KEYS, SLICE_KEYS, SumKind
from ..stats.group_by import find_rows, group_rows, numbers, total
from ..stats.ratio import Ratio, divide, share
from ..store.sums import Sums
from . import signals
from .evidence import Moments

# Only a model's largest slices are kept, so that two months of days fit in memory.
MOST_SLICES = 1_000
MOST_SLICE_FIELDS = 12_500

Slice = tuple[str, str]
WHOLE: Slice = (ALL, ALL)
TRAFFIC = Model(ALL, False)  # stands for all live models together

_BIAS_SUMS = ("doubt_sum", "doubt_squares", "doubt_labeled", "reviewed", "reviewed_labeled")
TOTALS = ("documents", "weight", "weight_squared", *_BIAS_SUMS)


@dataclass(frozen=True)
class ModelProfile:
    """One model's day. Arrays end in an empty slice and field, which stand for absent ones."""

    model: Model
    slices: dict[Slice, int]  # the whole first
    fields: dict[Field, int]
    moments: Array  # [moment, slice, SLICE_SIGNALS and then each field's FIELD_SIGNALS]
    levels: Array  # [measure of LEVEL_SUMS, slice, bin]
    totals: Array  # [TOTALS, slice], to measure label bias
    all_slices: int  # the number of slices, including those not kept
    threshold: float = 0


@dataclass(frozen=True)
class Profile:
    settings_hash: str
    models: dict[Model, ModelProfile]
    slices: dict[Slice, int]  # of the live traffic, the whole first
    traffic: Array  # [documents or unanswered ones, slice], ending in an empty slice
    rejected: int

    @functools.cached_property
    def slice_names(self) -> set[str]:
        return {name for name, _ in self.slices}

    @functools.cached_property
    def largest_slices(self) -> dict[Slice, int]:
        slices, counts = list(self.slices)[1:], self.traffic[0, 1:-1]
        return {slices[n]: int(counts[n]) for n in np.argsort(-counts, kind="stable")[:MOST_SLICES]}

    @property
    def served(self) -> ModelProfile | None:
        """The live model with the most documents."""
        live = (profile for model, profile in self.models.items() if not model.shadow)
        return max(live, key=lambda profile: profile.totals[0, 0], default=None)


def reduce_day(sums: Sums, settings_hash: str, threshold: float = 0) -> Profile:
    """Days are compared if their hashes are equal, and in some signals only at one threshold."""
    groups = sums[kinds.DOCUMENT_SUMS]
    model_of, models = group_rows(groups, MODEL_KEYS)
    slice_of, distinct = group_rows(groups, SLICE_KEYS)
    names: list[Slice] = _tuples(distinct)
    whole = names.index(WHOLE) if names else -1
    owners = {
        kind: find_rows(sums[kind], groups, GROUP_KEYS)
        for kind in kinds.MONITORED_KINDS
        if kind not in (kinds.DOCUMENT_SUMS, kinds.REJECT_SUMS)
    }
    profiles = {}
    for number, model in enumerate(Model(*key) for key in _tuples(models)):
        if model.version != NONE:
            rows = np.flatnonzero(model_of == number)
            rows = rows[np.lexsort((slice_of[rows], slice_of[rows] != whole))]
            slices = [names[index] for index in slice_of[rows]]
            profile = _Reduction(sums, owners, rows).profile(model, slices)
            profiles[model] = replace(profile, threshold=threshold)

    live = ~numbers(groups, "shadow")
    counts = [numbers(groups, name) * live for name in ("documents", "no_prediction")]
    traffic = np.array([total(slice_of, count, len(names) + 1) for count in counts])
    others = [index for index in np.flatnonzero(traffic[0]).tolist() if index != whole]
    live_slices = {WHOLE: 0} | {names[index]: row for row, index in enumerate(others, 1)}
    rejects = sums[kinds.REJECT_SUMS]
    rejected = int(numbers(rejects, "rejected")[~numbers(rejects, "shadow")].sum())
    return Profile(settings_hash, profiles, live_slices, traffic[:, [whole, *others, -1]], rejected)


def positions(wanted: Sequence[Any], index: dict[Any, int]) -> Array:
    """Return the position of each key, or -1, which is the empty place at the end."""
    return np.array([index.get(key, -1) for key in wanted], np.int64)


def most_slices(fields: int) -> int:
    """Return how many slices are kept, with the whole, for a model with so many fields."""
    return 1 + min(MOST_SLICES, MOST_SLICE_FIELDS // max(fields, 1))


class _Reduction:
    """One model's rows of each kind, scattered into arrays."""

    def __init__(self, sums: Sums, owners: dict[SumKind, Array], rows: Array) -> None:
        self.sums, self.owners, self.groups = sums, owners, sums[kinds.DOCUMENT_SUMS]
        self.rows = rows  # the model's groups, the whole first
        self.slot = np.full(len(self.groups) + 1, -1)  # each group's slice

    def profile(self, model: Model, slices: list[Slice]) -> ModelProfile:
        of_whole = [
            self.sums[kind].select(FIELD_KEYS).filter(self.owners[kind] == self.rows[0])
            for kind in (kinds.TRAIT_SUMS, kinds.FIELD_SUMS)
        ]
        fields = group_rows(pa.concat_tables(of_whole), FIELD_KEYS)[1]
        by_size = np.argsort(-numbers(self.groups, "documents")[self.rows], kind="stable")
        kept = np.sort(by_size[: most_slices(len(fields))])
        self.rows = self.rows[kept]
        self.slot[self.rows] = np.arange(len(kept))

        sums = self._scatter(kinds.DOCUMENT_SUMS) | self._scatter(kinds.SIGNAL_SUMS)
        by_field = self._field_moments(fields, sums)
        levels = self._scatter(
            kinds.LEVEL_SUMS, numbers(self.sums[kinds.LEVEL_SUMS], "bin"), kinds.BINS
        )
        moments = [_slice_moments(sums), by_field.reshape(*by_field.shape[:2], -1)]
        return ModelProfile(
            model,
            {slices[index]: row for row, index in enumerate(kept)},
            {Field(*key): column for column, key in enumerate(_tuples(fields))},
            np.concatenate(moments, axis=2, dtype=np.float32),
            np.array(list(levels.values()), np.float32),
            np.array([sums[name][:, 0] for name in TOTALS]),
            len(slices),
        )

    def _field_moments(self, fields: pa.Table, sums: dict[str, Array]) -> Array:
        def by_field(kind: SumKind) -> dict[str, Array]:
            columns = find_rows(self.sums[kind], fields, FIELD_KEYS)
            return self._scatter(kind, columns, len(fields) + 1)

        traits = by_field(kinds.TRAIT_SUMS)
        present, documents = traits["predicted_documents"], sums["documents"]
        moments = {signals.PRESENCE: Moments.of_sums(documents + 0 * present, present, present)}
        # An entity's text is its span, which has no shape.
        has_text = [section != "entities" for section in fields["section"].to_pylist()]
        with_text = present * np.array([*has_text, False])
        for signal in signals.SCRIPT_SIGNALS:
            moments[signal] = Moments.of_sums(with_text, traits[signal.name], traits[signal.name])
        for signal in signals.TRAIT_SIGNALS:
            size = traits["rated_documents"] if signal in signals.CONFIDENCE_SIGNALS else with_text
            moments[signal] = _mean_of(traits, signal.name, size)
        moments = {signal: _in_clusters(one, sums) for signal, one in moments.items()}
        moments[signals.F1] = Moments.of_ratio(field_f1(by_field(kinds.FIELD_SUMS)))
        errors = by_field(kinds.CONFIDENT_ERROR_SUMS)["independent_errors"]
        labels = sums["independent_labels"] + 0 * errors
        moments[signals.CONFIDENT_ERRORS] = Moments.of_sums(labels, errors, errors)
        return np.moveaxis(np.array([moments[signal] for signal in signals.FIELD_SIGNALS]), 0, -1)

    def _scatter(
        self, kind: SumKind, columns: Array | None = None, width: int = 1
    ) -> dict[str, Array]:
        """Return each measure of a kind of sums as an array [slice, column]."""
        rows = self.slot[self.owners.get(kind, np.arange(len(self.groups)))]
        kept = np.flatnonzero(rows >= 0)
        place = rows[kept] * width + (0 if columns is None else columns[kept])
        dense = np.zeros((len(kind.measures), (len(self.rows) + 1) * width))
        for measure, name in zip(dense, kind.measure_names, strict=True):
            measure[place] = numbers(self.sums[kind], name)[kept]
        return dict(zip(kind.measure_names, dense.reshape(len(dense), -1, width), strict=True))


def _slice_moments(sums: dict[str, Array]) -> Array:
    documents, automated = sums["documents"], sums["automated"]
    moments = {
        signals.AUTOMATION: _in_clusters(Moments.of_sums(documents, automated, automated), sums),
        signals.LINE_ITEMS: _in_clusters(_mean_of(sums, "line_items", documents), sums),
        signals.SILENT_ERRORS: _as_trials(Ratio.of(sums, signals.SILENT_ERRORS.name)),
        signals.ESTIMATE_GAP: Moments(*np.zeros((4, *documents.shape))),  # needs other days
    }
    columns = [
        moments.get(s) or Moments.of_ratio(Ratio.of(sums, s.name)) for s in signals.SLICE_SIGNALS
    ]
    return np.concatenate(columns, axis=2)


def _in_clusters(moments: Moments, sums: dict[str, Array]) -> Moments:
    """Count a cluster's documents for less. Days of format 1 know no clusters."""
    worth = share(sums["independent_documents"], sums["documents"])
    return moments._replace(size=moments.size * np.where(worth > 0, worth, 1))


def _as_trials(ratio: Ratio) -> Moments:
    """Shares are tested by their size alone, so it must bear what clusters add to the variance."""
    moments = Moments.of_ratio(ratio)
    plain = Moments.of_ratio(ratio._replace(nn=ratio.nd))
    return plain._replace(size=plain.size * divide(plain.variance, moments.variance, empty=1))


def _mean_of(sums: dict[str, Array], name: str, size: Array) -> Moments:
    return Moments.of_sums(size, sums[f"{name}_sum"], sums[f"{name}_squares"])


def _tuples(table: pa.Table) -> list[Any]:
    columns = (decoded(column.combine_chunks()).to_pylist() for column in table.columns)
    return list(zip(*columns, strict=True))
