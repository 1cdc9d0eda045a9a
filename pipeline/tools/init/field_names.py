"""Finding the columns that are fields, and pairing fields that the two sides name differently."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import pyarrow as pa

from docscore.transforms.core.fields import SECTIONS, Field, Side
from docscore.transforms.core.text import closest
from docscore.transforms.normalize.suggested_settings import TRIAL_LOCALES
from docscore.transforms.normalize.values import normalize
from docscore.transforms.read.arrow_types import element_type, is_map
from docscore.transforms.read.names import CONFIDENCE_SUFFIX, fold, tidy

from .columns import Roles, SampledColumn
from .documents import can_slice
from .draft import Draft, quoted
from .observed import Both, Values
from .structure import is_cell, members
from .words import SURE, fit, words

_SAME_FIELD = 0.25  # the share of values that must agree
_SURE_SHARE = 0.6
_MOST_VALUES = 400


def inspect_members(roles: Roles, draft: Draft) -> None:
    """Pair `total_conf` with `total`."""
    groups = [[column.name for column in roles.spare()]] if roles.flat else []
    for section in SECTIONS[:2]:
        if section not in roles.names:
            continue
        kind = roles[section].values.type
        if is_map(kind) or is_map(element_type(kind)):
            continue
        groups.append([member.name for member in members(kind)])

    for names in groups:
        by_words = {tuple(words(name)): name for name in names}
        for parts, name in by_words.items():
            for word, stem in ((parts[-1:], parts[:-1]), (parts[:1], parts[1:])):
                field = by_words.get(stem) if stem and fit(word[0], "confidence") else None
                if field and fold(name) != fold(field) + CONFIDENCE_SUFFIX:
                    draft.set((roles.side, "fields"), tidy(field) + CONFIDENCE_SUFFIX, name)


def flat_candidates(roles: Mapping[Side, Roles], draft: Draft) -> list[str]:
    """Return the names of the top-level columns that may be header fields."""
    settings = draft.settings()
    return [
        tidy(column.name)
        for side in roles
        if roles[side].flat
        for column in roles[side].spare(_can_be_field)
        if not fold(column.name).endswith(CONFIDENCE_SUFFIX)
        and column.name not in settings.side(side).renames
    ]


def _can_be_field(column: SampledColumn) -> bool:
    if column.in_path or not tidy(column.name) or not is_cell(column.values.type):
        return False
    return column.nested or bool(column.distinct)  # bytes that are not text have no values


def pair_fields(seen: Both, draft: Draft) -> dict[Field, Field]:
    """Map each predicted field that the labels name differently to the labels' field."""
    labels, predictions = seen.labels.values, seen.predictions.values
    shared = seen.shared_documents
    holders: dict[tuple[str, str, str], list[Field]] = defaultdict(list)
    sizes: dict[Field, int] = {}
    for field in sorted(labels) if predictions.keys() - labels.keys() else ():
        # A model may have had the labels' name for the field until some day.
        unanswered = shared.difference(seen.predictions.of(field).documents)
        if field in predictions and not unanswered.intersection(labels[field].documents):
            continue
        sizes[field], keys = _readings(labels[field], unanswered)
        for key in keys:
            holders[field.section, *key[:2]].append(field)

    shares: dict[tuple[Field, Field], float] = {}
    for field in sorted(predictions.keys() - labels.keys()):
        size, keys = _readings(predictions[field], shared)
        matches = {
            (true, document, text)
            for document, reading, text in keys
            for true in holders.get((field.section, document, reading), ())
        }
        hits = Counter(true for true, _, _ in matches)
        for true in sizes:
            share = min(1, hits[true] / max(1, size, sizes[true]))
            if true.section == field.section and _joined(true) == _joined(field):
                shares[field, true] = 1 + share
            elif share >= _SAME_FIELD and hits[true] >= min(3, len(shared)):
                common_words = {*words(true.name)} & {*words(field.name)}
                shares[field, true] = share + 0.01 if common_words else share

    paired: dict[Field, Field] = {}
    for (field, true), share in sorted(shares.items(), key=lambda item: -item[1]):
        if field not in paired and true not in paired.values():
            paired[field] = true
            _rename(field, true, share, seen, draft)
    for field in sorted(predictions.keys() - labels.keys() - paired.keys()):
        unmatched = sizes.keys() - predictions.keys() - {*paired.values()}
        free = sorted(true.name for true in unmatched if true.section == field.section)
        within = (name for name in free if _has_words_of(name, field.name))
        if alike := closest(field.name, free, cutoff=0.75) or next(within, None):
            if field.section == "header":  # or a model that is always wrong in it would score 1
                draft.describe(("header", alike), "")
            why = "the names are alike, but the sample's values are not"
            draft.suggest(("predictions", "fields"), alike, field.name, why)
    return paired


def _has_words_of(name: str, other: str) -> bool:
    """Tell whether one name is the other with more words, as `grand_total` is `total`."""
    fewer, more = sorted(({*words(name)}, {*words(other)}), key=len)
    return bool(fewer) and fewer <= more


def _rename(field: Field, true: Field, share: float, seen: Both, draft: Draft) -> None:
    why = f"{min(share, 1):.0%} of values agree"
    if _joined(field) == _joined(true):
        why = "the same name, spelled another way"
    # `fields` renames in every section, so a name that another section shares must stay.
    common = {one.name for one in seen.labels.values.keys() & seen.predictions.values.keys()}
    taken = draft.settings().predictions.renames
    if taken.get(field.name) == true.name:
        return
    if field.name not in common and field.name not in taken:
        names = [*(theirs for theirs, ours in taken.items() if ours == true.name), field.name]
        draft.set(("predictions", "fields"), true.name, names if names[1:] else field.name, why)
    elif true.name not in common:
        draft.set(("ground_truth", "fields"), field.name, true.name, why)
    else:
        draft.doubts.append(
            f"In `{field.section}`, {quoted(field.name)} seems to be the ground truth's "
            f"{quoted(true.name)}. Another section uses both names, so rename it in the files."
        )
        return
    if share < _SURE_SHARE:
        draft.doubts.append(f"Is {quoted(field.name)} the field {quoted(true.name)}? Only {why}.")


def choose_flat_fields(
    roles: Mapping[Side, Roles], seen: Both, paired: Mapping[Field, Field], draft: Draft
) -> set[str]:
    """Add the flat columns that are fields to the draft, and return their folded names."""
    with_confidence = {
        cell.field
        for layout in seen.predictions.layouts
        for cell in layout.cells
        if cell.confidence
    }
    renamed = draft.settings().ground_truth.renames
    columns = roles["ground_truth"].columns
    blank = {name for name, column in columns.items() if not (column.nested or column.distinct)}
    chosen: set[str] = set()
    for field in seen.predictions.values if any(side.flat for side in roles.values()) else ():
        true = paired.get(field, field)
        if field.section != "header":
            continue
        is_labeled = true in seen.labels.values or fold(true.name) in blank
        if field in with_confidence or (
            is_labeled and (field in paired or not _is_metadata(field, roles, seen))
        ):
            draft.describe(("header", renamed.get(true.name, true.name)), "")
            chosen |= {fold(field.name), fold(true.name)}
    return chosen


def ignore_metadata(roles: Mapping[Side, Roles], fields: set[str], draft: Draft) -> None:
    """Leave out the plain columns of both sides that are no fields, which the run would score."""
    labels, predictions = roles.values()
    slices = {*map(fold, draft.settings().slice_columns)}
    shared = {fold(column.name) for column in labels.spare()} - fields
    for column in predictions.spare(_can_be_field) if labels.flat and predictions.flat else ():
        name = fold(column.name)
        if name in shared and not name.endswith(CONFIDENCE_SUFFIX):
            if name not in slices:
                draft.set(("header", tidy(column.name)), "ignore", True, "taken for metadata")
            draft.doubts.append(
                f"{quoted(column.name)} is on both sides, but is taken for metadata and not "
                "scored. If a model extracts it, give it a table under [header] without `ignore`."
            )


def _is_metadata(field: Field, roles: Mapping[Side, Roles], seen: Both) -> bool:
    """Tell whether no model extracted this column, as the two sides never differ in it."""
    column = roles["predictions"].columns.get(fold(field.name))
    if column is None or not roles["predictions"].flat:
        return False
    if fit(field.name, "labeled_at") and column.has_time_of_day:
        return True
    shared = seen.shared_documents
    predicted = {pair for pair in seen.predictions.of(field).pairs() if pair[0] in shared}
    if column.nested or not predicted <= seen.labels.of(field).pairs():
        return False
    # A model may simply be right about it, so the name must say that it is metadata.
    named = SURE in (fit(field.name, "slice"), fit(field.name, "document_id"))
    few = len(column.distinct) == 1 or can_slice(column, roles["predictions"])
    return (named and len(seen.predictions.confidences) > 0) or (
        bool(fit(field.name, "slice")) and few
    )


def _joined(field: Field) -> str:
    return "".join(words(field.name))


def _readings(values: Values, shared: set[str]) -> tuple[int, set[tuple[str, str, str]]]:
    """Return the number of values, and (document, normalized, text) for each way to read them."""
    pairs = sorted(pair for pair in values.pairs() if pair[0] in shared)[:_MOST_VALUES]
    texts = pa.array([text for _, text in pairs], pa.string())
    keys = set()
    for kind in ("number", "date"):
        for locale in (None, *TRIAL_LOCALES):
            read = normalize(texts, type=kind, ignore_case=True, locale=locale).to_pylist()
            for (document, text), normalized in zip(pairs, read, strict=True):
                keys.add((document, normalized, text))
    return len(pairs), keys
