"""The views, run by DuckDB on real output, against the Python that writes the tables."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

from docscore.transforms.aggregate.tables import headline
from docscore.transforms.schema.tables import TABLES
from docscore.transforms.stats.ratio import Ratio
from docscore.transforms.store.tables import Store
from tests.pipeline.views.sql.engines import connect, rows
from tests.pipeline.views.sql.traffic import DAYS, close, tenths
from tests.transforms.publish.nights import Nights, labels, prediction, predictions

PERIODS = {
    "daily": ("date", {day: (day,) for day in DAYS}),
    "monthly": ("month", {DAYS[0].replace(day=1): DAYS[:3], DAYS[3]: DAYS[3:]}),
}
SUBJECTS = {
    "quality": (),
    "fields": ("section", "field"),
    "calibration": ("tenth",),
    "field_calibration": ("section", "field", "tenth"),
    "automation": ("threshold",),
    "confusion": ("section", "predicted_field", "true_field"),
}
# Suffix: the key, the slice name and whether it is of shadows.
SCOPES = {
    "": ((), "all", False),
    "_by_model": (("model_version",), "all", False),
    "_shadow": (("model_version",), "all", True),
    "_by_customer_language": (("slice_value",), "customer / language", False),
}
VIEWS = [
    (subject, scope)
    for subject, scope in itertools.product(SUBJECTS, SCOPES)
    if SCOPES[scope][1] == "all" or subject not in ("field_calibration", "confusion")
]
NOT_FROM_SUMS = {"labels_representative", "estimated_q"}


def wanted_rows(tables, subject, scope):
    key, slice_name, shadow = SCOPES[scope]
    found = [
        row
        for row in tables[subject.removeprefix("field_")]
        if row.get("slice_name", "all") == slice_name and row["shadow"] == shadow
    ]
    if "calibration" not in subject:
        return found
    found = [row for row in found if (row["section"] == "all") == (subject == "calibration")]
    return tenths(found, (*key, "section", "field"))


@pytest.mark.parametrize("period", PERIODS)
@pytest.mark.parametrize(("subject", "scope"), VIEWS)
def test_a_view_equals_the_tables_of_its_merged_sums(database, traffic, subject, scope, period):
    column, periods = PERIODS[period]
    keys = (*SCOPES[scope][0], *SUBJECTS[subject])
    wanted = {
        (first, *(row[key] for key in keys)): row
        for first, days in periods.items()
        for row in wanted_rows(
            traffic.tables(days, pooled="model_version" not in keys), subject, scope
        )
    }
    found = rows(database, f"FROM {subject}_{period}{scope}")
    places = [(row[column], *(row[key] for key in keys)) for row in found]
    assert found and sorted(places) == sorted(wanted)
    for place, row in zip(places, found, strict=True):
        shared = row.keys() & wanted[place].keys() - NOT_FROM_SUMS
        assert {n: row[n] for n in shared} == {n: close(wanted[place][n]) for n in shared}, place


def test_a_month_is_the_headline_of_its_days(database, traffic):
    march = headline(traffic.sums(DAYS[:3]), traffic.settings)
    [row] = rows(database, "FROM quality_monthly WHERE month = '2026-03-01'")
    names = ("q", "q_low", "f1_high", "macro_f1", "ece", "brier", "safe_automation_rate_low")
    assert [row[name] for name in names] == [pytest.approx(march[name]) for name in names]
    assert (row["documents"], row["days"], row["no_prediction"] > 0) == (450, 3, True)
    [[mean]] = database.sql(
        "SELECT AVG(ece) FROM quality_daily WHERE date < '2026-04-01'"
    ).fetchall()
    assert mean != pytest.approx(row["ece"], rel=0.05)


def test_no_view_holds_a_document_twice(database):
    names = rows(database, "FROM duckdb_views() WHERE view_name SIMILAR TO 'quality_.*'")
    live = [row["view_name"] for row in names if "shadow" not in row["view_name"]]
    assert len(live) == 10
    for view in live:
        assert rows(database, f"SELECT SUM(documents) AS n FROM {view}") == [{"n": 750}], view


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_has_the_stored_rows_and_the_descriptions(database, traffic, table):
    store = Store(traffic.output)
    days = {day: store.whole_day(table, day) for day in store.days(table)}
    wanted = pa.concat_tables(
        r.add_column(0, "date", pa.repeat(d, len(r))) for d, r in days.items()
    )
    assert database.sql(f"FROM {table.name}").to_arrow_table().equals(wanted)
    found = rows(database, "FROM duckdb_columns() WHERE table_name = ?", table.name)
    assert [row["comment"] for row in found[1:]] == [c.description for c in table.columns]


def test_the_estimate_is_the_models_own_weighted_by_documents(database):
    models = rows(
        database, "FROM quality WHERE date = ? AND slice_name = 'all' AND NOT shadow", DAYS[-1]
    )
    mean = sum(row["estimated_q"] * row["documents"] for row in models) / 150
    [row] = rows(database, "SELECT q, estimated_q FROM quality_daily WHERE date = ?", DAYS[-1])
    assert row == {"q": None, "estimated_q": pytest.approx(mean)}


def test_the_interval_functions_equal_the_python_ones(database):
    rng, samples = np.random.default_rng(0), []
    for size, chance, spread in itertools.product((0, 1, 2, 9, 5000), (0, 0.01, 0.6, 1), (0, 2)):
        values, weights = rng.integers(1, 40, size), rng.lognormal(0, spread, size)
        n, d = weights * rng.binomial(values, chance), weights * values
        samples.append([n.sum(), d.sum(), n @ n, n @ d, d @ d])
    sums = np.array(samples).T
    database.register("samples", pa.table(list(sums), names=list("abcde")))
    for end, wanted in zip(("low", "high"), Ratio(*sums).interval(), strict=True):
        found = database.sql(f"SELECT interval_{end}(a, b, c, d, e) FROM samples").fetchall()
        assert [x for [x] in found] == [None if np.isnan(x) else close(x) for x in wanted]
    database.unregister("samples")


def test_views_say_when_labels_lean_or_settings_differ_and_show_new_days(tmp_path):
    nights = Nights(tmp_path).write(labels(200), predictions(200))
    nights.run()
    database = connect(nights.output)
    doubted = [prediction(n, 1, confidence=0.5 if n < 100 else 0.99) for n in range(400)]
    nights.write(labels(100, on=1), doubted, name="next")
    nights.run("--date=2026-03-03", nights.config("[quality]\nbeta = 0.4"))
    for subject in SUBJECTS:
        trust = f"SELECT DISTINCT figures_hold_for, mixed_settings FROM {subject}"
        assert database.sql(f"{trust}_daily ORDER BY 1").fetchall() == [
            ("all documents", False),
            ("reviewed documents only", False),
        ]
        assert database.sql(f"{trust}_monthly").fetchall() == [("reviewed documents only", True)]
