"""What kind of thing each field holds, and the field settings and locale that follow from that."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.batch import ANY_TABLE
from docscore.transforms.core.fields import HEADER, SIDES, Field
from docscore.transforms.normalize.notation import rounded, without_punctuation, without_spaces
from docscore.transforms.normalize.suggested_settings import CENTS, PLACEHOLDERS, TRIAL_LOCALES
from docscore.transforms.normalize.values import fold_case, normalize
from docscore.transforms.settings.fields import ValueType, settings_key
from docscore.transforms.settings.models import Settings
from docscore.transforms.settings.toml import toml_key

from .draft import Draft, quoted
from .observed import Both, Observed, Values
from .words import fit, words

Kind = Literal["number", "date", "identifier", "prose", "text", "entity"]
VALUE_TYPES: dict[Kind, ValueType] = {"number": "number", "date": "date", "identifier": "text"}

_MOSTLY = 0.8
_ENOUGH_DOCUMENTS = 20  # to call a field always there, or never labelled
_MOST_VALUES = 2000
_PROSE_CHARACTERS = 12
_NUMBER, _DATE = r"^-?\d+(\.\d+)?%?$", r"^\d{4}-\d\d-\d\d( |$)"

_EQUALITIES: dict[str, tuple[object, Callable[[pa.Array], pa.Array], str]] = {
    "ignore_case": (True, fold_case, "in case alone"),
    "ignore_spaces": (True, without_spaces, "in spaces alone"),
    "ignore_punctuation": (True, without_punctuation, "in punctuation alone"),
    "decimals": (2, lambda texts: _in_cents(rounded(texts, 2)), "by rounding alone"),
}

_TAKEN_FOR_EQUAL = "`{}` under [{}] counts differing values as correct. Remove it if they are not."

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


def classify(seen: Both) -> dict[Field, Kind]:
    """Return each field's kind, from its name and its raw texts: the labels', if it has any."""
    fields = dict.fromkeys([*seen.labels.values, *seen.predictions.values])
    return {
        field: _kind(field, (seen.labels.of(field).texts or seen.predictions.of(field).texts))
        for field in sorted(fields, key=_place)
    }


def _place(field: Field) -> tuple[int, str, str]:
    """Return a sort key that keeps the files' order but puts `total.cash` by `total.change`."""
    return field.kind, field.section, field.name.rpartition(".")[0]


def _kind(field: Field, texts: list[str]) -> Kind:
    if field.section == "entities":
        return "entity"
    texts = texts[:: 1 + len(texts) // _MOST_VALUES]

    def share(pattern: str) -> float:
        return sum(bool(re.fullmatch(pattern, text)) for text in texts) / len(texts)

    is_amount = fit(field.name, "amount") and words(field.name)[-1:] not in (["id"], ["code"])
    named_id = fit(field.name, "identifier") and share(r".*\d.*") >= 0.5
    if _parsed(texts, "date", _DATE) >= _MOSTLY and not (named_id and share(r"\d{8}")):
        return "date"
    if _parsed(texts, "number", _NUMBER) >= (0.5 if is_amount else _MOSTLY):
        looks_like_id = named_id or share(r"0\d+") > 0.05 or share(r"\d{6,}") >= _MOSTLY
        tax_number = named_id and share(r"\d{8,}") >= _MOSTLY
        return "identifier" if tax_number or (looks_like_id and not is_amount) else "number"
    if named_id or share(r"(?=.*\d)\S{4,}") >= _MOSTLY:
        return "identifier"
    long = sum(map(len, texts)) >= _PROSE_CHARACTERS * len(texts) and share(r".* .*") >= 0.5
    return "prose" if fit(field.name, "prose") or (long and field.section != "header") else "text"


def _parsed(texts: list[str], type: ValueType, pattern: str) -> float:
    array = pa.array(texts, pa.string())
    readings = (normalize(array, type=type, ignore_case=False, locale=one) for one in TRIAL_LOCALES)
    parsed = functools.reduce(pc.or_, (pc.match_substring_regex(one, pattern) for one in readings))
    return float(parsed.true_count / len(texts))


def propose_rules(kinds: dict[Field, Kind], typed: Both, plain: Both, draft: Draft) -> None:
    """Set each field's rules. `typed` is the sample read with VALUE_TYPES; `plain` is without."""
    shared, defaults = typed.shared_documents, Settings()

    for field, kind in kinds.items():
        if not any(layout.covers(field) for layout in typed.labels.layouts):
            continue  # the run leaves the section out
        if field not in typed.labels.values and any(
            one.is_vendor for one in typed.predictions.layouts
        ):
            continue  # and leaves this field unchecked
        true, predicted = (len({*side.of(field).documents}) for side in typed)
        draft.describe(
            settings_key(field),
            f"{kind}; in {true:,} labelled and {predicted:,} predicted documents",
        )
        if not true and _never_labelled(field, typed, shared, draft):
            continue
        if true and not predicted:
            draft.doubts.append(
                f"{quoted(field.name)} is labelled but never predicted, so it counts as missing. "
                "If the predictions name it otherwise, map it under [predictions.fields]."
            )
        if (type := VALUE_TYPES.get(kind)) and typed.agreement(field) >= plain.agreement(field):
            draft.set(settings_key(field), "type", type)
        # Under `exact`, a flawless model would score only its confidence.
        strict = "equal" if field.kind == HEADER else "exact"
        compare = strict if type else "levenshtein" if kind == "prose" else None
        if compare and compare != defaults.rule(field).compare:
            draft.set(settings_key(field), "compare", compare)
        if type and predicted and _always_there(field, typed.labels):
            draft.set(settings_key(field), "required", True, "every label has it")
        if kind == "prose":
            draft.set(settings_key(field), "critical", False, "free text")
        if kind != "entity":
            _propose_equalities(field, type or "auto", typed, draft)
    if any(
        given.critical is False or given.required
        for given in draft.settings().named_fields.values()
    ):
        draft.doubts.append(
            "All fields decide whether a document is automated and perfect, except those with "
            "`critical = false`. Mark those too that nobody would correct. "
            "A document that lacks a `required` field is never automated."
        )


def _never_labelled(field: Field, seen: Both, shared: set[str], draft: Draft) -> bool:
    """Ignore a field that labellers evidently skip. A rare one may just be the model's mistake."""
    count = len(shared.intersection(seen.predictions.of(field).documents))
    has_no_column = not any(
        field.section in layout.open_sections
        or layout.sections & ANY_TABLE
        or any(cell.field == field for cell in layout.cells)
        or not layout.covers(field)
        for layout in seen.labels.layouts
    )
    common = count >= max(_ENOUGH_DOCUMENTS, len(shared) / 4)
    if has_no_column or common:
        draft.set(
            settings_key(field), "ignore", True, "never labelled, so every value would be spurious"
        )
        doubt = f"{quoted(field.name)} is predicted but never labelled, and is ignored."
        draft.doubts.append(doubt)
    else:
        why = "not in the sample's labels; set it if nobody labels it"
        draft.suggest(settings_key(field), "ignore", True, why)
    return has_no_column or common


def _always_there(field: Field, labels: Observed) -> bool:
    found = labels.of(field)
    if len({*found.documents}) < max(len(labels.documents), _ENOUGH_DOCUMENTS):
        return False
    rows = {*zip(found.documents, found.line_items, strict=True)}
    return all(
        rows.issuperset(zip(values.documents, values.line_items, strict=True))
        for other, values in labels.values.items()
        if other.section == field.section and field.tables
    )


def _propose_equalities(field: Field, type: ValueType, seen: Both, draft: Draft) -> None:
    """Set each key that would put most of a field's errors right, and suggest one that helps."""
    shared, table = seen.shared_documents, settings_key(field)
    true, predicted = ({p for p in side.of(field).pairs() if p[0] in shared} for side in seen)
    missed, extra = sorted(true - predicted), sorted(predicted - true)
    # A word that both sides agree on elsewhere, or that stands against a value, is a value.
    values = {text for _, text in true & predicted}
    on_both = {document for document, _ in missed} & {document for document, _ in extra}
    lone = {text for document, text in (*missed, *extra) if document not in on_both} - values
    if words := sorted(text for text in lone if text.lower() in PLACEHOLDERS):
        draft.set(table, "absent", words, "on one side only")
        draft.doubts.append(_TAKEN_FOR_EQUAL.format("absent", toml_key(*table)))
    for key, (value, fold, how) in _EQUALITIES.items() if missed and extra else ():
        if key == "decimals" and type != "number":
            continue
        sides = (
            {*zip(ids, fold(pa.array(texts)).to_pylist(), strict=True)}
            for ids, texts in (zip(*missed, strict=True), zip(*extra, strict=True))
        )
        count = sum(text is not None for _, text in set.intersection(*sides))
        if count > max(1, len(true) / 100):
            # Case can tell two units apart, as in `mW` and `MW`.
            if active := 2 * count > len(missed) and key != "ignore_case":
                draft.doubts.append(_TAKEN_FOR_EQUAL.format(key, toml_key(*table)))
            propose = draft.set if active else draft.suggest
            propose(table, key, value, f"{count:,} values differ {how}")
    in_labels = _repeated_in(seen.labels.of(field), shared)
    in_predictions = set().union(
        *(_repeated_in(m.of(field), shared) for m in seen.predictions.by_model)
    )
    if field.kind == HEADER and (count := len(in_labels ^ in_predictions)) > max(
        1, len(true) / 100
    ):
        why = f"{count:,} documents repeat a value on one side only"
        draft.suggest(table, "repeats", "merge", why)


def _in_cents(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(texts, CENTS), texts, None)


def _repeated_in(values: Values, shared: set[str]) -> set[str]:
    counts = Counter(zip(values.documents, values.texts, strict=True))
    return {document for (document, _), count in counts.items() if count > 1} & shared


def propose_locale(
    kinds: Mapping[Field, Kind],
    written: Both,
    agreement: Callable[[str | None, str | None], int],
    draft: Draft,
) -> list[str]:
    """Set the locale from the raw texts in `written`. `agreement` takes each side's locale.

    Returns the doubts about values that still read two ways, which overrides may settle.
    """
    sides = [_count_signs(side, kinds) for side in written]
    signs = sides[0] + sides[1]
    for one, other in _RIVALS.items():
        counts = [(side[one], side[other]) for side in sides]
        if any(min(pair) > _MINORITY * sum(pair) + 1 for pair in counts):
            return [
                f"No `locale` is set, as the documents mix conventions ({one}: {signs[one]:,} "
                f"values; {other}: {signs[other]:,}). What reads two ways is compared as text."
            ]
    if not signs:
        return []
    pairs = {pair: agreement(*pair) for pair in itertools.product((None, *_LOCALES), repeat=2)}
    agreed = {locale: pairs[locale, locale] for locale in (None, *_LOCALES)}
    # A locale that a side's own values speak against would explain a model's errors away.
    credible = (pair for pair in pairs if not any(map(_contradicts, sides, pair)))
    apart = max(credible, key=lambda pair: (pairs[pair], None not in pair))
    if (more := pairs[apart] - max(agreed.values())) > 0:
        for side, locale in zip(SIDES, apart, strict=True):
            if locale:
                draft.set((side,), "locale", locale, " and ".join(_LOCALES[locale]))
        draft.doubts.append(
            f"Each side has its own `locale`, under which {more:,} more values agree. Check that "
            "the model writes them in another way, and does not misread them."
        )
        return []
    best = max(_LOCALES, key=lambda name: (agreed[name], sum(signs[c] for c in _LOCALES[name])))
    gain = agreed[best] - agreed[None]
    shown = [convention for convention in _LOCALES[best] if signs[convention]]
    contradicted = _contradicts(signs, best)
    why = " and ".join(_LOCALES[best])
    unshown = " or ".join(convention for convention in _LOCALES[best] if convention not in shown)
    plausible = gain == 0 and shown and not contradicted
    if gain > 0 or (plausible and (not unshown or "decimal comma" in shown)):
        draft.set((), "locale", best, why + (f"; {gain:,} more values agree" if gain else ""))
        draft.doubts.append(
            f'`locale = "{best}"` stands for {why}. Put your own country\'s if it differs'
            + (f"; no value proves {unshown}." if unshown else ".")
        )
        return []
    if plausible:
        draft.suggest((), "locale", best, f"the sample shows {shown[0]}, but not {unshown}")
    if signs["two ways"]:
        return [
            f"{signs['two ways']:,} numbers or dates read two ways, and the sample does not show "
            "which is meant. They are compared as text until you set `locale`."
        ]
    return []


def _contradicts(signs: Counter[str], locale: str | None) -> bool:
    return any(signs[_RIVAL_OF[one]] > signs[one] for one in _LOCALES.get(locale or "", ()))


def _count_signs(seen: Observed, kinds: Mapping[Field, Kind]) -> Counter[str]:
    signs: Counter[str] = Counter()
    for field, values in seen.values.items():
        for sign, pattern in _SIGNS.get(kinds[field], {}).items():
            signs[sign] += sum(map(bool, map(re.compile(pattern).search, values.texts)))
    return +signs
