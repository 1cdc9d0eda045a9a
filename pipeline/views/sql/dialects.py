"""All that differs between DuckDB and BigQuery. The queries themselves are written once."""

import glob
import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docscore.transforms import storage
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.text import printable
from docscore.transforms.schema.declaration import COUNT, DATE, FLAG, NUMBER, TEXT, Column, Table

DAY = Column("date", DATE, "The day on which the documents were processed.")
_BIGQUERY_TYPE = {TEXT: "STRING", COUNT: "INT64", NUMBER: "FLOAT64", FLAG: "BOOL", DATE: "DATE"}
_DUCKDB_TYPE = _BIGQUERY_TYPE | {NUMBER: "DOUBLE"}


class Function(NamedTuple):
    """A SQL function that takes and returns floats."""

    name: str
    parameters: Sequence[str]
    body: str


class View(NamedTuple):
    name: str
    description: str
    columns: Sequence[Column]
    query: str


def listed(items: Iterable[str]) -> str:
    return textwrap.indent(",\n".join(items), "  ")


@dataclass(frozen=True)
class DuckDB:
    output: str
    first_of_month = "CAST(DATE_TRUNC('month', date) AS DATE)"

    def name(self, name: str) -> str:
        """Return how a query refers to one of docscore's tables, views or functions."""
        return name

    def text(self, text: str) -> str:
        parts = []
        for plain, letters in itertools.groupby(text, lambda letter: printable(letter) == letter):
            if plain:
                parts.append("'" + "".join(letters).replace("'", "''") + "'")
            else:
                parts += [f"CHR({ord(letter)})" for letter in letters]
        return " || ".join(parts) or "''"

    def create_table(self, table: Table) -> list[str]:
        files = storage.join(glob.escape(self.output), table.name, "date=*", "data.parquet")
        # Hive partitioning would also make columns of any `key=value` folder above the output.
        day = "CAST(LEFT(RIGHT(filename, LENGTH('YYYY-MM-DD/data.parquet')), 10) AS DATE) AS date"
        # With the schema given, a column that is newer than a file is null in that file's rows.
        columns = (
            f"'{c.name}': {{name: '{c.name}', type: '{_DUCKDB_TYPE[c.type]}', default_value: NULL}}"
            for c in table.columns
        )
        query = (
            f"SELECT\n{listed([day, *table.schema.names])}\n"
            f"FROM read_parquet({self.text(files)}, hive_partitioning = false, filename = true, "
            f"schema = MAP {{\n{listed(columns)}\n}})"
        )
        return self.create_view(View(table.name, table.description, (DAY, *table.columns), query))

    def create_function(self, function: Function) -> list[str]:
        """Use a lambda to take each argument once, since a macro repeats it at every use."""
        name, parameters, body = function
        given = ", ".join(f"'{p}': CAST({p} AS DOUBLE)" for p in parameters)
        body = re.sub(rf"\b({'|'.join(parameters)})\b", r"given['\1']", body)
        return [
            f"CREATE OR REPLACE MACRO {name}({', '.join(parameters)}) AS list_transform(\n"
            f"  [{{{given}}}],\n  lambda given: {body}\n)[1]"
        ]

    def create_view(self, view: View) -> list[str]:
        described = {f"VIEW {view.name}": view.description}
        described |= {f"COLUMN {view.name}.{c.name}": c.description for c in view.columns}
        return [
            f"CREATE OR REPLACE VIEW {view.name} AS\n{view.query}",
            *(f"COMMENT ON {it} IS {self.text(printable(text))}" for it, text in described.items()),
        ]


_LONGEST_DESCRIPTION = 1024
_DATASET = re.compile(r"([a-z0-9.-]+:)?[a-z][a-z0-9-]*\.[A-Za-z0-9_]+")


@dataclass(frozen=True)
class BigQuery:
    output: str
    dataset: str
    first_of_month = "DATE_TRUNC(date, MONTH)"

    def __post_init__(self) -> None:
        if not re.match("gs://[^/]", self.output):
            raise UsageError(
                f"BigQuery cannot read {self.output}: give the gs:// path of the output. "
                "For a local one, use `docscore sql duckdb`."
            )
        if re.search(r"[*{}]", self.output):
            raise UsageError(f"BigQuery would take the *, {{ or }} in {self.output} for a pattern.")
        if not _DATASET.fullmatch(self.dataset):
            raise UsageError(
                f"--dataset must be PROJECT.DATASET, such as my-project.docscore, "
                f"not {self.dataset!r}."
            )

    def name(self, name: str) -> str:
        return f"`{self.dataset}.{name}`"

    def text(self, text: str) -> str:
        escaped = re.sub(r"['\\]", r"\\\g<0>", text)
        letters = (c if printable(c) == c else f"\\u{ord(c):04x}" for c in escaped)
        return f"'{''.join(letters)}'"

    def create_table(self, table: Table) -> list[str]:
        folder = storage.join(self.output, table.name)
        columns = (
            f"`{c.name}` {_BIGQUERY_TYPE[c.type]} OPTIONS ({self._described(c.description)})"
            for c in table.columns
        )
        options = (
            self._described(table.description),
            "format = 'PARQUET'",
            f"uris = [{self.text(storage.join(folder, '*'))}]",
            f"hive_partition_uri_prefix = {self.text(folder)}",
        )
        return [
            f"CREATE OR REPLACE EXTERNAL TABLE {self.name(table.name)} (\n{listed(columns)}\n)\n"
            f"WITH PARTITION COLUMNS (date DATE)\nOPTIONS (\n{listed(options)}\n)"
        ]

    def create_function(self, function: Function) -> list[str]:
        parameters = ", ".join(f"{name} FLOAT64" for name in function.parameters)
        return [
            f"CREATE OR REPLACE FUNCTION {self.name(function.name)}({parameters})\n"
            f"RETURNS FLOAT64 AS (\n  {function.body}\n)"
        ]

    def create_view(self, view: View) -> list[str]:
        columns = (f"`{c.name}` OPTIONS ({self._described(c.description)})" for c in view.columns)
        return [
            f"CREATE OR REPLACE VIEW {self.name(view.name)} (\n{listed(columns)}\n)\n"
            f"OPTIONS ({self._described(view.description)}) AS\n{view.query}"
        ]

    def _described(self, description: str) -> str:
        fitting = textwrap.shorten(printable(description), _LONGEST_DESCRIPTION, placeholder=" …")
        return f"description = {self.text(fitting)}"


Dialect = DuckDB | BigQuery
