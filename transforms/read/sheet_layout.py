"""Telling which sheets have a row for each line item, and which of their columns are the items'."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.fields import SIDES, Side, side_name
from ..core.text import listed
from .arrow_types import is_object, item_type, naming
from .layout import PANDAS_INDEX
from .names import CONFIDENCE_SUFFIX, fold
from .sources.item_rows import Place, item_source
from .sources.sheet import Sheet
from .sources.source import Opening, Source

_DEFAULT_TABLE = "line_items"
_ITEMISED = 0.1  # with fewer rows that vary for each document, they are stray copies
_FEWEST_HINTS = 2  # columns named like a table's fields make a row an item by themselves
_IN_MEMORY = 256 << 20  # sheets up to this size are put together


@dataclass
class _Known:
    """What the settings and the other formats say of a field's name, which is folded."""

    header: set[str] = field(default_factory=set)
    tables: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, table: str | None, name: str) -> None:
        (self.header if table in (None, "header") else self.tables[table or ""]).add(fold(name))

    def tables_with(self, name: str) -> list[str]:
        return [table for table, names in self.tables.items() if name in names]


def nest_sheets(
    sources: Mapping[Side, list[Source]], openings: Mapping[Side, Opening]
) -> dict[Side, list[Source]]:
    """Turn the sheets whose rows are line items into sources of document rows."""
    sheets = {side: [s for s in sources[side] if _may_list_items(s)] for side in SIDES}
    if not any(sheets.values()):
        return dict(sources)
    named, seen = _Known(), _Known()
    for one in openings["ground_truth"].settings.named_fields:
        named.add(one.section, one.name)
    for side in SIDES:
        for source in {id(s.schema): s for s in sources[side] if not isinstance(s, Sheet)}.values():
            for table, name in _names(source, openings[side]):
                seen.add(table, name)
    # Both sides must take a column alike, even if it varies on only one.
    varying = {
        _stem(name, sheet.opening)
        for sheet in (*sheets["ground_truth"], *sheets["predictions"])
        if isinstance(sheet, Sheet) and _repeats_documents(sheet)
        for name in +sheet.repetition.varying
    }
    result = {}
    for side in SIDES:
        flat = [sheet for sheet in sheets[side] if isinstance(sheet, Sheet)]
        places = {id(sheet): _places(sheet, named, seen, varying) for sheet in flat}
        nested = [sheet for sheet in flat if places[id(sheet)]]
        # A sheet of headers beside one of items holds the other part of the same documents.
        headers = [sheet for sheet in flat if not places[id(sheet)]]
        is_split = any(
            not _header_columns(one, {}) <= _header_columns(other, places[id(other)])
            for one in headers or nested
            for other in nested
        )
        groups = [[sheet] for sheet in nested]
        if is_split and sum(sheet.surveys[0].size for sheet in flat) <= _IN_MEMORY:
            by_keys = defaultdict(list)
            for sheet in (*headers, *nested):
                by_keys[*sheet.file.keys.items()].append(sheet)
            groups = [*by_keys.values()]
        taken = {id(sheet) for group in groups for sheet in group}
        result[side] = [source for source in sources[side] if id(source) not in taken]
        for group in groups:
            with naming(group[0].file.path):
                result[side].append(item_source(group, [places[id(sheet)] for sheet in group]))
        if columns := [*dict.fromkeys(name for one in places.values() for name in one)]:
            openings[side].notes.append(
                f"Each row of the {side_name(side)} is read as a line item with {listed(columns)}. "
                "To move a column, name it in the settings, under [header] or [line_items]."
            )
    return result


def _may_list_items(source: Source) -> bool:
    if not isinstance(source, Sheet):
        return False
    names, columns = source.opening.names, source.schema.names
    return bool(names.column("document_id", columns)) and not names.column("field", columns)


def _repeats_documents(sheet: Sheet) -> bool:
    varying = [n for name, n in sheet.repetition.varying.items() if _may_be_field(name, sheet)]
    return max(varying, default=0) >= max(1, _ITEMISED * sheet.repetition.documents)


def _may_be_field(column: str, sheet: Sheet) -> bool:
    return fold(column) not in sheet.opening.document_columns and not column.startswith(
        (PANDAS_INDEX, "\0")
    )


def _header_columns(sheet: Sheet, places: Mapping[str, Place]) -> set[str]:
    return {fold(n) for n in sheet.schema.names if _may_be_field(n, sheet) and n not in places}


def _stem(column: str, opening: Opening) -> str:
    """Return the folded name of the field whose values or confidences a column holds."""
    name = fold(opening.names.field(column))
    return fold(opening.names.field(name.removesuffix(CONFIDENCE_SUFFIX)))


def _places(sheet: Sheet, named: _Known, seen: _Known, varying: set[str]) -> dict[str, Place]:
    """Return the table and the name of each column that is not the header's."""
    stems = {n: _stem(n, sheet.opening) for n in sheet.schema.names if _may_be_field(n, sheet)}
    hinted = {stem for stem in stems.values() if seen.tables_with(stem) and stem not in seen.header}
    lists_items = (
        _repeats_documents(sheet) or len(hinted | (varying & {*stems.values()})) >= _FEWEST_HINTS
    )
    votes = Counter(table for stem in {*stems.values()} for table in seen.tables_with(stem))
    known = [*named.tables, *seen.tables]
    usual = max(
        votes, key=votes.__getitem__, default=known[0] if len({*known}) == 1 else _DEFAULT_TABLE
    )
    by_prefix = {fold(table): table for table in (*known, _DEFAULT_TABLE)}
    by_prefix[fold(sheet.opening.column(_DEFAULT_TABLE))] = _DEFAULT_TABLE
    places = {}
    for column, stem in stems.items():
        prefix, _, member = column.replace("[]", "").replace("/", ".").rpartition(".")
        if fold(prefix) in by_prefix:
            places[column] = Place(by_prefix[fold(prefix)], member)
        elif stem not in named.header and (tables := named.tables_with(stem)):
            places[column] = Place(usual if usual in tables else tables[0], column)
        elif lists_items and (stem not in named.header or named.tables_with(stem)):
            tables = sorted(seen.tables_with(stem), key=lambda table: table != usual)
            if stem in hinted or (stem in varying and (tables or stem not in seen.header)):
                places[column] = Place((tables or [usual])[0], column)
    return places


def _names(source: Source, opening: Opening) -> Iterator[tuple[str | None, str]]:
    """Yield the table, if any, and the name of each field that a source is known to have."""
    for path in source.vendor_fields or ():
        table, dot, name = path.partition(".")
        is_row = dot and (table == _DEFAULT_TABLE or f"{table}" not in (source.vendor_fields or ()))
        yield (table, opening.names.field(name)) if is_row else (None, opening.names.field(path))
    if source.vendor_fields is not None or opening.names.column("field", source.schema.names):
        return
    for column in source.shape.schema:
        sections = (s for s in ("header", _DEFAULT_TABLE) if opening.names.column(s, [column.name]))
        section = next(sections, None)
        if section == "header":
            members = _members(column.type if is_object(column.type) else [], "", opening)
            yield from ((None, name) for name in members)
        elif is_object(row := item_type(column.type)):
            table = section or opening.names.field(column.name)
            yield from ((table, name) for name in _members(row, "", opening))
        else:
            yield from ((None, name) for name in _members([column], "", opening))


def _members(members: Any, within: str, opening: Opening) -> Iterator[str]:
    for member in members:
        yield (name := opening.names.field(member.name, within))
        yield from _members(member.type if is_object(member.type) else [], name, opening)
