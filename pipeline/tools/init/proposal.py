"""The steps of `docscore init`, from the two inputs to a draft of the settings."""

import functools
from collections.abc import Mapping

from docscore.transforms.core.days import EVERY_DAY
from docscore.transforms.core.errors import Doubt
from docscore.transforms.core.fields import SIDES, Field, Side, side_name
from docscore.transforms.core.text import listed
from docscore.transforms.read.checks import choose_dating, notes_on
from docscore.transforms.settings.fields import FIELD_TABLES, FieldSettings, settings_key
from docscore.transforms.settings.models import Settings

from . import documents, field_names, field_rules, overrides
from .clusters import propose_cluster
from .columns import Roles, columns_of
from .document_columns import date_labels, explain_copies, find_document_columns
from .draft import Draft
from .field_rules import Kind, propose_locale
from .files import open_sides
from .observed import Both, Sample, observe
from .sample import Candidates, sample_documents
from .structure import find_layout


def propose_settings(ground_truth: str, predictions: str, given: Settings | None = None) -> Draft:
    """Draft the settings. Each step reads the sample under what the earlier ones proposed."""
    draft = Draft()
    locations = dict(zip(SIDES, (ground_truth, predictions), strict=True))
    sources, roles = open_sides(locations, given or Settings(), draft)
    sample = sample_documents(sources, {side: roles[side].names["document_id"] for side in SIDES})
    _propose_columns(roles, sample, draft)
    _propose_names(roles, sample, draft)
    _propose_fields(roles, sample, draft)
    propose_cluster(roles, observe(sample, draft.settings()), draft)
    seen = observe(sample, draft.settings())
    _report(sources, seen, draft)
    shorter = draft.without_empty_tables()
    same = [side.values.keys() for side in observe(sample, shorter.settings())]
    return shorter if same == [side.values.keys() for side in seen] else draft


def _propose_columns(roles: Mapping[Side, Roles], sample: Sample, draft: Draft) -> None:
    for side, side_roles in roles.items():
        side_roles.columns = {**side_roles.columns, **columns_of(sample[side])}
    shared = roles["ground_truth"].columns.keys() & roles["predictions"].columns.keys()
    for side_roles in roles.values():
        find_layout(side_roles, shared)
        find_document_columns(side_roles)
        field_names.inspect_members(side_roles, draft)
    date_labels(roles["ground_truth"], roles["predictions"])
    for side_roles in roles.values():
        explain_copies(side_roles)
    documents.propose_timezone(roles["predictions"], draft)


def _propose_names(roles: Mapping[Side, Roles], sample: Sample, draft: Draft) -> None:
    settings = draft.settings()
    flat = dict.fromkeys(field_names.flat_candidates(roles, draft), FieldSettings())
    any_scale = settings.predictions.model_copy(update={"confidence_scale": documents.TRIAL_SCALE})
    trial = {"default_type": "text", "header": flat | settings.header, "predictions": any_scale}
    seen = observe(sample, settings.model_copy(update=trial))
    documents.propose_scale(seen.predictions, draft)
    for side, observed in zip(roles, seen, strict=True):
        documents.propose_revisions(side, observed, draft)
    paired: dict[Field, Field] = {}
    for answers in seen.predictions.by_model:  # each may have names of its own
        paired |= field_names.pair_fields(Both(seen.labels, answers), draft)
    flat_fields = field_names.choose_flat_fields(roles, seen, paired, draft)
    documents.propose_slices(roles, flat_fields, draft)
    field_names.ignore_metadata(roles, flat_fields, draft)


def _propose_fields(roles: Mapping[Side, Roles], sample: Sample, draft: Draft) -> None:
    settings = draft.settings()
    written = observe(sample, settings.model_copy(update={"default_type": "text"}))
    kinds = field_rules.classify(written)

    @functools.cache
    def typed(locale: str | None) -> Both:
        return observe(sample, _with_types(settings, kinds).model_copy(update={"locale": locale}))

    def read_as(labels: str | None, predictions: str | None) -> Both:
        return Both(typed(labels).labels, typed(predictions).predictions)

    doubts = propose_locale(
        kinds, written, lambda *pair: sum(map(read_as(*pair).agreement, kinds)), draft
    )
    settings_so_far = draft.settings()
    plain = observe(sample, settings_so_far)
    field_rules.propose_rules(kinds, read_as(*map(settings_so_far.locale_of, SIDES)), plain, draft)
    overrides.propose_locales(roles, typed, draft)
    draft.doubts += [] if draft.overrides else doubts


def _with_types(settings: Settings, kinds: Mapping[Field, Kind]) -> Settings:
    tables = {name: {**getattr(settings, name)} for name in FIELD_TABLES}
    for field, kind in kinds.items():
        table, *steps = settings_key(field)
        tables[table][".".join(steps)] = FieldSettings(type=field_rules.VALUE_TYPES.get(kind))
    return settings.model_copy(update=tables)


def _report(sources: Mapping[Side, Candidates], seen: Both, draft: Draft) -> None:
    lines = []
    for (side, source), sampled in zip(sources.items(), seen, strict=True):
        name = side_name(side)
        if not sampled.values:
            draft.doubts.insert(
                0,
                f"No field was found in the {name}. Map `header`, or `field` and `value`, under "
                f"[{side}.columns], or name each flat column in a table such as [header.total].",
            )
        layouts = {"value rows" if one.value_rows else "document rows" for one in sampled.layouts}
        lines += [
            f"{name.capitalize()}: {source.files:,} file(s) of {' and '.join(sorted(layouts))}; "
            f"sampled {len(sampled.documents):,} documents with {len(sampled.values):,} fields.",
            *(note for note in source.notes if not isinstance(note, Doubt)),
        ]
        draft.doubts += [note for note in source.notes if isinstance(note, Doubt)]
        for reason, count in sampled.reasons.most_common(3):
            draft.doubts.append(f"{count:,} sampled records of the {name} are rejected: {reason}.")
    if shared := seen.shared_documents:
        pairs = (pair for values in seen.labels.values.values() for pair in values.pairs())
        true = sum(document in shared for document, _ in pairs)
        found = sum(map(seen.agreement, seen.labels.values)) / max(1, true)
        lines.append(
            f"{len(shared):,} sampled documents are on both sides. Under these settings"
            f"{' but for the overrides' if draft.overrides else ''}, "
            f"{found:.0%} of the labelled values that they score were predicted by some model."
        )
    else:
        draft.doubts.insert(
            0,
            "No sampled document is on both sides, so fields could not be paired by their values. "
            "Check that `document_id` is the right column, and spelled alike, on each side.",
        )
    draft.doubts[:0] = _unscored(seen, {name for where, _ in draft.overrides for name in where})
    settings = draft.settings()
    layouts_by_side = {side: one.layouts for side, one in zip(sources, seen, strict=True)}
    dating = choose_dating(layouts_by_side, settings, EVERY_DAY)
    draft.seen[:0] = [*lines, *notes_on(layouts_by_side, settings, dating)]


def _unscored(seen: Both, where_columns: set[str]) -> list[str]:
    """Say which labelled fields these settings leave out, and which they never match."""
    doubts = []
    unused = {field.name for layout in seen.labels.layouts for field in layout.unused.values()}
    if unused := unused - where_columns:
        doubts.append(
            f"The labels' {listed(sorted(unused))} would not be scored. Make each a field, or "
            "give it a table such as [header.NAME] with `ignore = true`."
        )
    shared = seen.shared_documents
    labeled = (
        f for f, values in seen.labels.values.items() if shared.intersection(values.documents)
    )
    unmatched = [field.path for field in labeled if not seen.agreement(field)]
    if unmatched and not where_columns:  # the sample is read without the overrides
        doubts.append(f"No sampled value of {listed(unmatched)} equals a predicted one.")
    return doubts
