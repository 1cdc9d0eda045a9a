"""A bounded sample of both inputs, holding the same documents on both sides where it can."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms import storage
from docscore.transforms.core.arrays import Array, contains, sorted_distinct
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import SIDES, Side
from docscore.transforms.core.hashing import hash_texts
from docscore.transforms.read.arrow_types import as_plain
from docscore.transforms.read.inputs import open_inputs
from docscore.transforms.read.layout import Shape, key_column
from docscore.transforms.read.listing import Listing
from docscore.transforms.read.names import find
from docscore.transforms.read.projection import whole_columns
from docscore.transforms.read.scalars import as_text
from docscore.transforms.read.sources.source import InputFile, Source, Split, reading
from docscore.transforms.read.vendors.ids import ENDING, without_ending
from docscore.transforms.settings.models import Settings

MOST_FILES = 240
MOST_EXCERPTS = 240
EXCERPT_BYTES = 16 << 20
SIDE_BYTES = 96 << 20
GLIMPSE_BYTES = 8 << 20
DOCUMENTS_BYTES = 2 << 20
FEWEST_DOCUMENTS, MOST_DOCUMENTS = 200, 2000


class Excerpt(NamedTuple):
    """The first rows of a split."""

    source: Source
    split: Split
    rows: int
    size: float


class Rows(NamedTuple):
    """Rows from files that share a shape, with a column added for each hive key."""

    shape: Shape
    batch: pa.RecordBatch


class Candidates(NamedTuple):
    files: int
    excerpts: tuple[Excerpt, ...]  # in random order
    notes: tuple[str, ...]


def choose_candidates(
    listings: Mapping[Side, Listing], settings: Settings
) -> dict[Side, Candidates]:
    chosen = {side: one._replace(files=_some_of(one.files)) for side, one in listings.items()}
    candidates = {}
    for side, opened in open_inputs(chosen, settings).items():
        excerpts = [excerpt for source in opened.sources for excerpt in _excerpts_of(source)]
        if not excerpts:
            raise UsageError(f"The files at {opened.name} have no rows to propose settings from.")
        random.Random(0).shuffle(excerpts)
        files = len(listings[side].files)
        candidates[side] = Candidates(files, (*excerpts[:MOST_EXCERPTS],), (*opened.notes,))
    return candidates


def _some_of(files: list[InputFile]) -> list[InputFile]:
    if len(files) <= MOST_FILES:
        return files
    if files[0].path.lower().removesuffix(".gz").endswith(".json"):
        # Each may be a document, so the same names are chosen on both sides.
        hashes = hash_texts(pa.array([without_ending(file.name) for file in files]))
        size = sum(file.size for file in files) / len(files)
        most = int(np.clip(SIDE_BYTES / (size + 1), MOST_FILES, MOST_DOCUMENTS))
        return [files[index] for index in np.sort(hashes.argsort()[:most])]
    end = MOST_FILES // 4  # keep both ends whole, so that both sides cover the same days
    return [*files[:end], *random.Random(0).sample(files[end:-end], 2 * end), *files[-end:]]


def glimpse(source: Candidates) -> list[Rows]:
    """Read enough rows, from every shape of file, to tell what each column is."""
    by_shape = {
        (id(excerpt.source.schema), *excerpt.source.file.keys): excerpt
        for excerpt in source.excerpts
    }
    distinct = {id(excerpt): excerpt for excerpt in (*by_shape.values(), *source.excerpts[:32])}
    budget = GLIMPSE_BYTES / len(distinct)
    shortened = [
        excerpt._replace(rows=max(1, int(excerpt.rows * min(1, budget / excerpt.size))))
        for excerpt in distinct.values()
    ]
    return _merge(_in_threads(_read, shortened))


def sample_documents(
    sources: Mapping[Side, Candidates], id_columns: Mapping[Side, str]
) -> dict[Side, list[Rows]]:
    """Read the rows of some documents that both sides have, and of a few more on each side."""
    ids = {side: _read_ids(sources[side].excerpts, id_columns[side]) for side in SIDES}
    chosen: dict[Side, list[Excerpt]] = {}
    held: dict[Side, Array] = {"predictions": sorted_distinct(np.concatenate(ids["predictions"]))}
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        chosen[side], held[side] = _richest(sources[side].excerpts, ids[side], held[other])
    # The lowest hashes are a random choice on which both sides agree.
    shared = np.intersect1d(held["ground_truth"], held["predictions"], assume_unique=True)
    each = max(sum(one.size for one in chosen[side]) / max(1, len(held[side])) for side in SIDES)
    count = max(FEWEST_DOCUMENTS, min(MOST_DOCUMENTS, int(DOCUMENTS_BYTES / each)))
    wanted = {side: np.union1d(shared[:count], held[side][: count // 4]) for side in SIDES}
    return {side: _read_documents(chosen[side], id_columns[side], wanted[side]) for side in SIDES}


def _read_ids(excerpts: Sequence[Excerpt], id_column: str) -> list[Array]:
    def read(excerpt: Excerpt) -> Array:
        return sorted_distinct(_id_hashes(_read(excerpt, only=id_column), id_column))

    return _in_threads(read, excerpts)


def _richest(
    excerpts: Sequence[Excerpt], ids: Sequence[Array], wanted: Array
) -> tuple[list[Excerpt], Array]:
    """Return the excerpts with the largest share of wanted ids, within budget, and their ids."""
    shares = [contains(wanted, hashes).sum() / max(1, len(hashes)) for hashes in ids]
    order = sorted(range(len(excerpts)), key=lambda index: -shares[index])
    within = np.cumsum([excerpts[index].size for index in order]) <= SIDE_BYTES
    best = order[: max(1, int(within.sum()))]
    return [excerpts[i] for i in best], sorted_distinct(np.concatenate([ids[i] for i in best]))


def _read_documents(excerpts: Sequence[Excerpt], id_column: str, wanted: Array) -> list[Rows]:
    def read(excerpt: Excerpt) -> Rows:
        rows = _read(excerpt)
        kept = contains(wanted, _id_hashes(rows, id_column))
        # A file without the id column keeps one row, so that the reader reports it.
        return rows._replace(batch=rows.batch.filter(kept) if len(kept) else rows.batch[:1])

    return _merge(_in_threads(read, excerpts))


def _id_hashes(rows: Rows, id_column: str) -> Array:
    names = rows.batch.schema.names
    name = find(id_column, names) or find(key_column(id_column), names)
    if not name:
        return np.zeros(0, np.uint64)
    return hash_texts(pc.replace_substring_regex(as_text(rows.batch[name], name)[0], ENDING, ""))


def _excerpts_of(source: Source) -> Iterator[Excerpt]:
    with reading(source.file.path):
        splits = list(source.splits(whole_columns(source.schema, source.schema.names)))
    for split in random.Random(0).sample(splits, min(len(splits), MOST_EXCERPTS)):
        size = max(split.size, 1)
        rows = max(1, int(split.rows * min(1, EXCERPT_BYTES / size)))
        yield Excerpt(source, split, rows, min(size, EXCERPT_BYTES))


def _read(excerpt: Excerpt, only: str | None = None) -> Rows:
    """Read all columns, or just the one that is named `only`."""
    file, schema = excerpt.source.file, excerpt.source.schema
    names = schema.names if only is None else [find(only, schema.names) or schema.names[0]]
    with reading(file.path), excerpt.source.open() as read:
        batches = read(excerpt.split, whole_columns(schema, names).needed, excerpt.rows)
        [batch] = as_plain([next(batches)])
    batch = batch.select([name for name in batch.schema.names if name in schema.names])
    shape = excerpt.source.shape._replace(schema=batch.schema)
    for key, value in file.keys.items():
        batch = batch.append_column(key_column(key), pa.array([value] * len(batch), pa.string()))
    return Rows(shape, batch)


def _merge(parts: Iterable[Rows]) -> list[Rows]:
    alike: dict[tuple[object, ...], list[Rows]] = {}
    for rows in parts:
        alike.setdefault(
            (rows.shape.schema, rows.shape.keys, *(rows.shape.vendor_fields or ())), []
        ).append(rows)
    return [
        first._replace(batch=pa.concat_batches([first.batch, *(rows.batch for rows in others)]))
        for first, *others in alike.values()
    ]


def _in_threads(function: Callable[[Excerpt], Any], excerpts: Sequence[Excerpt]) -> list[Any]:
    return list(storage.in_parallel(excerpts[0].source.file.path, function, excerpts, local=2))
