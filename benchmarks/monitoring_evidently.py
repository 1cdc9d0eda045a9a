"""Evidently's default drift test on the monitor's quiet days, and on one of its incidents.

uv run --with evidently --with 'pandas<3' python -m benchmarks.monitoring_evidently

Evidently gets a row per document, and the trailing 28 days as its reference.
"""

import os
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.monitoring import HISTORY, quiet_mornings, quiet_profiles, working_days
from benchmarks.traffic import Incident, Traffic, generate

TRAFFIC = Traffic(seed=101, days=HISTORY + 56)
MOST_ROWS = 28_000  # above 1,000 rows the default tests do not depend on the size


def frame(traffic):
    facts = generate(traffic)[1]
    count = len(facts["day"])
    errors = np.bincount(facts["doc"], facts["wrong"] & ~facts["accepted"], count)
    columns = {
        "day": facts["day"],
        "customer": facts["customer"].astype(str),
        "min_confidence": facts["lowest"],
        "automated": facts["lowest"] >= traffic.threshold,
        "values": np.bincount(facts["doc"], facts["given"], count),
        "flawed": np.where(facts["labeled"], errors > 0, np.nan),
    }
    return pd.DataFrame(columns)


def drifted_columns(today, history, number):
    """Return the columns that Evidently flags, and whether it flags the data set."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    past = history[history["day"].between(number - 28, number - 1)].sample(
        MOST_ROWS, random_state=0
    )
    sides = (rows.drop(columns="day") for rows in (today[today["day"] == number], past))
    tests = Report([DataDriftPreset()], include_tests=True).run(*sides).dict()["tests"]
    failed = [test["metric_config"]["params"] for test in tests if test["status"] == "FAIL"]
    columns = {test["column"] for test in failed if "column" in test}
    return columns, any("column" not in test for test in failed)


def main():
    os.environ["DO_NOT_TRACK"] = "1"
    quiet, mornings = frame(TRAFFIC), range(HISTORY, TRAFFIC.days)
    found = [drifted_columns(quiet, quiet, number) for number in mornings]
    alerts, _ = quiet_mornings(TRAFFIC, quiet_profiles(TRAFFIC)[True])
    print(
        f"{len(mornings)} quiet mornings: docscore alerts on {sum(map(bool, alerts))}. Evidently "
        f"flags a column on {sum(bool(columns) for columns, _ in found)}, one other than the "
        f"customer on {sum(bool(columns - {'customer'}) for columns, _ in found)}, and the data "
        f"set on {sum(whole for _, whole in found)}."
    )
    fault = Incident("broken_field", HISTORY, size=0.3, customer=2)
    faulty, days = frame(replace(TRAFFIC, incidents=(fault,))), working_days(TRAFFIC, HISTORY)[:10]
    found = [drifted_columns(faulty, quiet, number) for number in days]
    print(
        f"{len(days)} working days with 30% of the third customer's totals wrong: Evidently flags "
        f"`flawed` on {sum('flawed' in columns for columns, _ in found)}."
    )


if __name__ == "__main__":
    main()
