"""What all tables of the settings share."""

from typing import Annotated

import pydantic

Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Positive = Annotated[float, pydantic.Field(gt=0)]


def _known_locale(name: str) -> str:
    from babel import Locale, UnknownLocaleError  # slow to import, and often not needed

    try:
        return str(Locale.parse(name.strip().replace("-", "_")))
    except (UnknownLocaleError, ValueError):
        raise ValueError(
            'is not a locale. Write a language code, such as "de", "de_CH" or "en_US"'
        ) from None


LocaleName = Annotated[str, pydantic.AfterValidator(_known_locale)]


class SettingsTable(pydantic.BaseModel):
    """A table of settings. It refuses unknown keys, since a misspelt one would have no effect."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
