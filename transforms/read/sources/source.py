"""The interface between the reader and a file format.

A format only has to give a file's columns, cut its rows into splits, and read a split as Arrow
batches. Layouts, hive folders, days, tasks and packing are the same for every format.
"""

import functools
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import pyarrow as pa

from ...core.errors import DocscoreError
from ...core.fields import Side
from ...settings.inputs import InputSettings
from ...settings.models import Settings
from ..arrow_types import as_plain, count_leaves, leaf_paths, plain_schema
from ..layout import DOCUMENT_ROLES, KnownTypes, Shape
from ..names import ID_SPELLINGS, Names, fold
from ..times import DayFilter, Kept
from .snapshot import DataFile

_ENDING = re.compile(r"(?i)(\.(jsonl?|ndjson|csv|tsv|xls[xm]|txt))?(\.gz)?$")


# Columns that a batch may have beside those of its source's schema.
ROW_FILE = "\0file"  # the position of the row's file among the source's `files`
ROW_FAULT = "\0fault"  # why the row could not be read, in words that quote no value
ROW_NOTE = "\0note"  # something about the row for the run's summary


class InputFile(NamedTuple):
    path: str
    size: int
    keys: dict[str, str | None]  # of the hive folders above it, and from the `path` setting
    in_table: DataFile | None = None  # what a Delta or Iceberg table says about it

    @property
    def name(self) -> str:
        """The file's name without its ending, which is the id of a document that has none."""
        return _ENDING.sub("", self.path.rpartition("/")[2])


@dataclass(frozen=True)
class Opening:
    """The settings under which one side's files are opened, and the notes that this gives."""

    side: Side
    settings: Settings
    notes: list[str] = field(default_factory=list)

    @property
    def given(self) -> InputSettings:
        return self.settings.side(self.side)

    @functools.cached_property
    def names(self) -> Names:
        return Names.of(self.given, {})

    def column(self, role: str) -> str:
        """Return what this side's files call one of docscore's columns."""
        return self.given.columns.get(role, role)

    @functools.cached_property
    def document_columns(self) -> frozenset[str]:
        """The folded names of the columns that describe a whole document."""
        roles = (*DOCUMENT_ROLES[self.side], *self.settings.required_columns)
        return ID_SPELLINGS | self._spellings(roles)

    @functools.cached_property
    def wanted_columns(self) -> frozenset[str]:
        """Those and `cluster_by`, which may be a field and so has no say in a sheet's layout."""
        return self.document_columns | self._spellings(self.settings.document_columns)

    def _spellings(self, roles: Sequence[str]) -> set[str]:
        return {fold(name) for role in roles for name in (role, self.column(role))}


class Projection(NamedTuple):
    """The columns that are wanted, as positions among the leaves of the schema, depth first."""

    needed: tuple[int, ...]
    keys: tuple[int, ...] = ()  # the id and the time, which are enough to select rows
    values: tuple[int, ...] | None = None  # those that become cells; None if rows stay as they are
    time: int | None = None  # `processed_at`
    row_bytes: int = 0  # what a row takes in a Batch besides its cells


class Split(NamedTuple):
    """Rows of one file that can be read without the others, such as a Parquet row group."""

    number: int
    rows: int  # an estimate will do, but never 0
    size: int  # roughly the bytes that they take in memory
    kept: Kept = "all"
    dictionaries: tuple[int, ...] = ()  # the leaves whose texts repeat


# Takes a split, the leaves wanted and the most rows in a batch. It may give more columns than
# those. Any failure should be an `OSError` or Arrow's own, and the reader adds the file's name.
ReadSplit = Callable[[Split, Sequence[int], int], Iterator[pa.RecordBatch]]


@dataclass
class Source(ABC):
    """A file, many small ones, or a table in memory. It is made at launch and pickled."""

    file: InputFile
    schema: pa.Schema
    columnar: ClassVar[bool] = True  # reading the ids alone costs far less than reading all

    @property
    def files(self) -> Sequence[InputFile]:
        """All of its files. They have the keys of `file`."""
        return (self.file,)

    @property
    def vendor_fields(self) -> KnownTypes | None:
        """For a vendor's responses, the paths of the fields that are known beforehand."""
        return None

    @property
    def shape(self) -> Shape:
        return Shape(
            plain_schema(self.schema), (*self.file.keys,), self.file.path, self.vendor_fields
        )

    @abstractmethod
    def splits(self, wanted: Projection, days: DayFilter | None = None) -> Iterator[Split]:
        """Cut the rows up, at launch. With `days`, only rows whose time falls on them are wanted.

        A split that has none may be left out. One that may have others is marked as "some".
        """

    @abstractmethod
    def open(self) -> AbstractContextManager[ReadSplit]:
        """Open the file on a worker, and provide the function that reads its splits."""

    def count_values(self, path: tuple[str, ...]) -> int:
        """Count the values that are not null in a column, or in a member of one, at any depth."""
        paths = enumerate(leaf_paths(plain_schema(self.schema)))
        wanted = Projection(tuple(leaf for leaf, found in paths if found[0] == path[0]))
        with self.open() as read:
            splits = self.splits(wanted)
            batches = (rows for split in splits for rows in read(split, wanted.needed, split.rows))
            return sum(count_leaves(as_plain([rows])[0][path[0]], path[1:]) for rows in batches)


class Input(NamedTuple):
    """One side's sources."""

    name: str  # for messages
    sources: Sequence[Source]
    notes: Sequence[str] = ()


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turn a failure to fetch or decode into an error that names the file."""
    try:
        yield
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError):
            raise
        if isinstance(error, OSError) and error.errno:  # the system's refusal, not the content
            raise DocscoreError(f"Cannot read {path}: {os.strerror(error.errno)}.") from None
        detail = "".join(filter(str.isprintable, str(error).partition("\n")[0]))
        raise DocscoreError(
            f"Cannot read {path}: {detail.rstrip('.')}. "
            "Export it again, or move it out of the input."
        ) from None
