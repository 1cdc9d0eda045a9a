"""Proposing a locale for each kind of document, where the documents mix conventions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from docscore.transforms.core.fields import Side
from docscore.transforms.normalize.suggested_settings import TRIAL_LOCALES

from .columns import Roles, SampledColumn
from .documents import can_slice
from .draft import Draft, quoted
from .observed import Both

_FEWEST_GAINED = 3  # values that agree only with the overrides


def propose_locales(
    roles: Mapping[Side, Roles], read_as: Callable[[str | None], Both], draft: Draft
) -> None:
    """Find the column by whose values a choice of locale makes the most values agree."""
    settings = draft.settings()
    if settings.ground_truth.locale or settings.predictions.locale:
        return
    agreeing = {
        locale: _by_document(read_as(locale)) for locale in (settings.locale, *TRIAL_LOCALES)
    }

    def choose(column: SampledColumn, side: Roles) -> tuple[int, str, dict[str, list[str]]]:
        """Return the values gained, the column's name, and its values for each locale."""
        documents: dict[str, list[str | None]] = {}
        for document, texts in side.by_document(column).items():
            for text in filter(None, texts):
                documents.setdefault(text, []).append(document)
        gain, chosen = 0, defaultdict(list)
        for text in sorted(documents):
            totals = {one: sum(agreeing[one][d] for d in documents[text]) for one in agreeing}
            best = max(totals, key=totals.__getitem__)
            if best and best != settings.locale:
                gain += totals[best] - totals[settings.locale]
                chosen[best].append(text)
        return gain, column.name, chosen

    options = (
        choose(c, side) for side in roles.values() for c in side.spare() if can_slice(c, side)
    )
    gain, name, chosen = max(options, key=lambda option: option[0], default=(0, "", {}))
    if gain >= _FEWEST_GAINED:
        draft.overrides += [({name: texts}, locale) for locale, texts in chosen.items()]
        draft.doubts.append(
            f"The [[override]] tables choose a locale by {quoted(name)}, so that {gain:,} more "
            "values agree. Add those of its values that the sample lacks."
        )


def _by_document(seen: Both) -> Counter[str | None]:
    shared = (
        seen.labels.of(f).pairs() & seen.predictions.of(f).pairs() for f in seen.labels.values
    )
    return Counter(document for pairs in shared for document, _ in pairs)
