"""The demo, made once for all the tests that only read it."""

import functools
from pathlib import Path
from typing import NamedTuple

import duckdb

from tests.pipeline.views.html.pages import docscore


class Demo(NamedTuple):
    folder: Path
    printed: str

    @property
    def tables(self):
        return self.folder / "tables"

    def query(self, table, select, rest=""):
        source = f"read_parquet('{self.tables}/{table}/*/data.parquet', hive_partitioning = true)"
        return duckdb.sql(f"select {select} from {source} {rest}").fetchall()


@functools.cache
def scored_demo(temporary_folder):
    folder = temporary_folder / "the-demo" / "it's here"
    printed = docscore("demo", "--output", folder).stdout
    (plain := folder.with_name("plain")).symlink_to(folder)  # for SQL, which quotes otherwise
    return Demo(plain, printed)
