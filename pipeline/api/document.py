"""Scoring one document that is given as plain Python data."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docscore.transforms.core.batch import NO_LINE_ITEM, Array, Cells
from docscore.transforms.core.days import today
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import SECTIONS, Field, Section, Side
from docscore.transforms.join.coverage import label_coverage
from docscore.transforms.join.joined import Joined
from docscore.transforms.join.oversize import past_limit
from docscore.transforms.join.records import fields_that_matter
from docscore.transforms.join.rejects import NO_REJECTS
from docscore.transforms.join.tally import Tally
from docscore.transforms.read.arrow_types import naming
from docscore.transforms.read.layout import ENTITY_ROLES, is_confidence
from docscore.transforms.read.names import CONFIDENCE_SUFFIX, Names, choose_spellings
from docscore.transforms.read.packing import DROPPED, CellPacker, Values
from docscore.transforms.read.records import DEFAULT_MODEL, Reasons, labeled_as_text, read_labeled
from docscore.transforms.read.values import add_entities
from docscore.transforms.score.explanation import DocumentScore, explain
from docscore.transforms.score.scored import SCORED
from docscore.transforms.settings.models import Settings

Document = Mapping[str, Any]
_Value = tuple[int, int, Any, Any]  # field, line item, value, confidence

_DEFAULTS = Settings()
_LISTS = (list, tuple, np.ndarray)  # pandas gives arrays


def score_document(
    ground_truth: Document, prediction: Document, settings: Settings | None = None
) -> DocumentScore:
    """Score one prediction. Both sides hold `header`, `line_items` or `entities`.

    A cell is a scalar, `{"value": ..., "confidence": ...}` or a list of either. A section that
    the ground truth has no key for is not scored.

    >>> score_document({"header": {"total": 12.5}}, {"header": {"total": "12,50"}}).q
    1.0
    """
    settings = settings or _DEFAULTS
    if not (isinstance(ground_truth, Mapping) and isinstance(prediction, Mapping)):
        raise UsageError("Give each side as a dictionary; an empty prediction is {}.")
    flat = _flat_fields(prediction, settings)
    labeled = _sections(ground_truth, "ground_truth", settings, flat)
    answered = _sections(prediction, "predictions", settings, flat)
    if not labeled or (prediction and not answered):
        raise UsageError("Give each side a `header`, `line_items` or `entities` key.")
    # Each packer goes on from the fields before it, so that one list serves both sides.
    truth, fields = _cells(labeled, "ground_truth", settings, fields_that_matter(settings))
    predicted, fields = _cells(answered, "predictions", settings, fields)
    if fault := past_limit(truth, predicted, fields, settings):
        raise UsageError(f"The document cannot be scored: {fault[1]}.")
    joined = Joined(
        keys=_keys(today(settings.timezone)),
        status=np.array([SCORED]),
        sample_weight=np.ones(1),
        auto_processed=np.array([-1]),
        fields=fields,
        truth=truth,
        predicted=predicted,
        covered=_covered(ground_truth, labeled, fields, settings),
        coverage=np.zeros(1, np.int64),
        rejects=NO_REJECTS,
        tally=Tally(),
    )
    return explain(joined, settings)[0]


def _names(side: Side, settings: Settings) -> Names:
    spellings = choose_spellings([[field.name for field in settings.named_fields]])
    return Names.of(settings.side(side), spellings)


def _flat_fields(prediction: Document, settings: Settings) -> set[str]:
    """The top-level keys that are header fields, where there is no `header`."""
    names = _names("predictions", settings)
    flat = {*settings.header}
    for key, cell in prediction.items():
        key = str(key)
        if key + CONFIDENCE_SUFFIX in prediction or (isinstance(cell, dict) and "value" in cell):
            flat.add(names.field(key))
    return flat


def _sections(document: Document, side: Side, settings: Settings, flat: set[str]) -> Document:
    """The sections that a document has, by docscore's names."""
    columns = settings.side(side).columns
    keys = {section: columns.get(section, section) for section in SECTIONS}
    found: dict[str, Any] = {name: document[key] for name, key in keys.items() if key in document}
    if "header" not in found:
        names = _names(side, settings)
        header = {
            key: cell
            for key, cell in document.items()
            if names.field(names.field(str(key)).removesuffix(CONFIDENCE_SUFFIX)) in flat
        }
        found |= {"header": header} if header else {}
    return found


def _covered(
    label: Document, sections: Document, fields: tuple[Field, ...], settings: Settings
) -> Array:
    covered = np.array([[field.section in sections for field in fields]], bool)
    listed = label.get(settings.ground_truth.columns.get("labeled_fields", "labeled_fields"))
    if listed is not None:
        column = labeled_as_text(pa.array([listed], from_pandas=True))
        lists = read_labeled(column, _names("ground_truth", settings), Reasons(1))
        whole = {"labeled_fields": lists, "sections": [(1 << len(SECTIONS)) - 1]}
        covered &= label_coverage(pa.record_batch(whole), fields)[0][:1]
    return covered


def _cells(
    document: Document, side: Side, settings: Settings, known_fields: Iterable[Field]
) -> tuple[Cells, tuple[Field, ...]]:
    source = "the prediction" if side == "predictions" else "the ground truth"
    reasons, names = Reasons(1), _names(side, settings)
    packer = CellPacker(settings, side, reasons)
    for field in known_fields:
        packer.code(field)

    @functools.cache
    def code(section: Section, name: str) -> int:
        field = Field(section, names.field(name))
        return DROPPED if is_confidence(field, settings) else packer.code(field)

    # JSON from a model mixes types within a field, which one Arrow column could not hold.
    by_type: dict[type, list[_Value]] = defaultdict(list)
    try:
        for section, name, line_item, value, confidence in _values(document, names):
            if value is not None and (number := code(section, name)) != DROPPED:
                by_type[type(value)].append((number, line_item, value, confidence))
        with naming(source):
            for kind, values in by_type.items():
                _add(packer, values, side, spans=kind is _Span)
            cells = packer.pack(np.zeros(3))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise UsageError(
            f"Cannot read {source} ({type(error).__name__}). `header` maps fields to cells, "
            "`line_items` lists such maps, and `entities` lists {type, start, end}."
        ) from error
    if reasons.codes[0]:
        raise UsageError(f"In {source}, {reasons.to_array()[0]}.")
    return cells, tuple(packer.fields)


class _Span(NamedTuple):
    start: int
    end: int


def _values(document: Document, names: Names) -> Iterator[tuple[Section, str, int, Any, Any]]:
    """The section, field name, line item, value and confidence of every value."""
    key = {role: names.columns.get(role, role) for role in ("value", *ENTITY_ROLES)}
    groups: list[tuple[Section, int, Document]]
    groups = [("header", NO_LINE_ITEM, document.get("header") or {})]
    groups += [("line_items", n, row or {}) for n, row in enumerate(_items(document, "line_items"))]
    for section, line_item, group in groups:
        renamed = {names.field(name): cell for name, cell in group.items()} if names.renamed else {}
        for name, cells in group.items():
            beside = group.get(name + CONFIDENCE_SUFFIX)
            if beside is None and renamed:
                beside = renamed.get(names.field(name) + CONFIDENCE_SUFFIX)
            cells = cells if isinstance(cells, _LISTS) else [cells]
            confidences = beside if isinstance(beside, _LISTS) else [beside] * len(cells)
            for cell, confidence in zip(cells, confidences, strict=True):
                if isinstance(cell, dict):
                    cell, confidence = cell[key["value"]], cell.get(key["confidence"], confidence)
                yield section, name, line_item, cell, confidence
    for entity in _items(document, "entities"):
        span = _Span(entity[key["start"]], entity[key["end"]])
        yield "entities", entity[key["type"]], NO_LINE_ITEM, span, entity.get(key["confidence"])


def _items(document: Document, section: Section) -> Iterable[Any]:
    items = document.get(section)
    return () if items is None else items


def _add(packer: CellPacker, found: list[_Value], side: Side, *, spans: bool) -> None:
    fields, line_items, raw, confidences = zip(*found, strict=True)
    values = Values(
        np.zeros(len(raw), np.int32),
        np.array(line_items, np.int32),
        np.array(fields, np.int32),
        np.array(confidences if side == "predictions" else (), float),
    )
    if spans:
        add_entities(packer, values, *np.array(raw, float).T)
    elif pa.types.is_nested((column := pa.array(raw, from_pandas=True)).type):
        raise TypeError("a value is not a scalar")
    else:
        packer.add(values, column)


@functools.lru_cache(maxsize=1)
def _keys(day: date) -> pa.RecordBatch:
    keys = {"day": day, "document_id": "", "model_version": DEFAULT_MODEL, "shadow": False}
    return pa.RecordBatch.from_pylist([keys])
