"""Settings for some documents, such as those of one country."""

from typing import Any

import pydantic

from .base import LocaleName, SettingsTable
from .fields import FIELD_TABLES, FieldTables, ValueType
from .toml import toml_value


class SideOverride(SettingsTable):
    locale: LocaleName | None = None


class Override(FieldTables):
    where: dict[str, tuple[str, ...]]  # each column must hold one of its values, in any case
    locale: LocaleName | None = None
    default_type: ValueType | None = None
    ground_truth: SideOverride = SideOverride()
    predictions: SideOverride = SideOverride()

    @pydantic.field_validator("where", mode="before")
    @classmethod
    def _values_as_text(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        lists = {key: one if isinstance(one, list | tuple) else [one] for key, one in given.items()}
        plain = (
            values and all(isinstance(v, str | int) for v in values) for values in lists.values()
        )
        if not (lists and all(plain)):
            raise ValueError(
                'must give columns their values in quotes, as in { country = ["GB", "IE"] }'
            )
        return {key: [str(value).strip().lower() for value in lists[key]] for key in lists}

    @pydantic.model_validator(mode="after")
    def _reads_nothing_more(self) -> "Override":
        for given in (one for name in FIELD_TABLES for one in getattr(self, name).values()):
            if "ignore" in given.model_fields_set and not given.ignore:
                raise ValueError("cannot set ignore = false. Ignore the field in overrides only")
        return self

    @property
    def title(self) -> str:
        return toml_value({name: [*values] for name, values in self.where.items()})

    @pydantic.model_serializer(mode="wrap")
    def _only_what_was_given(self, serialize: Any) -> dict[str, Any]:
        """Keep a `required = false` that was written, and leave out one that was not."""
        fields = {
            name: {
                path: one.model_dump(mode="json", exclude_unset=True)
                for path, one in tables.items()
            }
            for name in FIELD_TABLES
            if (tables := getattr(self, name))
        }
        return dict(serialize(self)) | fields

    def changes(self, settings: Any) -> dict[str, Any]:
        """Return the top-level keys of `settings` that this override changes, with their values."""
        changed = {
            key: getattr(self, key) for key in ("locale", "default_type") if getattr(self, key)
        }
        for name in ("defaults", "ground_truth", "predictions"):
            given = {key: value for key, value in getattr(self, name) if value is not None}
            changed[name] = getattr(settings, name).model_copy(update=given)
        for name in FIELD_TABLES:
            changed[name] = tables = dict(getattr(settings, name))
            for path, one in getattr(self, name).items():
                keys = {key: getattr(one, key) for key in one.model_fields_set}
                tables[path] = tables.get(path, one).model_copy(update=keys)
        return changed
