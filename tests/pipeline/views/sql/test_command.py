import shutil

import pytest

from docscore.transforms.core.text import printable
from docscore.transforms.settings.toml import toml_value
from tests.pipeline.views.sql.engines import connect, rows, sql
from tests.transforms.publish.nights import Nights, labels, predictions

CLOUD = ("gs://bucket/out", "--dataset")


def test_an_awkward_path_stays_a_path(traffic, tmp_path):
    output = tmp_path / "date=1999-01-01/model_version=x/it's; -- [a]*? \x1b[2J\nü"
    shutil.copytree(traffic.output, output)
    shutil.copytree(traffic.output, output.with_name("it's; -- [a]and more \x1b[2J\nü"))
    printed = sql("duckdb", output).stdout.replace("\n", "")
    assert printable(printed) == printed
    query = "SELECT SUM(documents), MIN(date)::TEXT, MAX(model_version) FROM quality_daily_by_model"
    assert connect(output).sql(query).fetchall() == [(750, "2026-03-29", "v2")]


def test_any_slice_name_gets_views_of_its_own(tmp_path):
    names = ["model", "Kunde", "kunde!", "顧客", "x'; DROP VIEW quality; --\n\\"]
    about = {name: f"value {number}" for number, name in enumerate(names)}
    nights = Nights(tmp_path).write(labels(3), [row | about for row in predictions(3)])
    nights.run(nights.config(f"slices = {toml_value(names)}"))
    database = connect(nights.output)
    for number, suffix in enumerate(
        ["model_2", "kunde", "kunde_2", "slice", "x_drop_view_quality"]
    ):
        found = rows(database, f"SELECT slice_value, documents FROM quality_daily_by_{suffix}")
        assert found == [{"slice_value": f"value {number}", "documents": 3}]


def test_a_relative_path_is_made_absolute(traffic, monkeypatch):
    monkeypatch.chdir(traffic.output)
    assert f"'{traffic.output}/quality/date=*/data.parquet'" in sql("duckdb", ".").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("duckdb", "no-such-folder"), "holds no tables"),
        (("bigquery", "out", "--dataset", "project.set"), "give the gs:// path"),
        (("bigquery", "gs://", "--dataset", "project.set"), "give the gs:// path"),
        (("bigquery", "gs://bucket/*", "--dataset", "project.set"), "for a pattern"),
        (("bigquery", *CLOUD, "docscore"), "must be PROJECT.DATASET"),
        (("bigquery", *CLOUD, "project.set`; DROP"), "must be PROJECT.DATASET"),
        (("bigquery", *CLOUD, "project.set", "--config", "absent.toml"), "absent.toml"),
    ],
)
def test_a_mistake_is_named_and_prints_no_sql(arguments, message):
    result = sql(*arguments, exit_code=2)
    assert message in result.stderr
    assert result.stdout == ""
