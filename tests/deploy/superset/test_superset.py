"""The dashboard in real Superset, started by local.sh and read through Chromium."""

import contextlib
import json
import os
import re
import shutil
import socket
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms.schema.monitoring import ALERTS
from docscore.transforms.store.tables import day_path
from tests.deploy.places import tool
from tests.deploy.superset.dashboard import SUPERSET, Filters, assert_figures, bundle, charts
from tests.pipeline.views.html.browser import chromium
from tests.pipeline.views.sql.traffic import DAYS, MARKUP

pytestmark = pytest.mark.external
PATIENCE = 300  # seconds; each wait ends as soon as it can


def wait_until(condition, pause):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up on {condition.__name__}"
        pause()


@contextlib.contextmanager
def superset(output, folder):
    tool("superset/bin/superset")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"XDG_STATE_HOME": str(folder), "PATH": path}
    server = psutil.Popen([SUPERSET / "local.sh", output, str(port)], env=environment)

    def listening():
        assert server.poll() is None, [log.read_text() for log in folder.rglob("superset.log")]
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listening, lambda: time.sleep(1))
        assert {s.laddr.ip for s in server.net_connections() if s.status == "LISTEN"} == {
            "127.0.0.1"
        }
        [password] = folder.rglob("password")
        assert password.stat().st_mode & 0o077 == 0
        yield f"http://127.0.0.1:{port}", password.read_text().strip()
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


class Dashboard:
    """The open page, and the answers from which it last drew each chart."""

    def __init__(self, page, address, password):
        self.page, self.answers, self.faults = page, {}, []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("requestfinished", lambda request: self._note(request, address))
        page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        page.goto(f"{address}/superset/dashboard/docscore/")
        page.fill("#username", "admin")
        page.fill("#password", password)
        page.press("#password", "Enter")

    def _note(self, request, address):
        if not request.url.startswith((address, "blob:", "data:")):
            self.faults.append(request.url)
        elif "/api/v1/chart/data" in request.url:
            self.answers[request.post_data_json["form_data"].get("slice_id")] = request

    def box(self, title):
        return self.page.locator(f"[data-test-chart-name={json.dumps(title)}]")

    def rows(self, title):
        box = self.box(title)
        number = int(box.get_attribute("data-test-chart-id"))

        def answered():
            return number in self.answers

        wait_until(answered, lambda: self.page.wait_for_timeout(200))
        response = self.answers.pop(number).response()
        assert response.ok, (title, response.text())
        box.locator("canvas, table, .header-line").first.wait_for()
        return response.json()["result"][0]

    def choose(self, column, value):
        self.page.locator(f".ant-select:has(#NATIVE_FILTER-{column})").click()
        self.page.locator(".ant-select-dropdown:visible").get_by_text(
            value, exact=True
        ).last.click()
        self.page.keyboard.press("Escape")

    def choose_days(self, first, after_last):
        self.page.locator("[data-test=time-range-trigger]").click()
        editor = self.page.locator(".ant-popover:visible")
        editor.locator(".ant-select").first.click()
        self.page.locator(".ant-select-dropdown:visible").get_by_text("Advanced").last.click()
        for position, day in enumerate((first, after_last)):
            editor.locator("input.ant-input").nth(position).fill(str(day))
        editor.get_by_text(re.compile(f"{first}.*col.*{after_last}")).wait_for()
        editor.get_by_role("button", name="APPLY").click()

    def apply(self):
        self.page.locator("[data-test=filter-bar__apply-button]").click()


def long_rows(chart, answer):
    """Undo what Superset does for a plot: days in milliseconds, and a column for each line."""
    for row in answer["data"]:
        if "date" in row:
            row["date"] = datetime.fromtimestamp(row["date"] / 1000, UTC).date()
        if chart.columns.keys() <= row.keys():
            yield row
            continue
        (axis, line), [metric] = chart.columns, chart.metrics
        for name in row.keys() - {axis}:
            if row[name] is not None:
                yield {axis: row[axis], line: name, metric: row[name]}


def add_alert(output):
    for day, message in zip(DAYS[1:3], ("Began.", MARKUP), strict=True):
        alert = {"alert_id": "a", "first_day": DAYS[1], "message": message}
        pq.write_table(
            pa.Table.from_pylist([alert], ALERTS.schema), day_path(output, "alerts", day)
        )


def test_every_chart_loads_and_equals_the_tables_under_the_filters(traffic, tmp_path):
    output = str(shutil.copytree(traffic.output, tmp_path / "it's an output"))
    add_alert(output)
    everything = list(charts(bundle(tmp_path, "--duckdb", "unused")))
    [alerts] = (chart for chart in everything if chart.view == "alerts")

    def check(filters):
        for chart in everything:
            if chart is not alerts:
                found = list(long_rows(chart, dashboard.rows(chart.title)))
                assert_figures(traffic, chart, filters, found)

    def shown_alerts():
        return [
            (row["last_open"], row["last_message"]) for row in dashboard.rows(alerts.title)["data"]
        ]

    with superset(output, tmp_path / "state") as (address, password), chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 3600})  # all in view, to load
        dashboard = Dashboard(page, address, password)
        check(Filters())
        assert shown_alerts() == [(str(DAYS[2]), MARKUP)]
        [whole] = (
            r for r in traffic.tables(DAYS, model=None)["quality"] if r["slice_name"] == "all"
        )
        assert dashboard.box("Q").locator(".header-line").inner_text() == f"{whole['q']:.3f}"
        for title in (alerts.title, "Slices, lowest Q first"):
            # Superset drops a tag's unsafe attributes even where it shows the tag as text.
            assert re.search(r'<img src.*> O.Neil "&"', dashboard.box(title).inner_text())
            assert dashboard.box(title).locator("td img").count() == 0

        customer = f"customer: {MARKUP}"
        dashboard.choose("slice", customer)
        dashboard.apply()
        check(Filters(slice=customer))

        dashboard.choose("model_version", "v2")
        dashboard.choose_days(DAYS[0], DAYS[2])
        dashboard.apply()
        check(Filters(DAYS[:2], "v2", customer))
        assert shown_alerts() == [(str(DAYS[1]), "Began.")]
        assert page.locator("img[src=x]").count() == 0

        dashboard.choose_days(DAYS[-1], DAYS[-1] + timedelta(1))  # a day with no labels
        dashboard.apply()
        loaded = {c.title: dashboard.rows(c.title)["data"] for c in everything if c is not alerts}
        assert loaded["Q"] == [{"q": None}]
        assert loaded["Live traffic"][0]["figures_hold_for"] == "No labelled predictions"
        assert dashboard.faults == []
