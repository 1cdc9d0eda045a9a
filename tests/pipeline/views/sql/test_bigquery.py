"""BigQuery cannot be run here. Its SQL is parsed, and held against its documented rules."""

import re

import pytest
import sqlglot
from sqlglot import exp

from docscore.transforms.schema.tables import TABLES
from docscore.views.sql.dialects import BigQuery
from tests.pipeline.views.sql.engines import rows, sql
from tests.pipeline.views.sql.traffic import SETTINGS

OUTPUT, DATASET = "gs://bucket/it's \\ \x1b out", "my-project.docscore"
TYPES = {"VARCHAR": "STRING", "BIGINT": "INT64", "DOUBLE": "FLOAT64", "BOOLEAN": "BOOL"}
TYPES["DATE"] = "DATE"
_RESERVED = """all and any array as asc assert_rows_modified at between by case cast collate
contains create cross cube current default define desc distinct else end enum escape except exclude
exists extract false fetch following for from full graph_table group grouping groups hash having if
ignore in inner intersect interval into is join lateral left like limit lookup merge natural new no
not null nulls of on or order outer over partition preceding proto qualify range recursive respect
right rollup rows select set some struct tablesample then to treat true unbounded union unnest using
when where window with within"""
RESERVED = set(_RESERVED.split())


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    config = tmp_path_factory.mktemp("settings") / "docscore.toml"
    config.write_text(SETTINGS)
    return sql("bigquery", OUTPUT, "--dataset", DATASET, "--config", config).stdout


@pytest.fixture(scope="module")
def statements(script):
    unknown_to_sqlglot = "\nWITH PARTITION COLUMNS (date DATE)\nOPTIONS"
    assert script.count(unknown_to_sqlglot) == len(TABLES)
    parsed = sqlglot.parse(script.replace(unknown_to_sqlglot, " OPTIONS"), "bigquery")
    assert {type(statement) for statement in parsed} == {exp.Create}
    return parsed


def made(statements, kind):
    return {s.this.this.name: s for s in statements if s.kind == kind}


def option(node, name):
    [found] = (p for p in node.find_all(exp.Property) if p.name == name)
    return found.args["value"]


def test_tables_have_the_types_of_the_files_and_the_day_in_the_path_only(statements, database):
    tables = made(statements, "TABLE")
    assert list(tables) == list(TABLES)
    for name, table in tables.items():
        columns = [(c.name, c.kind.sql("bigquery")) for c in table.this.expressions]
        in_files = rows(database, f"DESCRIBE SELECT * EXCLUDE (date) FROM {name}")
        assert columns == [(row["column_name"], TYPES[row["column_type"]]) for row in in_files]
        assert "date" not in dict(columns)
        assert [uri.name for uri in option(table, "uris").expressions] == [f"{OUTPUT}/{name}/*"]
        assert option(table, "hive_partition_uri_prefix").name == f"{OUTPUT}/{name}"


def test_views_name_the_columns_that_duckdb_returns(statements, database):
    views = made(statements, "VIEW")
    in_duckdb = rows(database, "FROM duckdb_views() WHERE NOT internal")
    assert {*views, *TABLES} == {row["view_name"] for row in in_duckdb}
    for name, view in views.items():
        returned = rows(database, "FROM duckdb_columns() WHERE table_name = ?", name)
        declared = [column.name for column in view.this.expressions]
        assert declared == view.expression.named_selects == [r["column_name"] for r in returned]
        assert {row["data_type"] for row in returned} <= TYPES.keys()
        assert all(row["comment"] for row in returned)


def test_names_are_plain_and_not_reserved(statements):
    names = {i.name for s in statements for i in s.find_all(exp.Identifier)} - {"my-project"}
    assert {"precision", "quality_monthly", "denominator"} <= names
    assert {name for name in names if not re.fullmatch(r"[a-z]\w{0,299}", name, re.ASCII)} <= {
        f"{DATASET}.{name}" for name in made(statements, "FUNCTION")
    }
    assert not names & RESERVED


def test_everything_is_made_before_its_use_and_named_in_full(statements):
    known = set()
    for statement in statements:
        if body := statement.expression:
            steps = {step.alias for step in body.find_all(exp.CTE)}
            tables = [t for t in body.find_all(exp.Table) if t.db or t.name not in steps]
            used = {f"{t.catalog}.{t.db}.{t.name}" for t in tables}
            assert used | {call.name for call in body.find_all(exp.Anonymous)} <= known
        known.add(f"{DATASET}.{statement.this.this.name}")


def test_no_view_can_divide_by_zero(statements):
    """BigQuery fails where DuckDB gives null or infinity."""
    divisions = [d for view in made(statements, "VIEW").values() for d in view.find_all(exp.Div)]
    assert {type(division.right) for division in divisions} == {exp.Nullif, exp.Literal}


def test_the_script_and_its_descriptions_are_within_the_limits(script, statements):
    assert len(script) < 1024 * 1024
    properties = [
        p for s in statements for p in s.find_all(exp.Property) if p.name == "description"
    ]
    assert len(properties) > 1000
    assert all(0 < len(p.args["value"].name) <= 1024 for p in properties)


@pytest.mark.parametrize("text", ["", "it's", "\\", "\\'", "a\nb", "'''", "ü顧客", "\u202e\x1b"])
def test_text_stays_one_literal(text):
    literal = BigQuery(OUTPUT, DATASET).text(text)
    assert literal.isprintable()
    assert sqlglot.parse_one(f"SELECT {literal}", "bigquery").selects == [exp.Literal.string(text)]
