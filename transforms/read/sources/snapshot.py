"""What a Delta or Iceberg table holds at launch: its data files, and how each is to be read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.errors import DocscoreError, UsageError

TableFormat = Literal["delta", "iceberg"]

NO_ROWS = np.zeros(0, np.int64)


class Table(NamedTuple):
    root: str
    format: TableFormat

    def __str__(self) -> str:
        return f"the {self.format.capitalize()} table at {self.root}"

    def refusal(self, reason: str, advice: str = "Export its rows as Parquet.") -> DocscoreError:
        return DocscoreError(f"Cannot read {self}: {reason}. {advice}")


class StoredAs(NamedTuple):
    """How a column, or a member of one, is found in a data file."""

    field_id: int | None
    names: Sequence[str]  # used if it has no id, or the file has none
    has_default: bool = False  # a file that lacks it does not stand for nulls


class TableColumns(NamedTuple):
    table: Table
    schema: pa.Schema
    stored_as: Callable[[pa.Field], StoredAs]


class DataFile(NamedTuple):
    path: str
    size: int
    partition: dict[str, str | None]  # all that the table is partitioned by
    keys: dict[str, str | None]  # those of the above that are columns' own values
    deleted: Array  # the positions of rows
    columns: TableColumns


class Snapshot(NamedTuple):
    files: list[DataFile]
    notes: Sequence[str] = ()


def field_id(field: pa.Field, key: bytes = b"PARQUET:field_id") -> int | None:
    found = (field.metadata or {}).get(key)
    return None if found is None else int(found)


@contextmanager
def using_library(table: Table) -> Iterator[None]:
    """Turn a library's failure into a message. Its own may quote the statistics of a column."""
    try:
        yield
    except (DocscoreError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except ImportError:
        extra = table.format
        raise UsageError(
            f"Reading {table} needs docscore's `{extra}` extra: pip install 'docscore[{extra}]', "
            f"or in a checkout: uv sync --extra {extra}"
        ) from None
    except BaseException as error:  # a panic in Rust is no Exception
        if isinstance(error, OSError) and error.filename:
            reason = f"{error.filename}: {error.strerror}"
        else:
            reason = f"its metadata is damaged, incomplete or too new ({type(error).__name__})"
        raise table.refusal(reason, "Copy the whole table again, or export its rows.") from None
