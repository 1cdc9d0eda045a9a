"""Validated settings, and the rules that they give each field."""

import hashlib
import json
import zoneinfo
from collections.abc import Iterable
from typing import Annotated, Any

import pydantic

from ..core.fields import ALL, HEADER, SECTIONS, Field, Side
from ..core.limits import MAX_SAMPLE_WEIGHT
from ..core.text import closest
from .base import LocaleName, SettingsTable, Share
from .fields import (
    FIELD_TABLES,
    FieldRule,
    FieldSettings,
    FieldTables,
    Notation,
    ValueType,
    is_free_text,
)
from .inputs import InputSettings
from .monitor import MonitorSettings
from .override import Override
from .toml import toml_key, toml_value

_SHARED_COLUMNS = ("document_id", "processed_at", *SECTIONS)
_VALUE_COLUMNS = ("field", "value", "line_item", "confidence", "start", "end", "type", "table")
ONE_SIDED_COLUMNS: dict[Side, tuple[str, ...]] = {
    "ground_truth": ("labeled_at", "sample_weight", "labeled_fields"),
    "predictions": ("model_version", "shadow", "auto_processed"),
}


class QualitySettings(SettingsTable):
    beta: Share = 0.5
    alpha: Share = 0.8
    gamma: Annotated[float, pydantic.Field(ge=0)] = 2


class AutomationSettings(SettingsTable):
    threshold: Share = 0.8
    target_error_rate: Annotated[float, pydantic.Field(gt=0, lt=1)] = 0.01
    audit_rate: Annotated[float, pydantic.Field(ge=1 / MAX_SAMPLE_WEIGHT, le=1)] | None = None
    window_days: Annotated[int, pydantic.Field(ge=1, le=366)] = 28
    independent_labels: bool = False
    reviewer_miss_rate: Annotated[float, pydantic.Field(ge=0, lt=1)] | None = None

    @property
    def target_in_labels(self) -> float:
        """The silent error rate that the labels may show, if the true one is to meet the target."""
        return self.target_error_rate * (1 - (self.reviewer_miss_rate or 0))


_DEFAULT_FIELD = FieldSettings()


class Settings(FieldTables):
    timezone: str = "UTC"
    locale: LocaleName | None = None
    slices: tuple[str | tuple[str, str], ...] = ()
    cluster_by: Annotated[str, pydantic.Field(pattern=r"\S")] | None = None
    default_type: ValueType = "auto"
    max_reject_rate: Share = 0.01
    store_values: bool = False
    quality: QualitySettings = QualitySettings()
    automation: AutomationSettings = AutomationSettings()
    monitor: MonitorSettings = MonitorSettings()
    ground_truth: InputSettings = InputSettings()
    predictions: InputSettings = InputSettings()
    override: tuple[Override, ...] = ()

    @pydantic.field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            zones = (zone for zone in zoneinfo.available_timezones() if "/" in zone)
            by_city = {zone.rpartition("/")[2]: zone for zone in sorted(zones)}
            meant = by_city.get(closest(name.rpartition("/")[2], by_city, cutoff=0.8) or "")
            raise ValueError(
                f'is not a time zone. Write a name such as "{meant or "Europe/Berlin"}"'
            ) from None
        return name

    @pydantic.field_validator("slices", mode="before")
    @classmethod
    def _usable_slices(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return given
        entries = [entry if isinstance(entry, list | tuple) else [entry] for entry in given]
        for columns in entries:
            named = all(isinstance(column, str) and column.strip() for column in columns)
            if not named or len(columns) not in (1, 2) or len(set(columns)) < len(columns):
                raise ValueError(
                    "must list column names or pairs of two different ones, such as "
                    '["customer", ["customer", "language"]]'
                )
            if ALL in columns:
                raise ValueError(
                    f'names "{ALL}", which stands for the whole and is always there. Remove it'
                )
        return [columns[0] if len(columns) == 1 else columns for columns in entries]

    @pydantic.model_validator(mode="after")
    def _known_columns(self) -> "Settings":
        for side, one_sided in ONE_SIDED_COLUMNS.items():
            known = (*_SHARED_COLUMNS, *one_sided, *_VALUE_COLUMNS, *self.document_columns)
            for name, in_files in self.side(side).columns.items():
                if name not in known:
                    raise ValueError(
                        f"{toml_key(side, 'columns', name)} = {toml_value(in_files)} "
                        + _unknown_column(name, in_files, known)
                    )
        return self

    @property
    def slicings(self) -> tuple[tuple[str, ...], ...]:
        """The one or two columns of each entry of `slices`, without repeats."""
        return tuple(dict.fromkeys((s,) if isinstance(s, str) else s for s in self.slices))

    @property
    def slice_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for columns in self.slicings for column in columns))

    @property
    def where_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for one in self.override for column in one.where))

    @property
    def required_columns(self) -> tuple[str, ...]:
        """The names that must be columns, unlike `cluster_by`, which may be a field."""
        return (*self.slice_columns, *self.where_columns)

    @property
    def document_columns(self) -> tuple[str, ...]:
        """The users' own columns that are read for each document."""
        cluster = [self.cluster_by] if self.cluster_by else []
        return tuple(dict.fromkeys((*self.required_columns, *cluster)))

    def clusters_by(self, field: Field) -> bool:
        """Tell whether `cluster_by` names this field, and no column."""
        names = (field.name.casefold(), field.path.casefold())
        return field.kind == HEADER and (self.cluster_by or "").casefold() in names

    def overridden(self, overrides: Iterable[Override]) -> "Settings":
        """Return the settings of the documents that these overrides apply to. Later ones win."""
        settings = self
        for override in overrides:
            settings = settings.model_copy(update=override.changes(settings))
        return settings

    def with_threshold(self, threshold: float) -> "Settings":
        automation = self.automation.model_copy(update={"threshold": threshold})
        return self.model_copy(update={"automation": automation})

    def with_uncritical(self, fields: Iterable[Field]) -> "Settings":
        """Return settings under which these fields, which have none yet, decide nothing."""
        tables = dict.fromkeys((field.path for field in fields), FieldSettings(critical=False))
        return self.model_copy(update={"tables": tables | self.tables})

    @property
    def alternatives(self) -> list["Settings"]:
        """These settings, and what each override alone makes of them."""
        return [self, *(self.overridden([one]) for one in self.override)]

    @property
    def named_fields(self) -> dict[Field, FieldSettings]:
        """The fields that have settings. Under `tables`, the last dot is taken to end the table."""
        named = {
            Field(s, name): given for s in SECTIONS for name, given in getattr(self, s).items()
        }
        in_tables = (path.rpartition(".")[::2] for path in self.tables if "." in path)
        return named | {Field(*path): self.tables[".".join(path)] for path in in_tables}

    def named_among(self, known: Iterable[Field]) -> dict[Field, FieldSettings]:
        """Return `named_fields`, each under the known field that has its path if there is one."""
        named = self.named_fields
        by_path = {field.path: field for field in sorted(known)} if named else {}
        return {by_path.get(field.path, field): given for field, given in named.items()}

    def given(self, field: Field) -> FieldSettings:
        """Return what the settings say of a field, or of the ignored table that holds it."""
        if not (self.header or self.line_items or self.entities or self.tables):
            return _DEFAULT_FIELD
        for table in field.tables:
            whole = self._at(Field(table, "").shown.section)
            if whole is not None and whole.ignore:
                return whole
        return self._at(field.path) or _DEFAULT_FIELD

    def names(self, field: Field) -> bool:
        return self._at(field.path) is not None

    def _at(self, path: str) -> FieldSettings | None:
        section, _, name = path.partition(".")
        in_section = getattr(self, section).get(name) if section in SECTIONS else None
        return in_section or self.tables.get(path)

    def side(self, side: Side) -> InputSettings:
        return self.predictions if side == "predictions" else self.ground_truth

    def rule(self, field: Field) -> FieldRule:
        """Return how a field is treated. All are critical unless some have `critical = true`."""
        given = self.given(field)
        keys = {
            k: v
            for table in (self.defaults, given)
            for k, v in vars(table).items()
            if v is not None
        }
        if "critical" not in keys:
            sections = (self.header, self.line_items, self.entities, self.tables)
            keys["critical"] = not any(one.critical for named in sections for one in named.values())
        keys["aliases"] = tuple(keys.get("aliases", {}).items())
        keys.setdefault("type", self.default_type)
        return FieldRule(
            Notation(**{key: keys[key] for key in Notation._fields if key in keys}),
            keys.get("compare") or ("levenshtein" if is_free_text(field) else "exact"),
            keys.get("repeats") == "merge",
            given.weight,
            given.required and not given.ignore,
            keys["critical"] and not given.ignore,
            given.ignore,
        )

    def locale_of(self, side: Side) -> str | None:
        return self.side(side).locale or self.locale

    @property
    def hash(self) -> str:
        """A hash of the settings that can change a day's sums."""
        unrelated = ("monitor", "slices", "cluster_by", "store_values", "max_reject_rate")
        exclude: dict[str, Any] = dict.fromkeys(unrelated, True)
        exclude["automation"] = {"target_error_rate", "window_days", "reviewer_miss_rate"}
        scoring = self.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
        for keys in (keys for name in FIELD_TABLES for keys in scoring.get(name, {}).values()):
            if keys.get("ignore_case") is False and not self.defaults.ignore_case:
                del keys["ignore_case"]  # it changes nothing
        given = {key: value for key, value in scoring.items() if value != {}}
        return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:12]


def _unknown_column(name: str, in_files: str, known: tuple[str, ...]) -> str:
    if in_files in known:
        return f"is the wrong way round. Write {toml_key(in_files)} = {toml_value(name)}"
    for side, one_sided in ONE_SIDED_COLUMNS.items():
        if name in one_sided:
            return f"is read from one side only. Move it to [{side}]"
    if meant := closest(name, known):
        return f"names no column that docscore reads. Did you mean {toml_key(meant)}?"
    return (
        f"names no column that docscore reads. Use one of {', '.join(map(toml_key, known))}; "
        "list a slice under `slices` first, and rename a field under `fields`"
    )
