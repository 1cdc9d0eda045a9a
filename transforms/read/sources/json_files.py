"""JSON files as sources. Small files share one, and a large file of lines is cut into splits."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ... import storage
from ...core.errors import DocscoreError
from ...core.fields import Row, side_name
from ...core.segments import gathered
from ..arrow_types import as_struct, members_of, naming
from ..inference import from_python
from ..layout import KnownTypes
from ..vendors.known import VENDORS
from ..vendors.vendor import Vendor
from . import responses
from .json_documents import Documents
from .json_lines import lines_of, parse_lines
from .json_text import holds_lines
from .rowwise import RowSource, Survey, schema_of
from .source import ROW_FAULT, ROW_FILE, InputFile, Opening, reading
from .text import line_blocks, open_text, whole_text

SPLIT_BYTES = 32 << 20
_FILE_BYTES = 16 << 10  # opening a file costs about as much as parsing this
_ROWS_AT_ONCE = 2_000
_TRIED = 5  # files of a source, and lines of a file, to tell whether they hold a vendor's responses
_SPARE_ROWS = 1_000


@dataclass
class JsonSource(RowSource):
    members: Sequence[InputFile] = ()
    cuts: Sequence[int] = ()  # where the splits of one large file begin, and where the last ends
    known: KnownTypes | None = None

    @property
    def files(self) -> Sequence[InputFile]:
        return self.members

    @property
    def vendor_fields(self) -> KnownTypes | None:
        return self.known

    def parse(self, split: int) -> Iterator[pa.StructArray]:
        kind = self.surveys[split].kind
        documents = Documents(self.opening, "documents" if self.known is None else "responses")
        return self.arrays(split, documents, lambda: kind)

    def arrays(
        self, split: int, documents: Documents, expected: Callable[[], pa.StructType]
    ) -> Iterator[pa.StructArray]:
        """Yield a split's rows. `expected` gives the type that most lines have."""
        opening, waiting = self.opening, []
        is_plain = self.known is None and not opening.given.root
        for number, file in enumerate(self.members):

            def one_by_one(lines: list[bytes], file: InputFile = file) -> Iterator[pa.StructArray]:
                rows = (row for line in lines for row in documents.of_line(line, file))
                return self._as_arrays(rows)

            with naming(file.path), reading(file.path):
                for text, is_lines in _texts(file, opening, self.cuts[split : split + 2]):
                    if not is_lines:
                        waiting += [
                            row | {ROW_FILE: number} for row in documents.of_file(text, file)
                        ]
                    elif is_plain and "document_id" not in file.keys:
                        yield from (
                            _of_file(a, number) for a in parse_lines(text, expected, one_by_one)
                        )
                    else:
                        yield from (_of_file(rows, number) for rows in one_by_one(lines_of(text)))
                if len(waiting) >= _ROWS_AT_ONCE or number == len(self.members) - 1:
                    yield from self._as_arrays(waiting)
                    waiting = []

    def _as_arrays(self, rows: Iterable[Row]) -> Iterator[pa.StructArray]:
        for some in gathered(rows, lambda _: 1, _ROWS_AT_ONCE):
            if self.known is None:
                yield from_python(some, self.opening.column("value"))
            else:
                yield responses.value_rows(some, self.schema, self.opening)


def _texts(
    file: InputFile, opening: Opening, cuts: Sequence[int] = ()
) -> Iterator[tuple[bytes, bool]]:
    """Yield a file's whole text or blocks of its lines, and which it is."""
    with open_text(file, opening) as text:
        if cuts and cuts[0]:
            text.seek(cuts[0] - 1)
            next(line_blocks(text, file, cuts[0]))  # the rest of a line of the split before
        if cuts or holds_lines(text.peek(), file, opening.given.format):
            yield from (
                (block, True) for block in line_blocks(text, file, cuts[1] if cuts else None)
            )
        else:
            whole = whole_text(text, file)
            yield whole, holds_lines(whole, file, opening.given.format)


def _of_file(rows: pa.StructArray, number: int) -> pa.StructArray:
    return as_struct(members_of(rows) | {ROW_FILE: pa.repeat(number, len(rows))})


def json_sources(files: Sequence[InputFile], opening: Opening) -> list[JsonSource]:
    """Survey the files. Of a vendor's responses, whose columns are fixed, only a few are read."""
    opened = storage.in_parallel(
        files[0].path, lambda some: _open_bundle(some, opening), _bundles(files)
    )
    sources = [source for some in opened for source in some]
    plain = [source for source in sources if source.known is None]
    _survey(plain, opening)
    # A key that one document lacks is an absent value, so the files of one layout share a schema.
    by_layout = defaultdict(list)
    for source in plain:
        names = schema_of(source.surveys, opening).names
        by_layout[*(bool(opening.names.column(r, names)) for r in ("field", "header"))].append(
            source
        )
    for alike in by_layout.values():
        schema = schema_of((survey for source in alike for survey in source.surveys), opening)
        for source in alike:
            source.schema = schema
    return [source for source in sources if any(survey.rows for survey in source.surveys)]


def _bundles(files: Sequence[InputFile]) -> Iterator[list[InputFile]]:
    """Group small files that have the same keys, but for the id."""
    by_keys = defaultdict(list)
    for file in files:
        if file.size > SPLIT_BYTES / 2:
            yield [file]
        else:
            by_keys[*_shared_keys(file).items()].append(file)
    for alike in by_keys.values():
        yield from gathered(alike, lambda file: file.size + _FILE_BYTES, SPLIT_BYTES)


def _shared_keys(file: InputFile) -> dict[str, str | None]:
    return {key: value for key, value in file.keys.items() if key != "document_id"}


def _open_bundle(members: list[InputFile], opening: Opening) -> list[JsonSource]:
    """Return a source for the files that hold plain documents, and one for a vendor's responses."""
    glimpses = {one.path: _glimpse(one, opening) for one in members[:: 1 + len(members) // _TRIED]}
    if opening.given.format not in VENDORS and not any(g.vendors for g in glimpses.values()):
        return [_source(members, opening)]
    if any(glimpse.is_plain for glimpse in glimpses.values()):
        glimpses = {file.path: _glimpse(file, opening) for file in members}
    plain = {path for path, glimpse in glimpses.items() if glimpse.is_plain}
    source = _source([file for file in members if file.path not in plain], opening)
    rows = [row for glimpse in glimpses.values() if glimpse.vendors for row in glimpse.rows]
    vendors = [vendor for glimpse in glimpses.values() for vendor in glimpse.vendors]
    source.known = responses.known_fields(vendors, rows)
    source.schema = responses.response_schema(rows, source.file.keys, opening)
    sizes = np.diff(source.cuts).tolist() or [sum(file.size for file in source.members)]
    # Too many rows do no harm, but `init` would stop at too few.
    read = sum(glimpse.size for glimpse in glimpses.values() if glimpse.vendors)
    values = sum(len(row.get(responses.VALUES, ())) for row in rows)
    counts = (_SPARE_ROWS + 2 * values * size // (read + 1) for size in sizes)
    source.surveys = [Survey(rows=count) for count in counts]
    others = [file for file in members if file.path in plain]
    return [source, _source(others, opening)] if others else [source]


class _Glimpse(NamedTuple):
    vendors: list[Vendor]
    rows: list[Row]
    size: int  # of the text that gave them
    is_plain: bool  # what is neither this nor a response is rejected among the responses


def _glimpse(file: InputFile, opening: Opening) -> _Glimpse:
    """Parse a file, or its first lines."""
    documents, rows, lines = Documents(opening, "either"), [], []
    with naming(file.path), reading(file.path):
        for text, is_lines in itertools.islice(_texts(file, opening), 1):
            lines = lines_of(text)[:_TRIED] if is_lines else []
            rows = [row for line in lines for row in documents.of_line(line, file)]
            rows = rows or documents.of_file(text, file)
    is_other = bool(documents.vendors) or opening.given.format in VENDORS
    is_plain = not is_other and any(ROW_FAULT not in row and "error" not in row for row in rows)
    return _Glimpse(
        [*documents.vendors.values()], rows, sum(map(len, lines)) or file.size, is_plain
    )


def _source(members: Sequence[InputFile], opening: Opening) -> JsonSource:
    first, cuts = members[0], []
    if first.size > SPLIT_BYTES / 2:
        with reading(first.path), open_text(first, opening) as text:
            if text.seekable() and holds_lines(text.peek(), first, opening.given.format):
                cuts = [*range(0, first.size, SPLIT_BYTES), first.size]
    file = first._replace(keys=_shared_keys(first))
    return JsonSource(file, pa.schema([]), opening, (), members, cuts)


def _survey(sources: Sequence[JsonSource], opening: Opening) -> None:
    def survey(split: tuple[JsonSource, int]) -> tuple[Survey, Documents]:
        (source, number), found, documents = split, Survey(), Documents(opening, "documents")
        with naming(source.file.path):
            for rows in source.arrays(number, documents, lambda: found.kind):
                found.add(rows, opening)
        return found, documents

    splits = [(source, n) for source in sources for n in range(max(1, len(source.cuts) - 1))]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        results = list(pool.map(survey, splits))
    for (source, _), (found, _) in zip(splits, results, strict=True):
        source.surveys = [*source.surveys, found]
    errors = [documents.first_error for _, documents in results if documents.first_error]
    if errors and all(found.faults == found.rows for found, _ in results):
        raise DocscoreError(
            f"No document of the {side_name(opening.side)} can be read. {errors[0]}"
        )
