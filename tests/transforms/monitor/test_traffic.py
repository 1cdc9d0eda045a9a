"""The benchmark's mornings against the real job."""

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from benchmarks.nights import SETTINGS, Output, day_of, new_alerts, profiles, seen_by
from benchmarks.traffic import Incident, Traffic, generate
from docscore.launch import Days, Request, run

pytestmark = pytest.mark.slow


def test_the_benchmark_sees_the_alert_that_the_job_gives(tmp_path):
    fault = Incident("broken_field", start=12, size=1, customer=0)
    traffic = Traffic(days=15, weekday_documents=300, customers=4, incidents=(fault,))
    tables, last = generate(traffic)[0], day_of(traffic, 14)
    arrived = pc.less_equal(tables["labels"]["labeled_at"].cast("date32"), last)
    pq.write_table(tables["labels"].filter(arrived), tmp_path / "labels.parquet")
    pq.write_table(tables["predictions"], tmp_path / "predictions.parquet")
    places = {
        "ground_truth": "labels.parquet",
        "predictions": "predictions.parquet",
        "output": "out",
    }
    places = {name: tmp_path / file for name, file in places.items()}
    days = Days(day_of(traffic, 0), last)
    [real] = run(Request(**places, settings=SETTINGS, days=days)).new_alerts

    tables["labels"] = tables["labels"].filter(arrived)
    wanted = seen_by(traffic, [14]) | {(day_of(traffic, n), 7) for n in range(7)}
    seen, output = profiles(tables, wanted)[True], Output()
    output.add_history(day_of(traffic, 7), seen)
    [simulated] = new_alerts(output.morning_after(last, seen))
    assert (real["slice_value"], real["field"]) == ("c0", "total")
    assert real["alert_id"] == simulated["alert_id"]
    assert real["today"] == pytest.approx(simulated["today"], abs=1e-5)
