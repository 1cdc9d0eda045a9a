"""The interface between the reader and a file format.

A format only has to give a file's columns, cut its rows into splits, and read a split as Arrow
batches. Layouts, hive folders, days, tasks and packing are the same for every format.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pyarrow as pa

from ...core.errors import DocscoreError
from ..arrow_types import as_plain, count_leaves, leaf_paths, plain_schema
from ..times import DayFilter

Kept = Literal["all", "some", "few"]  # how many of a split's rows likely fall on the run's days


class InputFile(NamedTuple):
    path: str
    size: int
    keys: dict[str, str | None]  # of the hive folders above it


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
    """One file, or one table in memory. It is made at launch, then pickled for the workers."""

    file: InputFile
    schema: pa.Schema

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
