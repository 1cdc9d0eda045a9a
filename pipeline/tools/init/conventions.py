"""Proposing a locale from how the sample writes numbers and dates."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from docscore.transforms.core.fields import Field

from .draft import Draft
from .field_rules import Kind
from .observed import Both, Observed

# One locale for each pair of conventions.
_LOCALES = {
    "en_US": ("decimal point", "month first"),
    "en_GB": ("decimal point", "day first"),
    "de_DE": ("decimal comma", "day first"),
}
# Stored numbers and dates are normalized by now, so they match none of these patterns.
_SIGNS: dict[Kind, dict[str, str]] = {
    "number": {
        "decimal comma": r"\d,(\d\d?|-+)(?![\d.,])|\d\.\d{3}[.,]\d|[1-9]0*\.000(?![\d.,])",
        "decimal point": r"\d\.\d?0(?![\d.,])|\d,\d{3}[.,]\d|[1-9]0*,000(?![\d.,])"
        r"|^[^\d-]+\d+\.\d\d$",
        "two ways": r"(?<![\d.,])[1-9]\d{0,2}(,\d{3}|\.\d\d0)(?![\d.,])",
    },
    "date": {
        "day first": r"^(1[3-9]|2\d|3[01])[/-]\d\d?[/-]\d{4}|^(1[3-9]|2\d|3[01])/|^\d\d?\.\d\d?\.",
        "month first": r"^\d\d?[/-](1[3-9]|2\d|3[01])[/-]\d\d",
        "two ways": r"^(0?[1-9]|1[0-2])[/-](0?[1-9]|1[0-2])[/-]\d\d",
    },
}
_RIVALS = {"decimal comma": "decimal point", "day first": "month first"}
_RIVAL_OF = _RIVALS | {other: one for one, other in _RIVALS.items()}
_MINORITY = 0.15  # a rival convention this common, on one side, makes that side mixed


def propose_locale(
    kinds: Mapping[Field, Kind],
    written: Both,
    agreement: Callable[[str | None], int],
    draft: Draft,
) -> None:
    """Set the locale from the raw texts in `written`. `agreement` counts a locale's matches."""
    sides = [_count_signs(side, kinds) for side in written]
    signs = sides[0] + sides[1]
    for one, other in _RIVALS.items():
        counts = [(side[one], side[other]) for side in sides]
        if any(min(pair) > _MINORITY * sum(pair) + 1 for pair in counts):
            draft.doubts.append(
                f"No `locale` is set, as the documents mix conventions ({one}: {signs[one]:,} "
                f"values; {other}: {signs[other]:,}). What reads two ways is compared as text."
            )
            return
    if not signs:
        return
    agreed = {locale: agreement(locale) for locale in (None, *_LOCALES)}
    best = max(_LOCALES, key=lambda name: (agreed[name], sum(signs[c] for c in _LOCALES[name])))
    gain = agreed[best] - agreed[None]
    shown = [convention for convention in _LOCALES[best] if signs[convention]]
    contradicted = any(signs[_RIVAL_OF[one]] > signs[one] for one in _LOCALES[best])
    why = " and ".join(_LOCALES[best])
    unshown = " or ".join(convention for convention in _LOCALES[best] if convention not in shown)
    plausible = gain == 0 and shown and not contradicted
    if gain > 0 or (plausible and (not unshown or "decimal comma" in shown)):
        draft.set((), "locale", best, why + (f"; {gain:,} more values agree" if gain else ""))
        draft.doubts.append(
            f'`locale = "{best}"` stands for {why}. Put your own country\'s if it differs'
            + (f"; no value proves {unshown}." if unshown else ".")
        )
        return
    if plausible:
        draft.suggest((), "locale", best, f"the sample shows {shown[0]}, but not {unshown}")
    if signs["two ways"]:
        draft.doubts.append(
            f"{signs['two ways']:,} numbers or dates read two ways, and the sample does not show "
            "which is meant. They are compared as text until you set `locale`."
        )


def _count_signs(seen: Observed, kinds: Mapping[Field, Kind]) -> Counter[str]:
    signs: Counter[str] = Counter()
    for field, values in seen.values.items():
        for sign, pattern in _SIGNS.get(kinds[field], {}).items():
            signs[sign] += sum(map(bool, map(re.compile(pattern).search, values.texts)))
    return +signs
