"""The charts' SQL, run by DuckDB without Superset."""

import itertools
import subprocess

import pytest
import sqlglot
from sqlglot import exp

from tests.deploy.superset.dashboard import SUPERSET, Filters, assert_figures, bundle, charts
from tests.pipeline.views.sql.engines import rows
from tests.pipeline.views.sql.traffic import DAYS, MARKUP


@pytest.fixture(scope="module")
def by_title(tmp_path_factory):
    configs = bundle(tmp_path_factory.mktemp("bundle"), "--duckdb", "docscore.duckdb")
    return {chart.title: chart for chart in charts(configs) if chart.view != "alerts"}


def query(chart, where):
    items = [f"{sql} AS {name}" for name, sql in (chart.columns | chart.metrics).items()]
    groups = ", ".join(chart.columns.values()) or "()"
    return f"SELECT {', '.join(items)} FROM {chart.view} WHERE {where} GROUP BY {groups}"


@pytest.mark.parametrize(
    "filters", [Filters(), Filters(DAYS[:2], "v2", f"customer: {MARKUP}")], ids=["none", "all"]
)
def test_charts_equal_the_tables(database, traffic, by_title, filters):
    where = "date IN $1 AND COALESCE(model_version = $2, TRUE) AND COALESCE(slice = $3, TRUE)"
    for chart in by_title.values():
        model = None if chart.view == "dashboard_models" else filters.model
        found = rows(database, query(chart, where), list(filters.days), model, filters.slice)
        assert_figures(traffic, chart, filters, found)


def test_no_choice_of_slices_counts_a_document_twice(database, by_title):
    """Superset's chart editor allows choices that the dashboard's own filter does not."""
    chart = by_title["Live traffic"]
    chart = chart._replace(metrics={"n": chart.metrics["total_documents"]})

    def count(*slices):
        return rows(database, query(chart, "slice IN ?"), list(slices))[0]["n"]

    customers, language = ["customer: acme", "customer: all"], "language: de"
    assert count(*customers) == count(customers[0]) + count(customers[1]) < 750
    assert count(*customers, language) is None
    for others in itertools.combinations([*customers, language], 2):
        assert count("all", *others) == 750


def test_the_first_chart_says_for_what_the_figures_hold(database, by_title):
    def says(source):
        [row] = rows(database, query(by_title["Live traffic"]._replace(view=source), "TRUE"))
        return row["figures_hold_for"]

    def with_flag(sql):
        return f"(SELECT * REPLACE ({sql} AS labels_representative) FROM dashboard_quality)"

    assert says(with_flag("slice = 'all'")) == "All documents"
    assert says(with_flag("NULL::BOOL")) == "No labelled predictions"
    assert says(with_flag("date <> '2026-03-30'")) == (
        "Reviewed documents only: labels are not representative on 1 of 5 days"
    )


def test_the_metrics_for_bigquery_parse_and_name_its_functions(tmp_path):
    configs = bundle(tmp_path, "--bigquery", "my-project.docscore")
    assert "bigquery://my-project" in [config.get("sqlalchemy_uri") for config in configs]
    called = set()
    for chart in charts(configs):
        parsed = sqlglot.parse_one(query(chart, "TRUE"), "bigquery")
        called |= {call.name for call in parsed.find_all(exp.Anonymous)}
    assert called == {"my-project.docscore.interval_low", "my-project.docscore.interval_high"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "Usage"), ((".", "eighty"), "Usage"), (("absent",), "is not a local folder")],
)
def test_the_script_names_a_mistake(arguments, message, tmp_path):
    done = subprocess.run(
        [SUPERSET / "local.sh", *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 2
    assert message in done.stderr
