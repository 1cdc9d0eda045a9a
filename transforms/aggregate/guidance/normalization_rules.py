"""Findings about wrong values that are the true ones in another spelling."""

from collections import Counter
from collections.abc import Iterator

from ...normalize.suggested_settings import SUGGESTIONS, TRIAL_LOCALES, Suggestion
from ...schema.metrics import true_values
from .findings import Finding, ModelSums, named, rounded_share

NOTICEABLE = 0.01  # of a field's true values
FEWEST_MENDED = 5  # unless they are most of the field's values
CLEAR_MAJORITY = 0.9  # of the values that call for some locale

_BY_TEXT = {str(mend): mend for mend in SUGGESTIONS}


def normalization_findings(model: ModelSums) -> Iterator[Finding]:
    examined = {
        field: Counter({_BY_TEXT.get(text, Suggestion()): count for text, count in counts.items()})
        for field, counts in model.spellings.items()
    }
    locale = _agreed_locale(sum(examined.values(), Counter()))
    for field, mends in examined.items():
        working = [m for m in mends if (locale in m.locales if m.locales else m.setting)]
        tried, mended, row = mends.total(), sum(mends[m] for m in working), model.fields[field]
        if 2 * mended <= tried:
            continue
        cost = rounded_share(row["wrong"] * mended / tried, true_values(row))
        if mended >= FEWEST_MENDED or cost > 0.5:
            settings = sorted({mend.setting for mend in working} - {""})
            advice = [f"`{setting}` under [{named(field)}]" for setting in settings]
            if any(mend.locales for mend in working):
                advice.append(f'the top-level `locale` (such as "{locale}")')
            yield Finding(
                "other_spelling",
                f"Where {named(field)} is wrong, it is mostly the true value spelled another way "
                f"({mended:,} of {tried:,} examined). To count those as correct, set "
                f"{' and '.join(advice)}.",
                field,
                casts_doubt=cost >= NOTICEABLE,
            )


def _agreed_locale(mends: Counter[Suggestion]) -> str | None:
    """One locale serves every field, so there is none where the documents mix conventions."""
    votes = {name: sum(n for m, n in mends.items() if name in m.locales) for name in TRIAL_LOCALES}
    best = max(votes, key=votes.__getitem__)
    needing = sum(count for mend, count in mends.items() if mend.locales)
    return best if votes[best] >= CLEAR_MAJORITY * needing else None
