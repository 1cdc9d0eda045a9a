"""The dashboard's files, and what its charts must show under a choice of filters."""

import json
import subprocess
import sys
import zipfile
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from tests.deploy.places import DEPLOY
from tests.pipeline.views.sql.traffic import DAYS, close, tenths

SUPERSET = DEPLOY / "superset"
# The metrics that are named otherwise than their columns of the tables.
COLUMNS = {
    "total_documents": "documents",
    "total_labeled": "labeled",
    "total_unanswered": "no_prediction",
    "field_precision": "precision",
    "field_recall": "recall",
    "total_confident": "confident_errors",
    "total_blocked": "blocked_documents",
    "total_values": "labeled_values",
}
NOT_FROM_SUMS = {"first_date", "last_date", "figures_hold_for", "estimated_q"}


class Chart(NamedTuple):
    title: str
    view: str
    columns: dict  # name to SQL
    metrics: dict


class Filters(NamedTuple):
    days: tuple[date, ...] = DAYS
    model: str | None = None
    slice: str | None = None


def bundle(folder, *flags):
    path = folder / "dashboard.zip"
    subprocess.run([sys.executable, SUPERSET / "bundle.py", *flags, path], check=True)
    with zipfile.ZipFile(path) as files:
        return [json.loads(files.read(name)) for name in files.namelist()]


def charts(configs):
    datasets = {config["uuid"]: config for config in configs if "table_name" in config}
    for config in (config for config in configs if "slice_name" in config):
        dataset = datasets[config["dataset_uuid"]]
        [query] = json.loads(config["query_context"])["queries"]
        columns = {
            c["column_name"]: c["expression"] or c["column_name"] for c in dataset["columns"]
        }
        metrics = {metric["metric_name"]: metric["expression"] for metric in dataset["metrics"]}
        yield Chart(
            config["slice_name"],
            dataset["table_name"],
            {name: columns[name] for name in query["columns"]},
            {name: metrics[name] for name in query["metrics"]},
        )


def assert_figures(traffic, chart, filters, found):
    """`found` has the chart's rows: its columns, with dates as such, and its metrics."""
    wanted = _wanted(traffic, chart, filters)
    places = [tuple(row[name] for name in chart.columns) for row in found]
    metrics = chart.metrics.keys() - NOT_FROM_SUMS
    # A plot leaves out the points that have no value.
    drawn = {place for place, row in wanted.items() if any(row[m] is not None for m in metrics)}
    assert drawn and drawn <= set(places) <= wanted.keys(), chart.title
    assert len(places) == len(set(places)), chart.title
    for place, row in zip(places, found, strict=True):
        figures = {name: close(wanted[place][name]) for name in metrics}
        assert {name: row[name] for name in metrics} == figures, (chart.title, place)


def _wanted(traffic, chart, filters):
    wanted = {}
    for days in [(day,) for day in filters.days] if "date" in chart.columns else [filters.days]:
        for row in _rows(traffic, chart, filters, days):
            named = _with_labels(defaultdict(str, row), days[0])
            figures = {m: named[COLUMNS.get(m, m)] for m in chart.metrics.keys() - NOT_FROM_SUMS}
            wanted[tuple(named[name] for name in chart.columns)] = figures
    return wanted


def _rows(traffic, chart, filters, days):
    subject = chart.view.removeprefix("dashboard_")
    if subject == "models":
        rows = traffic.tables(days, pooled=False)["quality"]
    else:
        rows = traffic.tables(days, model=filters.model)[subject if chart.columns else "quality"]
    if filters.slice or "slice" not in chart.columns:
        rows = [row for row in rows if _slice(row) == (filters.slice or "all")]
    if "confidences" in chart.columns:
        return tenths([row for row in rows if row["section"] == "all"], ("slice_name",))
    return rows


def _slice(row):
    return "all" if row["slice_name"] == "all" else f"{row['slice_name']}: {row['slice_value']}"


def _with_labels(row, day):
    tenth = row["tenth"] or 0
    return row | {
        "date": day,
        "slice": _slice(row),
        "model": row["model_version"] + " (shadow)" * bool(row["shadow"]),
        "section_field": row["field"],
        "confidences": f"{tenth * 10}–{tenth * 10 + 10}%",
        "answered_q": None if row["model_version"] == "(none)" else row["q"],
    }
